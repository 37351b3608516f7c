//! How many forests have each class and value, where values come as progressions.

use super::progressions::Progression;

/// A progression with a step below this costs two entries, however long it is.
const STEPS: usize = 16;

#[derive(Clone)]
pub struct Ledger {
    classes: usize,
    /// How many values each class has room for. It grows with those that come.
    room: usize,
    /// At 0, the forests of each class and value. At each other step, how many progressions start
    /// at a value, less how many would have had it next. A page is empty until it is needed.
    pages: [Vec<i64>; STEPS],
}

impl Ledger {
    pub fn new(classes: usize) -> Self {
        Self { classes, room: 0, pages: Default::default() }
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
        if step as usize >= STEPS || step > 0 && len <= 2 {
            let each = (0..len).map(|at| Progression::constant(least + (at * step) as i64, 1));
            return each.for_each(|value| self.add(class, value));
        }
        let needed = least as usize + (step * len) as usize + 1;
        if needed > self.room {
            let room = needed.max(self.room / 4 * 5);
            for page in self.pages.iter_mut().filter(|page| !page.is_empty()) {
                let old = std::mem::replace(page, vec![0; self.classes * room]);
                for (new, old) in page.chunks_mut(room).zip(old.chunks(self.room)) {
                    new[..old.len()].copy_from_slice(old);
                }
            }
            self.room = room;
        }
        self.pages[step as usize].resize(self.classes * self.room, 0);
        self.add(class, values);
    }

    /// Hands `visit` classes and values with numbers of forests, which add up to all that came.
    pub fn close(self, mut visit: impl FnMut(usize, usize, u64)) {
        for (step, mut page) in self.pages.into_iter().enumerate() {
            for (class, counts) in page.chunks_mut(self.room.max(1)).enumerate() {
                for value in 0..counts.len() {
                    if step > 0 && value >= step {
                        counts[value] += counts[value - step];
                    }
                    if counts[value] > 0 {
                        visit(class, value, counts[value] as u64);
                    }
                }
            }
        }
    }
}
