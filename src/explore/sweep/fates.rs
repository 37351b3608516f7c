//! Turns the numbers of a query into one [`Fate`] after another, with no allocation for most.

use crate::explore::stages::Query;
use crate::expr::Input;
use crate::measures::{Fate, Measure, Measures};

/// So many pairs of sets are kept at most.
const MOST_SETS: usize = 1 << 12;

#[derive(Default)]
pub struct Fates {
    /// A fate for each pair of sets that has come up, by their words.
    known: foldhash::HashMap<Vec<i64>, usize>,
    fates: Vec<Fate>,
    /// The words of the last forest that settled, and the place of its fate.
    last_words: Vec<i64>,
    last: usize,
}

impl Fates {
    /// The query whose outputs [`Self::at`] takes.
    pub fn query(species: usize) -> Query {
        Query::of_measures(Measure::OF_FATE, species)
    }

    /// The fate of a forest at which the query's outputs are `outputs`.
    #[inline(always)]
    pub fn at(&mut self, mut outputs: impl Iterator<Item = i64> + Clone) -> &Fate {
        let [best, worst, steps] = [(); 3].map(|()| outputs.next().unwrap_or_default());
        match best {
            Input::NEVER => return &Fate::Never,
            Input::UNKNOWN => return &Fate::Unknown,
            _ => {}
        }
        if !outputs.clone().eq(self.last_words.iter().copied()) {
            self.last_words.clear();
            self.last_words.extend(outputs);
            self.last =
                self.known.get(&self.last_words).copied().unwrap_or_else(|| self.add_last());
        }
        let fate = &mut self.fates[self.last];
        if let Fate::Settles(found) = fate {
            found.best = best as u64;
            found.worst = worst as u64;
            found.steps = steps as u64;
        }
        fate
    }

    fn add_last(&mut self) -> usize {
        if self.fates.len() == MOST_SETS {
            self.fates.clear();
            self.known.clear();
        }
        let (winners, can_survive) = self.last_words.split_at(self.last_words.len() / 2);
        self.known.insert(self.last_words.clone(), self.fates.len());
        self.fates.push(Fate::Settles(Measures {
            winners: Input::members(winners).collect(),
            can_survive: Input::members(can_survive).collect(),
            ..Measures::default()
        }));
        self.fates.len() - 1
    }
}
