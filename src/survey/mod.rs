//! Many puzzles, a row for each. Results are saved one by one, so a survey can be stopped,
//! resumed, and shared out among machines by any scheduler.

mod entry;
mod overview;
mod row;
mod run;
mod shape;
mod store;

pub use entry::Entry;
pub use row::SurveyRow;
pub use run::{Survey, Surveyed};
pub use shape::Shape;
