//! Shares the forests of an orbit out among their classes, which a renaming may permute.
//!
//! A derived class is linear in the counts, digit by digit. Each block of species has a modulus m,
//! such that moving m animals within the block changes no digit. So the class is the sum of two parts:
//! that of the counts rounded down to multiples of m, which is the same throughout an orbit, and
//! that of the remainders, which depends on how they are arranged.
//!
//! The **kind** of an orbit is the first part, and how many species of each block have each remainder.
//! Every arrangement of those remainders has as many of the orbit's forests as the next. The
//! arrangements that give each class are counted by dynamic programming over the species.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use num_integer::Integer;

use crate::error::Result;
use crate::explore::{Sweep, Symmetry};
use crate::expr::{Arithmetic, Circuit, Input, Wire};
use crate::puzzle::{ClassNumbers, LinearDigit};
use crate::settings::Progress;

/// The most pairs of a set of remainders and a class that are counted.
const MOST_ENTRIES: f64 = 2e7;
/// An entry takes about as long as so many forests of a sweep, unless there are few.
const FORESTS_PER_ENTRY: f64 = 200.0;
const FEW_ENTRIES: f64 = 2e5;
/// Each is in two hash maps while it is counted.
const BYTES_PER_ENTRY: f64 = 150.0;
/// A kind is one 64-bit number.
const MOST_KINDS: f64 = 1e18;

/// How the kinds are numbered.
pub struct Kinds {
    digits: Vec<LinearDigit>,
    classes: u64,
    /// For each species, what each of its remainders adds to the number of a kind.
    units: Vec<Vec<u64>>,
    /// The most kinds that there can be, and the most entries for their arrangements.
    pub most: f64,
    entries: f64,
}

impl Kinds {
    /// Whether two species count alike in each conserved sum. If not, it has no small modulus.
    pub fn allows_swap(digits: &[LinearDigit], a: usize, b: usize) -> bool {
        digits.iter().all(|digit| !digit.is_exact || digit.weights[a] == digit.weights[b])
    }

    /// Nothing if the arrangements are too many to count, or a sweep would be quicker.
    pub fn new(sweep: &Sweep, classes: &ClassNumbers, symmetry: &Symmetry) -> Option<Self> {
        let digits = classes.linear_digits();
        let count = classes.count() as f64;
        // The fewest times that something adds to each digit what `change` says, and so adds nothing.
        let order = |change: &dyn Fn(&LinearDigit) -> i64| {
            let orders = digits.iter().map(|digit| digit.radix / digit.radix.gcd(&change(digit)));
            orders.fold(1, |all, own| all.lcm(&own))
        };
        let mut units = vec![Vec::new(); symmetry.blocks.iter().map(Vec::len).sum()];
        let mut unit = classes.count();
        let mut remainder_sets = 1.0;
        let mut arrangements = 1.0;
        let mut rounded_classes = if digits.is_empty() { count } else { 1.0 };
        for block in &symmetry.blocks {
            let first = block[0];
            let orders = block.iter().map(|&own| order(&|by| by.weights[own] - by.weights[first]));
            let modulus = orders.fold(1, |all, own| all.lcm(&own));
            let radix = block.len() as u64 + 1;
            if unit as f64 * (radix as f64).powi(modulus as i32 - 1) > MOST_KINDS {
                return None;
            }
            let mut own = vec![0];
            for _ in 1..modulus {
                own.push(unit);
                unit *= radix;
            }
            block.iter().for_each(|&species| units[species].clone_from(&own));
            remainder_sets *= crate::space::layer_size(modulus as usize, block.len() as u64);
            arrangements *= (modulus as f64).powi(block.len() as i32);
            rounded_classes *= order(&|digit| modulus * digit.weights[first]) as f64;
        }
        let entries = f64::min(arrangements, remainder_sets * count);
        let most = remainder_sets * f64::min(rounded_classes, count);
        let affordable = (sweep.forests() / FORESTS_PER_ENTRY).clamp(FEW_ENTRIES, MOST_ENTRIES);
        (entries <= affordable).then(|| Self {
            digits,
            classes: classes.count(),
            units,
            most,
            entries,
        })
    }

    /// The memory for the arrangements.
    pub fn bytes(&self) -> f64 {
        self.entries * BYTES_PER_ENTRY
    }

    /// The kind of a forest's orbit, in gates.
    pub fn number(&self, classes: &ClassNumbers, circuit: &mut Circuit) -> Wire {
        let remainder = |circuit: &mut Circuit, species: usize| {
            let count = circuit.unbounded(Input::Count(species));
            match self.units[species].len() {
                1 => circuit.constant(0),
                modulus => circuit.with_constant(Arithmetic::Rem, count, modulus as i64),
            }
        };
        let rounded = classes.number(circuit, |circuit: &mut Circuit, input| {
            let whole = circuit.unbounded(input);
            let Input::Count(species) = input else { return whole };
            let remainder = remainder(circuit, species);
            circuit.arithmetic(Arithmetic::Sub, whole, remainder)
        });
        let mut kind = rounded.value;
        for (species, units) in self.units.iter().enumerate() {
            let remainder = remainder(circuit, species);
            let mut own = circuit.constant(0);
            for (value, &unit) in units.iter().enumerate().skip(1) {
                let [value, unit] = [value as i64, unit as i64].map(|each| circuit.constant(each));
                let has_it = circuit.equal(remainder, value);
                own = circuit.select(has_it, unit, own);
            }
            kind = circuit.arithmetic(Arithmetic::Add, kind, own);
        }
        kind
    }

    /// Adds to each digit of a class's number what `change` says.
    fn shifted(&self, class: u64, mut change: impl FnMut(&LinearDigit) -> u64) -> u64 {
        let mut shifted = class;
        let mut unit = 1;
        for digit in self.digits.iter().rev() {
            let radix = digit.radix as u64;
            let old = class / unit % radix;
            shifted = shifted - old * unit + (old + change(digit)) % radix * unit;
            unit *= radix;
        }
        shifted
    }

    fn sum(&self, class: u64, mut other: u64) -> u64 {
        self.shifted(class, |digit| {
            let own;
            (other, own) = other.div_rem(&(digit.radix as u64));
            own
        })
    }
}

/// For each set of remainders, how many of its arrangements add each class.
pub struct Arrangements<'k> {
    kinds: &'k Kinds,
    by_remainders: BTreeMap<u64, Vec<(u64, u128)>>,
}

impl<'k> Arrangements<'k> {
    pub fn new(kinds: &'k Kinds, progress: &Progress) -> Result<Self> {
        let mut ways = HashMap::from_iter([((0, 0), 1_u128)]);
        for (species, units) in kinds.units.iter().enumerate().filter(|(_, units)| units.len() > 1)
        {
            let mut next = HashMap::default();
            for ((remainders, class), ways) in ways {
                progress.check()?;
                for (remainder, unit) in (0..).zip(units) {
                    let change = |digit: &LinearDigit| remainder * digit.weights[species] as u64;
                    let entry = (remainders + unit, kinds.shifted(class, change));
                    *next.entry(entry).or_default() += ways;
                }
            }
            ways = next;
        }
        let mut by_remainders = BTreeMap::<u64, Vec<_>>::new();
        for ((remainders, class), ways) in ways {
            by_remainders.entry(remainders).or_default().push((class, ways));
        }
        Ok(Self { kinds, by_remainders })
    }

    /// How the forests of a kind are shared out.
    pub fn shares(&self, kind: usize) -> Shares {
        let rounded = kind as u64 % self.kinds.classes;
        let own = &self.by_remainders[&(kind as u64 - rounded)];
        let classes =
            own.iter().map(|&(class, ways)| (self.kinds.sum(rounded, class) as usize, ways));
        Shares { classes: classes.collect_vec(), whole: own.iter().map(|(_, ways)| ways).sum() }
    }
}

/// Each class has so many parts of the whole, which divides the size of every orbit of the kind.
pub struct Shares {
    pub classes: Vec<(usize, u128)>,
    pub whole: u128,
}
