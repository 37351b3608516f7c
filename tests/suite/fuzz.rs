//! Seeded mutation of valid files: whatever comes out is read or refused, and never panics.
//! `FUZZ_ROUNDS` asks for a longer run.

use fastrand::Rng;
use magic_forest::{BUILTINS, ForestReader, Puzzle, Settings, Sweep};

use crate::support::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "(", ")", "\n", "\r", "\"", "#", ",", ";", ":", "..", "->", "<->", "=>", "@", "/", "%", "-", "0", "1.5",
    "9223372036854775807", "99999999999999999999", " for a in species", " for a, b in ring", " if ", " never ",
    "others", "smallest(", "class ", "let ", "species ", "é", "→", "\u{feff}", "\0", "\t", "<", ">", "&", "'",
    "''", "“", "”", "//", "∅", "<=>", "–", "^", "e-", "1e3", "10^99", ",000", ".", "=", "(1,2,3)", "Total",
];

fn mutants(seed: u64, originals: Vec<&'static str>) -> impl Iterator<Item = String> {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    (0..rounds).map(move |_| {
        let mut text = random.choice(&originals).unwrap().to_string();
        for _ in 0..random.usize(1..4) {
            let mut stretch = |longest| {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                start..text.floor_char_boundary(start + random.usize(..longest))
            };
            let (target, source) = (stretch(6), stretch(30));
            let piece = if random.bool() {
                random.choice(PIECES).unwrap().to_string()
            } else {
                text[source].to_owned()
            };
            text.replace_range(target, &piece);
        }
        text
    })
}

#[test]
fn puzzle_files_and_nets() {
    let originals = BUILTINS.iter().map(|each| each.text).chain([crate::files::NET; 3]).collect();
    let small = Settings { memory: Some(1 << 20), ..Settings::default() };
    let read = mutants(31, originals).filter_map(|text| Puzzle::parse("mutant", &text).ok());
    let checked = read.filter(|puzzle| {
        puzzle.rules().len() < 99 && Sweep::new(puzzle, 3).with(&small).check().is_ok()
    });
    assert!(checked.count() > 100);
}

#[test]
fn lists_of_forests() {
    let classic = builtin("classic");
    let originals = vec![
        "title\n\ngoats,wolves,lions,note\n17,55.0,6,\"a,b\"\n1,2,3,\n",
        "Lions;goats;wolves\r\n1 000;2,0;3\r\n",
    ];
    let read = mutants(32, originals).filter(|text| {
        let reader = ForestReader::new(&classic, "list", text.as_bytes());
        reader.is_ok_and(|mut forests| forests.all(|forest| forest.is_ok()))
    });
    assert!(read.count() > 100);
}

#[test]
fn typed_forests() {
    let classic = builtin("classic");
    let originals = vec!["(17,55,6)", "1e3 2*10^2 3", "goats=17, \"lions\" = 6"];
    let read = mutants(33, originals).filter(|text| classic.parse_forest(text).is_ok());
    assert!(read.count() > 20);
}
