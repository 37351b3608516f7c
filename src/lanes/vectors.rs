//! The choice of vector instructions at run time.
//!
//! Vector code is compiled once for each instruction set, so there are no more of them than pay.

use std::fmt;
use std::str::FromStr;

use fearless_simd::Level;
use itertools::Itertools;

use crate::error::{Error, Result};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Vectors(pub(crate) InstructionSet);

/// Each case holds the token that lets its instructions be used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(not(target_arch = "x86_64"))]
    Native(Level),
}

impl Vectors {
    /// Every set that this processor has, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let sets = [
            level.as_sse2().map(InstructionSet::Sse2),
            level.as_avx2().map(InstructionSet::Avx2),
            level.as_avx512().map(InstructionSet::Avx512),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let sets = [Some(InstructionSet::Native(level))];
        sets.into_iter().flatten().map(Self)
    }

    pub(crate) fn widest() -> Self {
        Self::available().last().expect("every processor has its baseline")
    }

    /// `sse2`, `avx2` or `avx512` on x86-64, and `native` elsewhere.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Sse2(_) => "sse2",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512(_) => "avx512",
            #[cfg(not(target_arch = "x86_64"))]
            InstructionSet::Native(_) => "native",
        }
    }
}

impl PartialEq for Vectors {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Vectors {}

impl fmt::Display for Vectors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Vectors {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::available().find(|vectors| vectors.name() == name).ok_or_else(|| {
            Error::Input(format!("this processor has only {}", Self::available().join(", ")))
        })
    }
}

/// Runs `$body` with the instructions of `$vectors`, whose token is `$simd`. Whatever it calls must
/// be `#[inline(always)]`, or else runs at the speed of the baseline.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($vectors:expr, $simd:pat => $body:expr) => {
        $crate::lanes::dispatch!($vectors, $simd, $body, Sse2 Avx2 Avx512)
    };
    ($vectors:expr, $simd:pat, $body:expr, $($set:ident)*) => {
        match $vectors.0 {
            $($crate::lanes::InstructionSet::$set(token) => fearless_simd::Simd::vectorize(
                token,
                #[inline(always)]
                || {
                    let $simd = token;
                    $body
                },
            ),)*
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch {
    ($vectors:expr, $simd:pat => $body:expr) => {{
        let $crate::lanes::InstructionSet::Native(level) = $vectors.0;
        fearless_simd::dispatch!(level, $simd => $body)
    }};
}

pub(crate) use dispatch;
