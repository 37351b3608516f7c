//! Tries a claim where that is quick: on the smallest forests, or at one forest.
//!
//! A claim is about unbounded integers here, so a forest where it overflows is passed over. A forest
//! where it has no value for another reason is a failure.

use itertools::Itertools;

use crate::error::{Error, Fault, Result};
use crate::explore::Sweep;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::measures::Fate;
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
            Ok(QuickCheck { max, checked: check.checked, counterexample: check.counterexample })
        }
        // A check stops at the first forest without a value, and forgets the failures before it.
        Err(Error::Evaluation { .. }) => one_by_one(sweep, max, claim),
        Err(error) => Err(error),
    })
}

fn one_by_one(sweep: &Sweep, max: u64, claim: &Claim) -> Result<QuickCheck> {
    let needs_fate = !claim.condition().measures().is_empty();
    let mut check = QuickCheck { max, ..QuickCheck::default() };
    sweep.for_each(|forest, fate| {
        if check.counterexample.is_some() || (needs_fate && *fate == Fate::Unknown) {
            return;
        }
        if let Ok(failure) = how_it_fails(claim, forest, fate) {
            check.checked += 1;
            check.counterexample = failure.map(|_| forest.clone());
        }
    })?;
    Ok(check)
}

/// `best is 3 and N - m is 4`, or nothing if the claim holds. The only error is an overflow.
pub fn how_it_fails(claim: &Claim, forest: &Forest, fate: &Fate) -> Result<Option<String>> {
    match claim.condition().holds(forest, fate) {
        Ok(true) => Ok(None),
        Ok(false) => {
            let sides = claim.sides(forest, fate).unwrap_or_default().into_iter();
            let sides = sides.filter(|(side, value)| side.to_string() != value.to_string());
            let sides = sides.map(|(side, value)| format!("{side} is {value}"));
            Ok(Some(sides.pad_using(1, |_| "it is false".into()).join(" and ")))
        }
        Err(Error::Evaluation { fault, .. }) if fault != Fault::Overflow => {
            Ok(Some(format!("it {fault}")))
        }
        Err(error) => Err(error),
    }
}
