//! One thread's count of forests by class and value, where values come as progressions.
//!
//! It keeps a difference array for each step: a progression adds one where it starts, and takes
//! one off where it would go on. What the arrays have no memory for waits in a list.

use super::progressions::Progression;

/// A progression with a step below this costs two entries, however long it is.
const STEPS: usize = 16;

pub struct Differences {
    classes: usize,
    /// How many entries all pages together may have.
    budget: usize,
    /// How many values each class has room for. It grows with those that come.
    room: usize,
    /// At 0, the forests of each class and value. At each other step, how many progressions start
    /// at a value, less how many would have had it next. A page is empty until it is needed.
    pages: [Vec<i64>; STEPS],
    /// The progressions that the pages have no room for, each with its class.
    overflow: Vec<(usize, Progression)>,
}

impl Differences {
    pub fn new(classes: usize, bytes: usize) -> Self {
        let budget = bytes / size_of::<i64>();
        Self { classes, budget, room: 0, pages: Default::default(), overflow: Vec::new() }
    }

    /// No value is negative.
    #[inline(always)]
    pub fn add(&mut self, class: usize, values: Progression) {
        let (step, first) = (values.step as usize, values.least as usize);
        let next = first + step * values.len as usize;
        match self.pages.get_mut(step).filter(|page| next < self.room && !page.is_empty()) {
            Some(page) => {
                page[class * self.room + first] += if step == 0 { values.len as i64 } else { 1 };
                page[class * self.room + next] -= i64::from(step > 0);
            }
            None => self.add_otherwise(class, values),
        }
    }

    #[inline(never)]
    fn add_otherwise(&mut self, class: usize, values: Progression) {
        let Progression { least, step, len } = values;
        let is_worth_a_page = step == 0 || step < STEPS as u64 && len > 2;
        if is_worth_a_page && self.make_room(step as usize, (least as u64 + step * len) as usize) {
            self.add(class, values);
        } else if step == 0 || values.greatest() as usize >= self.room {
            self.overflow.push((class, values));
        } else {
            values.iter().for_each(|value| self.add(class, Progression::constant(value, 1)));
        }
    }

    /// Opens the page of a step as far as the value `last`, if the budget allows.
    fn make_room(&mut self, step: usize, last: usize) -> bool {
        let room = if last < self.room { self.room } else { (last + 1).max(self.room / 4 * 5) };
        let is_open = |at: &usize| *at == step || *at == 0 || !self.pages[*at].is_empty();
        // One more page is in memory while it is copied.
        let pages = (0..STEPS).filter(is_open).count() + 1;
        if room > self.budget / self.classes / pages {
            return false;
        }
        if room > self.room {
            for page in self.pages.iter_mut().filter(|page| !page.is_empty()) {
                let old = std::mem::replace(page, vec![0; self.classes * room]);
                for (new, old) in page.chunks_mut(room).zip(old.chunks(self.room)) {
                    new[..old.len()].copy_from_slice(old);
                }
            }
            self.room = room;
        }
        self.pages[step].resize(self.classes * room, 0);
        true
    }

    pub fn has_overflow(&self) -> bool {
        !self.overflow.is_empty()
    }

    /// Takes out what the pages had no room for, as classes and values with numbers of forests.
    pub fn drain_overflow(&mut self, mut visit: impl FnMut(usize, u64, u64)) {
        for (class, values) in self.overflow.drain(..) {
            match values.step {
                0 => visit(class, values.least as u64, values.len),
                _ => values.iter().for_each(|value| visit(class, value as u64, 1)),
            }
        }
    }

    /// Hands `visit` classes and values with numbers of forests, which add up to all that is left.
    pub fn close(mut self, mut visit: impl FnMut(usize, u64, u64)) {
        self.drain_overflow(&mut visit);
        for (step, mut page) in self.pages.into_iter().enumerate() {
            for (class, counts) in page.chunks_mut(self.room.max(1)).enumerate() {
                for value in 0..counts.len() {
                    if step > 0 && value >= step {
                        counts[value] += counts[value - step];
                    }
                    if counts[value] > 0 {
                        visit(class, value as u64, counts[value] as u64);
                    }
                }
            }
        }
    }
}
