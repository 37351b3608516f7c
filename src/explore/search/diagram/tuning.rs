//! The diagram of all that one start reaches, in an order of the species that is tuned on the way.
//!
//! The work can differ a thousandfold between two orders that look alike. So saturation is paused
//! whenever its work has doubled, and other orders are tried on a pilot: the same rules, with fewer
//! animals. It begins again if one of them is clearly better, and else goes on from its caches.

use fastrand::Rng;
use itertools::Itertools;

use super::edge::{Edge, Plain, Valued};
use super::meter::{Halt, Meter, Metered};
use super::nodes::Level;
use super::order::Order;
use super::saturation::{self, LevelRules};
use crate::explore::plan::diagram::Tuning;
use crate::puzzle::Rule;

/// Diagrams in one order, with the rules laid out for it.
pub struct Diagrams<E> {
    pub order: Order,
    pub levels: Vec<Level<E>>,
    pub rules: Vec<LevelRules<E>>,
}

impl<E: Edge> Diagrams<E> {
    pub fn new(
        meter: &mut Meter,
        rules: &[Rule],
        order: &Order,
        has_depths: bool,
    ) -> Metered<Self> {
        Ok(Self {
            order: order.clone(),
            levels: Level::none(order.len()),
            rules: saturation::relation(meter, rules, order, has_depths)?,
        })
    }

    /// All that a forest reaches. `on_level` is as for [`saturation::from_forest`].
    pub fn reach(
        &mut self,
        meter: &mut Meter,
        start: &[u64],
        on_level: impl FnMut(usize, E),
    ) -> Metered<E> {
        let counts = self.order.arrange(start).collect_vec();
        saturation::from_forest(&mut self.levels, &mut self.rules, meter, &counts, on_level)
    }
}

/// What is to be reached.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub rules: &'a [Rule],
    pub start: &'a [u64],
    pub has_depths: bool,
}

impl Reach<'_> {
    /// Makes the diagram. It begins with the order `first`, if one is given. At each pause,
    /// `on_pause` is shown the lowest levels, their rules, and a set there that is reached.
    pub fn run<E: Edge>(
        self,
        meter: &mut Meter,
        first: Option<Order>,
        mut on_pause: impl FnMut(&mut Meter, &[Level<E>], &[LevelRules<E>], E) -> Metered<()>,
    ) -> Metered<(Diagrams<E>, E)> {
        let held = meter.bytes();
        let mut tuner = Tuner::new(meter, self, first)?;
        let mut diagrams = Diagrams::new(meter, self.rules, &tuner.best, self.has_depths)?;
        let mut budget = Tuning::FIRST_BUDGET;
        loop {
            let mut so_far = None;
            let note = |top, set| so_far = Some((top, set));
            let reached = meter.within(budget, |meter| diagrams.reach(meter, self.start, note))?;
            if let Some(reached) = reached {
                return Ok((diagrams, reached));
            }
            if let Some((top, set)) = so_far {
                on_pause(meter, &diagrams.levels[top..], &diagrams.rules[top..], set)?;
            }
            let has_better = tuner.finds_better(meter, &diagrams.order, budget)?;
            if let Some(budget) = Tuning::budget_to_judge(budget)
                && tuner.is_hopeless(meter, budget)?
            {
                return Err(Halt::TooLarge);
            }
            if has_better {
                drop(diagrams);
                meter.release_to(held);
                diagrams = Diagrams::new(meter, self.rules, &tuner.best, self.has_depths)?;
            }
            budget = budget.saturating_mul(2);
        }
    }
}

/// What an order takes on a pilot.
#[derive(Clone, Copy)]
struct Trial {
    work: u64,
    bytes: u64,
}

/// Seeks a good order by hill climbing on pilots, which grow as it is given more work.
struct Tuner<'a> {
    whole: Reach<'a>,
    /// The largest count of the start, and of the pilot.
    largest: u64,
    scale: u64,
    candidates: Vec<Order>,
    best: Order,
    /// Nothing until some order has finished the pilot.
    best_trial: Option<Trial>,
    /// The work for the next pause.
    budget: u64,
    random: Rng,
}

impl<'a> Tuner<'a> {
    fn new(meter: &mut Meter, whole: Reach<'a>, first: Option<Order>) -> Metered<Self> {
        let mut candidates = Order::candidates(meter, whole.rules, whole.start.len())?;
        candidates.splice(0..0, first);
        let largest = whole.start.iter().copied().fold(1, u64::max);
        Ok(Self {
            whole,
            largest,
            scale: Tuning::first_scale(largest),
            best: candidates[0].clone(),
            candidates,
            best_trial: None,
            budget: Tuning::FIRST_TUNING,
            random: Rng::with_seed(1),
        })
    }

    /// The start, shrunk until its largest count is `scale`. No count gets too small for a rule.
    fn pilot(&self, scale: u64) -> Vec<u64> {
        let start = self.whole.start;
        let mut pilot =
            start.iter().map(|count| (count * scale).div_ceil(self.largest)).collect_vec();
        for &(species, need) in self.whole.rules.iter().flat_map(Rule::takes) {
            pilot[species] = pilot[species].max(need.min(start[species]));
        }
        pilot
    }

    /// Runs a pilot, unless that takes more work than `budget`.
    fn trial(
        &self,
        meter: &mut Meter,
        order: &Order,
        scale: u64,
        budget: u64,
    ) -> Metered<Option<Trial>> {
        let Reach { rules, has_depths, .. } = self.whole;
        let before = Trial { work: meter.work(), bytes: meter.bytes() };
        let finished = meter.within(budget, |meter| {
            let pilot = self.pilot(scale);
            if has_depths {
                Diagrams::<Valued>::new(meter, rules, order, true)?.reach(
                    meter,
                    &pilot,
                    |_, _| (),
                )?;
            } else {
                Diagrams::<Plain>::new(meter, rules, order, false)?.reach(
                    meter,
                    &pilot,
                    |_, _| (),
                )?;
            }
            Ok(())
        })?;
        let trial = Trial { work: meter.work() - before.work, bytes: meter.bytes() - before.bytes };
        meter.release_to(before.bytes);
        Ok(finished.map(|()| trial))
    }

    /// Makes an order the best, if it is no worse than the best and takes no more than `budget`.
    fn offer(&mut self, meter: &mut Meter, order: Order, budget: u64) -> Metered<()> {
        let budget = self.best_trial.map_or(budget, |best| best.work);
        if let Some(trial) = self.trial(meter, &order, self.scale, budget)? {
            self.best = order;
            self.best_trial = Some(trial);
        }
        Ok(())
    }

    /// Tunes for a while, and says whether the best order is now clearly better than `current`,
    /// which has just had so much `work`.
    fn finds_better(&mut self, meter: &mut Meter, current: &Order, work: u64) -> Metered<bool> {
        let budget = self.budget;
        let deadline = meter.work() + budget;
        if self.best_trial.is_none() {
            self.try_candidates(meter, current, budget)?;
        }
        let mut is_better = self.best_trial.is_some() && self.scale == self.largest;
        if self.best_trial.is_some() && !is_better {
            self.grow_pilot(meter, budget)?;
            while meter.work() < deadline {
                let varied = self.best.varied(&mut self.random);
                self.offer(meter, varied, budget)?;
            }
            is_better = self.beats(meter, current)?;
        }
        self.budget = Tuning::next_budget(budget, work, is_better || self.best_trial.is_none());
        Ok(is_better && self.best != *current)
    }

    /// Shares a budget among the candidates. If none finishes, the last two make way for new ones.
    fn try_candidates(&mut self, meter: &mut Meter, current: &Order, budget: u64) -> Metered<()> {
        let share = budget / self.candidates.len() as u64;
        for order in self.candidates.clone() {
            // Where the start cannot be shrunk, the current order is being tried already.
            if self.scale < self.largest || order != *current {
                self.offer(meter, order, share)?;
            }
        }
        if self.best_trial.is_none() && budget >= Tuning::LEAST_BUDGET_FOR_CHANCE {
            let Reach { rules, start, .. } = self.whole;
            self.candidates.truncate(Tuning::KEPT_CANDIDATES);
            self.candidates.extend(Order::by_chance(meter, rules, start.len(), &mut self.random)?);
        }
        Ok(())
    }

    /// A larger pilot tells orders apart better. It is taken while a budget pays for many trials.
    fn grow_pilot(&mut self, meter: &mut Meter, budget: u64) -> Metered<()> {
        let each = budget / Tuning::TRIALS_PER_PAUSE;
        let before = self.scale;
        while let Some(scale) = Tuning::next_scale(self.scale, self.largest)
            && self.best_trial.is_some_and(|best| best.work < each / 2)
            && let Some(trial) = self.trial(meter, &self.best, scale, 2 * each)?
        {
            self.scale = scale;
            self.best_trial = Some(trial);
        }
        if self.scale > before {
            for order in self.candidates.clone().into_iter().chain([self.best.reversed()]) {
                self.offer(meter, order, each)?;
            }
        }
        Ok(())
    }

    fn beats(&self, meter: &mut Meter, current: &Order) -> Metered<bool> {
        let Some(best) = self.best_trial.filter(|_| self.best != *current) else {
            return Ok(false);
        };
        Ok(self.trial(meter, current, self.scale, Tuning::clearly_more(best.work))?.is_none())
    }

    /// Whether the growth of pilots, which double for as long as a budget lasts, says that the
    /// whole is far too large.
    fn is_hopeless(&self, meter: &mut Meter, budget: u64) -> Metered<bool> {
        let deadline = meter.work() + budget;
        let mut sizes = Vec::new();
        for scale in Tuning::scales_to_judge_by(self.largest) {
            let left = deadline.saturating_sub(meter.work());
            let Some(trial) = self.trial(meter, &self.best, scale, left)? else { break };
            sizes.push((scale, trial.bytes));
        }
        let judge =
            |&last: &_| Tuning::is_hopeless(last, self.largest, meter.limit(), meter.work());
        Ok(sizes.last_chunk().is_some_and(judge))
    }
}
