//! What an attempt at a proof showed about a claim.

use std::fmt;

use serde::Serialize;

use crate::forest::Forest;

/// How an attempt at a proof came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofVerdict {
    /// The claim is true of every forest, however large.
    Proved,
    /// It is false of some forest.
    Refuted,
    /// Neither was shown.
    Undecided,
}

impl fmt::Display for ProofVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a formula is to a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LemmaKind {
    /// A claim states it, and it was proved.
    Stated,
    /// It was guessed, and proved.
    Guessed,
    /// Its formula was shown to fall along the plays that matter, so that they end.
    /// It was not shown to equal its measure.
    Ranking,
}

/// A formula that a proof rests on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Lemma {
    /// What it is to the proof.
    pub kind: LemmaKind,
    /// A claim such as `best == N - m`.
    #[serde(rename = "claim")]
    pub text: String,
}

/// An attempt to prove one claim.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    /// The claim's name, or `class_invariance`.
    pub name: String,
    /// How the attempt came out.
    pub verdict: ProofVerdict,
    /// The reason for the verdict, in words.
    pub reason: String,
    /// A forest at which the claim is false. Unless `confirmed`, it may be false one move later.
    pub counterexample: Option<Forest>,
    /// Whether the claim was seen to be false at the counterexample without the solver.
    pub confirmed: bool,
    /// The formulas that the attempt rests on, each after those that it needs.
    pub lemmas: Vec<Lemma>,
    /// Its questions to the solver, in SMT-LIB.
    #[serde(skip)]
    pub(crate) script: String,
}

impl Proof {
    pub(crate) fn new(name: &str, verdict: ProofVerdict, reason: String) -> Self {
        Self {
            name: name.into(),
            verdict,
            reason,
            counterexample: None,
            confirmed: false,
            lemmas: Vec::new(),
            script: String::new(),
        }
    }

    /// The verdict with its reason, such as `proved for every N`.
    pub fn summary(&self) -> String {
        let joint = if self.verdict == ProofVerdict::Proved { "" } else { ":" };
        format!("{}{joint} {}", self.verdict, self.reason)
    }

    /// A line for a person on each formula that it rests on.
    pub fn explanation(&self) -> Vec<String> {
        let line = |Lemma { kind, text }: &Lemma| match kind {
            LemmaKind::Stated => format!("lemma: {text}"),
            LemmaKind::Guessed => format!("guessed lemma: {text}"),
            LemmaKind::Ranking => format!("ranking: {text}"),
        };
        self.lemmas.iter().map(line).collect()
    }
}
