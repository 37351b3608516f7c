//! A program made ready to run on one thread, in the lanes that suit it.

use fearless_simd::Simd;

use super::gate::Input;
use super::program::{Program, Width};
use super::registers::Registers;
use crate::lanes::Lane;

/// The most forests in a block.
pub const BLOCK: usize = WORDS * 64;
pub const WORDS: usize = 32;

/// A truth value for each forest of a block.
pub type Bits = [u64; WORDS];

/// A block of forests, as a program sees it.
pub trait Inputs {
    fn len(&self) -> usize;

    /// Writes one input for each forest. `out` has room for a whole block, and may be
    /// overwritten to its end.
    fn read<T: Lane, S: Simd>(&self, simd: S, input: Input, out: &mut [T]);
}

/// Takes a program's numbers in whatever lanes it runs on, so that none has to be converted.
pub trait ColumnReader<const COLUMNS: usize> {
    fn take<T: Lane>(&mut self, columns: [&[T]; COLUMNS]);
}

/// Appends one column.
impl ColumnReader<1> for Vec<i64> {
    fn take<T: Lane>(&mut self, [column]: [&[T]; 1]) {
        self.extend(column.iter().map(|&value| value.into()));
    }
}

pub struct Machine<'p> {
    lanes: Lanes<'p>,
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
            Width::Bits16 => Lanes::Narrow(Registers::new(program)),
            Width::Bits32 => Lanes::Middle(Registers::new(program)),
            Width::Bits64 | Width::Checked => Lanes::Wide(Registers::new(program)),
        };
        Self { lanes, len: 0 }
    }

    /// Runs the program. Gives the first forest of the block, if any, where an output overflows.
    pub fn run(&mut self, block: &impl Inputs) -> Option<usize> {
        self.len = block.len();
        with_registers!(&mut self.lanes, registers => registers.run(block))
    }

    #[inline(always)]
    fn bits(&self, output: usize) -> Bits {
        with_registers!(&self.lanes, registers => registers.bits(output, self.len))
    }

    /// How often some conditions are true in the last block, all together.
    pub fn count(&self, outputs: impl IntoIterator<Item = usize>) -> u64 {
        #[inline(always)]
        fn ones(machine: &Machine, outputs: impl Iterator<Item = usize>) -> u64 {
            let mut ones = 0;
            for output in outputs {
                ones += machine
                    .bits(output)
                    .iter()
                    .map(|word| u64::from(word.count_ones()))
                    .sum::<u64>();
            }
            ones
        }
        crate::lanes::dispatch!(crate::lanes::Vectors::widest(), _simd => ones(self, outputs.into_iter()))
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
