//! Exact counts of plays and strategies: a forest has the sum of what its moves lead to.
//!
//! Only some moves count: for plays, those after which play can still settle; for strategies, those
//! that keep `best` and come one step nearer to it. Kahn's algorithm takes the forests in waves, each
//! on all threads. A forest that it never comes to can reach a cycle, and has infinitely many.

use std::collections::VecDeque;

use itertools::Itertools;
use num_bigint::BigUint;
use rayon::prelude::*;

use super::band::{BandMoves, Move};
use crate::error::Result;
use crate::explore::chain::{Amount, Count};
use crate::explore::plan::weighted::ChainPlan;
use crate::explore::{Layer, Query};
use crate::expr::Input;
use crate::measures::Measure;
use crate::settings::Settings;
use crate::space::OWN_BAND;

/// So many forests of a wave are counted between two looks at the memory.
const BATCH: usize = 1 << 14;
/// A thread takes at least so many of them.
const SHARE: usize = 1 << 9;
const NONE: Count = Count::Finite(BigUint::ZERO);

#[derive(Default)]
struct Band {
    counts: Vec<Count>,
    is_unknown: Vec<bool>,
    /// For strategies, these measures at each forest.
    best: Vec<i64>,
    steps: Vec<i64>,
    digit_bytes: u64,
}

pub struct Counts {
    /// For strategies, the outputs of the query that are `best` and `steps`.
    outputs: Option<[usize; 2]>,
    /// The latest first.
    bands: VecDeque<Band>,
}

impl Counts {
    pub fn of_plays() -> Self {
        Self { outputs: None, bands: VecDeque::new() }
    }

    pub fn of_strategies(query: &mut Query) -> Self {
        let outputs = [Measure::Best, Measure::Steps].map(|measure| {
            let wire = query.draft.circuit.unbounded(Input::Number(measure));
            query.draft.output(wire)
        });
        Self { outputs: Some(outputs), bands: VecDeque::new() }
    }

    /// The count at a place of the latest band.
    pub fn amount(&self, place: usize) -> Amount {
        let band = &self.bands[0];
        match &band.counts[place] {
            // A cycle within the bound settles it, whatever lies beyond.
            Count::Finite(_) if band.is_unknown[place] => Amount::Unknown,
            count => Amount::Count(count.clone()),
        }
    }

    /// Solves the band of a layer. Says whether its digits fit in the plan's room.
    pub fn solve(
        &mut self,
        layer: &Layer,
        moves: &BandMoves,
        plan: &ChainPlan,
        settings: &Settings,
    ) -> Result<bool> {
        self.bands.truncate(plan.bands_below);
        let drops = layer.geometry().drops();
        let lower = |step: &Move| &self.bands[drops[step.source as usize] - 1];
        let mut band = Band {
            counts: vec![Count::Infinite; moves.len()],
            is_unknown: moves.can_reach(|forest| moves.is_open[forest], |_| true),
            ..Band::default()
        };
        let mut settles = Vec::new();
        if let Some([best, steps]) = self.outputs {
            for layer in layer.band() {
                layer.read(0..layer.len, |block| {
                    block.results.append(best, &mut band.best);
                    block.results.append(steps, &mut band.steps);
                });
            }
        } else {
            let settles_below = |step: &Move| {
                step.inside().is_none() && lower(step).counts[step.target as usize] != NONE
            };
            let is_end =
                |forest| moves.is_stable(forest) || moves.from(forest).iter().any(settles_below);
            settles = moves.can_reach(is_end, |_| true);
        }
        let is_counted = |band: &Band, from: usize, step: &Move| {
            if self.outputs.is_none() {
                return step.inside().is_none_or(|to| settles[to]);
            }
            let there = if step.inside().is_some() { band } else { lower(step) };
            let to = step.target as usize;
            band.best[from] >= 0
                && there.best[to] == band.best[from]
                && there.steps[to] == band.steps[from] - 1
        };
        let count = |band: &Band, forest: usize| {
            let mut sum = BigUint::from(u8::from(moves.is_stable(forest)));
            for step in moves.from(forest).iter().filter(|step| is_counted(band, forest, step)) {
                let there = if step.inside().is_some() { band } else { lower(step) };
                let Count::Finite(more) = &there.counts[step.target as usize] else {
                    return Count::Infinite;
                };
                sum += more;
            }
            Count::Finite(sum)
        };

        let below: u64 = self.bands.iter().map(|band| band.digit_bytes).sum();
        let mut waves = Waves::new(moves, |from, step| is_counted(&band, from, step));
        while !waves.ready.is_empty() {
            for batch in waves.ready.chunks(BATCH) {
                settings.progress.check()?;
                let forests = batch.par_iter().with_min_len(SHARE);
                let counts: Vec<_> = forests.map(|&forest| count(&band, forest as usize)).collect();
                for (&forest, count) in batch.iter().zip(counts) {
                    if let Count::Finite(count) = &count {
                        band.digit_bytes += count.bits() / 8;
                    }
                    band.counts[forest as usize] = count;
                }
                if below + band.digit_bytes > plan.room {
                    return Ok(false);
                }
            }
            waves.advance(moves, |from, step| is_counted(&band, from, step));
        }
        self.bands.push_front(band);
        Ok(true)
    }
}

/// Kahn's algorithm, on those moves inside a band that count.
struct Waves {
    /// The forests whose moves all lead to earlier waves.
    ready: Vec<u32>,
    /// How many moves from each forest lead to none of those yet.
    pending: Vec<u32>,
}

impl Waves {
    fn new(moves: &BandMoves, is_counted: impl Fn(usize, &Move) -> bool) -> Self {
        let pending = (0..moves.len()).map(|from| {
            let inside = moves.from(from).iter().filter(|step| step.inside().is_some());
            inside.filter(|step| is_counted(from, step)).count() as u32
        });
        let pending = pending.collect_vec();
        let ready = pending.iter().positions(|&left| left == 0).map(|forest| forest as u32);
        Self { ready: ready.collect(), pending }
    }

    /// Whether a move counts must not depend on its rule.
    fn advance(&mut self, moves: &BandMoves, is_counted: impl Fn(usize, &Move) -> bool) {
        for target in std::mem::take(&mut self.ready) {
            let step = Move { target, source: OWN_BAND as u16, rule: 0 };
            for from in moves.origins(target as usize).filter(|&from| is_counted(from, &step)) {
                self.pending[from] -= 1;
                if self.pending[from] == 0 {
                    self.ready.push(from as u32);
                }
            }
        }
    }
}
