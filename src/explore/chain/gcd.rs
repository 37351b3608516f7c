//! The greatest common divisor by Lehmer's method (Knuth, TAOCP 4.5.2, Algorithm L).
//!
//! Euclid's steps are run on the leading bits alone for as long as those fix the quotients, and
//! then made on the whole numbers in one pass. num-bigint's own method takes a pass for each bit.

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

/// With so many leading bits, each sum of a cofactor and a remainder fits an `i64`.
const LEADING_BITS: u64 = 62;

/// Some steps of Euclid's method: each row makes one new number from the two old ones.
type Cofactors = [[i64; 2]; 2];

pub fn gcd(a: &BigUint, b: &BigUint) -> BigUint {
    let (large, small) = if a < b { (b, a) } else { (a, b) };
    if small.is_zero() {
        return large.clone();
    }
    if let Some(word) = small.to_u64() {
        let remainder = (large % word).to_u64().expect("a remainder is below its divisor");
        return word.gcd(&remainder).into();
    }
    let mut large = large.to_u64_digits();
    let mut small = small.to_u64_digits();
    while small.len() > 1 {
        small.resize(large.len(), 0);
        match leading_steps(&large, &small) {
            Some(cofactors) => combine(cofactors, &mut large, &mut small),
            None => {
                let remainder = number(&large) % number(&small);
                large = std::mem::replace(&mut small, remainder.to_u64_digits());
            }
        }
        trim(&mut large);
        trim(&mut small);
    }
    gcd(&number(&large), &number(&small))
}

/// The steps that the leading bits fix, if they fix any. Both numbers have the same two or more words.
fn leading_steps(large: &[u64], small: &[u64]) -> Option<Cofactors> {
    let top_words = |words: &[u64]| {
        let high = u128::from(words[words.len() - 1]);
        (high << 64) | u128::from(words[words.len() - 2])
    };
    let shift = u64::from(top_words(large).ilog2()) + 1 - LEADING_BITS;
    let mut x = (top_words(large) >> shift) as i64;
    let mut y = (top_words(small) >> shift) as i64;
    let mut upper = [1, 0];
    let mut lower = [0, 1];
    // The true quotient lies between these two, so it is known while they agree.
    while y + lower[0] != 0 && y + lower[1] != 0 {
        let quotient = (x + upper[0]) / (y + lower[0]);
        if quotient != (x + upper[1]) / (y + lower[1]) {
            break;
        }
        let next = [upper[0] - quotient * lower[0], upper[1] - quotient * lower[1]];
        upper = std::mem::replace(&mut lower, next);
        let remainder = x - quotient * y;
        x = std::mem::replace(&mut y, remainder);
    }
    (upper[1] != 0).then_some([upper, lower])
}

/// Makes the steps on the whole numbers.
fn combine(cofactors: Cofactors, large: &mut [u64], small: &mut [u64]) {
    let mut carries = [0_i128; 2];
    for (x, y) in large.iter_mut().zip(small) {
        let old = [i128::from(*x), i128::from(*y)];
        for ((word, row), carry) in [x, y].into_iter().zip(cofactors).zip(&mut carries) {
            *carry += i128::from(row[0]) * old[0] + i128::from(row[1]) * old[1];
            *word = *carry as u64;
            *carry >>= 64;
        }
    }
}

fn trim(words: &mut Vec<u64>) {
    while words.pop_if(|word| *word == 0).is_some() {}
}

fn number(words: &[u64]) -> BigUint {
    BigUint::new(words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_binary_method() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let [a, b, common] = [6, 6, 3].map(|most_words| {
                let len = random.usize(..=most_words);
                let word = |_| [0, 1, u64::MAX, random.u64(..), random.u64(..)][random.usize(..5)];
                number(&(0..len).map(word).collect::<Vec<_>>())
            });
            let [a, b] = [a * &common, b * &common];
            assert_eq!(gcd(&a, &b), a.gcd(&b), "{a} {b}");
        }
    }
}
