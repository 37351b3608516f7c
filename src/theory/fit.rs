//! Fits cases to a table of forests and costs by sequential covering, as in FOIL (Quinlan,
//! "Learning logical definitions from relations", 1990).
//!
//! The `min` of sound cases is right wherever one is tight. So each round takes the pieces that are
//! tight on most of the forests still uncovered, adds tests to each until it is sound, and keeps
//! the one that covers most. A case counts with all its renamings.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::candidate::{Candidate, Fitter, total_length};
use super::cases::{Case, Piece};
use super::forms::{self, Forms, LinearForm};
use super::guards::Tests;
use super::renamings::Renamings;
use super::set::BitSet;
use super::target::{NEVER, Shape, Table};
use crate::forest::Forest;

pub const MOST_CASES: usize = 200;
/// How many pieces can be given tests in each round.
const PIECES_PER_ROUND: usize = 24;
/// How many single rows they are tried around, all together.
const SEEDS_PER_ROUND: usize = 8;
/// How many pieces are tried side by side. It is fixed, so that threads change no result.
const PIECES_AT_ONCE: usize = 4;
/// Which cases each restart keeps, by their place among so many.
const RESTARTS: [fn(usize, usize) -> bool; 4] =
    [|_, _| false, |at, all| at < all / 2, |at, _| at % 2 == 0, |at, _| at % 2 == 1];

#[derive(Default)]
pub struct Fit {
    pub cases: Vec<Case>,
    /// Whether some case is tight at every forest of the table.
    pub is_whole: bool,
    /// The smallest forest at which none is.
    pub first_missed: Option<Forest>,
}

/// What a fit is made of.
pub struct Vocabulary<'a> {
    pub forms: &'a Forms,
    pub renamings: &'a Renamings,
    pub shape: Shape,
}

/// The memory for fitting to so many rows.
pub fn bytes(forms: &Forms, species: usize, rows: f64) -> f64 {
    rows * (128 + 16 * species + Tests::bytes_per_row(forms) + MOST_CASES / 2) as f64
}

/// How far a fit goes.
#[derive(Clone, Copy)]
pub struct Effort {
    pub most_cases: usize,
    /// Whether parts of a whole fit are taken out and fitted anew, in case that is shorter.
    pub is_thorough: bool,
}

/// Covers a table of values with cases, starting from those of `earlier` that are sound.
pub fn fit(
    table: &Table,
    Vocabulary { forms, renamings, shape }: Vocabulary,
    earlier: &[Case],
    effort: Effort,
    should_stop: &dyn Fn() -> bool,
) -> Fit {
    let mut rows = renamings.rows(table);
    rows.iter_mut().for_each(|(forest, value)| *value = shape.cost(forest, *value));
    let finite = BitSet::of(&rows, |(_, cost)| *cost != NEVER);
    let fitter = Fitter { rows: &rows, renamings, tests: Tests::new(forms, &rows), finite };
    let costs = forms.values.iter().map(|(form, divisor)| shape.cost_form(form, *divisor));
    let mut chooser = Chooser {
        fitter: &fitter,
        costs: costs.unique().collect(),
        largest_constant: 2 * forms.reach,
        gains: HashMap::default(),
    };

    let mut cases: Vec<_> = earlier.par_iter().filter_map(|case| fitter.revive(case)).collect();
    let uncovered = chooser.complete(&mut cases, effort.most_cases, should_stop);
    if uncovered.is_empty() && effort.is_thorough {
        for is_kept in RESTARTS {
            let kept = cases.iter().enumerate().filter(|(at, _)| is_kept(*at, cases.len()));
            let mut anew = kept.map(|(_, case)| case.clone()).collect();
            let is_whole = chooser.complete(&mut anew, 2 * cases.len(), should_stop).is_empty();
            if is_whole && total_length(&anew) < total_length(&cases) {
                cases = anew;
            }
        }
    }
    Fit {
        cases: cases.into_iter().map(|case| fitter.case(case)).collect(),
        is_whole: uncovered.is_empty(),
        first_missed: uncovered.members().map(|row| &rows[row].0).min().cloned(),
    }
}

/// Chooses the case of each round.
struct Chooser<'a> {
    fitter: &'a Fitter<'a>,
    costs: Vec<(LinearForm, i64)>,
    /// In wholes. Larger constants would only fit the table's edge.
    largest_constant: i64,
    /// How many new rows each piece covered when it was last tried. It will hardly cover more later.
    gains: HashMap<Piece, u64>,
}

impl Chooser<'_> {
    /// Adds cases, up to `most`, and puts those that cover most first. Gives the rows that are left.
    fn complete(
        &mut self,
        cases: &mut Vec<Candidate>,
        most: usize,
        should_stop: &dyn Fn() -> bool,
    ) -> BitSet {
        self.gains.clear();
        let finite = self.fitter.finite.clone();
        let mut uncovered = cases.iter().fold(finite, |left, case| left.without(&case.covers));
        while !uncovered.is_empty() && cases.len() < most && !should_stop() {
            let Some(case) = self.next(&uncovered) else { break };
            uncovered = uncovered.without(&case.covers);
            cases.push(case);
        }
        if uncovered.is_empty() {
            self.fitter.shorten(cases, should_stop);
        }
        cases.sort_by_cached_key(|case| Reverse(case.covers.count()));
        uncovered
    }

    fn next(&mut self, uncovered: &BitSet) -> Option<Candidate> {
        let pieces = self.tightest_pieces(uncovered);
        let fitter = self.fitter;
        let gain = |case: &Candidate| case.own.count_common(uncovered);
        let merit = |case: &Candidate| {
            let counts = [case.covers.count_common(uncovered), case.covers.count()];
            (counts.map(Reverse), case.tests.len())
        };
        // Where there are few pieces, each is also tried around single rows.
        let seeds = SEEDS_PER_ROUND.checked_div(pieces.len())?;
        let mut best: Option<Candidate> = None;
        for some in pieces.chunks(PIECES_AT_ONCE) {
            if best.as_ref().is_some_and(|best| gain(best) > some[0].0) {
                break;
            }
            let sound = |(_, piece): &(u64, Piece)| {
                let envelope = fitter.envelope(vec![piece.clone()]);
                let seeds = envelope.tight.and(uncovered).sample(seeds);
                let kept = [&[][..]].into_iter().chain(seeds.chunks(1));
                let sound = |kept| fitter.make_sound(envelope.clone(), uncovered, kept);
                kept.filter_map(sound).filter(|case| gain(case) > 0).min_by_key(merit)
            };
            let found: Vec<Option<Candidate>> = some.par_iter().map(sound).collect();
            for ((_, piece), case) in some.iter().zip(&found) {
                self.gains.insert(piece.clone(), case.as_ref().map_or(0, gain));
            }
            best = best.into_iter().chain(found.into_iter().flatten()).min_by_key(merit);
        }
        best
    }

    /// The pieces that promise to cover most of `uncovered`, each with how many rows that is.
    fn tightest_pieces(&self, uncovered: &BitSet) -> Vec<(u64, Piece)> {
        const SAMPLE: usize = 1_000;
        let sample = uncovered.sample(SAMPLE);
        let all = uncovered.count();
        let pieces = self.costs.iter().flat_map(|&(ref form, divisor)| {
            let reach = self.largest_constant * divisor;
            let mut exact = vec![0; 2 * reach as usize + 1];
            for (forest, cost) in sample.iter().map(|&row| &self.fitter.rows[row]) {
                let whole = cost.saturating_mul(divisor);
                let constant = whole.saturating_sub(forms::value(form, forest));
                if (-reach..=reach).contains(&constant) {
                    exact[(constant + reach) as usize] += 1;
                }
            }
            // Rounding down lets a piece serve the exact constants just below its own.
            let own = (0..exact.len()).filter(|&at| exact[at] > 0).map(|at| {
                let tight: u64 = exact[(at + 1).saturating_sub(divisor as usize)..=at].iter().sum();
                let piece = Piece { form: form.clone(), divisor, constant: at as i64 - reach };
                let tight = tight * all / sample.len() as u64;
                (self.gains.get(&piece).map_or(tight, |&gain| gain.min(tight)), piece)
            });
            own.collect_vec()
        });
        let plainness =
            |piece: &Piece| forms::size(&piece.form) + piece.divisor + piece.constant.abs();
        let ranked =
            pieces.sorted_by_cached_key(|(rows, piece)| (Reverse(*rows), plainness(piece)));
        ranked.take(PIECES_PER_ROUND).collect()
    }
}
