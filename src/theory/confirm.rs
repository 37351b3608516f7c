//! Looks at one forest without the solver, by a search that is kept short.

use std::time::Duration;

use super::timer;
use crate::claims::{SMALL_POPULATION, Trial, against_class, try_at};
use crate::error::{Error, Fault, Result};
use crate::explore::{Query, oracle};
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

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
            Some(claim) => match self.try_claim(claim, forest)? {
                Ok(Trial::Unknown) => return Ok(Finding::OutOfReach),
                Ok(Trial::Holds) => Ok(None),
                Ok(Trial::Fails(how)) => Ok(Some(how)),
                Err(overflow) => Err(overflow),
            },
        };
        Ok(match failure {
            Ok(Some(how)) => Finding::Fails(forest.clone(), how),
            Err(_overflow) if forest.population() > SMALL_POPULATION => Finding::OutOfReach,
            Ok(None) | Err(_) => Finding::Nothing,
        })
    }

    /// Tries a claim by a search from a forest. It is unknown if the search is refused or reaches
    /// a limit. The inner error is an overflow.
    fn try_claim(&self, claim: &Claim, forest: &Forest) -> Result<Result<Trial>> {
        let measures = claim.condition().measures();
        if !measures.is_empty() && forest.population() > MOST_POPULATION {
            return Ok(Ok(Trial::Unknown));
        }
        let memory = Some(self.settings.memory_limit().min(MOST_MEMORY));
        let settings = Settings { memory, ..self.settings.clone() };
        timer::within(&settings, self.time_limit.min(MOST_TIME), |settings| {
            let searched = oracle(self.puzzle, forest, &Query::of_claim(claim), settings);
            searched.map_or(Ok(Trial::Unknown), |oracle| try_at(claim, forest, &oracle))
        })
    }
}
