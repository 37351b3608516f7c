//! Reads a place/transition net in PNML (ISO/IEC 15909-2): places become species, and transitions
//! become rules.
//!
//! Nothing is passed over unless [`labels`] knows it to be harmless.

mod labels;
mod xml;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use num_rational::Ratio;

use super::rule::{Rule, Side};
use super::{COLUMNS, Puzzle, statement};
use crate::error::Mistake;
use crate::expr::tokens::{Parsed, Tokens};
use crate::forest::Forest;
use crate::measures::Measure;
use labels::{COLOURED, plain, value};
use xml::Element;

/// The most reference nodes between an arc and the node that it means.
const MAX_REFERENCES: usize = 200;

/// What an id stands for.
#[derive(Clone, Copy)]
enum Target<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

pub fn parse(name: &str, text: &str) -> Parsed<Puzzle> {
    let root = Element::parse(text)?;
    let net = only_net(&root)?;
    labels::check_type(net)?;
    let places = objects(net, &["place"]);
    let transitions = objects(net, &["transition"]);
    for (nodes, limit) in [(&places, Puzzle::MAX_SPECIES), (&transitions, Puzzle::MAX_RULES)] {
        if let Some(node) = nodes.get(limit) {
            return Err(node.mistake(format!("the limit is {limit} {}s", node.tag)));
        }
    }
    let marking: Vec<u64> = places.iter().map(|place| initial_marking(place)).try_collect()?;
    labels::check(&root)?;
    check_priorities(&transitions)?;
    if places.is_empty() {
        return Err(net.mistake("the net has no places"));
    }

    let sides = sides(net, &places, &transitions)?;
    let mut rules = Vec::new();
    for (node, name, (takes, gives)) in itertools::izip!(&transitions, names(&transitions), sides) {
        rules.push(Rule::new(name, takes, gives).with_rate(rate(node)?));
    }
    let mut puzzle = Puzzle::new(name, text, names(&places), rules);
    puzzle.start = Some(puzzle.forest(marking).map_err(|error| net.mistake(error.to_string()))?);
    Ok(puzzle)
}

/// Says so if a text that is no `.rules` file is a net in another tool's own format.
pub fn other_format(text: &str) -> Option<Mistake> {
    let format = text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let keyword = words.next()?;
        let is_name = |word: &str| word.starts_with(|c: char| c.is_alphanumeric() || c == '{');
        match (keyword, words.next().map(is_name)) {
            ("tr" | "pl", Some(true)) => Some("Tina's .net"),
            ("PLACE", Some(true) | None) => Some("LoLA's"),
            _ => None,
        }
    })?;
    Some(Mistake::new(0..0, format!("this looks like a net in {format} format; export it as PNML")))
}

fn only_net(root: &Element) -> Parsed<&Element> {
    match root.children_named("net").collect_vec().as_slice() {
        [net] if root.tag == "pnml" => Ok(net),
        [_, second, ..] => Err(second.mistake("a second net; a puzzle is one net")),
        _ => Err(root.mistake("expected <pnml> with a <net> in it")),
    }
}

/// The elements with these tags in the net or on any of its pages, in the order of the file.
fn objects<'a>(page: &'a Element, tags: &[&str]) -> Vec<&'a Element> {
    let mut found = Vec::new();
    for child in &page.children {
        if child.tag == "page" {
            found.extend(objects(child, tags));
        } else if tags.contains(&child.tag.as_str()) {
            found.push(child);
        }
    }
    found
}

/// What each transition takes and gives.
fn sides(
    net: &Element,
    places: &[&Element],
    transitions: &[&Element],
) -> Parsed<Vec<(Side, Side)>> {
    let mut targets = HashMap::default();
    let mut name_target = |node, target| match targets.insert(attribute(node, "id")?, target) {
        None => Ok(()),
        Some(_) => Err(node.mistake("this id is used twice")),
    };
    for (at, &node) in places.iter().enumerate() {
        name_target(node, Target::Place(at))?;
    }
    for (at, &node) in transitions.iter().enumerate() {
        name_target(node, Target::Transition(at))?;
    }
    for node in objects(net, &["referencePlace", "referenceTransition"]) {
        name_target(node, Target::Reference(attribute(node, "ref")?))?;
    }

    let mut sides = vec![(Side::new(), Side::new()); transitions.len()];
    for arc in objects(net, &["arc", "inputArc", "outputArc"]) {
        let weight = weight(arc)?;
        match (resolve(&targets, arc, "source")?, resolve(&targets, arc, "target")?) {
            (Target::Place(place), Target::Transition(rule)) => sides[rule].0.push((place, weight)),
            (Target::Transition(rule), Target::Place(place)) => sides[rule].1.push((place, weight)),
            _ => return Err(arc.mistake("an arc must join a place and a transition")),
        }
    }
    Ok(sides)
}

fn resolve<'a>(
    targets: &HashMap<&str, Target<'a>>,
    arc: &Element,
    end: &str,
) -> Parsed<Target<'a>> {
    let mut id = attribute(arc, end)?;
    for _ in 0..MAX_REFERENCES {
        match targets.get(id) {
            Some(Target::Reference(next)) => id = next,
            Some(&target) => return Ok(target),
            None => return Err(arc.mistake(format!("no place or transition has the id `{id}`"))),
        }
    }
    Err(arc.mistake(format!("the references from this arc's {end} go round in a circle")))
}

fn initial_marking(place: &Element) -> Parsed<u64> {
    Ok(number(place, "initialMarking", Forest::MAX_COUNT)?.unwrap_or(0))
}

/// The weight of an ordinary arc. Any other arc is refused.
fn weight(arc: &Element) -> Parsed<u64> {
    for kind in [value(arc, "type")?, value(arc, "arctype")?].into_iter().flatten() {
        // TAPAAL calls every arc into a transition `timed`, and inscribes the ages that it takes.
        if !["normal", "regular", "timed"].contains(&plain(kind).as_str()) {
            return Err(arc.mistake(format!("{kind:.40} arcs are not supported")));
        }
    }
    let inscription = match value(arc, "inscription")? {
        Some(ages) if plain(ages) == "[0,inf)" => None,
        Some(ages) if ages.starts_with(['[', ']', '(']) => {
            let message = format!("the interval is `{ages:.40}`: timed nets are not supported");
            return Err(arc.mistake(message));
        }
        _ => number(arc, "inscription", Rule::MAX_COEFFICIENT)?,
    };
    match (inscription, number(arc, "weight", Rule::MAX_COEFFICIENT)?) {
        (None | Some(1), Some(weight)) => Ok(weight),
        (Some(inscription), Some(weight)) if inscription != weight => {
            Err(arc.mistake("this arc's `inscription` and `weight` differ"))
        }
        _ => Ok(inscription.unwrap_or(1)),
    }
}

fn rate(transition: &Element) -> Parsed<Ratio<u64>> {
    let text = value(transition, "rate")?.unwrap_or("1");
    // The reader of rules would take a `#`, as in PIPE's `2#(p)`, for the start of a comment.
    let is_number = text.chars().all(|c| c.is_ascii_digit() || ".eE+-".contains(c));
    let rate = Tokens::new(text)
        .ok()
        .filter(|_| is_number)
        .and_then(|mut tokens| statement::rate(&mut tokens).ok().filter(|_| tokens.end().is_ok()));
    let message = || format!("the rate `{text:.40}` is no number above zero, such as 2 or 0.25");
    rate.ok_or_else(|| transition.mistake(message()))
}

/// Refuses priorities, unless all are equal. An immediate transition has priority over a timed one.
fn check_priorities(transitions: &[&Element]) -> Parsed<()> {
    let rank = |node: &Element| -> Parsed<_> {
        // TAPAAL's attribute counts from 0, and PIPE's element from 1.
        let lowest = if node.attribute("priority").is_some() { "0" } else { "1" };
        let priority = value(node, "priority")?.map(plain).filter(|stated| stated != lowest);
        match value(node, "timed")?.map(plain).as_deref() {
            None | Some("false") => Ok((false, priority)),
            Some("true") => Ok((true, priority)),
            Some(other) => {
                Err(node.mistake(format!("`timed` is `{other:.40}`, not true or false")))
            }
        }
    };
    let ranks: Vec<_> = transitions.iter().map(|node| rank(node)).try_collect()?;
    let Some(at) = ranks.iter().position(|rank| *rank != ranks[0]) else { return Ok(()) };
    let cause = if ranks[at].0 == ranks[0].0 {
        "this transition's `priority` differs from the first one's"
    } else {
        "only some transitions are `timed`, so the immediate ones have priority"
    };
    Err(transitions[at].mistake(format!("{cause}: priorities are not supported")))
}

/// The nodes' names if those tell them apart, and else their ids.
fn names(nodes: &[&Element]) -> Vec<String> {
    let id = |node: &Element| node.attribute("id").unwrap_or_default().to_owned();
    let mut names =
        nodes.iter().map(|node| name(node).map_or_else(|| id(node), str::to_owned)).collect_vec();
    if !names.iter().all_unique() {
        names = nodes.iter().map(|node| id(node)).collect();
    }
    let mut taken: HashSet<String> =
        COLUMNS.into_iter().chain(Measure::OF_FATE.map(Measure::name)).map(str::to_owned).collect();
    for name in &mut names {
        // These characters cannot be written to GraphML or SVG.
        *name = name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
    }
    names
}

/// Reads a node's name. It is harmless whatever else it holds, so unlike [`value`] this cannot fail.
fn name(node: &Element) -> Option<&str> {
    let Some(label) = node.children_named("name").next() else {
        return node.attribute("name").map(str::trim).filter(|text| !text.is_empty());
    };
    let holder = label.children_named("text").chain(label.children_named("value")).next();
    let text = label.attribute("value").unwrap_or(&holder.unwrap_or(label).text).trim();
    (!text.is_empty()).then_some(text)
}

fn number(node: &Element, label: &str, limit: u64) -> Parsed<Option<u64>> {
    let Some(text) = value(node, label)? else { return Ok(None) };
    let Some(digits) = without_colours(text) else {
        return Err(node.mistake(format!("the {label} `{text:.40}` has colours: {COLOURED}")));
    };
    match digits.parse() {
        Ok(number) if number <= limit => Ok(Some(number)),
        _ => {
            Err(node.mistake(format!("the {label} `{text:.40}` is no whole number up to {limit}")))
        }
    }
}

/// Takes the count from PIPE's list of colours, as in `Default,2,Red,0`, if only the default is used.
fn without_colours(text: &str) -> Option<&str> {
    let parts = text.split_terminator(',').map(str::trim).collect_vec();
    if !text.starts_with(char::is_alphabetic) || !parts.len().is_multiple_of(2) {
        return Some(text);
    }
    let used = parts.into_iter().tuples().filter(|&(_, count)| count != "0").collect_vec();
    match used[..] {
        [] => Some("0"),
        [("Default", count)] => Some(count),
        _ => None,
    }
}

fn attribute<'a>(node: &'a Element, name: &str) -> Parsed<&'a str> {
    let value = node.attribute(name).filter(|value| !value.is_empty());
    value.ok_or_else(|| node.mistake(format!("this element has no `{name}`")))
}
