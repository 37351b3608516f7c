//! What may stand in a net. Each attribute and each child of an element is a label, which
//! [`meaning`] knows as read, harmless, or harmless at a neutral value. Any other is refused.

use itertools::Itertools;

use super::xml::Element;
use crate::error::Mistake;
use crate::expr::tokens::Parsed;

pub const COLOURED: &str = "coloured nets are not supported; unfold to a place/transition net";
const TIMED: &str = "timed nets are not supported";

/// How the names of place/transition net types end, in lower case and without punctuation. The
/// last three only allow labels, which are refused where they are used.
#[rustfmt::skip]
const PLAIN_TYPES: [&str; 11] = [
    "ptnet", "ptnetb", "pt", "pnmlcoremodel", "placetransition", "placetransitionnet", "epnml11",
    "grammarpnml", "tinatpn", "inhibitornet", "resetnet",
];
const COLOURED_TYPES: [&str; 4] = ["symmetric", "highlevel", "hlpn", "colo"];

/// The Model Checking Contest's units, and the standard's own token graphics.
const HARMLESS_TOOLS: [&str; 2] = ["nupn", "org.pnml.tool"];

/// Names, remarks and layout, wherever they stand.
#[rustfmt::skip]
const DECORATIONS: &[&str] = &[
    "id", "name", "label", "labels", "description", "comment", "note", "graphics", "position",
    "x", "y", "positionX", "positionY", "nameOffsetX", "nameOffsetY", "markingOffsetX",
    "markingOffsetY", "displayName", "angle", "orientation", "arcpath",
];

/// What ProM and WoPeD keep in `toolspecific` about logs, windows and staff.
#[rustfmt::skip]
const TOOL_NOTES: &[&str] = &[
    "tool", "version", "activity", "localNodeID", "logevent", "bounds", "scale", "treeWidth",
    "treeWidthRight", "treeHeightOverview", "treePanelVisible", "overviewPanelVisible",
    "verticalLayout", "resources", "simulations", "partnerLinks", "variables", "timeUnit",
    "operator", "operatorPlace", "trigger", "transitionResource", "displayProbabilityOn",
    "displayProbabilityPosition",
];

enum Meaning {
    /// It has labels of its own.
    Object,
    /// It has one value, which goes into the puzzle.
    Read,
    /// It cannot change what can fire.
    Harmless,
    /// It changes nothing at these values. At any other it is refused for the reason given.
    Neutral(&'static [&'static str], &'static str),
    Refused(&'static str),
    Unknown,
}

/// Besides the standard's labels, these are the ones that PIPE, TAPAAL, ProM and WoPeD write.
fn meaning(owner: &str, label: &str) -> Meaning {
    use Meaning::*;
    let owner = match owner {
        "inputArc" | "outputArc" => "arc",
        "referencePlace" | "referenceTransition" => "reference",
        other => other,
    };
    match (owner, label) {
        ("pnml", "net") | (_, "toolspecific") => Object,
        ("net" | "page", "page" | "place" | "transition" | "arc" | "inputArc" | "outputArc")
        | ("net" | "page", "referencePlace" | "referenceTransition")
        | ("toolspecific", "place" | "transition") => Object,

        ("net", "type") | ("reference", "ref") | ("place", "initialMarking") => Read,
        ("transition", "rate" | "priority" | "timed") => Read,
        ("arc", "source" | "target" | "inscription" | "weight" | "type" | "arctype") => Read,

        _ if DECORATIONS.contains(&label) => Harmless,
        ("toolspecific", _) if TOOL_NOTES.contains(&label) => Harmless,
        ("pnml", "query" | "k-bound" | "feature" | "version") => Harmless,
        ("net", "finalmarkings" | "stategroup") => Harmless,
        ("transition", "infiniteServer" | "invisible" | "firingMode") => Harmless,
        // A definition does nothing until a label uses it, and that label is then refused.
        ("pnml" | "net" | "page", "constant" | "declaration" | "definition") => Harmless,
        ("net", "token" | "tokenclass") => Harmless,

        ("net", "active") => Neutral(&["true"], "the net is switched off"),
        (_, "capacity") => Neutral(&["0"], "places with a capacity are not supported"),
        (_, "invariant") => Neutral(&["<inf"], TIMED),
        (_, "urgent") => Neutral(&["false"], TIMED),
        (_, "time") => Neutral(&["0"], TIMED),
        ("transition", "distribution") => Neutral(&["constant"], TIMED),
        ("transition", "value") => Neutral(&["1"], TIMED),
        ("transition", "weight") | (_, "probability") => {
            Neutral(&["1"], "the odds of a transition are read from its `rate` alone")
        }
        (_, "player") => Neutral(&["0"], "games are not supported"),
        (_, "guard") => Neutral(&["true"], "guards are not supported"),
        (_, "tagged") => Neutral(&["false"], "tagged arcs are not supported"),
        (_, "subprocess") => Neutral(&["false"], "nested nets are not supported"),

        (_, "net") => Refused("nested nets are not supported"),
        (_, "delay" | "interval") => Refused(TIMED),
        (_, "inhibitor" | "inhibitorArc") => Refused("inhibitor arcs are not supported"),
        (_, "condition") => Refused("guards and coloured nets are not supported"),
        (_, "hlinitialMarking" | "hlinscription") => Refused(COLOURED),
        _ => Unknown,
    }
}

/// Refuses a net whose type says that it is no place/transition net.
pub fn check_type(net: &Element) -> Parsed<()> {
    let Some(stated) = value(net, "type")? else { return Ok(()) };
    let letters = stated.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    if COLOURED_TYPES.iter().any(|kind| letters.contains(kind)) {
        Err(net.mistake(COLOURED))
    } else if letters == "petrinet" || PLAIN_TYPES.iter().any(|kind| letters.ends_with(kind)) {
        Ok(())
    } else {
        Err(net.mistake(format!("the type `{stated:.80}` is not that of a place/transition net")))
    }
}

/// Refuses the first label in or under `owner` that could change what can fire and is not read.
pub fn check(owner: &Element) -> Parsed<()> {
    let is_tool = owner.tag == "toolspecific";
    if is_tool && owner.attribute("tool").is_some_and(|tool| HARMLESS_TOOLS.contains(&tool)) {
        return Ok(());
    }
    if !owner.text.trim().is_empty() {
        return Err(refusal(owner, owner.text.trim(), owner));
    }
    let attributes = owner.attributes.iter().map(|(name, _)| (name, None));
    let children = owner.children.iter().map(|child| (&child.tag, Some(child)));
    for (label, child) in attributes.chain(children) {
        let place = child.unwrap_or(owner);
        match (meaning(&owner.tag, label), child) {
            (Meaning::Object, Some(child)) => check(child)?,
            (Meaning::Read | Meaning::Harmless, _) => {}
            (Meaning::Neutral(neutral, why), _) => {
                if let Some(text) = value(owner, label)?
                    && !neutral.contains(&plain(text).as_str())
                {
                    return Err(place.mistake(format!("`{label}` is `{text:.40}`: {why}")));
                }
            }
            _ => return Err(refusal(owner, label, place)),
        }
    }
    Ok(())
}

/// A value without the spaces, capitals and `.0` in which editors differ.
pub fn plain(text: &str) -> String {
    text.strip_suffix(".0").unwrap_or(text).to_lowercase().replace(char::is_whitespace, "")
}

/// The value of a label, whether it is an attribute or an element. An empty one is none.
pub fn value<'a>(owner: &'a Element, label: &str) -> Parsed<Option<&'a str>> {
    let mut values = Vec::from_iter(owner.attribute(label));
    for element in owner.children_named(label) {
        gather_values(element, &mut values)?;
    }
    let values = values.into_iter().map(str::trim).filter(|text| !text.is_empty());
    let message = || format!("this {} has more than one `{label}`", owner.tag);
    values.dedup().at_most_one().map_err(|_| owner.mistake(message()))
}

/// Editors put a value in `<text>`, in `<value>`, in an attribute `value`, or in the label itself.
fn gather_values<'a>(label: &'a Element, values: &mut Vec<&'a str>) -> Parsed<()> {
    values.push(&label.text);
    for (name, text) in &label.attributes {
        match name.as_str() {
            "value" => values.push(text),
            _ if DECORATIONS.contains(&name.as_str()) => {}
            _ => return Err(refusal(label, name, label)),
        }
    }
    for child in &label.children {
        match child.tag.as_str() {
            "text" | "value" => gather_values(child, values)?,
            "toolspecific" => check(child)?,
            "graphics" => {}
            _ => return Err(refusal(label, &child.tag, child)),
        }
    }
    Ok(())
}

fn refusal(owner: &Element, label: &str, place: &Element) -> Mistake {
    let why = match meaning(&owner.tag, label) {
        Meaning::Refused(why) => why,
        _ => "it is not understood, and could change what can fire; if it does not, remove it",
    };
    let tool = owner.attribute("tool").map(|tool| format!(" of {tool:.40}")).unwrap_or_default();
    place.mistake(format!("`{label:.40}` in `{}`{tool}: {why}", owner.tag))
}
