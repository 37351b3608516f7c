//! Numbers as people type them: `17`, `0.25`, `1e-3` and `10^18`. They are read as exact fractions.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::error::{Error, Result};
use crate::forest::Forest;

/// The limit on digits and exponents. It is past any use, and a power this large is still quick.
const MAX_DIGITS: usize = 200;

pub const THOUSANDS: &str = "this comma may separate thousands or two numbers; \
    write one number without it, or two with a space after it";

/// Why a text has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumeralError {
    Malformed,
    PastLimit,
}

/// Reads a whole number from 0 to 10^18, written as `1000`, `1_000`, `1e3`, `10^3` or `2*10^3`.
///
/// ```
/// assert_eq!(magic_forest::parse_count("2.5e3")?, 2500);
/// # Ok::<(), magic_forest::Error>(())
/// ```
///
/// # Errors
/// The text is no such number.
pub fn parse_count(text: &str) -> Result<u64> {
    let plain = text.trim().replace('_', "");
    let magnitude = plain.trim_start_matches(['-', '−', '–']);
    let value = match magnitude.split_once(['*', '×']) {
        Some((left, right)) => exact(left).and_then(|left| Ok(left * exact(right)?)),
        None => exact(magnitude),
    };
    let why = match value {
        Ok(value) if magnitude != plain && value.is_positive() => "it cannot be negative",
        Ok(value) if value.is_integer() => match value.to_u64() {
            Some(count @ ..=Forest::MAX_COUNT) if !has_point_for_thousands(&plain) => {
                return Ok(count);
            }
            Some(..=Forest::MAX_COUNT) => "it is ambiguous; write it without a point",
            _ => "the limit is 10^18",
        },
        Err(NumeralError::PastLimit) => "the limit is 10^18",
        _ => "expected a whole number such as 1000, 1e3 or 10^3",
    };
    Err(Error::Input(why.into()))
}

/// Whether `text` is like `1.000`, which is a thousand in much of the world.
pub fn has_point_for_thousands(text: &str) -> bool {
    text.split_once('.').is_some_and(|(before, after)| is_thousands(before, after))
}

/// Whether the two parts could be one number, with a separator of thousands between them.
pub fn is_thousands(before: &str, after: &str) -> bool {
    let leads = is_digits(before) && before.len() <= 3 && !before.starts_with('0');
    leads && is_digits(after) && after.len() == 3
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The value of a decimal, which may have an exponent or be raised to a power.
pub fn exact(text: &str) -> Result<BigRational, NumeralError> {
    let text = text.strip_prefix('+').unwrap_or(text);
    if let Some((base, exponent)) = text.split_once('^') {
        power(decimal(base)?, exponent)
    } else if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        Ok(decimal(mantissa)? * power(BigInt::from(10).into(), exponent)?)
    } else {
        decimal(text)
    }
}

fn decimal(text: &str) -> Result<BigRational, NumeralError> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{whole}{decimals}");
    if !is_digits(&digits) {
        return Err(NumeralError::Malformed);
    }
    if digits.trim_start_matches('0').len().max(decimals.len()) > MAX_DIGITS {
        return Err(NumeralError::PastLimit);
    }
    let numerator = digits.parse().map_err(|_| NumeralError::Malformed)?;
    Ok(BigRational::new(numerator, BigInt::from(10).pow(decimals.len() as u32)))
}

fn power(base: BigRational, exponent: &str) -> Result<BigRational, NumeralError> {
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if !is_digits(digits) {
        return Err(NumeralError::Malformed);
    }
    match exponent.parse::<i32>() {
        Ok(..=0) if base.is_zero() => Err(NumeralError::Malformed),
        Ok(exponent) if exponent.unsigned_abs() as usize <= MAX_DIGITS => Ok(base.pow(exponent)),
        _ => Err(NumeralError::PastLimit),
    }
}
