//! Turns a claim into proof obligations: statements about one forest and its moves.
//!
//! A formula for a measure is right if it obeys that measure's Bellman equation at every forest,
//! and the equation has no other solution. That is so if every play ends, which a linear ranking
//! function shows; otherwise a formula for `steps` serves as the ranking function. Any other claim
//! has its measures replaced by such formulas. docs/proofs.md has the reasons.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::objective::Objective;
use super::smt;
use crate::expr::syntax::Comparison;
use crate::expr::{Arithmetic, Circuit, Claim, Element, Expression, Input, Term, Wire};
use crate::measures::Measure;
use crate::puzzle::{Puzzle, Rule, Trend};

/// A statement about one forest and its moves.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub statement: String,
    /// In SMT-LIB, whether some forest breaks it.
    pub problem: String,
    /// Whether a forest that breaks it refutes the claim, once the earlier ones are shown.
    pub is_necessary: bool,
}

/// The obligations from which a claim follows, in the order in which they are to be shown.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub obligations: Vec<Obligation>,
    /// Why the obligations are not enough, if they are not.
    pub gap: Option<String>,
}

impl Argument {
    fn and(mut self, obligation: Obligation) -> Self {
        self.obligations.push(obligation);
        self
    }

    pub fn lacking(self, gap: &str) -> Self {
        Self { gap: self.gap.or(Some(gap.into())), ..self }
    }

    /// Adds an argument for some other claim, which this one rests on.
    fn resting_on(mut self, other: Self) -> Self {
        self.obligations.extend(other.obligations.into_iter().map(Obligation::not_necessary));
        Self { gap: self.gap.or(other.gap), ..self }
    }
}

impl Obligation {
    fn not_necessary(self) -> Self {
        Self { is_necessary: false, ..self }
    }
}

pub struct ArgumentBuilder<'a> {
    puzzle: &'a Puzzle,
    /// Claims whose formulas may be used, though not taken on trust.
    lemmas: &'a [Claim],
    /// Whether every sequence of moves ends.
    terminates: bool,
}

impl<'a> ArgumentBuilder<'a> {
    pub fn new(puzzle: &'a Puzzle, lemmas: &'a [Claim]) -> Self {
        Self { puzzle, lemmas, terminates: puzzle.terminates() }
    }

    /// The same builder, with other lemmas.
    pub fn using<'l>(&self, lemmas: &'l [Claim]) -> ArgumentBuilder<'l>
    where
        'a: 'l,
    {
        ArgumentBuilder { puzzle: self.puzzle, lemmas, terminates: self.terminates }
    }

    pub fn for_classes(&self) -> Argument {
        Argument::default().and(self.obligation("no move changes the class", |at| {
            let class =
                at.puzzle.class_numbers(0, 1).number(&mut at.circuit, at.puzzle.counts(None));
            at.puzzle.rules().iter().fold(Term { value: Wire::TRUE, ..class }, |all, rule| {
                let kept = at.puzzle.keeps_class(rule, &mut at.circuit, at.puzzle.counts(None));
                at.circuit.both(all, kept)
            })
        }))
    }

    pub fn for_claim(&self, claim: &Claim) -> Argument {
        match claim.formula() {
            Some((measure, formula)) => self.for_formula(measure, formula),
            None => self.by_substitution(claim.condition()),
        }
    }

    /// The other measure whose formula a proof about this one needs.
    pub fn auxiliary(&self, measure: Measure) -> Option<Measure> {
        let stays = self.puzzle.trend() == Trend::Stays;
        match Objective::of(measure)? {
            // Where moves differ in what they cost, a strategy takes only those that keep `best`.
            Objective::Steps => {
                (!stays && self.puzzle.equal_drop().is_none()).then_some(Measure::Best)
            }
            // Where play may not end, `steps` shows that the value is attained.
            Objective::Best => (!self.terminates).then_some(Measure::Steps),
            // That serves for `worst` only where the population stays, so that it equals `best`.
            Objective::Worst => (!self.terminates && stays).then_some(Measure::Steps),
        }
    }

    /// The auxiliary measures that have no lemma, if nothing else is missing for an argument for `claim`.
    pub fn missing_auxiliaries(&self, claim: &Claim) -> BTreeSet<Measure> {
        let is_missing = |measure: &Measure| self.lemma(*measure).is_none();
        let mut measures = self.to_replace(claim.condition());
        if let Some((measure, _)) = claim.formula() {
            measures = [measure].into();
        } else if measures.iter().any(is_missing) {
            return BTreeSet::new();
        }
        measures
            .into_iter()
            .filter_map(|measure| self.auxiliary(measure))
            .filter(is_missing)
            .collect()
    }

    /// The measures whose formulas a condition needs.
    ///
    /// Every numeric measure asks `best` whether it is `never`. Any formula can answer that.
    fn to_replace(&self, condition: &Expression) -> BTreeSet<Measure> {
        let mut measures = condition.measures();
        if !reads_value_of_best(condition) && measures.remove(&Measure::Best) && measures.is_empty()
        {
            let mut numeric = Objective::ALL.map(Objective::measure).into_iter();
            measures
                .insert(numeric.find(|&each| self.lemma(each).is_some()).unwrap_or(Measure::Best));
        }
        measures
    }

    fn lemma(&self, measure: Measure) -> Option<&'a Expression> {
        self.lemmas
            .iter()
            .filter_map(Claim::formula)
            .find(|(own, _)| *own == measure)
            .map(|(_, formula)| formula)
    }

    fn for_formula(&self, measure: Measure, formula: &Expression) -> Argument {
        let Some(objective) = Objective::of(measure) else { return without_theory(measure) };
        let argument = Argument::default();
        // The outer option says whether a lemma is needed, and the inner whether there is one.
        let auxiliary = self.auxiliary(measure).map(|auxiliary| self.lemma(auxiliary));
        if objective == Objective::Steps {
            return match auxiliary {
                None => argument.and(self.steps_equation(formula, None)),
                Some(None) => argument.lacking("moves differ in what they cost, so `steps` needs a formula for `best`, and none was found"),
                Some(Some(best)) => {
                    let steps = Obligation { is_necessary: self.terminates, ..self.steps_equation(formula, Some(best)) };
                    argument.and(self.outcome_equation(Objective::Best, best).not_necessary()).and(steps)
                }
            };
        }
        let argument = argument.and(self.outcome_equation(objective, formula));
        match auxiliary {
            None if self.terminates => argument,
            None => argument.lacking(
                "moves may go on for ever, so the equation of `worst` can have false solutions",
            ),
            Some(None) => argument.lacking(
                "moves may go on for ever, so the equation can have false solutions; \
                 a formula for `steps` would rule them out, and none was found",
            ),
            // Where the population stays, `worst` is `best`, and `steps` alone can be proved first.
            Some(Some(steps)) if self.puzzle.trend() == Trend::Stays => {
                let statement = format!("`{formula}` is N, or is never where `{steps}` is");
                argument.and(self.steps_equation(steps, None).not_necessary()).and(self.obligation(
                    &statement,
                    |at| {
                        let [value, steps] = [formula, steps].map(|each| at.value(each, None));
                        let population = Term { never: steps.never, ..at.population() };
                        at.circuit.compare(Comparison::Equal, value, population)
                    },
                ))
            }
            Some(Some(steps)) => {
                argument.and(self.steps_equation(steps, Some(formula)).not_necessary())
            }
        }
    }

    /// Argues for a condition as a claim about counts, once each measure is replaced by its formula.
    fn by_substitution(&self, condition: &Expression) -> Argument {
        let measures = self.to_replace(condition);
        if let Some(&other) = measures.iter().find(|&&measure| Objective::of(measure).is_none()) {
            return without_theory(other);
        }
        let mut argument = Argument::default();
        let mut formulas = BTreeMap::new();
        for measure in measures {
            let Some(formula) = self.lemma(measure) else {
                let gap = format!("the puzzle has no true formula for `{}`", measure.name());
                return Argument::default().lacking(&gap);
            };
            argument = argument.resting_on(self.for_formula(measure, formula));
            formulas.insert(measure, formula);
        }
        let substituted = self.obligation(&format!("`{condition}` is true"), |at| {
            condition.build(&mut at.circuit, |circuit: &mut Circuit, input: Input| {
                let Some(measure) = input.measure() else {
                    return self.puzzle.counts(None)(circuit, input);
                };
                // Only `best` can be without its own formula, and then only its sign is read.
                let formula = formulas.get(&measure).or(formulas.values().next());
                let formula = formula.expect("a condition with a measure has a formula");
                let term = formula.build(circuit, self.puzzle.counts(None));
                let never = circuit.constant(Input::NEVER);
                circuit.select(term.never, never, term.value)
            })
        });
        // A formula that is not proved may be false, and then what follows from it refutes nothing.
        let is_necessary = argument.gap.is_none();
        argument.and(Obligation { is_necessary, ..substituted })
    }

    /// The Bellman equation of `best` or `worst`.
    fn outcome_equation(&self, objective: Objective, formula: &Expression) -> Obligation {
        let (extreme, word) = match objective {
            Objective::Best => (Arithmetic::Max, "largest"),
            Objective::Worst | Objective::Steps => (Arithmetic::Min, "smallest"),
        };
        let statement = format!(
            "`{formula}` is N at a stable forest, and elsewhere its {word} value after a move"
        );
        self.obligation(&statement, |at| {
            let mut options = at.after_each_move(formula);
            for Element { filter, term } in &mut options {
                filter.value = at.circuit.and(filter.value, !term.never);
            }
            let has_outcome = at.circuit.any(options.iter().map(|option| option.filter.value));
            let found = at.circuit.extreme(extreme, options);
            let never = at.circuit.never();
            let moving = at.circuit.choose(has_outcome.into(), found, never);
            let population = at.population();
            at.equation(formula, population, moving)
        })
    }

    /// The Bellman equation of `steps`. `best` may be left out where every shortest play attains it.
    fn steps_equation(&self, formula: &Expression, best: Option<&Expression>) -> Obligation {
        let keeping = best.map(|best| format!(" that keeps `{best}`")).unwrap_or_default();
        let statement = format!(
            "`{formula}` is not negative, is 0 at a stable forest, and elsewhere is one more than its \
             smallest value after a move{keeping}"
        );
        self.obligation(&statement, |at| {
            let steps = at.value(formula, None);
            let mut options = at.after_each_move(formula);
            let [zero, one] = [0, 1].map(|number| Term::from(at.circuit.constant(number)));
            let mut holds = at.circuit.compare(Comparison::AtLeast, steps, zero);
            if let Some(best) = best {
                let here = at.value(best, None);
                for (option, after) in options.iter_mut().zip(at.after_each_move(best)) {
                    let keeps = at.circuit.compare(Comparison::Equal, after.term, here);
                    option.filter = at.circuit.both(option.filter, keeps);
                }
                let settle_alike = at.circuit.equal(here.never, steps.never);
                holds = at.circuit.both(holds, settle_alike.into());
            }
            let fewest = at.circuit.extreme(Arithmetic::Min, options);
            let moving = at.circuit.calculate(Arithmetic::Add, fewest, one);
            let equation = at.equation(formula, zero, moving);
            at.circuit.both(holds, equation)
        })
    }

    fn obligation(
        &self,
        statement: &str,
        holds: impl FnOnce(&mut AnyForest) -> Term,
    ) -> Obligation {
        let mut at = AnyForest { puzzle: self.puzzle, circuit: Circuit::default() };
        let holds = holds(&mut at);
        let broken = at.circuit.any(holds.faults.into_iter().chain([!holds.value]));
        Obligation {
            statement: statement.into(),
            problem: smt::problem(self.puzzle, &at.circuit, broken),
            is_necessary: true,
        }
    }
}

fn without_theory(measure: Measure) -> Argument {
    Argument::default().lacking(&format!("`{}` can have no formula", measure.name()))
}

/// Gates about a forest whose counts are unknown.
struct AnyForest<'p> {
    puzzle: &'p Puzzle,
    circuit: Circuit,
}

impl AnyForest<'_> {
    fn population(&mut self) -> Term {
        self.puzzle.counts(None)(&mut self.circuit, Input::Population).into()
    }

    fn value(&mut self, formula: &Expression, after: Option<&Rule>) -> Term {
        formula.build(&mut self.circuit, self.puzzle.counts(after))
    }

    fn after_each_move(&mut self, formula: &Expression) -> Vec<Element> {
        let puzzle = self.puzzle;
        let option = |rule| Element {
            term: self.value(formula, Some(rule)),
            filter: rule.guard(&mut self.circuit, puzzle.counts(None)).into(),
        };
        puzzle.rules().iter().map(option).collect()
    }

    /// Whether `formula` equals `stable` at a stable forest, and `moving` at any other.
    fn equation(&mut self, formula: &Expression, stable: Term, moving: Term) -> Term {
        let guards = self
            .puzzle
            .rules()
            .iter()
            .map(|rule| rule.guard(&mut self.circuit, self.puzzle.counts(None)));
        let guards = guards.collect_vec();
        let can_move = self.circuit.any(guards);
        let value = self.value(formula, None);
        let expected = self.circuit.choose(can_move.into(), moving, stable);
        self.circuit.compare(Comparison::Equal, value, expected)
    }
}

impl Puzzle {
    /// Supplies unknown counts and their sum, as they are now or `after` a move.
    fn counts(&self, after: Option<&Rule>) -> impl Fn(&mut Circuit, Input) -> Wire {
        move |circuit, input| {
            let species = if let Input::Count(species) = input {
                species..species + 1
            } else {
                0..self.species().len()
            };
            let counts =
                species.map(|species| circuit.input(Input::Count(species), None)).collect_vec();
            let now = circuit.sum(counts);
            after.map_or(now, |rule| rule.shift(circuit, input, now))
        }
    }
}

/// Whether a condition asks more of `best` than whether it is `never`, which is its sign.
fn reads_value_of_best(condition: &Expression) -> bool {
    let mut circuit = Circuit::default();
    let term =
        condition.build(&mut circuit, |own: &mut Circuit, input: Input| own.input(input, None));
    let best = circuit.input(Input::Number(Measure::Best), None);
    let sign = circuit.at_least(best, 0);
    let others = circuit.needed_for(&term.wires()).into_iter().filter(|&gate| gate != sign.gate());
    others.flat_map(|gate| circuit.gates()[gate].operands()).any(|wire| wire.gate() == best.gate())
}
