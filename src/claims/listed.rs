//! Tries claims on chosen forests, and the class on every move that they reach.
//!
//! All the starts share one search. If that is cut short, each is answered alone where it can be,
//! and the class is tried on the starts' own moves.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::checker::add_claim;
use super::evidence::Failing;
use super::trial::{MOST_KEPT, Trial};
use super::verdict::Check;
use crate::error::{Error, Fault, Result};
use crate::explore::network::Network;
use crate::explore::{Answers, Query, oracle};
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::starts::{SharedSearch, Starts};

/// So many forests are classed side by side.
const CLASSED_AT_ONCE: usize = 1 << 12;

impl Starts<'_> {
    /// Checks that no move that the starts reach changes the class, and then each of the puzzle's
    /// claims at each start. A forest that is listed twice counts once.
    ///
    /// # Errors
    /// The list is malformed, empty or too long for memory, the job was cancelled, or a claim has
    /// no value at some start.
    pub fn check(self) -> Result<Vec<Check>> {
        let claims = self.puzzle.claims();
        self.check_all(claims, true)
    }

    /// Checks one claim.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_claim(self, claim: &Claim) -> Result<Check> {
        Ok(self.check_all(std::slice::from_ref(claim), false)?.remove(0))
    }

    fn check_all(self, claims: &[Claim], with_class: bool) -> Result<Vec<Check>> {
        let (query, mut trials) = prepare(claims);
        let puzzle = self.puzzle;
        let max = self.max();
        let whole = self.settings.clone();
        let bytes_each = 64 + 8 * puzzle.species().len() + Answers::bytes_per_forest(&query.draft);
        let starts = self.into_set(bytes_each as u64)?;
        let memory = whole.memory_limit().saturating_sub((starts.len() * bytes_each) as u64);
        let job = Job { puzzle, starts, max, settings: Settings { memory: Some(memory), ..whole } };

        let mut search = SharedSearch::new(puzzle, &job.starts, &job.settings);
        let class = with_class.then(|| match search.network()? {
            Some(network) => class_on_network(network),
            None => job.class_on_first_moves(),
        });
        let class = class.transpose()?;
        let answers = search.answers(&query.draft)?;
        drop(search);
        job.tally(&query, &answers, &mut trials)?;
        let trials = class.iter().chain(&trials);
        trials.map(|trial| trial.verdict(puzzle, max.unwrap_or(u64::MAX), &job.settings)).collect()
    }
}

/// A query whose outputs are all numbers. The last is 1 where some claim has no value.
fn prepare(claims: &[Claim]) -> (Query, Vec<Trial<'_>>) {
    let mut query = Query::default();
    let mut faults = Vec::new();
    let trials = claims.iter().map(|claim| {
        let outputs = add_claim(claim, &mut query, &mut faults);
        Trial { claim: Some(claim), outputs, ..Trial::default() }
    });
    let trials = trials.collect();
    let draft = &mut query.draft;
    let fault = draft.circuit.any(faults);
    draft.output(fault);
    for output in &mut draft.outputs {
        *output = draft.circuit.as_number((*output).into()).value;
    }
    (query, trials)
}

struct Job<'p> {
    puzzle: &'p Puzzle,
    /// In order, and each once.
    starts: Vec<Forest>,
    /// The bound on the population, if the starts are inputs.
    max: Option<u64>,
    settings: Settings,
}

impl Job<'_> {
    fn tally(&self, query: &Query, answers: &Answers, trials: &mut [Trial]) -> Result<()> {
        let Self { puzzle, starts, settings, .. } = self;
        let oracle_at = |at: usize| oracle(puzzle, &starts[at], query, settings);
        let faulty = (0..starts.len()).find(|&at| answers.at(at).last() == Some(&1));
        if let Some(at) = faulty.into_iter().chain(answers.overflow).min() {
            let oracle = oracle_at(at)?;
            for claim in trials.iter().filter_map(|trial| trial.claim) {
                claim.condition().evaluate_if_known(&starts[at], &oracle)?;
            }
            let forest = starts[at].to_string();
            return Err(Error::Evaluation {
                expression: "a claim".into(),
                fault: Fault::Overflow,
                forest,
            });
        }
        for trial in trials {
            let holding = |outputs: &[usize]| {
                let holds = |&at: &usize| outputs.iter().any(|&output| answers.at(at)[output] == 1);
                (0..starts.len()).filter(holds).collect_vec()
            };
            trial.unknown = holding(&trial.outputs.unknown).len() as u128;
            trial.checked = starts.len() as u128 - trial.unknown;
            let failing = holding(&trial.outputs.failing);
            if let Some((claim, &at)) = trial.claim.zip(failing.first()) {
                let part = Failing::new(claim, &starts[at], &oracle_at(at)?)?;
                trial.smallest = Some((starts[at].clone(), part));
            }
            self.count_failures(trial, &failing);
        }
        Ok(())
    }

    /// Families are sought among inputs, which have all their forests in each layer.
    fn count_failures(&self, trial: &mut Trial, mut failing: &[usize]) {
        let room = MOST_KEPT / self.puzzle.species().len();
        for population in self.max.into_iter().flat_map(|max| 0..=max) {
            let own = failing.partition_point(|&at| self.starts[at].population() == population);
            let own = failing.split_off(..own).unwrap_or_default();
            trial.failures += own.len() as u128;
            trial.keep(own.iter().map(|&at| self.starts[at].clone()), room);
        }
        trial.failures += failing.len() as u128;
    }

    fn class_on_first_moves(&self) -> Result<Trial<'static>> {
        let mut trial = Trial { unknown: 1, ..Trial::default() };
        for start in &self.starts {
            self.settings.progress.check()?;
            let before = self.puzzle.class(start)?;
            let after = self.puzzle.rules().iter().filter_map(|rule| rule.apply(start));
            let after: Vec<_> = after.map(|forest| self.puzzle.class(&forest)).try_collect()?;
            count_moves(&mut trial, after.iter().map(|class| *class != before), || start.clone());
        }
        Ok(trial)
    }
}

fn class_on_network(network: &Network) -> Result<Trial<'static>> {
    let mut numbers = HashMap::<String, u32>::default();
    let mut classes = Vec::with_capacity(network.len());
    for first in (0..network.len()).step_by(CLASSED_AT_ONCE) {
        network.settings.progress.check()?;
        let some = (first..network.len().min(first + CLASSED_AT_ONCE)).into_par_iter();
        let labels: Vec<_> = some.map(|at| network.puzzle.class(&network.forest(at))).collect();
        for label in labels {
            let next = numbers.len() as u32;
            classes.push(*numbers.entry(label?).or_insert(next));
        }
    }
    let mut trial = Trial::default();
    for from in 0..network.len() {
        let changes = network.targets(from).map(|to| classes[to] != classes[from]);
        count_moves(&mut trial, changes, || network.forest(from));
    }
    Ok(trial)
}

/// Counts the moves from one forest, given whether each changes the class.
fn count_moves(trial: &mut Trial, changes: impl Iterator<Item = bool>, from: impl Fn() -> Forest) {
    let before = trial.failures;
    for is_changed in changes {
        trial.checked += 1;
        trial.failures += u128::from(is_changed);
    }
    if trial.failures > before {
        let from = from();
        if trial.smallest.as_ref().is_none_or(|(smallest, _)| from < *smallest) {
            trial.smallest = Some((from, Failing::default()));
        }
    }
}
