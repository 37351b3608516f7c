//! Spreads measures backwards along the moves that stay inside a band, where there can be cycles.
//!
//! It is a BFS whose seeds join in order, the largest `best` and then the fewest `steps` first. So
//! a forest's numbers are final when it is first reached, and it is queued again only if one of
//! its sets grows. `worst` wants the opposite order, and gets a BFS of its own.

use std::collections::VecDeque;
use std::ops::Range;

use super::Plan;
use super::band::{BEST, Band, Layout, MARGIN};
use crate::error::{Error, Result};
use crate::lanes::Lane;
use crate::puzzle::Trend;
use crate::settings::Progress;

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
    inlets.flood(&mut Best::new(values, stride, layout), progress)?;
    match layout.worst {
        Some(plane) => inlets.flood(&mut Worst(&mut values[plane * stride..]), progress),
        None => Ok(()),
    }
}

impl Inlets {
    fn new(plan: &Plan, populations: Range<usize>) -> Self {
        let numbering = &plan.numbering;
        let backwards = plan.sweep.rules().map(|rule| numbering.shift(&rule.reversed()));
        let backwards: Vec<_> = backwards.collect();
        let mut rows_before = 0;
        let layers = plan.layers(populations.clone()).map(|(population, places)| {
            rows_before += numbering.rows_in(population);
            (population, places, rows_before - numbering.rows_in(population))
        });
        let layers: Vec<_> = layers.collect();

        let (mut inlets, mut rows) = (Vec::new(), Vec::new());
        for (population, places, _) in &layers {
            let mut walk = numbering.walk(*population, 0..places.len());
            while let Some((row, _)) = walk.next_row() {
                rows.push(((places.start + row.start) as u32, inlets.len()));
                for shift in &backwards {
                    let before = population.wrapping_add_signed(shift.growth());
                    let layer = layers.get(before.wrapping_sub(populations.start));
                    let Some((positions, (_, source, first_row))) =
                        numbering.applies(row, shift).zip(layer)
                    else {
                        continue;
                    };
                    let link = numbering.link(row, shift, positions);
                    let place =
                        (source.start + link.positions.start).wrapping_add_signed(link.offset);
                    let source_row = first_row + numbering.row_after(row, shift);
                    inlets.push(Inlet {
                        first: (places.start + row.start + link.positions.start) as u32,
                        len: link.positions.len() as u32,
                        from: Spot { place: place as u32, row: source_row as u32 },
                    });
                }
            }
        }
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
        const BETWEEN_CHECKS: u32 = 1 << 22;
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

        let mut queue = VecDeque::<Spot>::new();
        for visits in (0..BETWEEN_CHECKS).cycle() {
            let is_due = |&mut (turn, _): &mut (u64, Spot)| {
                queue.front().is_none_or(|next| turn <= flow.turn(next.place as usize))
            };
            let seed = seeds.pop_if(is_due).map(|(_, seed)| seed);
            let Some(spot) = seed.or_else(|| queue.pop_front()) else { break };
            let offer = flow.offer(spot.place as usize);
            for source in self.sources(spot) {
                if flow.improves(source.place as usize, offer) {
                    flow.accept(source.place as usize, offer);
                    queue.push_back(source);
                }
            }
            if visits == 0 {
                progress.advance(0)?;
            }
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

/// Every measure but `worst`. Planes are given by where they start in `values`.
struct Best<'a, T> {
    values: &'a mut [T],
    steps: Option<usize>,
    winners: Vec<usize>,
    can_survive: Vec<usize>,
}

#[derive(Clone, Copy)]
struct BestOffer<T> {
    best: T,
    steps: T,
    from: usize,
}

impl<'a, T: Lane> Best<'a, T> {
    fn new(values: &'a mut [T], stride: usize, layout: &Layout) -> Self {
        let starts = |planes: &Range<usize>| planes.clone().map(|plane| plane * stride).collect();
        let steps = layout.steps.map(|plane| plane * stride);
        Self {
            values,
            steps,
            winners: starts(&layout.winners),
            can_survive: starts(&layout.can_survive),
        }
    }

    #[inline(always)]
    fn steps(&self, place: usize) -> T {
        self.steps.map_or(T::default(), |plane| self.values[plane + place])
    }

    #[inline(always)]
    fn adds_to(&self, set: &[usize], place: usize, from: usize) -> bool {
        set.iter()
            .any(|plane| self.values[plane + from] & !self.values[plane + place] != T::default())
    }
}

impl<T: Lane> Flow for Best<'_, T> {
    type Offer = BestOffer<T>;

    #[inline(always)]
    fn has_value(&self, place: usize) -> bool {
        self.values[BEST + place] >= T::default()
    }

    #[inline(always)]
    fn turn(&self, place: usize) -> u64 {
        let shortfall = T::LARGEST - self.values[BEST + place];
        (shortfall.into() << 32 | self.steps(place).into()) as u64
    }

    #[inline(always)]
    fn offer(&self, from: usize) -> BestOffer<T> {
        let steps = self.steps(from).min(T::LARGEST - T::wrap(1)) + T::wrap(1);
        BestOffer { best: self.values[BEST + from], steps, from }
    }

    #[inline(always)]
    fn improves(&self, place: usize, BestOffer { best, steps, from }: BestOffer<T>) -> bool {
        let own = self.values[BEST + place];
        best > own
            || own != T::LARGEST
                && (best == own
                    && (steps < self.steps(place) || self.adds_to(&self.winners, place, from))
                    || self.adds_to(&self.can_survive, place, from))
    }

    #[inline(always)]
    fn accept(&mut self, place: usize, BestOffer { best, steps, from }: BestOffer<T>) {
        let values = &mut *self.values;
        let own = values[BEST + place];
        if best >= own {
            values[BEST + place] = best;
            if let Some(plane) = self.steps {
                let kept = if best > own { T::LARGEST } else { values[plane + place] };
                values[plane + place] = kept.min(steps);
            }
            for plane in &self.winners {
                let kept = if best > own { T::default() } else { values[plane + place] };
                values[plane + place] = kept | values[plane + from];
            }
        }
        for plane in &self.can_survive {
            values[plane + place] = values[plane + place] | values[plane + from];
        }
    }
}
