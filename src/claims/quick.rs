//! Tries a claim where that is quick: on the smallest forests, or at one forest.
//!
//! A claim is about unbounded integers here, so a forest where it overflows is passed over. A forest
//! where it has no value for another reason is a failure.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::evidence::Failing;
use crate::error::{Error, Fault, Result};
use crate::explore::{Query, Sweep};
use crate::expr::{Claim, Oracle, Value};
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::space;

const MOST_FORESTS: f64 = 200_000.0;
/// The largest bound of a quick sweep, however few the species.
pub const SMALL_POPULATION: u64 = 3_000;

/// What the smallest forests say of a claim.
#[derive(Clone, Debug, Default)]
pub struct QuickCheck {
    /// The bound of the sweep.
    pub max: u64,
    /// On how many forests the claim could be tried.
    pub checked: u64,
    /// The smallest forest where it fails.
    pub counterexample: Option<Forest>,
}

/// Runs `job` on a sweep of the smallest forests, or of fewer if memory is short.
pub fn on_small_forests<T>(
    puzzle: &Puzzle,
    settings: &Settings,
    job: impl Fn(&Sweep, u64) -> Result<T>,
) -> Result<T> {
    let mut max = space::bound_for(puzzle.species().len(), MOST_FORESTS, SMALL_POPULATION);
    loop {
        match job(&Sweep::new(puzzle, max).with(settings), max) {
            Err(Error::TooLarge { .. }) if max > 0 => max /= 2,
            result => return result,
        }
    }
}

pub fn quick_check(puzzle: &Puzzle, claim: &Claim, settings: &Settings) -> Result<QuickCheck> {
    on_small_forests(puzzle, settings, |sweep, max| match sweep.check_claim(claim) {
        Ok(check) => {
            // There are no more of them than `MOST_FORESTS`.
            let checked = check.checked as u64;
            Ok(QuickCheck { max, checked, counterexample: check.counterexample })
        }
        // A check stops at the first forest without a value, and forgets the failures before it.
        Err(Error::Evaluation { .. }) => one_by_one(sweep, max, claim),
        Err(error) => Err(error),
    })
}

fn one_by_one(sweep: &Sweep, max: u64, claim: &Claim) -> Result<QuickCheck> {
    let query = Query::of_claim(claim);
    let mut check = QuickCheck { max, ..QuickCheck::default() };
    sweep.plan(&query)?.run(|layer| {
        for place in 0..layer.len {
            let forest = layer.forest(place);
            match try_at(claim, &forest, &layer.oracle(place)) {
                Ok(Trial::Unknown) | Err(_) => {}
                Ok(Trial::Holds) => check.checked += 1,
                Ok(Trial::Fails(_)) => {
                    check.checked += 1;
                    check.counterexample = Some(forest);
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(check)
}

/// What a claim comes to at one forest.
pub enum Trial {
    Holds,
    /// In words such as `best is 3 and N - m is 4`.
    Fails(String),
    /// It depends on a measure that is unknown.
    Unknown,
}

/// Tries a claim at the forest that `oracle` speaks for. The only error is an overflow.
pub fn try_at(claim: &Claim, forest: &Forest, oracle: &Oracle) -> Result<Trial> {
    match claim.condition().evaluate_if_known(forest, oracle) {
        Ok(None) => Ok(Trial::Unknown),
        Ok(Some(Value::Truth(true))) => Ok(Trial::Holds),
        Ok(Some(_)) => {
            let sides = Failing::new(claim, forest, oracle).unwrap_or_default().sides.into_iter();
            let sides = sides.map(|side| format!("{} is {}", side.expression, side.value));
            Ok(Trial::Fails(sides.pad_using(1, |_| "it is false".into()).join(" and ")))
        }
        Err(Error::Evaluation { fault, .. }) if fault != Fault::Overflow => {
            Ok(Trial::Fails(format!("it {fault}")))
        }
        Err(error) => Err(error),
    }
}
