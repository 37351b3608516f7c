//! Answers from a puzzle's formulas, with no search.

use crate::error::{Error, Result};
use crate::expr::{Claim, Value};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::Puzzle;

/// What a claim such as `best == N - m` says of one forest. It is as true as the claim.
#[derive(Clone, Debug)]
pub struct FormulaValue<'p> {
    /// The measure that the claim gives.
    pub measure: Measure,
    /// The claim.
    pub claim: &'p Claim,
    /// A number, or `never`.
    pub value: Value,
}

/// The value of each measure that the puzzle has a formula for.
///
/// # Errors
/// The puzzle has no formula, two of them disagree, or one has no value at this forest.
pub fn by_formula<'p>(puzzle: &'p Puzzle, forest: &Forest) -> Result<Vec<FormulaValue<'p>>> {
    let mut values: Vec<FormulaValue> = Vec::new();
    for claim in puzzle.claims() {
        let Some((measure, formula)) = claim.formula() else { continue };
        let value = formula.evaluate(forest, &Fate::Unknown)?;
        match values.iter().find(|earlier| earlier.measure == measure) {
            None => values.push(FormulaValue { measure, claim, value }),
            Some(earlier) if earlier.value == value => {}
            Some(earlier) => {
                let (first, second) = (earlier.claim.name(), claim.name());
                return Err(Error::Input(format!(
                    "the claims {first} and {second} disagree at {forest}: {} and {value}",
                    earlier.value
                )));
            }
        }
    }
    if values.is_empty() {
        let message = "has no claim of the shape `best == EXPR` or `steps == EXPR`";
        return Err(Error::Input(format!("the puzzle {} {message}", puzzle.name())));
    }
    Ok(values)
}
