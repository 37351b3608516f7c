//! Counts plays and strategies, by passing the number of ways backwards along every move.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use num_bigint::BigUint;
use num_traits::Zero;

use super::order::Order;
use super::play::Play;
use super::stop::{Stop, finished, take_memory};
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
    let room = network.room() / 2;
    let (plays, strategies) = rayon::join(
        || finished(plays(network, &[network.start(0) as u32], room)),
        || finished(strategies_from_start(network, room)),
    );
    let plays = plays?.and_then(|mut plays| plays.pop());
    Ok(plays.zip(strategies?).map(|(plays, strategies)| Counts { plays, strategies }))
}

/// How many shortest ways lead from a network's only start to a goal, unless they outgrow the memory limit.
pub fn shortest_ways(network: &Network, is_goal: &[bool]) -> Result<Option<BigUint>> {
    finished(ways_to_nearest(network, &|forest| is_goal[forest], network.room()))
}

/// The plays from each of `starts`.
pub fn plays(network: &Network, starts: &[u32], room: u64) -> Result<Vec<Count>, Stop> {
    let play = Play::until_stable(network);
    let order = Order::of(&play, room)?;
    let loops = |forest| order.can_exit[forest] && network.targets(forest).any(|to| to == forest);
    let mut on_cycle = (0..network.len()).map(loops).collect_vec();
    order.sccs.iter().for_each(|scc| on_cycle[order.states[scc.start] as usize] = true);
    let is_infinite = order.can_reach(&play, on_cycle);
    let count = |(ways, &start)| match is_infinite[start as usize] {
        true => Count::Infinite,
        false => Count::Finite(ways),
    };
    let mut finite = order.states;
    finite.retain(|&forest| !is_infinite[forest as usize]);
    if starts.iter().all(|&start| is_infinite[start as usize]) {
        finite.clear();
    }
    let is_end = |forest| network.is_stable(forest);
    let ways = ways(network, &finite, |_, _| true, is_end, starts, room)?;
    Ok(ways.into_iter().zip(starts).map(count).collect())
}

/// The strategies from each of `starts`, given `best` and `steps` at every forest that has them.
pub fn strategies(
    network: &Network,
    aims: &[Option<(i64, u32)>],
    starts: &[u32],
    room: u64,
) -> Result<Vec<BigUint>, Stop> {
    let mut order = aims.iter().positions(Option::is_some).map(|at| at as u32).collect_vec();
    order.sort_by_key(|&forest| Reverse(aims[forest as usize]));
    let counts =
        |from: usize, to: usize| aims[from] == aims[to].map(|(best, steps)| (best, steps + 1));
    ways(network, &order, counts, |forest| network.is_stable(forest), starts, room)
}

fn strategies_from_start(network: &Network, room: u64) -> Result<BigUint, Stop> {
    let survivors = |end| network.is_stable(end).then(|| network.forest(end).population());
    let best = (0..network.len()).filter_map(survivors).max();
    ways_to_nearest(network, &|forest| best.is_some() && survivors(forest) == best, room)
}

fn ways_to_nearest(
    network: &Network,
    is_goal: &dyn Fn(usize) -> bool,
    room: u64,
) -> Result<BigUint, Stop> {
    // Forests are numbered in the order of their depths.
    let Some(nearest) = (0..network.len()).find(|&forest| is_goal(forest)) else {
        return Ok(BigUint::ZERO);
    };
    let mut depths = vec![0_u32; network.len()];
    for from in 0..network.len() {
        for to in network.targets(from).filter(|&to| to > 0) {
            if depths[to] == 0 {
                depths[to] = depths[from] + 1;
            }
        }
    }
    let within_reach =
        (0..network.len() as u32).take_while(|&at| depths[at as usize] <= depths[nearest]);
    let room = take_memory(2 * size_of_val(depths.as_slice()) as u64, room)?;
    let counts = |from: usize, to: usize| depths[to] == depths[from] + 1;
    Ok(ways(network, &within_reach.collect_vec(), counts, is_goal, &[0], room)?.swap_remove(0))
}

/// The ways from each of `starts` to a forest that `is_end`, by the moves that `count` among the
/// forests of `order`. Each such move leads to a later one of those.
fn ways(
    network: &Network,
    order: &[u32],
    counts: impl Fn(usize, usize) -> bool,
    is_end: impl Fn(usize) -> bool,
    starts: &[u32],
    room: u64,
) -> Result<Vec<BigUint>, Stop> {
    let room = take_memory((2 * size_of::<u32>() * network.len()) as u64, room)?;
    let order = order.iter().map(|&forest| forest as usize);
    let counts = &counts;
    let onwards = |from: usize| network.targets(from).filter(move |&to| counts(from, to));
    // A forest has a number only until its last reader has read it. Slot 0 stands for zero.
    let mut readers = vec![0_u32; network.len()];
    order.clone().flat_map(onwards).for_each(|to| readers[to] += 1);
    starts.iter().for_each(|&start| readers[start as usize] += 1);
    let mut slots = vec![0_u32; network.len()];
    let mut numbers = vec![BigUint::ZERO];
    let mut free = Vec::new();
    let mut here = BigUint::ZERO;
    let mut most_bits = 0;
    for from in order.rev() {
        network.settings.progress.check()?;
        here.set_zero();
        here += u32::from(is_end(from));
        for to in onwards(from).filter(|&to| slots[to] > 0) {
            here += &numbers[slots[to] as usize];
            readers[to] -= 1;
            free.extend((readers[to] == 0).then_some(slots[to]));
        }
        if here.is_zero() || readers[from] == 0 {
            continue;
        }
        most_bits = most_bits.max(here.bits());
        slots[from] = free.pop().unwrap_or_else(|| {
            numbers.push(BigUint::ZERO);
            numbers.len() as u32 - 1
        });
        std::mem::swap(&mut here, &mut numbers[slots[from] as usize]);
        // A slot keeps the largest buffer that it has had, and buffers grow by doubling.
        take_memory(numbers.len() as u64 * (BYTES_PER_NUMBER + 2 * most_bits / 8), room)?;
    }
    let at_starts = starts.iter().map(|&start| &numbers[slots[start as usize] as usize]);
    let bytes = |number: &BigUint| BYTES_PER_NUMBER + number.bits() / 8;
    take_memory(numbers.iter().chain(at_starts.clone()).map(bytes).sum(), room)?;
    Ok(at_starts.cloned().collect())
}
