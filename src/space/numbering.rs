//! The place of a forest in its layer, by the combinatorial number system.
//!
//! It is worked out from suffix sums: the population, the population without the first species,
//! without the first two, and so on. A rule adds a constant to each.

use crate::forest::Forest;

/// The numbering of each layer up to a bound.
pub struct Numbering {
    species: usize,
    /// At `parts * stride + n`, the ways to share `n - 1` animals among `parts` species.
    ways: Vec<usize>,
    stride: usize,
}

impl Numbering {
    pub fn bytes(species: usize, max: u64) -> f64 {
        8.0 * (species + 2) as f64 * (max as f64 + 2.0)
    }

    /// There must be fewer than 2^63 forests up to `max`.
    pub fn new(species: usize, max: u64) -> Self {
        let stride = max as usize + 2;
        let mut ways = vec![0_usize; (species + 2) * stride];
        ways[1] = 1;
        for parts in 1..=species + 1 {
            for at in parts * stride + 1..(parts + 1) * stride {
                ways[at] = ways[at - 1] + ways[at - stride];
            }
        }
        Self { species, ways, stride }
    }

    pub fn species(&self) -> usize {
        self.species
    }

    /// The ways to share so many `animals` among `parts` species.
    #[inline(always)]
    pub fn sharings(&self, parts: usize, animals: usize) -> usize {
        self.ways[parts * self.stride + animals + 1]
    }

    /// The ways to share fewer than so many `animals` among `parts` species.
    #[inline(always)]
    pub fn sharings_below(&self, parts: usize, animals: usize) -> usize {
        self.ways[(parts + 1) * self.stride + animals]
    }

    pub fn layer_size(&self, population: usize) -> usize {
        self.sharings(self.species, population)
    }

    /// Among the sharings of `population` into `parts`, where those end whose further suffix sums
    /// begin with `sums`.
    #[inline(always)]
    pub fn end(&self, parts: usize, population: usize, sums: impl Iterator<Item = usize>) -> usize {
        let mut end = self.sharings(parts, population);
        for (rest, sum) in (0..parts).rev().zip(sums) {
            // A later sharing gives more to one species, and so leaves fewer for the rest.
            end -= self.sharings_below(rest, sum);
        }
        end
    }

    /// The place of a forest in its layer.
    pub fn place(&self, counts: &[u64]) -> usize {
        let population = counts.iter().sum::<u64>() as usize;
        let sums = counts.iter().scan(population, |sum, &count| {
            *sum -= count as usize;
            Some(*sum)
        });
        self.end(self.species, population, sums.take(self.species - 1)) - 1
    }

    /// Fills `sums` with the first suffix sums of the forest at a place of a layer.
    pub fn find_sums(&self, population: usize, place: usize, sums: &mut [usize]) {
        let mut later = self.layer_size(population) - 1 - place;
        sums[0] = population;
        for at in 1..sums.len() {
            let below = &self.ways[(self.species - at + 1) * self.stride..][..=sums[at - 1]];
            sums[at] = below.partition_point(|&ways| ways <= later) - 1;
            later -= below[sums[at]];
        }
    }

    pub fn forest(&self, population: usize, place: usize) -> Forest {
        let mut sums = vec![0; self.species + 1];
        self.find_sums(population, place, &mut sums[..self.species]);
        Forest(sums.windows(2).map(|pair| (pair[0] - pair[1]) as u64).collect())
    }
}

/// Makes `counts` the next forest of its layer. The last forest is left as it is.
#[inline(always)]
pub fn step_to_next(counts: &mut [u64]) {
    let last = counts.len() - 1;
    if let Some(giver @ 1..) = counts.iter().rposition(|&count| count > 0) {
        let rest = std::mem::take(&mut counts[giver]) - 1;
        counts[giver - 1] += 1;
        counts[last] = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_follow_the_order_of_forests() {
        for (species, population) in itertools::iproduct!(1..6, 0..7) {
            let numbering = Numbering::new(species, 6);
            let size = numbering.layer_size(population);
            assert_eq!(size as f64, crate::space::layer_size(species, population as u64));
            let forests: Vec<_> =
                (0..size).map(|place| numbering.forest(population, place)).collect();
            assert!(forests.is_sorted_by(|a, b| a < b));
            let mut stepped = forests[0].to_vec();
            for (place, forest) in forests.iter().enumerate() {
                assert_eq!(forest.population(), population as u64);
                assert_eq!(numbering.place(forest), place);
                assert_eq!(**forest, stepped);
                step_to_next(&mut stepped);
            }
        }
    }
}
