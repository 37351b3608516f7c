//! Puzzle files, nets and lists of forests, as people write them and get them wrong.

use itertools::Itertools;
use magic_forest::{Error, Puzzle};

use crate::support::*;

fn rules(puzzle: &Puzzle) -> String {
    puzzle
        .rules()
        .iter()
        .map(|rule| format!("{}: {}", rule.name(), puzzle.equation(rule)))
        .join("; ")
}

#[track_caller]
fn assert_mistake(text: &str, place: (usize, usize), cause: &str) {
    let Err(Error::Malformed(mistake)) = Puzzle::parse("test", text) else {
        panic!("accepted: {text}")
    };
    assert!(mistake.message.contains(cause), "{mistake}");
    assert_eq!((mistake.line, mistake.column), place, "{mistake}");
}

#[test]
fn rules_in_every_spelling() {
    let parsed = puzzle(
        "species a x2 | a + a --> 2x2 | up: 2*a → 0 @ 0.25 | flip: a <-> x2 @ 1/3, 2 | 0 <-> a",
    );
    let expected = "r1: 2 a -> 2 x2; up: 2 a -> 0 @ 1/4; flip: a -> x2 @ 1/3; flip_back: x2 -> a @ 2; r5: 0 -> a; r6: a -> 0";
    assert_eq!(rules(&parsed), expected);
}

#[test]
fn families_merge_equal_rules_and_separate_lines_do_not() {
    assert_eq!(
        rules(&puzzle("species a b | m: x + y -> 0 for x, y in species | a + b -> 0")),
        "m_1: a + b -> 0; r2: a + b -> 0"
    );
    assert_eq!(
        rules(&puzzle("species a b c | x -> y for x, y in ring")),
        "r1: a -> b; r2: b -> c; r3: c -> a"
    );
    assert_eq!(
        rules(&Puzzle::load_family("k-species", Some(3)).unwrap()).split("; ").next(),
        Some("meet_1: x2 + x3 -> x1")
    );
}

#[test]
fn a_file_saved_another_way_is_the_same_puzzle() {
    let (desk, clean) = (Desk::new(), builtin("classic").source().to_owned());
    let utf16 =
        [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect_vec();
    let typed = clean
        .replace("species goats wolves", "Species:\tgoats, wolves,")
        .replace("claim ", "\n  CLAIM ");
    for bytes in [
        utf16,
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        typed.into(),
    ] {
        assert_eq!(
            desk.write("p.rules", bytes).run("check --max 9 -p p.rules").out,
            desk.run("check --max 9").out
        );
    }
}

#[test]
fn mistakes_are_pointed_at() {
    assert_mistake("species goats wolves\ngoats + wolfs -> 0", (2, 9), "did you mean `wolves`");
    assert_mistake("species a b\r\n\r\na b -> a", (3, 1), "unknown keyword");
    assert_mistake("species a\rclam x: a > 0", (2, 1), "did you mean `claim`");
    assert_mistake("species a a", (1, 11), "declared twice");
    assert_mistake("species a N", (1, 11), "cannot be a species");
    assert_mistake("# nothing", (1, 1), "species goats");
    assert_mistake("species a\na ->", (2, 5), "expected a species");
    assert_mistake("species a\na -> 0 @ 0", (2, 10), "rate above zero");
    assert_mistake("species a\nr2: a -> 0\n2a -> 0", (3, 1), "already a rule named `r2`");
    assert_mistake("species a\nclaim c: best = 1", (2, 15), "equality is written `==`");
    assert_mistake("species a\nclaim c: a + 1", (2, 10), "expected a condition");
    assert_mistake("species a\nclaim c: (a > 1\nclaim d: true", (2, 10), "never closed");
    assert_mistake("species a\nclass c: best > 1", (2, 10), "counts alone");
    assert_mistake("species a\nlet x = x + 1", (2, 9), "unknown name");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_mistake("species x1..x4000000000", (1, 9), "limit of 5000 species");
    assert_mistake(
        "species x1..x99\na + b + c -> d + e for a, b, c, d, e in species",
        (2, 1),
        "limit of 50000 rules",
    );
    assert_mistake(
        "species x1..x999\nclaim c: all(a > b + c for a, b, c in species)",
        (2, 14),
        "operations",
    );
    assert_mistake(
        &format!("species a\nclaim c: {}a", "-".repeat(100_000)),
        (2, 111),
        "nested deeper",
    );
    assert_mistake(&format!("<pnml>{}", "<page>".repeat(100_000)), (1, 1201), "levels of XML");
    let long = format!("species a\nclaim c: {} > 0", ["a"; 50_000].join(" + "));
    assert!(Puzzle::parse("long", &long).is_ok());
}

pub const NET: &str = r#"<?xml version="1.0"?>
<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
<net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="top">
  <place id="p"><name><text>=1+1</text></name><initialMarking><text> 5 </text></initialMarking></place>
  <page id="inner">
    <place id="q"><name><text>&lt;b&gt;"\</text></name></place>
    <referencePlace id="far" ref="near"/><referencePlace id="near" ref="p"/>
    <transition id="t"><name><text>@t&amp;</text></name></transition>
    <arc id="a" source="far" target="t"><inscription><text>2</text></inscription></arc>
  </page>
  <referenceTransition id="u" ref="t"/><arc id="b" source="u" target="q"/>
  <toolspecific tool="x" version="1"><place id="ignored"/></toolspecific>
</page></net></pnml>"#;

#[test]
fn a_net_starts_from_its_initial_marking() {
    let answer = Desk::new().write("net.pnml", NET).run("solve --puzzle net.pnml --json").json();
    assert_eq!(answer["start"].to_string() + &answer["outcome"].to_string(), "[5,0][1,2]");
}

#[test]
fn what_a_net_cannot_say_in_rules_is_refused_by_name() {
    let inhibitor = NET.replace(r#"target="q"/>"#, r#"target="q"><type value="inhibitor"/></arc>"#);
    assert_mistake(&inhibitor, (11, 40), "inhibitor arcs");
    assert_mistake(&NET.replace("ptnet", "symmetricnet"), (3, 1), "coloured nets");
    assert_mistake(&NET.replace(r#"ref="p""#, r#"ref="far""#), (9, 5), "circle");
    assert_mistake(&NET.replace(r#"target="q""#, r#"target="z""#), (11, 40), "id `z`");
}

#[test]
fn names_from_files_stay_text() {
    let desk = Desk::new();
    desk.write("net.pnml", NET);
    let run = |command: &str| desk.run(&format!("{command} --puzzle net.pnml")).out;
    let table = run("table --max 1");
    assert!(
        table.starts_with("'=1+1,\"<b>\"\"\\\",") && table.contains(r#","""=1+1""","""=1+1""""#),
        "{table}"
    );
    assert_eq!(
        desk.write("again.csv", &table).run("table --from again.csv -p net.pnml").out,
        table
    );
    assert!(
        run("graph").contains(r#"label="net: (=1+1, <b>\"\\)""#)
            && run("graph").contains(r#""@t&amp;""#)
    );
    assert!(run("graph --format csv").contains(",'@t&,"));
    let graphml = run("graph --format graphml");
    assert!(graphml.contains(r#"attr.name="&lt;b&gt;&quot;\""#), "{graphml}");
    run("report --max 4 --svg --out r");
    assert!(
        !desk.read("r/index.html").contains("<b>")
            && desk.read("r/index.html").contains("&lt;b&gt;")
    );
    let svg = desk.read("r/winners.svg");
    assert!(!svg.contains("<b>") && svg.contains("&lt;b&gt;"));
    assert_eq!(desk.run("check '\"=1+1\" <= N' --max 3 -p net.pnml").status, 0);
}

fn listed(contents: &str) -> Ran {
    Desk::new()
        .write("list.csv", contents)
        .run("table --from list.csv --columns goats,wolves,lions,best")
}

#[test]
fn lists_as_spreadsheets_save_them() {
    for contents in [
        "goats,wolves,lions\n17,55,6\n1000,0,1",
        "\u{feff}My forests;;\r\n;;\r\nLions;Note; GOATS ;Wolves\r\n6;\"a;b\";17,0;55\r\n;;;\r\n\r\n1;;1 000;0\r\n",
        "sep=\t\rwolves\tgoats\tlions\t\r55.0\t17.00\t6.000e+00\t\r0\t1000\t1\t\r",
    ] {
        assert_eq!(
            listed(contents).out,
            "goats,wolves,lions,best\n17,55,6,23\n1000,0,1,1\n",
            "{contents}"
        );
    }
}

#[test]
fn mistakes_in_lists_name_the_row_and_the_column() {
    listed("goats,wolves,lions\n1,2,3\n\n4,-5,6").is_refused_for("row 4, column wolves: `-5`");
    listed("goats,wolves,lions\n1,2,3.5").is_refused_for("row 2, column lions: `3.5`");
    listed("goats,wolves,lions\n1,2,1.23E+11").is_refused_for("may have been rounded");
    listed("goats,wolves,lions\n1,,3").is_refused_for("column wolves: the cell is empty");
    listed("goats;wolves;lions\n1.000;2;3").is_refused_for("`1.000` is ambiguous");
    listed("goats,wolves,lions\n1,000,2,3").is_refused_for("more cells than in the header");
    listed("goats,wolves,lions,note\n1,2,3,\"open\n4,5,6,\n")
        .is_refused_for("quote is never closed");
    listed("goats,wolfs,lions\n1,2,3").is_refused_for("lacks wolves");
    listed("goats,wolves,lions,Goats\n1,2,3,4").is_refused_for("two columns are named goats");
}
