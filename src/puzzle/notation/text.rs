//! A piece of written notation, which knows when it needs brackets.

use crate::expr::syntax::Binding;

#[derive(Clone, PartialEq, Eq)]
pub struct Text {
    pub text: String,
    pub binding: Binding,
}

impl Text {
    pub fn new(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: text.into(), binding }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Binding::Atom)
    }

    /// The text as an operand, in brackets unless it binds at least as tightly as `least`.
    pub fn within(&self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text.clone() }
    }
}
