//! A proof of how far an approximate solution is from the true one, however it was found.
//!
//! Write a block's system as A x = r. The inverse of A has no negative entry. So if b bounds the
//! residual |r − A x|, then any y with A y ≥ b bounds the error of x. Such a y comes from solving
//! once more, for b, and is checked by its own residual.
//!
//! Every right-hand side is raised by a tiny floor, which covers all that underflow can lose.

use itertools::izip;

use super::block::Block;
use super::real::ROUNDING;
use super::stop::Stop;

/// The floor, for a system whose values are about 1 or more at their largest.
const FLOOR: f64 = 1e-285;
/// The floor is far below the last digit of a value of this size.
const SMALLEST_TRUSTED: f64 = 1e-245;
/// The share of b by which the second solution may miss it.
const SLACK: f64 = 1.0 / 8.0;

/// Solves a block roughly for a right-hand side, of which it may miss the given share.
pub type Method<'a> = dyn FnMut(&[f64], f64) -> Result<Option<Vec<f64>>, Stop> + 'a;

/// The larger values of a solution, and the most relative error in them.
pub struct Certified {
    values: Vec<f64>,
    pub error: f64,
}

impl Certified {
    /// The value of each state, unless it is too small to be known.
    pub fn values(&self) -> impl Iterator<Item = Option<f64>> {
        self.values.iter().map(|&value| (value >= SMALLEST_TRUSTED).then_some(value))
    }
}

/// Solves a block by `method`, whose residuals may be up to `noise` times the terms of an equation.
/// Gives nothing if the method gives up, or its answer cannot be proved.
pub fn certify(
    block: &Block<f64>,
    mut given: Vec<f64>,
    noise: f64,
    method: &mut Method,
) -> Result<Option<Certified>, Stop> {
    let floor = |state: usize| FLOOR * block.totals[state].max(1.0);
    given.iter_mut().enumerate().for_each(|(state, given)| *given += floor(state));
    let Some(values) = method(&given, 0.0)? else { return Ok(None) };
    let mut bounds = given;
    for (state, bound) in bounds.iter_mut().enumerate() {
        let residual = residual(block, state, *bound, &values);
        // To raise the bound to the noise makes it smooth, and so quicker to solve for.
        let least = noise * block.totals[state] * values[state];
        *bound = residual.size.abs().max(least) + residual.doubt + 2.0 * floor(state);
    }
    let Some(errors) = method(&bounds, SLACK)? else { return Ok(None) };
    let mut error = 0.0_f64;
    let mut most_missed = 0.0_f64;
    for (state, &bound, &value) in izip!(0.., &bounds, &values) {
        let residual = residual(block, state, bound, &errors);
        let missed = (residual.size + residual.doubt) / bound;
        // An overflow anywhere has left this infinite, or not a number.
        if !missed.is_finite() || missed > 4.0 * SLACK {
            return Ok(None);
        }
        most_missed = most_missed.max(missed);
        if value >= SMALLEST_TRUSTED {
            error = error.max(errors[state] / value);
        }
    }
    // The spare hundredth covers the rounding of the bounds themselves, and that of adding the floor.
    let error = 1.01 * error / (1.0 - most_missed) + ROUNDING;
    Ok((error < 0.5).then(|| Certified { values, error: error / (1.0 - error) }))
}

/// The right side of an equation less its left side.
pub struct Residual {
    pub size: f64,
    /// How far that may be from its value with the true weights.
    doubt: f64,
}

/// Sums with twice the digits of an `f64` (Ogita, Rump and Oishi, 2005), since nearly all cancel.
pub fn residual(block: &Block<f64>, state: usize, given: f64, values: &[f64]) -> Residual {
    let mut sum = given;
    let mut lost = 0.0;
    let mut magnitude = given;
    let mut terms = 1.0;
    let mut add = |weight: f64, value: f64| {
        let product = weight * value;
        let next = sum + product;
        let added = next - sum;
        lost += weight.mul_add(value, -product) + ((sum - (next - added)) + (product - added));
        sum = next;
        magnitude += product.abs();
        terms += 1.0;
    };
    block.terms().row(state).for_each(|(other, &weight)| add(weight, values[other]));
    add(-block.totals[state], values[state]);
    let size = sum + lost;
    let relative = 1.01 * block.weight_error + (terms * ROUNDING).powi(2);
    Residual { size, doubt: relative * magnitude + ROUNDING * size.abs() }
}
