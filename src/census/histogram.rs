//! How many forests have each class and value, where values come one by one.

use crate::expr::Input;
use crate::lanes::{Lane, Vectors, dispatch};

/// It grows with the values that it meets.
pub struct Histogram {
    vectors: Vectors,
    classes: usize,
    /// How many cells there may be.
    budget: usize,
    cells: Vec<u64>,
    /// The cells that were added to, for as long as going through them beats going through all.
    touched: Option<Vec<usize>>,
    /// The cell of each forest of a block.
    block: Vec<u32>,
}

impl Histogram {
    pub fn new(classes: usize, bytes: usize, vectors: Vectors) -> Self {
        // The cells may be copied as they grow, and a quarter of them listed as touched.
        let budget = (bytes / size_of::<u64>() / 3).min(u32::MAX as usize);
        Self {
            vectors,
            classes,
            budget,
            cells: Vec::new(),
            touched: Some(Vec::new()),
            block: Vec::new(),
        }
    }

    fn cell(&self, class: usize, value: i64) -> usize {
        (value - Input::UNKNOWN) as usize * self.classes + class
    }

    fn make_room(&mut self, last: usize, cells: impl ExactSizeIterator<Item = usize>) {
        self.cells.resize(self.cells.len().max(last + 1), 0);
        self.touched.take_if(|touched| 4 * (touched.len() + cells.len()) > self.cells.len());
        if let Some(touched) = &mut self.touched {
            touched.extend(cells);
        }
    }

    /// Counts a block, unless it has a value that there is no memory for. Says whether it did.
    pub fn add_block<T: Lane>(&mut self, classes: &[T], values: &[T]) -> bool {
        dispatch!(self.vectors, _simd => self.add_each(classes, values))
    }

    #[inline(always)]
    fn add_each<T: Lane>(&mut self, classes: &[T], values: &[T]) -> bool {
        let mut largest = T::default();
        for &value in values {
            largest = largest.max(value);
        }
        let largest = largest.into();
        if (largest - Input::UNKNOWN) as usize >= self.budget / self.classes {
            return false;
        }
        let last = self.cell(self.classes - 1, largest);
        let mut cells = std::mem::take(&mut self.block);
        cells.resize(values.len(), 0);
        for ((cell, &class), &value) in cells.iter_mut().zip(classes).zip(values) {
            *cell =
                (value.into() - Input::UNKNOWN) as u32 * self.classes as u32 + class.into() as u32;
        }
        self.make_room(last, cells.iter().map(|&cell| cell as usize));
        // Neighbours often share a cell, and would wait for each other; distant forests seldom do.
        let quarter = cells.len() / 4;
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| &cells[at * quarter..][..quarter]);
        let counts = self.cells.as_mut_slice();
        for at in 0..quarter {
            for cell in [a[at], b[at], c[at], d[at]] {
                counts[cell as usize] += 1;
            }
        }
        cells[4 * quarter..].iter().for_each(|&cell| counts[cell as usize] += 1);
        self.block = cells;
        true
    }

    /// Takes out each class and value, and hands it to `visit` with its number of forests.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(usize, i64, u64)) {
        let mut take = |class, row: usize, count: &mut u64| {
            if *count > 0 {
                visit(class, row as i64 + Input::UNKNOWN, std::mem::take(count));
            }
        };
        if let Some(touched) = self.touched.replace(Vec::new()) {
            for cell in touched {
                take(cell % self.classes, cell / self.classes, &mut self.cells[cell]);
            }
            return;
        }
        for (row, counts) in self.cells.chunks_mut(self.classes).enumerate() {
            counts.iter_mut().enumerate().for_each(|(class, count)| take(class, row, count));
        }
    }
}
