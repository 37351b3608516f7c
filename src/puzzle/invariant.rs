//! One linear invariant, and its value at a forest or in gates.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::Rule;
use super::lattice::{Vector, add_multiple};
use crate::expr::{Arithmetic, Bind, Circuit, Input, Wire};

/// A weighted sum of the counts that no move changes, exactly or modulo some number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invariant {
    pub(super) weights: Vector,
    pub(super) modulus: BigInt,
    pub(super) species: usize,
}

impl Invariant {
    /// The weight of each species.
    pub fn coefficients(&self) -> Vec<BigInt> {
        (0..self.species).map(|s| self.weights.get(&s).cloned().unwrap_or_default()).collect()
    }

    /// Zero for a sum that is conserved exactly.
    pub fn modulus(&self) -> &BigInt {
        &self.modulus
    }

    /// The value at a forest.
    pub fn value(&self, counts: &[u64]) -> BigInt {
        // A forest of many species has few of them, and a zero is quicker to pass than a weight.
        let sum = if 8 * self.weights.len() > counts.len() {
            let present = counts.iter().enumerate().filter(|(_, count)| **count > 0);
            present.filter_map(|(species, count)| Some(self.weights.get(&species)? * count)).sum()
        } else {
            let present = self.weights.iter().filter(|(species, _)| counts[**species] > 0);
            present.map(|(&species, weight)| weight * counts[species]).sum()
        };
        self.residue(sum)
    }

    /// Whether a move of `rule` leaves the value as it is.
    pub fn is_kept_by(&self, rule: &Rule) -> bool {
        let term = |(species, change): &(usize, i64)| Some(self.weights.get(species)? * change);
        self.residue(rule.changes().iter().filter_map(term).sum()).is_zero()
    }

    pub(crate) fn is_population(&self) -> bool {
        self.modulus.is_zero()
            && self.weights.len() == self.species
            && self.weights.values().all(One::is_one)
    }

    pub(super) fn is_touched_by(&self, rule: &Rule) -> bool {
        rule.changes().iter().any(|(species, _)| self.weights.contains_key(species))
    }

    pub(super) fn is_small(&self) -> bool {
        self.weights.values().chain([&self.modulus]).all(|number| number.bits() < 32)
    }

    /// How many limbs tell its values apart, among the forests up to `max`.
    pub(super) fn limbs(&self, max: u64) -> usize {
        let largest = self.weights.values().map(BigInt::bits).max().unwrap_or(0);
        let signed_sum = 1 + largest + u64::from(u64::BITS - max.leading_zeros());
        let bits = if self.modulus.is_zero() { signed_sum } else { self.modulus.bits() };
        (bits as usize).div_ceil(Input::LIMB_BITS)
    }

    /// One limb of the value at a forest, in two's complement.
    pub(crate) fn limb(&self, counts: &[u64], limb: usize) -> i64 {
        let mask = BigInt::from((1_i64 << Input::LIMB_BITS) - 1);
        let bits = (self.value(counts) >> (limb * Input::LIMB_BITS)) & mask;
        bits.to_i64().expect("a limb has fewer than 64 bits")
    }

    /// The weights and the modulus, if they are small enough for gates.
    pub(crate) fn small(&self) -> Option<(Vec<(usize, i64)>, i64)> {
        let weights = self.weights.iter().filter_map(|(&s, weight)| Some((s, weight.to_i64()?)));
        self.is_small().then(|| weights.collect()).zip(self.modulus.to_i64())
    }

    /// [`Self::value`] in gates, if the invariant is small enough.
    pub(crate) fn build(&self, circuit: &mut Circuit, bind: impl Bind) -> Option<Wire> {
        let (weights, modulus) = self.small()?;
        let sum = weighted_sum(&weights, circuit, bind);
        Some(remainder(sum, modulus, circuit))
    }

    fn residue(&self, value: BigInt) -> BigInt {
        if self.modulus.is_zero() || value.is_zero() {
            value
        } else {
            value.mod_floor(&self.modulus)
        }
    }

    /// The same kind of invariant, with the weights `scale * self + factor * other`.
    pub(super) fn combined(&self, scale: i64, factor: &BigInt, other: &Vector) -> Self {
        let mut weights = self.weights.iter().map(|(&s, weight)| (s, weight * scale)).collect();
        add_multiple(&mut weights, factor, other);
        Self { weights, modulus: self.modulus.clone(), species: self.species }.reduced()
    }

    /// The same invariant, with its weights below its modulus.
    pub(super) fn reduced(mut self) -> Self {
        let weights = std::mem::take(&mut self.weights);
        let residues = weights.into_iter().map(|(s, weight)| (s, self.residue(weight)));
        Self { weights: residues.filter(|(_, weight)| !weight.is_zero()).collect(), ..self }
    }

    /// The sum of the weights' magnitudes, and one more for each that is negative.
    pub(super) fn size(&self) -> BigInt {
        self.weights.values().map(|weight| weight.abs() + u8::from(weight.is_negative())).sum()
    }

    /// Whether the magnitudes of a multiple add up to more than `size`. The first few often tell.
    pub(super) fn outgrows(&self, size: &BigInt, scale: i64) -> bool {
        let mut sum = BigInt::zero();
        self.weights.values().any(|weight| {
            sum += self.residue(weight * scale).abs();
            sum > *size
        })
    }

    /// Smaller is easier to read: small weights, few of them negative, early species first.
    pub(super) fn clumsiness(&self) -> impl Ord + use<> {
        let entries =
            self.weights.iter().map(|(&s, w)| (s, w.is_negative(), w.abs())).collect_vec();
        (self.size(), entries)
    }
}

pub(super) fn dot(short: &Vector, long: &Vector) -> BigInt {
    short.iter().filter_map(|(column, value)| Some(value * long.get(column)?)).sum()
}

/// The counts that `bind` supplies, each times the weight of its species, added up in gates.
pub(super) fn weighted_sum(
    weights: &[(usize, i64)],
    circuit: &mut Circuit,
    mut bind: impl Bind,
) -> Wire {
    let terms = weights.iter().map(|&(species, weight)| {
        let count = bind(circuit, Input::Count(species));
        circuit.with_constant(Arithmetic::Mul, count, weight)
    });
    let terms = terms.collect_vec();
    circuit.sum(terms)
}

/// A modulus of zero leaves the sum as it is.
pub(super) fn remainder(sum: Wire, modulus: i64, circuit: &mut Circuit) -> Wire {
    if modulus == 0 { sum } else { circuit.with_constant(Arithmetic::Rem, sum, modulus) }
}
