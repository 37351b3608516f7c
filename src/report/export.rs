//! Writes a reachability graph as DOT, GraphML or CSV.

use std::io::{self, Write};

use foldhash::HashSet;
use itertools::Itertools;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::error::{Error, Result};
use crate::explore::{Component, Graph};
use crate::text::cell;

/// A file format for a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphFormat {
    /// For Graphviz.
    Dot,
    /// For networkx, Gephi and the like.
    GraphMl,
    /// A row for each move, and one for each forest that has no move in the graph.
    Csv,
}

impl Graph<'_> {
    /// Writes the graph, with its stable forests and a strategy marked, and on request its
    /// strongly connected components and traps.
    ///
    /// # Errors
    /// A declared class has no value at some forest, or `out` fails.
    pub fn write(&self, format: GraphFormat, with_components: bool, out: impl Write) -> Result<()> {
        let components = if with_components { self.components() } else { Vec::new() };
        let mut component_of = vec![0; self.petgraph().node_count()];
        for (number, component) in components.iter().enumerate() {
            component.nodes.iter().for_each(|node| component_of[node.index()] = number);
        }
        let export = Export {
            graph: self,
            classes: self
                .petgraph()
                .node_weights()
                .map(|forest| self.puzzle().class(forest))
                .try_collect()?,
            strategy: self.strategy().into_iter().flatten().collect(),
            components,
            component_of,
        };
        match format {
            GraphFormat::Dot => export.dot(out),
            GraphFormat::GraphMl => export.graphml(out),
            GraphFormat::Csv => export.csv(out).map_err(crate::text::csv_failure),
        }
        .map_err(Error::at("the graph"))
    }
}

struct Export<'a> {
    graph: &'a Graph<'a>,
    classes: Vec<String>,
    strategy: HashSet<EdgeIndex>,
    components: Vec<Component>,
    component_of: Vec<usize>,
}

/// The name and GraphML type of what [`Export::describe`] gives after the counts.
const PROPERTIES: [(&str, &str); 6] = [
    ("population", "long"),
    ("class", "string"),
    ("stable", "boolean"),
    ("open", "boolean"),
    ("component", "long"),
    ("trap", "boolean"),
];

/// Writes text as a DOT string. Graphviz refuses a line of over 16,384 bytes, and cannot lay out a label
/// that is wider than 65,535 points, so long text is broken into lines, after commas if it has any.
fn quoted(text: &str) -> String {
    const LONGEST_UNBROKEN: usize = 1000;
    const LINE: usize = 200;
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let mut column = 0;
    for character in text.chars() {
        // In a label Graphviz reads entities as well as backslashes.
        match character {
            '\\' | '"' => quoted.extend(['\\', character]),
            '&' => quoted.push_str("&amp;"),
            _ => quoted.push(character),
        }
        column += 1;
        let is_full = column >= if character == ',' { LINE } else { 2 * LINE };
        if is_full && text.len() > LONGEST_UNBROKEN {
            quoted.push_str("\\n");
            column = 0;
        }
    }
    quoted + "\""
}

impl Export<'_> {
    fn is_stable(&self, node: NodeIndex) -> bool {
        self.graph.puzzle().is_stable(&self.graph.petgraph()[node])
    }

    fn rule(&self, rule: usize) -> &str {
        self.graph.puzzle().rules()[rule].name()
    }

    /// The names and types of a node's properties. A species gives way if its name is taken.
    fn properties(&self, reserved: &[&str]) -> Vec<(String, &'static str)> {
        // The last two properties are those of a component.
        let left_out = if self.components.is_empty() { 2 } else { 0 };
        let own = &PROPERTIES[..PROPERTIES.len() - left_out];
        let counts = self.graph.puzzle().species().iter().map(|name| {
            let is_taken =
                own.iter().any(|(other, _)| other == name) || reserved.contains(&name.as_str());
            (if is_taken { format!("{name} (count)") } else { name.clone() }, "long")
        });
        counts.chain(own.iter().map(|&(name, kind)| (name.to_owned(), kind))).collect()
    }

    fn describe(&self, node: NodeIndex) -> Vec<String> {
        let forest = &self.graph.petgraph()[node];
        let mut values =
            forest.iter().chain([&forest.population()]).map(u64::to_string).collect_vec();
        values.push(self.classes[node.index()].clone());
        values
            .extend([self.is_stable(node), self.graph.is_open(node)].map(|flag| flag.to_string()));
        let number = self.component_of[node.index()];
        if let Some(component) = self.components.get(number) {
            values.extend([number.to_string(), component.is_trap.to_string()]);
        }
        values
    }

    fn dot(&self, mut out: impl Write) -> io::Result<()> {
        let puzzle = self.graph.puzzle();
        let graph = self.graph.petgraph();
        let title = format!("{}: ({})", puzzle.name(), puzzle.species().join(", "));
        writeln!(
            out,
            "digraph {{\n  label={}; labelloc=t\n  node [shape=box, style=rounded]",
            quoted(&title)
        )?;
        for node in graph.node_indices() {
            let style = match (self.is_stable(node), self.graph.is_open(node)) {
                (true, _) => {
                    ", stable=true, peripheries=2, style=\"rounded,filled\", fillcolor=\"#9fd8c8\""
                }
                (_, true) => ", open=true, style=\"rounded,dashed\"",
                _ => "",
            };
            let class = quoted(&self.classes[node.index()]);
            writeln!(
                out,
                "  {} [label={}, tooltip={class}{style}]",
                node.index(),
                quoted(&graph[node].to_string())
            )?;
        }
        for (number, Component { nodes, is_trap }) in self.components.iter().enumerate() {
            if nodes.len() > 1 || *is_trap {
                let (kind, colour) =
                    if *is_trap { ("trap", "#cc79a7") } else { ("component", "#888888") };
                let nodes = nodes.iter().map(|node| node.index()).format("; ");
                writeln!(
                    out,
                    "  subgraph cluster_{number} {{ label=\"{kind} {number}\"; color=\"{colour}\"; {nodes} }}"
                )?;
            }
        }
        for edge in graph.edge_references() {
            let is_marked = self.strategy.contains(&edge.id());
            let style =
                if is_marked { ", strategy=true, color=\"#d55e00\", penwidth=2.5" } else { "" };
            let from = edge.source().index();
            let to = edge.target().index();
            let rule = self.rule(*edge.weight());
            writeln!(out, "  {from} -> {to} [label={}{style}]", quoted(rule))?;
        }
        writeln!(out, "}}")
    }

    fn graphml(&self, out: impl Write) -> io::Result<()> {
        type Writer<W> = quick_xml::Writer<W>;
        fn data<W: Write>(
            xml: &mut Writer<W>,
            values: impl IntoIterator<Item = (String, String)>,
        ) -> io::Result<()> {
            values.into_iter().try_for_each(|(key, value)| {
                let element = xml.create_element("data").with_attribute(("key", key.as_str()));
                element.write_text_content(BytesText::new(&value)).map(drop)
            })
        }
        let graph = self.graph.petgraph();
        let id = |node: NodeIndex| format!("n{}", node.index());
        let mut of_nodes = self.properties(&["label"]);
        of_nodes.push(("label".into(), "string"));
        let of_edges = [("rule".to_owned(), "string"), ("strategy".to_owned(), "boolean")];
        let keys = |owner: &'static str| (0..).map(move |at| format!("{owner}{at}"));
        let contents = |xml: &mut Writer<_>| {
            for node in graph.node_indices() {
                let values = self.describe(node).into_iter().chain([graph[node].to_string()]);
                let element = xml.create_element("node").with_attribute(("id", id(node).as_str()));
                element.write_inner_content(|xml| data(xml, keys("node").zip(values)))?;
            }
            for edge in graph.edge_references() {
                let values = [
                    self.rule(*edge.weight()).into(),
                    self.strategy.contains(&edge.id()).to_string(),
                ];
                let (source, target) = (id(edge.source()), id(edge.target()));
                let element = xml
                    .create_element("edge")
                    .with_attributes([("source", &*source), ("target", &*target)]);
                element.write_inner_content(|xml| data(xml, keys("edge").zip(values)))?;
            }
            Ok(())
        };
        let mut xml = Writer::new_with_indent(out, ' ', 1);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let root = xml
            .create_element("graphml")
            .with_attribute(("xmlns", "http://graphml.graphdrawing.org/xmlns"));
        root.write_inner_content(|xml| {
            for (owner, properties) in [("node", &of_nodes[..]), ("edge", &of_edges)] {
                for (key, (name, kind)) in keys(owner).zip(properties) {
                    let attributes =
                        [("id", &*key), ("for", owner), ("attr.name", name), ("attr.type", kind)];
                    xml.create_element("key").with_attributes(attributes).write_empty()?;
                }
            }
            let element = xml.create_element("graph").with_attribute(("edgedefault", "directed"));
            element.write_inner_content(contents).map(drop)
        })?;
        writeln!(xml.into_inner())
    }

    fn csv(&self, out: impl Write) -> csv::Result<()> {
        const OWN: [&str; 4] = ["source", "target", "rule", "strategy"];
        let graph = self.graph.petgraph();
        let mut writer = csv::Writer::from_writer(out);
        let names = self.properties(&OWN).into_iter().map(|(name, _)| cell(&name).into_owned());
        writer.write_record(OWN.map(str::to_owned).into_iter().chain(names))?;
        for node in graph.node_indices() {
            let source = graph[node].to_string();
            let about =
                self.describe(node).iter().map(|value| cell(value).into_owned()).collect_vec();
            let moves = graph.edges(node).sorted_unstable_by_key(EdgeRef::id).map(|edge| {
                let is_marked = self.strategy.contains(&edge.id());
                [
                    graph[edge.target()].to_string(),
                    cell(self.rule(*edge.weight())).into(),
                    is_marked.to_string(),
                ]
            });
            for each in moves.pad_using(1, |_| [String::new(), String::new(), false.to_string()]) {
                writer.write_record([&source].into_iter().chain(&each).chain(&about))?;
            }
        }
        Ok(writer.flush()?)
    }
}
