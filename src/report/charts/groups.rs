//! Gives the classes their colours. Consecutive classes form a group where colours run short.

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::style::RGBColor;

use super::PALETTE;
use super::draw::shortened;
use crate::census::Tally;
use crate::puzzle::ClassNumbers;

/// The classes that have forests, each with a colour; neighbours share one if there are too many.
pub struct Groups {
    pub(super) names: Vec<String>,
    /// The group of each class, by the class's number.
    pub(super) of_class: Vec<usize>,
}

/// A legend cuts a longer name short.
const LONGEST_NAME: usize = 30;

/// Names a group by its ends. Long ones are cut, or else the group would look like its first class.
fn name(ends: &[String]) -> String {
    match ends.join(" to ") {
        whole if ends.len() == 1 || whole.chars().count() <= LONGEST_NAME => whole,
        _ => ends.iter().map(|end| shortened(end, 9)).join(" to "),
    }
}

impl Groups {
    pub fn new(classes: &ClassNumbers, tally: &Tally) -> Self {
        let present = tally.classes.keys().copied().collect_vec();
        let size = if present.len() <= PALETTE.len() { 1 } else { present.len().div_ceil(8) };
        let mut groups = Self { names: Vec::new(), of_class: vec![0; classes.count() as usize] };
        for (group, members) in present.chunks(size).enumerate() {
            members.iter().for_each(|&class| groups.of_class[class] = group);
            let ends = [members[0], members[members.len() - 1]].into_iter().dedup();
            groups.names.push(name(&ends.map(|class| classes.label(class as u64)).collect_vec()));
        }
        groups
    }

    pub(super) fn legend(&self) -> Vec<(String, RGBColor)> {
        self.names.iter().cloned().zip(PALETTE).collect()
    }

    /// Counts the forests in each bin of values and group. An entry is a value, a class and a count.
    pub(super) fn binned(
        &self,
        width: u64,
        entries: impl Iterator<Item = (u64, usize, u128)>,
    ) -> BTreeMap<(u64, usize), u128> {
        let mut bins = BTreeMap::new();
        for (value, class, forests) in entries {
            *bins.entry((value / width, self.of_class[class])).or_default() += forests;
        }
        bins
    }
}
