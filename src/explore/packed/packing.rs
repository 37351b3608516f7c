//! A forest as bit fields in a few words, which is its exact identity (SIMD within a register,
//! after Lamport, 1975).
//!
//! Above each field is a spare bit. With those set, one subtraction tests all that a rule takes
//! from a word; with those clear, one addition makes the move and shows a count that outgrew its
//! field. The search then starts again with wider fields.

use itertools::Itertools;

use crate::explore::incomplete::MAX_COUNT;
use crate::forest::Forest;
use crate::puzzle::{Puzzle, Rule, Trend};

const MAX_BITS: u32 = MAX_COUNT.ilog2() + 1;

/// The count of a species outgrew its field, which had so many bits.
#[derive(Clone, Copy)]
pub struct Outgrown {
    pub species: usize,
    bits: u32,
}

/// Where a count lies in a packed forest.
#[derive(Clone, Copy)]
pub struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

impl Field {
    #[inline(always)]
    pub fn read(self, packed: &[u64]) -> u64 {
        let mask = (1 << self.bits) - 1;
        (word_at(packed, self.word) >> self.shift) & mask
    }

    fn spare_bit(self) -> u64 {
        1 << (self.shift + self.bits)
    }
}

/// A word of a forest. Where the compiler knows that there is only one, it stays in a register.
#[inline(always)]
fn word_at(packed: &[u64], word: usize) -> u64 {
    if let &[only] = packed { only } else { packed[word] }
}

/// What a rule does to one word.
#[derive(Clone, Copy, Default)]
struct Edit {
    word: usize,
    /// The spare bits of the fields that it touches.
    spare: u64,
    takes: u64,
    change: u64,
}

impl Edit {
    /// Whether the word has what the rule takes from it.
    #[inline(always)]
    fn applies(&self, packed: &[u64]) -> bool {
        // A field with too few borrows its spare bit.
        let left = (word_at(packed, self.word) | self.spare).wrapping_sub(self.takes);
        left & self.spare == self.spare
    }
}

/// The fewest bits that each species' field is to have.
pub struct Widths {
    bits: Vec<u32>,
    /// No count can outgrow so many bits.
    enough: u32,
    times_widened: usize,
}

impl Widths {
    /// Widths that hold the starts, and all that one move gives.
    pub fn new(puzzle: &Puzzle, starts: &[Forest]) -> Self {
        let bits_for = |count: u64| count.clamp(1, MAX_COUNT).ilog2() + 1;
        let population = starts.iter().map(Forest::population).max().unwrap_or(0);
        let enough = if puzzle.trend() == Trend::MayRise { MAX_BITS } else { bits_for(population) };
        let mut bits = vec![1; puzzle.species().len()];
        let at_start = starts.iter().flat_map(|start| start.iter().copied().enumerate());
        let given = puzzle.rules().iter().flat_map(Rule::gives).copied();
        for (species, count) in at_start.chain(given) {
            bits[species] = bits[species].max(bits_for(count));
        }
        // Tokens tend to spread, so each field starts as wide as the widest if that costs no word.
        for even in [enough, bits.iter().copied().fold(1, u32::max)] {
            let wider = bits.iter().map(|&bits| bits.max(even)).collect_vec();
            if lay_out(&wider).1 == lay_out(&bits).1 {
                bits = wider;
            }
        }
        Self { bits, enough, times_widened: 0 }
    }

    /// Makes more room for a count, and says whether it could.
    pub fn widen(&mut self, outgrown: Outgrown) -> bool {
        /// After so many attempts, fields are widened together rather than one by one.
        const PATIENCE: usize = 4;
        self.times_widened += 1;
        let wide = (2 * outgrown.bits).min(self.enough).max(outgrown.bits + 1);
        for (species, bits) in self.bits.iter_mut().enumerate() {
            if species == outgrown.species || self.times_widened > PATIENCE {
                *bits = wide.max(*bits);
            }
        }
        outgrown.bits < MAX_BITS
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

/// The fields of a puzzle's forests, and its rules as edits of their words.
#[derive(Clone)]
pub struct Packing {
    fields: Vec<Field>,
    pub words: usize,
    /// The first edit of each rule. They lie side by side, since they alone rule out most moves.
    first_edits: Vec<Edit>,
    later_edits: Vec<Vec<Edit>>,
}

/// What a rule does to each word that it touches.
fn edits(rule: &Rule, fields: &[Field]) -> Vec<Edit> {
    let touched = rule.takes().iter().chain(rule.gives()).map(|&(species, _)| species);
    let mut edits: Vec<Edit> = Vec::new();
    for species in touched.sorted_unstable().dedup() {
        let field @ Field { word, shift, bits } = fields[species];
        let mut edit =
            edits.pop_if(|edit| edit.word == word).unwrap_or(Edit { word, ..Edit::default() });
        edit.spare |= field.spare_bit();
        // A need that the field cannot hold is one more than it can.
        edit.takes |= rule.taken(species).min(1 << bits) << shift;
        // So is such a gain, which then always shows in the spare bit.
        let change = rule.change(species).min(1 << bits);
        edit.change = edit.change.wrapping_add((change as u64) << shift);
        edits.push(edit);
    }
    edits
}

/// The places of a word's set bits, from the lowest.
#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

impl Packing {
    pub fn new(puzzle: &Puzzle, widths: &Widths) -> Self {
        let (fields, words) = lay_out(&widths.bits);
        let split = |rule| {
            let mut edits = edits(rule, &fields).into_iter();
            (edits.next().unwrap_or_default(), edits.collect())
        };
        let (first_edits, later_edits) = puzzle.rules().iter().map(split).unzip();
        Self { fields, words, first_edits, later_edits }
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

    pub fn field(&self, species: usize) -> Field {
        self.fields[species]
    }

    #[inline(always)]
    pub fn count(&self, packed: &[u64], species: usize) -> u64 {
        self.fields[species].read(packed)
    }

    pub fn population(&self, packed: &[u64]) -> u64 {
        self.fields.iter().map(|field| field.read(packed)).sum()
    }

    pub fn forest(&self, packed: &[u64]) -> Forest {
        Forest((0..self.fields.len()).map(|species| self.count(packed, species)).collect())
    }

    /// Calls `visit` with the rule and the result of each move, and gives the number of moves.
    /// Those whose rules have their bit in `skip` are only counted. `after` is as long as `packed`.
    #[inline(always)]
    pub fn moves(
        &self,
        packed: &[u64],
        skip: &[u64],
        after: &mut [u64],
        mut visit: impl FnMut(u16, &[u64]),
    ) -> Result<u64, Outgrown> {
        let mut moves = 0;
        for (chunk, first_edits) in self.first_edits.chunks(64).enumerate() {
            let first_rule = 64 * chunk;
            let applicable = self.applicable(packed, first_edits, first_rule);
            moves += u64::from(applicable.count_ones());
            let skipped = skip.get(chunk).copied().unwrap_or(0);
            for bit in set_bits(applicable & !skipped) {
                let rule = first_rule + bit;
                after.copy_from_slice(packed);
                self.apply(&first_edits[bit], after)?;
                for edit in self.later_edits(rule, packed) {
                    self.apply(edit, after)?;
                }
                visit(rule as u16, after);
            }
        }
        Ok(moves)
    }

    /// A bit for each of up to 64 rules that applies. A branch on each would be hard to predict.
    #[inline(always)]
    fn applicable(&self, packed: &[u64], first_edits: &[Edit], first_rule: usize) -> u64 {
        let mut applicable = 0;
        for (bit, edit) in first_edits.iter().enumerate() {
            applicable |= u64::from(edit.applies(packed)) << bit;
        }
        for bit in set_bits(applicable) {
            if !self.later_edits(first_rule + bit, packed).iter().all(|edit| edit.applies(packed)) {
                applicable &= !(1 << bit);
            }
        }
        applicable
    }

    /// A rule's edits after its first. Saying that one word has none lets their loops compile away.
    #[inline(always)]
    fn later_edits(&self, rule: usize, packed: &[u64]) -> &[Edit] {
        if packed.len() == 1 { &[] } else { &self.later_edits[rule] }
    }

    #[inline(always)]
    fn apply(&self, edit: &Edit, packed: &mut [u64]) -> Result<(), Outgrown> {
        let word = &mut packed[edit.word];
        *word = word.wrapping_add(edit.change);
        match *word & edit.spare {
            0 => Ok(()),
            carried => Err(self.outgrown(edit.word, carried)),
        }
    }

    /// The first field of a word whose spare bit is among those `carried` into.
    #[cold]
    fn outgrown(&self, word: usize, carried: u64) -> Outgrown {
        let is_it = |field: &Field| field.word == word && carried & field.spare_bit() != 0;
        let species = self.fields.iter().position(is_it).unwrap_or(0);
        Outgrown { species, bits: self.fields[species].bits }
    }
}
