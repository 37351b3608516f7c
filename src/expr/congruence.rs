//! Tests `x % modulus == residue` by one multiplication, with no division.
//!
//! Multiplying by the inverse of an odd modulus maps its multiples, and nothing else, onto the
//! smallest numbers of a lane (Granlund and Montgomery, 1994). For a power of two, a multiplier
//! shifts all other bits out.

use super::bounds::Bounds;
use crate::lanes::Width;

/// The test is `x * factor + offset <= limit`, in signed lanes that wrap.
#[derive(Clone, Copy, Debug)]
pub struct Congruence {
    pub factor: i64,
    pub offset: i64,
    pub limit: i64,
}

impl Congruence {
    /// Nothing unless the modulus is odd or a power of two, and leaves room for `x` in a lane.
    pub fn new(x: Bounds, modulus: i64, residue: i64, width: Width) -> Option<Self> {
        let size = 1_i128 << (8 * width.bytes());
        let [low, high, modulus, residue] = [x.low, x.high, modulus, residue].map(i128::from);
        if modulus < 2 || !(0..modulus).contains(&residue) || high - low + modulus >= size {
            return None;
        }
        let (factor, limit) = match modulus {
            _ if modulus.count_ones() == 1 => ((size / modulus) as i64, 0),
            _ if modulus % 2 == 1 => (inverse(modulus as i64), (size - 1) / modulus),
            _ => return None,
        };
        // This is the least that makes every `x` positive, and those with the residue multiples.
        let lift = (low - residue).rem_euclid(modulus) - low;
        // Half a lane's range turns an unsigned comparison into a signed one.
        let offset = (lift as i64).wrapping_mul(factor).wrapping_sub((size / 2) as i64);
        Some(Self { factor, offset, limit: (limit - size / 2) as i64 })
    }
}

/// The inverse of an odd number modulo 2^64. Each step of Newton's method doubles the right bits.
fn inverse(odd: i64) -> i64 {
    (0..5)
        .fold(odd, |inverse, _| inverse.wrapping_mul(2_i64.wrapping_sub(odd.wrapping_mul(inverse))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_congruence_agrees_with_the_remainder_over_its_whole_range() {
        let range = Bounds::new(-32_000, 32_767);
        for modulus in [2, 3, 4, 5, 7, 9, 64, 255, 761] {
            for residue in [0, 1, modulus - 1] {
                let test = Congruence::new(range, modulus, residue, Width::Bits16).unwrap();
                for x in range.low..=range.high {
                    let mapped = x.wrapping_mul(test.factor).wrapping_add(test.offset) as i16;
                    assert_eq!(mapped <= test.limit as i16, x.rem_euclid(modulus) == residue);
                }
            }
        }
        assert!(Congruence::new(range, 6, 0, Width::Bits16).is_none());
        assert!(Congruence::new(range, 771, 0, Width::Bits16).is_none());
    }
}
