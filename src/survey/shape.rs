//! Every puzzle of a shape, once each up to a renaming of the species.
//!
//! All possible rules are numbered in sorted order, so that a puzzle is a set of numbers. A set is
//! kept if it is canonical: no renaming maps it to a lexicographically smaller one.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;

use super::Entry;
use crate::error::{Error, Result};
use crate::text::with_commas;

const MOST_SPECIES: usize = 7;
const MOST_ANIMALS: usize = 8;
/// The limits on the sets of rules that are gone through, and on the puzzles that they come to.
const MOST_SETS: f64 = 2e7;
const MOST_PUZZLES: f64 = 1e6;
const MOST_RULES: usize = 10_000;

/// So many species, so many different rules, and so many animals on each side of a rule.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The number of species, which are named `a`, `b`, …
    pub species: usize,
    /// The number of rules.
    pub rules: RangeInclusive<usize>,
    /// The animals that a rule takes.
    pub takes: RangeInclusive<usize>,
    /// The animals that a rule gives.
    pub gives: RangeInclusive<usize>,
}

/// The species that a rule takes and gives, one entry for each animal, in ascending order.
type Sides = [Vec<usize>; 2];

impl Shape {
    /// The puzzles, named `p1`, `p2`, … in a fixed order. Rules that change nothing are left out.
    ///
    /// # Errors
    /// There are no such puzzles, or too many.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let rules = self.all_rules()?;
        let sizes = *self.rules.start()..=rules.len().min(*self.rules.end());
        let renamings = (0..self.species).permutations(self.species).collect_vec();
        let binomial = |size| {
            (0..size)
                .map(|taken| (rules.len() - taken) as f64 / (taken + 1) as f64)
                .product::<f64>()
        };
        let sets: f64 = sizes.clone().map(binomial).sum();
        if sets > MOST_SETS || sets / renamings.len() as f64 > MOST_PUZZLES {
            let [sets, puzzles] = [MOST_SETS, MOST_PUZZLES].map(with_commas);
            return Err(Error::Input(format!(
                "this shape is past the limit of {sets} sets of rules or {puzzles} puzzles"
            )));
        }
        let renamed = |names: &Vec<usize>| {
            let rename = |sides: &Sides| {
                sides
                    .each_ref()
                    .map(|side| side.iter().map(|&s| names[s]).sorted_unstable().collect_vec())
            };
            rules
                .iter()
                .map(|rule| rules.binary_search(&rename(rule)).unwrap_or_default() as u16)
                .collect_vec()
        };
        // For each renaming, the number of the rule that each rule becomes.
        let images: Vec<Vec<u16>> = renamings.par_iter().map(renamed).collect();
        let is_canonical = |set: &Vec<u16>| {
            images.iter().all(|image| {
                set.iter()
                    .map(|&rule| image[usize::from(rule)])
                    .sorted_unstable()
                    .ge(set.iter().copied())
            })
        };
        let sets =
            sizes.flat_map(|size| (0..rules.len() as u16).combinations(size)).filter(is_canonical);
        let entries = (1..).zip(sets).map(|(number, set)| Entry::Text {
            name: format!("p{number}"),
            text: self.text(set.iter().map(|&rule| &rules[usize::from(rule)])),
        });
        let entries = entries.collect_vec();
        if entries.is_empty() {
            Err(Error::Input("there is no puzzle of this shape".into()))
        } else {
            Ok(entries)
        }
    }

    fn all_rules(&self) -> Result<Vec<Sides>> {
        if !(1..=MOST_SPECIES).contains(&self.species)
            || *self.takes.end().max(self.gives.end()) > MOST_ANIMALS
        {
            return Err(Error::Input(format!(
                "a shape has 1 to {MOST_SPECIES} species, and up to {MOST_ANIMALS} animals on a side"
            )));
        }
        let sides = |sizes: &RangeInclusive<usize>| {
            sizes.clone().flat_map(|size| (0..self.species).combinations_with_replacement(size))
        };
        let rules = sides(&self.takes)
            .cartesian_product(sides(&self.gives).collect_vec())
            .filter(|(takes, gives)| takes != gives);
        let rules = rules.map(Sides::from).take(MOST_RULES + 1).sorted_unstable().collect_vec();
        if rules.len() > MOST_RULES {
            return Err(Error::Input(format!(
                "this shape is past the limit of {MOST_RULES} possible rules"
            )));
        }
        Ok(rules)
    }

    fn text<'r>(&self, rules: impl Iterator<Item = &'r Sides>) -> String {
        let name = |species: usize| char::from(b'a' + species as u8).to_string();
        let side = |side: &Vec<usize>| {
            side.iter().map(|&species| name(species)).pad_using(1, |_| "0".into()).join(" + ")
        };
        let lines = rules.map(|[takes, gives]| format!("{} -> {}\n", side(takes), side(gives)));
        format!("species {}\n{}", (0..self.species).map(name).join(" "), lines.format(""))
    }
}
