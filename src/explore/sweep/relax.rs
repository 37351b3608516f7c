//! Spreads measures along the moves that stay inside a band, by running the vector kernel in place.
//!
//! Rounds go through the rows forwards and backwards in turn, and a row takes in what has changed
//! in the rows before it. Moves commute wherever animals are plenty, so a shortest play seldom has
//! to turn round often, and a few rounds do. Where they do not, the flood takes over.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::Plan;
use super::band::{Band, MARGIN, TILE};
use super::inside::{Hop, each_sheet};
use super::tile::{Pass, Tile, Window};
use crate::error::Result;
use crate::lanes::{LEVEL, Lane, Vector};
use crate::space::{Link, Row, hull};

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
    each_sheet(plan, band.populations.clone(), &plan.shifts, |sheet, own| {
        rows.extend(sheet.map(|row| (row, hops.len()..hops.len() + own.len())));
        hops.extend_from_slice(own);
    });
    let (changed, work_left) = (vec![[0..0, 0..0]; row_count], WORK_PER_FOREST * size);
    let mut relaxer = Relaxer { band, pass, changed, sources: Vec::new(), work_left };
    for round in 0.. {
        let has_changed = dispatch!(*LEVEL, simd => relaxer.round(simd, round, &rows, &hops));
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
    pass: Pass,
    /// For each row, the positions that changed in the last even round, and in the last odd one.
    changed: Vec<[Range<usize>; 2]>,
    /// What the current row is to take in.
    sources: Vec<Link>,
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
        for turn in 0..rows.len() {
            let at = if is_forwards { turn } else { rows.len() - 1 - turn };
            let (row, own) = &rows[at];
            let hops = hops[own.clone()].iter();
            let hops =
                hops.filter(|hop| !hop.link.applies(row.sum, row.positions.clone()).is_empty());
            self.sources.clear();
            let mut stale = 0..0;
            for hop in hops.clone() {
                let other = hop.row(row.sum);
                let news = hull(&self.changed[other][0], &self.changed[other][1]);
                if other != at && (other < at) == is_forwards && !news.is_empty() {
                    let back = |position: usize| position.saturating_add_signed(-hop.along);
                    stale = hull(&stale, &(back(news.start)..back(news.end)));
                    self.sources.push(hop.link);
                }
            }
            let mut changed = self.take_in(simd, row, stale, 1);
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
            has_changed |= !changed.is_empty();
            self.changed[at][round % 2] = changed;
            self.work_left = self.work_left.saturating_sub(1);
        }
        has_changed
    }

    /// Spreads `news` along a row, by one move of a rule that stays in it, then two, four and so on.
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
            self.sources.clear();
            self.sources.push(hop.link.repeated(hop.along, moves));
            let more = self.take_in(simd, row, back(news.start)..back(news.end), moves);
            if more.is_empty() {
                return changed;
            }
            (changed, moves) = (hull(&changed, &more), 2 * moves);
        }
    }

    /// Lets some positions of a row take in the sources, and gives a stretch with all that changed.
    #[inline(always)]
    fn take_in<S: Simd>(
        &mut self,
        simd: S,
        row: &Row,
        stale: Range<usize>,
        moves: usize,
    ) -> Range<usize> {
        let (lanes, end) = (Vector::<T, S>::LEN, stale.end.min(row.positions.end));
        let (mut position, mut changed) = (stale.start, 0..0);
        while position < end {
            let (width, has_changed) = if position + 2 * lanes < end {
                (TILE * lanes, self.improve::<S, TILE>(simd, row, position, moves))
            } else {
                (lanes, self.improve::<S, 1>(simd, row, position, moves))
            };
            if has_changed {
                changed = hull(&changed, &(position..row.positions.end.min(position + width)));
            }
            position += width;
        }
        changed
    }

    #[inline(always)]
    fn improve<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: &Row,
        position: usize,
        moves: usize,
    ) -> bool {
        let Band { values, stride, .. } = self.band;
        let (stride, first) = (*stride, MARGIN + row.start + position);
        let mut tile =
            Tile::<T, S, VECTORS>::load(simd, self.pass, Window { values, stride, first });
        let end = row.positions.end.min(position + Tile::<T, S, VECTORS>::WIDTH);
        for link in &self.sources {
            let own = link.applies(row.sum, position..end);
            if !own.is_empty() {
                let after = Window {
                    values,
                    stride,
                    first: MARGIN.wrapping_add(link.target(row.sum, position)),
                };
                tile.absorb(after, own.start - position..own.end - position, T::wrap(moves as i64));
            }
        }
        self.work_left = self.work_left.saturating_sub(VECTORS);
        tile.replace(values, stride, first)
    }
}
