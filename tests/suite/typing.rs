//! Forests, numbers, reaction lists and names as people type them, and lists of any length.

use std::io::Read;

use itertools::Itertools;
use magic_forest::{Fate, ForestReader, Puzzle, Settings, Starts, Table, parse_count};

use crate::support::*;

fn equations(text: &str) -> String {
    let puzzle = puzzle(text);
    puzzle.rules().iter().map(|rule| puzzle.equation(rule)).join(" | ")
}

#[track_caller]
fn assert_refused<T>(result: magic_forest::Result<T>, cause: &str) {
    let Err(error) = result else { panic!("accepted, and not refused for: {cause}") };
    assert!(error.to_string().contains(cause), "expected `{cause}` in: {error}");
}

#[test]
fn a_forest_in_every_notation() {
    let classic = builtin("classic");
    for text in [
        "17 0 600",
        "17,0,600",
        "(17,0,600)",
        "( 17, 0, 6e2 )",
        "[17; 0; 6*10^2]",
        "goats=17 lions=600",
        "(lions = 600, \"goats\" = 17)",
    ] {
        assert_eq!(*classic.parse_forest(text).unwrap(), [17, 0, 600], "{text}");
    }
    assert_eq!(*classic.parse_forest("(217,255,206)").unwrap(), [217, 255, 206]);
    for (text, cause) in [
        ("1,500 3", "thousands"),
        ("1,000,3", "thousands"),
        ("1,5 3", "one count between commas"),
        ("1,,2,3", "one count between commas"),
        ("(1,2,3", "`(1` is not a count"),
        ("goats=1,000", "a name and a count"),
        ("goats=1 goats=2", "given twice"),
        ("goat=1", "did you mean `goats`"),
        ("goats=", "not a count"),
    ] {
        assert_refused(classic.parse_forest(text), cause);
    }
}

#[test]
fn commands_take_forests_and_numbers_in_those_notations() {
    for (typed, plain) in [
        ("solve '(17,55,6)'", "solve 17 55 6"),
        ("solve goats=10^18 lions=1e3 --formula", "solve 1000000000000000000 0 1000 --formula"),
        ("graph 3, 2, 1 --threads 1e0 --memory 10^8", "graph 3 2 1"),
        ("table --max 1e1", "table --max 10"),
        ("classes -p k-species --species 2^2", "classes -p k-species --species 4"),
    ] {
        let ran = run(typed);
        assert_eq!((ran.status, ran.out), (0, run(plain).out), "{typed}: {}", ran.err);
    }
    assert_eq!(run("solve 17 55 6 --until '(0,0,23)' --json").json()["steps"], 55);
    let desk = Desk::new();
    desk.write("one.rules", "a -> 0");
    assert_eq!(desk.run("solve 5 -p one.rules --until '(0)' --json").json()["steps"], 5);
}

#[test]
fn numbers_are_exact() {
    for (text, value) in [
        ("1E+3", 1000),
        ("2.5e3", 2500),
        ("1_000", 1000),
        ("2^10", 1024),
        ("9.007199254740993e15", (1 << 53) + 1),
    ] {
        assert_eq!(parse_count(text).unwrap(), value);
    }
    for (text, cause) in [
        ("1e19", "limit"),
        ("10^99999999999", "limit"),
        ("1e-3", "whole number"),
        ("1,000", "whole number"),
        ("1.000", "ambiguous"),
        ("0^-1", "whole number"),
        ("–1e3", "negative"),
    ] {
        assert_refused(parse_count(text), cause);
    }
}

#[test]
fn forests_and_numbers_in_expressions() {
    let classic = builtin("classic");
    let forest = classic.forest([2, 500, 3]).unwrap();
    let value = |text| classic.expression(text)?.evaluate(&forest, &Fate::Never);
    for (text, expected) in [
        ("(2,500,3) and not (2,500,4)", "true"),
        ("(2, 5e2, goats + 1)", "true"),
        ("10^18 - 1e3", "999999999999999000"),
        ("-2^2 + 8 / 2 * 10^1", "36"),
        ("1e+1-1", "9"),
        ("“wolves” – ‘goats’", "498"),
        ("min(goats + 1,100) + max(1, 2, 500)", "503"),
        ("N // the population", "505"),
    ] {
        assert_eq!(value(text).unwrap().to_string(), expected, "{text}");
    }
    for (text, cause) in [
        ("(1,2)", "expected 3 counts"),
        ("(1,000,2)", "thousands"),
        ("(1,500, 2)", "thousands"),
        ("max(best, 1,000)", "thousands"),
        ("max(1,500, best)", "thousands"),
        ("N < 1,000", "thousands"),
        ("N < 1.000", "ambiguous"),
        ("N // 2", "division or a comment"),
        ("(N + 1) // goats", "division or a comment"),
        ("N // max(goats, 1) > 0", "division or a comment"),
        ("N^2", "between two numbers"),
        ("2^3^2", "between two numbers"),
        ("10^19", "below 2^63"),
        ("1e-1", "whole number"),
    ] {
        assert_refused(value(text), cause);
    }
}

#[test]
fn reaction_lists_as_people_type_them() {
    for (text, expected) in [
        ("∅ => A; | A –> ∅; // decay", "0 -> A | A -> 0"),
        ("// a title | A <=> B @ 1e-3, 2.5E+2;", "A -> B @ 1/1000 | B -> A @ 250"),
        ("A ⇄ B @ .5; 2*10^–2 // 1/s", "A -> B @ 1/2 | B -> A @ 1/50"),
        (
            "A <-> B @ 0.5,2 | C <-> D @ 1/2,1/3",
            "A -> B @ 1/2 | B -> A @ 2 | C -> D @ 1/2 | D -> C @ 1/3",
        ),
        ("“H+” + ‘OH-’ → H2O", "H+ + OH- -> H2O"),
        ("species e; f; e3 | 2e+3f -> 2e3", "2 e + 3 f -> 2 e3"),
        ("a -> 0 | claim c: best <= N // obvious | claim d: a >= 0;", "a -> 0"),
    ] {
        assert_eq!(equations(text), expected, "{text}");
    }
    assert_eq!(
        puzzle("c + a -> b | x -> d + others for x in species").species(),
        ["c", "a", "b", "d"]
    );
    let commented = puzzle("\"a#\" -> 0 | claim c: \"a#\" >= 0 # one | and true // two | and true");
    assert_eq!(commented.claims()[0].condition().to_string(), "\"a#\" >= 0 and true and true");
}

#[test]
fn other_notations_are_told_what_to_write_and_ambiguous_ones_refused() {
    for (text, cause) in [
        ("k, A + B --> C", "`A + B -> C @ 2`"),
        ("0.5, A --> C", "`A + B -> C @ 2`"),
        ("A, B -> C, C", "write `+` between species"),
        ("A -> C, C", "`+` between species"),
        ("A + B = C", "write `->`"),
        ("A <- B", "swap the sides"),
        ("A -> B -> C", "one arrow"),
        ("a <-> b; 3", "`@` before rates"),
        ("a <-> b, 3", "`@` before rates"),
        ("a <-> b @ 1,5", "ambiguous"),
        ("a <-> b @ 1,5e-3", "ambiguous"),
        ("a <-> b @ 1,000.5", "ambiguous"),
        ("a -> b @ 0,5", "a point for decimals"),
        ("a -> b @ 1//2", "for a fraction"),
        ("a -> b @ 1e-30", "past the limit"),
        ("a -> b @ 1/0", "above zero"),
        ("a -> Ø", "write `0`"),
        ("a -> null", "write `0`"),
        ("a -> N", "cannot be a species"),
        ("// nothing", "expected a rule"),
        ("a -> 0\nlet half = a // 2", "division or a comment"),
    ] {
        assert_refused(Puzzle::parse("test", text), cause);
    }
}

/// A net in which the first place is emptied into each of the others.
fn net(names: &[&str]) -> String {
    let places = names.iter().enumerate().map(|(at, name)| {
        let arc = if at == 0 {
            r#"source="p0" target="t""#.into()
        } else {
            format!(r#"source="t" target="p{at}""#)
        };
        format!(
            r#"<place id="p{at}"><name><text>{name}</text></name></place><arc id="a{at}" {arc}/>"#
        )
    });
    format!(r#"<pnml><net id="n">{}<transition id="t"/></net></pnml>"#, places.format(""))
}

#[test]
fn every_name_of_a_net_is_spelled_so_that_it_reads_back() {
    for name in ["a\"b", "\"", "it's \"x\"''", "a\\", "“a”", "a#b//c", "N", "if", "∅", "1e3"]
    {
        let puzzle = Puzzle::parse("net", &net(&[name, "other"])).unwrap();
        let sum = puzzle.invariants()[0].expression(&puzzle);
        let forest = puzzle.forest([30, 4]).unwrap();
        let value = puzzle.expression(&sum).unwrap().evaluate(&forest, &Fate::Never);
        assert_eq!(value.unwrap().to_string(), "34", "{sum}");
        let typed = sum.replace(" + ", "=30 ") + "=4";
        assert_eq!(puzzle.parse_forest(&typed).unwrap(), forest, "{typed}");
    }
}

#[test]
fn a_cell_of_winners_splits_into_its_names() {
    let desk = Desk::new();
    desk.write("ions.rules", r#"3 a -> "H+" + H + '"+'"#).write("list.csv", "a,H+,H,+\n3,0,0,0");
    for forests in ["--max 3", "--from list.csv"] {
        let ran = desk.run(&format!("table {forests} --columns winners -p ions.rules"));
        let row = csv::Reader::from_reader(ran.out.as_bytes()).records().last().expect(&ran.err);
        assert_eq!(&row.unwrap()[0], r#""H+"+H+"""+""#);
    }
}

fn read(csv: impl Read) -> magic_forest::Result<Vec<String>> {
    let classic = builtin("classic");
    ForestReader::new(&classic, "list", csv)?.map_ok(|forest| forest.to_string()).collect()
}

#[test]
fn a_row_of_totals_is_refused_and_a_forest_that_is_a_sum_is_not() {
    let list = |last| format!("site,goats,wolves,lions\nnorth,17,55,6\nsouth,1,1,3\n{last}");
    for last in ["Total,18,56,9", ",18,56,9", "All sites,18,56,9", "SUM:,1,1,1", "Mean,9,28,4.5"] {
        assert_refused(read(list(last).as_bytes()), "row 4: this looks like a row of totals");
    }
    for last in ["east,18,56,9", "Total Eclipse Wood,1,2,3", ",1e3,10^2,3"] {
        assert_eq!(read(list(last).as_bytes()).unwrap().len(), 3, "{last}");
    }
    assert_eq!(read("goats,wolves,lions\n1,0,0\n0,1,0\n1,1,0".as_bytes()).unwrap().len(), 3);
}

/// Gives a byte at a time, as a slow pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}

#[test]
fn a_list_is_read_from_any_stream() {
    let text = "\u{feff}goats,wolves,lions,note\r\n1,2,3,\"é,\r\n🐐\"\r\n\r\n4,5,6,\r\n";
    let utf16 = text.encode_utf16().flat_map(u16::to_be_bytes).collect_vec();
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(read(Trickle(bytes)).unwrap(), ["(1,2,3)", "(4,5,6)"]);
    }
    let then = |rest: &'static [u8]| read(text.as_bytes().chain(rest));
    assert_refused(then(b"\n7,x,9"), "list:7:1: row 7, column wolves");
    assert_refused(then(b"7,8,9,Z\xfcrich"), "row 6: these bytes are not UTF-8");
    assert_refused(then(b"7,8,9,\"open"), "row 6: a quote is never closed");
    assert_refused(then(b"7,8,9,\"a\n1,1,1,\"b\n"), "row 6: a quote is never closed");
    assert_refused(read(&b"Z\xfcrich\ngoats,wolves,lions"[..]), "row 1: these bytes are not UTF-8");
    assert_refused(read(text.as_bytes().chain(std::io::repeat(b'1'))), "limit of 1 MiB");
}

fn long_list(rows: u64) -> String {
    let rows = (0..rows).map(|row| format!("{},{},{}\n", row % 7, row % 11, row % 13));
    format!("goats,wolves,lions\n{}", rows.format(""))
}

#[test]
fn a_long_list_gives_the_same_bytes_in_any_memory_and_nothing_if_a_row_is_bad() {
    let (desk, list) = (Desk::new(), long_list(5000));
    let table = |memory| desk.run(&format!("table --from list.csv --memory {memory}"));
    desk.write("list.csv", &list);
    assert_eq!(table("1G").out.lines().count(), 5001);
    assert_eq!(table("1M").out, table("1G").out);
    desk.write("list.csv", format!("{list}1,2,x"));
    table("1M").is_refused_for("row 5002, column lions");
    desk.write("list.csv", format!("{list}1,2,5e9"));
    table("1M").is_refused_for("past the limit of a search");
}

#[test]
fn a_stream_is_written_before_it_has_been_read_to_its_end() {
    let (classic, list) = (builtin("classic"), long_list(5000) + "bad");
    let settings = Settings { memory: Some(1 << 20), ..Settings::default() };
    let forests = ForestReader::new(&classic, "list", list.as_bytes()).unwrap();
    let mut out = Vec::new();
    let starts = Starts::stream(&classic, forests).with(&settings);
    assert_refused(Table::new(&classic).write(starts, &mut out), "row 5002");
    assert!(String::from_utf8(out).unwrap().lines().count() > 2500);
}
