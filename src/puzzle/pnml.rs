//! Reads a PNML place/transition net: places become species, and transitions become rules.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use roxmltree::{Document, Node};

use super::rule::{Rule, Side};
use super::{COLUMNS, Puzzle};
use crate::error::Mistake;
use crate::expr::tokens::Parsed;
use crate::forest::Forest;
use crate::measures::Measure;

/// The XML parser recurses, so depth is limited before it starts.
const MAX_DEPTH: usize = 200;

/// What an id stands for.
#[derive(Clone, Copy)]
enum Target<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

pub fn parse(name: &str, text: &str) -> Parsed<Puzzle> {
    let document = document(text)?;
    let root = document.root_element();
    let net = match children(root, "net").collect_vec().as_slice() {
        [net] => *net,
        [] => return Err(mistake(root, "expected <pnml> with a <net> in it")),
        [_, second, ..] => return Err(mistake(*second, "a second net; a puzzle is one net")),
    };
    let objects = objects(net);
    refuse_extensions(net, &objects)?;
    let all = |tag| objects.iter().copied().filter(|node| node.has_tag_name(tag)).collect_vec();
    let (places, transitions) = (all("place"), all("transition"));
    if places.is_empty() {
        return Err(mistake(net, "the net has no places"));
    }
    for (nodes, limit) in [(&places, Puzzle::MAX_SPECIES), (&transitions, Puzzle::MAX_RULES)] {
        if let Some(&node) = nodes.get(limit) {
            return Err(mistake(node, format!("the limit is {limit} {}s", node.tag_name().name())));
        }
    }

    let mut targets = HashMap::default();
    let mut name_target = |node, target| match targets.insert(attribute(node, "id")?, target) {
        None => Ok(()),
        Some(_) => Err(mistake(node, "this id is used twice")),
    };
    (0..).zip(&places).try_for_each(|(at, &node)| name_target(node, Target::Place(at)))?;
    (0..)
        .zip(&transitions)
        .try_for_each(|(at, &node)| name_target(node, Target::Transition(at)))?;
    for node in [all("referencePlace"), all("referenceTransition")].concat() {
        name_target(node, Target::Reference(attribute(node, "ref")?))?;
    }

    let mut sides = vec![(Side::new(), Side::new()); transitions.len()];
    for arc in all("arc") {
        let weight = number(arc, "inscription", Rule::MAX_COEFFICIENT)?.unwrap_or(1);
        match (resolve(&targets, arc, "source")?, resolve(&targets, arc, "target")?) {
            (Target::Place(place), Target::Transition(rule)) => sides[rule].0.push((place, weight)),
            (Target::Transition(rule), Target::Place(place)) => sides[rule].1.push((place, weight)),
            _ => return Err(mistake(arc, "an arc must join a place and a transition")),
        }
    }
    let rules = names(&transitions).into_iter().zip(sides);
    let rules = rules.map(|(name, (takes, gives))| Rule::new(name, takes, gives)).collect();
    let marking = places.iter().map(|&place| number(place, "initialMarking", Forest::MAX_COUNT));
    let marking: Vec<u64> = marking.map_ok(|count| count.unwrap_or(0)).try_collect()?;

    let mut puzzle = Puzzle::new(name, text, names(&places), rules);
    puzzle.start = Some(puzzle.forest(marking).map_err(|error| mistake(net, error.to_string()))?);
    Ok(puzzle)
}

fn document(text: &str) -> Parsed<Document<'_>> {
    use quick_xml::events::Event;
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth = 0_usize;
    loop {
        let at = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                return Err(Mistake::new(
                    at..at,
                    format!("the limit is {MAX_DEPTH} levels of XML"),
                ));
            }
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(error) => return Err(Mistake::new(at..at, format!("malformed XML: {error}"))),
        }
    }
    Document::parse(text).map_err(|error| {
        let lines = text.split_inclusive('\n').take(error.pos().row as usize - 1);
        let line: usize = lines.map(str::len).sum();
        let columns = text[line..].chars().take(error.pos().col as usize - 1);
        let at = line + columns.map(char::len_utf8).sum::<usize>();
        Mistake::new(at..at, format!("malformed XML: {error}"))
    })
}

/// What stands in the net or on any of its pages, in the order of the file.
fn objects<'a, 'i>(net: Node<'a, 'i>) -> Vec<Node<'a, 'i>> {
    let on_a_page = |node: &Node| {
        let mut owners = node.ancestors().skip(1).take_while(|owner| *owner != net);
        owners.all(|owner| owner.has_tag_name("page"))
    };
    net.descendants().skip(1).filter(Node::is_element).filter(on_a_page).collect()
}

/// Refuses what would change the net's behaviour and cannot be said in rules.
fn refuse_extensions(net: Node, objects: &[Node]) -> Parsed<()> {
    const COLOURED_TYPES: [&str; 4] = ["symmetric", "highlevel", "hlpn", "colo"];
    const COLOURED_LABELS: [&str; 3] = ["hlinitialMarking", "hlinscription", "condition"];
    let net_type = net.attribute("type").unwrap_or_default().to_lowercase();
    let has_colours =
        |node: &Node| COLOURED_LABELS.iter().any(|tag| children(*node, tag).next().is_some());
    if COLOURED_TYPES.iter().any(|kind| net_type.contains(kind)) || objects.iter().any(has_colours)
    {
        return Err(mistake(
            net,
            "coloured nets are not supported; unfold to a place/transition net",
        ));
    }
    for &node in objects {
        if node.has_tag_name("arc") {
            let kind = node.attribute("type").or(label(node, "type")).or(label(node, "arctype"));
            let is_plain =
                |kind: &str| matches!(kind.to_lowercase().as_str(), "normal" | "regular");
            if let Some(kind) = kind.filter(|kind| !is_plain(kind)) {
                return Err(mistake(node, format!("{kind} arcs are not supported")));
            }
        } else if node.has_tag_name("place") && number(node, "capacity", u64::MAX)? > Some(0) {
            return Err(mistake(node, "places with a capacity are not supported"));
        }
    }
    Ok(())
}

fn resolve<'a>(targets: &HashMap<&str, Target<'a>>, arc: Node, end: &str) -> Parsed<Target<'a>> {
    let mut id = attribute(arc, end)?;
    for _ in 0..MAX_DEPTH {
        match targets.get(id) {
            Some(Target::Reference(next)) => id = next,
            Some(&target) => return Ok(target),
            None => return Err(mistake(arc, format!("no place or transition has the id `{id}`"))),
        }
    }
    Err(mistake(arc, format!("the references from this arc's {end} go round in a circle")))
}

/// The nodes' names if those tell them apart, and else their ids.
fn names(nodes: &[Node]) -> Vec<String> {
    let id = |node: &Node| node.attribute("id").unwrap_or_default().to_owned();
    let name = |node: &Node| label(*node, "name").map_or_else(|| id(node), str::to_owned);
    let mut names = nodes.iter().map(name).collect_vec();
    if !names.iter().all_unique() {
        names = nodes.iter().map(id).collect();
    }
    let mut taken: HashSet<String> =
        COLUMNS.into_iter().chain(Measure::ALL.map(Measure::name)).map(str::to_owned).collect();
    for name in &mut names {
        *name = name.replace(char::is_control, " ");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
    }
    names
}

fn children<'a, 'i>(node: Node<'a, 'i>, tag: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

/// The text of a label, in any of the forms that editors write.
fn label<'a>(node: Node<'a, '_>, tag: &str) -> Option<&'a str> {
    let label = children(node, tag).next()?;
    let holder = children(label, "text").chain(children(label, "value")).next().unwrap_or(label);
    let text = label.attribute("value").or(holder.text())?.trim();
    (!text.is_empty()).then_some(text)
}

fn number(node: Node, tag: &str, limit: u64) -> Parsed<Option<u64>> {
    let Some(text) = label(node, tag) else { return Ok(None) };
    // The PIPE editor puts the name of its one token colour first.
    match text.trim_start_matches("Default,").parse() {
        Ok(number) if number <= limit => Ok(Some(number)),
        _ => Err(mistake(node, format!("the {tag} `{text:.40}` is no whole number up to {limit}"))),
    }
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Parsed<&'a str> {
    let value = node.attribute(name).filter(|value| !value.is_empty());
    value.ok_or_else(|| mistake(node, format!("this element has no `{name}`")))
}

fn mistake(node: Node, message: impl Into<String>) -> Mistake {
    Mistake::new(node.range(), message)
}
