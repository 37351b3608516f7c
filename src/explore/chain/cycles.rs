//! Solves states that lie on cycles, by the methods that the plan gives.
//!
//! Fractions are eliminated. Rounded values come from a quick method in `f64`, with a certificate
//! of their error. Where values differ by more than the range of an `f64`, that gives only the
//! larger ones, and the rest are solved again on their own scale. Where play is so long that the
//! certificate is weak, elimination in wide floats has a bound that does not depend on its length.

use itertools::{Itertools, izip};
use num_traits::Zero;

use super::arithmetic::{Arithmetic, heap_bytes};
use super::block::{Block, Cutter};
use super::certificate::{Certified, certify};
use super::dissection::{Dissection, Neighbours};
use super::elimination::eliminate;
use super::fraction::Fraction;
use super::iteration::{NOISE, iterate};
use super::long::LongFloat;
use super::real::ROUNDING;
use super::stop::{Stop, finished, take_memory};
use super::wide::WideFloat;
use crate::explore::plan::cycles::{CyclePlan, CyclePlanner, Method};
use crate::paths::FastPath;
use crate::settings::Settings;

/// The values of some or all of a block's states, and the most relative error in them.
pub struct Found<P> {
    pub values: Vec<Option<P>>,
    pub error: f64,
}

/// A kind of number in which cycles can be solved.
pub trait Solvable: Arithmetic + PartialEq {
    /// Finds the value of at least one of `states`, for a right-hand side that is not all zero.
    fn solve(
        cycles: &mut Cycles<Self>,
        states: &[u32],
        given: &[Self],
        room: u64,
    ) -> Result<Found<Self>, Stop>;
}

/// What the blocks of one chain share.
pub struct Cycles<'a, P> {
    pub cutter: Cutter<'a, P>,
    pub planner: CyclePlanner<'a>,
    pub settings: &'a Settings,
}

impl<P: Arithmetic> Cycles<'_, P> {
    /// Eliminates in numbers of the kind `Q`.
    fn by_elimination<Q: Arithmetic + From<P> + Into<P>>(
        &mut self,
        states: &[u32],
        given: &[P],
        room: u64,
    ) -> Result<Found<P>, Stop> {
        let room = take_memory((given.len() * size_of::<Q>()) as u64 + heap_bytes(given), room)?;
        let given = given.iter().cloned().map(Q::from).collect_vec();
        let block = self.cutter.block(states, Q::from, room)?;
        let room = take_memory(block.bytes(), room)?;
        let tree = Dissection::new(Neighbours::new(&block, room)?, room)?;
        let room = take_memory(tree.bytes(), room)?;
        let dropped = self.planner.dropped(tree.factor_len(0) * size_of::<Q>(), block.len(), room);
        let solved = eliminate(&block, &tree, &given, dropped, room, self.settings)?;
        let values = solved.values.into_iter().map(|value| Some(value.into())).collect();
        Ok(Found { values, error: solved.error + P::ROUNDING })
    }
}

impl Solvable for Fraction {
    fn solve(
        cycles: &mut Cycles<Self>,
        states: &[u32],
        given: &[Self],
        room: u64,
    ) -> Result<Found<Self>, Stop> {
        cycles.by_elimination::<Self>(states, given, room)
    }
}

impl Solvable for WideFloat {
    fn solve(
        cycles: &mut Cycles<Self>,
        states: &[u32],
        given: &[Self],
        room: u64,
    ) -> Result<Found<Self>, Stop> {
        // A weight beyond the range of an `f64` spoils the certificate.
        let narrowed = |weight: Self| weight.to_f64().unwrap_or(f64::NAN);
        let block = cycles.cutter.block(states, narrowed, room)?;
        let spare = take_memory(block.bytes(), room)?;
        let plan = cycles.planner.plan(Neighbours::new(&block, spare)?.shape(), spare);
        let quick = cycles.certified(&block, given, &plan, spare)?;
        drop(block);
        let known = quick.as_ref().map_or(0, |found| found.values.iter().flatten().count());
        match quick {
            Some(quick) if plan.is_content(known, quick.error) => Ok(quick),
            quick => {
                let room = take_memory((states.len() * size_of::<Option<Self>>()) as u64, room)?;
                let mut wide = None;
                if plan.doubles_digits {
                    wide = finished(cycles.by_elimination::<LongFloat>(states, given, room))?;
                }
                if wide.is_none() {
                    wide = finished(cycles.by_elimination::<Self>(states, given, room))?;
                }
                let usable =
                    quick.filter(|quick| known > 0 && quick.error <= CyclePlan::MOST_ERROR);
                let is_better = |found: &Found<Self>| {
                    usable
                        .as_ref()
                        .is_none_or(|quick| known < states.len() || found.error < quick.error)
                };
                wide.filter(is_better).or(usable).ok_or(Stop::Memory)
            }
        }
    }
}

impl Cycles<'_, WideFloat> {
    /// The larger values, by the first of the plan's methods that fits and can be certified.
    fn certified(
        &mut self,
        block: &Block<f64>,
        given: &[WideFloat],
        plan: &CyclePlan,
        room: u64,
    ) -> Result<Option<Found<WideFloat>>, Stop> {
        /// The right-hand side and the first solution are kept during the second.
        const VECTORS: usize = 2;
        let room = take_memory((VECTORS * block.len() * size_of::<f64>()) as u64, room)?;
        if plan.methods.is_empty() || !block.totals.iter().all(|total| total.is_normal()) {
            return Ok(None);
        }
        let least_values =
            izip!(given, &block.totals).map(|(&r, &total)| r / WideFloat::new(total));
        let unit = least_values.fold(WideFloat::zero(), |a, b| if a < b { b } else { a });
        for method in &plan.methods {
            let in_units = given.iter().map(|&given| (given / unit).rounded()).collect_vec();
            let attempt = finished(self.follow(method, block, in_units, room))?;
            // What an LU cannot prove, for all that it fitted, is beyond iteration too.
            if matches!((method, &attempt), (Method::SparseLu, Some(None))) {
                break;
            }
            if let Some(certified) = attempt.flatten() {
                let widened = |value: Option<f64>| Some(WideFloat::new(value?) * unit);
                let values = certified.values().map(widened).collect();
                return Ok(Some(Found { values, error: certified.error + 2.0 * ROUNDING }));
            }
        }
        Ok(None)
    }

    fn follow(
        &mut self,
        method: &Method,
        block: &Block<f64>,
        given: Vec<f64>,
        room: u64,
    ) -> Result<Option<Certified>, Stop> {
        let settings = self.settings;
        match method {
            Method::Iteration(plan) => certify(block, given, NOISE, &mut |given, slack| {
                iterate(block, given, slack, plan, room, settings)
            }),
            Method::SparseLu => {
                settings.paths.note_taken(FastPath::SparseLu);
                let tree = Dissection::new(Neighbours::new(block, room)?, room)?;
                let room = take_memory(tree.bytes(), room)?;
                let dropped =
                    self.planner.dropped(tree.factor_len(0) * size_of::<f64>(), block.len(), room);
                certify(block, given, ROUNDING / 4.0, &mut |given, _| {
                    Ok(Some(eliminate(block, &tree, given, dropped, room, settings)?.values))
                })
            }
        }
    }
}
