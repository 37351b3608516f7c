//! What a forest is tallied under, so that the classes of all its mirror images follow.
//!
//! With no symmetry that is its class. With some, it is the classes of as few images as settle
//! those of the rest. That can be known for all forests where a class depends on remainders alone:
//! these take finitely many values, and one more animal changes them in a fixed way.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::explore::Sweep;
use crate::expr::{Arithmetic, Circuit, Input, Wire};
use crate::puzzle::{ClassNumbers, Symmetry};

const MOST_REMAINDERS: usize = 2_000;
const MOST_KEYS: usize = 256;

pub struct Keys {
    classes: usize,
    /// The images whose classes are a key's digits.
    digits: Vec<Symmetry>,
    /// For each key, the class of each image.
    images: Vec<usize>,
    pub images_each: usize,
}

impl Keys {
    /// `symmetries` are a group. Nothing if the classes of images are not known to follow.
    pub fn new(sweep: &Sweep, classes: &ClassNumbers, symmetries: &[Symmetry]) -> Option<Self> {
        let count = classes.count() as usize;
        if let [identity] = symmetries {
            let (digits, images) = (vec![identity.clone()], (0..count).collect());
            return Some(Self { classes: count, digits, images, images_each: 1 });
        }
        let (cases, mut digits) = (cases(sweep, classes, symmetries)?, vec![0]);
        loop {
            let keys = count.checked_pow(digits.len() as u32).filter(|&keys| keys <= MOST_KEYS)?;
            let mut by_key = HashMap::<usize, &Vec<usize>>::default();
            let unsettled = cases.iter().find_map(|case| {
                let key = digits.iter().fold(0, |key, &image| key * count + case[image]);
                let first = by_key.entry(key).or_insert(case);
                first.iter().zip(case).position(|(a, b)| a != b)
            });
            if let Some(image) = unsettled {
                digits.push(image);
                continue;
            }
            let unused = vec![0; symmetries.len()];
            let images = (0..keys).flat_map(|key| by_key.get(&key).copied().unwrap_or(&unused));
            return Some(Self {
                classes: count,
                digits: digits.into_iter().map(|image| symmetries[image].clone()).collect(),
                images: images.copied().collect(),
                images_each: symmetries.len(),
            });
        }
    }

    /// Every key is below this.
    pub fn count(&self) -> usize {
        self.images.len() / self.images_each
    }

    /// The class of each image of a forest with this key.
    pub fn classes(&self, key: usize) -> &[usize] {
        &self.images[key * self.images_each..][..self.images_each]
    }

    /// A forest's key, in gates.
    pub fn build(&self, sweep: &Sweep, classes: &ClassNumbers, circuit: &mut Circuit) -> Wire {
        let mut key = circuit.constant(0);
        for symmetry in &self.digits {
            let class = classes.number(circuit, sweep.bind_image(symmetry)).value;
            let high = circuit.with_constant(Arithmetic::Mul, key, self.classes as i64);
            key = circuit.arithmetic(Arithmetic::Add, high, class);
        }
        key
    }
}

/// Each list of the classes of its images that a forest can have.
fn cases(
    sweep: &Sweep,
    classes: &ClassNumbers,
    symmetries: &[Symmetry],
) -> Option<Vec<Vec<usize>>> {
    let mut circuit = Circuit::default();
    let number = |symmetry: &Symmetry| {
        let bind = |circuit: &mut Circuit, input| circuit.input(symmetry.source_of(input), None);
        classes.number(&mut circuit, bind).value
    };
    let numbers = symmetries.iter().map(number).collect_vec();
    let remainders = circuit.remainders_behind(&numbers)?;
    let (mut seen, mut cases, mut values) = (HashSet::default(), Vec::new(), Vec::new());
    let mut pending = vec![vec![0; sweep.puzzle.species().len()]];
    while let Some(counts) = pending.pop() {
        let run = circuit.run(&mut values, |input| match input {
            Input::Count(species) => counts[species],
            _ => counts.iter().sum(),
        });
        let read =
            |wires: &[Wire]| wires.iter().map(|&wire| run.get(wire)).collect::<Option<Vec<_>>>();
        if seen.insert(read(&remainders)?) {
            cases.push(read(&numbers)?.into_iter().map(|class| class as usize).collect());
            for species in 0..counts.len() {
                let mut more = counts.clone();
                more[species] += 1;
                pending.push(more);
            }
        }
        if seen.len() > MOST_REMAINDERS {
            return None;
        }
    }
    Some(cases)
}
