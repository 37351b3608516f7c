//! How often random play visits each forest of a strongly connected component (SCC) before it leaves.
//!
//! The visits v solve v = inflow + v·P. In floating point that is a sparse LU. Its error grows
//! with the length of play, so where play lingers, and for fractions, forests are eliminated one
//! by one instead. That never subtracts (after Grassmann, Taksar and Heyman, 1985), and so stays accurate.
//!
//! Where visits differ by more than the range of an `f64`, an LU still gets the larger ones right.
//! Those forests are taken out, and the rest are solved again on their own scale.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use faer::prelude::Solve;
use faer::sparse::linalg::cholesky::{SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Col, Side};
use itertools::Itertools;
use num_traits::Zero;

use super::arithmetic::{Arithmetic, add_counted, heap_bytes};
use super::wide::WideFloat;
use crate::error::{Error, Result};
use crate::explore::network::Network;
use crate::paths::FastPath;

/// All that underflow can take from a chance is far below the last digit of this.
const SMALLEST_TRUSTED: f64 = 1e-250;

/// Why a pass over the odds gave up.
pub enum Stop {
    Failed(Error),
    Memory,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub fn check_memory(needed: u64, room: u64) -> Result<(), Stop> {
    if needed <= room { Ok(()) } else { Err(Stop::Memory) }
}

/// Forests that can all reach each other, and of which some has a move out.
pub struct Scc<P> {
    /// The chance of entering at each forest.
    pub inflow: Vec<P>,
    /// The chance of leaving from each forest.
    pub exits: Vec<P>,
    /// The moves inside: from, to, and the chance. None leads from a forest to itself.
    pub moves: Vec<(usize, usize, P)>,
}

impl<P> Scc<P> {
    /// The memory for an SCC of this size.
    pub fn bytes(forests: usize, moves: usize) -> u64 {
        /// For numbering the forests while the SCC is made.
        const INDEX: usize = 40;
        (forests * (INDEX + 2 * size_of::<P>()) + moves * size_of::<(usize, usize, P)>()) as u64
    }
}

impl Scc<f64> {
    /// Whether play is short, and what enters also leaves: in all, and at each forest to the
    /// digits of its own visits, so that rare ones are not lost in the rounding of the others.
    fn is_solved_by(&self, visits: &[f64]) -> bool {
        /// Play this long costs six of sixteen digits.
        const LONGEST_PLAY: f64 = 1e6;
        const TOLERANCE: f64 = 1e-10;
        const NEGLIGIBLE: f64 = 1e-290;
        let agree = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * b + NEGLIGIBLE;
        let inflow: f64 = self.inflow.iter().sum();
        let outflow: f64 = visits.iter().zip(&self.exits).map(|(visits, exit)| visits * exit).sum();
        let mut arrivals = self.inflow.clone();
        self.moves.iter().for_each(|&(from, to, chance)| arrivals[to] += visits[from] * chance);
        visits.iter().map(|visits| visits.abs()).sum::<f64>() <= LONGEST_PLAY * inflow
            && agree(outflow, inflow)
            && arrivals.iter().zip(visits).all(|(&arrivals, &visits)| agree(arrivals, visits))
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
    fn admit(&self, room: u64) -> Result<(), Stop> {
        const BYTES_PER_ENTRY: u64 = 64;
        const BYTES_PER_MATRIX_ENTRY: usize = 80;
        let matrix = ((self.inflow.len() + self.moves.len()) * BYTES_PER_MATRIX_ENTRY) as u64;
        check_memory(matrix, room)?;
        let fill = self.matrix(|a, b| (a.max(b), a.min(b))).and_then(|lower| {
            let ordering = SymmetricOrdering::Amd;
            factorize_symbolic_cholesky(lower.symbolic(), Side::Lower, ordering, Default::default())
                .ok()
        });
        check_memory(matrix + fill.ok_or(Stop::Memory)?.len_val() as u64 * BYTES_PER_ENTRY, room)
    }

    /// Gives nothing if the plan has no LU, or the matrix is singular to rounding.
    fn visits_by_lu(&self, network: &Network) -> Option<Vec<f64>> {
        if !network.plan.tries_sparse_lu {
            return None;
        }
        network.settings.paths.note_taken(FastPath::SparseLu);
        let factors = self.matrix(|from, to| (to, from))?.sp_lu().ok()?;
        let inflow = Col::from_fn(self.inflow.len(), |forest| self.inflow[forest]);
        Some(factors.solve(&inflow).iter().copied().collect())
    }
}

impl Scc<WideFloat> {
    /// The visits by an LU for each scale, and the rest by elimination, within `room` bytes.
    pub fn visits_of_any_size(
        mut self,
        room: u64,
        network: &Network,
    ) -> Result<Vec<WideFloat>, Stop> {
        /// Each LU must settle one forest in so many, which bounds the work of all of them.
        const LEAST_SHARE: usize = 8;
        let mut visits = vec![WideFloat::zero(); self.inflow.len()];
        let mut unsolved = (0..visits.len()).collect_vec();
        while !unsolved.is_empty() {
            network.settings.progress.check()?;
            let Some(found) = self.larger_visits(room, network)? else { break };
            if LEAST_SHARE * found.iter().flatten().count() < found.len() {
                break;
            }
            for (&forest, found) in unsolved.iter().zip(&found) {
                visits[forest] = found.unwrap_or(WideFloat::zero());
            }
            unsolved = unknown_among(unsolved, &found);
            self = self.without(&found);
        }
        for (forest, found) in unsolved.into_iter().zip(self.visits_by_elimination(room, network)?)
        {
            visits[forest] = found;
        }
        Ok(visits)
    }

    /// The visits that are within the range of an `f64` from the largest inflow.
    /// Gives nothing if the LU is not accurate. Where it does not fit, nor would an elimination.
    fn larger_visits(
        &self,
        room: u64,
        network: &Network,
    ) -> Result<Option<Vec<Option<WideFloat>>>, Stop> {
        let copy = Scc::<f64>::bytes(self.inflow.len(), self.moves.len());
        check_memory(copy, room)?;
        let largest = self.inflow.iter().max_by(|a, b| a.log10().total_cmp(&b.log10()));
        let Some(&unit) = largest else { return Ok(None) };
        let moves = self.moves.iter().map(|&(from, to, chance)| (from, to, chance.rounded()));
        let plain = Scc {
            inflow: self.inflow.iter().map(|&chance| (chance / unit).rounded()).collect(),
            exits: self.exits.iter().map(|chance| chance.rounded()).collect(),
            moves: moves.collect(),
        };
        plain.admit(room - copy)?;
        let visits = plain.visits_by_lu(network).filter(|visits| plain.is_solved_by(visits));
        let trusted = |visits| (visits >= SMALLEST_TRUSTED).then(|| WideFloat::new(visits) * unit);
        Ok(visits.map(|visits| visits.into_iter().map(trusted).collect()))
    }

    /// The forests whose visits are not known. Moves from the others enter, and moves to them leave.
    fn without(mut self, known: &[Option<WideFloat>]) -> Self {
        let kept = unknown_among((0..known.len()).collect(), known);
        let place = |forest| kept.partition_point(|&other| other < forest);
        self.moves.retain_mut(|(from, to, chance)| {
            match (known[*from], known[*to]) {
                (Some(visits), _) => self.inflow[*to] += visits * *chance,
                (None, Some(_)) => self.exits[*from] += *chance,
                (None, None) => {
                    (*from, *to) = (place(*from), place(*to));
                    return true;
                }
            }
            false
        });
        Self {
            inflow: unknown_among(self.inflow, known),
            exits: unknown_among(self.exits, known),
            moves: self.moves,
        }
    }
}

fn unknown_among<T>(items: Vec<T>, known: &[Option<WideFloat>]) -> Vec<T> {
    items
        .into_iter()
        .zip(known)
        .filter(|(_, known)| known.is_none())
        .map(|(item, _)| item)
        .collect()
}

impl<P: Arithmetic> Scc<P> {
    /// The visits by state reduction. `room` must also hold the digits of the SCC's own numbers.
    pub fn visits_by_elimination(mut self, room: u64, network: &Network) -> Result<Vec<P>, Stop> {
        let size = self.inflow.len();
        // A move is in a list and in a set. A forest has both, with spare places in them.
        let per_move = 32 + 2 * size_of::<P>() as u64;
        let mut held = (self.moves.len() + 8 * size) as u64 * per_move;
        held += heap_bytes(self.inflow.iter().chain(&self.exits));
        check_memory(held, room)?;
        let mut onwards = vec![Moves::<P>::new(); size];
        let mut sources = vec![BTreeSet::new(); size];
        for (from, to, chance) in self.moves.drain(..) {
            onwards[from] =
                merged(std::mem::take(&mut onwards[from]), [(to, chance)].into_iter(), |_| ());
            sources[to].insert(from);
        }
        held += onwards.iter().map(digits).sum::<u64>();
        // The forest that makes the fewest new moves goes first.
        let mut turns: BinaryHeap<_> = (0..size).map(|forest| Reverse((0, forest))).collect();
        let mut eliminated = Vec::new();
        while let Some(Reverse((cost, forest))) = turns.pop() {
            let cost_now = onwards[forest].len() * sources[forest].len();
            if cost_now > cost {
                turns.push(Reverse((cost_now, forest)));
                continue;
            }
            network.settings.progress.check()?;
            let own = std::mem::take(&mut onwards[forest]);
            let leaves =
                own.iter().fold(self.exits[forest].clone(), |sum, (_, chance)| sum + chance);
            let entered = self.inflow[forest].clone() / &leaves;
            for &(to, ref chance) in &own {
                add_counted(&mut self.inflow[to], entered.clone() * chance, &mut held);
                sources[to].remove(&forest);
            }
            let mut shares = Vec::new();
            for from in std::mem::take(&mut sources[forest]) {
                let mut moves = std::mem::take(&mut onwards[from]);
                held -= digits(&moves);
                let share = moves.remove(moves.partition_point(|(to, _)| *to < forest)).1 / &leaves;
                let detours = own
                    .iter()
                    .filter(|(to, _)| *to != from)
                    .map(|(to, chance)| (*to, share.clone() * chance));
                onwards[from] = merged(moves, detours, |to| {
                    sources[to].insert(from);
                    held += per_move;
                });
                let exit = share.clone() * &self.exits[forest];
                add_counted(&mut self.exits[from], exit, &mut held);
                held += digits(&onwards[from]) + share.heap_bytes();
                check_memory(held, room)?;
                shares.push((from, share));
            }
            held += entered.heap_bytes();
            held -= digits(&own);
            eliminated.push((forest, entered, shares));
        }
        let mut visits = vec![P::zero(); size];
        for (forest, entered, shares) in eliminated.into_iter().rev() {
            held -= entered.heap_bytes() + digits(&shares);
            visits[forest] =
                shares.into_iter().fold(entered, |sum, (from, share)| sum + share * &visits[from]);
            held += visits[forest].heap_bytes();
            check_memory(held, room)?;
        }
        Ok(visits)
    }
}

/// Where a forest's moves lead, in ascending order, with their chances.
type Moves<P> = Vec<(usize, P)>;

fn digits<P: Arithmetic>(moves: &Moves<P>) -> u64 {
    heap_bytes(moves.iter().map(|(_, chance)| chance))
}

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
