//! How many forests have each class and each value of a measure, in pages of neighbouring values.

use std::collections::BTreeMap;

/// How many values share a page.
const PAGE: usize = 64;

/// How many forests have each class and each value of one measure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Distribution {
    /// The counts, by class and by the first value of their page.
    pages: BTreeMap<(usize, u64), Box<[u128; PAGE]>>,
}

impl Distribution {
    /// The memory for one value of one class, with its share of the map.
    pub const BYTES_PER_VALUE: usize = 17;

    pub fn add(&mut self, class: usize, value: u64, forests: u128) {
        let offset = value % PAGE as u64;
        let page = self.pages.entry((class, value - offset)).or_insert_with(|| [0; PAGE].into());
        page[offset as usize] += forests;
    }

    pub fn bytes(&self) -> u64 {
        (self.pages.len() * PAGE * Self::BYTES_PER_VALUE) as u64
    }

    /// Each class and value that some forest has, in order, with the number of those forests.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u64, u128)> {
        self.pages.iter().flat_map(|(&(class, first), page)| {
            let counts = (first..).zip(page.iter().copied());
            counts
                .filter(|&(_, forests)| forests > 0)
                .map(move |(value, forests)| (class, value, forests))
        })
    }
}
