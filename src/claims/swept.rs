//! Checks claims on all forests up to a bound: by orbits where the plan takes them, or else one by one.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::checker::{Checker, ClassCheck};
use super::orbit_inspector::OrbitInspector;
use super::verdict::Check;
use crate::error::Result;
use crate::explore::{Declined, OrbitPlan, Query, Sweep};
use crate::expr::Claim;
use crate::settings::in_pool;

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

    pub(crate) fn bytes_to_check(&self, claims: &[Claim], with_class: bool) -> f64 {
        if let Ok((plan, checker)) = self.plan_orbits(claims, with_class) {
            return checker.bytes() + plan.bytes();
        }
        let mut query = Query::default();
        let class = with_class.then_some(ClassCheck::AlongLinks);
        Checker::new(self, claims, class, &mut query).bytes() + self.bytes(&query)
    }

    pub(crate) fn check_all(&self, claims: &[Claim], with_class: bool) -> Result<Vec<Check>> {
        self.admit_memory(|sweep| sweep.bytes_to_check(claims, with_class))?;
        match self.plan_orbits(claims, with_class) {
            Ok((plan, checker)) => check_orbits(&plan, checker),
            Err(declined) => self.check_forests(claims, with_class, declined),
        }
    }

    fn plan_orbits<'a>(
        &'a self,
        claims: &'a [Claim],
        with_class: bool,
    ) -> Result<(OrbitPlan<'a>, Checker<'a>), Declined> {
        OrbitPlan::new(self, &Checker::allows_swap(self.puzzle, claims, with_class), |_| {
            let mut query = Query::default();
            let class = with_class.then_some(ClassCheck::AfterEachMove);
            let checker = Checker::new(self, claims, class, &mut query);
            Ok((query, checker))
        })
    }

    fn check_forests(
        &self,
        claims: &[Claim],
        with_class: bool,
        orbits: Declined,
    ) -> Result<Vec<Check>> {
        let mut query = Query::default();
        let class = with_class.then_some(ClassCheck::AlongLinks);
        let mut checker = Checker::new(self, claims, class, &mut query);
        let mut inspectors =
            (0..rayon::current_num_threads()).map(|_| checker.inspector()).collect_vec();
        let mut plan = self.plan(&query)?;
        plan.summary.choices.insert(0, orbits);
        plan.run_for(&mut inspectors, |layer, inspectors| {
            checker.close_layer(layer, inspectors.iter_mut().collect())?;
            Ok(ControlFlow::Continue(()))
        })?;
        checker.verdicts()
    }
}

fn check_orbits(plan: &OrbitPlan, mut checker: Checker) -> Result<Vec<Check>> {
    let mut inspectors: Vec<OrbitInspector> =
        (0..rayon::current_num_threads()).map(|_| checker.orbit_inspector()).collect();
    let totals = plan.run_for(&mut inspectors, |layer, inspectors| {
        checker.close_orbits(layer, inspectors.iter_mut().collect())
    })?;
    checker.verdicts_by_orbits(totals)
}

#[cfg(test)]
mod tests {
    use crate::space::planted::WRONG_SHIFT;
    use crate::{Puzzle, Sweep, Verdict};

    #[test]
    fn a_wrong_shift_in_the_engine_fails_the_class() {
        let puzzle = Puzzle::load("classic").unwrap();
        let class = || Sweep::new(&puzzle, 40).check_all(&[], true).unwrap().remove(0);
        let right = class();
        WRONG_SHIFT.set(true);
        let wrong = class();
        assert_eq!((right.verdict, wrong.verdict), (Verdict::Holds, Verdict::Fails));
        // Every move of one rule out of three now reads a forest of another class.
        assert_eq!((wrong.checked, 3 * wrong.failures), (right.checked, right.checked));
    }
}
