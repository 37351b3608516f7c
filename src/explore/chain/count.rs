//! Counts plays and strategies, by passing the number of ways forwards along every move.

use std::cmp::Reverse;
use std::fmt;

use num_bigint::BigUint;

use super::order::Order;
use crate::error::Result;
use crate::explore::network::Network;

/// The memory for a number, beside its digits.
const BYTES_PER_NUMBER: u64 = 56;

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

/// The counts from a network's only start, unless the numbers outgrow the memory limit.
pub fn count(network: &Network) -> Result<Option<Counts>> {
    let Some(order) = Order::of(network) else { return Ok(None) };
    let (plays, strategies) = rayon::join(|| plays(network, &order), || strategies(network));
    Ok(plays?.zip(strategies?).map(|(plays, strategies)| Counts { plays, strategies }))
}

fn plays(network: &Network, order: &Order) -> Result<Option<Count>> {
    let forests = order.forests.iter().map(|&forest| forest as usize);
    let loops = |forest| network.targets(forest).any(|to| to == forest);
    if !order.sccs.is_empty() || forests.clone().any(loops) {
        return Ok(Some(Count::Infinite));
    }
    Ok(ways(network, forests, |_, to| order.settles[to], |_| true)?.map(Count::Finite))
}

fn strategies(network: &Network) -> Result<Option<BigUint>> {
    let mut depths = vec![0_u32; network.len()];
    for from in 0..network.len() {
        for to in network.targets(from).filter(|&to| to > 0) {
            if depths[to] == 0 {
                depths[to] = depths[from] + 1;
            }
        }
    }
    let stable = (0..network.len()).filter(|&forest| network.is_stable(forest));
    let ends = stable.map(|end| (Reverse(network.forest(end).population()), depths[end]));
    let Some((Reverse(best), steps)) = ends.min() else { return Ok(Some(BigUint::ZERO)) };
    let within_reach = (0..network.len()).take_while(|&forest| depths[forest] <= steps);
    let is_best = |end| network.forest(end).population() == best;
    ways(network, within_reach, |from, to| depths[to] == depths[from] + 1, is_best)
}

/// The ways from the start to the stable forests that are `ends`, by the moves that `count`.
fn ways(
    network: &Network,
    order: impl Iterator<Item = usize>,
    counts: impl Fn(usize, usize) -> bool,
    ends: impl Fn(usize) -> bool,
) -> Result<Option<BigUint>> {
    let settings = network.settings;
    // Plays and strategies are counted side by side, each with a slot and a depth for a forest.
    let room = (network.room() / 2).saturating_sub(8 * network.len() as u64);
    // Only forests that have been reached and not yet left have a number. Slot 0 stands for none.
    let mut slots = vec![0_u32; network.len()];
    let mut free = Vec::new();
    let mut numbers = vec![BigUint::ZERO, 1_u8.into()];
    slots[network.start(0)] = 1;
    let mut total = BigUint::ZERO;
    let mut most_bits = 0;
    for from in order {
        settings.progress.check()?;
        let slot = slots[from];
        let here = std::mem::take(&mut numbers[slot as usize]);
        most_bits = most_bits.max(here.bits());
        // A slot keeps the largest buffer that it has had, and buffers grow by doubling.
        if numbers.len() as u64 * (BYTES_PER_NUMBER + 2 * most_bits / 8) > room {
            return Ok(None);
        }
        for to in network.targets(from).filter(|&to| counts(from, to)) {
            if slots[to] > 0 {
                numbers[slots[to] as usize] += &here;
            } else if let Some(slot) = free.pop() {
                numbers[slot as usize].clone_from(&here);
                slots[to] = slot;
            } else {
                slots[to] = numbers.len() as u32;
                numbers.push(here.clone());
            }
        }
        if network.is_stable(from) && ends(from) {
            total += &here;
        }
        numbers[slot as usize] = here;
        free.extend((slot > 0).then_some(slot));
    }
    Ok(Some(total))
}
