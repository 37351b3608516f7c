//! The renamings of a job: all permutations within each of some blocks of species.

use itertools::Itertools;

use crate::forest::Forest;
use crate::puzzle::Puzzle;

/// Every species is in one block, perhaps alone.
#[derive(Clone, Debug)]
pub struct Symmetry {
    /// The smallest block comes first. The species of each are in declared order.
    pub blocks: Vec<Vec<usize>>,
}

impl Symmetry {
    /// Splits the blocks of the puzzle's rules until the job `allows` each swap within a block.
    pub fn new(puzzle: &Puzzle, allows: &dyn Fn(usize, usize) -> bool) -> Self {
        let mut blocks = Vec::new();
        for block in puzzle.interchangeable() {
            blocks.extend(crate::puzzle::blocks_of(block.iter().copied(), allows));
        }
        blocks.sort_by_key(Vec::len);
        Self { blocks }
    }

    /// The blocks that have several species.
    pub fn proper_blocks(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.blocks.iter().filter(|block| block.len() > 1)
    }

    /// The smallest forest of an orbit.
    pub fn representative(&self, forest: &Forest) -> Forest {
        let mut smallest = forest.clone();
        for block in self.proper_blocks() {
            let counts = block.iter().map(|&species| forest[species]).sorted_unstable();
            block.iter().zip(counts).for_each(|(&species, count)| smallest.0[species] = count);
        }
        smallest
    }

    /// Each forest of the orbit of a representative, once.
    pub fn images(&self, representative: &Forest) -> impl Iterator<Item = Forest> {
        std::iter::successors(Some(representative.clone()), |last| {
            let mut next = last.clone();
            self.proper_blocks().any(|block| permute(&mut next.0, block)).then_some(next)
        })
    }

    /// A set of species at a representative, as it is at another `forest` of the orbit.
    pub fn rename(&self, set: i64, representative: &Forest, forest: &Forest) -> i64 {
        let members = self.blocks.iter().flat_map(|block| {
            // Species of one block that have equal counts are all in a set, or none is.
            block.iter().filter(|&&own| {
                let twin = block.iter().find(|&&other| representative[other] == forest[own]);
                twin.is_some_and(|twin| (set >> twin) & 1 == 1)
            })
        });
        members.map(|species| 1 << species).sum()
    }
}

/// Steps the counts of a block to their next permutation in lexicographic order. After the last it
/// goes back to the first, and gives false.
fn permute(counts: &mut [u64], block: &[usize]) -> bool {
    let ascent = (1..block.len()).rfind(|&at| counts[block[at - 1]] < counts[block[at]]);
    let descending = &block[ascent.unwrap_or(0)..];
    if let Some(at) = ascent {
        let pivot = block[at - 1];
        let larger = descending.iter().rfind(|&&species| counts[species] > counts[pivot]);
        counts.swap(pivot, *larger.expect("the count after an ascent is larger"));
    }
    for (&low, &high) in descending.iter().zip(descending.iter().rev()).take(descending.len() / 2) {
        counts.swap(low, high);
    }
    ascent.is_some()
}
