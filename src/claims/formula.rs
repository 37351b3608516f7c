//! Answers from a puzzle's formulas, for a forest that is not searched.
//!
//! A formula is only a claim. So it is first tried on the smallest forests, and its value is then
//! held against what the rules allow.

use itertools::Itertools;
use num_integer::Integer;

use super::quick::{Trial, quick_check, try_at};
use crate::error::{Error, Result};
use crate::explore::{Query, oracle};
use crate::expr::{Claim, Value};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::Puzzle;
use crate::settings::Settings;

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

/// A puzzle's formulas, which answer for any forest once they have been checked.
///
/// ```
/// use magic_forest::{Formulas, Puzzle, Value};
///
/// let puzzle = Puzzle::load("classic")?;
/// let formulas = Formulas::new(&puzzle).check()?;
/// assert_eq!(formulas.at(&puzzle.forest([17, 55, 6])?)?[0].value, Value::Number(23));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formulas<'p> {
    puzzle: &'p Puzzle,
    settings: Settings,
}

/// A puzzle's formulas, none of which fails on the smallest forests.
#[derive(Clone, Debug)]
pub struct CheckedFormulas<'p> {
    puzzle: &'p Puzzle,
    checked_max: u64,
    checked: u64,
}

impl<'p> Formulas<'p> {
    /// The puzzle's claims of a shape such as `best == EXPR`.
    pub fn new(puzzle: &'p Puzzle) -> Self {
        Self { puzzle, settings: Settings::default() }
    }

    /// The same job, run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    /// Tries each formula of the puzzle on up to 200,000 of the smallest forests.
    ///
    /// # Errors
    /// The puzzle has no formula, one of them is false, or the job was cancelled.
    pub fn check(&self) -> Result<CheckedFormulas<'p>> {
        let Self { puzzle, settings } = self;
        let mut checks = Vec::new();
        for claim in puzzle.claims().iter().filter(|claim| claim.formula().is_some()) {
            let check = quick_check(puzzle, claim, settings)?;
            if let Some(forest) = &check.counterexample {
                let oracle = oracle(puzzle, forest, &Query::of_claim(claim), settings)?;
                let how = match try_at(claim, forest, &oracle)? {
                    Trial::Fails(how) => format!(", where {how}"),
                    Trial::Holds | Trial::Unknown => String::new(),
                };
                let name = claim.name();
                return Err(Error::Input(format!("the claim {name} is false at {forest}{how}")));
            }
            checks.push(check);
        }
        let Some(least) = checks.iter().min_by_key(|check| check.checked) else {
            let message = "has no claim of the shape `best == EXPR` or `steps == EXPR`";
            return Err(Error::Input(format!("the puzzle {} {message}", puzzle.name())));
        };
        Ok(CheckedFormulas { puzzle, checked_max: least.max, checked: least.checked })
    }
}

impl<'p> CheckedFormulas<'p> {
    /// The population up to which the formulas were tried.
    pub fn checked_max(&self) -> u64 {
        self.checked_max
    }

    /// On how many forests each was tried, at least. Those of unknown fate do not count.
    pub fn checked(&self) -> u64 {
        self.checked
    }

    /// The value of each measure that has a formula.
    ///
    /// # Errors
    /// A formula has no value at this forest or an impossible one, or two contradict each other.
    pub fn at(&self, forest: &Forest) -> Result<Vec<FormulaValue<'p>>> {
        let possible = Possible::new(self.puzzle, forest);
        let mut values: Vec<FormulaValue> = Vec::new();
        for claim in self.puzzle.claims() {
            let Some((measure, formula)) = claim.formula() else { continue };
            let value = formula.evaluate(forest, &Fate::Unknown)?;
            let found = FormulaValue { measure, claim, value };
            if let Some(why) = possible.objection(&found) {
                return Err(Error::Input(format!(
                    "the claim {} is false at {forest}: {} cannot be {value}, since {why}",
                    claim.name(),
                    measure.name()
                )));
            }
            if let Some(earlier) = values.iter().find(|earlier| !possible.agree(earlier, &found)) {
                return Err(Error::Input(format!(
                    "the claims {} and {} disagree at {forest}: {} is {}, and {} is {value}",
                    earlier.claim.name(),
                    claim.name(),
                    earlier.measure.name(),
                    earlier.value,
                    measure.name()
                )));
            }
            if values.iter().all(|earlier| earlier.measure != measure) {
                values.push(found);
            }
        }
        Ok(values)
    }
}

/// What the measures of a forest can be, going by how the rules change the population.
struct Possible {
    population: i128,
    is_stable: bool,
    least_growth: i128,
    most_growth: i128,
    /// The greatest common divisor of the growths.
    stride: i128,
}

impl Possible {
    fn new(puzzle: &Puzzle, forest: &Forest) -> Self {
        let growths = puzzle.rules().iter().map(|rule| i128::from(rule.growth()));
        let (least_growth, most_growth) = growths.clone().minmax().into_option().unwrap_or((0, 0));
        Self {
            population: forest.population().into(),
            is_stable: puzzle.is_stable(forest),
            least_growth,
            most_growth,
            stride: growths.fold(0, |stride, growth| growth.gcd(&stride)),
        }
    }

    /// Why a value is impossible, if it plainly is.
    fn objection(&self, found: &FormulaValue) -> Option<&'static str> {
        let is_steps = found.measure == Measure::Steps;
        let number = number(found.value);
        if self.is_stable {
            let expected = if is_steps { 0 } else { self.population };
            return (number != Some(expected)).then_some("the forest is stable");
        }
        match number {
            None => (self.most_growth < 0).then_some("every move lowers the population"),
            Some(..0) => Some("that is negative"),
            Some(0) if is_steps => Some("the forest is not stable"),
            Some(steps) if is_steps => (self.population + steps * self.most_growth < 0)
                .then_some("the animals would run out"),
            Some(left) => (!self.can_grow_by(left - self.population))
                .then_some("no moves lead to that population"),
        }
    }

    /// Whether one move or more might change the population by so much.
    fn can_grow_by(&self, growth: i128) -> bool {
        let too_high = self.most_growth <= 0 && growth > self.most_growth;
        let too_low = self.least_growth >= 0 && growth < self.least_growth;
        !too_high && !too_low && (self.stride == 0 || growth % self.stride == 0)
    }

    /// Whether both values might be right.
    fn agree(&self, first: &FormulaValue, second: &FormulaValue) -> bool {
        if first.measure > second.measure {
            return self.agree(second, first);
        }
        let Some((a, b)) = number(first.value).zip(number(second.value)) else {
            return first.value == second.value;
        };
        match (first.measure, second.measure) {
            (Measure::Best, Measure::Worst) => a >= b,
            (Measure::Best, Measure::Steps) => {
                (b * self.least_growth..=b * self.most_growth).contains(&(a - self.population))
            }
            (Measure::Worst, Measure::Steps) => a - self.population <= b * self.most_growth,
            _ => a == b,
        }
    }
}

/// A formula's value, unless it is `never`. It is wide enough to be multiplied by a growth.
fn number(value: Value) -> Option<i128> {
    match value {
        Value::Number(number) => Some(number.into()),
        Value::Never | Value::Truth(_) => None,
    }
}
