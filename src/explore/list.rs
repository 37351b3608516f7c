//! A query on a list of forests: the small ones by one sweep, the rest by a search each.

use std::ops::ControlFlow;

use itertools::Itertools;
use rayon::prelude::*;

use super::network::Network;
use super::plan::{SweepPlan, bound_factors, sweep_for_list};
use super::reached::Reached;
use super::reference::Definitions;
use super::stages::Query;
use super::sweep::Fates;
use super::{Graph, Part, Search};
use crate::error::Result;
use crate::expr::{Circuit, Draft, Oracle, by_fate};
use crate::forest::Forest;
use crate::lanes::Column;
use crate::measures::{Fate, Measure};
use crate::paths::FastPath;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// The outputs of a circuit at each forest of a list.
pub struct Answers {
    /// The outputs of one forest after another. The last of each says whether any is unknown.
    numbers: Vec<i64>,
    width: usize,
    /// The first forest at which some output overflows.
    pub overflow: Option<usize>,
}

impl Answers {
    /// The memory for one forest's outputs and its turn in a sweep.
    pub fn bytes_per_forest(draft: &Draft) -> usize {
        8 * draft.outputs.len() + 48
    }

    pub fn at(&self, forest: usize) -> &[i64] {
        &self.numbers[forest * self.width..][..self.width - 1]
    }

    pub fn is_unknown(&self, forest: usize) -> bool {
        self.numbers[(forest + 1) * self.width - 1] == 1
    }

    fn set(&mut self, forest: usize, values: impl Iterator<Item = Option<i64>>) {
        for (own, value) in self.numbers[forest * self.width..][..self.width].iter_mut().zip(values)
        {
            *own = value.unwrap_or_default();
            if value.is_none() {
                self.overflow = Some(self.overflow.map_or(forest, |first| first.min(forest)));
            }
        }
    }
}

/// The fate of each of `forests`, in their order.
pub fn fates(puzzle: &Puzzle, forests: &[Forest], settings: &Settings) -> Result<Vec<Fate>> {
    let answers = answers(puzzle, forests, &Fates::query(puzzle.species().len()).draft, settings)?;
    let mut fates = Fates::default();
    Ok((0..forests.len()).map(|at| fates.at(answers.at(at).iter().copied()).clone()).collect())
}

/// The outputs of `draft` at each of `forests`. They are numbers, and not conditions.
pub fn answers(
    puzzle: &Puzzle,
    forests: &[Forest],
    draft: &Draft,
    settings: &Settings,
) -> Result<Answers> {
    forests.iter().try_for_each(|forest| puzzle.forest(forest.to_vec()).map(drop))?;
    let (mut query, mut answers) = unanswered(draft, forests.len());
    query.least_population = forests.iter().map(Forest::population).min().unwrap_or(0);
    let width = answers.width;

    let factors = if query.measures().is_empty() { &[] } else { bound_factors(puzzle) };
    for &factor in factors {
        by_sweep(puzzle, forests, &query, factor, settings, &mut answers)?;
    }

    let by_search = |at: usize, settings: &Settings| {
        oracle(puzzle, &forests[at], &query, settings)?(&query.draft.circuit, &query.draft.outputs)
    };
    // Searches first run side by side, each in a small share of memory that does not depend on
    // the threads. Those that need more then take turns with all of it.
    let shared = Settings { memory: Some(settings.memory_limit() / 64), ..settings.part() };
    let open = (0..forests.len()).filter(|&at| answers.is_unknown(at)).collect_vec();
    for some in open.chunks(1024) {
        let found: Vec<_> = some.par_iter().map(|&at| by_search(at, &shared).ok()).collect();
        for (&at, values) in some.iter().zip(found) {
            let known = values.filter(|values| values[width - 1] == Some(0));
            let values = known.map_or_else(|| by_search(at, settings), Ok)?;
            answers.set(at, values.into_iter());
        }
    }
    Ok(answers)
}

/// The outputs of `draft` at some forests of a network; nothing if that does not fit in memory.
pub fn answers_on(network: &Network, forests: &[u32], draft: &Draft) -> Result<Option<Answers>> {
    let (query, mut answers) = unanswered(draft, forests.len());
    let Some(reached) = Reached::for_query(network, &query)? else { return Ok(None) };
    let mut first = 0;
    reached.read(&query.draft, forests, &mut |some, results, overflow| {
        let columns = (0..answers.width).map(|output| results.column(output)).collect_vec();
        for lane in 0..some.len() {
            let get = |column: &Column| (overflow != Some(lane)).then(|| column.get(lane));
            answers.set(first + lane, columns.iter().map(get));
        }
        first += some.len();
        Ok(())
    })?;
    Ok(Some(answers))
}

/// The query for a draft, with a last output that says whether any is unknown; and answers in
/// which every forest still is.
fn unanswered(draft: &Draft, forests: usize) -> (Query, Answers) {
    let mut query = Query { draft: draft.clone(), ..Query::default() };
    let unknown = query.draft.circuit.is_unknown(&draft.outputs);
    let unknown = query.draft.circuit.as_number(unknown.into()).value;
    query.draft.output(unknown);
    let width = query.draft.outputs.len();
    (query, Answers { numbers: vec![1; width * forests], width, overflow: None })
}

/// Answers the unknown forests that are worth a sweep, whose bound is `factor` times theirs.
fn by_sweep(
    puzzle: &Puzzle,
    forests: &[Forest],
    query: &Query,
    factor: u64,
    settings: &Settings,
    answers: &mut Answers,
) -> Result<()> {
    let open = (0..forests.len()).filter(|&at| answers.is_unknown(at));
    let open = open.map(|at| (forests[at].population(), at)).sorted_unstable().collect_vec();
    let bounds = open.iter().map(|(population, _)| population.saturating_mul(factor)).collect_vec();
    let Some(sweep) = sweep_for_list(puzzle, query, &bounds, None, settings) else { return Ok(()) };
    settings.paths.note_taken(FastPath::SweepForList);
    let mut rest = &open[..];
    SweepPlan::new(&sweep, query).run(|layer| {
        let count = rest.partition_point(|&(population, _)| population == layer.population as u64);
        let own = rest.split_off(..count).unwrap_or_default();
        let places = own.iter().map(|&(_, at)| layer.numbering().place(&forests[at])).collect_vec();
        let mut own = own.iter().map(|&(_, at)| at);
        layer.gather(&places, |block| {
            let columns =
                (0..answers.width).map(|output| block.results.column(output)).collect_vec();
            for (lane, at) in own.by_ref().take(block.len).enumerate() {
                // Only the first overflow of a block is known, so the rest get a search each.
                if block.overflow.is_none_or(|first| lane < first) {
                    answers.set(at, columns.iter().map(|column| Some(column.get(lane))));
                }
            }
        });
        Ok(if rest.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(())
}

/// Searches from one forest as far as `query` needs, and then speaks for it.
pub fn oracle<'a>(
    puzzle: &'a Puzzle,
    forest: &'a Forest,
    query: &Query,
    settings: &'a Settings,
) -> Result<Box<Oracle<'a>>> {
    let measures = query.measures();
    if measures.iter().all(|measure| Measure::OF_FATE.contains(measure)) {
        let search = Search::new(puzzle, forest).with(settings);
        let fate = if measures.is_empty() { Fate::Unknown } else { search.solve()?.fate };
        return Ok(Box::new(move |circuit, wires| by_fate(forest, &fate)(circuit, wires)));
    }
    if !settings.reference {
        let starts = std::slice::from_ref(forest);
        if let Ok(network) = Network::of(puzzle, starts, settings, Part::Search)?
            && let Some(reached) = Reached::for_query(&network, query)?
        {
            return Ok(reached.into_oracle(0));
        }
    }
    // A graph keeps what it has reached when it is cut short, and that may settle a measure.
    let graph = Graph::from_start(puzzle, forest, settings)?;
    Ok(Box::new(move |circuit, wires| {
        Definitions::new(&graph, Circuit::default()).oracle(0.into())(circuit, wires)
    }))
}
