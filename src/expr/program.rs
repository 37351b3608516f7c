//! A circuit compiled for blocks of forests: instructions on registers, and the width of lanes.

use super::circuit::Circuit;
use super::congruence::Congruence;
use super::gate::{Arithmetic, Gate, Input, Wire};
use crate::lanes::{Vectors, Width};

/// Where a wire's values are kept. Numbers and truth values have registers of their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Register {
    pub index: u32,
    /// A number that is the same for all the forests of a block, so that one vector says it all.
    pub uniform: bool,
    /// A truth value that is kept as its opposite.
    pub negated: bool,
}

/// One pass over a block. A pass costs about the same whatever it does, so the commonest
/// chains of gates are one instruction. `R` is a wire, and in the end a register.
#[derive(Clone, Copy, Debug)]
pub enum Instruction<R> {
    Read(Input),
    Arithmetic(Arithmetic, R, R),
    /// `(number + offset) / divisor`, or its remainder.
    Divide {
        number: R,
        offset: i64,
        divisor: i64,
        remainder: bool,
    },
    Select(R, R, R),
    Less(R, R),
    Equal(R, R),
    /// `number & mask == value`
    Matches {
        number: R,
        mask: i64,
        value: i64,
    },
    /// Whether `a`, or `a + b`, or `a - b` has a given remainder.
    Congruent {
        a: R,
        b: R,
        /// What `b` is multiplied by: 0, 1 or -1.
        sign: i64,
        test: Congruence,
    },
    And(R, R),
    Xor(R, R),
}

impl Instruction<Wire> {
    /// Nothing for a constant, which is loaded once.
    fn for_gate(circuit: &Circuit, gate: Gate, width: Width) -> Option<Self> {
        let fused = |a, b| Self::for_test(circuit, a, circuit.value_of(b)?, width);
        Some(match gate {
            Gate::True | Gate::Constant(_) => return None,
            Gate::Input(input) => Self::Read(input),
            Gate::Arithmetic(operation @ (Arithmetic::Div | Arithmetic::Rem), a, b)
                if let Some(divisor @ 2..) = circuit.value_of(b) =>
            {
                let (number, offset) = circuit.split_offset(a);
                Self::Divide { number, offset, divisor, remainder: operation == Arithmetic::Rem }
            }
            Gate::Arithmetic(operation, a, b) => Self::Arithmetic(operation, a, b),
            Gate::Select(condition, a, b) => Self::Select(condition, a, b),
            Gate::Less(a, b) => Self::Less(a, b),
            Gate::Equal(a, b) => fused(a, b).or(fused(b, a)).unwrap_or(Self::Equal(a, b)),
            Gate::And(a, b) => Self::And(a, b),
            Gate::Xor(a, b) => Self::Xor(a, b),
            Gate::Nested(..) => unreachable!("a circuit is flattened before it is compiled"),
        })
    }

    /// One instruction for `number == value`, where the number is a mask or a remainder.
    fn for_test(circuit: &Circuit, number: Wire, value: i64, width: Width) -> Option<Self> {
        let Gate::Arithmetic(operation, number, by) = circuit.gates()[number.gate()] else {
            return None;
        };
        let by = circuit.value_of(by)?;
        if operation == Arithmetic::Mask {
            return Some(Self::Matches { number, mask: by, value });
        }
        let bounds = circuit.bounds(number.gate()).filter(|_| operation == Arithmetic::Rem)?;
        let test = Congruence::new(bounds, by, value, width)?;
        Some(match circuit.gates()[number.gate()] {
            Gate::Arithmetic(Arithmetic::Add, a, b) => Self::Congruent { a, b, sign: 1, test },
            Gate::Arithmetic(Arithmetic::Sub, a, b) => Self::Congruent { a, b, sign: -1, test },
            _ => Self::Congruent { a: number, b: number, sign: 0, test },
        })
    }

    fn map<R>(self, mut to: impl FnMut(Wire) -> R) -> Instruction<R> {
        match self {
            Self::Read(input) => Instruction::Read(input),
            Self::Arithmetic(operation, a, b) => Instruction::Arithmetic(operation, to(a), to(b)),
            Self::Divide { number, offset, divisor, remainder } => {
                Instruction::Divide { number: to(number), offset, divisor, remainder }
            }
            Self::Select(condition, a, b) => Instruction::Select(to(condition), to(a), to(b)),
            Self::Less(a, b) => Instruction::Less(to(a), to(b)),
            Self::Equal(a, b) => Instruction::Equal(to(a), to(b)),
            Self::Matches { number, mask, value } => {
                Instruction::Matches { number: to(number), mask, value }
            }
            Self::Congruent { a, b, sign, test } => {
                Instruction::Congruent { a: to(a), b: to(b), sign, test }
            }
            Self::And(a, b) => Instruction::And(to(a), to(b)),
            Self::Xor(a, b) => Instruction::Xor(to(a), to(b)),
        }
    }
}

/// A circuit under construction, with the wires that are to be read from it.
#[derive(Clone, Default)]
pub struct Draft {
    pub circuit: Circuit,
    pub outputs: Vec<Wire>,
}

pub struct Program {
    /// The narrowest lanes that hold every number. Where overflow cannot be ruled out there are
    /// none, and each forest is run alone, with checks.
    pub(super) width: Option<Width>,
    pub(super) vectors: Vectors,
    /// Each instruction, with the register that it writes.
    pub(super) steps: Vec<(Instruction<Register>, Register)>,
    /// What each number register holds at first. Those of constants are never written.
    pub(super) numbers: Vec<i64>,
    /// How many truth registers there are. All start as true, and that of `true` stays so.
    pub(super) truths: usize,
    pub(super) outputs: Vec<(Wire, Register)>,
    pub(super) circuit: Circuit,
}

impl Draft {
    /// Makes `wire` an output, and gives the number to read it by.
    pub fn output(&mut self, wire: Wire) -> usize {
        self.outputs.push(wire);
        self.outputs.len() - 1
    }

    pub fn compile(&self, vectors: Vectors) -> Program {
        Program::new(&self.circuit, &self.outputs, vectors)
    }
}

impl Program {
    /// Compiles what `outputs` need of `source`.
    pub fn new(source: &Circuit, outputs: &[Wire], vectors: Vectors) -> Self {
        Self::at_least(Width::Bits16, source, outputs, vectors)
    }

    /// As [`Self::new`], in lanes that are no narrower than `least`.
    pub fn at_least(least: Width, source: &Circuit, outputs: &[Wire], vectors: Vectors) -> Self {
        let mut circuit = Circuit::default();
        let bind = |own: &mut Circuit, input| own.input(input, source.bounds_of(input));
        let outputs = circuit.import(source, outputs, bind);
        let gates = circuit.gates();
        let width = width_of(&circuit).map(|width| width.max(least).max(Width::Bits16));
        let instructions: Vec<_> = gates
            .iter()
            .map(|&gate| Instruction::for_gate(&circuit, gate, width.unwrap_or(Width::Bits64)))
            .collect();

        let mut last_use = vec![None; gates.len()];
        outputs.iter().for_each(|output| last_use[output.gate()] = Some(usize::MAX));
        for (user, instruction) in instructions.iter().enumerate().rev() {
            if let Some(instruction) = instruction.filter(|_| last_use[user].is_some()) {
                instruction.map(|operand| *last_use[operand.gate()].get_or_insert(user));
            }
        }

        // Registers are used again as soon as they are free, to stay in the first-level cache.
        let mut files = [File::default(), File::default()];
        let file_of = |gate: usize| usize::from(gates[gate].is_condition());
        let (mut registers, mut steps) = (vec![Register::default(); gates.len()], Vec::new());
        let register_of =
            |all: &[Register], wire: Wire| Register { negated: wire.negated, ..all[wire.gate()] };
        for (at, instruction) in instructions.iter().enumerate() {
            let Some(user) = last_use[at] else { continue };
            let file = &mut files[file_of(at)];
            let Some(instruction) = instruction else {
                let value = if let Gate::Constant(value) = gates[at] { value } else { 0 };
                registers[at] = Register { index: file.add(value), uniform: true, negated: false };
                continue;
            };
            let index = file.free.pop().unwrap_or_else(|| file.add(0));
            let uniform = gates[at] == Gate::Input(Input::Population) && user != usize::MAX;
            registers[at] = Register { index, uniform, negated: false };
            let instruction = instruction.map(|operand| {
                let (gate, register) = (operand.gate(), register_of(&registers, operand));
                let is_spent = last_use[gate] == Some(at) && instructions[gate].is_some();
                let free = &mut files[file_of(gate)].free;
                free.extend(
                    (is_spent && !free.contains(&register.index)).then_some(register.index),
                );
                register
            });
            steps.push((instruction, registers[at]));
        }
        let [numbers, truths] = files.map(|file| file.first_values);
        let outputs =
            outputs.into_iter().map(|wire| (wire, register_of(&registers, wire))).collect();
        Self { width, vectors, steps, numbers, truths: truths.len(), outputs, circuit }
    }
}

#[derive(Default)]
struct File {
    first_values: Vec<i64>,
    free: Vec<u32>,
}

impl File {
    fn add(&mut self, first_value: i64) -> u32 {
        self.first_values.push(first_value);
        self.first_values.len() as u32 - 1
    }
}

fn width_of(circuit: &Circuit) -> Option<Width> {
    let mut size = 0;
    for gate in 0..circuit.gates().len() {
        let bounds = circuit.bounds(gate)?;
        size = size.max(bounds.low.unsigned_abs()).max(bounds.high.unsigned_abs());
    }
    Some(Width::holding(size))
}
