//! The recurrence on a band with moves inside it, as one linear system for all its starts.
//!
//! The graph alone says where a value is `never` or unknown. Those forests, and those with a seed,
//! are exits. So is a move to a lower band, whose value is a reward.

use itertools::Itertools;
use num_traits::{One, Zero};

use super::argument::Argument;
use super::band::{BandMoves, Move};
use super::recurrence::{Plane, Weights, compounded};
use crate::error::{Error, Result};
use crate::explore::Layer;
use crate::explore::chain::{ROUNDING, System, WideFloat};
use crate::settings::Settings;
use crate::space::step_to_next;

/// What is known of a forest before any number is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The recurrence gives its value.
    Free,
    Seeded,
    Never,
    Unknown,
}

/// The values of a band.
pub struct Band<T> {
    pub planes: Vec<Vec<T>>,
    /// Empty if all have values.
    pub statuses: Vec<Status>,
}

pub struct BandSystem<'a> {
    /// A layer of the band.
    pub layer: &'a Layer<'a>,
    pub moves: BandMoves,
    pub weights: &'a Weights<WideFloat>,
    pub planes: &'a [Plane],
    pub argument: Option<&'a Argument>,
    /// The band of each source but its own, where there is one.
    pub sources: Vec<Option<&'a Band<WideFloat>>>,
}

impl BandSystem<'_> {
    /// The values, and what they add to the relative error of lower bands. Nothing if the work
    /// outgrows `room` bytes.
    pub fn solve(self, room: u64, settings: &Settings) -> Result<Option<(Band<WideFloat>, f64)>> {
        let mut band = self.seeds()?;
        self.find_statuses(&mut band.statuses);
        let geometry = self.layer.geometry();
        let largest = geometry.band_of(self.layer.population).end - 1;
        let weight_error = self.weights.error(largest);
        let system = self.build(&mut band, weight_error == 0.0)?;
        drop(self.moves);
        let Some(solved) = system.solve(&band.planes, room, settings)? else { return Ok(None) };
        let mut error = compounded(solved.relative_error, self.weights.error_of_step(largest));
        if weight_error > 0.0 {
            // By the matrix-tree theorem a value is a ratio of sums of products, with one weight
            // for each forest that has a choice.
            let free = band.statuses.iter().filter(|&&status| status == Status::Free).count();
            error = compounded(error, (2.0 * free as f64 * (weight_error + ROUNDING)).exp_m1());
        }
        Ok(Some((Band { planes: solved.values, statuses: band.statuses }, error)))
    }

    fn lower(&self, step: &Move) -> Option<&Band<WideFloat>> {
        self.sources[step.source as usize]
    }

    /// The band with only its seeds.
    fn seeds(&self) -> Result<Band<WideFloat>> {
        let len = self.moves.len();
        let mut planes = vec![vec![WideFloat::zero(); len]; self.planes.len()];
        let is_stable = (0..len).map(|forest| self.moves.is_stable(forest));
        let mut statuses =
            is_stable.map(|is| if is { Status::Seeded } else { Status::Free }).collect_vec();
        let Some(argument) = self.argument else { return Ok(Band { planes, statuses }) };
        for layer in self.layer.band() {
            let start = layer.geometry().layer_start(layer.population);
            if self.planes == [Plane::Meets] {
                argument.find(&layer, 0..layer.len, |place, is_known| {
                    statuses[start + place] =
                        if is_known { Status::Seeded } else { Status::Unknown };
                    planes[0][start + place] = WideFloat::one();
                })?;
                continue;
            }
            let stable = (0..layer.len).filter(|place| self.moves.is_stable(start + place));
            let stable = stable.collect_vec();
            for (place, value) in stable.iter().zip(argument.amounts(&layer, &stable)?) {
                for (values, plane) in planes.iter_mut().zip(self.planes) {
                    values[start + place] = WideFloat::new(plane.at_outcome(&value));
                }
            }
        }
        Ok(Band { planes, statuses })
    }

    fn find_statuses(&self, statuses: &mut [Status]) {
        let moves = &self.moves;
        let is_free = |forest: usize| statuses[forest] == Status::Free;
        let is_edge = |forest: usize| {
            statuses[forest] == Status::Unknown || is_free(forest) && moves.is_open[forest]
        };
        let mut marked = vec![(Status::Unknown, moves.can_reach(is_edge, is_free))];
        if matches!(self.planes, [Plane::Duration | Plane::Time]) {
            // A trap within the bound settles it, whatever lies beyond.
            marked.push((Status::Never, self.may_not_settle()));
        }
        for (status, is_marked) in marked {
            is_marked.into_iter().positions(|is| is).for_each(|forest| statuses[forest] = status);
        }
    }

    /// Whether each forest can reach a trap.
    fn may_not_settle(&self) -> Vec<bool> {
        let moves = &self.moves;
        let below = |forest: usize| {
            let steps = moves.from(forest).iter();
            steps.filter_map(|step| Some(self.lower(step)?.statuses[step.target as usize]))
        };
        let is_way_out = |forest| {
            moves.is_stable(forest) || moves.is_open[forest] || below(forest).next().is_some()
        };
        let can_leave = moves.can_reach(is_way_out, |_| true);
        let is_lost = |forest: usize| !can_leave[forest] || below(forest).contains(&Status::Never);
        moves.can_reach(is_lost, |_| true)
    }

    /// Makes the system, and turns the band's seeds into its rewards.
    fn build(&self, band: &mut Band<WideFloat>, is_exact: bool) -> Result<System> {
        let len = self.moves.len();
        let inside =
            (0..len).flat_map(|from| self.moves.from(from)).filter_map(Move::inside).count();
        let mut system = System {
            firsts: Vec::with_capacity(len + 1),
            targets: Vec::with_capacity(inside),
            weights: Vec::with_capacity(inside),
            exits: Vec::with_capacity(len),
        };
        system.firsts.push(0);
        let mut weights = Vec::new();
        for layer in self.layer.band() {
            let mut forest = layer.forest(0);
            for from in (layer.geometry().layer_start(layer.population)..).take(layer.len) {
                if band.statuses[from] == Status::Free {
                    weights.clear();
                    weights.extend(self.moves.from(from).iter().map(|step| {
                        let rule = &self.weights.rules[step.rule as usize];
                        rule.up_to(forest.len(), |species| forest[species] as i32)
                    }));
                    self.add_row(&mut system, from, &weights, band, is_exact).ok_or_else(|| {
                        Error::Input(format!(
                            "a move from {forest} has a chance below 10^-307, which is past the \
                             limit where some rule does not lower the population"
                        ))
                    })?;
                } else {
                    system.exits.push(1.0);
                }
                system.firsts.push(system.targets.len());
                step_to_next(&mut forest.0);
            }
        }
        Ok(system)
    }

    /// Adds the equation of a free forest, unless its weights are too far apart for an `f64`.
    fn add_row(
        &self,
        system: &mut System,
        from: usize,
        weights: &[WideFloat],
        band: &mut Band<WideFloat>,
        is_exact: bool,
    ) -> Option<()> {
        let total = weights.iter().fold(WideFloat::zero(), |sum, weight| sum + weight);
        // Weights that are rounded anyway are brought into the range of an `f64`.
        let unit = if is_exact { WideFloat::one() } else { total };
        for (rewards, &plane) in band.planes.iter_mut().zip(self.planes) {
            rewards[from] = self.weights.cost(plane).at(total);
        }
        let mut exit = WideFloat::zero();
        for (step, &weight) in self.moves.from(from).iter().zip(weights) {
            if let Some(lower) = self.lower(step) {
                exit += weight;
                for (rewards, values) in band.planes.iter_mut().zip(&lower.planes) {
                    rewards[from] += weight * values[step.target as usize];
                }
            } else if step.target as usize != from {
                // A move that changes nothing is on both sides of the equation, and only costs.
                system.targets.push(step.target);
                system.weights.push((weight / unit).to_f64()?);
            }
        }
        band.planes.iter_mut().for_each(|rewards| rewards[from] /= unit);
        system.exits.push((exit / unit).to_f64()?);
        Some(())
    }
}
