//! Charts. [`chart`] describes one as rectangles in panels, and [`draw`] alone lays it out.

mod chart;
mod dither;
mod draw;
mod groups;
mod of_census;
mod triangle;

pub use chart::{Chart, PALETTE, Panel};
use chart::{Frame, Patch};
pub use groups::Groups;
pub use of_census::of_report;
pub use triangle::Triangle;
