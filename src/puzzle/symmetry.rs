//! Renamings of the species that leave the rules as they are, and so every forest's measures too.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Puzzle;
use super::rule::Side;
use crate::expr::Input;

/// Every order of the species is tried, and sweeps of more are too shallow to gain.
const MOST_SPECIES: usize = 7;
/// Each symmetry may add a copy of every claim.
const MOST_SYMMETRIES: usize = 24;

/// For each species, the one whose count it has in a forest's mirror image.
#[derive(Clone, Debug)]
pub struct Symmetry(pub Vec<usize>);

impl Symmetry {
    /// The input of a forest that is `input` of its mirror image.
    pub fn source_of(&self, input: Input) -> Input {
        match input {
            Input::Count(species) => Input::Count(self.0[species]),
            Input::Member(set, species) => Input::Member(set, self.0[species]),
            Input::Population | Input::Number(_) => input,
            Input::Word(..) => unreachable!("no expression has the words of a set"),
        }
    }
}

impl Puzzle {
    /// A group of symmetries, of which the first changes nothing.
    pub(crate) fn symmetries(&self) -> Vec<Symmetry> {
        let species = self.species.len();
        if species > MOST_SPECIES {
            return vec![Symmetry((0..species).collect())];
        }
        let sides = |rule: &super::Rule| [rule.takes().to_vec(), rule.gives().to_vec()];
        let rules: BTreeSet<[Side; 2]> = self.rules.iter().map(sides).collect();
        let keeps_rules = |order: &Vec<usize>| {
            let renamed =
                |side: &Side| side.iter().map(|&(s, count)| (order[s], count)).sorted().collect();
            rules.iter().all(|sides| rules.contains(&sides.each_ref().map(renamed)))
        };
        let mut orders = (0..species).permutations(species).filter(keeps_rules).collect_vec();
        // Those that leave a species alone are a group too.
        for fixed in 0..species {
            if orders.len() > MOST_SYMMETRIES {
                orders.retain(|order| order[fixed] == fixed);
            }
        }
        orders.into_iter().map(Symmetry).collect()
    }
}
