//! How often random play visits each forest of a tangle before it leaves.
//!
//! The visits v solve v = inflow + v·P. In floating point that is a sparse LU. Its error grows
//! with the length of play, so where play lingers, and for fractions, forests are eliminated one
//! by one instead. That never subtracts (after Grassmann, Taksar and Heyman), and so stays accurate.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use faer::prelude::Solve;
use faer::sparse::linalg::cholesky::{SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Col, Side};

use super::odds::sealed::Arithmetic;
use crate::error::{Error, Result};
use crate::settings::Settings;

/// Forests that can all reach each other, and of which some has a move out.
pub struct Tangle<P> {
    /// The chance of entering at each forest.
    pub inflow: Vec<P>,
    /// The chance of leaving from each forest.
    pub exits: Vec<P>,
    /// The moves inside: from, to, and the chance. None leads from a forest to itself.
    pub moves: Vec<(usize, usize, P)>,
}

impl Tangle<f64> {
    pub fn visits_in_floating_point(self, settings: &Settings) -> Result<Vec<f64>> {
        /// Play this long costs six of sixteen digits.
        const LONGEST_PLAY: f64 = 1e6;
        self.admit(settings)?;
        let inflow: f64 = self.inflow.iter().sum();
        let is_accurate = |visits: &Vec<f64>| {
            let outflow: f64 =
                visits.iter().zip(&self.exits).map(|(visits, exit)| visits * exit).sum();
            visits.iter().map(|visits| visits.abs()).sum::<f64>() <= LONGEST_PLAY * inflow
                && (outflow - inflow).abs() <= 1e-10 * inflow
        };
        if let Some(visits) = self.visits_by_lu().filter(is_accurate) {
            return Ok(visits.into_iter().map(|visits| visits.max(0.0)).collect());
        }
        let visits = self.visits_by_elimination(settings)?;
        if visits.iter().all(|visits| visits.is_finite()) {
            return Ok(visits);
        }
        Err(Error::Input("play lasts too long for floating point; ask for exact fractions".into()))
    }

    /// The identity less the moves, each at the row and column that `place` gives.
    fn matrix(
        &self,
        place: fn(usize, usize) -> (usize, usize),
    ) -> Option<SparseColMat<usize, f64>> {
        let size = self.inflow.len();
        let moves = self.moves.iter().map(|&(from, to, chance)| (place(from, to), -chance));
        let entries = moves.chain((0..size).map(|forest| ((forest, forest), 1.0)));
        let entries: Vec<_> =
            entries.map(|((row, column), value)| Triplet::new(row, column, value)).collect();
        SparseColMat::try_new_from_triplets(size, size, &entries).ok()
    }

    /// Estimates the factors from the fill of a symmetric matrix with the same moves.
    fn admit(&self, settings: &Settings) -> Result<()> {
        const BYTES_PER_ENTRY: u64 = 64;
        let fill = self.matrix(|a, b| (a.max(b), a.min(b))).and_then(|lower| {
            let ordering = SymmetricOrdering::Amd;
            factorize_symbolic_cholesky(lower.symbolic(), Side::Lower, ordering, Default::default())
                .ok()
        });
        self.check_memory(
            fill.map_or(u64::MAX, |fill| fill.len_val() as u64 * BYTES_PER_ENTRY),
            settings,
        )
    }

    fn visits_by_lu(&self) -> Option<Vec<f64>> {
        let factors = self.matrix(|from, to| (to, from))?.sp_lu().ok()?;
        let inflow = Col::from_fn(self.inflow.len(), |forest| self.inflow[forest]);
        Some(factors.solve(&inflow).iter().copied().collect())
    }
}

impl<P: Arithmetic> Tangle<P> {
    fn check_memory(&self, needed: u64, settings: &Settings) -> Result<()> {
        let limit = settings.memory_limit();
        if needed <= limit {
            return Ok(());
        }
        let job = format!("the linear system for {} forests on cycles", self.inflow.len());
        Err(Error::TooLarge { job, needed, limit, advice: "try a smaller start".into() })
    }

    pub fn visits_by_elimination(mut self, settings: &Settings) -> Result<Vec<P>> {
        let size = self.inflow.len();
        let (mut onwards, mut sources) =
            (vec![Moves::<P>::new(); size], vec![BTreeSet::new(); size]);
        for (from, to, chance) in self.moves.drain(..) {
            onwards[from] =
                merged(std::mem::take(&mut onwards[from]), [(to, chance)].into_iter(), |_| ());
            sources[to].insert(from);
        }
        // The forest that makes the fewest new moves goes first.
        let mut turns: BinaryHeap<_> = (0..size).map(|forest| Reverse((0, forest))).collect();
        let (mut eliminated, mut entries) = (Vec::new(), 0);
        while let Some(Reverse((cost, forest))) = turns.pop() {
            let cost_now = onwards[forest].len() * sources[forest].len();
            if cost_now > cost {
                turns.push(Reverse((cost_now, forest)));
                continue;
            }
            settings.progress.check()?;
            let own = std::mem::take(&mut onwards[forest]);
            let leaves =
                own.iter().fold(self.exits[forest].clone(), |sum, (_, chance)| sum + chance);
            let entered = self.inflow[forest].clone() / &leaves;
            for &(to, ref chance) in &own {
                self.inflow[to] += entered.clone() * chance;
                sources[to].remove(&forest);
            }
            let mut shares = Vec::new();
            for from in std::mem::take(&mut sources[forest]) {
                let mut moves = std::mem::take(&mut onwards[from]);
                let share = moves.remove(moves.partition_point(|(to, _)| *to < forest)).1 / &leaves;
                let detours = own
                    .iter()
                    .filter(|(to, _)| *to != from)
                    .map(|(to, chance)| (*to, share.clone() * chance));
                onwards[from] = merged(moves, detours, |to| {
                    sources[to].insert(from);
                    entries += 1;
                });
                let exit = share.clone() * &self.exits[forest];
                self.exits[from] += exit;
                shares.push((from, share));
            }
            self.check_memory(entries * (32 + 2 * size_of::<P>() as u64), settings)?;
            eliminated.push((forest, entered, shares));
        }
        let mut visits = vec![P::zero(); size];
        for (forest, entered, shares) in eliminated.into_iter().rev() {
            visits[forest] =
                shares.into_iter().fold(entered, |sum, (from, share)| sum + share * &visits[from]);
        }
        Ok(visits)
    }
}

/// Where a forest's moves lead, in ascending order, with their chances.
type Moves<P> = Vec<(usize, P)>;

/// The sum of two such lists. `on_new` is told of each forest that only `more` leads to.
fn merged<P: Arithmetic>(
    moves: Moves<P>,
    more: impl Iterator<Item = (usize, P)>,
    mut on_new: impl FnMut(usize),
) -> Moves<P> {
    let mut sum = Vec::with_capacity(moves.len() + 8);
    let mut moves = moves.into_iter().peekable();
    for (to, mut chance) in more {
        while let Some(earlier) = moves.next_if(|(own, _)| *own < to) {
            sum.push(earlier);
        }
        match moves.next_if(|(own, _)| *own == to) {
            Some((_, own)) => chance += own,
            None => on_new(to),
        }
        sum.push((to, chance));
    }
    sum.extend(moves);
    sum
}
