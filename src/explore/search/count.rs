//! Counts plays and strategies, by passing the number of ways forwards along every move.

use std::fmt;

use num_bigint::BigUint;

use super::Findings;
use super::network::Network;
use crate::error::Result;

/// An exact number of plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Count {
    /// So many.
    Finite(BigUint),
    /// A play can go round a cycle any number of times.
    Infinite,
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finite(count) => count.fmt(f),
            Self::Infinite => f.write_str("infinite"),
        }
    }
}

/// How many ways there are to play from one forest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    /// The sequences of moves that end at a stable forest.
    pub plays: Count,
    /// The shortest of them that leave `best`.
    pub strategies: BigUint,
}

pub fn count(network: &Network) -> Result<Counts> {
    let (plays, strategies) = rayon::join(|| plays(network), || strategies(network));
    Ok(Counts { plays: plays?, strategies: strategies? })
}

fn plays(network: &Network) -> Result<Count> {
    let order = network.order();
    let forests = order.forests.iter().map(|&forest| forest as usize);
    let loops = |forest| network.targets(forest).any(|to| to == forest);
    if !order.tangles.is_empty() || forests.clone().any(loops) {
        return Ok(Count::Infinite);
    }
    ways(network, forests, |_, to| order.settles[to], |_| true).map(Count::Finite)
}

fn strategies(network: &Network) -> Result<BigUint> {
    let mut depths = vec![0_u32; network.len()];
    let mut findings = Findings::default();
    for from in 0..network.len() {
        for to in network.targets(from).filter(|&to| to > 0) {
            if depths[to] == 0 {
                depths[to] = depths[from] + 1;
            }
        }
        if network.is_stable(from) {
            findings.reach(network.forest(from), depths[from].into());
        }
    }
    let Some(found) = findings.fate.measures() else { return Ok(BigUint::ZERO) };
    let within_reach =
        (0..network.len()).take_while(|&forest| u64::from(depths[forest]) <= found.steps);
    let is_best = |end| network.forest(end).population() == found.best;
    ways(network, within_reach, |from, to| depths[to] == depths[from] + 1, is_best)
}

/// The ways from the start to the stable forests that are `ends`, by the moves that `count`.
fn ways(
    network: &Network,
    order: impl Iterator<Item = usize>,
    counts: impl Fn(usize, usize) -> bool,
    ends: impl Fn(usize) -> bool,
) -> Result<BigUint> {
    let mut ways = vec![BigUint::ZERO; network.len()];
    ways[0] = 1_u8.into();
    let mut total = BigUint::ZERO;
    for from in order {
        network.search.settings.progress.check()?;
        let here = std::mem::take(&mut ways[from]);
        for to in network.targets(from).filter(|&to| counts(from, to)) {
            ways[to] += &here;
        }
        if network.is_stable(from) && ends(from) {
            total += here;
        }
    }
    Ok(total)
}
