//! The odds of `solve` as text and as JSON. Outcomes may be very many, so each is written in turn.

use std::fmt::{self, Display};

use magic_forest::{Explored, Forest, Incomplete, Odds, Real, Result};
use num_rational::BigRational;
use serde_json::{Map, Value, json};

/// Stands in JSON for a number that is too small for its readers, and is an upper bound on it.
const SMALLEST_IN_JSON: f64 = 1e-307;

pub struct Chance {
    pub value: Real,
    fraction: Option<BigRational>,
}

pub fn find(explored: &Explored, exact: bool) -> Result<Result<Odds<Chance>, Incomplete>> {
    let from_fraction =
        |fraction| Chance { value: Real::from(&fraction), fraction: Some(fraction) };
    Ok(if exact {
        explored.odds()?.map(|odds| odds.map(from_fraction))
    } else {
        explored.odds()?.map(|odds| odds.map(|value| Chance { value, fraction: None }))
    })
}

impl Chance {
    /// Puts the number under `key`, and any fraction under `exact_key`.
    pub fn put(&self, object: &mut Map<String, Value>, key: &str, exact_key: &str) {
        match self.value.to_f64().filter(|&number| number == 0.0 || number >= SMALLEST_IN_JSON) {
            // The nearest float to a fraction is right in all its digits.
            Some(nearest) if self.fraction.is_some() => object.insert(key.into(), json!(nearest)),
            Some(_) => object.insert(key.into(), json!(self.value)),
            None => {
                object.insert(key.into(), json!(SMALLEST_IN_JSON));
                object.insert(format!("{key}_log10"), json!(self.value.log10()))
            }
        };
        if let Some(fraction) = &self.fraction {
            object.insert(exact_key.into(), json!(fraction.to_string()));
        }
    }
}

pub fn outcome((forest, chance): &(Forest, Chance)) -> Map<String, Value> {
    let mut object = Map::from_iter([("forest".into(), json!(forest))]);
    chance.put(&mut object, "probability", "exact");
    object
}

impl Display for Chance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Each short form is used while the error is far below its last digit.
        const MOST_FOR_EIGHT_PLACES: f64 = 1e-10;
        const MOST_FOR_SIX_DIGITS: f64 = 1e-8;
        let size = self.value.size();
        let error = self.value.error();
        match (&self.fraction, size.to_f64()) {
            (Some(fraction), _) => f.pad(&fraction.to_string()),
            (None, Some(0.0)) => f.pad("0"),
            (None, Some(number @ 1e-4..)) if error.log10() < MOST_FOR_EIGHT_PLACES.log10() => {
                f.pad(&format!("{number:.8}"))
            }
            (None, None | Some(..1e-4)) if (error / size).log10() < MOST_FOR_SIX_DIGITS.log10() => {
                f.pad(&format!("{size:.5e}"))
            }
            (None, _) => self.value.fmt(f),
        }
    }
}
