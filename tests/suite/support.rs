//! Random puzzles and expressions, and ways to run the real binary.

use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{Fate, Forest, Measures, Puzzle, Search, Settings, Solution, Sweep};
use serde_json::Value;

pub fn builtin(name: &str) -> Puzzle {
    Puzzle::load(name).unwrap()
}

/// A puzzle from statements separated by `|`.
pub fn puzzle(statements: &str) -> Puzzle {
    Puzzle::parse("test", &statements.replace('|', "\n")).unwrap_or_else(|error| panic!("{error}"))
}

pub fn solve(puzzle: &Puzzle, counts: &[u64]) -> Solution {
    Search::new(puzzle, &puzzle.forest(counts).unwrap()).solve().unwrap()
}

pub fn measures(puzzle: &Puzzle, counts: &[u64]) -> Measures {
    solve(puzzle, counts).fate.measures().expect("it settles").clone()
}

pub fn fates(sweep: &Sweep) -> Vec<(Forest, Fate)> {
    let mut fates = Vec::new();
    sweep.for_each(|forest, fate| fates.push((forest.clone(), fate.clone()))).unwrap();
    fates
}

pub fn reference() -> Settings {
    Settings { reference: true, ..Settings::default() }
}

pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

/// What the rules of lowering, equal-drop, keeping, mixed and raising puzzles do to the population.
pub const KINDS: [&[i64]; 6] = [&[-1, -2, -3], &[-1], &[-2], &[0], &[-1, 0, -2], &[-1, 0, 1, -2]];

pub fn random_puzzle(random: &mut Rng, species: usize, growths: &[i64]) -> Puzzle {
    let mut text = format!("species {}\n", (0..species).map(|s| format!("s{s}")).join(" "));
    for _ in 0..random.usize(1..species.min(4) + 3) {
        let growth = *random.choice(growths).unwrap();
        let taken = random.i64(1..4).max(-growth);
        let mut side = |animals: i64| {
            let animals = (0..animals).map(|_| format!("s{}", random.usize(..species)));
            animals.pad_using(1, |_| "0".into()).join(" + ")
        };
        text += &format!("{} -> {}", side(taken), side(taken + growth));
        text += &format!(" @ {}\n", random.u32(1..4));
    }
    Puzzle::parse("random", &text).unwrap()
}

pub fn random_forest(random: &mut Rng, puzzle: &Puzzle, most: u64) -> Forest {
    puzzle.forest(puzzle.species().iter().map(|_| random.u64(..=most)).collect_vec()).unwrap()
}

/// A number over the given names, with negative operands, `never` and faults.
pub fn random_number(random: &mut Rng, names: &[&str], depth: u32) -> String {
    if depth == 0 {
        return match random.u32(..12) {
            0 => "never".into(),
            1..5 => format!("({})", random.i32(-7..8)),
            _ => random.choice(names).unwrap().to_string(),
        };
    }
    let [a, b] = [0; 2].map(|_| {
        let depth = random.u32(..depth);
        random_number(random, names, depth)
    });
    let condition = random_condition(random, names, depth - 1);
    let constant = random.choice([1, 2, 3, 4, 7, -2, -3]).unwrap();
    match random.u32(..14) {
        0..6 => format!("({a} {} {b})", random.choice(["+", "-", "-", "*", "/", "%"]).unwrap()),
        6 | 7 => format!("({a} {} {constant})", random.choice(["/", "%", "*"]).unwrap()),
        8 => format!("{}({a}, {b})", random.choice(["min", "max"]).unwrap()),
        9 => format!("abs({a})"),
        10 => format!("(if {condition} then {a} else {b})"),
        11 => format!("({condition})"),
        _ => format!(
            "{}(x - {a} for x in species if x > {b})",
            random.choice(["min", "max", "sum"]).unwrap()
        ),
    }
}

pub fn random_condition(random: &mut Rng, names: &[&str], depth: u32) -> String {
    if depth == 0 || random.bool() {
        let [a, b] = [0; 2].map(|_| random_number(random, names, depth));
        return format!("{a} {} {b}", random.choice(["==", "!=", "<", "<=", ">", ">="]).unwrap());
    }
    let [a, b] = [0; 2].map(|_| random_condition(random, names, depth - 1));
    format!("({a}) {} ({b})", random.choice(["and", "or", "=>", "==", "and not"]).unwrap())
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    #[track_caller]
    pub fn is_refused_for(&self, cause: &str) {
        assert_eq!((self.status, self.out.as_str()), (2, ""), "{}", self.err);
        assert!(self.err.contains(cause), "expected `{cause}` in: {}", self.err);
    }
}

pub const BINARY: &str = env!("CARGO_BIN_EXE_magic-forest");

pub fn command(folder: &Path, arguments: &str) -> std::process::Command {
    let mut command = std::process::Command::new(BINARY);
    command.args(shlex::split(arguments).unwrap()).current_dir(folder);
    command
}

/// A folder to run the binary in.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The name and bytes of each file in a folder.
    pub fn files(&self, folder: impl AsRef<Path>) -> std::collections::BTreeMap<String, Vec<u8>> {
        let entries = std::fs::read_dir(self.path().join(folder)).unwrap().map(Result::unwrap);
        entries
            .map(|entry| {
                (
                    entry.file_name().into_string().unwrap(),
                    std::fs::read(entry.path()).unwrap_or_default(),
                )
            })
            .collect()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        finished(command(self.path(), arguments).output().unwrap())
    }
}

pub fn finished(output: std::process::Output) -> Ran {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().expect("no signal"),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

pub fn run(arguments: &str) -> Ran {
    Desk::new().run(arguments)
}
