//! The odds of `solve` as text and as JSON. Outcomes may be very many, so each is written in turn.

use std::fmt::{self, Display};

use magic_forest::{Explored, Forest, Incomplete, Odds, Result, WideFloat};
use num_rational::BigRational;
use serde_json::{Map, Value, json};

/// Stands in JSON for a number that is too small for its readers, and is an upper bound on it.
const SMALLEST_IN_JSON: f64 = 1e-307;

pub struct Chance {
    pub size: WideFloat,
    fraction: Option<BigRational>,
}

pub fn find(explored: &Explored, exact: bool) -> Result<Result<Odds<Chance>, Incomplete>> {
    let from_fraction =
        |fraction| Chance { size: WideFloat::from_ratio(&fraction), fraction: Some(fraction) };
    Ok(if exact {
        explored.odds()?.map(|odds| odds.map(from_fraction))
    } else {
        explored.odds()?.map(|odds| odds.map(|size| Chance { size, fraction: None }))
    })
}

impl Chance {
    /// Puts the number under `key`, and any fraction under `exact_key`.
    pub fn put(&self, object: &mut Map<String, Value>, key: &str, exact_key: &str) {
        let readable =
            self.size.to_f64().filter(|&number| number == 0.0 || number >= SMALLEST_IN_JSON);
        object.insert(key.into(), json!(readable.unwrap_or(SMALLEST_IN_JSON)));
        if readable.is_none() {
            object.insert(format!("{key}_log10"), json!(self.size.log10()));
        }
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
        match (&self.fraction, self.size.to_f64()) {
            (Some(fraction), _) => f.pad(&fraction.to_string()),
            (None, Some(0.0)) => f.pad("0"),
            (None, Some(number @ 1e-4..)) => f.pad(&format!("{number:.8}")),
            (None, _) => f.pad(&format!("{:.5e}", self.size)),
        }
    }
}
