//! The class of a forest: the label that the file declares, or else the values of the invariants.

use std::fmt::Display;
use std::ops::Range;

use itertools::Itertools;
use num_traits::Zero;

use super::{Declared, Invariant, Puzzle, Rule};
use crate::error::Result;
use crate::expr::syntax::Comparison;
use crate::expr::{Arithmetic, Bind, Circuit, Input, Term, Value, Wire};
use crate::forest::Forest;
use crate::measures::Fate;

/// `c0_2` for the values 0 and 2. The letter keeps spreadsheets from seeing a number or a date.
fn derived_label(values: impl IntoIterator<Item = impl Display>) -> String {
    match values.into_iter().join("_") {
        values if values.is_empty() => "all".to_owned(),
        values => format!("c{values}"),
    }
}

impl Puzzle {
    /// The labels that the file declares, if any.
    pub fn class_labels(&self) -> Option<&[String]> {
        self.declared.as_ref().map(|declared| &declared.labels[..declared.members.len()])
    }

    /// The group of the invariants' values, such as `Z × Z3`; `1` if there are none.
    pub fn class_group(&self) -> String {
        let factors = self.invariants().iter().map(Invariant::modulus).dedup_with_count();
        let factors = factors.map(|(times, modulus)| {
            let factor = if modulus.is_zero() { "Z".to_owned() } else { format!("Z{modulus}") };
            if times > 3 { format!("{factor}^{times}") } else { vec![factor; times].join(" × ") }
        });
        factors.pad_using(1, |_| "1".into()).join(" × ")
    }

    /// The invariants whose values make up a class label where the file declares none.
    /// The population has a column of its own, and is left out.
    pub fn class_invariants(&self) -> impl Iterator<Item = &Invariant> {
        self.invariants().iter().filter(|invariant| !invariant.is_population())
    }

    /// The label of a forest's class.
    ///
    /// # Errors
    /// A declared condition has no value at this forest.
    pub fn class(&self, forest: &Forest) -> Result<String> {
        let Some(declared) = &self.declared else {
            return Ok(self.derived_class(forest));
        };
        Ok(match declared.number.evaluate(forest, &Fate::Unknown)? {
            Value::Number(place) => declared.labels[place as usize].clone(),
            Value::Never | Value::Truth(_) => unreachable!("the number is a choice of constants"),
        })
    }

    /// Whether a move changes the class just if it does with two interchangeable species swapped.
    ///
    /// Declared classes must be kept by the swap. Derived ones need not be: whether a move changes
    /// an invariant depends on its rule alone, and each is checked against every rule when derived.
    pub(crate) fn class_allows_swap(&self) -> impl Fn(usize, usize) -> bool {
        |a, b| self.declared.as_ref().is_none_or(|declared| declared.outline.allows_swap(a, b))
    }

    /// The label that the invariants give a forest.
    pub(crate) fn derived_class(&self, forest: &Forest) -> String {
        derived_label(self.class_invariants().map(|each| each.value(forest)))
    }

    /// Numbers the classes of the forests up to `max`. Where the invariants make more than `most`
    /// classes, some are left out of the numbers, the exact ones first.
    pub(crate) fn class_numbers(&self, max: u64, most: u64) -> ClassNumbers<'_> {
        if let Some(declared) = &self.declared {
            return ClassNumbers::Declared(declared);
        }
        let mut digits = self.class_invariants().map(|each| Digit::new(each, max)).collect_vec();
        let mut count = 1_u64;
        for digit in digits.iter_mut().sorted_by_key(|digit| digit.invariant.modulus().is_zero()) {
            let with_it =
                digit.values.as_ref().map(|values| count.saturating_mul(radix(values) as u64));
            match with_it.filter(|&with_it| with_it <= most) {
                Some(with_it) => count = with_it,
                None => digit.values = None,
            }
        }
        ClassNumbers::Derived(digits)
    }

    /// The class of the forests up to `max`, as numbers that are all equal just if the classes are.
    /// Each comes with how many values it has. Where one is enough, it is the class's number.
    /// Where [`Self::has_finer_classes`], they are those of the finer class.
    pub(crate) fn class_words(&self, max: u64, circuit: &mut Circuit) -> Vec<(Term, u64)> {
        /// A word takes no further digit past 32-bit lanes.
        const MOST_VALUES: u64 = 1 << 30;
        let word = |numbers: ClassNumbers, circuit: &mut Circuit| {
            (numbers.number(circuit, Circuit::unbounded), numbers.count())
        };
        if let Some(declared) = &self.declared {
            return vec![word(ClassNumbers::Declared(declared), circuit)];
        }
        if self.has_finer_classes(max) {
            return vec![self.finer_class_word(max, circuit)];
        }
        let mut words = Vec::new();
        let mut digits = Vec::new();
        let mut values = 1_u64;
        for (at, invariant) in self.invariants().iter().enumerate() {
            if invariant.is_population() {
                continue;
            }
            let digit = Digit::new(invariant, max);
            let Some(own) = digit.values.as_ref().map(|values| radix(values) as u64) else {
                for limb in 0..invariant.limbs(max) {
                    let bits = circuit.unbounded(Input::Limb { invariant: at, limb });
                    words.push((bits.into(), 1 << Input::LIMB_BITS));
                }
                continue;
            };
            if !digits.is_empty() && own > MOST_VALUES / values {
                words.push(word(ClassNumbers::Derived(std::mem::take(&mut digits)), circuit));
                values = 1;
            }
            digits.push(digit);
            values *= own;
        }
        words.push(word(ClassNumbers::Derived(digits), circuit));
        words
    }

    /// Each rule that can lead past the population `max`, with the condition that its move keeps
    /// the class or does not apply.
    pub(crate) fn keeps_class_past(&self, max: u64, circuit: &mut Circuit) -> Vec<(&Rule, Term)> {
        let raising = self.rules_up_to(max).filter(|rule| rule.growth() > 0).collect_vec();
        if self.has_finer_classes(max) {
            return self.keeps_finer_class(&raising, circuit);
        }
        let keeps = |rule| (rule, self.keeps_class(rule, circuit, Circuit::unbounded));
        raising.into_iter().map(keeps).collect()
    }

    /// The condition that a move of `rule` keeps the class of the forest that `bind` supplies,
    /// or does not apply there.
    pub(crate) fn keeps_class(
        &self,
        rule: &Rule,
        circuit: &mut Circuit,
        mut bind: impl Bind,
    ) -> Term {
        let mut parts = |shifted: bool| -> Vec<Term> {
            let mut bind = |circuit: &mut Circuit, input| {
                let before = bind(circuit, input);
                if shifted { rule.shift(circuit, input, before) } else { before }
            };
            if let Some(declared) = &self.declared {
                return declared
                    .members
                    .iter()
                    .map(|each| each.build(circuit, &mut bind))
                    .collect();
            }
            let touched = self.class_invariants().filter(|each| each.is_touched_by(rule));
            touched.filter_map(|each| each.build(circuit, &mut bind)).map(Term::from).collect()
        };
        let (before, after) = (parts(false), parts(true));
        // An invariant too large for gates is checked against the rule's changes instead.
        let mut large =
            self.declared.is_none().then(|| self.class_invariants()).into_iter().flatten();
        let is_kept = large.all(|each| each.is_small() || each.is_kept_by(rule));
        let mut kept = Term::from(if is_kept { Wire::TRUE } else { Wire::FALSE });
        for (before, after) in before.into_iter().zip(after) {
            let same = circuit.compare(Comparison::Equal, before, after);
            kept = circuit.both(kept, same);
        }
        let applies = rule.guard(circuit, bind);
        circuit.either((!applies).into(), kept)
    }
}

/// The classes as numbers from zero, so that blocks of forests can be classed in gates.
pub enum ClassNumbers<'p> {
    Declared(&'p Declared),
    Derived(Vec<Digit<'p>>),
}

/// One invariant, as a digit of a class's number.
pub struct Digit<'p> {
    invariant: &'p Invariant,
    /// Nothing if the invariant is left out.
    values: Option<Range<i64>>,
}

/// A digit to which each animal adds the weight of its species, modulo the radix.
pub struct LinearDigit {
    pub weights: Vec<i64>,
    pub radix: i64,
    /// Whether it is a conserved sum, whose radix grows with the bound.
    pub is_exact: bool,
}

fn radix(values: &Range<i64>) -> i64 {
    values.end - values.start
}

impl<'p> Digit<'p> {
    fn new(invariant: &'p Invariant, max: u64) -> Self {
        let values = invariant.small().map(|(weights, modulus)| {
            let weights = || weights.iter().map(|&(_, weight)| weight * max as i64);
            let exact = weights().fold(0, i64::min)..weights().fold(0, i64::max) + 1;
            if modulus == 0 { exact } else { 0..modulus }
        });
        Self { invariant, values }
    }
}

impl ClassNumbers<'_> {
    /// Every number is below this.
    pub fn count(&self) -> u64 {
        match self {
            Self::Declared(declared) => declared.labels.len() as u64,
            Self::Derived(digits) => {
                digits.iter().flat_map(|d| &d.values).map(radix).product::<i64>() as u64
            }
        }
    }

    /// Whether some numbers stand for several classes.
    pub fn is_merged(&self) -> bool {
        matches!(self, Self::Derived(digits) if digits.iter().any(|digit| digit.values.is_none()))
    }

    /// The digits of a derived class's number, the most significant first. A declared one has none.
    pub fn linear_digits(&self) -> Vec<LinearDigit> {
        let Self::Derived(digits) = self else { return Vec::new() };
        let linear = |Digit { invariant, values }: &Digit| {
            let radix = radix(values.as_ref()?);
            let mut weights = vec![0; invariant.species];
            for (species, weight) in invariant.small()?.0 {
                weights[species] = weight.rem_euclid(radix);
            }
            Some(LinearDigit { weights, radix, is_exact: invariant.modulus().is_zero() })
        };
        digits.iter().filter_map(linear).collect()
    }

    /// An invariant that is left out shows as `*`.
    pub fn label(&self, number: u64) -> String {
        let digits = match self {
            Self::Declared(declared) => return declared.labels[number as usize].clone(),
            Self::Derived(digits) => digits,
        };
        let mut rest = number as i64;
        let values = digits.iter().rev().map(|digit| {
            let Some(values) = &digit.values else { return "*".to_owned() };
            let value = rest % radix(values) + values.start;
            rest /= radix(values);
            value.to_string()
        });
        derived_label(values.collect_vec().into_iter().rev())
    }

    /// The number of the class of the forest that `bind` supplies.
    pub fn number(&self, circuit: &mut Circuit, mut bind: impl Bind) -> Term {
        let digits = match self {
            Self::Declared(declared) => return declared.number.build(circuit, bind),
            Self::Derived(digits) => digits,
        };
        let mut number = circuit.constant(0);
        for Digit { invariant, values } in digits {
            let Some(values) = values else { continue };
            let Some(value) = invariant.build(circuit, &mut bind) else { continue };
            let high = circuit.with_constant(Arithmetic::Mul, number, radix(values));
            let low = circuit.with_constant(Arithmetic::Sub, value, values.start);
            number = circuit.arithmetic(Arithmetic::Add, high, low);
        }
        number.into()
    }
}
