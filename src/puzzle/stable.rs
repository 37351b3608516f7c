//! The stable forests of a puzzle, as families such as (0,0,n).
//!
//! A forest is stable when each rule lacks an animal. So the stable forests are a union of boxes,
//! in each of which a species is either capped or free; the boxes are narrowed rule by rule.

use std::fmt;

use itertools::Itertools;

use super::Puzzle;

/// The upper end of a range that has none.
const FREE: u64 = u64::MAX;
/// The limit on boxes times species, since there can be exponentially many boxes.
const MAX_CELLS: usize = 20_000;
/// A box with no more choices of capped counts than this is listed one choice at a time.
const MOST_TO_SPELL_OUT: u64 = 16;

/// The forests whose counts each lie in a range.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StableFamily {
    ranges: Vec<(u64, u64)>,
}

/// Families that together are the stable forests. They may overlap.
#[derive(Clone, Debug)]
pub struct StableFamilies {
    /// The families, each of which holds only stable forests.
    pub families: Vec<StableFamily>,
    /// Whether all are listed. There may be too many.
    pub complete: bool,
}

impl StableFamily {
    /// Whether the forest with these counts is one of the family.
    pub fn contains(&self, counts: &[u64]) -> bool {
        self.ranges.iter().zip(counts).all(|(&(low, high), count)| (low..=high).contains(count))
    }

    fn is_within(&self, other: &Self) -> bool {
        self.ranges
            .iter()
            .zip(&other.ranges)
            .all(|(own, other)| other.0 <= own.0 && own.1 <= other.1)
    }

    fn spelled_out(self) -> Vec<Self> {
        let capped = self.ranges.iter().filter(|&&(_, high)| high != FREE);
        if capped.fold(1_u64, |size, &(_, high)| size.saturating_mul(high + 1)) > MOST_TO_SPELL_OUT
        {
            return vec![self];
        }
        let choices = self.ranges.iter().map(|&(_, high)| match high {
            FREE => vec![(0, FREE)],
            _ => (0..=high).map(|count| (count, count)).collect(),
        });
        choices.multi_cartesian_product().map(|ranges| Self { ranges }).collect()
    }
}

impl fmt::Display for StableFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let several = self.ranges.iter().filter(|&&(_, high)| high == FREE).count() > 1;
        let counts = self.ranges.iter().zip(1..).map(|(&(low, high), place)| match high {
            FREE if several => format!("n{place}"),
            FREE => "n".to_owned(),
            _ if low == high => low.to_string(),
            _ => format!("{low}..{high}"),
        });
        write!(f, "({})", counts.format(","))
    }
}

/// Drops each family that lies within another.
fn maximal(families: Vec<StableFamily>) -> Vec<StableFamily> {
    let families = families.into_iter().unique().collect_vec();
    let is_covered = |own: &&StableFamily| families.iter().any(|f| f != *own && own.is_within(f));
    families.iter().filter(|family| !is_covered(family)).cloned().collect()
}

impl Puzzle {
    /// The stable forests, found from the rules with no search.
    pub fn stable_families(&self) -> StableFamilies {
        let most = (MAX_CELLS / self.species.len()).min(1_000);
        let mut boxes = vec![StableFamily { ranges: vec![(0, FREE); self.species.len()] }];
        let mut complete = true;
        for takes in self.rules.iter().map(super::Rule::takes).sorted_by_key(|t| (t.len(), *t)) {
            let lacks = |family: &StableFamily| takes.iter().any(|&(s, n)| family.ranges[s].1 < n);
            if boxes.iter().all(lacks) {
                continue;
            }
            // A box in which the rule may apply is split: one part for each animal that can be short.
            let (mut narrowed, open): (Vec<_>, Vec<_>) = boxes.into_iter().partition(lacks);
            for (family, &(species, count)) in open.iter().cartesian_product(takes) {
                let mut family = family.clone();
                family.ranges[species].1 = count - 1;
                narrowed.push(family);
            }
            complete &= narrowed.len() <= most;
            narrowed.truncate(most);
            boxes = maximal(narrowed);
        }
        if boxes.len() * MOST_TO_SPELL_OUT as usize <= most {
            boxes = maximal(boxes.into_iter().flat_map(StableFamily::spelled_out).collect());
        }
        boxes.sort_unstable();
        StableFamilies { families: boxes, complete }
    }
}
