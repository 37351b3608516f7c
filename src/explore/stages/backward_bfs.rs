//! Solves a recurrence on any graph, one forest at a time, by going back along its moves.
//!
//! For a fixed point it is a BFS whose seeds join in the order of their rank, as in Dijkstra's
//! algorithm. A forest is queued again whenever its value changes. Where cycles mean `never`, it is
//! Kahn's topological order: a forest is worked out once all those that it moves to have been.

use crate::error::Result;
use crate::lanes::{Lane, One};
use crate::measures::{Cycles, Recurrence};
use crate::settings::Progress;
use crate::space::OWN_BAND;

/// The memory for so many forests, of which so many may be seeds.
pub fn bytes(forests: f64, seeds: f64) -> f64 {
    forests * (2 * size_of::<u32>()) as f64 + seeds * size_of::<(u64, u32)>() as f64
}

/// The moves among the forests of a band, which are numbered by their places.
pub trait Digraph {
    fn len(&self) -> usize;

    /// Lists the forest that each move to `forest` comes from, within the band.
    fn predecessors(&self, forest: u32, out: &mut Vec<u32>);

    /// Lists the band and the place that each move from `forest` leads to.
    fn successors(&self, forest: u32, out: &mut Vec<(usize, usize)>);
}

/// The values of a recurrence, in the band that is being solved and in those below it.
pub trait Values<T, const PLANES: usize> {
    fn get(&self, source: usize, place: usize) -> [One<T>; PLANES];
    fn set(&mut self, place: usize, value: [One<T>; PLANES]);
}

/// For a fixed point, each forest must have taken in its moves to lower bands. Otherwise each must
/// be `never` or final.
pub fn solve<const PLANES: usize, R: Recurrence<PLANES>, T: Lane>(
    values: &mut impl Values<T, PLANES>,
    graph: &dyn Digraph,
    progress: &Progress,
) -> Result<()> {
    if const { matches!(R::CYCLES, Cycles::FixedPoint) } {
        fixed_point::<PLANES, R, T>(values, graph, progress)
    } else {
        acyclic::<PLANES, R, T>(values, graph, progress)
    }
}

fn fixed_point<const PLANES: usize, R: Recurrence<PLANES>, T: Lane>(
    values: &mut impl Values<T, PLANES>,
    graph: &dyn Digraph,
    progress: &Progress,
) -> Result<()> {
    let at = |values: &_, forest: u32| Values::get(values, OWN_BAND, forest as usize);
    let rank = |value: [One<T>; PLANES]| packed(R::rank(value.map(|number| number.0.into())));
    let is_same = |a: [One<T>; PLANES], b: [One<T>; PLANES]| {
        (0..PLANES).all(|plane| !R::STORED[plane] || a[plane] == b[plane])
    };
    let start = R::start(One(T::default()));
    let one = One(T::wrap(1));

    let mut predecessors = Vec::new();
    let mut seeds = Vec::new();
    for forest in 0..graph.len() as u32 {
        let value = at(values, forest);
        if !is_same(value, start) {
            graph.predecessors(forest, &mut predecessors);
            let mut others = predecessors.iter().map(|&other| at(values, other));
            if others.any(|own| !is_same(R::take_in(own, value, one), own)) {
                seeds.push((rank(value), forest));
            }
        }
    }
    sort_last_first(&mut seeds);

    let mut level: Vec<u32> = Vec::new();
    let mut next = Vec::new();
    loop {
        let current = level.first().map(|&forest| rank(at(values, forest)));
        let Some(current) = current.or(seeds.last().map(|&(rank, _)| rank)) else { return Ok(()) };
        while let Some((_, seed)) = seeds.pop_if(|(rank, _)| *rank <= current) {
            level.push(seed);
        }
        for forest in level.drain(..) {
            let value = at(values, forest);
            graph.predecessors(forest, &mut predecessors);
            for &other in &predecessors {
                let own = at(values, other);
                let merged = R::take_in(own, value, one);
                if !is_same(merged, own) {
                    values.set(other as usize, merged);
                    next.push(other);
                }
            }
        }
        std::mem::swap(&mut level, &mut next);
        progress.check()?;
    }
}

/// A rank in one word. Beyond 32 bits the order is lost, which costs only time.
fn packed((major, minor): (i64, i64)) -> u64 {
    let half = |number: i64| (number.clamp(i32::MIN.into(), i32::MAX.into()) + (1 << 31)) as u64;
    (half(major) << 32) | half(minor)
}

/// It stands apart so that the sort is compiled once.
fn sort_last_first(seeds: &mut [(u64, u32)]) {
    seeds.sort_unstable_by_key(|&(rank, _)| std::cmp::Reverse(rank));
}

fn acyclic<const PLANES: usize, R: Recurrence<PLANES>, T: Lane>(
    values: &mut impl Values<T, PLANES>,
    graph: &dyn Digraph,
    progress: &Progress,
) -> Result<()> {
    let mut successors = Vec::new();
    in_reverse_topological_order(graph, progress, &mut |forest| {
        graph.successors(forest, &mut successors);
        let mut pending = Some(R::start(One(T::default())));
        while let Some(mut value) = pending {
            for &(source, place) in &successors {
                value = R::take_in(value, values.get(source, place), One(T::wrap(1)));
            }
            pending = R::again(value);
            if pending.is_none() {
                values.set(forest as usize, R::finish(value));
            }
        }
    })
}

/// Visits each forest that cannot reach a cycle, after all those of the band that it moves to.
fn in_reverse_topological_order(
    graph: &dyn Digraph,
    progress: &Progress,
    visit: &mut dyn FnMut(u32),
) -> Result<()> {
    let mut predecessors = Vec::new();
    let mut waiting = vec![0_u32; graph.len()];
    for forest in 0..graph.len() as u32 {
        graph.predecessors(forest, &mut predecessors);
        predecessors.iter().for_each(|&other| waiting[other as usize] += 1);
    }
    let mut ready: Vec<u32> =
        (0..graph.len() as u32).filter(|&forest| waiting[forest as usize] == 0).collect();
    while let Some(forest) = ready.pop() {
        progress.check()?;
        visit(forest);
        graph.predecessors(forest, &mut predecessors);
        for &other in &predecessors {
            waiting[other as usize] -= 1;
            if waiting[other as usize] == 0 {
                ready.push(other);
            }
        }
    }
    Ok(())
}
