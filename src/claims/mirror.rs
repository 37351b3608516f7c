//! Symmetric rules give mirror images the same measures, so one forest can speak for its images.
//!
//! Each claim is still tried on every image. That shows only whether all hold, so at the first
//! failure or fault the sweep begins again without the symmetry, to count and to name it.

use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::expr::Claim;
use crate::puzzle::Trend;
use crate::space::Wedge;

/// A smaller sweep is over before the images are set up.
const FEWEST_FORESTS: f64 = 1e6;
const FORESTS_PER_GATE: f64 = 1e3;
/// With a lower mean count too many forests have ties, and those are taken one at a time.
const LEAST_MEAN_COUNT: u64 = 20;

/// Why a sweep stopped early.
#[derive(Debug)]
pub enum Halt {
    Failed(Error),
    /// The symmetry is of no use here.
    Asymmetric,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Sweep<'_> {
    /// Runs `job` on a wedge where that may pay, and else, or if it asks, on all forests.
    pub(crate) fn with_symmetry<T>(
        &self,
        claims: &[Claim],
        mut job: impl FnMut(&Wedge) -> Result<T, Halt>,
    ) -> Result<T> {
        let gates = claims.iter().map(|claim| claim.condition().gates()).sum::<usize>()
            + self.puzzle.class_gates();
        // With raising rules the search itself takes the time, and must not be made twice.
        let may_pay = !self.settings.reference
            && self.puzzle.trend() != Trend::MayRise
            && self.forests() >= FEWEST_FORESTS.max(FORESTS_PER_GATE * gates as f64)
            && self.max >= LEAST_MEAN_COUNT * self.puzzle.species().len() as u64;
        let wedge = may_pay.then(|| Wedge::new(self.puzzle.symmetries()));
        for wedge in wedge.into_iter().chain([Wedge::whole(self.puzzle.species().len())]) {
            match job(&wedge) {
                Ok(done) => return Ok(done),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Asymmetric) => {}
            }
        }
        unreachable!("a job on all forests needs no symmetry")
    }
}
