//! A circuit compiled for blocks of forests: gates with registers, and the width of their lanes.

use super::circuit::{Circuit, Gate, Input, Wire};

/// The narrowest lanes that hold every number in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits16,
    Bits32,
    Bits64,
    /// Overflow cannot be ruled out, so each forest is run alone, with checks.
    Checked,
}

/// Where a gate's values are kept. Numbers and truth values have registers of their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Register {
    pub index: usize,
    /// The value is the same for all the forests of a block, so reading its start is enough.
    pub uniform: bool,
}

pub struct Program {
    pub(super) circuit: Circuit,
    /// The register of each gate.
    pub(super) registers: Vec<Register>,
    /// The gates to run for each block, in order. Constants are loaded once and are not here.
    pub(super) steps: Vec<usize>,
    pub(super) outputs: Vec<Wire>,
    pub(super) number_registers: usize,
    pub(super) truth_registers: usize,
    pub(super) width: Width,
}

impl Program {
    /// Compiles the part of `source` that `outputs` need. Results are read by their place there.
    pub fn new(source: &Circuit, outputs: &[Wire]) -> Self {
        let mut circuit = Circuit::default();
        let bounds_of = |input| {
            let gate = source.gates().iter().position(|&gate| gate == Gate::Input(input));
            gate.and_then(|gate| source.bounds(gate))
        };
        let outputs =
            circuit.import(source, outputs, |own, input| own.input(input, bounds_of(input)));
        let gates = circuit.gates();

        let is_fixed = |gate: usize| matches!(gates[gate], Gate::True | Gate::Constant(_));
        let mut last_use = vec![0; gates.len()];
        for (user, gate) in gates.iter().enumerate() {
            gate.operands().for_each(|operand| last_use[operand.gate()] = user);
        }
        outputs.iter().for_each(|output| last_use[output.gate()] = usize::MAX);

        // Registers are used again as soon as they are free, to stay in the first-level cache.
        let mut files = [File::default(), File::default()];
        let file_of = |gate: usize| usize::from(gates[gate].is_condition());
        let mut registers: Vec<Register> = Vec::new();
        for (index, &gate) in gates.iter().enumerate() {
            let file = &mut files[file_of(index)];
            let uniform = is_fixed(index) || gate == Gate::Input(Input::Population);
            registers.push(Register { index: file.take(is_fixed(index)), uniform });
            for operand in gate.operands().map(Wire::gate) {
                if last_use[operand] == index && !is_fixed(operand) {
                    last_use[operand] = usize::MAX;
                    files[file_of(operand)].free.push(registers[operand].index);
                }
            }
        }
        Self {
            steps: (0..gates.len()).filter(|&gate| !is_fixed(gate)).collect(),
            width: width_of(&circuit),
            number_registers: files[0].size,
            truth_registers: files[1].size,
            circuit,
            registers,
            outputs,
        }
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = Input> {
        self.circuit.inputs_of(&self.outputs)
    }
}

/// A circuit under construction, with the wires that are to be read from it.
#[derive(Default)]
pub struct Draft {
    pub circuit: Circuit,
    outputs: Vec<Wire>,
}

impl Draft {
    /// Makes `wire` an output, and gives the number to read it by.
    pub fn output(&mut self, wire: Wire) -> usize {
        self.outputs.push(wire);
        self.outputs.len() - 1
    }

    pub fn compile(&self) -> Program {
        Program::new(&self.circuit, &self.outputs)
    }
}

#[derive(Default)]
struct File {
    size: usize,
    free: Vec<usize>,
}

impl File {
    fn take(&mut self, for_good: bool) -> usize {
        self.free.pop_if(|_| !for_good).unwrap_or_else(|| {
            self.size += 1;
            self.size - 1
        })
    }
}

fn width_of(circuit: &Circuit) -> Width {
    let mut size = 0;
    for (index, _) in circuit.gates().iter().enumerate().filter(|(_, gate)| !gate.is_condition()) {
        let Some(bounds) = circuit.bounds(index) else { return Width::Checked };
        size = size.max(bounds.low.unsigned_abs()).max(bounds.high.unsigned_abs());
    }
    match size {
        ..=0x7fff => Width::Bits16,
        0x8000..=0x7fff_ffff => Width::Bits32,
        _ => Width::Bits64,
    }
}
