//! The [`Prover`]: a puzzle, with the solver and the settings that its proofs use.

use super::confirm::Confirmer;
use super::solver::Solver;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// Proves claims for every population, with Z3.
///
/// ```no_run
/// use magic_forest::{ProofVerdict, Prover, Puzzle, Solver};
///
/// let puzzle = Puzzle::load("classic")?;
/// let proof = Prover::new(&puzzle, Solver::default()).prove(&puzzle.claim("best == N - m")?)?;
/// assert_eq!(proof.verdict, ProofVerdict::Proved);
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prover<'p> {
    pub(super) puzzle: &'p Puzzle,
    pub(super) solver: Solver,
    pub(super) settings: Settings,
}

impl<'p> Prover<'p> {
    /// A prover that runs `solver`.
    pub fn new(puzzle: &'p Puzzle, solver: Solver) -> Self {
        Self { puzzle, solver, settings: Settings::default() }
    }

    /// The same prover, with its searches run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    pub(super) fn confirmer(&self) -> Confirmer<'_> {
        Confirmer {
            puzzle: self.puzzle,
            settings: &self.settings,
            time_limit: self.solver.time_limit,
        }
    }
}
