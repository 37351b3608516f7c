//! The renamings of species over which a case is folded into a `for`.
//!
//! A table is laid out as one block of rows for each renaming, with the same forests in each. So a
//! set of rows is renamed by moving whole blocks.

use foldhash::HashMap;
use itertools::Itertools;

use super::forms::LinearForm;
use super::set::{BitSet, WORD_BITS};
use super::target::Table;
use crate::expr::syntax::Choice;
use crate::forest::Forest;

/// What the variables of a `for` run over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    None,
    Ring,
    Species,
}

/// A group of renamings. The first changes nothing.
pub struct Renamings {
    /// For each place of a renamed forest, the species whose count it has.
    orders: Vec<Vec<usize>>,
}

impl Renamings {
    pub fn new(fold: Fold, species: usize) -> Self {
        let orders = match fold {
            Fold::None => vec![(0..species).collect()],
            Fold::Ring => Choice::Rotations.all(species, species).collect(),
            Fold::Species => Choice::Distinct.all(species, species).collect(),
        };
        Self { orders }
    }

    pub fn len(&self) -> usize {
        self.orders.len()
    }

    fn forest(&self, renaming: usize, forest: &Forest) -> Forest {
        Forest(self.orders[renaming].iter().map(|&species| forest[species]).collect())
    }

    /// Whether any two forests of the table that are renamings of each other have one value.
    pub fn keep_values(&self, table: &Table) -> bool {
        let values: HashMap<&Forest, i64> = table.iter().map(|row| (&row.0, row.1)).collect();
        table.iter().cartesian_product(1..self.len()).all(|((forest, value), renaming)| {
            values.get(&self.forest(renaming, forest)).is_none_or(|other| other == value)
        })
    }

    /// The rows to fit to: a forest of each orbit in `table`, under each renaming.
    pub fn rows(&self, table: &Table) -> Table {
        let smallest = |forest| (0..self.len()).map(|each| self.forest(each, forest)).min();
        let orbits = table.iter().unique_by(|(forest, _)| smallest(forest)).collect_vec();
        // Some come twice, so that a block fills its last word.
        let block = orbits.iter().cycle().take(orbits.len().next_multiple_of(WORD_BITS));
        let rows = (0..self.len()).cartesian_product(block);
        rows.map(|(renaming, (forest, value))| (self.forest(renaming, forest), *value)).collect()
    }

    /// The form that gives at a forest what `form` gives at the renamed forest.
    pub fn form(&self, renaming: usize, form: &[i64]) -> LinearForm {
        let mut renamed = vec![0; form.len()];
        self.orders[renaming].iter().zip(form).for_each(|(&at, &weight)| renamed[at] = weight);
        renamed
    }

    /// The rows whose renamed forest is in `set`.
    pub fn set(&self, renaming: usize, set: &BitSet) -> BitSet {
        let sources = self.orders.iter().map(|first| {
            let both = self.orders[renaming].iter().map(|&at| first[at]);
            let source = self.orders.iter().position(|order| both.clone().eq(order.clone()));
            source.expect("the renamings are a group")
        });
        set.with_blocks_from(&sources.collect_vec())
    }

    /// The rows of which some renaming is in `set`.
    pub fn closure(&self, set: &BitSet) -> BitSet {
        set.in_any_block(self.len())
    }
}
