//! The tests that a case can have, and how many rows of a table pass each.
//!
//! There are many tests of each form. So a form's value at a row is stored once, as a small code,
//! and a test is a range of codes. One histogram of some rows then counts them for every test.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::cases::{Relation, Test};
use super::forms::{self, Forms, LinearForm};
use super::set::BitSet;
use super::target::Table;

/// The largest constant that a form is compared with. All codes then fit in a byte.
const FARTHEST: i64 = 120;
/// The largest constant that a form is said to differ from.
const FARTHEST_EXCEPTION: i64 = 3;

/// A form's value, as far as tests tell values apart.
struct Feature<'f> {
    form: &'f LinearForm,
    modulus: Option<i64>,
    /// The value of each code. Without a modulus, those at the ends also stand for all beyond.
    values: Range<i64>,
}

impl<'f> Feature<'f> {
    fn all(forms: &'f Forms) -> Vec<Self> {
        let bounds = forms.bounds.iter().map(|form| {
            let largest = form.iter().map(|weight| weight.abs()).fold(0, i64::max);
            let reach = (forms.reach + 2 * largest).min(FARTHEST);
            let lowest = if form.iter().all(|&weight| weight >= 0) { 0 } else { -reach };
            Self { form, modulus: None, values: lowest - 1..reach + 2 }
        });
        let residues = forms.residues.iter().map(|&(ref form, modulus)| Self {
            form,
            modulus: Some(modulus),
            values: 0..modulus,
        });
        bounds.chain(residues).collect()
    }

    fn code(&self, value: i64) -> u8 {
        let Range { start, end } = self.values;
        let code = match self.modulus {
            Some(modulus) => value.rem_euclid(modulus),
            None => value.clamp(start, end - 1) - start,
        };
        code as u8
    }

    fn len(&self) -> usize {
        (self.values.end - self.values.start) as usize
    }

    /// Each relation, with the codes that it speaks of, and whether it holds for those or the others.
    fn relations(&self) -> Vec<(Relation, Range<usize>, bool)> {
        let mut relations = Vec::new();
        for (code, value) in self.values.clone().enumerate() {
            let own = code..code + 1;
            if let Some(modulus) = self.modulus {
                for is in [true, false].into_iter().filter(|&is| is || modulus > 2) {
                    let relation = Relation::Residue { modulus, residue: value, is };
                    relations.push((relation, own.clone(), is));
                }
            } else if code > 0 && own.end < self.len() {
                relations.push((Relation::Equal(value), own.clone(), true));
                relations.push((Relation::AtLeast(value), code..self.len(), true));
                relations.push((Relation::AtMost(value), 0..own.end, true));
                if value.abs() <= FARTHEST_EXCEPTION {
                    relations.push((Relation::Unequal(value), own, false));
                }
            }
        }
        relations
    }
}

/// Where a test is in a histogram.
struct Bins {
    range: Range<u32>,
    is_inside: bool,
}

/// All tests, by number. The plainest come first.
pub struct Tests {
    tests: Vec<(Test, usize)>,
    bins: Vec<Bins>,
    /// The rows that pass each test. Few are ever asked for.
    passing: Vec<OnceLock<BitSet>>,
    /// The first bin of each feature, and then the number of bins.
    offsets: Vec<usize>,
    by_feature: Vec<Vec<u8>>,
    by_row: Vec<u8>,
}

impl Tests {
    /// The most memory for each row.
    pub fn bytes_per_row(forms: &Forms) -> usize {
        Feature::all(forms).iter().map(|feature| 2 + feature.relations().len().div_ceil(8)).sum()
    }

    pub fn new(forms: &Forms, rows: &Table) -> Self {
        let features = Feature::all(forms);
        let mut offsets = vec![0];
        let mut tests = Vec::new();
        for (number, feature) in features.iter().enumerate() {
            let offset = offsets[number];
            for (relation, codes, is_inside) in feature.relations() {
                let test = Test { relation, form: feature.form.clone() };
                let range = (offset + codes.start) as u32..(offset + codes.end) as u32;
                tests.push(((test, number), Bins { range, is_inside }));
            }
            offsets.push(offset + feature.len());
        }
        tests.sort_by_cached_key(|((test, _), _)| (test.complexity(), test.relation));
        let (tests, bins): (Vec<_>, Vec<_>) = tests.into_iter().unzip();

        let codes = |feature: &Feature| {
            rows.iter()
                .map(|(forest, _)| feature.code(forms::value(feature.form, forest)))
                .collect()
        };
        let by_feature: Vec<Vec<u8>> = features.par_iter().map(codes).collect();
        let mut by_row = vec![0; rows.len() * features.len()];
        by_row.par_chunks_mut(features.len()).enumerate().for_each(|(row, own)| {
            own.iter_mut().zip(&by_feature).for_each(|(code, codes)| *code = codes[row]);
        });
        let passing = vec![OnceLock::new(); tests.len()];
        Self { tests, bins, passing, offsets, by_feature, by_row }
    }

    pub fn len(&self) -> usize {
        self.tests.len()
    }

    pub fn test(&self, number: usize) -> &Test {
        &self.tests[number].0
    }

    pub fn number_of(&self, test: &Test) -> Option<usize> {
        self.tests.iter().position(|(own, _)| own == test)
    }

    pub fn passing(&self, number: usize) -> &BitSet {
        self.passing[number].get_or_init(|| {
            let feature = self.tests[number].1;
            let Bins { range, is_inside } = &self.bins[number];
            let offset = self.offsets[feature] as u32;
            let codes = (range.start - offset) as u8..(range.end - offset) as u8;
            BitSet::of(&self.by_feature[feature], |code| codes.contains(code) == *is_inside)
        })
    }

    /// The members of `set` that pass all of `tests`.
    pub fn within(&self, set: &BitSet, tests: &[usize]) -> BitSet {
        tests.iter().fold(set.clone(), |set, &test| set.and(self.passing(test)))
    }

    /// Counts an even sample of `set`, of at most `most` rows.
    pub fn sample(&self, set: &BitSet, most: usize) -> Sample<'_> {
        self.count(&set.sample(most))
    }

    pub fn count(&self, rows: &[usize]) -> Sample<'_> {
        let features = self.by_feature.len();
        let mut below = vec![0; self.offsets[features] + 1];
        for row in rows {
            for (&code, offset) in
                self.by_row[row * features..][..features].iter().zip(&self.offsets)
            {
                below[offset + usize::from(code) + 1] += 1;
            }
        }
        for bin in 1..below.len() {
            below[bin] += below[bin - 1];
        }
        Sample { bins: &self.bins, below, len: rows.len() as u32 }
    }
}

/// Some rows, as a cumulative histogram.
pub struct Sample<'t> {
    bins: &'t [Bins],
    below: Vec<u32>,
    pub len: u32,
}

impl Sample<'_> {
    /// How many of the rows pass a test.
    #[inline]
    pub fn passing(&self, test: usize) -> u32 {
        let Bins { range, is_inside } = &self.bins[test];
        let inside = self.below[range.end as usize] - self.below[range.start as usize];
        if *is_inside { inside } else { self.len - inside }
    }
}
