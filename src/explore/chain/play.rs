//! Random play on a network, as a Markov chain.
//!
//! A rule's weight is its rate times the number of ways to pick the animals that it takes. The
//! rates are brought to a common denominator, so that most weights are whole, and exact as floats.

use itertools::Itertools;
use num_integer::Integer;

use super::arithmetic::{Arithmetic, sum};
use super::markov::{Chain, Graph};
use super::real::ROUNDING;
use crate::explore::network::Network;
use crate::puzzle::Rule;

/// Play that ends at certain forests. Each of those has an exit of weight 1, and no moves.
#[derive(Clone, Copy)]
pub struct Play<'a> {
    pub network: &'a Network<'a>,
    is_goal: Option<&'a [bool]>,
}

impl<'a> Play<'a> {
    pub fn until_stable(network: &'a Network<'a>) -> Self {
        Self { network, is_goal: None }
    }

    pub fn until(network: &'a Network<'a>, is_goal: &'a [bool]) -> Self {
        Self { network, is_goal: Some(is_goal) }
    }
}

impl Graph for Play<'_> {
    fn len(&self) -> usize {
        self.network.len()
    }

    fn targets(&self, forest: usize) -> impl Iterator<Item = usize> + Clone {
        let moves = if self.has_exit(forest) { 0 } else { usize::MAX };
        self.network.targets(forest).take(moves)
    }

    fn has_exit(&self, forest: usize) -> bool {
        self.is_goal.map_or_else(|| self.network.is_stable(forest), |is_goal| is_goal[forest])
    }
}

/// The weights of play, each multiplied by `scale`.
pub struct Weights<'a, P> {
    play: Play<'a>,
    pub scale: P,
    rates: Vec<P>,
    error: f64,
}

impl<'a, P: Arithmetic> Weights<'a, P> {
    pub fn new(play: Play<'a>) -> Self {
        let rules = play.network.puzzle.rules();
        let scale = common_denominator(rules);
        let rate = |rule: &Rule| {
            let rate = P::whole(*rule.rate().numer());
            match scale {
                Some(scale) => rate * &P::whole(scale / rule.rate().denom()),
                None => rate / &P::whole(*rule.rate().denom()),
            }
        };
        Self {
            play,
            scale: P::whole(scale.unwrap_or(1)),
            rates: rules.iter().map(rate).collect(),
            error: weight_error(play.network, scale),
        }
    }

    #[inline(always)]
    fn weight(&self, forest: usize, rule: usize) -> P {
        let network = self.play.network;
        let mut weight = self.rates[rule].clone();
        for &(species, taken) in network.puzzle.rules()[rule].takes() {
            let there = network.count(forest, species);
            for picked in 0..taken.min(there - taken) {
                weight *= P::whole(there - picked);
                if picked > 0 {
                    weight /= P::whole(picked + 1);
                }
            }
        }
        weight
    }

    /// The weight of all the moves at a forest, with those that change nothing.
    pub fn total(&self, forest: usize) -> P {
        sum(self.play.network.rules(forest).map(|rule| self.weight(forest, rule)))
    }
}

impl<P: Arithmetic> Chain<P> for Weights<'_, P> {
    fn moves(&self, from: usize, moves: &mut Vec<(usize, P)>) -> P {
        moves.clear();
        if self.play.has_exit(from) {
            return P::one();
        }
        let network = self.play.network;
        for (to, rule) in network.targets(from).zip(network.rules(from)) {
            if to != from {
                moves.push((to, self.weight(from, rule)));
            }
        }
        P::zero()
    }

    fn weight_error(&self) -> f64 {
        self.error
    }
}

/// The least common denominator of the rates, if it is small enough to help.
fn common_denominator(rules: &[Rule]) -> Option<u64> {
    let fitting = |number: u64| u32::try_from(number).is_ok().then_some(number);
    rules
        .iter()
        .try_fold(1, |common: u64, rule| fitting(common.lcm(&fitting(*rule.rate().denom())?)))
}

/// The most relative error in a sum of weights as floats: none while every step is a small whole number.
fn weight_error(network: &Network, scale: Option<u64>) -> f64 {
    let mut most_moves = 0;
    let mut largest = vec![0; network.puzzle.species().len()];
    let taken = network.puzzle.rules().iter().flat_map(Rule::takes).map(|&(species, _)| species);
    let taken = taken.unique().collect_vec();
    for forest in 0..network.len() {
        most_moves = most_moves.max(network.targets(forest).count());
        for &species in &taken {
            largest[species] = network.count(forest, species).max(largest[species]);
        }
    }
    let mut most_picks = 0;
    let mut most_weight = 0.0;
    for rule in network.puzzle.rules() {
        let mut picks = 0;
        let mut weight = *rule.rate().numer() as f64 / *rule.rate().denom() as f64;
        for &(species, taken) in rule.takes() {
            let picked = taken.min(largest[species].saturating_sub(taken));
            picks += picked;
            weight *= (largest[species] as f64).powf(picked as f64);
        }
        most_picks = most_picks.max(picks);
        most_weight += weight;
    }
    if scale.is_some_and(|scale| scale as f64 * most_weight < 1.0 / f64::EPSILON) {
        return 0.0;
    }
    // A rate is rounded three times, and each pick twice.
    (3 + 2 * most_picks + most_moves as u64) as f64 * ROUNDING
}
