//! Short bases of small lattices, in machine integers.

use itertools::Itertools;

pub fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Reduces a basis pair by pair, as Lagrange and Gauss did in two dimensions: a multiple of one
/// vector is taken off another while that shortens it. `on_step` is given the index of the vector
/// that changed, that of the other, and the multiple.
pub fn shorten(basis: &mut [Vec<i64>], mut on_step: impl FnMut(usize, usize, i64)) {
    let pairs = (0..basis.len()).permutations(2).collect_vec();
    while let Some((long, short, times)) = pairs.iter().find_map(|pair| {
        let (long, short) = (&basis[pair[0]], &basis[pair[1]]);
        let overlap = dot(long, short);
        let length = dot(short, short);
        // This is `overlap / length`, rounded to the nearest whole number.
        let times = (2 * overlap + length).div_euclid(2 * length);
        (2 * overlap.abs() > length).then_some((pair[0], pair[1], times))
    }) {
        basis[long] = basis[long].iter().zip(&basis[short]).map(|(a, b)| a - times * b).collect();
        on_step(long, short, times);
    }
}
