//! Random play as an absorbing Markov chain (Kemeny and Snell, 1960).
//!
//! The chance of being at each forest is passed forwards along its moves, in topological order.
//! Rounded odds are worked out in [`WideFloat`], so that none underflows.

use foldhash::HashMap;
use itertools::Itertools;
use num_rational::BigRational;

use super::arithmetic::{Arithmetic, add_counted, chances, heap_bytes, sum};
use super::fraction::Fraction;
use super::markov::{Scc, Stop, check_memory};
use super::order::Order;
use super::wide::WideFloat;
use crate::error::{Error, Result};
use crate::explore::network::Network;
use crate::forest::Forest;
use crate::puzzle::Rule;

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

/// A kind of number that odds can be given in: [`WideFloat`], `f64` if none is below 10^-308, or
/// [`BigRational`] for exact fractions.
pub trait Probability: sealed::Answer {}

impl Probability for WideFloat {}
impl Probability for f64 {}
impl Probability for BigRational {}

impl sealed::Answer for WideFloat {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        let Some(order) = Order::of(network) else { return Ok(None) };
        finished(pass_on(network, &order, Scc::visits_of_any_size))
    }
}

impl sealed::Answer for f64 {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        let Some(odds) = WideFloat::odds(network)? else { return Ok(None) };
        let chances = odds.outcomes.iter().map(|(_, chance)| chance);
        let numbers = chances.chain([&odds.never]).chain(&odds.expected_survivors);
        if let Some(tiny) = numbers.copied().find(|number| number.to_f64().is_none()) {
            return Err(Error::Input(format!(
                "odds of {tiny:.5e} are too small for an f64; ask for them as WideFloat"
            )));
        }
        Ok(Some(odds.map(WideFloat::rounded)))
    }
}

impl sealed::Answer for BigRational {
    const IS_ROUNDED: bool = false;

    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        let Some(order) = Order::of(network) else { return Ok(None) };
        let odds = finished(pass_on(network, &order, Scc::visits_by_elimination))?;
        Ok(odds.map(|odds| odds.map(<Self as From<Fraction>>::from)))
    }
}

fn finished<P>(pass: Result<Odds<P>, Stop>) -> Result<Option<Odds<P>>> {
    match pass {
        Ok(odds) => Ok(Some(odds)),
        Err(Stop::Memory) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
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

    pub trait Answer: Sized {
        const IS_ROUNDED: bool = true;

        /// Nothing if the work outgrows the memory limit.
        fn odds(network: &Network) -> Result<Option<Odds<Self>>>;
    }
}

/// Finds the chance of each move from a forest. A move that changes nothing only delays play,
/// and is left out.
struct MoveChances<'n, P> {
    network: &'n Network<'n>,
    rules: Vec<&'n Rule>,
    chances: Vec<P>,
}

impl<P: Arithmetic> MoveChances<'_, P> {
    fn at(&mut self, from: usize) -> impl Iterator<Item = (usize, &P)> {
        let network = self.network;
        let moves =
            network.targets(from).zip(network.rules(from)).filter(move |&(to, _)| to != from);
        self.rules.clear();
        self.rules.extend(moves.clone().map(|(_, rule)| &network.puzzle.rules()[rule]));
        chances(&self.rules, |species| network.count(from, species), &mut self.chances);
        moves.map(|(to, _)| to).zip(&self.chances)
    }

    /// The Markov chain on `group`, which play enters with the chances `inflow`.
    fn scc(&mut self, group: &[u32], inflow: Vec<P>) -> Scc<P> {
        let places: HashMap<usize, usize> =
            group.iter().map(|&forest| forest as usize).zip(0..).collect();
        let mut scc = Scc { inflow, exits: vec![P::zero(); group.len()], moves: Vec::new() };
        for (place, &from) in group.iter().enumerate() {
            for (to, chance) in self.at(from as usize) {
                match places.get(&to) {
                    Some(&inside) => scc.moves.push((place, inside, chance.clone())),
                    None => scc.exits[place] += chance,
                }
            }
        }
        scc
    }
}

/// The odds from the first start. `solve` finds how often play is at each forest of an SCC, within so much memory.
fn pass_on<P: Arithmetic>(
    network: &Network,
    order: &Order,
    solve: impl Fn(Scc<P>, u64, &Network) -> Result<Vec<P>, Stop>,
) -> Result<Odds<P>, Stop> {
    let settings = network.settings;
    let room = network.room();
    // An outcome has its counts, and a place in a list that is copied to convert its chance.
    let per_outcome = (8 * network.puzzle.species().len() + 80 + 2 * size_of::<P>()) as u64;
    let mut held = (network.len() * size_of::<P>()) as u64;
    check_memory(held, room)?;
    let mut chances = MoveChances { network, rules: Vec::new(), chances: Vec::new() };
    let mut inflow = vec![P::zero(); network.len()];
    add_counted(&mut inflow[network.start(0)], P::one(), &mut held);
    let mut outcomes = Vec::new();
    let mut visits = Vec::new();
    for group in order.groups() {
        settings.progress.check()?;
        visits.extend(
            group.iter().map(|&forest| std::mem::replace(&mut inflow[forest as usize], P::zero())),
        );
        held -= heap_bytes(&visits);
        if group.len() > 1 {
            let targets = group.iter().flat_map(|&from| network.targets(from as usize));
            // Play leaves an SCC in the end, so with one way out there is nothing to solve.
            if let Ok(exit) = targets
                .clone()
                .filter(|&to| group.binary_search(&(to as u32)).is_err())
                .all_equal_value()
            {
                visits
                    .drain(..)
                    .for_each(|chance| add_counted(&mut inflow[exit], chance, &mut held));
                continue;
            }
            let with_scc = held + Scc::<P>::bytes(group.len(), targets.count());
            check_memory(with_scc, room)?;
            visits = solve(chances.scc(group, visits), room - with_scc, network)?;
        }
        for (from, visits) in group.iter().map(|&from| from as usize).zip(visits.drain(..)) {
            chances.at(from).for_each(|(to, chance)| {
                add_counted(&mut inflow[to], visits.clone() * chance, &mut held);
            });
            if network.is_stable(from) {
                held += per_outcome + visits.heap_bytes();
                outcomes.push((network.forest(from), visits));
            }
            check_memory(held, room)?;
        }
    }
    outcomes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let lost = inflow.into_iter().zip(&order.settles).filter(|(_, settles)| !**settles);
    let settles = sum(outcomes.iter().map(|(_, chance)| chance.clone()));
    let survivors = sum(outcomes.iter().map(|(end, chance)| P::whole(end.population()) * chance));
    Ok(Odds {
        never: sum(lost.map(|(chance, _)| chance)),
        expected_survivors: (!settles.is_zero()).then(|| survivors / &settles),
        outcomes,
    })
}
