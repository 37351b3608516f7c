//! One search of what some forests reach, for all the questions about them.
//!
//! If it is cut short, the forests that can still be answered are, and the others are unknown.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::explore::chain::{self, Amount};
use crate::explore::network::Network;
use crate::explore::{Answers, Part, answers, answers_on};
use crate::expr::{ChainMeasure, Draft};
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

pub struct SharedSearch<'a> {
    puzzle: &'a Puzzle,
    forests: &'a [Forest],
    settings: &'a Settings,
    is_tried: bool,
    network: Option<Network<'a>>,
}

impl<'a> SharedSearch<'a> {
    /// Nothing is searched before a question needs it.
    pub fn new(puzzle: &'a Puzzle, forests: &'a [Forest], settings: &'a Settings) -> Self {
        Self { puzzle, forests, settings, is_tried: false, network: None }
    }

    /// All that the forests reach; nothing if the search was cut short.
    pub fn network(&mut self) -> Result<Option<&Network<'a>>> {
        if !std::mem::replace(&mut self.is_tried, true) && !self.forests.is_empty() {
            self.network = match Network::of(self.puzzle, self.forests, self.settings, Part::Search)
            {
                Err(Error::TooLarge { .. }) => None,
                searched => searched?.ok(),
            };
        }
        Ok(self.network.as_ref())
    }

    /// The outputs of `draft`, which are numbers, at each forest.
    pub fn answers(&mut self, draft: &Draft) -> Result<Answers> {
        let len = self.forests.len();
        let mut inputs = draft.circuit.inputs_of(&draft.outputs);
        if inputs.any(|input| input.measure().is_some()) && !self.settings.reference {
            if let Some(network) = self.network()?
                && let Some(found) = answers_on(network, &numbers(network, 0..len), draft)?
            {
                return Ok(found);
            }
            self.network = None;
        }
        answers(self.puzzle, self.forests, draft, self.settings)
    }

    /// Each measure's amounts at the forests in some places. Where memory is short, each half of
    /// them gets a search of its own.
    pub fn amounts(
        mut self,
        measures: &[&ChainMeasure],
        places: &[usize],
    ) -> Result<Vec<Vec<Amount>>> {
        if measures.is_empty() || places.is_empty() {
            return Ok(vec![Vec::new(); measures.len()]);
        }
        let mut found = vec![None; measures.len()];
        if let Some(network) = self.network()? {
            let forests = numbers(network, places.iter().copied());
            for (found, measure) in found.iter_mut().zip(measures) {
                *found = chain::on_network(network, measure, &forests)?;
            }
        }
        if self.forests.len() == 1 || found.iter().all(Option::is_some) {
            let or_unknown = |found: Option<_>| found.unwrap_or_else(|| vec![Amount::Unknown]);
            return Ok(found.into_iter().map(or_unknown).collect());
        }
        drop(found);
        self.network = None;
        let mut columns = vec![Vec::new(); measures.len()];
        for half in places.chunks(places.len().div_ceil(2)) {
            let forests = half.iter().map(|&place| self.forests[place].clone()).collect_vec();
            let search = SharedSearch::new(self.puzzle, &forests, self.settings);
            let found = search.amounts(measures, &(0..half.len()).collect_vec())?;
            columns.iter_mut().zip(found).for_each(|(column, found)| column.extend(found));
        }
        Ok(columns)
    }
}

/// The numbers in the network of the starts in some places.
fn numbers(network: &Network, places: impl Iterator<Item = usize>) -> Vec<u32> {
    places.map(|place| network.start(place) as u32).collect()
}
