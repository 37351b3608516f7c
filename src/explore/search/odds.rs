//! Random play: the chance of being at each forest is passed forwards along its moves.

use dashu_ratio::RBig;
use foldhash::HashMap;
use itertools::Itertools;
use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;
use num_traits::{FromPrimitive, NumAssignRef, NumRef};

use super::absorb::Tangle;
use super::network::Network;
use crate::error::Result;
use crate::forest::Forest;
use crate::puzzle::Rule;
use crate::settings::Settings;

/// Where random play ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Odds<P> {
    /// Each outcome with its chance, in the order of forests.
    pub outcomes: Vec<(Forest, P)>,
    /// The chance of never settling.
    pub never: P,
    /// The mean population of the outcome, given that play settles; nothing if it cannot.
    pub expected_survivors: Option<P>,
}

/// A kind of number that odds can be given in: `f64`, or [`BigRational`] for exact fractions.
pub trait Probability: sealed::Answer {}

impl Probability for f64 {}
impl Probability for BigRational {}

impl sealed::Answer for f64 {
    type Working = Self;

    fn from_working(number: Self) -> Self {
        number
    }
}

/// The work is nearly all in reducing fractions, which dashu does many times faster.
impl sealed::Answer for BigRational {
    type Working = RBig;

    fn from_working(number: RBig) -> Self {
        let above = BigInt::from_signed_bytes_le(&number.numerator().to_le_bytes());
        Self::new_raw(above, BigUint::from_bytes_le(&number.denominator().to_le_bytes()).into())
    }
}

impl<P> Odds<P> {
    /// The same odds in another kind of number.
    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> Odds<Q> {
        Odds {
            outcomes: self
                .outcomes
                .into_iter()
                .map(|(end, chance)| (end, convert(chance)))
                .collect(),
            never: convert(self.never),
            expected_survivors: self.expected_survivors.map(convert),
        }
    }
}

pub(super) mod sealed {
    use super::*;

    pub trait Answer {
        type Working: Arithmetic;

        fn from_working(number: Self::Working) -> Self;
    }

    pub trait Arithmetic: Clone + NumRef + NumAssignRef + FromPrimitive {
        /// The chance of each of `rules` at a forest where they all apply.
        fn chances(rules: &[&Rule], count: impl Fn(usize) -> u64, out: &mut Vec<Self>);

        /// How often play is at each forest of a tangle, on average.
        fn visits(tangle: Tangle<Self>, settings: &Settings) -> Result<Vec<Self>>;
    }
}

fn number<P: sealed::Arithmetic>(whole: u64) -> P {
    P::from_u64(whole).expect("both kinds of number take any u64")
}

fn sum<P: sealed::Arithmetic>(terms: impl Iterator<Item = P>) -> P {
    terms.fold(P::zero(), |sum, term| sum + term)
}

/// A rule's rate times the number of ways to pick its animals.
#[inline(always)]
fn weight<P: sealed::Arithmetic>(rule: &Rule, count: &impl Fn(usize) -> u64) -> P {
    let number = number::<P>;
    let mut weight = number(*rule.rate().numer());
    if !rule.rate().is_integer() {
        weight /= number(*rule.rate().denom());
    }
    for &(species, taken) in rule.takes() {
        let there = count(species);
        for picked in 0..taken.min(there - taken) {
            weight *= number(there - picked);
            if picked > 0 {
                weight /= number(picked + 1);
            }
        }
    }
    weight
}

/// Writes each weight's share of their sum, and gives the sum.
fn shares<P: sealed::Arithmetic>(
    rules: &[&Rule],
    count: &impl Fn(usize) -> u64,
    out: &mut Vec<P>,
) -> P {
    out.clear();
    for rule in rules {
        out.push(weight(rule, count));
    }
    let total = sum(out.iter().cloned());
    out.iter_mut().for_each(|weight| *weight /= &total);
    total
}

impl sealed::Arithmetic for f64 {
    fn chances(rules: &[&Rule], count: impl Fn(usize) -> u64, out: &mut Vec<Self>) {
        if !shares(rules, &count, out).is_finite() {
            let mut exact = Vec::<RBig>::new();
            shares(rules, &count, &mut exact);
            *out = exact.iter().map(|chance| chance.to_f64().value()).collect();
        }
    }

    fn visits(tangle: Tangle<Self>, settings: &Settings) -> Result<Vec<Self>> {
        tangle.visits_in_floating_point(settings)
    }
}

impl sealed::Arithmetic for RBig {
    fn chances(rules: &[&Rule], count: impl Fn(usize) -> u64, out: &mut Vec<Self>) {
        shares(rules, &count, out);
    }

    fn visits(tangle: Tangle<Self>, settings: &Settings) -> Result<Vec<Self>> {
        tangle.visits_by_elimination(settings)
    }
}

/// Finds the chance of each move from a forest. A move that changes nothing only delays play,
/// and is left out.
struct Dice<'n, P> {
    network: &'n Network<'n>,
    rules: Vec<&'n Rule>,
    chances: Vec<P>,
}

impl<P: sealed::Arithmetic> Dice<'_, P> {
    fn at(&mut self, from: usize) -> impl Iterator<Item = (usize, &P)> {
        let network = self.network;
        let moves =
            network.targets(from).zip(network.rules(from)).filter(move |&(to, _)| to != from);
        self.rules.clear();
        self.rules.extend(moves.clone().map(|(_, rule)| &network.search.puzzle.rules()[rule]));
        P::chances(&self.rules, |species| network.count(from, species), &mut self.chances);
        moves.map(|(to, _)| to).zip(&self.chances)
    }

    /// `group` is in ascending order.
    fn tangle(&mut self, group: &[u32], inflow: Vec<P>) -> Tangle<P> {
        let places: HashMap<usize, usize> =
            group.iter().map(|&forest| forest as usize).zip(0..).collect();
        let mut tangle = Tangle { inflow, exits: vec![P::zero(); group.len()], moves: Vec::new() };
        for (place, &from) in group.iter().enumerate() {
            for (to, chance) in self.at(from as usize) {
                match places.get(&to) {
                    Some(&inside) => tangle.moves.push((place, inside, chance.clone())),
                    None => tangle.exits[place] += chance,
                }
            }
        }
        tangle
    }
}

pub fn odds<P: Probability>(network: &Network) -> Result<Odds<P>> {
    Ok(pass_on(network)?.map(P::from_working))
}

fn pass_on<P: sealed::Arithmetic>(network: &Network) -> Result<Odds<P>> {
    let settings = &network.search.settings;
    let order = network.order();
    let mut dice = Dice { network, rules: Vec::new(), chances: Vec::new() };
    let mut inflow = vec![P::zero(); network.len()];
    inflow[0] = P::one();
    let (mut outcomes, mut visits) = (Vec::new(), Vec::new());
    for group in order.groups() {
        settings.progress.check()?;
        visits.extend(
            group.iter().map(|&forest| std::mem::replace(&mut inflow[forest as usize], P::zero())),
        );
        if group.len() > 1 {
            let targets = group.iter().flat_map(|&from| network.targets(from as usize));
            // Play leaves a tangle in the end, so with one way out there is nothing to solve.
            if let Ok(exit) =
                targets.filter(|&to| group.binary_search(&(to as u32)).is_err()).all_equal_value()
            {
                visits.drain(..).for_each(|chance| inflow[exit] += chance);
                continue;
            }
            visits = P::visits(dice.tangle(group, visits), settings)?;
        }
        for (from, visits) in group.iter().map(|&from| from as usize).zip(visits.drain(..)) {
            dice.at(from).for_each(|(to, chance)| inflow[to] += visits.clone() * chance);
            if network.is_stable(from) {
                outcomes.push((network.forest(from), visits));
            }
        }
    }
    outcomes.sort_by(|a, b| a.0.cmp(&b.0));
    let lost = inflow.into_iter().zip(&order.settles).filter(|(_, settles)| !**settles);
    let settles = sum(outcomes.iter().map(|(_, chance)| chance.clone()));
    let survivors =
        sum(outcomes.iter().map(|(end, chance)| number::<P>(end.population()) * chance));
    Ok(Odds {
        never: sum(lost.map(|(chance, _)| chance)),
        expected_survivors: (!settles.is_zero()).then(|| survivors / settles),
        outcomes,
    })
}
