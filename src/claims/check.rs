//! Tries claims on every forest of a sweep, and the class on every move.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::evidence::{self, Evidence};
use super::families::{self, Family};
use super::inspector::{Inspector, MOST_KEPT, Outputs};
use super::mirror::Halt;
use crate::error::{Error, Fault, Result};
use crate::explore::Sweep;
use crate::explore::sweep::Layer;
use crate::expr::{Claim, Draft, Input, Program, Term, Wire};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::Declared;
use crate::settings::in_pool;
use crate::space::Wedge;

/// How a claim came out of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is true for every forest up to the bound.
    Holds,
    /// It is true where it could be tried, but some fate that it depends on is unknown.
    Incomplete,
    /// It is false for some forest.
    Fails,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a sweep showed about one claim.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The claim's name, or `class_invariance`.
    pub name: String,
    /// What is claimed.
    pub claim: String,
    /// How it came out.
    pub verdict: Verdict,
    /// What `checked` and `failures` count: `forests`, or `moves` for the class.
    pub unit: &'static str,
    /// How many it was tried on.
    pub checked: u64,
    /// For how many of those it is false.
    pub failures: u64,
    /// The smallest forest for which it is false.
    pub counterexample: Option<Forest>,
    /// Why it is false there.
    pub evidence: Option<Evidence>,
    /// Patterns among the failures.
    pub families: Vec<Family>,
    /// Whether every failure is in one of the families.
    pub families_cover_all: bool,
}

impl Sweep<'_> {
    /// Checks that no move changes the class, and then each of the puzzle's claims.
    ///
    /// # Errors
    /// The sweep would not fit in memory or was cancelled, or a claim has no value at some forest.
    pub fn check(&self) -> Result<Vec<Check>> {
        in_pool(|| self.check_all(self.puzzle.claims(), true))
    }

    /// Checks one claim.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_claim(&self, claim: &Claim) -> Result<Check> {
        Ok(in_pool(|| self.check_all(std::slice::from_ref(claim), false))?.remove(0))
    }

    pub(crate) fn check_all(&self, claims: &[Claim], with_classes: bool) -> Result<Vec<Check>> {
        let wanted = Checker::measures(claims);
        self.admit(&wanted)?;
        self.with_symmetry(claims, |wedge| {
            let mut draft = Draft::default();
            let mut checker = Checker::new(self, wedge, claims, with_classes, &mut draft);
            let programs = self.compile(&draft);
            let inspectors =
                (0..rayon::current_num_threads()).map(|_| checker.inspector(&programs));
            self.run_for(&wanted, &mut inspectors.collect_vec(), |layer, inspectors| {
                checker.close(layer, inspectors.iter_mut())
            })?;
            Ok(checker.verdicts()?)
        })
    }
}

/// The checking of claims, for a sweep that may do other work with the same program.
pub struct Checker<'a> {
    sweep: &'a Sweep<'a>,
    wedge: &'a Wedge,
    trials: Vec<Trial<'a>>,
    outputs: Outputs,
    /// How many animals each rule takes, if the class is checked.
    taken: Vec<usize>,
    sums: Sums,
}

/// One claim, or else the invariance of the class, and the failures so far.
struct Trial<'a> {
    claim: Option<&'a Claim>,
    failures: u64,
    smallest: Option<(Forest, Fate)>,
    /// All the failures in the layers before `kept_below`.
    kept: Vec<Forest>,
    kept_below: usize,
}

#[derive(Default)]
struct Sums {
    forests: u64,
    unknown: u64,
    moves: u64,
}

impl<'a> Checker<'a> {
    pub fn measures(claims: &[Claim]) -> BTreeSet<Measure> {
        claims.iter().flat_map(|claim| claim.condition().measures()).collect()
    }

    pub fn new(
        sweep: &'a Sweep,
        wedge: &'a Wedge,
        claims: &'a [Claim],
        with_classes: bool,
        draft: &mut Draft,
    ) -> Self {
        let (puzzle, circuit) = (sweep.puzzle, &mut draft.circuit);
        let mut unknown = Wire::FALSE;
        if !Self::measures(claims).is_empty() {
            let best = sweep.bind(circuit, Input::Number(Measure::Best));
            unknown = !circuit.at_least(best, Input::NEVER);
        }
        let rules = puzzle.rules().iter().filter(|_| with_classes);
        // For each trial, its conditions at each image.
        let mut conditions = vec![Vec::<Term>::new(); claims.len() + usize::from(with_classes)];
        let mut faults = Vec::new();
        for bind in wedge.symmetries.iter().map(|symmetry| sweep.bind_image(symmetry)) {
            if with_classes {
                conditions[0]
                    .extend(rules.clone().map(|rule| puzzle.keeps_class(rule, circuit, bind)));
                faults.extend(puzzle.class_numbers(sweep.max, 1).number(circuit, bind).faults);
            }
            for (claim, terms) in claims.iter().zip(&mut conditions[usize::from(with_classes)..]) {
                let excused =
                    if claim.condition().measures().is_empty() { Wire::FALSE } else { unknown };
                let holds = claim.condition().build(circuit, bind);
                terms.push(circuit.either(excused.into(), holds));
            }
        }
        let terms = conditions.iter().flatten();
        let fault = circuit.any(terms.clone().flat_map(|term| term.faults).chain(faults));
        let trouble = circuit.any(terms.map(|term| !term.value).chain([fault]));
        let failing = |terms: &Vec<Term>| {
            terms
                .iter()
                .filter(|_| wedge.is_whole())
                .map(|term| draft.output(!term.value))
                .collect()
        };
        let outputs = Outputs {
            failing: conditions.iter().map(failing).collect(),
            trouble: draft.output(trouble),
            fault: draft.output(if wedge.is_whole() { fault } else { trouble }),
            unknown: draft.output(unknown),
        };
        let trials = with_classes.then_some(None).into_iter().chain(claims.iter().map(Some));
        let trials = trials.map(|claim| Trial {
            claim,
            failures: 0,
            smallest: None,
            kept: Vec::new(),
            kept_below: 0,
        });
        let taken = rules.map(|rule| rule.animals_taken() as usize).collect();
        Self { sweep, wedge, trials: trials.collect(), outputs, taken, sums: Sums::default() }
    }

    /// `programs` are those of the draft that the checker was built in.
    pub fn inspector<'p>(&self, programs: &'p [Program]) -> Inspector<'p>
    where
        'a: 'p,
    {
        Inspector::new(programs, self.outputs.clone(), self.wedge)
    }

    /// Gathers the threads' notes on a layer, and leaves them empty.
    pub fn close<'n, 'p: 'n>(
        &mut self,
        layer: &Layer,
        inspectors: impl Iterator<Item = &'n mut Inspector<'p>>,
    ) -> Result<(), Halt> {
        let mut notes = inspectors.map(|inspector| &mut inspector.notes).collect_vec();
        if let Some(place) = notes.iter().filter_map(|notes| notes.fault).min() {
            return Err(if self.wedge.is_whole() {
                self.fault_at(layer, place).into()
            } else {
                Halt::Asymmetric
            });
        }
        for notes in &mut notes {
            self.sums.forests += std::mem::take(&mut notes.forests);
            self.sums.unknown += std::mem::take(&mut notes.unknown);
        }
        // A rule applies to each forest that is what it takes and any others.
        let others = self.taken.iter().filter_map(|&taken| layer.population.checked_sub(taken));
        self.sums.moves +=
            others.map(|others| layer.numbering.layer_size(others) as u64).sum::<u64>();
        let room = MOST_KEPT / layer.numbering.species();
        for (at, trial) in self.trials.iter_mut().enumerate() {
            let mut places = Vec::new();
            for failures in notes.iter_mut().map(|notes| &mut notes.failures[at]) {
                trial.failures += std::mem::take(&mut failures.count);
                places.append(&mut failures.places);
            }
            if trial.smallest.is_none() {
                let is_measured =
                    trial.claim.is_some_and(|claim| !claim.condition().measures().is_empty());
                let fate = |place| if is_measured { layer.fates()(place) } else { Fate::Unknown };
                trial.smallest = places.iter().min().map(|&at| (layer.forest(at), fate(at)));
            }
            if trial.failures <= room as u64 {
                places.sort_unstable();
                trial.kept.extend(places.into_iter().dedup().map(|place| layer.forest(place)));
                trial.kept_below += 1;
            } else {
                notes.iter_mut().for_each(|notes| notes.failures[at].are_kept = false);
            }
        }
        Ok(())
    }

    /// Lets the plain evaluator say what has no value at a forest.
    fn fault_at(&self, layer: &Layer, place: usize) -> Error {
        let (puzzle, forest, fate) = (self.sweep.puzzle, layer.forest(place), layer.fates()(place));
        let errors = self.trials.iter().filter_map(|trial| match trial.claim {
            Some(claim) => claim.condition().evaluate(&forest, &fate).err(),
            None => {
                let after = puzzle.rules().iter().filter_map(|rule| rule.apply(&forest));
                [forest.clone()].into_iter().chain(after).find_map(|each| puzzle.class(&each).err())
            }
        });
        errors.into_iter().next().unwrap_or_else(|| Error::Evaluation {
            expression: "class".into(),
            fault: Fault::Overflow,
            forest: forest.to_string(),
        })
    }

    pub fn verdicts(self) -> Result<Vec<Check>> {
        let Self { sweep, sums, .. } = &self;
        let check = |trial: &Trial| {
            let measured =
                trial.claim.is_some_and(|claim| !claim.condition().measures().is_empty());
            let excused = if measured { sums.unknown } else { 0 };
            let (name, claim, unit, checked) = match trial.claim {
                Some(claim) => {
                    (claim.name(), claim.condition().to_string(), "forests", sums.forests - excused)
                }
                None => {
                    (Declared::INVARIANCE, "no move changes the class".into(), "moves", sums.moves)
                }
            };
            let evidence = trial.smallest.as_ref().map(|forest| match trial.claim {
                Some(claim) => {
                    evidence::against_claim(sweep.puzzle, claim, forest, &sweep.settings)
                }
                None => evidence::against_class(sweep.puzzle, &forest.0),
            });
            let (families, cover_kept) = families::find(&trial.kept, trial.kept_below as u64);
            Ok(Check {
                name: name.to_owned(),
                claim,
                verdict: match (trial.failures, excused) {
                    (0, 0) => Verdict::Holds,
                    (0, _) => Verdict::Incomplete,
                    _ => Verdict::Fails,
                },
                unit,
                checked,
                failures: trial.failures,
                counterexample: trial.smallest.clone().map(|(forest, _)| forest),
                evidence: evidence.transpose()?,
                families,
                families_cover_all: cover_kept && trial.kept_below as u64 > sweep.max,
            })
        };
        self.trials.iter().map(check).collect()
    }
}

impl Check {
    /// A few lines for a person on why the claim fails; none if it does not.
    pub fn explanation(&self) -> Vec<String> {
        let Some((forest, evidence)) = self.counterexample.as_ref().zip(self.evidence.as_ref())
        else {
            return Vec::new();
        };
        let mut lines = vec![format!("smallest counterexample: {forest}")];
        lines.extend(
            evidence.sides.iter().map(|side| format!("{} is {}", side.expression, side.value)),
        );
        lines.extend(evidence.story.clone());
        lines.extend(self.families.iter().map(|family| format!("fails for {family}")));
        if !self.families.is_empty() {
            let coverage = if self.families_cover_all {
                "these are all the failures"
            } else {
                "there may be other failures"
            };
            lines.push(format!("{coverage} up to the bound"));
        }
        lines
    }
}
