//! Orbits, forced on and off, against the plain petgraph reference on random symmetric puzzles.

use std::time::Duration;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Check, Error, FastPath, GuessVerdict, Measure, Method, Paths, Prover, Puzzle, Settings, Solver,
    Sweep, Vectors, Verdict,
};
use num_bigint::BigUint;
use num_integer::binomial;

use crate::support::*;

fn orbits(is_on: bool) -> Settings {
    Settings { paths: Paths::default().force(FastPath::Orbits, is_on), ..Settings::default() }
}

fn family(name: &str, species: usize) -> Puzzle {
    Puzzle::load_family(name, Some(species)).unwrap()
}

/// A few random rules, each with all its images under renaming within the blocks. `blocks` has the
/// block of each species.
fn symmetric_rules(random: &mut Rng, blocks: &[usize], growths: &[i64]) -> String {
    let species = blocks.len();
    let mut text = format!("species {}\n", (0..species).map(|s| format!("s{s}")).join(" "));
    for _ in 0..random.usize(1..4) {
        let growth = *random.choice(growths).unwrap();
        let taken = random.i64(1..4).max(-growth);
        let mut side =
            |animals| (0..animals).map(|_| random.usize(..species)).sorted().collect_vec();
        let mut images = vec![[side(taken), side(taken + growth)]];
        let mut done = 0;
        while let Some(rule) = images.get(done).cloned() {
            for (a, b) in (0..species).tuple_combinations().filter(|&(a, b)| blocks[a] == blocks[b])
            {
                let swap = |&s: &usize| {
                    if s == a {
                        b
                    } else if s == b {
                        a
                    } else {
                        s
                    }
                };
                let image =
                    rule.each_ref().map(|side| side.iter().map(swap).sorted().collect_vec());
                images.extend((!images.contains(&image)).then_some(image));
            }
            done += 1;
        }
        for rule in images {
            let [takes, gives] = rule.map(|side| {
                side.iter().map(|s| format!("s{s}")).pad_using(1, |_| "0".into()).join(" + ")
            });
            text += &format!("{takes} -> {gives}\n");
        }
    }
    text
}

/// They read every measure, and most are false somewhere.
const SYMMETRIC_CLAIMS: &str = "
    claim a: all(wins(x) => x == largest(1) for x in species)
    claim b: sum(x * can_survive(x) for x in species) % 3 != 1 or steps > 2
    claim c: (best + worst + steps) % 4 != 3
    claim d: grundy < 2 or longest % 2 == 1
    claim e: most(largest(1)) - least(largest(2)) != 3
    claim f: distance(largest(1) == N) != 2 and ends_in(stable)
    claim g: sum(x * x * wins(x) for x in species) % 5 != 4
    claim h: best == never or best >= worst";

/// All that a verdict says, but for its method and its play, of which several may be equally good.
fn said(check: &Check) -> String {
    let Check { name, verdict, checked, failures, counterexample, families, .. } = check;
    let sides = check.evidence.as_ref().map(|evidence| &evidence.sides);
    let cover = check.families_cover_all;
    format!(
        "{name} {verdict} {checked} {failures} {counterexample:?} {sides:?} {families:?} {cover}"
    )
}

/// The verdicts of a check and of a census, and the tallies; or the error.
fn findings(puzzle: &Puzzle, max: u64, settings: &Settings) -> Result<Vec<String>, String> {
    let sweep = Sweep::new(puzzle, max).with(settings);
    let checks = sweep.check().map_err(|error| error.to_string())?;
    let census = sweep.census().unwrap();
    let mut lines = checks.iter().chain(&census.checks).map(said).collect_vec();
    lines.push(format!("{:?}", census.totals));
    lines.extend(census.layers().map(|row| format!("{row:?}")));
    lines.extend(census.by_best().chain(census.by_steps()).map(|row| format!("{row:?}")));
    Ok(lines)
}

/// Compares with the reference, and says whether orbits were taken when forced.
#[track_caller]
fn agrees(puzzle: &Puzzle, max: u64, settings: &Settings) -> bool {
    let [plain, found] = [&reference(), settings].map(|settings| findings(puzzle, max, settings));
    match (found, plain) {
        (Ok(found), Ok(plain)) => {
            let difference = found
                .iter()
                .zip_longest(&plain)
                .find(|pair| pair.clone().both().is_none_or(|(found, plain)| found != plain));
            assert_eq!(difference, None, "to {max} in {}", puzzle.source());
        }
        (found, plain) => assert_eq!(found.err(), plain.err(), "{}", puzzle.source()),
    }
    settings.paths.was_taken(FastPath::Orbits)
}

#[test]
fn symmetric_puzzles_agree_with_the_reference() {
    let mut random = Rng::with_seed(1);
    let shapes: [(&[usize], u64); 6] = [
        (&[0, 0], 24),
        (&[0, 0, 0], 14),
        (&[0, 0, 0, 0, 0], 8),
        (&[0, 1, 0, 1], 10),
        (&[0, 1, 2, 0, 0], 7),
        (&[1, 0, 0, 2, 1, 0], 6),
    ];
    let vectors = Vectors::available().collect_vec();
    for (number, (_, (blocks, max), kind)) in iproduct!(0..3, shapes, KINDS).enumerate() {
        let rules = symmetric_rules(&mut random, blocks, kind);
        let class = random.choice(["", "", "class even: largest(1) % 2 == 0 or N > 5"]).unwrap();
        // With no set to rename, moves that only repeat others are left out.
        let keeps = |line: &&str| number % 2 == 0 || !line.contains(" for x");
        let claims = SYMMETRIC_CLAIMS.lines().filter(keeps).join("\n");
        let puzzle = puzzle(&format!("{rules} | {class} | {claims}"));
        let paths = orbits(true).paths.force_vectors(*random.choice(&vectors).unwrap());
        let settings = Settings { paths, ..Settings::default() };
        assert!(on_threads(1 + number % 3, || agrees(&puzzle, max, &settings)), "{rules}");
        if number % 7 == 0 {
            assert!(!agrees(&puzzle, max, &orbits(false)));
        }
    }
}

#[test]
fn sets_are_renamed_across_their_words_and_in_the_sign_of_a_lane() {
    let rules = ["2x + y -> y", "x + y -> 2x", "x + y -> 2x | 2x + y -> x"];
    for (species, rules) in iproduct!([8, 16, 17, 33], rules) {
        let rules = rules.split('|').map(|rule| format!("{rule} for x, y in species")).join("|");
        let claims = SYMMETRIC_CLAIMS.lines().filter(|line| line.contains(" for x")).join("|");
        let puzzle = puzzle(&format!("species s1..s{species} | {rules} | {claims}"));
        assert!(agrees(&puzzle, if species < 20 { 4 } else { 3 }, &orbits(true)));
    }
}

#[test]
fn layers_of_many_stretches_agree_with_the_sweep_and_have_its_evidence() {
    let mut random = Rng::with_seed(2);
    for kind in KINDS {
        let rules = symmetric_rules(&mut random, &[0, 1, 1, 2, 1], kind);
        let puzzle = puzzle(&format!("{rules} | {SYMMETRIC_CLAIMS}"));
        let [on, off] = [true, false].map(|is_on| {
            let census = Sweep::new(&puzzle, 26).with(&orbits(is_on)).census().unwrap();
            let checks = census.checks.iter().map(|check| (said(check), check.explanation()));
            format!("{:?} {:?}", checks.collect_vec(), census.layers().collect_vec())
        });
        assert!(on == off, "{rules}");
    }
}

/// Each is true, or has a value, at the ascending forests that stand for the orbits of all species.
#[test]
fn what_is_not_symmetric_is_not_passed_on_one_image() {
    let statements = [
        ("claim c: a <= b", true),
        ("claim c: a <= d and b <= d", false),
        ("claim c: d == largest(1)", true),
        ("let top = d | claim c: all(x <= top for x in species)", true),
        ("claim c: wins(a) => can_survive(d) or d == 0", true),
        ("claim c: not (1, 0, 0, 0)", true),
        ("claim c: a - b + c - d <= 0", true),
        ("claim c: a + b <= c + d", true),
        ("claim c: most(a) + most(b) + most(c) + most(d) != 5", false),
        ("claim c: sum(most(x) for x in species) != 5", false),
        ("claim c: sum(can_reach(x == 0) for x in species) != 3", false),
        ("claim c: a == 0 or 6 / b > 0 or true", true),
        ("claim c: N < 2 or any(6 / (x - 1) < 9 for x in species) or true", false),
        ("class first: a > d", true),
        ("class first: a + b == 0 | class second: c + d == 0", true),
    ];
    for (statement, may_keep_a_block) in statements {
        let rules = "species a b c d | x + y -> z for x, y, z in species";
        let puzzle = puzzle(&format!("{rules} | {statement}"));
        let is_taken = agrees(&puzzle, 9, &orbits(true));
        assert!(is_taken || !may_keep_a_block, "{statement}");
        let checks = Sweep::new(&puzzle, 9).with(&orbits(true)).check();
        let fails = |checks: Vec<Check>| checks.iter().any(|check| check.verdict == Verdict::Fails);
        assert!(checks.map_or(true, fails), "{statement}");
    }
}

#[test]
fn random_claims_that_name_species_agree_with_the_reference() {
    let mut random = Rng::with_seed(3);
    let names = ["s0", "s3", "(s0 + s1)", "min(s2, s3)", "N", "best", "most(s1)", "wins(s0)"];
    let taken = (0..60).filter(|&number| {
        let rules = symmetric_rules(&mut random, &[0; 4], KINDS[number % KINDS.len()]);
        let claim = random_condition(&mut random, &names, 2);
        agrees(&puzzle(&format!("{rules} | claim c: {claim}")), 6, &orbits(true))
    });
    assert!(taken.count() >= 30);
}

#[test]
fn a_claim_written_out_alike_for_all_species_keeps_them_interchangeable() {
    let puzzle = family("any-third", 5);
    let orbits_of = |text| {
        let claim = puzzle.claim(text).unwrap();
        Sweep::new(&puzzle, 5).with(&orbits(true)).check_claim(&claim).unwrap().orbits
    };
    // The partitions of 0 to 5, and the pairs of those into at most two parts and at most three.
    assert_eq!(orbits_of("max(a, c, b, e, d) <= b + a + c + d + e"), Some(1 + 1 + 2 + 3 + 5 + 7));
    assert_eq!(orbits_of("a * b <= most(c + d + e) or N > 0"), Some(1 + 2 + 5 + 9 + 16 + 25));
}

#[test]
fn rules_that_differ_by_a_catalyst_or_a_copy_are_not_interchangeable() {
    for rules in ["a -> 0 | 2b -> b", "a -> 0 | b -> 0 | b -> 0"] {
        assert!(!agrees(&puzzle(rules), 6, &orbits(true)));
    }
}

#[test]
fn a_report_has_the_same_tables_and_charts_by_orbits() {
    let desk = Desk::new();
    desk.write("vote.rules", "species u a b c d\nx + y -> 2x for x, y in species\n3u -> u");
    desk.write("turn.rules", "species a b c d e\nx + y -> 2z for x, y, z in species");
    // With 17 species, some of the invariants are left out of the classes.
    for job in [
        "-p k-species --species 5 --max 30",
        "-p k-species --species 17 --max 5",
        "-p vote.rules --max 12",
        "-p turn.rules --max 14",
    ] {
        let [mut on, mut off] = ["on", "off"].map(|force| {
            let ran = desk
                .run(&format!("report {job} --table-max 3 --out {force} --force orbits={force}"));
            assert_eq!(
                (ran.status, ran.out.contains(" orbits\n")),
                (0, force == "on"),
                "{}",
                ran.err
            );
            desk.files(force)
        });
        for name in ["index.html", "summary.json", "claims.csv"] {
            let says_orbits = |bytes| String::from_utf8(bytes).unwrap().contains("orbits");
            assert_eq!(
                [&mut on, &mut off].map(|files| files.remove(name).map(says_orbits)),
                [Some(true), Some(false)]
            );
        }
        assert!(on == off, "{job}");
    }
}

#[test]
fn a_report_finds_the_same_traps_and_unknown_fates_by_orbits() {
    let desk = Desk::new();
    let traps = "species a b c d e\nx + y -> 2x for x, y in species\n4x -> 4x for x in species\n\
        2x + y -> 0 for x, y in species";
    desk.write("traps.rules", traps);
    desk.write(
        "rises.rules",
        "species a b c d\n2x -> 3y for x, y in species\n3x -> 0 for x in species",
    );
    for (name, key) in [("traps", "/traps/forests"), ("rises", "/unknown")] {
        let [on, off] = ["on", "off"].map(|force| {
            let job = format!("report -p {name}.rules --max 11 --json --force orbits={force}");
            let mut summary = desk.run(&job).json();
            assert_eq!(summary["claims"].take()[0]["method"] == "orbits", force == "on");
            summary
        });
        assert_eq!(on, off);
        assert!(on.pointer(key).unwrap().as_u64() > Some(0));
    }
}

#[test]
fn counts_past_64_bits_are_exact() {
    let desk = Desk::new();
    desk.write("pairs.rules", "species x1..x40\n2x -> x for x in species\nclaim c: best == N");
    let choose = |n: u32, k: u32| binomial(BigUint::from(n), BigUint::from(k));
    let forests = choose(32 + 40, 40);
    // A rule applies where two animals of its species are set aside, and a stable forest is a set.
    let moves = choose(30 + 40, 40) * 40_u32;
    let stable: BigUint = (0..=32).map(|animals| choose(40, animals)).sum();
    assert!(forests.bits() > 64);

    let job = "-p pairs.rules --max 32";
    let claims = &desk.run(&format!("check {job} --json")).json()["claims"];
    assert_eq!(claims[0]["checked"], moves.to_string());
    assert_eq!(claims[1]["checked"], forests.to_string());
    assert_eq!(claims[1]["failures"], (&forests - &stable).to_string());
    assert_eq!((&claims[1]["method"], &claims[1]["orbits"]), (&"orbits".into(), &43_820.into()));

    let summary = desk.run(&format!("report {job} --table-max 1 --out r --json")).json();
    assert_eq!(summary["forests"], forests.to_string());
    let survivors = desk.read("r/survivors.csv");
    let counts = survivors.lines().skip(1).map(|row| row.rsplit(',').next().unwrap());
    assert_eq!(counts.map(|count| count.parse::<BigUint>().unwrap()).sum::<BigUint>(), forests);
    assert!(desk.read("r/index.html").contains(&magic_forest::with_commas(&moves)));

    for reused in [0, 1] {
        let ran = desk.run("survey pairs.rules --max 32 --out s --json");
        assert_eq!(ran.json()["reused"], reused);
        assert!(desk.read("s/survey.csv").contains(&format!(",{forests},{moves},{stable},")));
    }
    desk.run("check -p pairs.rules --max 75").is_refused_for("limit of 10^30 forests");
}

#[test]
fn the_plan_takes_orbits_where_they_save_twenty_times() {
    let method = |puzzle: &Puzzle, max| Sweep::new(puzzle, max).check().unwrap()[1].method;
    assert_eq!(method(&builtin("classic"), 300), Method::Enumerated);
    assert_eq!(method(&family("k-species", 5), 5), Method::Enumerated);
    assert_eq!(method(&family("k-species", 5), 30), Method::Orbits);
    let explained = |job| run(&format!("check {job} --explain")).err;
    assert!(
        explained("-p any-third --species 6 --max 9").contains("yes: under renaming within a+b+c")
    );
    assert!(explained("-p ring --max 9").contains("no: no two species are interchangeable"));
    assert!(explained("--max 9").contains("no: the claims or the class tell"));
}

#[test]
fn orbits_keep_to_the_memory_limit_and_can_be_cancelled() {
    let puzzle = family("k-species", 10);
    let small = Settings { memory: Some(1 << 20), ..Settings::default() };
    let Err(Error::TooLarge { advice, .. }) = Sweep::new(&puzzle, 120).with(&small).check() else {
        panic!("it cannot fit")
    };
    let fits: u64 = advice.rsplit(' ').next().unwrap().parse().unwrap();
    let checks = Sweep::new(&puzzle, fits).with(&small).check().unwrap();
    assert!(fits > 40 && checks[1].orbits == Some(small.progress.done()));
    assert_eq!(small.progress.total(), checks[1].orbits);
    small.progress.cancel();
    assert!(matches!(Sweep::new(&puzzle, fits).with(&small).check(), Err(Error::Interrupted)));
}

#[test]
fn the_formula_of_any_third_holds_for_more_species() {
    for (species, max) in [(5, 60), (10, 30), (28, 12)] {
        let puzzle = family("any-third", species);
        let formula = "best == if N - largest(1) == 1 then 1 \
            else N - max(largest(2), (N - largest(1) + 1) / 2)";
        let check = Sweep::new(&puzzle, max).check_claim(&puzzle.claim(formula).unwrap()).unwrap();
        assert_eq!(check.verdict, Verdict::Holds);
        assert_eq!(Sweep::new(&puzzle, max).check().unwrap()[1].verdict, Verdict::Holds);
    }
    assert_eq!(builtin("any-third").species(), ["a", "b", "c", "d"]);
    assert_eq!(family("any-third", 28).species()[25..], ["z", "a2", "b2"]);
}

#[test]
fn a_guess_by_orbits_is_right_at_every_forest() {
    let no_solver = Solver { program: "no-such-solver".into(), ..Solver::default() };
    for puzzle in [family("k-species", 5), family("any-third", 6)] {
        let prover = Prover::new(&puzzle, no_solver.clone());
        let guess = prover.guess(Measure::Best, Duration::from_secs(600)).unwrap();
        assert_eq!((guess.verdict, guess.method), (GuessVerdict::Checked, Method::Orbits));
        let formula = puzzle.claim(&guess.formula.unwrap()).unwrap();
        let check = Sweep::new(&puzzle, 30).with(&orbits(false)).check_claim(&formula).unwrap();
        assert_eq!((check.verdict, check.method), (Verdict::Holds, Method::Enumerated));
    }
}
