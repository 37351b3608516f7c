//! The part of a set that meets a condition, or that lies inside or outside another set.
//!
//! The set and the filter are walked together, until the filter has decided. Depths are kept.

use foldhash::HashMap;

use super::condition;
use super::edge::{EMPTY, END, Edge, Node};
use super::functions::{Functions, Operand};
use super::meter::{Meter, Metered};
use super::nodes::{Level, compact, remember};
use super::order::Order;
use crate::explore::plan::diagram::cost;
use crate::expr::{Circuit, Wire};

/// What a filter says of the forests that begin with some counts.
#[derive(Clone, Copy)]
enum Verdict {
    Keep,
    Drop,
    /// It goes on from this state of its own.
    Open(u32),
}

/// Gives a filter's verdict after one more count, from a level, its state there, and the count.
trait Filter: Fn(usize, u32, u32) -> Verdict {}

impl<F: Fn(usize, u32, u32) -> Verdict> Filter for F {}

struct Sieve<F, E> {
    filter: F,
    /// By level, node and state.
    results: HashMap<(u32, Node, u32), E>,
}

impl<F: Filter, E: Edge> Sieve<F, E> {
    fn new(filter: F) -> Self {
        Self { filter, results: HashMap::default() }
    }

    /// `levels` begin at the level `top`.
    fn sift(
        &mut self,
        levels: &mut [Level<E>],
        top: usize,
        meter: &mut Meter,
        set: E,
        verdict: Verdict,
    ) -> Metered<E> {
        let state = match verdict {
            Verdict::Open(state) if !set.is_empty() => state,
            Verdict::Keep => return Ok(set),
            _ => return Ok(E::to(EMPTY)),
        };
        meter.spend(cost::LOOKUP)?;
        let key = (top as u32, set.node(), state);
        if let Some(known) = self.results.get(&key) {
            return known.deeper(set.steps());
        }
        let (level, below) = levels.split_first_mut().expect("a filter decides by the end");
        let mut draft = level.draft();
        let fan = level.fan(set.node());
        for (count, &edge) in (fan.first..fan.end()).zip(fan.edges) {
            let verdict = (self.filter)(top, state, count);
            draft.push(self.sift(below, top + 1, meter, edge, verdict)?);
        }
        let result = level.make(meter, fan.first, draft)?;
        remember(&mut self.results, meter, key, result)?;
        result.deeper(set.steps())
    }
}

/// The forests of `set` that are in `other`, or that are not. The two have their own levels.
pub fn by_membership<E: Edge, O: Edge>(
    levels: &mut [Level<E>],
    meter: &mut Meter,
    set: E,
    (other_levels, other): (&[Level<O>], O),
    keeps_members: bool,
) -> Metered<E> {
    let verdict = |level: usize, node: Node| match node {
        EMPTY if keeps_members => Verdict::Drop,
        EMPTY => Verdict::Keep,
        _ if level < other_levels.len() => Verdict::Open(node),
        _ if keeps_members => Verdict::Keep,
        _ => Verdict::Drop,
    };
    let filter = |level: usize, node, count| {
        verdict(level + 1, other_levels[level].fan(node).at(count).node())
    };
    Sieve::new(filter).sift(levels, 0, meter, set, verdict(0, other.node()))
}

/// The forests of a set where the wire of `condition` is true or overflows, in levels of their own.
///
/// Each conjunct is applied at the highest level that it reads, from the bottom up, so that it is
/// walked only along the levels that it spans.
pub fn by_condition<E: Edge>(
    levels: &[Level<E>],
    meter: &mut Meter,
    set: E,
    order: &Order,
    condition: (&Circuit, Wire),
) -> Metered<(Vec<Level<E>>, E)> {
    let held = meter.bytes();
    let mut functions = Functions::new(levels.iter().map(Level::counts).collect());
    let mut conjuncts = vec![Vec::new(); levels.len()];
    for conjunct in condition::conjuncts(&mut functions, meter, order, condition)? {
        conjuncts[functions.top(conjunct.id).unwrap_or(0)].push(conjunct);
    }
    let verdict = |operand: Operand| match functions.value(operand) {
        Some(Some(0)) => Verdict::Drop,
        Some(_) => Verdict::Keep,
        None => Verdict::Open(2 * operand.id + u32::from(operand.is_negated)),
    };
    let mut sieve = Sieve::new(|level, state: u32, count| {
        let operand = Operand { id: state / 2, is_negated: state % 2 == 1 };
        verdict(functions.given(operand, level, count))
    });

    let mut kept = Level::none(levels.len());
    // What is left of each node of the level below.
    let mut left_below = vec![E::to(EMPTY), E::to(END)];
    for (top, level) in levels.iter().enumerate().rev() {
        let (own, below) = kept[top..].split_first_mut().expect("there are as many levels");
        let mut left = vec![E::to(EMPTY)];
        for fan in level.fans() {
            let mut draft = own.draft();
            meter.spend(cost::EDGE * fan.edges.len() * (1 + conjuncts[top].len()))?;
            for (count, edge) in (fan.first..fan.end()).zip(fan.edges) {
                let mut part = left_below[edge.node() as usize].deeper(edge.steps())?;
                for &conjunct in &conjuncts[top] {
                    if !part.is_empty() {
                        let verdict = verdict(functions.given(conjunct, top, count));
                        part = sieve.sift(below, top + 1, meter, part, verdict)?;
                    }
                }
                draft.push(part);
            }
            left.push(own.make(meter, fan.first, draft)?);
        }
        left_below = left;
    }
    compact(&kept, meter, left_below[set.node() as usize].deeper(set.steps())?, held)
}
