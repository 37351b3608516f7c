//! The classes that a file declares.

use crate::error::Mistake;
use crate::expr::syntax::Syntax;
use crate::expr::tokens::{Parsed, Token};
use crate::expr::{Expression, Outline, Scope, Term, Wire};

/// The class of a forest that meets no declared condition.
const OTHER: &str = "other";

/// Classes that a file declares. A forest is in the first one whose condition it meets.
#[derive(Clone, Debug)]
pub struct Declared {
    pub(super) labels: Vec<String>,
    /// For each label but `other`, whether a forest has it.
    pub(super) members: Vec<Expression>,
    /// The place of a forest's label.
    pub(super) number: Expression,
    pub(super) outline: Outline,
}

impl Declared {
    /// The name of the claim that no move changes the class.
    pub const INVARIANCE: &str = "class_invariance";
    const MAX: usize = 1_000;

    /// Lowers one `class` line, and makes its label a name for the forests that have it.
    pub(super) fn add(
        classes: &mut Vec<(String, Term)>,
        scope: &mut Scope,
        label: &Token,
        syntax: &Syntax,
    ) -> Parsed<()> {
        if label.text == OTHER {
            return Err(label.mistake("`other` is the class of forests that meet no condition"));
        }
        if classes.len() == Self::MAX {
            return Err(label.mistake(format!("the limit is {} declared classes", Self::MAX)));
        }
        let condition = scope.condition(syntax)?;
        let circuit = &mut scope.circuit;
        if circuit.inputs_of(&condition.wires()).any(|input| input.measure().is_some()) {
            let message = "a class depends on the counts alone, and not on a measure";
            return Err(Mistake::new(syntax.span.clone(), message));
        }
        let members = classes.iter().map(|&(_, member)| member);
        let earlier = members.fold(Wire::FALSE.into(), |any, member| circuit.either(any, member));
        let member = circuit.both(earlier.negated(), condition);
        classes.push((label.text.to_string(), member));
        scope.outlines.define_class(label, syntax);
        scope.define(label, member)
    }

    pub(super) fn new(classes: &[(String, Term)], scope: &mut Scope) -> Option<Self> {
        let outline = scope.outlines.of_classes()?;
        let circuit = &mut scope.circuit;
        let mut number = Term::from(circuit.constant(classes.len() as i64));
        for (place, &(_, member)) in classes.iter().enumerate().rev() {
            let place = circuit.constant(place as i64).into();
            number = circuit.choose(member, place, number);
        }
        Some(Self {
            labels: classes.iter().map(|(label, _)| label.clone()).chain([OTHER.into()]).collect(),
            members: classes.iter().map(|(label, m)| Expression::new(label, circuit, *m)).collect(),
            number: Expression::new("class", circuit, number),
            outline,
        })
    }
}
