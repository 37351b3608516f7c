//! Each measure's Bellman equation, as gates about a forest whose counts are unknown.
//!
//! A measure has a value where its plays end. Elsewhere each move offers a value, and the measure
//! chooses among the offers. Every obligation is built from that description alone.

use foldhash::HashMap;
use itertools::Itertools;

use super::subject::Subject;
use crate::expr::syntax::Comparison;
use crate::expr::{Arithmetic, Aspect, Circuit, Element, Input, Term, Wire};
use crate::measures::Measure;
use crate::puzzle::{Puzzle, Trend};

/// The equation of `grundy` grows as the square of the number of rules.
const MOST_RULES_FOR_GRUNDY: usize = 300;

/// Formulas over the counts, which stand for their subjects.
pub type Formulas = HashMap<Subject, Term>;

/// The forest after a move of the rule with this number, or else the forest itself.
pub type Place = Option<usize>;

/// How a measure chooses among the offers of the moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// The largest number, or `never` if none is offered.
    LargestNumber,
    /// The largest offer, which is `never` if any is.
    Largest,
    Smallest,
    /// True if any offer is.
    Any,
    /// The least number that is not offered, or `never` if that is.
    Excluded,
}

/// What the rules show of a puzzle's plays.
#[derive(Clone, Copy)]
pub struct Game<'p> {
    pub puzzle: &'p Puzzle,
    /// Whether every sequence of moves ends.
    pub terminates: bool,
}

impl Game<'_> {
    /// Nothing if the measure's value does not follow from its values after the moves.
    pub fn choice(&self, subject: Subject) -> Option<Choice> {
        Some(match (subject.measure(), subject) {
            (Measure::Most, _) if self.terminates => Choice::Largest,
            // `never` would stand both for no outcome and for the largest value at one.
            (Measure::Most, Subject::Nested(_, number)) if number.never != Wire::FALSE => {
                return None;
            }
            (Measure::Best | Measure::Most, _) => Choice::LargestNumber,
            (Measure::Worst | Measure::Least | Measure::Steps | Measure::Distance, _) => {
                Choice::Smallest
            }
            (Measure::Winners | Measure::CanSurvive | Measure::CanReach, _) => Choice::Any,
            (Measure::Longest, _) => Choice::Largest,
            (Measure::Grundy, _) if self.puzzle.rules().len() > MOST_RULES_FOR_GRUNDY => {
                return None;
            }
            (Measure::Grundy, _) => Choice::Excluded,
        })
    }

    /// Whether only the moves that keep `best` make an offer, and that is not so of itself.
    fn follows_best(&self, subject: Subject) -> bool {
        let stays = self.puzzle.trend() == Trend::Stays;
        match subject.measure() {
            // Where all moves cost the same, a shortest play leaves the most.
            Measure::Steps => !stays && self.puzzle.equal_drop().is_none(),
            Measure::Winners => !stays,
            _ => false,
        }
    }

    /// The subjects that the equations of `subjects` read, and then those. Each follows all that
    /// its own equation reads.
    pub fn closure(&self, subjects: &[Subject], source: &Circuit) -> Vec<Subject> {
        fn add(game: &Game, subject: Subject, source: &Circuit, all: &mut Vec<Subject>) {
            if !all.contains(&subject) {
                game.needs(subject, source).into_iter().for_each(|own| add(game, own, source, all));
                all.push(subject);
            }
        }
        let mut all = Vec::new();
        subjects.iter().for_each(|&subject| add(self, subject, source, &mut all));
        all
    }

    /// The other subjects that an equation reads.
    pub fn needs(&self, subject: Subject, source: &Circuit) -> Vec<Subject> {
        match subject {
            Subject::Nested(_, argument) => Subject::read_by(argument, source),
            _ => self.follows_best(subject).then_some(Subject::BEST).into_iter().collect(),
        }
    }

    /// Whether it is sure not to be `never`.
    fn is_finite(&self, subject: Subject) -> bool {
        match subject {
            Subject::Nested(Measure::Distance, _) => false,
            Subject::Nested(_, number) => self.terminates && number.never == Wire::FALSE,
            _ => self.terminates,
        }
    }
}

/// A measure at the unknown forest.
pub struct Equation {
    pub choice: Choice,
    pub own: Term,
    /// Whether the measure's plays end here: the forest is stable, or is the goal.
    pub ends: Wire,
    /// The value if they do.
    seed: Term,
    /// What the move of each rule offers, where it counts.
    offers: Vec<Element>,
}

/// Gates about a forest whose counts are unknown. A measure that has no formula is unknown too.
pub struct AnyForest<'a> {
    game: Game<'a>,
    source: &'a Circuit,
    formulas: &'a Formulas,
    pub circuit: Circuit,
    values: HashMap<(Subject, Place), Term>,
    unknowns: usize,
    /// What is true of the unknown measures, whatever the claim.
    pub facts: Vec<Wire>,
}

impl<'a> AnyForest<'a> {
    pub fn new(game: Game<'a>, source: &'a Circuit, formulas: &'a Formulas) -> Self {
        Self {
            game,
            source,
            formulas,
            circuit: Circuit::default(),
            values: HashMap::default(),
            unknowns: 0,
            facts: Vec::new(),
        }
    }

    pub fn moves(&self) -> impl Iterator<Item = Place> + use<> {
        (0..self.game.puzzle.rules().len()).map(Some)
    }

    pub fn count(&mut self, species: usize) -> Wire {
        self.circuit.unbounded(Input::Count(species))
    }

    /// Whether there is a forest at `place`, which is so after a move if its rule applies.
    pub fn exists(&mut self, place: Place) -> Wire {
        let puzzle = self.game.puzzle;
        let guard =
            |rule: usize| puzzle.rules()[rule].guard(&mut self.circuit, counts(puzzle, None));
        place.map_or(Wire::TRUE, guard)
    }

    /// Whether a condition of the source has a value at `place`, and is true.
    pub fn holds(&mut self, condition: Term, place: Place) -> Wire {
        let condition = self.evaluate(condition, place);
        self.without_faults(condition.value, condition)
    }

    pub fn without_faults(&mut self, holds: Wire, term: Term) -> Wire {
        let has_fault = self.circuit.any(term.faults);
        self.circuit.and(holds, !has_fault)
    }

    /// A term of the source, at `place`.
    pub fn evaluate(&mut self, term: Term, place: Place) -> Term {
        for subject in Subject::read_by(term, self.source) {
            self.value(subject, place);
        }
        let Self { game, source, values, circuit, .. } = self;
        let wires =
            circuit.flatten(source, &term.wires(), |circuit: &mut Circuit, input: Input| {
                let value = |subject| values[&(subject, place)];
                match input {
                    Input::Number(measure) => {
                        let number = value(Subject::Number(measure));
                        let never = circuit.constant(Input::NEVER);
                        circuit.select(number.never, never, number.value)
                    }
                    Input::Member(set, species) => {
                        circuit.as_number(value(Subject::Member(set, species))).value
                    }
                    Input::Nested(gate) => {
                        let subject = Subject::of(source.gates()[gate]).expect("it is a measure");
                        let own = value(subject);
                        let never = if subject.is_condition() { !own.value } else { own.never };
                        match source.nested_at(input) {
                            Some((_, Aspect::Value)) => circuit.as_number(own).value,
                            Some((_, Aspect::Never)) => circuit.as_number(never.into()).value,
                            _ => circuit.constant(0),
                        }
                    }
                    _ => counts(game.puzzle, place)(circuit, input),
                }
            });
        Term::from_wires(&wires)
    }

    fn value(&mut self, subject: Subject, place: Place) -> Term {
        if let Some(&known) = self.values.get(&(subject, place)) {
            return known;
        }
        let value = match self.formulas.get(&subject) {
            Some(&formula) => self.evaluate(formula, place),
            None => self.unknown_measure(subject, place),
        };
        self.values.insert((subject, place), value);
        value
    }

    fn unknown_number(&mut self) -> Wire {
        self.unknowns += 1;
        self.circuit.unbounded(Input::Plane(self.unknowns - 1))
    }

    fn unknown_condition(&mut self) -> Wire {
        let number = self.unknown_number();
        self.circuit.at_least(number, 1)
    }

    fn unknown_measure(&mut self, subject: Subject, place: Place) -> Term {
        let mut own = Term::from(Wire::FALSE);
        if subject.is_condition() {
            own.value = self.unknown_condition();
        } else {
            own.value = self.unknown_number();
            if !self.game.is_finite(subject) {
                own.never = self.unknown_condition();
            }
        }
        if subject.is_count() || matches!(subject, Subject::Number(_)) {
            let is_natural = self.circuit.at_least(own.value, 0);
            self.facts.push(is_natural);
        }
        if let Some((is_goal, seed)) = self.goal(subject, place) {
            let is_seed = self.same(own, seed);
            let fact = self.circuit.or(!is_goal, is_seed);
            self.facts.push(fact);
        }
        own
    }

    /// For a measure that has a goal: whether it is met at `place`, and the value if so.
    fn goal(&mut self, subject: Subject, place: Place) -> Option<(Wire, Term)> {
        let (condition, seed) = match subject {
            Subject::Nested(Measure::CanReach, condition) => (condition, Wire::TRUE),
            Subject::Nested(Measure::Distance, condition) => (condition, self.circuit.constant(0)),
            _ => return None,
        };
        Some((self.evaluate(condition, place).value, seed.into()))
    }

    /// For any other measure: whether the forest is stable, and the value if so.
    fn outcome(&mut self, subject: Subject) -> (Wire, Term) {
        let guards = self.moves().map(|after| self.exists(after)).collect_vec();
        let seed = match subject {
            Subject::Nested(_, number) => self.evaluate(number, None),
            Subject::Member(_, species) => {
                let count = self.count(species);
                self.circuit.at_least(count, 1).into()
            }
            _ if subject.is_count() => self.circuit.constant(0).into(),
            _ => counts(self.game.puzzle, None)(&mut self.circuit, Input::Population).into(),
        };
        (!self.circuit.any(guards), seed)
    }

    pub fn equation(&mut self, subject: Subject, choice: Choice) -> Equation {
        let (ends, seed) = self.goal(subject, None).unwrap_or_else(|| self.outcome(subject));
        let offers = self.moves().map(|after| self.offer(subject, after)).collect();
        Equation { choice, own: self.value(subject, None), ends, seed, offers }
    }

    fn offer(&mut self, subject: Subject, after: Place) -> Element {
        let mut counts = self.exists(after);
        if self.game.follows_best(subject) {
            let [here, there] = [None, after].map(|place| self.value(Subject::BEST, place));
            let keeps = self.same(here, there);
            counts = self.circuit.and(counts, keeps);
        }
        let mut term = self.value(subject, after);
        if subject.is_count() && subject.measure() != Measure::Grundy {
            term.value = self.circuit.with_constant(Arithmetic::Add, term.value, 1);
        }
        Element { filter: counts.into(), term }
    }

    fn same(&mut self, a: Term, b: Term) -> Wire {
        self.circuit.compare(Comparison::Equal, a, b).value
    }

    pub fn less(&mut self, a: Term, b: Term) -> Wire {
        self.circuit.compare(Comparison::Less, a, b).value
    }

    /// Whether some move that counts passes `test`, which is given its offer.
    fn any_offer(
        &mut self,
        equation: &Equation,
        mut test: impl FnMut(&mut Self, Term, Place) -> Wire,
    ) -> Wire {
        let passes = equation.offers.iter().zip(self.moves()).map(|(offer, after)| {
            let passes = test(self, offer.term, after);
            self.circuit.and(offer.filter.value, passes)
        });
        let passes = passes.collect_vec();
        self.circuit.any(passes)
    }

    /// Whether the values obey the equation.
    pub fn obeys(&mut self, equation: &Equation) -> Wire {
        let own = equation.own;
        let is_chosen = if equation.choice == Choice::Excluded {
            self.is_least_excluded(equation)
        } else {
            let is_beaten = self.any_offer(equation, |at, offer, _| match equation.choice {
                Choice::Any => at.circuit.and(offer.value, !own.value),
                Choice::Smallest => at.less(offer, own),
                Choice::Largest | Choice::Excluded => at.less(own, offer),
                Choice::LargestNumber => {
                    let is_larger = at.circuit.less(own.value, offer.value);
                    let is_better = at.circuit.or(own.never, is_larger);
                    at.circuit.and(!offer.never, is_better)
                }
            });
            let is_offered = self.any_offer(equation, |at, offer, _| at.same(offer, own));
            let is_empty = match equation.choice {
                Choice::Any => !own.value,
                Choice::Largest => Wire::FALSE,
                _ => own.never,
            };
            let is_found = self.circuit.or(is_empty, is_offered);
            self.circuit.and(!is_beaten, is_found)
        };
        let is_seed = self.same(own, equation.seed);
        self.circuit.select(equation.ends, is_seed, is_chosen)
    }

    fn is_least_excluded(&mut self, equation: &Equation) -> Wire {
        let own = equation.own;
        let is_offered = self.any_offer(equation, |at, offer, _| at.same(offer, own));
        let mut parts = vec![!is_offered];
        // With so many moves, the last of these numbers is not offered if all the others are.
        for number in 0..=equation.offers.len() as i64 {
            let number = self.circuit.constant(number).into();
            let is_below = self.less(number, own);
            let is_offered = self.any_offer(equation, |at, offer, _| at.same(offer, number));
            parts.push(self.circuit.or(!is_below, is_offered));
        }
        let is_least = self.circuit.all(parts);
        let is_endless = self.any_offer(equation, |_, offer, _| offer.never);
        let is_number = self.circuit.and(!own.never, is_least);
        self.circuit.select(is_endless, own.never, is_number)
    }

    /// Whether `test` holds one step along the plays that bear out the value, where there is such
    /// a step. That is after some move that offers the value, or after every move if the value
    /// says that all plays end. The true measure has no endless chain of such steps.
    pub fn after_step(
        &mut self,
        equation: &Equation,
        mut test: impl FnMut(&mut Self, Place) -> Wire,
    ) -> Wire {
        let own = equation.own;
        let passes = match equation.choice {
            Choice::Largest | Choice::Excluded => {
                !self.any_offer(equation, |at, _, after| !test(at, after))
            }
            _ => self.any_offer(equation, |at, offer, after| {
                let offers_value = at.same(offer, own);
                let passes = test(at, after);
                at.circuit.and(offers_value, passes)
            }),
        };
        let is_empty = if equation.choice == Choice::Any { !own.value } else { own.never };
        self.circuit.any([equation.ends, is_empty, passes])
    }
}

/// Supplies the unknown counts and their sum, as they are at `place`.
pub fn counts(puzzle: &Puzzle, place: Place) -> impl Fn(&mut Circuit, Input) -> Wire {
    move |circuit, input| {
        let species = match input {
            Input::Count(species) => species..species + 1,
            _ => 0..puzzle.species().len(),
        };
        let counts = species.map(|species| circuit.unbounded(Input::Count(species))).collect_vec();
        let now = circuit.sum(counts);
        place.map_or(now, |rule| puzzle.rules()[rule].shift(circuit, input, now))
    }
}
