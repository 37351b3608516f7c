//! A weighted sum of a problem's unknowns, which is written out wherever it is used.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_integer::Integer;

pub fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

/// Each unknown is given by its name.
#[derive(Clone, Default)]
pub struct Sum {
    weights: BTreeMap<String, i128>,
    pub constant: i128,
}

impl Sum {
    /// A sum with more terms, or larger numbers, gets a name and is not written out at each use.
    const MOST_TERMS: usize = 32;
    const LIMIT: i128 = 1 << 62;

    pub fn variable(name: String) -> Self {
        Self { weights: [(name, 1)].into(), constant: 0 }
    }

    pub fn constant(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }

    /// `self + factor * other`, unless that is large.
    pub fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        for (name, weight) in &other.weights {
            *self.weights.entry(name.clone()).or_default() += factor * weight;
        }
        self.weights.retain(|_, weight| *weight != 0);
        self.constant += factor * other.constant;
        let is_small = self.weights.values().chain([&self.constant]).all(|n| n.abs() < Self::LIMIT);
        (is_small && self.weights.len() <= Self::MOST_TERMS).then_some(self)
    }

    /// The sum without its constant, with each weight changed.
    pub fn map(&self, change: impl Fn(i128) -> i128) -> Self {
        let weights = self.weights.iter().map(|(name, &weight)| (name.clone(), change(weight)));
        Self { weights: weights.filter(|(_, weight)| *weight != 0).collect(), constant: 0 }
    }

    pub fn is_constant(&self) -> bool {
        self.weights.is_empty()
    }

    /// A factor and a base whose product has these weights modulo `modulus`. Sums that are multiples
    /// of each other in that sense get the same base, if they have a weight that is a unit.
    pub fn factored(&self, modulus: i128) -> (i128, Self) {
        let unit = self.weights.values().find(|weight| weight.gcd(&modulus) == 1);
        let factor = unit.map_or(1, |unit| unit.rem_euclid(modulus));
        let inverse = factor.extended_gcd(&modulus).x;
        let nearest_zero = |weight: i128| {
            let half = (modulus - 1) / 2;
            (weight + half).rem_euclid(modulus) - half
        };
        (factor, self.map(|weight| nearest_zero(weight * inverse)))
    }

    pub fn text(&self) -> String {
        let term = |(name, &weight): (&String, &i128)| match weight {
            1 => name.clone(),
            _ => format!("(* {} {name})", number(weight)),
        };
        let mut terms = self.weights.iter().map(term).collect_vec();
        if self.constant != 0 || terms.is_empty() {
            terms.push(number(self.constant));
        }
        match terms.as_slice() {
            [term] => term.clone(),
            _ => format!("(+ {})", terms.join(" ")),
        }
    }
}
