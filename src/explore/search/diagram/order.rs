//! Orders of the species in which each rule spans few levels, found from the rules alone.
//!
//! FORCE (Aloul, Markov and Sakallah, 2003) moves each species to the mean centre of its rules,
//! again and again. It only finds a local optimum, so it is begun from several orders.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;

use super::meter::{Meter, Metered};
use crate::explore::plan::diagram::cost;
use crate::puzzle::Rule;

/// Which species each level has. Level 0 is the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    species: Vec<usize>,
    levels: Vec<usize>,
}

/// The species that a rule takes or gives. Some may come twice.
fn touched(rule: &Rule) -> impl Iterator<Item = usize> + Clone {
    rule.takes().iter().chain(rule.gives()).map(|&(species, _)| species)
}

impl Order {
    fn new(species: Vec<usize>) -> Self {
        let mut levels = vec![0; species.len()];
        species.iter().enumerate().for_each(|(level, &species)| levels[species] = level);
        Self { species, levels }
    }

    pub fn len(&self) -> usize {
        self.species.len()
    }

    pub fn species(&self, level: usize) -> usize {
        self.species[level]
    }

    pub fn level(&self, species: usize) -> usize {
        self.levels[species]
    }

    /// A forest's counts, level by level.
    pub fn arrange(&self, counts: &[u64]) -> impl Iterator<Item = u64> {
        self.species.iter().map(|&species| counts[species])
    }

    /// From the highest level that a rule touches to the lowest.
    pub fn span(&self, rule: &Rule) -> RangeInclusive<usize> {
        let levels = touched(rule).map(|species| self.levels[species]);
        let (top, bottom) = levels.minmax().into_option().unwrap_or((0, 0));
        top..=bottom
    }

    fn total_span(&self, rules: &[Rule]) -> usize {
        rules.iter().map(|rule| self.span(rule)).map(|span| span.end() - span.start()).sum()
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.species.iter().rev().copied().collect())
    }

    /// An order near this one: one species has moved, or a stretch is turned round.
    pub fn varied(&self, random: &mut Rng) -> Self {
        let mut species = self.species.clone();
        let [from, to] = [0; 2].map(|_| random.u32(..self.len() as u32) as usize);
        if random.u8(..4) == 0 {
            species[from.min(to)..=from.max(to)].reverse();
        } else {
            let moved = species.remove(from);
            species.insert(to, moved);
        }
        Self::new(species)
    }

    /// The orders to try first, the likeliest in front. Each comes both ways up.
    pub fn candidates(meter: &mut Meter, rules: &[Rule], species: usize) -> Metered<Vec<Self>> {
        let declared = Self::new((0..species).collect());
        let mut orders = Vec::new();
        for first in [declared, Self::breadth_first(rules, species)] {
            orders.push(first.forced(meter, rules)?);
        }
        orders.sort_by_cached_key(|order| order.total_span(rules));
        orders.dedup();
        Ok(orders.into_iter().flat_map(|order| order.both_ways(rules)).collect())
    }

    /// Two more candidates, from a random order.
    pub fn by_chance(
        meter: &mut Meter,
        rules: &[Rule],
        species: usize,
        random: &mut Rng,
    ) -> Metered<[Self; 2]> {
        let shuffled = (0..species).sorted_by_cached_key(|_| random.u64(..)).collect();
        Ok(Self::new(shuffled).forced(meter, rules)?.both_ways(rules))
    }

    /// It and its reverse. First comes the one whose rules belong to lower levels.
    fn both_ways(self, rules: &[Rule]) -> [Self; 2] {
        let mut both = [self.reversed(), self];
        let tops = |order: &Self| rules.iter().map(|rule| *order.span(rule).start()).sum::<usize>();
        both.sort_by_key(|order| std::cmp::Reverse(tops(order)));
        both
    }

    /// Cuthill and McKee's order: a BFS from species to rules to species, begun at the far end of another.
    fn breadth_first(rules: &[Rule], species: usize) -> Self {
        let mut rules_of = vec![Vec::new(); species];
        for (number, rule) in rules.iter().enumerate() {
            touched(rule).for_each(|species| rules_of[species].push(number));
        }
        let search = |roots: Vec<usize>| {
            let mut is_listed = vec![false; species];
            let mut is_followed = vec![false; rules.len()];
            let mut listed = Vec::new();
            let mut done = 0;
            for root in roots {
                if !std::mem::replace(&mut is_listed[root], true) {
                    listed.push(root);
                }
                while let Some(&from) = listed.get(done) {
                    let new_rules = (rules_of[from].iter())
                        .filter(|&&rule| !std::mem::replace(&mut is_followed[rule], true));
                    let neighbours = new_rules
                        .flat_map(|&rule| touched(&rules[rule]))
                        .filter(|&other| !std::mem::replace(&mut is_listed[other], true));
                    listed.extend(neighbours.sorted_by_key(|&other| rules_of[other].len()));
                    done += 1;
                }
            }
            listed
        };
        let mut far_ends_first = search((0..species).collect());
        far_ends_first.reverse();
        Self::new(search(far_ends_first))
    }

    /// The order with the least total span that FORCE comes to from this one.
    fn forced(mut self, meter: &mut Meter, rules: &[Rule]) -> Metered<Self> {
        /// It stops after so many rounds that gain nothing, or so many in all.
        const PATIENCE: usize = 4;
        const MOST_ROUNDS: usize = 60;
        let arcs: usize = rules.iter().map(|rule| touched(rule).count()).sum();
        let mut best = self.clone();
        let mut least_span = self.total_span(rules);
        let mut best_round = 0;
        for round in 0..MOST_ROUNDS {
            if round > best_round + PATIENCE {
                break;
            }
            meter.spend(cost::LOOKUP * (arcs + self.len()))?;
            self = self.pulled_to_centres(rules);
            let span = self.total_span(rules);
            if span < least_span {
                best = self.clone();
                least_span = span;
                best_round = round;
            }
        }
        Ok(best)
    }

    /// One round of FORCE.
    fn pulled_to_centres(&self, rules: &[Rule]) -> Self {
        let mut sums = vec![0.0; self.len()];
        let mut pulls = vec![0.0_f64; self.len()];
        for rule in rules {
            let levels = touched(rule).map(|species| self.levels[species]);
            let centre = levels.clone().sum::<usize>() as f64 / levels.count() as f64;
            for species in touched(rule) {
                sums[species] += centre;
                pulls[species] += 1.0;
            }
        }
        let place = |species: usize| sums[species] / pulls[species].max(1.0);
        let sorted = self.species.iter().copied().sorted_by(|&a, &b| place(a).total_cmp(&place(b)));
        Self::new(sorted.collect())
    }
}
