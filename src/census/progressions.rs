//! Splits a block's values into arithmetic progressions, which are counted whole.
//!
//! Along a row, the measures of forests that lie some stride apart mostly rise or fall evenly.
//! Vector comparisons find where they do not. Every value is looked at, so the stride that is
//! chosen affects only the time.

use fearless_simd::prelude::*;

use crate::expr::BLOCK;
use crate::lanes::{Lane, Mask, Vector, Vectors, dispatch, load, ramp, store};

/// How many places are compared at a time.
const WORD: usize = 64;
const WORDS: usize = BLOCK / WORD;
const LARGEST_STRIDE: usize = 24;
/// A break costs as much as counting so many values one by one.
const VALUES_PER_BREAK: usize = 16;
/// The stride is chosen anew after so many breaks, which cost far more than the choice.
const PATIENCE: usize = 30_000;
/// After so many blocks in a row that were not split, only one in so many is tried.
const MISSES: usize = 8;

/// So many values, from the least upwards. Those that stand for fates never rise.
#[derive(Clone, Copy, Debug)]
pub struct Progression {
    pub least: i64,
    pub step: u64,
    pub len: u64,
}

impl Progression {
    #[inline(always)]
    pub fn constant(value: i64, len: u64) -> Self {
        Self { least: value, step: 0, len }
    }

    #[inline(always)]
    pub fn greatest(self) -> i64 {
        self.least + (self.step * (self.len - 1)) as i64
    }

    pub fn iter(self) -> impl Iterator<Item = i64> {
        (0..self.len).map(move |at| self.least + (at * self.step) as i64)
    }
}

pub struct Splitter {
    vectors: Vectors,
    stride: usize,
    patience: usize,
    /// How many blocks in a row have not been split.
    misses: usize,
    /// The quotient and the remainder of each place, by the stride.
    turns: Vec<(u16, u16)>,
    /// The places that do not carry on from the two before them.
    breaks: Vec<i16>,
}

impl Splitter {
    pub fn new(vectors: Vectors) -> Self {
        Self { vectors, stride: 0, patience: 0, misses: 0, turns: Vec::new(), breaks: Vec::new() }
    }

    /// Hands `visit` sets of forests that together are the block. In each, the class is constant
    /// and every column is a progression. Where they would be too small to pay, it does nothing,
    /// and says so.
    #[inline(always)]
    pub fn split<T: Lane, const COLUMNS: usize>(
        &mut self,
        classes: &[T],
        columns: [&[T]; COLUMNS],
        mut visit: impl FnMut(usize, [Progression; COLUMNS]),
    ) -> bool {
        let len = classes.len();
        if len < 2 * LARGEST_STRIDE + WORD {
            return false;
        }
        if self.patience == 0 {
            self.choose_stride(classes, columns);
        }
        let (stride, most) = (self.stride, len * COLUMNS / VALUES_PER_BREAK);
        let is_tried = self.misses < MISSES || self.misses.is_multiple_of(MISSES);
        let breaks = is_tried.then(|| self.find_breaks(classes, columns, stride, most)).flatten();
        self.misses = if breaks.is_some() { 0 } else { self.misses + 1 };
        if !is_tried {
            return false;
        }
        self.patience = self.patience.saturating_sub(breaks.unwrap_or(most));
        let Some(breaks) = breaks else { return false };
        // Each remainder has a progression open, and a break ends it before the break's place.
        self.breaks[breaks..]
            .iter_mut()
            .zip(len..len + stride)
            .for_each(|(own, place)| *own = place as i16);
        let mut starts: [u16; LARGEST_STRIDE] = std::array::from_fn(|remainder| remainder as u16);
        for end in self.breaks[..breaks + stride].iter().map(|&place| place as usize) {
            let (turn, remainder) = self.turns[end];
            let start = usize::from(starts[usize::from(remainder)]);
            let count = u64::from(turn - self.turns[start].0);
            // Any two values are a progression.
            if count == 1 && classes.get(end) == Some(&classes[start]) {
                continue;
            }
            starts[usize::from(remainder)] = end as u16;
            let (class, last) = (classes[start].into() as usize, end - stride);
            let mut progressions = [Progression::constant(0, count); COLUMNS];
            for (values, column) in progressions.iter_mut().zip(columns) {
                let (first, second): (i64, i64) =
                    (column[start].into(), column[last.min(start + stride)].into());
                (values.least, values.step) =
                    (first.min(column[last].into()), first.abs_diff(second));
            }
            if progressions.iter().all(|values| values.least >= 0 || values.step == 0) {
                visit(class, progressions);
            } else {
                for place in (start..end).step_by(stride) {
                    visit(
                        class,
                        columns.map(|column| Progression::constant(column[place].into(), 1)),
                    );
                }
            }
        }
        true
    }

    #[cold]
    fn choose_stride<T: Lane, const COLUMNS: usize>(
        &mut self,
        classes: &[T],
        columns: [&[T]; COLUMNS],
    ) {
        let (mut fewest, mut best) = (classes.len() * COLUMNS / VALUES_PER_BREAK, 1);
        for stride in 1..=LARGEST_STRIDE {
            if let Some(breaks) = self.find_breaks(classes, columns, stride, fewest) {
                (fewest, best) = (breaks, stride);
            }
        }
        if std::mem::replace(&mut self.stride, best) != best {
            let turn = |place| ((place / best) as u16, (place % best) as u16);
            self.turns = (0..BLOCK + best).map(turn).collect();
        }
        self.patience = PATIENCE;
    }

    /// Lists the breaks and gives their number, if that is `below` some other.
    #[inline(never)]
    fn find_breaks<T: Lane, const COLUMNS: usize>(
        &mut self,
        classes: &[T],
        columns: [&[T]; COLUMNS],
        stride: usize,
        below: usize,
    ) -> Option<usize> {
        self.breaks.resize(BLOCK, 0);
        self.breaks.iter_mut().zip(stride..2 * stride).for_each(|(own, place)| *own = place as i16);
        let breaks = &mut self.breaks;
        dispatch!(self.vectors, simd => list_breaks(simd, classes, columns, stride, below, breaks))
    }
}

#[inline(always)]
fn list_breaks<T: Lane, S: Simd, const COLUMNS: usize>(
    simd: S,
    classes: &[T],
    columns: [&[T]; COLUMNS],
    stride: usize,
    below: usize,
    breaks: &mut [i16],
) -> Option<usize> {
    // Bit 0 is for the first place that has two before it.
    let (mut changes, mut bends) = ([0_u64; WORDS], [0_u64; WORDS]);
    let (before, class) = (&classes[stride..], &classes[2 * stride..]);
    mark_bends(simd, [class, before, class], &mut changes);
    for column in columns {
        mark_bends(simd, [column, &column[stride..], &column[2 * stride..]], &mut bends);
    }
    // A bend shows at two places in turn. The second only gives the next progression its step.
    let (mut odd, mut bits, mut total) = ([u64::MAX; WORDS + 1], [0; WORDS], stride);
    for word in 0..WORDS {
        odd[word + 1] = changes[word] | bends[word];
    }
    for word in 0..WORDS {
        let earlier = |by: usize| odd[word + 1] << by | odd[word] >> (WORD - by);
        bits[word] = changes[word] | bends[word] & (!earlier(stride) | earlier(2 * stride));
        total += bits[word].count_ones() as usize;
    }
    if total >= below {
        return None;
    }
    let mut busy =
        (0..).zip(bits).fold(0_u64, |busy, (word, bits)| busy | u64::from(bits != 0) << word);
    let mut listed = stride;
    while busy != 0 {
        let word = busy.trailing_zeros() as usize;
        busy &= busy - 1;
        for lane in (0..WORD).step_by(Vector::<i16, S>::LEN) {
            let bits = bits[word] >> lane & u64::MAX >> (WORD - Vector::<i16, S>::LEN);
            let places = ramp::<i16, S>(simd) + (2 * stride + word * WORD + lane) as i16;
            store::<i16, S>(
                places.compress(Mask::<i16, S>::from_bitmask(simd, bits)),
                &mut breaks[listed..],
            );
            listed += bits.count_ones() as usize;
        }
    }
    Some(total)
}

/// Sets a bit for each place of `third` at which the three do not rise evenly.
#[inline(always)]
fn mark_bends<T: Lane, S: Simd>(
    simd: S,
    [first, second, third]: [&[T]; 3],
    bits: &mut [u64; WORDS],
) {
    #[inline(always)]
    fn word<T: Lane, S: Simd>(simd: S, first: &[T], second: &[T], third: &[T]) -> u64 {
        let mut bits = 0;
        for lane in (0..WORD).step_by(Vector::<T, S>::LEN) {
            let middle = load(simd, &second[lane..]);
            let rises = [middle - load(simd, &first[lane..]), load(simd, &third[lane..]) - middle];
            bits |= rises[0].simd_ne(rises[1]).to_bitmask() << lane;
        }
        bits
    }
    let (firsts, seconds) = (first.as_chunks::<WORD>().0, second.as_chunks::<WORD>().0);
    let (thirds, rest) = third.as_chunks::<WORD>();
    for (((first, second), third), bits) in firsts.iter().zip(seconds).zip(thirds).zip(&mut *bits) {
        *bits |= word(simd, first, second, third);
    }
    if !rest.is_empty() {
        let last = third.len() - WORD;
        bits[thirds.len()] |=
            word(simd, &first[last..], &second[last..], &third[last..]) >> (WORD - rest.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_progressions_of_a_block_hold_each_of_its_values_once() {
        let (mut random, mut splitter, mut split) =
            (fastrand::Rng::with_seed(1), Splitter::new(Vectors::widest()), 0);
        for _ in 0..600 {
            let (len, period) = (random.usize(1..=BLOCK), random.usize(1..5));
            let (mut classes, mut values) = (Vec::<i16>::new(), Vec::<i16>::new());
            while values.len() < len {
                let lines =
                    [0; 4].map(|_| (random.i16(0..3), random.i16(-2..40), random.i16(-1..3)));
                for at in 0..random.usize(1..600) {
                    let (class, first, step) = lines[at % period];
                    classes.push(class);
                    values.push((first + step * (at / period) as i16).max(-2));
                }
            }
            let mut found = Vec::new();
            splitter.patience *= random.usize(..2);
            if splitter.split(&classes[..len], [&values[..len]], |class, [values]| {
                assert!(values.least >= 0 || values.step == 0);
                found.extend(
                    (0..values.len).map(|at| (class, values.least + (at * values.step) as i64)),
                );
            }) {
                let all = classes.iter().zip(&values).take(len);
                let mut all: Vec<_> =
                    all.map(|(&class, &value)| (class as usize, i64::from(value))).collect();
                all.sort_unstable();
                found.sort_unstable();
                assert_eq!(found, all);
                split += 1;
            }
        }
        assert!(split > 200);
    }
}
