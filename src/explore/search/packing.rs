//! A forest as bit fields in a few words, which is its exact identity.
//!
//! Above each field is a spare bit. With those set, one subtraction tests all that a rule takes
//! from a word; with those clear, one addition makes the move and shows a count that outgrew its
//! field. The search then starts again with wider fields.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;
use itertools::Itertools;

use super::{Incomplete, MAX_COUNT, Search};
use crate::error::Result;
use crate::forest::Forest;
use crate::puzzle::{Puzzle, Rule, Trend};

const MAX_BITS: u32 = MAX_COUNT.ilog2() + 1;

const FEW_RULES: usize = 4;

/// A count outgrew the field of this species.
pub struct Outgrown(usize);

#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

/// What a rule does to one word.
#[derive(Clone, Copy, Default)]
struct Edit {
    word: usize,
    spare: u64,
    takes: u64,
    change: u64,
}

#[derive(Clone)]
pub struct Packing {
    fields: Vec<Field>,
    pub words: usize,
    /// The edits of each rule; and the first of each again, side by side.
    rules: Vec<Vec<Edit>>,
    first_edits: Vec<Edit>,
    /// The spare bits of those, and what they take, eight rules to a vector.
    needs: Vec<[[u64; 8]; 2]>,
}

/// Calls `attempt` with ever wider fields until no count outgrows them.
/// Gives up if a count outgrows the widest.
pub fn with_room<T>(
    search: &Search,
    mut attempt: impl FnMut(&Packing) -> Result<Result<T, Outgrown>>,
) -> Result<Result<T, Incomplete>> {
    /// After so many attempts, fields are widened together rather than one by one.
    const PATIENCE: usize = 4;
    let (puzzle, start) = (search.puzzle, &search.start);
    let bits_for = |count: u64| count.clamp(1, MAX_COUNT).ilog2() + 1;
    let enough =
        if puzzle.trend() == Trend::MayRise { MAX_BITS } else { bits_for(start.population()) };
    let mut widths = start.iter().map(|&count| bits_for(count)).collect_vec();
    for &(species, count) in puzzle.rules().iter().flat_map(Rule::gives) {
        widths[species] = widths[species].max(bits_for(count));
    }
    // Tokens tend to spread, so each field starts as wide as the widest if that costs no word.
    for even in [enough, widths.iter().copied().fold(1, u32::max)] {
        let wider = widths.iter().map(|&bits| bits.max(even)).collect_vec();
        if lay_out(&wider).1 == lay_out(&widths).1 {
            widths = wider;
        }
    }
    let mut attempts = 0;
    loop {
        attempts += 1;
        let packing = Packing::new(puzzle, &widths);
        let Outgrown(species) = match attempt(&packing)? {
            Ok(done) => return Ok(Ok(done)),
            Err(outgrown) => outgrown,
        };
        let narrow = packing.fields[species].bits;
        if narrow == MAX_BITS {
            return Ok(Err(Incomplete::CountLimit { species: puzzle.species()[species].clone() }));
        }
        let wide = (2 * narrow).min(enough).max(narrow + 1);
        for (other, bits) in widths.iter_mut().enumerate() {
            if other == species || attempts > PATIENCE {
                *bits = wide.max(*bits);
            }
        }
    }
}

/// The fields, and how many words they take. Bits left over in a word go to its fields.
fn lay_out(widths: &[u32]) -> (Vec<Field>, usize) {
    let mut words: Vec<Vec<u32>> = Vec::new();
    for &bits in widths {
        match words
            .last_mut()
            .filter(|word| word.iter().map(|bits| bits + 1).sum::<u32>() + bits < 64)
        {
            Some(word) => word.push(bits),
            None => words.push(vec![bits]),
        }
    }
    let fields = words.iter().enumerate().flat_map(|(word, widths)| {
        let extra = (64 - widths.iter().map(|bits| bits + 1).sum::<u32>()) / widths.len() as u32;
        widths.iter().scan(0, move |shift, bits| {
            let field = Field { word, shift: *shift, bits: (bits + extra).min(MAX_BITS) };
            *shift += field.bits + 1;
            Some(field)
        })
    });
    (fields.collect(), words.len())
}

impl Packing {
    fn new(puzzle: &Puzzle, widths: &[u32]) -> Self {
        let (fields, words) = lay_out(widths);
        let edits = |rule: &Rule| {
            let touched = rule.takes().iter().chain(rule.gives()).map(|&(species, _)| species);
            let mut edits: Vec<Edit> = Vec::new();
            for species in touched.sorted_unstable().dedup() {
                let Field { word, shift, bits } = fields[species];
                let mut edit = edits
                    .pop_if(|edit| edit.word == word)
                    .unwrap_or(Edit { word, ..Edit::default() });
                edit.spare |= 1 << (shift + bits);
                // A need that the field cannot hold is one more than it can.
                edit.takes |= rule.taken(species).min(1 << bits) << shift;
                // So is such a gain, which then always shows in the spare bit.
                let change = rule.change(species).min(1 << bits);
                edit.change = edit.change.wrapping_add((change as u64) << shift);
                edits.push(edit);
            }
            edits
        };
        let rules: Vec<Vec<Edit>> = puzzle.rules().iter().map(edits).collect();
        let first_edits: Vec<Edit> =
            rules.iter().map(|edits| edits.first().copied().unwrap_or_default()).collect();
        let needs = first_edits.chunks(8).map(|edits| {
            let edits: [Edit; 8] =
                std::array::from_fn(|at| edits.get(at).copied().unwrap_or_default());
            [edits.map(|edit| edit.spare), edits.map(|edit| edit.takes)]
        });
        Self { fields, words, rules, needs: needs.collect(), first_edits }
    }

    pub fn pack(&self, forest: &Forest) -> Vec<u64> {
        let mut packed = vec![0; self.words];
        self.pack_into(forest, &mut packed);
        packed
    }

    pub fn pack_into(&self, forest: &Forest, packed: &mut [u64]) {
        packed.fill(0);
        for (field, count) in self.fields.iter().zip(forest.iter()) {
            packed[field.word] |= count << field.shift;
        }
    }

    /// The shift and the mask that take a count out of its word.
    #[inline(always)]
    pub fn field(&self, species: usize) -> (u32, u64) {
        let Field { shift, bits, .. } = self.fields[species];
        (shift, (1 << bits) - 1)
    }

    #[inline(always)]
    pub fn count(&self, packed: &[u64], species: usize) -> u64 {
        let (shift, mask) = self.field(species);
        packed[self.fields[species].word] >> shift & mask
    }

    pub fn forest(&self, packed: &[u64]) -> Forest {
        Forest((0..self.fields.len()).map(|species| self.count(packed, species)).collect())
    }

    /// Calls `visit` with the rule and the result of each move, and gives the number of moves.
    /// Those whose rules have their bit in `skip` are only counted. `after` is scratch space.
    #[inline(always)]
    pub fn moves(
        &self,
        simd: impl Simd,
        packed: &[u64],
        skip: &[u64],
        after: &mut Vec<u64>,
        mut visit: impl FnMut(u16, &[u64]),
    ) -> Result<u64, Outgrown> {
        let applies = |edit: &Edit, word: u64| {
            (word | edit.spare).wrapping_sub(edit.takes) & edit.spare == edit.spare
        };
        let apply = |edit: &Edit, word: u64| match word.wrapping_add(edit.change) {
            word if word & edit.spare == 0 => Ok(word),
            word => Err(self.outgrown(edit.word, word & edit.spare)),
        };
        let mut moves = 0;
        if let &[word] = packed
            && self.rules.len() <= FEW_RULES
        {
            for (rule, edit) in
                self.first_edits.iter().enumerate().filter(|(_, edit)| applies(edit, word))
            {
                visit(rule as u16, &[apply(edit, word)?]);
                moves += 1;
            }
            return Ok(moves);
        }
        // More rules are tested into a mask first, since a branch on each is hard to predict.
        for (chunk, edits) in self.first_edits.chunks(64).enumerate() {
            let mut mask = 0;
            if let &[word] = packed {
                for (at, [spare, takes]) in self.needs[8 * chunk..].iter().take(8).enumerate() {
                    let (spare, takes) =
                        (u64x8::from_slice(simd, spare), u64x8::from_slice(simd, takes));
                    mask |=
                        (((spare | word) - takes) & spare).simd_eq(spare).to_bitmask() << (8 * at);
                }
                mask &= u64::MAX >> (64 - edits.len());
            } else {
                let tests =
                    edits.iter().rev().map(|edit| u64::from(applies(edit, packed[edit.word])));
                mask = tests.fold(0, |mask, bit| mask << 1 | bit);
            }
            let skip = skip.get(chunk).copied().unwrap_or(0);
            if packed.len() == 1 {
                moves += u64::from((mask & skip).count_ones());
                mask &= !skip;
            }
            while mask != 0 {
                let bit = mask.trailing_zeros() as usize;
                let rule = 64 * chunk + bit;
                mask &= mask - 1;
                if let &[word] = packed {
                    visit(rule as u16, &[apply(&edits[bit], word)?]);
                } else if !self.rules[rule]
                    .iter()
                    .skip(1)
                    .all(|edit| applies(edit, packed[edit.word]))
                {
                    continue;
                } else if skip >> bit & 1 == 0 {
                    after.clear();
                    after.extend_from_slice(packed);
                    for edit in &self.rules[rule] {
                        after[edit.word] = apply(edit, packed[edit.word])?;
                    }
                    visit(rule as u16, after);
                }
                moves += 1;
            }
        }
        Ok(moves)
    }

    #[cold]
    fn outgrown(&self, word: usize, spare: u64) -> Outgrown {
        let is_it =
            |field: &Field| field.word == word && spare >> (field.shift + field.bits) & 1 == 1;
        Outgrown(self.fields.iter().position(is_it).unwrap_or(0))
    }
}
