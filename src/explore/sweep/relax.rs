//! Spreads measures along the moves that stay inside a band, by running the vector kernel in place.
//!
//! Rounds go through the rows forwards and backwards in turn, and a row takes in what has changed
//! in the rows before it. Moves commute wherever animals are plenty, so a shortest play seldom has
//! to turn round often, and a few rounds do. Where they do not, the flood takes over.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Plan;
use super::band::{Band, MARGIN};
use super::inside::{Hop, each_sheet};
use super::kernel::{Canvas, Kernel};
use super::tile::{Pass, Tile, Window};
use crate::error::Result;
use crate::lanes::{Lane, Vector, Vectors, dispatch};
use crate::space::{Row, hull};

/// The most memory for a band with so many rows, and so many pairs of a row and a rule.
pub fn bytes(rows: f64, links: f64) -> f64 {
    rows * size_of::<(Row, [Range<usize>; 3])>() as f64 + links * size_of::<Hop>() as f64 / 2.0
}

/// Rows that are shorter than this on average do not fill enough lanes.
const SHORTEST_ROWS: usize = 5;
/// The flood spends about as long on a forest as it takes to look at so many rows or vectors.
const WORK_PER_FOREST: usize = 3;

/// Says whether all measures are now final. If not, each is still that of some play.
pub fn spread<T: Lane>(plan: &Plan, band: &mut Band<T>) -> Result<bool> {
    let size = plan.size(band.populations.clone());
    let row_count: usize = band.populations.clone().map(|each| plan.numbering.rows_in(each)).sum();
    let (&[pass], true) = (plan.passes.as_slice(), size >= SHORTEST_ROWS * row_count) else {
        return Ok(false);
    };
    let (mut rows, mut hops) = (Vec::with_capacity(row_count), Vec::new());
    let mut reach = 0;
    each_sheet(plan, band.populations.clone(), &plan.shifts, |sheet, own| {
        for row in sheet {
            let moves = own.iter().filter(|hop| hop.applies_in(&row));
            reach = moves.map(|hop| hop.row(row.sum).abs_diff(rows.len())).fold(reach, usize::max);
            rows.push((row, hops.len()..hops.len() + own.len()));
        }
        hops.extend_from_slice(own);
    });
    let (changed, work_left) = (vec![[0..0, 0..0]; row_count], WORK_PER_FOREST * size);
    let mut relaxer = Relaxer { band, kernel: Kernel::new(pass), changed, reach, work_left };
    for round in 0.. {
        let has_changed =
            dispatch!(Vectors::widest(), simd => relaxer.round(simd, round, &rows, &hops));
        if round > 0 && !has_changed {
            return Ok(true);
        }
        if relaxer.work_left == 0 {
            break;
        }
        plan.sweep.settings.progress.check()?;
    }
    Ok(false)
}

struct Relaxer<'a, T> {
    band: &'a mut Band<T>,
    kernel: Kernel<()>,
    /// For each row, the positions that changed in the last even round, and in the last odd one.
    changed: Vec<[Range<usize>; 2]>,
    /// No move leads further than so many rows.
    reach: usize,
    work_left: usize,
}

impl<T: Lane> Relaxer<'_, T> {
    /// Says whether anything changed.
    #[inline(always)]
    fn round<S: Simd>(
        &mut self,
        simd: S,
        round: usize,
        rows: &[(Row, Range<usize>)],
        hops: &[Hop],
    ) -> bool {
        let (is_forwards, mut has_changed) = (round.is_multiple_of(2), false);
        // The first turn that the news so far cannot reach.
        let mut quiet_from = 0;
        self.work_left = self.work_left.saturating_sub(rows.len() / 2);
        for turn in 0..rows.len() {
            let at = if is_forwards { turn } else { rows.len() - 1 - turn };
            let is_quiet = round > 0 && turn >= quiet_from;
            self.changed[at][round % 2] = 0..0;
            if !self.changed[at][1 - round % 2].is_empty() {
                quiet_from = turn + self.reach + 1;
            }
            if is_quiet {
                continue;
            }
            let (row, own) = &rows[at];
            let hops = hops[own.clone()].iter().filter(|hop| hop.applies_in(row));
            self.kernel.links.clear();
            let mut stale = 0..0;
            for hop in hops.clone() {
                let other = hop.row(row.sum);
                let news = hull(&self.changed[other][0], &self.changed[other][1]);
                if other != at && (other < at) == is_forwards && !news.is_empty() {
                    let back = |position: usize| position.saturating_add_signed(-hop.along);
                    stale = hull(&stale, &(back(news.start)..back(news.end)));
                    self.kernel.links.push((hop.link, ()));
                }
            }
            self.kernel.repeats = 1;
            let mut changed = self.take_in(simd, row, stale);
            // What was pulled from below is news too.
            if round == 0 {
                changed = row.positions.clone();
            }
            let mut unsettled = changed.clone();
            while !unsettled.is_empty() && self.work_left > 0 {
                let news = std::mem::replace(&mut unsettled, 0..0);
                for hop in hops.clone().filter(|hop| hop.row(row.sum) == at && hop.along != 0) {
                    let more = self.slide(simd, row, hop, hull(&news, &unsettled));
                    unsettled = hull(&unsettled, &more);
                }
                changed = hull(&changed, &unsettled);
            }
            if !changed.is_empty() {
                (has_changed, quiet_from) = (true, turn + self.reach + 1);
            }
            self.changed[at][round % 2] = changed;
            self.work_left = self.work_left.saturating_sub(own.len());
        }
        has_changed
    }

    /// Spreads `news` along a row, by one move of a rule that stays in it, then two, then four…
    #[inline(always)]
    fn slide<S: Simd>(
        &mut self,
        simd: S,
        row: &Row,
        hop: &Hop,
        news: Range<usize>,
    ) -> Range<usize> {
        let (mut changed, mut moves) = (0..0, 1);
        loop {
            let news = hull(&news, &changed);
            let back =
                |position: usize| position.saturating_add_signed(-hop.along * moves as isize);
            self.kernel.links.clear();
            self.kernel.links.push((hop.link.repeated(hop.along, moves), ()));
            self.kernel.repeats = moves;
            let more = self.take_in(simd, row, back(news.start)..back(news.end));
            if more.is_empty() {
                return changed;
            }
            (changed, moves) = (hull(&changed, &more), 2 * moves);
        }
    }

    /// Lets some positions of a row take in the kernel's links, and says where they changed.
    #[inline(always)]
    fn take_in<S: Simd>(&mut self, simd: S, row: &Row, stale: Range<usize>) -> Range<usize> {
        let positions = stale.start..stale.end.min(row.positions.end);
        self.work_left = self.work_left.saturating_sub(positions.len() / Vector::<T, S>::LEN + 1);
        let mut canvas = OwnRow { band: self.band, first: MARGIN + row.start, changed: 0..0 };
        self.kernel.run(simd, &mut canvas, row.sum, positions);
        canvas.changed
    }
}

/// A row whose moves lead into its own band.
struct OwnRow<'a, T> {
    band: &'a mut Band<T>,
    first: usize,
    changed: Range<usize>,
}

impl<T: Lane> Canvas<T, ()> for OwnRow<'_, T> {
    #[inline(always)]
    fn band(&self, (): &()) -> &Band<T> {
        self.band
    }

    #[inline(always)]
    fn open<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        pass: Pass,
        position: usize,
    ) -> Tile<T, S, VECTORS> {
        Tile::load(simd, pass, Window { band: self.band, first: self.first + position })
    }

    #[inline(always)]
    fn close<S: Simd, const VECTORS: usize>(
        &mut self,
        mut tile: Tile<T, S, VECTORS>,
        positions: Range<usize>,
    ) {
        if tile.replace(self.band, self.first + positions.start) {
            self.changed = hull(&self.changed, &positions);
        }
    }
}
