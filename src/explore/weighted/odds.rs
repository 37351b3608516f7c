//! `chance`, `mean`, `duration` and `time`: the planes that each is made of, and the bands of them
//! that are kept. They are in `f64` until a value comes near underflow, and from then on wide.

use std::collections::VecDeque;

use itertools::Itertools;
use num_traits::Zero;
use rayon::prelude::*;

use super::argument::Argument;
use super::band::BandMoves;
use super::kernel::{Scratch, Step};
use super::recurrence::{Number, Plane, Weights, compounded};
use super::system::{Band, BandSystem, Status};
use crate::error::Result;
use crate::explore::chain::{Amount, ROUNDING, Real, WideFloat};
use crate::explore::plan::weighted::ChainPlan;
use crate::explore::{Layer, Sweep, SweepPlan};
use crate::lanes::dispatch;
use crate::paths::FastPath;
use crate::puzzle::Trend;
use crate::settings::Settings;
use crate::space::{Moves, Span};

/// What a measure is made of.
pub struct Recipe {
    pub planes: Vec<Plane>,
    argument: Option<Argument>,
}

impl Recipe {
    pub fn of_cost(plane: Plane) -> Self {
        Self { planes: vec![plane], argument: None }
    }

    pub fn of_chance(condition: Argument) -> Self {
        Self { planes: vec![Plane::Meets], argument: Some(condition) }
    }

    pub fn of_mean(argument: Argument, trend: Trend) -> Self {
        let mut planes = vec![Plane::Positive];
        planes.extend(argument.may_be_negative.then_some(Plane::Negative));
        planes.extend(argument.may_be_never.then_some(Plane::Endless));
        planes.extend((trend != Trend::Falls).then_some(Plane::Settles));
        Self { planes, argument: Some(argument) }
    }

    fn prepare(&mut self, layer: &Layer) {
        if let Some(argument) = &mut self.argument {
            argument.prepare(layer);
        }
    }
}

pub struct Odds {
    recipe: Recipe,
    weights: Weights<WideFloat>,
    /// The latest bands first. Only one of the two lists has any.
    narrow: VecDeque<Band<f64>>,
    wide: VecDeque<Band<WideFloat>>,
    /// The weights for as long as the bands are narrow.
    narrow_weights: Option<Weights<f64>>,
    /// The relative error of every value that is kept.
    error: f64,
}

impl Odds {
    pub fn new(recipe: Recipe, sweep: &Sweep, plan: &ChainPlan) -> Self {
        Self {
            recipe,
            weights: Weights::new(sweep.puzzle, &plan.rules),
            narrow: VecDeque::new(),
            wide: VecDeque::new(),
            narrow_weights: plan.has_vectors.then(|| Weights::new(sweep.puzzle, &plan.rules)),
            error: 0.0,
        }
    }

    /// The measure at a place of the latest band.
    pub fn amount(&self, place: usize) -> Amount {
        match self.wide.front().and_then(|band| band.statuses.get(place)) {
            Some(Status::Never) => return Amount::Never,
            Some(Status::Unknown) => return Amount::Unknown,
            _ => {}
        }
        // A seed may have been rounded too.
        let error = compounded(self.error, ROUNDING);
        let value = |plane: usize| match self.narrow.front() {
            Some(band) => Real::new(WideFloat::new(band.planes[plane][place]), error),
            None => Real::new(self.wide[0].planes[plane][place], error),
        };
        let mut result = value(0);
        for (at, plane) in self.recipe.planes.iter().enumerate().skip(1) {
            match plane {
                Plane::Negative => result = result - value(at),
                Plane::Endless if value(at).size().is_zero() => {}
                Plane::Settles => {
                    return result.checked_div(value(at)).map_or(Amount::Never, Amount::Real);
                }
                _ => return Amount::Never,
            }
        }
        Amount::Real(result)
    }

    /// Solves the band of a layer as one system. Says whether that fits in the plan's room.
    pub fn solve_system(
        &mut self,
        layer: &Layer,
        moves: BandMoves,
        plan: &ChainPlan,
        settings: &Settings,
    ) -> Result<bool> {
        self.recipe.prepare(layer);
        self.wide.truncate(plan.bands_below);
        let drops = layer.geometry().drops();
        let system = BandSystem {
            layer,
            moves,
            weights: &self.weights,
            planes: &self.recipe.planes,
            argument: self.recipe.argument.as_ref(),
            sources: drops.iter().map(|drop| self.wide.get(drop.checked_sub(1)?)).collect(),
        };
        let Some((band, error)) = system.solve(plan.room, settings)? else { return Ok(false) };
        self.error = if self.wide.is_empty() { error } else { compounded(self.error, error) };
        self.wide.push_front(band);
        Ok(true)
    }

    /// Solves a layer from those below it.
    pub fn solve_rows(
        &mut self,
        layer: &Layer,
        plan: &ChainPlan,
        settings: &Settings,
    ) -> Result<()> {
        self.error = compounded(self.error, self.weights.error_of_step(layer.population));
        self.recipe.prepare(layer);
        let rows = Rows { layer, plan, recipe: &self.recipe };
        let Some(weights) = &self.narrow_weights else {
            return rows.solve(&mut self.wide, &self.weights, 0.0).map(drop);
        };
        settings.paths.note_taken(FastPath::VectorOdds);
        if rows.solve(&mut self.narrow, weights, self.weights.floor(layer.geometry().max))? {
            let widen = |plane: Vec<f64>| plane.into_iter().map(WideFloat::new).collect();
            self.wide.extend(self.narrow.drain(..).map(|band| Band {
                planes: band.planes.into_iter().map(widen).collect(),
                statuses: band.statuses,
            }));
            self.narrow_weights = None;
        }
        Ok(())
    }
}

/// The work on one layer, where every move leads to a lower one.
struct Rows<'a> {
    layer: &'a Layer<'a>,
    plan: &'a ChainPlan,
    recipe: &'a Recipe,
}

impl Rows<'_> {
    /// Puts the layer in front of `bands`. Says whether any value is at risk below `floor`.
    fn solve<T: Kernel>(
        &self,
        bands: &mut VecDeque<Band<T>>,
        weights: &Weights<T>,
        floor: f64,
    ) -> Result<bool> {
        let Self { layer, plan, recipe } = *self;
        let geometry = layer.geometry();
        let spare = if bands.len() > plan.bands_below { bands.pop_back() } else { None };
        let mut planes = spare.map_or(vec![Vec::new(); recipe.planes.len()], |band| band.planes);
        let drops = geometry.drops();
        let longest = layer.longest_stretch();
        let mut is_at_risk = false;
        for (at, (values, &plane)) in planes.iter_mut().zip(&recipe.planes).enumerate() {
            values.reserve_exact(geometry.numbering.layer_size(geometry.max) - values.len());
            values.resize(layer.len, T::zero());
            let lower = |drop: &usize| Some(&bands.get(drop.checked_sub(1)?)?.planes[at][..]);
            let sources = drops.iter().map(|drop| lower(drop).unwrap_or_default()).collect_vec();
            let new_worker = || (Moves::default(), Scratch::new(geometry, layer.len));
            let solve = |(moves, scratch): &mut (_, _), (number, out): (usize, &mut [T])| {
                let start = number * longest;
                Moves::clear(moves);
                Moves::add(moves, geometry, &drops, layer.population, start..start + out.len());
                let step = Step {
                    geometry,
                    vectors: plan.summary.vectors,
                    moves,
                    weights: &weights.rules,
                    cost: weights.cost(plane),
                    sources: &sources,
                };
                let is_at_risk = T::run(&step, scratch, out, floor);
                self.seed(plane, moves, start, out).map(|()| is_at_risk)
            };
            let risks: Vec<Result<bool>> = if SweepPlan::threads_for(layer.len) > 1 {
                values.par_chunks_mut(longest).enumerate().map_init(new_worker, solve).collect()
            } else {
                let mut worker = new_worker();
                values
                    .chunks_mut(longest)
                    .enumerate()
                    .map(|part| solve(&mut worker, part))
                    .collect()
            };
            for risk in risks {
                is_at_risk |= risk?;
            }
        }
        bands.push_front(Band { planes, statuses: Vec::new() });
        Ok(is_at_risk)
    }

    /// Writes the seeds of the stretch that begins at the place `start`.
    fn seed<T: Number>(
        &self,
        plane: Plane,
        moves: &Moves,
        start: usize,
        out: &mut [T],
    ) -> Result<()> {
        let Some(argument) = &self.recipe.argument else { return Ok(()) };
        if plane == Plane::Meets {
            let places = start..start + out.len();
            return argument.find(self.layer, places, |place, _| out[place - start] = T::of(1.0));
        }
        let mut stable = Vec::new();
        moves.find_stable(&mut stable);
        let stable = stable.iter().flat_map(Span::places).collect_vec();
        for (place, value) in stable.iter().zip(argument.amounts(self.layer, &stable)?) {
            out[place - start] = T::of(plane.at_outcome(&value));
        }
        Ok(())
    }
}

/// A number that the kernel is compiled for: `f64` once for each set of vector instructions.
trait Kernel: Number {
    fn run(step: &Step<Self>, scratch: &mut Scratch<Self>, out: &mut [Self], floor: f64) -> bool {
        step.run(scratch, out, floor)
    }
}

impl Kernel for WideFloat {}

impl Kernel for f64 {
    fn run(step: &Step<Self>, scratch: &mut Scratch<Self>, out: &mut [Self], floor: f64) -> bool {
        dispatch!(step.vectors, _simd => step.run(scratch, out, floor))
    }
}
