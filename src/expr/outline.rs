//! Tells from how an expression is written that swapping two species does not change it.
//!
//! An outline is the syntax tree with its definitions shared, in which the order of some operands
//! does not count. Two outlines are compared by giving equal subtrees one number. A `for` in `species`
//! treats them all alike, so only the species that are named are swapped. This can miss a symmetry, but
//! never finds one that is not there.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;

use super::gate::Arithmetic;
use super::syntax::{self, Choice, Comparison, Comprehension, Form, Operator, Syntax};
use super::tokens::Token;

/// The measures that are solved at every forest for their argument.
const NESTED: [&str; 6] = ["most", "least", "distance", "can_reach", "always", "ends_in"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Species(usize),
    Ordered(String),
    Unordered(String),
    /// A measure whose argument must be symmetric on its own, since an orbit has one value of it.
    Nested(String),
    /// Something that can tell all species apart.
    Asymmetric,
}

#[derive(Clone, Debug)]
struct Node {
    kind: Kind,
    parts: Vec<usize>,
    /// Whether it might have no value. It then matters if `and` or `or` comes to it.
    may_fault: bool,
}

/// The nodes of one expression. Each comes after its parts, and the last is the whole.
#[derive(Clone, Debug)]
pub struct Outline(Vec<Node>);

impl Outline {
    /// Whether the expression is sure to be the same when two species are swapped.
    pub fn allows_swap(&self, a: usize, b: usize) -> bool {
        let mut numbers = HashMap::default();
        let [plain, swapped] = [[a, b], [b, a]].map(|[for_a, for_b]| {
            let mut own: Vec<usize> = Vec::new();
            for Node { kind, parts, .. } in &self.0 {
                let mut parts = parts.iter().map(|&part| own[part]).collect_vec();
                if matches!(kind, Kind::Unordered(_)) {
                    parts.sort_unstable();
                }
                let kind = match *kind {
                    Kind::Species(species) if species == a => Kind::Species(for_a),
                    Kind::Species(species) if species == b => Kind::Species(for_b),
                    _ => kind.clone(),
                };
                let next = numbers.len();
                own.push(*numbers.entry((kind, parts)).or_insert(next));
            }
            own
        });
        let are_parts_kept = self.0.iter().enumerate().all(|(at, node)| match node.kind {
            Kind::Asymmetric => false,
            Kind::Nested(_) => plain[at] == swapped[at],
            _ => true,
        });
        are_parts_kept && plain.last() == swapped.last()
    }
}

/// The outlines of a puzzle's species, definitions and classes.
#[derive(Clone, Debug, Default)]
pub struct Outlines {
    /// The species come first.
    nodes: Vec<Node>,
    names: HashMap<String, usize>,
    species: usize,
    last_class: Option<usize>,
    /// What the enclosing `for`s have bound, and how many of those lie outside a nested measure.
    variables: Vec<String>,
    outer_variables: usize,
}

impl Outlines {
    pub fn new(species: &[String]) -> Self {
        let mut outlines = Self { species: species.len(), ..Self::default() };
        for (number, name) in species.iter().enumerate() {
            let node = outlines.add(Kind::Species(number), Vec::new());
            outlines.names.insert(name.clone(), node);
        }
        outlines
    }

    pub fn define(&mut self, name: &Token, syntax: &Syntax) {
        let node = self.node(syntax);
        self.names.insert(name.text.to_string(), node);
    }

    /// A forest has a label only if it has no earlier one, so those are part of its outline.
    pub fn define_class(&mut self, label: &Token, condition: &Syntax) {
        let parts = [self.node(condition)].into_iter().chain(self.last_class).collect();
        let node = self.add(Kind::Ordered("class".into()), parts);
        self.names.insert(label.text.to_string(), node);
        self.last_class = Some(node);
    }

    /// The outline of all the declared classes, if there are any.
    pub fn of_classes(&self) -> Option<Outline> {
        self.last_class.map(|node| self.cut(node))
    }

    pub fn of(&mut self, syntax: &Syntax) -> Outline {
        let node = self.node(syntax);
        self.cut(node)
    }

    fn cut(&self, whole: usize) -> Outline {
        let mut needed = BTreeSet::new();
        let mut pending = vec![whole];
        while let Some(at) = pending.pop() {
            if needed.insert(at) {
                pending.extend(&self.nodes[at].parts);
            }
        }
        let needed = needed.into_iter().collect_vec();
        let nodes = needed.iter().map(|&at| {
            let mut node = self.nodes[at].clone();
            node.parts.iter_mut().for_each(|part| *part = needed.partition_point(|at| at < part));
            node
        });
        Outline(nodes.collect())
    }

    fn may_fault(&self, parts: &[usize]) -> bool {
        parts.iter().any(|&part| self.nodes[part].may_fault)
    }

    fn add(&mut self, kind: Kind, parts: Vec<usize>) -> usize {
        self.nodes.push(Node { may_fault: self.may_fault(&parts), kind, parts });
        self.nodes.len() - 1
    }

    /// Operands that are looked at in turn, until one settles the result.
    fn add_logical(&mut self, name: String, parts: Vec<usize>) -> usize {
        let kind = if self.may_fault(&parts) { Kind::Ordered } else { Kind::Unordered };
        self.add(kind(name), parts)
    }

    fn apply(&mut self, name: &str, operands: &[Syntax]) -> usize {
        let parts = self.each(operands);
        self.add(Kind::Ordered(name.into()), parts)
    }

    fn each(&mut self, operands: &[Syntax]) -> Vec<usize> {
        operands.iter().map(|operand| self.node(operand)).collect()
    }

    fn node(&mut self, syntax: &Syntax) -> usize {
        match &syntax.form {
            Form::Number(number) => self.apply(&number.to_string(), &[]),
            Form::Name(name) => self.name(name, syntax::is_value(name)),
            Form::Forest(counts) => {
                let counts = self.each(counts).into_iter().enumerate();
                let parts = counts
                    .map(|(species, count)| {
                        self.add(Kind::Ordered("=".into()), vec![species, count])
                    })
                    .collect();
                self.add_logical("()".into(), parts)
            }
            Form::Negate(operand) => self.apply("-", std::slice::from_ref(operand)),
            Form::Not(operand) => self.apply("not", std::slice::from_ref(operand)),
            Form::If(parts) => self.apply("if", &parts[..]),
            Form::Chain(first, rest) => self.chain(first, rest),
            Form::Call(function, arguments) => self.call(&function.text, arguments),
            Form::Comprehension(comprehension) => self.comprehension(comprehension),
        }
    }

    /// `is_value` says that the language's own meaning hides a species of this name.
    fn name(&mut self, name: &Token, is_value: bool) -> usize {
        match self.variables.iter().rposition(|variable| *variable == name.text) {
            // The measure would have a value for each species, as in `all(most(x) > 0 for x in species)`.
            Some(at) if at < self.outer_variables => self.add(Kind::Asymmetric, Vec::new()),
            Some(at) => self.apply(&format!("for {at}"), &[]),
            None => match self.names.get(&*name.text) {
                Some(&node) if !is_value => node,
                _ => self.apply(&name.text, &[]),
            },
        }
    }

    fn chain(&mut self, first: &Syntax, rest: &[(Operator, Syntax)]) -> usize {
        use Arithmetic::{Add, Div, Mul, Rem, Sub};
        let mut parts = vec![self.node(first)];
        let mut operators = Vec::new();
        let mut may_divide_by_zero = false;
        for (operator, operand) in rest {
            let is_subtracted = *operator == Operator::Arithmetic(Sub);
            operators.push(if is_subtracted { Operator::Arithmetic(Add) } else { *operator });
            parts.push(if is_subtracted {
                self.apply("-", std::slice::from_ref(operand))
            } else {
                self.node(operand)
            });
            may_divide_by_zero |= matches!(operator, Operator::Arithmetic(Div | Rem))
                && !matches!(operand.form, Form::Number(1..));
        }
        let name = format!("{operators:?}");
        let node = match operators.iter().all_equal_value() {
            Ok(Operator::And | Operator::Or) => self.add_logical(name, parts),
            Ok(Operator::Arithmetic(Add | Mul) | Operator::Compare(Comparison::Equal)) => {
                self.add(Kind::Unordered(name), parts)
            }
            Ok(Operator::Compare(Comparison::Unequal)) if rest.len() == 1 => {
                self.add(Kind::Unordered(name), parts)
            }
            _ => self.add(Kind::Ordered(name), parts),
        };
        self.nodes[node].may_fault |= may_divide_by_zero;
        node
    }

    fn call(&mut self, function: &str, arguments: &[Syntax]) -> usize {
        let name = format!("{function}()");
        match (function, arguments) {
            ("wins" | "can_survive", [Syntax { form: Form::Name(species), .. }]) => {
                let parts = vec![self.name(species, false)];
                self.add(Kind::Ordered(name), parts)
            }
            ("min" | "max" | "sum", _) => {
                let parts = self.each(arguments);
                self.add(Kind::Unordered(name), parts)
            }
            ("any" | "all", _) => {
                let parts = self.each(arguments);
                self.add_logical(name, parts)
            }
            _ if NESTED.contains(&function) => {
                let outer = std::mem::replace(&mut self.outer_variables, self.variables.len());
                let parts = self.each(arguments);
                self.outer_variables = outer;
                self.add(Kind::Nested(name), parts)
            }
            _ => self.apply(&name, arguments),
        }
    }

    fn comprehension(&mut self, comprehension: &Comprehension) -> usize {
        let Comprehension { function, body, variables, choice, filter } = comprehension;
        let outer = self.variables.len();
        self.variables.extend(variables.iter().map(|variable| variable.text.to_string()));
        let parts = [body].into_iter().chain(filter).map(|part| self.node(part)).collect_vec();
        self.variables.truncate(outer);
        // `any` and `all` go through the species in their order, and may stop before a fault.
        let may_stop = matches!(&*function.text, "any" | "all") && self.may_fault(&parts);
        // A swap changes which species are neighbours in a ring.
        let kind = if may_stop || *choice == Choice::Rotations {
            Kind::Asymmetric
        } else {
            Kind::Ordered(format!("{} for {outer} {}", function.text, variables.len()))
        };
        let node = self.add(kind, parts);
        let may_be_empty = filter.is_some() || variables.len() > self.species;
        self.nodes[node].may_fault |= function.text == "max" && may_be_empty;
        node
    }
}
