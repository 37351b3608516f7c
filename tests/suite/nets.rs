//! Nets as editors write them: each is read rightly or refused by name.

use itertools::Itertools;
use magic_forest::Puzzle;

use crate::support::*;

/// The marking and the rules, or the message.
fn outcome(puzzle: magic_forest::Result<Puzzle>) -> Result<String, String> {
    let puzzle = puzzle.map_err(|error| error.to_string().lines().next().unwrap().to_owned())?;
    let rules = puzzle.rules().iter().map(|rule| puzzle.equation(rule)).join("; ");
    Ok(format!("{} {rules}", puzzle.start().unwrap()))
}

fn sample(name: &str) -> Result<String, String> {
    outcome(Puzzle::load(format!("{}/tests/nets/{name}", env!("CARGO_MANIFEST_DIR"))))
}

/// A net with two transitions, and `extra` as an attribute or a child of the first `owner`.
fn net_with(owner: &str, extra: &str) -> String {
    let net = r#"<pnml ><net id="n"><page id="g">
        <place id="b"></place><place id="a"><initialMarking><text>3</text></initialMarking></place>
        <transition id="t"></transition><transition id="u"/>
        <arc source="a" target="t"></arc><arc source="t" target="b"/><arc source="b" target="u"/>
        </page></net></pnml>"#;
    let start = net.find(&format!("<{owner} ")).unwrap();
    let end = start + net[start..].find('>').unwrap();
    let (before, after) = net.split_at(end + usize::from(extra.starts_with('<')));
    format!("{before} {extra}{after}")
}

fn read_with(owner: &str, extra: &str) -> Result<String, String> {
    outcome(Puzzle::parse("net", &net_with(owner, extra)))
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, cause: &str) {
    assert!(outcome.as_ref().is_err_and(|message| message.contains(cause)), "{cause}: {outcome:?}");
}

#[test]
fn files_of_editors() {
    for (name, expected) in [
        ("tapaal-engine.xml", "(4,0) 2 frogs -> pairs"),
        ("tapaal-untimed.tapn", "(4,0) 2 frogs -> pairs"),
        ("pipe-rates.xml", "(1,0,0) egg -> frog @ 9; egg -> lost"),
        ("latin1.pnml", "(1,0,0) oeuf -> têtard; oeuf -> Kröte"),
    ] {
        assert_eq!(sample(name).as_deref(), Ok(expected));
    }
    assert_refused(sample("snakes-marking.pnml"), "`multiset` in `initialMarking`");
    assert_refused(sample("snakes-inhibitor.pnml"), "inhibitor arcs");
    assert_refused(sample("pipe-priority.xml"), "priorities are not supported");
    assert_refused(sample("pipe-colours.xml"), "coloured nets");
    assert_refused(sample("tina.net"), "Tina's .net format; export it as PNML");
}

#[test]
fn harmless_labels_change_nothing() {
    for (owner, extra) in [
        ("pnml", r#"<query name="q" query="EF true"/><k-bound bound="3"/>"#),
        ("net", r#"type="http://www.informatik.hu-berlin.de/top/pntd/ptNetb" active="true""#),
        ("net", r#"<token id="Red"/><labels x="1"><text>A remark</text></labels>"#),
        ("net", r#"<finalmarkings><marking><place idref="b"/></marking></finalmarkings>"#),
        ("page", r#"<toolspecific tool="nupn"><size places="2"/></toolspecific>"#),
        ("place", r#"invariant="&lt; inf" positionX="3" displayName="true""#),
        ("place", "<capacity><value>0</value></capacity><graphics><fill/></graphics>"),
        ("place", "<initialMarking><value>Default,0,Red,0</value><graphics/></initialMarking>"),
        ("transition", r#"priority="0" urgent="false" player="0" weight="1.0" angle="90""#),
        ("transition", "<priority><value>1</value></priority><timed><value>false</value></timed>"),
        ("transition", r#"<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>"#),
        ("transition", r#"<toolspecific tool="WoPeD"><time>0</time><timeUnit/></toolspecific>"#),
        ("arc", r#"type="timed" inscription="[0, inf)" weight="1""#),
        ("arc", r#"<tagged><value>false</value></tagged><arcpath x="1"/><type value="normal"/>"#),
    ] {
        assert_eq!(read_with(owner, extra).as_deref(), Ok("(0,3) a -> b; b -> 0"), "{extra}");
    }
}

#[test]
fn a_value_is_read_whole_in_any_form() {
    for extra in [
        r#"initialMarking="12""#,
        r#"<initialMarking value="12"/>"#,
        "<initialMarking><graphics/>12</initialMarking>",
        "<initialMarking><text>1<!-- split -->&#50;</text></initialMarking>",
        "<initialMarking><value><![CDATA[Default, 12]]></value></initialMarking>",
    ] {
        assert_eq!(read_with("place", extra).as_deref(), Ok("(12,3) a -> b; b -> 0"), "{extra}");
    }
}

#[test]
fn what_could_change_the_net_is_refused_by_name() {
    for (owner, extra, cause) in [
        ("pnml", r#"<shared-place name="a"/>"#, "`shared-place` in `pnml`"),
        ("net", r#"type="continuous""#, "the type `continuous`"),
        ("net", r#"active="false""#, "switched off"),
        ("page", r#"<net id="inner"/>"#, "nested nets"),
        ("page", r#"<inhibitorArc source="b" target="t"/>"#, "inhibitor arcs"),
        ("page", r#"<transportArc source="b" target="a"/>"#, "`transportArc`"),
        ("page", r#"<referencePlace id="r" ref="a" initialMarking="1"/>"#, "`initialMarking`"),
        ("place", r#"capacity="2""#, "capacity"),
        ("place", r#"invariant="&lt;= 5""#, "timed nets"),
        ("place", r#"tokens="2""#, "`tokens` in `place`"),
        ("place", "<graphics/>7", "`7` in `place`"),
        ("place", r#"<initialMarking tokens="2"/>"#, "`tokens` in `initialMarking`"),
        (
            "place",
            "<initialMarking>1</initialMarking><initialMarking>2</initialMarking>",
            "than one",
        ),
        ("place", "<initialMarking>1,000</initialMarking>", "no whole number"),
        ("place", "<hlinitialMarking/>", "coloured nets"),
        ("transition", r#"guard="x &gt; 1""#, "guards"),
        ("transition", "<guard><expression>x</expression></guard>", "`expression` in `guard`"),
        ("transition", "<delay><interval/></delay>", "timed nets"),
        ("transition", r#"urgent="true""#, "timed nets"),
        ("transition", r#"priority="1""#, "priorities"),
        ("transition", "<timed><value>true</value></timed>", "immediate"),
        ("transition", "<rate><value>2*#(a)</value></rate>", "the rate `2*#(a)`"),
        ("transition", "<rate><value>2 # a</value></rate>", "the rate `2 # a`"),
        ("transition", r#"<toolspecific tool="T"><weight/></toolspecific>"#, "`toolspecific` of T"),
        ("arc", r#"inscription="[2,5]""#, "timed nets"),
        ("arc", r#"inscription="2" weight="3""#, "differ"),
        ("arc", r#"type="normal" arctype="reset""#, "reset arcs"),
    ] {
        assert_refused(read_with(owner, extra), cause);
    }
}

#[test]
fn broken_xml_is_refused() {
    let net = net_with("pnml", "");
    for (text, cause) in [
        (net.replace("</pnml>", ""), "`pnml` is never closed"),
        (net.replace("</page>", ""), "malformed XML"),
        (net.repeat(2), "a second root"),
        (format!("{net}3"), "text outside"),
        (net.replace(">3<", ">&three;<"), "three"),
        (net_with("place", r#"id="c""#), "malformed XML"),
        (format!("<!DOCTYPE pnml [<!ATTLIST arc weight CDATA '2'>]>{net}"), "DOCTYPE"),
    ] {
        assert_refused(outcome(Puzzle::parse("net", &text)), cause);
    }
}

#[test]
fn a_net_is_in_the_encoding_that_it_declares() {
    let desk = Desk::new();
    let net = |encoding: &str| {
        format!("<?xml version='1.0' encoding='{encoding}'?>{}", net_with("place", "name='狼'"))
    };
    let marked = format!("\u{feff}{}", net("UTF-16"));
    for bytes in [
        encoding_rs::SHIFT_JIS.encode(&net("Shift_JIS")).0.into_owned(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
        net("utf-16").into_bytes(),
    ] {
        let species =
            &desk.write("n.pnml", bytes).run("classes -p n.pnml --json").json()["species"];
        assert_eq!(species[0], "狼");
    }
    desk.write("n.pnml", net("runes")).run("solve -p n.pnml").is_refused_for("encoding `runes`");
}

#[test]
fn bytes_that_do_not_decode_are_pointed_at_in_every_kind_of_file() {
    let desk = Desk::new();
    desk.write("n.pnml", b"<pnml>\n<net id='Kr\xf6te'/></pnml>")
        .write("p.rules", b"species a\n# Kr\xf6te")
        .write("half.rules", b"\xff\xfea\0\x00\xd8")
        .write(
            "list.csv",
            [&b"goats,wolves,lions\n"[..], &b"1,2,3\n".repeat(50_000), b"\xa0"].concat(),
        );
    desk.run("solve -p n.pnml").is_refused_for("n.pnml:2:12: the bytes here are not UTF-8");
    desk.run("solve 1 -p p.rules").is_refused_for("p.rules:2:5: the bytes here are not UTF-8");
    desk.run("solve 1 -p half.rules").is_refused_for(":1:2: the bytes here are not UTF-16LE");
    desk.run("table --from list.csv")
        .is_refused_for("list.csv:50002:1: row 50002: these bytes are not UTF-8");
}
