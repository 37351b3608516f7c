//! One count or kind of odds, carried along beside a sweep.

use super::argument::Argument;
use super::band::BandMoves;
use super::counts::Counts;
use super::odds::{Odds, Recipe};
use super::recurrence::Plane;
use crate::error::{Error, Result};
use crate::explore::chain::Amount;
use crate::explore::plan::weighted::ChainPlan;
use crate::explore::{Graph, Layer, Query, Sweep};
use crate::expr::ChainMeasure;

pub struct ChainSweep<'p> {
    sweep: Sweep<'p>,
    plan: ChainPlan,
    values: Values,
    /// The reference takes its moves from here.
    graph: Option<Graph<'p>>,
    /// The first population of the last band that was solved.
    band: Option<usize>,
    /// The place in that band at which the last layer begins.
    layer_start: usize,
}

enum Values {
    Counts(Counts),
    Odds(Box<Odds>),
}

impl<'p> ChainSweep<'p> {
    /// Adds what the measure reads to `query`. No work is done yet, and little memory is taken.
    pub fn new(sweep: &Sweep<'p>, measure: &ChainMeasure, query: &mut Query) -> Self {
        let mut argument = |expression| Argument::new(expression, sweep.max, query);
        let recipe = match measure {
            ChainMeasure::Plays | ChainMeasure::Strategies => None,
            ChainMeasure::Chance(condition) => Some(Recipe::of_chance(argument(condition))),
            ChainMeasure::Mean(value) => {
                Some(Recipe::of_mean(argument(value), sweep.puzzle.trend()))
            }
            ChainMeasure::Duration => Some(Recipe::of_cost(Plane::Duration)),
            ChainMeasure::Time => Some(Recipe::of_cost(Plane::Time)),
        };
        let counts = match measure {
            ChainMeasure::Strategies => Counts::of_strategies(query),
            _ => Counts::of_plays(),
        };
        let planes = recipe.as_ref().map_or(0, |recipe| recipe.planes.len());
        let plan = ChainPlan::new(sweep, measure, query, planes);
        let values = match recipe {
            Some(recipe) => Values::Odds(Box::new(Odds::new(recipe, sweep, &plan))),
            None => Values::Counts(counts),
        };
        Self { sweep: sweep.clone(), plan, values, graph: None, band: None, layer_start: 0 }
    }

    /// The memory that it needs, beside that of the sweep.
    pub fn bytes(&self) -> f64 {
        self.plan.bytes
    }

    /// Whether a layer that nobody reads must be solved all the same, for those above it.
    pub fn needs_every_layer(&self) -> bool {
        self.plan.bands_below > 0
    }

    /// Takes the layers of the sweep, in order.
    pub fn solve_layer(&mut self, layer: &Layer) -> Result<()> {
        let Sweep { puzzle, max, ref settings } = self.sweep;
        if self.band.is_none() {
            settings.paths.announce(&self.plan.summary);
            if settings.reference {
                self.graph = Some(Graph::up_to(puzzle, max, &settings.part())?);
            }
        }
        self.layer_start = layer.geometry().layer_start(layer.population);
        let band = layer.geometry().band_of(layer.population).start;
        if self.band.replace(band) == Some(band) {
            return Ok(());
        }
        let plan = &self.plan;
        let moves = || BandMoves::new(layer, self.graph.as_ref(), &plan.rules);
        let fits = match &mut self.values {
            Values::Odds(odds) if plan.is_by_rows => return odds.solve_rows(layer, plan, settings),
            Values::Odds(odds) => odds.solve_system(layer, moves()?, plan, settings)?,
            Values::Counts(counts) => counts.solve(layer, &moves()?, plan, settings)?,
        };
        if fits { Ok(()) } else { Err(self.too_large(band)) }
    }

    fn too_large(&self, band: usize) -> Error {
        let what = match self.values {
            Values::Counts(_) => "the digits of the counts",
            Values::Odds(_) => "the linear systems of the odds",
        };
        let advice = match band.checked_sub(1) {
            Some(last) => format!("the largest bound that fits is about {last}"),
            None => "lower the bound".to_owned(),
        };
        Error::Input(format!(
            "{what} up to N = {} outgrow the memory limit; {advice}",
            self.sweep.max
        ))
    }

    /// The value at a place of the last layer that was solved.
    pub fn amount(&self, place: usize) -> Amount {
        match &self.values {
            Values::Counts(counts) => counts.amount(self.layer_start + place),
            Values::Odds(odds) => odds.amount(self.layer_start + place),
        }
    }
}
