//! Lets a test plant a fault in the geometry, to show that a check can fail.

use std::cell::Cell;

use super::Geometry;

thread_local! {
    /// Whether the sweeps that begin on this thread read a wrong forest for one rule.
    pub static WRONG_SHIFT: Cell<bool> = const { Cell::new(false) };
}

/// If that is asked for, sends each move of one rule to the next row, which is one shorter.
pub fn apply(mut geometry: Geometry) -> Geometry {
    if WRONG_SHIFT.get() {
        // Such a rule never leads to the last row, nor to the last column of its row.
        let shift = geometry.shifts.iter_mut().find(|shift| shift.sums[1] == 0);
        shift.expect("some rule keeps the sum of the tail").sums[1] = -1;
    }
    geometry
}
