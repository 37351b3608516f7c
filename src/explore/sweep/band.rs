//! The planes of the layers that are solved together.

use std::ops::Range;

use crate::explore::stages::{Layout, MARGIN};
use crate::lanes::{Buffer, Column};

/// The memory for a band of so many forests.
pub fn bytes(layout: &Layout, forests: f64) -> f64 {
    (forests + 4.0 * MARGIN as f64) * layout.bytes_per_forest() as f64
}

pub struct Band {
    pub populations: Range<usize>,
    /// Each has a margin before its first forest, and one after its last.
    pub planes: Vec<Buffer>,
}

impl Band {
    /// A band with room for so many forests.
    pub fn new(layout: &Layout, forests: usize) -> Self {
        let planes = layout.planes.iter();
        let planes = planes.map(|plane| Buffer::zeros(plane.width, forests + 2 * MARGIN));
        Self { populations: 0..0, planes: planes.collect() }
    }

    pub fn columns(&self) -> Vec<Column<'_>> {
        self.planes.iter().map(Buffer::column).collect()
    }
}
