//! A program made ready to run on one thread, in the lanes that suit it.

use super::block::{Bits, Inputs};
use super::program::Program;
use super::registers::Registers;
use crate::lanes::{Column, Lane, Typed, Vectors, Width, dispatch};

/// Takes a program's numbers in whatever lanes it runs on, so that none has to be converted.
pub trait ColumnReader<const COLUMNS: usize> {
    fn take<T: Lane>(&mut self, columns: [&[T]; COLUMNS]);
}

pub struct Machine<'p> {
    lanes: Lanes<'p>,
    vectors: Vectors,
    len: usize,
}

enum Lanes<'p> {
    Narrow(Registers<'p, i16>),
    Middle(Registers<'p, i32>),
    Wide(Registers<'p, i64>),
}

macro_rules! with_registers {
    ($lanes:expr, $registers:ident => $body:expr) => {
        match $lanes {
            Lanes::Narrow($registers) => $body,
            Lanes::Middle($registers) => $body,
            Lanes::Wide($registers) => $body,
        }
    };
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        let lanes = match program.width {
            Some(Width::Bits8 | Width::Bits16) => Lanes::Narrow(Registers::new(program)),
            Some(Width::Bits32) => Lanes::Middle(Registers::new(program)),
            Some(Width::Bits64) | None => Lanes::Wide(Registers::new(program)),
        };
        Self { lanes, vectors: program.vectors, len: 0 }
    }

    /// Runs the program. Gives the first forest of the block, if any, where an output overflows.
    pub fn run(&mut self, block: &dyn Inputs) -> Option<usize> {
        self.len = block.len();
        with_registers!(&mut self.lanes, registers => registers.run(block))
    }

    /// A condition at each forest of the last block.
    #[inline(always)]
    pub fn bits(&self, output: usize) -> Bits {
        with_registers!(&self.lanes, registers => registers.bits(output, self.len))
    }

    /// How often some conditions are true in the last block, all together.
    pub fn count(&self, outputs: &[usize]) -> u64 {
        let mut count = 0;
        dispatch!(self.vectors, _simd => {
            for &output in outputs {
                for word in self.bits(output) {
                    count += u64::from(word.count_ones());
                }
            }
        });
        count
    }

    /// A number at each forest of the last block.
    pub fn column(&self, output: usize) -> Column<'_> {
        with_registers!(&self.lanes, registers => Typed::column(registers.numbers(output, self.len)))
    }

    /// Appends a number at each forest of the last block to `out`.
    pub fn append(&self, output: usize, out: &mut Vec<i64>) {
        let start = out.len();
        out.resize(start + self.len, 0);
        i64::column_mut(&mut out[start..]).copy(self.column(output), None, self.vectors);
    }

    /// The forests of the last block where a condition is true, in order.
    pub fn matches(&self, output: usize) -> impl Iterator<Item = usize> + use<> {
        (0..).zip(self.bits(output)).flat_map(|(word, mut bits)| {
            std::iter::from_fn(move || {
                let lane = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
                Some(word * 64 + lane)
            })
        })
    }

    /// Hands some numbers of the last block to `reader`.
    pub fn columns<const N: usize>(&self, outputs: [usize; N], reader: &mut impl ColumnReader<N>) {
        with_registers!(&self.lanes, registers => {
            reader.take(outputs.map(|output| registers.numbers(output, self.len)));
        });
    }
}
