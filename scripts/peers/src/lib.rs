//! The puzzles of the benchmark, as constants, so that each peer is compiled for each of them.

/// The species that a rule takes and gives, one entry for each animal.
pub type Rule = (&'static [u32], &'static [u32]);

/// A puzzle whose forests are packed into one word.
pub trait Puzzle: Send + Sync + 'static {
    const SPECIES: u32;
    const RULES: &'static [Rule];
    const BITS: u32 = 64 / Self::SPECIES;

    fn pack(counts: &[u64]) -> u64 {
        (0..).zip(counts).map(|(species, count)| count << (species * Self::BITS)).sum()
    }

    #[inline(always)]
    fn apply(forest: u64, (takes, gives): Rule) -> Option<u64> {
        let mut after = forest;
        for species in takes {
            if after >> (species * Self::BITS) & ((1 << Self::BITS) - 1) == 0 {
                return None;
            }
            after -= 1 << (species * Self::BITS);
        }
        Some(gives.iter().fold(after, |after, species| after + (1 << (species * Self::BITS))))
    }
}

/// A peer. It gives the number of forests that it reached.
pub trait Explorer {
    fn explore<P: Puzzle>(starts: Vec<u64>) -> usize;
}

macro_rules! puzzles {
    ($($name:literal, $kind:ident, $species:literal: $([$($takes:literal)*] -> [$($gives:literal)*]),*;)*) => {
        $(struct $kind;
        impl Puzzle for $kind {
            const SPECIES: u32 = $species;
            const RULES: &'static [Rule] = &[$((&[$($takes),*], &[$($gives),*])),*];
        })*

        /// `PUZZLE from COUNT…` or `PUZZLE max N` prints the forests reached; `PUZZLE` its rules.
        pub fn main<E: Explorer>() {
            let arguments: Vec<String> = std::env::args().skip(1).collect();
            match arguments[0].as_str() {
                $($name => run::<E, $kind>(&arguments[1..]),)*
                other => panic!("there is no puzzle {other}"),
            }
        }
    };
}

puzzles! {
    "classic", Classic, 3: [0 1] -> [2], [0 2] -> [1], [1 2] -> [0];
    "weighted", Weighted, 3: [0 0 1] -> [2], [0 2] -> [1], [1 2] -> [0];
    "mod-14", Mod14, 3: [0 0 1] -> [2], [1 1 2] -> [0], [2 2 0] -> [1];
    "five-rules", FiveRules, 3:
        [0 0 1] -> [2 2], [0 2] -> [1], [1 1 2] -> [0], [2 2 2] -> [0], [0 1 2] -> [1];
    "chameleons", Chameleons, 3: [0 1] -> [2 2], [0 2] -> [1 1], [1 2] -> [0 0];
    "ring", Ring, 5: [0 1] -> [2], [1 2] -> [3], [2 3] -> [4], [3 4] -> [0], [4 0] -> [1];
    "ring-10", Ring10, 10:
        [0 1] -> [2], [1 2] -> [3], [2 3] -> [4], [3 4] -> [5], [4 5] -> [6], [5 6] -> [7],
        [6 7] -> [8], [7 8] -> [9], [8 9] -> [0], [9 0] -> [1];
    "ring-15", Ring15, 15:
        [0 1] -> [2], [1 2] -> [3], [2 3] -> [4], [3 4] -> [5], [4 5] -> [6], [5 6] -> [7],
        [6 7] -> [8], [7 8] -> [9], [8 9] -> [10], [9 10] -> [11], [10 11] -> [12],
        [11 12] -> [13], [12 13] -> [14], [13 14] -> [0], [14 0] -> [1];
    // These were drawn at random.
    "random-8", Random8, 8:
        [5 6] -> [3], [0 1 2] -> [3], [0 7] -> [7], [7 3] -> [1], [3 0] -> [6], [6 1] -> [1],
        [6 6] -> [0], [3 1] -> [3];
    "random-12", Random12, 12:
        [4 10] -> [2], [0 5] -> [4], [7 11 9] -> [8], [10 9] -> [7], [2 5] -> [0],
        [3 1 8] -> [10 6], [0 0] -> [1], [7 1] -> [2], [5 9 8] -> [11], [8 2] -> [6],
        [6 10 9] -> [7 9], [8 0] -> [3];
    // The Kanban net of Ciardo and Tilgner: four cells, each with cards, work, rework and output.
    "kanban", Kanban, 16:
        [1] -> [2], [2] -> [1], [1] -> [3], [5] -> [6], [6] -> [5], [5] -> [7],
        [9] -> [10], [10] -> [9], [9] -> [11], [13] -> [14], [14] -> [13], [13] -> [15],
        [0] -> [1], [3 4 8] -> [0 5 9], [7 11 12] -> [4 8 13], [15] -> [12];
}

fn run<E: Explorer, P: Puzzle>(arguments: &[String]) {
    let Some((mode, numbers)) = arguments.split_first() else {
        let rules: Vec<_> = P::RULES.iter().map(|&(takes, gives)| [takes, gives]).collect();
        return println!("[{}, {rules:?}]", P::SPECIES);
    };
    let numbers: Vec<u64> = numbers.iter().map(|text| text.parse().expect("a count")).collect();
    let mut starts = Vec::new();
    match mode.as_str() {
        "from" => starts.push(P::pack(&numbers)),
        _ => all_forests::<P>(0, 0, numbers[0], &mut starts),
    }
    println!("{}", E::explore::<P>(starts));
}

fn all_forests<P: Puzzle>(forest: u64, species: u32, left: u64, out: &mut Vec<u64>) {
    if species == P::SPECIES {
        return out.push(forest);
    }
    for count in 0..=left {
        all_forests::<P>(forest | count << (species * P::BITS), species + 1, left - count, out);
    }
}
