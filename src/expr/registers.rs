//! Runs a program on a block of forests, one instruction at a time, with vector instructions.
//!
//! A number takes a lane for each forest and a truth value takes a bit, so that the logic of a
//! claim costs little beside its arithmetic.

use std::array;

use fearless_simd::prelude::*;

use super::block::{BLOCK, Bits, Inputs, WORDS};
use super::gate::{Arithmetic, Gate, Input};
use super::program::{Instruction, Program, Register};
use crate::lanes::{Divisor, Lane, Mask, Typed, Vector, dispatch, load, splat};

/// The numbers of the forests that share one word of [`Bits`].
type Group<T> = [T; 64];

/// How many words a loop takes at a time.
const UNROLL: usize = 4;

#[repr(align(64))]
struct Numbers<T>([Group<T>; WORDS]);

#[derive(Clone)]
#[repr(align(64))]
struct Truths(Bits);

/// A register is taken out while it is written, so that others can be read.
struct NumberFile<T>(Vec<Option<Box<Numbers<T>>>>);

/// One thread's registers for a program.
pub struct Registers<'p, T> {
    program: &'p Program,
    numbers: NumberFile<T>,
    truths: Vec<Truths>,
}

/// Runs `$body` for each vector of a block, with `$a` and `$b` as the operands' vectors. It is a
/// macro because a closure might not be inlined, and would then lose the instruction set.
macro_rules! each_vector {
    ($file:expr, $simd:expr, $rounds:expr, |$a:ident, $b:ident, $word:ident, $lane:ident| $body:expr) => {{
        let (first, second) = ($file.groups($a), $file.groups($b));
        let (same_first, same_second) = (load($simd, &first[0]), load($simd, &second[0]));
        match ($a.uniform, $b.uniform) {
            (true, true) => {
                each_vector!($rounds, $word, $lane, $a = same_first, $b = same_second, $body)
            }
            (true, false) => each_vector!(
                $rounds,
                $word,
                $lane,
                $a = same_first,
                $b = load($simd, &second[$word][$lane..]),
                $body
            ),
            (false, true) => each_vector!(
                $rounds,
                $word,
                $lane,
                $a = load($simd, &first[$word][$lane..]),
                $b = same_second,
                $body
            ),
            (false, false) => each_vector!(
                $rounds,
                $word,
                $lane,
                $a = load($simd, &first[$word][$lane..]),
                $b = load($simd, &second[$word][$lane..]),
                $body
            ),
        }
    }};
    ($rounds:expr, $word:ident, $lane:ident, $a:ident = $first:expr, $b:ident = $second:expr, $body:expr) => {
        for round in 0..$rounds.min(WORDS / UNROLL) {
            for $word in (0..UNROLL).map(|word| round * UNROLL + word) {
                for $lane in (0..64).step_by(Vector::<T, S>::LEN) {
                    let ($a, $b) = ($first, $second);
                    $body
                }
            }
        }
    };
}

impl<'p, T: Typed> Registers<'p, T> {
    pub fn new(program: &'p Program) -> Self {
        let filled = |&value| Some(Box::new(Numbers([[T::wrap(value); 64]; WORDS])));
        let numbers = NumberFile(program.numbers.iter().map(filled).collect());
        Self { program, numbers, truths: vec![Truths([u64::MAX; WORDS]); program.truths] }
    }

    /// Runs the program. Gives the first forest of the block, if any, where an output overflows.
    pub fn run(&mut self, block: &dyn Inputs) -> Option<usize> {
        if self.program.width.is_none() {
            return self.run_checked(block);
        }
        dispatch!(self.program.vectors, simd => run_steps(simd, self.program, block, &mut self.numbers, &mut self.truths));
        None
    }

    /// An output that is a condition, with no bit set past the first `len`.
    #[inline(always)]
    pub fn bits(&self, output: usize, len: usize) -> Bits {
        let mut bits = truth(&self.truths, self.program.outputs[output].1);
        if len < BLOCK {
            bits[len / 64] &= (1 << (len % 64)) - 1;
            bits[len / 64 + 1..].fill(0);
        }
        bits
    }

    /// An output that is a number.
    pub fn numbers(&self, output: usize, len: usize) -> &[T] {
        &self.numbers.groups(self.program.outputs[output].1).as_flattened()[..len]
    }

    fn run_checked(&mut self, block: &dyn Inputs) -> Option<usize> {
        let Program { circuit, outputs, .. } = self.program;
        let columns = circuit.gates().iter().filter_map(|&gate| {
            let Gate::Input(input) = gate else { return None };
            let mut column = vec![0_i64; BLOCK];
            block.read(self.program.vectors, input, i64::column_mut(&mut column));
            Some((input, column))
        });
        let columns: foldhash::HashMap<Input, Vec<i64>> = columns.collect();
        let value = |input, forest: usize| columns[&input][forest];
        let (mut values, mut overflow) = (Vec::new(), None);
        for forest in 0..block.len() {
            let run = circuit.run(&mut values, |input| value(input, forest));
            for &(wire, register) in outputs {
                overflow = overflow.or(run.get(wire).is_none().then_some(forest));
                let value = run.get(wire).unwrap_or(0);
                let (index, word, lane) = (register.index as usize, forest / 64, forest % 64);
                if circuit.gates()[wire.gate()].is_condition() {
                    let bits = &mut self.truths[index].0[word];
                    *bits = *bits & !(1 << lane) | u64::from((value == 1) != wire.negated) << lane;
                } else if let Some(numbers) = &mut self.numbers.0[index] {
                    numbers.0[word][lane] = T::wrap(value);
                }
            }
        }
        overflow
    }
}

#[inline(always)]
fn truth(truths: &[Truths], register: Register) -> Bits {
    let (bits, flip) =
        (&truths[register.index as usize].0, 0_u64.wrapping_sub(register.negated.into()));
    array::from_fn(|word| bits[word] ^ flip)
}

#[inline(always)]
fn run_steps<T: Typed, S: Simd>(
    simd: S,
    program: &Program,
    block: &dyn Inputs,
    numbers: &mut NumberFile<T>,
    truths: &mut [Truths],
) {
    let rounds = block.len().div_ceil(64 * UNROLL);
    for (instruction, target) in &program.steps {
        let index = target.index as usize;
        match *instruction {
            Instruction::And(a, b) => {
                let (a, b) = (truth(truths, a), truth(truths, b));
                truths[index].0 = array::from_fn(|word| a[word] & b[word]);
            }
            Instruction::Xor(a, b) => {
                let (a, b) = (truth(truths, a), truth(truths, b));
                truths[index].0 = array::from_fn(|word| a[word] ^ b[word]);
            }
            Instruction::Less(..)
            | Instruction::Equal(..)
            | Instruction::Matches { .. }
            | Instruction::Congruent { .. } => {
                numbers.compare(simd, instruction, rounds, &mut truths[index].0);
            }
            _ => {
                let mut out = numbers.0[index].take().expect("registers are put back");
                match *instruction {
                    Instruction::Read(input) => {
                        let groups = if target.uniform { 1 } else { WORDS };
                        let column = T::column_mut(out.0[..groups].as_flattened_mut());
                        block.read(program.vectors, input, column);
                    }
                    _ => numbers.calculate(simd, instruction, truths, rounds, &mut out.0),
                }
                numbers.0[index] = Some(out);
            }
        }
    }
}

impl<T: Lane> NumberFile<T> {
    #[inline(always)]
    fn groups(&self, register: Register) -> &[Group<T>; WORDS] {
        &self.0[register.index as usize].as_ref().expect("no instruction reads what it writes").0
    }

    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        instruction: &Instruction<Register>,
        rounds: usize,
        out: &mut Bits,
    ) {
        macro_rules! test {
            (|$a:ident, $b:ident| $mask:expr) => {{
                let mut bits = 0;
                each_vector!(self, simd, rounds, |$a, $b, word, lane| {
                    bits = if lane == 0 { 0 } else { bits } | $mask.to_bitmask() << lane;
                    if lane + Vector::<T, S>::LEN == 64 {
                        out[word] = bits;
                    }
                })
            }};
        }
        match *instruction {
            Instruction::Less(a, b) => test!(|a, b| a.simd_lt(b)),
            Instruction::Equal(a, b) => test!(|a, b| a.simd_eq(b)),
            Instruction::Matches { number, mask, value } => {
                let mask = splat::<T, S>(simd, mask);
                let value = splat::<T, S>(simd, value);
                let _unused = Register { uniform: true, ..number };
                test!(|number, _unused| (number & mask).simd_eq(value));
            }
            Instruction::Congruent { a, b, sign, test } => {
                let of_a = splat::<T, S>(simd, test.factor);
                let of_b = splat::<T, S>(simd, test.factor.wrapping_mul(sign));
                let offset = splat::<T, S>(simd, test.offset);
                let limit = splat::<T, S>(simd, test.limit);
                test!(|a, b| (a * of_a + b * of_b + offset).simd_le(limit));
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn calculate<S: Simd>(
        &self,
        simd: S,
        instruction: &Instruction<Register>,
        truths: &[Truths],
        rounds: usize,
        out: &mut [Group<T>; WORDS],
    ) {
        macro_rules! write {
            (|$a:ident, $b:ident| $vector:expr) => {
                write!(|$a, $b, word, lane| $vector)
            };
            (|$a:ident, $b:ident, $word:ident, $lane:ident| $vector:expr) => {
                each_vector!(self, simd, rounds, |$a, $b, $word, $lane| {
                    $vector.store_slice(&mut out[$word][$lane..][..Vector::<T, S>::LEN])
                })
            };
        }
        let group = |register: Register, word: usize| {
            &self.groups(register)[if register.uniform { 0 } else { word }]
        };
        match *instruction {
            Instruction::Arithmetic(Arithmetic::Add, a, b) => write!(|a, b| a + b),
            Instruction::Arithmetic(Arithmetic::Sub, a, b) => write!(|a, b| a - b),
            Instruction::Arithmetic(Arithmetic::Mul, a, b) => write!(|a, b| a * b),
            Instruction::Arithmetic(Arithmetic::Min, a, b) => write!(|a, b| a.min(b)),
            Instruction::Arithmetic(Arithmetic::Max, a, b) => write!(|a, b| a.max(b)),
            Instruction::Arithmetic(Arithmetic::Mask, a, b) => write!(|a, b| a & b),
            Instruction::Select(condition, a, b) => {
                let bits = &truths[condition.index as usize].0;
                write!(|a, b, word, lane| Mask::<T, S>::from_bitmask(simd, bits[word] >> lane)
                    .select(a, b));
            }
            Instruction::Divide { number, offset, divisor, remainder }
                if divisor.count_ones() == 1 =>
            {
                let offset = splat::<T, S>(simd, offset);
                let mask = splat::<T, S>(simd, if remainder { divisor - 1 } else { -1 });
                let shift = if remainder { 0 } else { divisor.ilog2() };
                let _unused = Register { uniform: true, ..number };
                write!(|number, _unused| (((number + offset) >> shift) & mask));
            }
            Instruction::Divide { number, offset, divisor, remainder } => {
                let by = Divisor::<T>::new(divisor as u64);
                for (word, out) in out.iter_mut().enumerate().take(rounds * UNROLL) {
                    let dividends = group(number, word)
                        .iter()
                        .map(|number| number.wrapping_add(&T::wrap(offset)));
                    if remainder {
                        out.iter_mut()
                            .zip(dividends)
                            .for_each(|(out, number)| *out = number.remainder(by));
                    } else {
                        out.iter_mut()
                            .zip(dividends)
                            .for_each(|(out, number)| *out = number.divide(by));
                    }
                }
            }
            // There is no vector instruction for a divisor that varies.
            Instruction::Arithmetic(operation, a, b) => {
                for (word, out) in out.iter_mut().enumerate().take(rounds * UNROLL) {
                    for ((out, &a), &b) in out.iter_mut().zip(group(a, word)).zip(group(b, word)) {
                        *out = T::wrap(operation.apply(a.into(), b.into()).unwrap_or(0));
                    }
                }
            }
            _ => {}
        }
    }
}
