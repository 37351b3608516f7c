//! The stages of the measures that take an expression. Each reads the planes of its argument.

use super::catalogue::Entry;
use super::layout::{Found, Layout};
use super::stage::Seeds;
use crate::expr::{Arithmetic, Bounds, Input, Nested, Wire};
use crate::measures::Measure;
use crate::puzzle::Trend;

/// The size that the argument of `most` and `least` must stay below.
const LARGEST_ARGUMENT: i64 = 1 << 61;

impl Layout<'_> {
    /// Adds the stages for a measure whose argument is wires of the layout's circuit.
    pub(super) fn add_nested(&mut self, nested: Nested) -> Found {
        let first = self.stages.len();
        let found = match nested.measure {
            Measure::Most => self.add_extreme(Measure::Best, nested),
            Measure::Least => self.add_extreme(Measure::Worst, nested),
            Measure::Distance => self.add_distance(nested),
            _ => self.add_can_reach(nested),
        };
        self.stages[first..].iter_mut().for_each(|stage| stage.name = nested.measure.name());
        found
    }

    /// Runs the recurrence of `best` or `worst` on the argument. That takes no negative number and no
    /// `never`, so the argument is counted from its least value, and `never` is one past its greatest.
    fn add_extreme(&mut self, like: Measure, nested: Nested) -> Found {
        let fits =
            |bounds: &Bounds| bounds.low > -LARGEST_ARGUMENT && bounds.high < LARGEST_ARGUMENT;
        let circuit = &mut self.circuit;
        let (value, Bounds { low, high }) = match circuit.bounds(nested.value.gate()).filter(fits) {
            Some(bounds) => (nested.value, bounds),
            None => {
                let bounds = Bounds::new(-LARGEST_ARGUMENT, LARGEST_ARGUMENT);
                (circuit.within_61_bits(nested.value), bounds)
            }
        };
        let past = circuit.constant(high - low + 1);
        let counted = circuit.with_constant(Arithmetic::Sub, value, low);
        let arguments = vec![circuit.select(nested.never, past, counted), circuit.constant(0)];
        let least = if self.limits.puzzle.trend() == Trend::Falls { 0 } else { Input::NEVER };
        let bounds = Bounds::new(least, high - low + i64::from(nested.never != Wire::FALSE));
        let counted =
            self.add_recurrence(Entry::of(like), Seeds::Outcomes, arguments, &[bounds])[0];
        let unknown = self.reaches_bound();
        let circuit = &mut self.circuit;
        let has_outcome = circuit.at_least(counted, 0);
        let is_past = circuit.equal(counted, past);
        Found {
            value: circuit.with_constant(Arithmetic::Add, counted, low),
            never: circuit.or(!has_outcome, is_past),
            unknown,
        }
    }

    /// A way that is found within the bound settles it. Otherwise one may lie beyond.
    fn add_can_reach(&mut self, nested: Nested) -> Found {
        let holds = self.circuit.and(nested.value, !nested.unknown);
        let is_found = self.add_reachable(holds);
        let reaches_bound = self.reaches_bound();
        let unknown = self.circuit.and(!is_found, reaches_bound);
        Found { value: self.circuit.constant(0), never: !is_found, unknown }
    }

    /// A distance is known unless a shorter way could end where the condition is unknown, or pass
    /// the bound.
    fn add_distance(&mut self, nested: Nested) -> Found {
        let holds = self.circuit.and(nested.value, !nested.unknown);
        let (value, never) = self.add_distance_to(holds);
        let mut unknown = Wire::FALSE;
        for (doubt, more_moves) in [(nested.unknown, 0), (self.leaves(), 1)] {
            if doubt == Wire::FALSE {
                continue;
            }
            let (to_doubt, has_no_doubt) = self.add_distance_to(doubt);
            let circuit = &mut self.circuit;
            let other = circuit.with_constant(Arithmetic::Add, to_doubt, more_moves);
            let is_shorter = circuit.less(other, value);
            let matters = circuit.or(never, is_shorter);
            let matters = circuit.and(!has_no_doubt, matters);
            unknown = circuit.or(unknown, matters);
        }
        Found { value, never, unknown }
    }

    /// The fewest moves within the bound to where a condition holds, and that there is no such way.
    fn add_distance_to(&mut self, condition: Wire) -> (Wire, Wire) {
        let bounds = Bounds::new(Input::NEVER, self.limits.most_moves);
        let entry = Entry::of(Measure::Distance);
        let moves = self.add_recurrence(entry, Seeds::Condition, vec![condition], &[bounds])[0];
        (moves, !self.circuit.at_least(moves, 0))
    }

    /// That a condition holds at some forest that can be reached within the bound.
    pub(super) fn add_reachable(&mut self, condition: Wire) -> Wire {
        if condition == Wire::FALSE {
            return Wire::FALSE;
        }
        // This is the union of one bit over all that can be reached.
        let entry = Entry::of(Measure::CanSurvive);
        let bounds = [Bounds::new(0, 1)];
        let bit = self.add_recurrence(entry, Seeds::Condition, vec![condition], &bounds)[0];
        !self.circuit.is_zero(bit)
    }
}
