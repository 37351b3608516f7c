//! One thread's part in checking claims: it runs their program on blocks, and notes what fails.

use std::ops::Range;

use crate::explore::sweep::{Block, Layer, Packer, Reader};
use crate::expr::{Inputs, Machine, Program};
use crate::space::Wedge;

/// How many counts of failing forests are kept for each claim, to find families among them.
pub const MOST_KEPT: usize = 80_000;

/// The outputs of the program that say where something is the case.
#[derive(Clone)]
pub struct Outputs {
    /// Some trial fails, or has a fault.
    pub trouble: usize,
    /// The sweep cannot go on.
    pub fault: usize,
    pub unknown: usize,
    /// Those for each trial. The class has one for each rule.
    pub failing: Vec<Vec<usize>>,
}

/// What a thread has seen of a layer. Forests are given by their places.
pub struct Notes {
    pub forests: u64,
    pub unknown: u64,
    pub fault: Option<usize>,
    pub failures: Vec<Failures>,
}

#[derive(Clone)]
pub struct Failures {
    pub count: u64,
    /// The first of them; and the others too for as long as they `are_kept`.
    pub places: Vec<usize>,
    pub are_kept: bool,
}

pub struct Inspector<'p> {
    /// Nothing if every forest is to be read.
    packer: Option<Packer<'p>>,
    /// For layers in narrow lanes and in wide ones, each with its machine once it is needed.
    programs: &'p [Program],
    machines: [Option<Machine<'p>>; 2],
    outputs: Outputs,
    pub(super) notes: Notes,
}

impl<'p> Inspector<'p> {
    pub(super) fn new(programs: &'p [Program], outputs: Outputs, wedge: &'p Wedge) -> Self {
        let failures = Failures { count: 0, places: Vec::new(), are_kept: true };
        let failures = vec![failures; outputs.failing.len()];
        let notes = Notes { forests: 0, unknown: 0, fault: None, failures };
        let packer = (!wedge.is_whole()).then(|| Packer::new(wedge));
        Self { packer, programs, machines: [None, None], outputs, notes }
    }

    /// Reads a stretch, or with none what is left of the layer. `also` is shown each block, with
    /// the machine that has just run on it.
    pub fn read_and(
        &mut self,
        layer: &Layer,
        places: Option<Range<usize>>,
        mut also: impl FnMut(&Block, &Machine),
    ) {
        let lanes = if layer.is_wide() { self.programs.len() - 1 } else { 0 };
        let machine =
            self.machines[lanes].get_or_insert_with(|| Machine::new(&self.programs[lanes]));
        let visit = &mut |block: &Block| {
            self.notes.take(machine, &self.outputs, block);
            also(block, machine);
        };
        match (&mut self.packer, places) {
            (Some(packer), Some(places)) => packer.add(layer, places, visit),
            (Some(packer), None) => packer.finish(layer, visit),
            (None, Some(places)) => layer.blocks(places, visit),
            (None, None) => {}
        }
    }
}

impl Reader for Inspector<'_> {
    fn read(&mut self, layer: &Layer, places: Range<usize>) {
        self.read_and(layer, Some(places), |_, _| ());
    }

    fn finish(&mut self, layer: &Layer) {
        self.read_and(layer, None, |_, _| ());
    }
}

impl Notes {
    fn take(&mut self, machine: &mut Machine, outputs: &Outputs, block: &Block) {
        let overflow = machine.run(block);
        self.forests += (block.len() * block.images) as u64;
        self.unknown += machine.count([outputs.unknown]) * block.images as u64;
        if overflow.is_none() && machine.count([outputs.trouble]) == 0 {
            return;
        }
        let fault = machine.matches(outputs.fault).chain(overflow).min();
        self.fault = self.fault.or(fault.map(|lane| block.start + lane));
        for (failing, Failures { count, places, are_kept }) in
            outputs.failing.iter().zip(&mut self.failures)
        {
            *count += machine.count(failing.iter().copied());
            if places.is_empty() || *are_kept && places.len() < MOST_KEPT {
                let lanes = failing.iter().flat_map(|&output| machine.matches(output));
                places.extend(lanes.map(|lane| block.start + lane));
            }
        }
    }
}
