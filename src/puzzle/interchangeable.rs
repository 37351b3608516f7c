//! Finds the species that can be swapped with no change to the rules.
//!
//! If a can be swapped with b, and b with c, so can a with c. So the species fall into blocks, and
//! each needs to be tried against only one species of each block.

use foldhash::HashMap;
use itertools::Itertools;

use super::Puzzle;
use super::rule::Side;

/// Sorts species into the blocks of an equivalence.
pub fn blocks_of(
    species: impl Iterator<Item = usize>,
    are_alike: &dyn Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for own in species {
        match blocks.iter_mut().find(|block| are_alike(block[0], own)) {
            Some(block) => block.push(own),
            None => blocks.push(vec![own]),
        }
    }
    blocks
}

impl Puzzle {
    /// The blocks of species within which any renaming maps the rules onto themselves. Names and
    /// rates do not count, but a rule that comes twice does.
    pub(crate) fn interchangeable(&self) -> &[Vec<usize>] {
        self.interchangeable.get_or_init(|| {
            let mut copies = HashMap::<[&[(usize, u64)]; 2], usize>::default();
            for rule in &self.rules {
                *copies.entry([rule.takes(), rule.gives()]).or_default() += 1;
            }
            blocks_of(0..self.species.len(), &|a, b| {
                let is_swapped = |&(species, _): &(usize, u64)| species == a || species == b;
                copies.iter().all(|(sides, times)| {
                    if !sides.iter().any(|side| side.iter().any(is_swapped)) {
                        return true;
                    }
                    let [takes, gives] = sides.map(|side| swapped(side, a, b));
                    copies.get(&[&takes[..], &gives[..]]) == Some(times)
                })
            })
        })
    }
}

fn swapped(side: &[(usize, u64)], a: usize, b: usize) -> Side {
    let animals = side.iter().map(|&(species, count)| match species {
        _ if species == a => (b, count),
        _ if species == b => (a, count),
        _ => (species, count),
    });
    animals.sorted_unstable().collect()
}
