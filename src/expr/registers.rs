//! Runs a program on a block of forests, one gate at a time, with vector instructions.
//!
//! A number takes a lane for each forest and a truth value takes a bit, so that the logic of a
//! claim costs almost nothing beside its arithmetic.

use std::array;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::circuit::{Arithmetic, Gate, Input, Wire};
use super::machine::{BLOCK, Bits, Inputs, WORDS};
use super::program::{Program, Width};
use crate::lanes::{Divisor, LEVEL, Lane, Mask, Vector, load, splat};

/// The numbers of the forests that share one word of [`Bits`].
type Group<T> = [T; 64];

#[repr(align(64))]
struct Numbers<T>([Group<T>; WORDS]);

/// One thread's registers for a program.
pub struct Registers<'p, T> {
    program: &'p Program,
    /// A register is taken out while it is written, so that others can be read.
    numbers: Vec<Option<Box<Numbers<T>>>>,
    truths: Vec<Bits>,
}

impl<'p, T: Lane> Registers<'p, T> {
    pub fn new(program: &'p Program) -> Self {
        let filled = |value| Some(Box::new(Numbers([[T::wrap(value); 64]; WORDS])));
        let mut numbers: Vec<_> = (0..program.number_registers).map(|_| filled(0)).collect();
        for (&gate, register) in program.circuit.gates().iter().zip(&program.registers) {
            if let Gate::Constant(value) = gate {
                numbers[register.index] = filled(value);
            }
        }
        Self { program, numbers, truths: vec![[u64::MAX; WORDS]; program.truth_registers] }
    }

    /// Runs the program. Gives the first forest of the block, if any, where an output overflows.
    pub fn run(&mut self, block: &impl Inputs) -> Option<usize> {
        if self.program.width == Width::Checked {
            return self.run_checked(block);
        }
        dispatch!(*LEVEL, simd => self.run_gates(simd, block));
        None
    }

    /// An output that is a condition, with no bit set past the first `len`.
    #[inline(always)]
    pub fn bits(&self, output: usize, len: usize) -> Bits {
        let mut bits = self.truth(self.program.outputs[output]);
        if len < BLOCK {
            bits[len / 64] &= (1 << (len % 64)) - 1;
            bits[len / 64 + 1..].fill(0);
        }
        bits
    }

    /// An output that is a number.
    pub fn numbers(&self, output: usize, len: usize) -> &[T] {
        &self.operand(self.program.outputs[output]).groups.as_flattened()[..len]
    }

    #[inline(always)]
    fn truth(&self, wire: Wire) -> Bits {
        let bits = &self.truths[self.program.registers[wire.gate()].index];
        let flip = if wire.negated { u64::MAX } else { 0 };
        array::from_fn(|word| bits[word] ^ flip)
    }

    #[inline(always)]
    fn operand(&self, wire: Wire) -> Operand<'_, T> {
        let register = self.program.registers[wire.gate()];
        let numbers =
            self.numbers[register.index].as_ref().expect("no gate reads its own register");
        Operand { groups: &numbers.0, wrap: if register.uniform { 0 } else { WORDS - 1 } }
    }

    #[inline(always)]
    fn run_gates<S: Simd>(&mut self, simd: S, block: &impl Inputs) {
        let program = self.program;
        let words = block.len().div_ceil(64).min(WORDS);
        for &step in &program.steps {
            let target = program.registers[step].index;
            match program.circuit.gates()[step] {
                Gate::And(a, b) => {
                    let (a, b) = (self.truth(a), self.truth(b));
                    self.truths[target] = array::from_fn(|word| a[word] & b[word]);
                }
                Gate::Xor(a, b) => {
                    let (a, b) = (self.truth(a), self.truth(b));
                    self.truths[target] = array::from_fn(|word| a[word] ^ b[word]);
                }
                Gate::Less(a, b) => self.compare::<S, true>(simd, [a, b], target, words),
                Gate::Equal(a, b) => self.compare::<S, false>(simd, [a, b], target, words),
                gate => {
                    let mut out = self.numbers[target].take().expect("registers are put back");
                    match gate {
                        Gate::Input(input) => block.read(simd, input, out.0.as_flattened_mut()),
                        _ => self.calculate(simd, gate, &mut out.0[..words]),
                    }
                    self.numbers[target] = Some(out);
                }
            }
        }
    }

    #[inline(always)]
    fn compare<S: Simd, const LESS: bool>(
        &mut self,
        simd: S,
        of: [Wire; 2],
        to: usize,
        words: usize,
    ) {
        let mut truths = std::mem::take(&mut self.truths);
        let (a, b) = (self.operand(of[0]), self.operand(of[1]));
        for (word, out) in truths[to][..words].iter_mut().enumerate() {
            let mut bits = 0;
            for lane in (0..64).step_by(Vector::<T, S>::LEN) {
                let (a, b) = (a.vector(simd, word, lane), b.vector(simd, word, lane));
                bits |= if LESS { a.simd_lt(b) } else { a.simd_eq(b) }.to_bitmask() << lane;
            }
            *out = bits;
        }
        self.truths = truths;
    }

    #[inline(always)]
    fn calculate<S: Simd>(&self, simd: S, gate: Gate, out: &mut [Group<T>]) {
        // A macro, since a closure might not be inlined and would then lose the instruction set.
        macro_rules! each_vector {
            ($a:ident, $b:ident, $word:ident, $lane:ident => $result:expr) => {{
                let (a, b) = (self.operand($a), self.operand($b));
                for ($word, group) in out.iter_mut().enumerate() {
                    for $lane in (0..64).step_by(Vector::<T, S>::LEN) {
                        let ($a, $b) = (a.vector(simd, $word, $lane), b.vector(simd, $word, $lane));
                        $result.store_slice(&mut group[$lane..][..Vector::<T, S>::LEN]);
                    }
                }
            }};
            ($a:ident, $b:ident => $result:expr) => { each_vector!($a, $b, word, lane => $result) };
        }
        let (operation, a, b) = match gate {
            Gate::Arithmetic(operation, a, b) => (operation, a, b),
            Gate::Select(condition, a, b) => {
                let bits = &self.truths[self.program.registers[condition.gate()].index];
                return each_vector!(a, b, word, lane =>
                    Mask::<T, S>::from_bitmask(simd, bits[word % WORDS] >> lane).select(a, b));
            }
            _ => return,
        };
        match (operation, self.program.circuit.value_of(b)) {
            (Arithmetic::Add, _) => each_vector!(a, b => a + b),
            (Arithmetic::Sub, _) => each_vector!(a, b => a - b),
            (Arithmetic::Mul, _) => each_vector!(a, b => a * b),
            (Arithmetic::Min, _) => each_vector!(a, b => a.min(b)),
            (Arithmetic::Max, _) => each_vector!(a, b => a.max(b)),
            (Arithmetic::Rem, Some(divisor @ 1..)) if divisor.count_ones() == 1 => {
                let one = splat::<T, S>(simd, 1);
                each_vector!(a, b => a & (b - one));
            }
            (_, Some(divisor @ 2..)) => {
                let (by, dividends) = (Divisor::new::<T>(divisor as u64), self.operand(a));
                for (word, group) in out.iter_mut().enumerate() {
                    for (out, dividend) in group.iter_mut().zip(dividends.group(word)) {
                        *out = dividend.divide(by);
                    }
                    if operation == Arithmetic::Rem {
                        for lane in (0..64).step_by(Vector::<T, S>::LEN) {
                            let multiple = load(simd, &group[lane..]) * T::wrap(divisor);
                            let rest = dividends.vector(simd, word, lane) - multiple;
                            rest.store_slice(&mut group[lane..][..Vector::<T, S>::LEN]);
                        }
                    }
                }
            }
            _ => divide_one_by_one(operation, self.operand(a), self.operand(b), out),
        }
    }

    fn run_checked(&mut self, block: &impl Inputs) -> Option<usize> {
        let Program { circuit, registers, outputs, .. } = self.program;
        let columns = self.program.inputs().map(|input| {
            let mut column = vec![0_i64; BLOCK];
            dispatch!(*LEVEL, simd => block.read(simd, input, &mut column));
            (input, column)
        });
        let columns: foldhash::HashMap<Input, Vec<i64>> = columns.collect();
        let (mut values, mut overflow) = (Vec::new(), None);
        for forest in 0..block.len() {
            let run =
                circuit.run(&mut values, |input| columns.get(&input).map_or(0, |c| c[forest]));
            for &output in outputs {
                overflow = overflow.or(run.get(output).is_none().then_some(forest));
                let value = run.get(output).unwrap_or(0);
                let (register, word, lane) =
                    (registers[output.gate()].index, forest / 64, forest % 64);
                if circuit.gates()[output.gate()].is_condition() {
                    let bit = u64::from((value == 1) != output.negated);
                    let bits = &mut self.truths[register][word];
                    *bits = *bits & !(1 << lane) | bit << lane;
                } else if let Some(numbers) = &mut self.numbers[register] {
                    numbers.0[word][lane] = T::wrap(value);
                }
            }
        }
        overflow
    }
}

/// Division by a divisor that varies, for which there is no vector instruction.
fn divide_one_by_one<T: Lane>(op: Arithmetic, a: Operand<T>, b: Operand<T>, out: &mut [Group<T>]) {
    for (word, group) in out.iter_mut().enumerate() {
        for ((out, &a), &b) in group.iter_mut().zip(a.group(word)).zip(b.group(word)) {
            *out = T::wrap(op.apply(a.into(), b.into()).unwrap_or(0));
        }
    }
}

/// A register that is read. A uniform one gives its first group every time.
#[derive(Clone, Copy)]
struct Operand<'m, T> {
    groups: &'m [Group<T>; WORDS],
    wrap: usize,
}

impl<'m, T: Lane> Operand<'m, T> {
    #[inline(always)]
    fn group(self, word: usize) -> &'m Group<T> {
        &self.groups[word & self.wrap & (WORDS - 1)]
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S, word: usize, lane: usize) -> Vector<T, S> {
        load(simd, &self.group(word)[lane..])
    }
}
