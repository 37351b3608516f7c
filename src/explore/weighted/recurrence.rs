//! The recurrence behind all odds: x = (cost + Σ w·x′) / Σ w, over the moves of a forest, where a
//! move has the weight w and leads to the value x′. Some forests have a seed for x instead.
//!
//! Nothing is subtracted, so the relative error is at most the number of roundings times their size.

use std::ops::{Add, Div, Mul};

use num_integer::Integer;
use num_traits::Zero;

use crate::explore::chain::{Amount, ROUNDING, WideFloat};
use crate::expr::Value;
use crate::puzzle::{Puzzle, Rule};

/// One solution of the recurrence. A measure is made of one or more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plane {
    /// The chance of meeting the condition.
    Meets,
    /// The chance of coming to an outcome.
    Settles,
    /// The chance of an outcome where the argument is `never`.
    Endless,
    /// What the outcomes where the argument is above zero add to its mean, and what those below take.
    Positive,
    Negative,
    Duration,
    Time,
}

impl Plane {
    /// The seed at an outcome where the argument has this value. Nothing is unknown there.
    pub fn at_outcome(self, value: &Amount) -> f64 {
        match (self, value) {
            (Self::Settles, _) | (Self::Endless, Amount::Never) => 1.0,
            (Self::Positive, &Amount::Whole(Value::Number(value @ 1..))) => value as f64,
            (Self::Negative, &Amount::Whole(Value::Number(value @ ..0))) => -(value as f64),
            _ => 0.0,
        }
    }
}

/// A float. Both kinds round alike, so they give the same bits wherever an `f64` has the range.
pub trait Number:
    Copy + Send + Sync + Zero + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(number: f64) -> Self;
    fn of_wide(number: WideFloat) -> Self;
    /// Whether the number is above zero and below `floor`, and could underflow.
    fn is_at_risk(self, floor: f64) -> bool;
}

impl Number for f64 {
    #[inline(always)]
    fn of(number: f64) -> Self {
        number
    }

    fn of_wide(number: WideFloat) -> Self {
        number.rounded()
    }

    #[inline(always)]
    fn is_at_risk(self, floor: f64) -> bool {
        (self > 0.0) & (self < floor)
    }
}

impl Number for WideFloat {
    #[inline(always)]
    fn of(number: f64) -> Self {
        Self::new(number)
    }

    fn of_wide(number: WideFloat) -> Self {
        number
    }

    fn is_at_risk(self, _: f64) -> bool {
        false
    }
}

/// The cost of a stay at a forest, times the total weight there.
#[derive(Clone, Copy)]
pub struct Cost<T> {
    per_weight: T,
    flat: T,
}

impl<T: Number> Cost<T> {
    #[inline(always)]
    pub fn at(self, total_weight: T) -> T {
        self.per_weight * total_weight + self.flat
    }
}

/// A rule's weight, as a constant times a falling factorial of each count that it takes from.
pub struct Weight<T> {
    constant: T,
    pub takes: Vec<(usize, u64)>,
}

/// One factor of a falling factorial. It is zero where the animals have run out.
#[inline(always)]
pub fn ways_to_pick<T: Number>(count: i32, picked: u64) -> T {
    T::of(f64::from((count - picked as i32).max(0)))
}

impl<T: Number> Weight<T> {
    /// The constant, times the factors of the first so many `species`.
    #[inline(always)]
    pub fn up_to(&self, species: usize, count: impl Fn(usize) -> i32) -> T {
        let mut weight = self.constant;
        for &(own, taken) in self.takes.iter().take_while(|(own, _)| *own < species) {
            for picked in 0..taken {
                weight = weight * ways_to_pick(count(own), picked);
            }
        }
        weight
    }
}

/// The weights of all rules. If it can be done they are scaled to whole numbers, which are exact.
pub struct Weights<T> {
    pub rules: Vec<Weight<T>>,
    /// What they are all multiplied by, if that makes them whole.
    scale: Option<u64>,
}

/// What the falling factorials of a rule are divided by: its rate's denominator, and factorials.
fn divisors(rule: &Rule) -> impl Iterator<Item = u64> {
    rule.takes().iter().flat_map(|&(_, taken)| 2..=taken).chain([*rule.rate().denom()])
}

fn divisor(rule: &Rule) -> Option<u64> {
    divisors(rule).try_fold(1, u64::checked_mul)
}

impl<T: Number> Weights<T> {
    /// The scale is that of the whole puzzle, so that no digit depends on the bound.
    pub fn new(puzzle: &Puzzle, rules: &[Rule]) -> Self {
        let scale = puzzle.rules().iter().try_fold(1_u64, |scale, rule| {
            let divisor = divisor(rule)?;
            scale.checked_mul(divisor / scale.gcd(&divisor))
        });
        let wide = |whole: u64| WideFloat::new(whole as f64);
        let weight = |rule: &Rule| {
            let rate = wide(*rule.rate().numer());
            let constant = match scale.zip(divisor(rule)) {
                Some((scale, divisor)) => rate * wide(scale / divisor),
                None => divisors(rule).fold(rate, |rate, divisor| rate / wide(divisor)),
            };
            Weight { constant: T::of_wide(constant), takes: rule.takes().to_vec() }
        };
        Self { rules: rules.iter().map(weight).collect(), scale }
    }

    pub fn cost(&self, plane: Plane) -> Cost<T> {
        let per_weight = if plane == Plane::Duration { 1.0 } else { 0.0 };
        let flat = if plane == Plane::Time { self.scale.unwrap_or(1) as f64 } else { 0.0 };
        Cost { per_weight: T::of(per_weight), flat: T::of(flat) }
    }
}

impl Weights<WideFloat> {
    /// The rules that may apply in a layer, each with how many animals it takes.
    fn within(&self, population: usize) -> impl Iterator<Item = (&Weight<WideFloat>, u64)> {
        let taken = |rule: &Weight<_>| rule.takes.iter().map(|(_, taken)| taken).sum();
        let rules = self.rules.iter().map(move |rule| (rule, taken(rule)));
        rules.filter(move |&(_, taken)| taken <= population as u64)
    }

    /// No forest up to a population has a greater total weight.
    fn most(&self, population: usize) -> WideFloat {
        let each =
            self.within(population).map(|(rule, _)| rule.up_to(usize::MAX, |_| population as i32));
        each.fold(WideFloat::zero(), Add::add)
    }

    /// The relative error of any weight, or sum of weights, at a forest up to a population.
    pub fn error(&self, population: usize) -> f64 {
        let exact_below = WideFloat::new((1_u64 << f64::MANTISSA_DIGITS) as f64);
        if self.scale.is_some() && self.most(population) < exact_below {
            return 0.0;
        }
        let most_taken = self.within(population).map(|(_, taken)| taken).max().unwrap_or(0);
        (3 + 2 * most_taken + self.within(population).count() as u64) as f64 * ROUNDING
    }

    /// The relative error that one step of the recurrence adds, up to a population.
    pub fn error_of_step(&self, population: usize) -> f64 {
        // Beside the sum: a product, the cost, its addition and the division.
        2.0 * self.error(population) + (self.within(population).count() + 4) as f64 * ROUNDING
    }

    /// From values of at least this, one step up to a population cannot underflow an `f64`.
    pub fn floor(&self, population: usize) -> f64 {
        let least = self.rules.iter().map(|rule| rule.constant.rounded()).fold(1.0, f64::min);
        2.0 * f64::MIN_POSITIVE * self.most(population).rounded().max(1.0) / least
    }
}

/// The relative error of a product of two numbers with these relative errors.
pub fn compounded(first: f64, second: f64) -> f64 {
    first + second + first * second
}
