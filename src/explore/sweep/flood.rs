//! Spreads measures along the moves that stay inside a band, a forest at a time, for any rules.
//!
//! It is a BFS whose seeds join in order, the largest `best` and then the fewest `steps` first. So
//! a forest's numbers are final when it is first reached, and it is queued again only if one of
//! its sets grows. `worst` and `can_survive` do not depend on `best`, and each gets its own BFS.

use std::ops::Range;

use super::Plan;
use super::band::{BEST, Band, MARGIN};
use super::inside::each_sheet;
use crate::error::{Error, Result};
use crate::lanes::Lane;
use crate::puzzle::Trend;
use crate::settings::Progress;
use crate::space::Row;

/// The memory for a band with so many forests, and so many pairs of a row and a rule.
pub fn bytes(forests: f64, links: f64, trend: Trend) -> f64 {
    let seeds = if trend == Trend::Stays { 0.0 } else { size_of::<(u64, Spot)>() as f64 };
    forests * (seeds + size_of::<Spot>() as f64) + links * (size_of::<Inlet>() + 8) as f64
}

/// A forest of a band.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    place: u32,
    row: u32,
}

/// The moves of one rule into one row.
struct Inlet {
    /// The places that they lead to.
    first: u32,
    len: u32,
    /// The forest that the first of them comes from.
    from: Spot,
}

/// The moves inside a band, by the row that they lead to.
struct Inlets {
    inlets: Vec<Inlet>,
    /// For each row, its first place and its first inlet; then the ends of both.
    rows: Vec<(u32, usize)>,
}

pub fn spread<T: Lane>(plan: &Plan, band: &mut Band<T>) -> Result<()> {
    if plan.size(band.populations.clone()) >= i32::MAX as usize {
        let message = "forests that moves join both ways are past the limit of 2^31 at a time";
        return Err(Error::Input(message.into()));
    }
    let inlets = Inlets::new(plan, band.populations.clone());
    let (layout, progress) = (&plan.layout, &plan.sweep.settings.progress);
    let (values, stride) = (&mut band.values[MARGIN..], band.stride);
    let mut planes: Vec<&mut [T]> = values.chunks_mut(stride).collect();
    let mut take = |plane: Option<usize>| {
        plane.map_or(&mut [][..], |plane| std::mem::take(&mut planes[plane]))
    };
    let (best, steps) = (take(Some(BEST)), take(layout.steps));
    let tucked = T::wrap((1 << layout.tucked) - 1);
    let mut later: Vec<_> = layout.winners.clone().map(|plane| take(Some(plane))).collect();
    // There is a round for each word of `winners`, and one for the numbers in any case.
    for _ in 0..later.len().max(1) {
        let winners = later.pop().unwrap_or_default();
        inlets.flood(&mut Best { best, tucked, steps, winners, later: &mut later }, progress)?;
    }
    for plane in layout.can_survive.clone() {
        inlets.flood(&mut CanSurvive(take(Some(plane))), progress)?;
    }
    layout.worst.map_or(Ok(()), |plane| inlets.flood(&mut Worst(take(Some(plane))), progress))
}

impl Inlets {
    fn new(plan: &Plan, populations: Range<usize>) -> Self {
        let backwards = plan.sweep.rules().map(|rule| plan.numbering.shift(&rule.reversed()));
        let (mut inlets, mut rows) = (Vec::new(), Vec::new());
        each_sheet(plan, populations.clone(), &backwards.collect::<Vec<_>>(), |sheet, hops| {
            for Row { sum, start, positions } in sheet {
                rows.push((start as u32, inlets.len()));
                inlets.extend(hops.iter().filter_map(|hop| {
                    let own = hop.link.applies(sum, positions.clone());
                    (!own.is_empty()).then(|| Inlet {
                        first: (start + own.start) as u32,
                        len: own.len() as u32,
                        from: Spot {
                            place: hop.link.target(sum, own.start) as u32,
                            row: hop.row(sum) as u32,
                        },
                    })
                }));
            }
        });
        rows.push((plan.size(populations) as u32, inlets.len()));
        Self { inlets, rows }
    }

    /// The forests that have a move to `spot`.
    #[inline(always)]
    fn sources(&self, spot: Spot) -> impl Iterator<Item = Spot> {
        let row = spot.row as usize;
        self.inlets[self.rows[row].1..self.rows[row + 1].1].iter().filter_map(move |inlet| {
            let along = spot.place.wrapping_sub(inlet.first);
            (along < inlet.len).then(|| Spot { place: inlet.from.place + along, ..inlet.from })
        })
    }

    fn flood<F: Flow>(&self, flow: &mut F, progress: &Progress) -> Result<()> {
        let mut seeds = Vec::new();
        for (row, ends) in (0..).zip(self.rows.windows(2)) {
            for place in (ends[0].0..ends[1].0).filter(|&place| flow.has_value(place as usize)) {
                let (spot, offer) = (Spot { place, row }, flow.offer(place as usize));
                if self.sources(spot).any(|source| flow.improves(source.place as usize, offer)) {
                    seeds.push((flow.turn(place as usize), spot));
                }
            }
        }
        seeds.sort_unstable_by_key(|&(turn, _)| std::cmp::Reverse(turn));

        // A level of the BFS at a time, joined by the seeds whose turn has come.
        let (mut level, mut next) = (Vec::<Spot>::new(), Vec::new());
        while let Some(turn) = level
            .first()
            .map(|spot| flow.turn(spot.place as usize))
            .or(seeds.last().map(|seed| seed.0))
        {
            level.extend(
                std::iter::from_fn(|| seeds.pop_if(|seed| seed.0 <= turn)).map(|(_, spot)| spot),
            );
            for spot in level.drain(..) {
                let offer = flow.offer(spot.place as usize);
                for source in self.sources(spot) {
                    if flow.improves(source.place as usize, offer) {
                        flow.accept(source.place as usize, offer);
                        next.push(source);
                    }
                }
            }
            std::mem::swap(&mut level, &mut next);
            progress.check()?;
        }
        Ok(())
    }
}

/// Measures that flow from a forest to those that have a move to it.
trait Flow {
    type Offer: Copy;

    fn has_value(&self, place: usize) -> bool;
    /// Forests pass their measures on in ascending order of this.
    fn turn(&self, place: usize) -> u64;
    fn offer(&self, place: usize) -> Self::Offer;
    fn improves(&self, place: usize, offer: Self::Offer) -> bool;
    fn accept(&mut self, place: usize, offer: Self::Offer);
}

struct Worst<'a, T>(&'a mut [T]);

impl<T: Lane> Flow for Worst<'_, T> {
    type Offer = T;

    fn has_value(&self, place: usize) -> bool {
        self.0[place] != T::LARGEST
    }

    fn turn(&self, place: usize) -> u64 {
        self.0[place].into() as u64
    }

    fn offer(&self, place: usize) -> T {
        self.0[place]
    }

    fn improves(&self, place: usize, offer: T) -> bool {
        offer < self.0[place]
    }

    fn accept(&mut self, place: usize, offer: T) {
        self.0[place] = offer;
    }
}

struct CanSurvive<'a, T>(&'a mut [T]);

impl<T: Lane> Flow for CanSurvive<'_, T> {
    type Offer = T;

    fn has_value(&self, place: usize) -> bool {
        self.0[place] != T::default()
    }

    fn turn(&self, _: usize) -> u64 {
        0
    }

    fn offer(&self, place: usize) -> T {
        self.0[place]
    }

    fn improves(&self, place: usize, offer: T) -> bool {
        offer & !self.0[place] != T::default()
    }

    fn accept(&mut self, place: usize, offer: T) {
        self.0[place] |= offer;
    }
}

/// `best` and what goes with it. A plane that is not wanted is empty.
struct Best<'a, 'p, T> {
    best: &'a mut [T],
    /// The bits of `best` that hold `winners`.
    tucked: T,
    steps: &'a mut [T],
    winners: &'a mut [T],
    /// The words of `winners` for later rounds, which a larger `best` makes void.
    later: &'a mut [&'p mut [T]],
}

#[inline(always)]
fn value<T: Lane>(plane: &[T], place: usize) -> T {
    plane.get(place).copied().unwrap_or_default()
}

impl<T: Lane> Flow for Best<'_, '_, T> {
    type Offer = [T; 3];

    #[inline(always)]
    fn has_value(&self, place: usize) -> bool {
        self.best[place] >= T::default()
    }

    #[inline(always)]
    fn turn(&self, place: usize) -> u64 {
        let shortfall = T::LARGEST - (self.best[place] | self.tucked);
        (shortfall.into() << 32 | value(self.steps, place).into()) as u64
    }

    #[inline(always)]
    fn offer(&self, place: usize) -> [T; 3] {
        let steps = value(self.steps, place).min(T::LARGEST - T::wrap(1)) + T::wrap(1);
        [self.best[place], steps, value(self.winners, place)]
    }

    #[inline(always)]
    fn improves(&self, place: usize, [best, steps, winners]: [T; 3]) -> bool {
        let own = self.best[place];
        let adds = || {
            steps < value(self.steps, place)
                || best & !own | winners & !value(self.winners, place) != T::default()
        };
        best > own | self.tucked
            || best | self.tucked == own | self.tucked && adds() && best != T::LARGEST
    }

    #[inline(always)]
    fn accept(&mut self, place: usize, [best, steps, winners]: [T; 3]) {
        let is_better = best > self.best[place] | self.tucked;
        self.best[place] = if is_better { best } else { best | self.best[place] };
        if let Some(own) = self.steps.get_mut(place) {
            *own = if is_better { steps } else { steps.min(*own) };
        }
        if let Some(own) = self.winners.get_mut(place) {
            *own = if is_better { winners } else { winners | *own };
        }
        if is_better {
            self.later.iter_mut().for_each(|plane| plane[place] = T::default());
        }
    }
}
