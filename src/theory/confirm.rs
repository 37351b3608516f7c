//! Looks at one forest without the solver, by a search that is kept short.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::claims::{SMALL_POPULATION, against_class, how_it_fails};
use crate::error::{Error, Fault, Result};
use crate::explore::Search;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::Puzzle;
use crate::settings::{Progress, Settings};

/// A narrow search from more animals than this would stay within memory, and use up the time.
const MOST_POPULATION: u64 = 2_000_000;
const MOST_MEMORY: u64 = 256 << 20;
const MOST_TIME: Duration = Duration::from_secs(5);

/// A claim, or else the invariance of the declared classes.
pub type Goal<'c> = Option<&'c Claim>;

pub enum Finding {
    /// The goal fails at this forest, in this way.
    Fails(Forest, String),
    /// The forest is within reach, and no failure was seen.
    Nothing,
    /// The forest is past the limits of the search, or of 64-bit numbers.
    OutOfReach,
}

pub struct Confirmer<'a> {
    pub puzzle: &'a Puzzle,
    pub settings: &'a Settings,
    /// The time that each search may take.
    pub time_limit: Duration,
}

impl Confirmer<'_> {
    /// Looks at `forest`, and then at those one move away.
    pub fn at_or_after(&self, goal: Goal, forest: &Forest) -> Result<Finding> {
        // A move can lead past the largest forest, where a population would wrap.
        let after = self.puzzle.rules().iter().filter_map(|rule| rule.apply(forest));
        let after: Result<Vec<Forest>> =
            after.map(|next| self.puzzle.forest(next.to_vec())).collect();
        // The classes are compared across each move, so every move must lead to a forest.
        if goal.is_none() && after.is_err() {
            return Ok(Finding::OutOfReach);
        }
        let here = self.at(goal, forest)?;
        if matches!(here, Finding::Nothing) {
            for next in after.unwrap_or_default() {
                if let failure @ Finding::Fails(..) = self.at(goal, &next)? {
                    return Ok(failure);
                }
            }
        }
        Ok(here)
    }

    pub fn at(&self, goal: Goal, forest: &Forest) -> Result<Finding> {
        let failure = match goal {
            None => match against_class(self.puzzle, forest) {
                Err(Error::Evaluation { fault, .. }) if fault != Fault::Overflow => {
                    Ok(Some(format!("a class {fault}")))
                }
                evidence => evidence.map(|evidence| evidence.story),
            },
            Some(claim) if claim.condition().measures().is_empty() => {
                how_it_fails(claim, forest, &Fate::Unknown)
            }
            Some(claim) => match self.fate(forest)? {
                Fate::Unknown => return Ok(Finding::OutOfReach),
                fate => how_it_fails(claim, forest, &fate),
            },
        };
        Ok(match failure {
            Ok(Some(how)) => Finding::Fails(forest.clone(), how),
            Err(_overflow) if forest.population() > SMALL_POPULATION => Finding::OutOfReach,
            Ok(None) | Err(_) => Finding::Nothing,
        })
    }

    /// Searches from a forest. Its fate is unknown if the search is refused or reaches a limit.
    fn fate(&self, forest: &Forest) -> Result<Fate> {
        if forest.population() > MOST_POPULATION {
            return Ok(Fate::Unknown);
        }
        let settings = Settings {
            memory: Some(self.settings.memory_limit().min(MOST_MEMORY)),
            progress: Progress::default(),
            ..self.settings.clone()
        };
        let solution = std::thread::scope(|scope| {
            // The timer thread ends when `_running` is dropped, after the search.
            let (_running, ended) = mpsc::channel::<()>();
            let progress = &settings.progress;
            let started = Instant::now();
            scope.spawn(move || {
                let tick = Duration::from_millis(20);
                while ended.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
                    let is_cancelled = self.settings.progress.check().is_err();
                    if is_cancelled || started.elapsed() > self.time_limit.min(MOST_TIME) {
                        progress.cancel();
                    }
                }
            });
            Search::new(self.puzzle, forest).with(&settings).solve()
        });
        self.settings.progress.check()?;
        Ok(solution.map_or(Fate::Unknown, |solution| solution.fate))
    }
}
