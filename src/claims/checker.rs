//! Tries claims on every forest of a sweep, and the class on every move.
//!
//! The class is a label that the engine compares with that of the forest that it reads for each
//! move. A move past the bound has no such forest, so there the class is worked out after the move.
//! So it is for every move from an orbit, since the forest that is read may be of a renamed class.

use itertools::Itertools;

use super::evidence::Failing;
use super::inspector::{Inspector, Notes, Outputs};
use super::orbit_inspector::{OrbitInspector, OrbitNotes};
use super::trial::{MOST_KEPT, Trial};
use super::verdict::Check;
use crate::error::{Error, Fault, Result};
use crate::explore::{Graph, Layer, OrbitLayer, Query, Sweep, Totals};
use crate::expr::{Circuit, Claim, Oracle, Wire};
use crate::forest::Forest;
use crate::puzzle::Puzzle;

/// What is kept for so many claims is within the program's own memory.
const FEW_CLAIMS: usize = 8;

/// How the class is compared across a move.
#[derive(Clone, Copy)]
pub enum ClassCheck {
    AlongLinks,
    AfterEachMove,
}

/// The checking of claims, for a sweep that may do other work with the same query.
pub struct Checker<'a> {
    sweep: &'a Sweep<'a>,
    with_class: bool,
    /// That of the class, and then one for each claim.
    trials: Vec<Trial<'a>>,
    trouble: usize,
    fault: usize,
}

impl<'a> Checker<'a> {
    /// Which swaps of interchangeable species change no verdict.
    pub fn allows_swap(
        puzzle: &Puzzle,
        claims: &[Claim],
        with_class: bool,
    ) -> impl Fn(usize, usize) -> bool {
        let class_allows = puzzle.class_allows_swap();
        move |a, b| {
            claims.iter().all(|claim| claim.outline.allows_swap(a, b))
                && (!with_class || class_allows(a, b))
        }
    }

    /// Adds to `query` what the claims need, and the class if that is to be checked.
    pub fn new(
        sweep: &'a Sweep,
        claims: &'a [Claim],
        class: Option<ClassCheck>,
        query: &mut Query,
    ) -> Self {
        let mut faults = Vec::new();
        let mut trials = vec![Trial::default()];
        trials[0].outputs = match class {
            Some(ClassCheck::AlongLinks) => add_class(sweep, query, &mut faults),
            Some(ClassCheck::AfterEachMove) => add_class_after_moves(sweep, query, &mut faults),
            None => Outputs::default(),
        };
        for claim in claims {
            let outputs = add_claim(claim, query, &mut faults);
            trials.push(Trial { claim: Some(claim), outputs, ..Trial::default() });
        }
        let draft = &mut query.draft;
        let fault = draft.circuit.any(faults);
        let all = trials.iter().map(|trial| &trial.outputs);
        let all = all.flat_map(|own| own.failing.iter().chain(&own.unknown).chain(&own.leaving));
        let trouble = draft.circuit.any(all.map(|&output| draft.outputs[output]).chain([fault]));
        Self {
            sweep,
            with_class: class.is_some(),
            trials,
            trouble: draft.output(trouble),
            fault: draft.output(fault),
        }
    }

    /// The memory for the failures that are kept.
    pub fn bytes(&self) -> f64 {
        let counts = self.sweep.forests() * self.sweep.puzzle.species().len() as f64;
        let each = counts.min(MOST_KEPT as f64) * (4 + 4 * rayon::current_num_threads()) as f64;
        self.trials.len().saturating_sub(FEW_CLAIMS) as f64 * each
    }

    /// How many failures of a claim are kept.
    fn room(&self) -> usize {
        MOST_KEPT / self.sweep.puzzle.species().len()
    }

    pub fn inspector(&self) -> Inspector {
        Inspector {
            trouble: self.trouble,
            fault: self.fault,
            outputs: self.trials.iter().map(|trial| trial.outputs.clone()).collect(),
            notes: vec![Notes { room: self.room(), ..Notes::default() }; self.trials.len()],
            first_fault: None,
        }
    }

    /// Gathers the threads' notes on a layer, and leaves them empty.
    pub fn close_layer(
        &mut self,
        layer: &Layer,
        mut inspectors: Vec<&mut Inspector>,
    ) -> Result<()> {
        if let Some(place) = inspectors.iter().filter_map(|each| each.first_fault).min() {
            return Err(self.fault_at(&layer.forest(place), &layer.oracle(place)));
        }
        let room = self.room();
        for (at, trial) in self.trials.iter_mut().enumerate() {
            let mut places = Vec::new();
            for inspector in &mut inspectors {
                let mut notes = std::mem::take(&mut inspector.notes[at]);
                trial.checked += u128::from(notes.checked);
                trial.unknown += u128::from(notes.unknown);
                trial.failures += u128::from(notes.failures);
                places.append(&mut notes.places);
            }
            places.sort_unstable();
            places.dedup();
            if let Some(&place) = places.first().filter(|_| trial.smallest.is_none()) {
                let forest = layer.forest(place);
                let failing =
                    trial.claim.map(|claim| Failing::new(claim, &forest, &layer.oracle(place)));
                trial.smallest = Some((forest, failing.transpose()?.unwrap_or_default()));
            }
            trial.keep(places.into_iter().map(|place| layer.forest(place)), room);
            let room = room.saturating_sub(trial.failures as usize);
            inspectors.iter_mut().for_each(|inspector| inspector.notes[at].room = room);
        }
        Ok(())
    }

    pub fn orbit_inspector(&self) -> OrbitInspector {
        OrbitInspector {
            trouble: self.trouble,
            fault: self.fault,
            outputs: self.trials.iter().map(|trial| trial.outputs.clone()).collect(),
            notes: vec![OrbitNotes::new(self.room(), true); self.trials.len()],
            first_fault: None,
        }
    }

    /// As [`Self::close_layer`], for a layer of orbits.
    pub fn close_orbits(
        &mut self,
        layer: &OrbitLayer,
        mut inspectors: Vec<&mut OrbitInspector>,
    ) -> Result<()> {
        if let Some(forest) = inspectors.iter().flat_map(|each| &each.first_fault).min() {
            return Err(self.fault_at(forest, &layer.oracle(forest)));
        }
        let room = self.room();
        for (at, trial) in self.trials.iter_mut().enumerate() {
            let notes = inspectors.iter().map(|inspector| &inspector.notes[at]).collect_vec();
            *trial.orbits.get_or_insert(0) += layer.orbits();
            trial.unknown += notes.iter().map(|each| each.unknown).sum::<u128>();
            trial.failures += notes.iter().map(|each| each.failures).sum::<u128>();
            if let Some(forest) = notes.iter().flat_map(|each| &each.smallest).min() {
                let failing =
                    trial.claim.map(|claim| Failing::new(claim, forest, &layer.oracle(forest)));
                trial.smallest = Some((forest.clone(), failing.transpose()?.unwrap_or_default()));
            }
            let left = (room as u128).checked_sub(trial.failures);
            if left.is_some() {
                let failing = notes.iter().flat_map(|each| &each.failing).unique();
                let images = failing.flat_map(|forest| layer.symmetry().images(forest));
                trial.keep(images.sorted_unstable(), room);
            }
            let next = OrbitNotes::new(left.unwrap_or(0) as usize, trial.smallest.is_none());
            inspectors.iter_mut().for_each(|inspector| inspector.notes[at] = next.clone());
        }
        Ok(())
    }

    /// The verdicts after the last layer of orbits. `totals` counts all that they stand for.
    pub fn verdicts_by_orbits(mut self, totals: Totals<u128>) -> Result<Vec<Check>> {
        for trial in &mut self.trials {
            let is_class = trial.claim.is_none();
            trial.checked = if is_class { totals.moves } else { totals.forests - trial.unknown };
        }
        self.verdicts()
    }

    /// Lets the plain evaluator say what has no value at a forest.
    fn fault_at(&self, forest: &Forest, oracle: &Oracle) -> Error {
        let puzzle = self.sweep.puzzle;
        let after = puzzle.rules().iter().filter_map(|rule| rule.apply(forest));
        let classed = [forest.clone()].into_iter().chain(after).filter(|_| self.with_class);
        let of_class = classed.filter_map(|each| puzzle.class(&each).err());
        let claims = self.trials.iter().filter_map(|trial| trial.claim);
        let of_claims =
            claims.filter_map(|claim| claim.condition().evaluate_if_known(forest, oracle).err());
        of_class.chain(of_claims).next().unwrap_or_else(|| Error::Evaluation {
            expression: "class".into(),
            fault: Fault::Overflow,
            forest: forest.to_string(),
        })
    }

    pub fn verdicts(mut self) -> Result<Vec<Check>> {
        if self.with_class && self.sweep.settings.reference {
            self.trials[0] = class_on_graph(self.sweep, self.room())?;
        }
        let trials = self.trials.iter().skip(usize::from(!self.with_class));
        let Sweep { puzzle, max, settings } = self.sweep;
        trials.map(|trial| trial.verdict(puzzle, *max, settings)).collect()
    }
}

/// Adds the class's words as labels, and gives the outputs for the moves past the bound.
fn add_class(sweep: &Sweep, query: &mut Query, faults: &mut Vec<Wire>) -> Outputs {
    let puzzle = sweep.puzzle;
    let max = sweep.max.min(Sweep::MAX_POPULATION);
    for (word, values) in puzzle.class_words(max, &mut query.draft.circuit) {
        query.labels.push((word.value, values));
        faults.extend(word.faults);
    }
    let mut outputs = Outputs::default();
    for (rule, keeps) in puzzle.keeps_class_past(max, &mut query.draft.circuit) {
        let circuit = &mut query.draft.circuit;
        let leaves = rule.leaves(max as i64, circuit, Circuit::unbounded);
        let changes = circuit.both(leaves.into(), keeps.negated());
        faults.extend(changes.faults);
        outputs.failing.push(query.draft.output(changes.value));
        outputs.leaving.push(query.draft.output(leaves));
    }
    outputs
}

/// Gives an output for each rule that might change the class.
fn add_class_after_moves(sweep: &Sweep, query: &mut Query, faults: &mut Vec<Wire>) -> Outputs {
    let Sweep { puzzle, max, .. } = *sweep;
    let own = puzzle.class_numbers(max, 1).number(&mut query.draft.circuit, Circuit::unbounded);
    faults.extend(own.faults);
    let mut outputs = Outputs::default();
    for rule in puzzle.rules().iter().filter(|rule| rule.animals_taken() <= max) {
        let circuit = &mut query.draft.circuit;
        let changes = puzzle.keeps_class(rule, circuit, Circuit::unbounded).negated();
        // A forest within the bound is asked for its own class.
        let leaves = rule.leaves(max as i64, circuit, Circuit::unbounded);
        faults.extend(circuit.both(leaves.into(), changes).faults);
        if changes.value != Wire::FALSE {
            outputs.failing.push(query.draft.output(changes.value));
        }
    }
    outputs
}

pub fn add_claim(claim: &Claim, query: &mut Query, faults: &mut Vec<Wire>) -> Outputs {
    let circuit = &mut query.draft.circuit;
    let holds = claim.condition().copy_into(circuit);
    let unknown = circuit.is_unknown(&holds.wires());
    let excused = circuit.either(unknown.into(), holds);
    faults.extend(excused.faults);
    for part in claim.parts() {
        query.also.extend(part.copy_into(circuit).wires());
    }
    Outputs {
        failing: vec![query.draft.output(!excused.value)],
        unknown: vec![query.draft.output(unknown)],
        leaving: Vec::new(),
    }
}

/// The reference's check of the class: a plain loop over petgraph's edges.
fn class_on_graph(sweep: &Sweep, room: usize) -> Result<Trial<'static>> {
    let puzzle = sweep.puzzle;
    let whole = Graph::up_to(puzzle, sweep.max, &sweep.settings.part())?;
    let graph = whole.petgraph();
    let classes: Vec<String> =
        graph.node_weights().map(|forest| puzzle.class(forest)).try_collect()?;
    let mut trial = Trial::default();
    for (_, layer) in &graph.node_indices().chunk_by(|&node| graph[node].population()) {
        let mut failing = Vec::new();
        for node in layer {
            let mut after =
                graph.neighbors(node).map(|to| classes[to.index()].clone()).collect_vec();
            // A move past the bound has no edge.
            let moves = puzzle.rules().iter().filter_map(|rule| rule.apply(&graph[node]));
            for beyond in moves.filter(|forest| forest.population() > sweep.max) {
                after.push(puzzle.class(&beyond)?);
            }
            let changes = after.iter().filter(|&class| *class != classes[node.index()]).count();
            trial.checked += after.len() as u128;
            trial.failures += changes as u128;
            failing.extend((changes > 0).then(|| graph[node].clone()));
        }
        if trial.smallest.is_none() {
            trial.smallest = failing.first().map(|forest| (forest.clone(), Failing::default()));
        }
        trial.keep(failing.into_iter(), room);
    }
    Ok(trial)
}
