//! Turns the planes of a stretch into one [`Fate`] after another, with no allocation for most.

use std::ops::Range;

use super::{Layer, SET_BITS};
use crate::expr::Input;
use crate::measures::{Fate, Measure, Measures};

pub struct Fates<'a> {
    layer: &'a Layer<'a>,
    /// The numeric measures, then the words of the sets, each with its value for each forest.
    columns: Vec<(Input, Vec<i64>)>,
    /// A fate for each pair of sets that has come up, by their words.
    known: foldhash::HashMap<Vec<i64>, usize>,
    fates: Vec<Fate>,
    /// The words of the last forest that settled, and its fate.
    last: (Vec<i64>, usize),
}

impl<'a> Fates<'a> {
    const MOST: usize = 1 << 12;

    pub fn new(layer: &'a Layer) -> Self {
        let layout = &layer.plan.layout;
        let words = [Measure::Winners, Measure::CanSurvive]
            .into_iter()
            .flat_map(|set| (0..layout.set(set).len()).map(move |word| Input::Word(set, word)));
        let inputs = Measure::NUMERIC.map(Input::Number).into_iter().chain(words);
        let columns = inputs.take(if layout.planes == 0 { 0 } else { usize::MAX });
        let columns = columns.map(|input| (input, Vec::new())).collect();
        Self { layer, columns, known: Default::default(), fates: Vec::new(), last: (Vec::new(), 0) }
    }

    pub fn load(&mut self, places: Range<usize>) {
        for (input, values) in &mut self.columns {
            values.resize(places.len(), 0);
            self.layer.read(*input, places.clone(), values);
        }
    }

    #[inline(always)]
    pub fn at(&mut self, lane: usize) -> &Fate {
        match self.columns.first().map_or(Input::UNKNOWN, |(_, best)| best[lane]) {
            Input::NEVER => return &Fate::Never,
            Input::UNKNOWN => return &Fate::Unknown,
            _ => {}
        }
        let words = self.columns[Measure::NUMERIC.len()..].iter().map(|(_, words)| words[lane]);
        if self.fates.is_empty() || !words.clone().eq(self.last.0.iter().copied()) {
            self.last.0.clear();
            self.last.0.extend(words);
            self.last.1 = self.known.get(&self.last.0).copied().unwrap_or_else(|| self.add_last());
        }
        let fate = &mut self.fates[self.last.1];
        if let Fate::Settles(found) = fate {
            [found.best, found.worst, found.steps] =
                [0, 1, 2].map(|at| self.columns[at].1[lane] as u64);
        }
        fate
    }

    fn add_last(&mut self) -> usize {
        if self.fates.len() == Self::MOST {
            self.fates.clear();
            self.known.clear();
        }
        let mut found = Measures::default();
        for ((input, _), bits) in self.columns[Measure::NUMERIC.len()..].iter().zip(&self.last.0) {
            let Input::Word(set, word) = *input else { continue };
            let set =
                if set == Measure::Winners { &mut found.winners } else { &mut found.can_survive };
            set.extend(
                (0..SET_BITS).filter(|bit| bits >> bit & 1 == 1).map(|bit| word * SET_BITS + bit),
            );
        }
        self.known.insert(self.last.0.clone(), self.fates.len());
        self.fates.push(Fate::Settles(found));
        self.fates.len() - 1
    }
}
