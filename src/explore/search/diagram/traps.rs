//! Traps by decision diagrams.
//!
//! No forest of a trap can reach an exit: a stable forest, or one with a move that can never be
//! undone. The forests that saturation backwards from the exits does not come to are lost, and there
//! is a trap just if some forest is lost. A lost forest lies in a trap if all that it reaches can
//! reach it again (after Xie and Beerel, 1999). So the nearest are tried in turn.

use itertools::Itertools;

use super::edge::{Edge, Plain};
use super::extremes::{Least, Rank};
use super::meter::{Halt, Meter, Metered};
use super::nodes::{Level, compact, copy, union};
use super::order::Order;
use super::reached::{Reached, none_applies};
use super::saturation::{LevelRules, relation, within};
use super::select::by_membership;
use super::stack;
use super::tuning::Diagrams;
use crate::error::Result;
use crate::explore::plan::diagram::{TrapBudget, cost};
use crate::explore::search::findings::Trap;
use crate::explore::search::job::Job;
use crate::forest::Forest;
use crate::puzzle::{Puzzle, Rule};

/// Looks for a trap, and for a way into one, as far as the budget goes.
pub fn trap(job: Job, budget: TrapBudget) -> Result<Trap> {
    let mut found = Trap::Unknown;
    stack::run(job, |meter| {
        meter.within(budget.all, |meter| look(job, meter, budget, &mut found))
    })?;
    Ok(found)
}

/// Keeps `found` up to date, since the work may stop at any time.
fn look(job: Job, meter: &mut Meter, budget: TrapBudget, found: &mut Trap) -> Metered<()> {
    let plain = Reached::without_depths(job, meter)?;
    let is_trapped = meter.within(TrapBudget::for_way_back(meter.work()), |meter| {
        let mut sets = Sets::new(job, meter, &plain)?;
        Ok(sets.leaving(job, meter, &plain)? != sets.all)
    })?;
    if !is_trapped.ok_or(Halt::OverBudget)? {
        *found = Trap::Absent;
        return Ok(());
    }
    *found = Trap::Present;
    let order = plain.order.clone();
    drop(plain);
    meter.release_to(0);
    let way = meter.within(budget.for_way_in(meter.work()), |meter| way_in(job, meter, order))?;
    *found = way.unwrap_or(Trap::Present);
    Ok(())
}

/// The smallest of the nearest forests in a trap, with a shortest way there. There is a trap.
fn way_in(job: Job, meter: &mut Meter, order: Order) -> Metered<Trap> {
    let deep = Reached::with_depths(job, meter, order)?;
    let mut sets = Sets::new(job, meter, &deep)?;
    let leaving = sets.leaving(job, meter, &deep)?;
    // The candidates are the forests that may yet lie in a trap, with their depths.
    let (mut levels, all) = compact(&deep.levels, meter, deep.set, meter.bytes())?;
    let mut candidates = by_membership(&mut levels, meter, all, sets.view(leaving), false)?;
    // Only lost forests matter from here on.
    sets.all = copy(&levels, &mut sets.diagrams.levels, meter, candidates)?;
    loop {
        let nearest = nearest(meter, &levels, candidates, &deep.order)?;
        let onward = sets.diagrams.reach(meter, &nearest, |_, _| ())?;
        let alone = sets.only(meter, &nearest)?;
        let returning = sets.reaching(meter, alone)?;
        if union(&mut sets.diagrams.levels, meter, onward, returning)? == returning {
            let way = deep.way_to(job, meter, None, &nearest)?;
            return Ok(way.map_or(Trap::Present, |way| Trap::Reached(nearest, way)));
        }
        // No move leaves a trap, so none has a forest that reaches this one, or that enters `onward`.
        let entering = sets.reaching(meter, onward)?;
        let inside = by_membership(&mut levels, meter, candidates, sets.view(onward), true)?;
        let apart = by_membership(&mut levels, meter, candidates, sets.view(entering), false)?;
        let either = union(&mut levels, meter, inside, apart)?;
        candidates = by_membership(&mut levels, meter, either, sets.view(returning), false)?;
    }
}

fn nearest<E: Edge>(
    meter: &mut Meter,
    levels: &[Level<E>],
    set: E,
    order: &Order,
) -> Metered<Forest> {
    let held = meter.bytes();
    let (levels, set) = compact(levels, meter, set, held)?;
    let nearest = Least::new(&levels, set, order, Rank::NearestThenFewest).first(meter);
    meter.release_to(held);
    nearest
}

/// Plain sets among the forests that are reached, with the rules both ways.
struct Sets {
    diagrams: Diagrams<Plain>,
    backwards: Vec<LevelRules<Plain>>,
    /// The set that ways back stay in.
    all: Plain,
}

impl Sets {
    fn new<E: Edge>(job: Job, meter: &mut Meter, reached: &Reached<E>) -> Metered<Self> {
        let rules = job.puzzle.rules();
        let reversed = rules.iter().map(Rule::reversed).collect_vec();
        let mut diagrams = Diagrams::new(meter, rules, &reached.order, false)?;
        let all = copy(&reached.levels, &mut diagrams.levels, meter, reached.set)?;
        Ok(Self { diagrams, backwards: relation(meter, &reversed, &reached.order, false)?, all })
    }

    fn view(&self, set: Plain) -> (&[Level<Plain>], Plain) {
        (&self.diagrams.levels, set)
    }

    /// The set of one forest, which is all that it reaches with no rules.
    fn only(&mut self, meter: &mut Meter, forest: &Forest) -> Metered<Plain> {
        let mut idle = Diagrams::<Plain>::new(meter, &[], &self.diagrams.order, false)?;
        let set = idle.reach(meter, forest, |_, _| ())?;
        copy(&idle.levels, &mut self.diagrams.levels, meter, set)
    }

    /// The forests that can reach a set.
    fn reaching(&mut self, meter: &mut Meter, set: Plain) -> Metered<Plain> {
        within(&mut self.diagrams.levels, &mut self.backwards, meter, set, self.all)
    }

    /// The forests that can reach an exit.
    fn leaving<E: Edge>(
        &mut self,
        job: Job,
        meter: &mut Meter,
        reached: &Reached<E>,
    ) -> Metered<Plain> {
        let rules = job.puzzle.rules();
        let own = &mut self.diagrams.levels;
        let (levels, stable) = reached.select(meter, &none_applies(rules))?;
        let stable = copy(&levels, own, meter, stable)?;
        let one_way = irreversible(meter, job.puzzle)?;
        let (levels, reversible) = reached.select(meter, &none_applies(one_way))?;
        let irreversible = by_membership(own, meter, self.all, (&levels, reversible), false)?;
        let exits = union(own, meter, stable, irreversible)?;
        self.reaching(meter, exits)
    }
}

/// Some of the rules that lie on no cycle of moves. Round a cycle, each count and the population
/// fall if they rise. So where one can only fall or only rise, the rules that change it are out.
fn irreversible<'p>(meter: &mut Meter, puzzle: &'p Puzzle) -> Metered<Vec<&'p Rule>> {
    let population = puzzle.species().len();
    let changes = |rule: &'p Rule| {
        let growth = Some((population, rule.growth())).filter(|&(_, growth)| growth != 0);
        rule.changes().iter().copied().chain(growth)
    };
    let mut left = puzzle.rules().iter().collect_vec();
    let mut found = Vec::new();
    loop {
        meter.spend(population + cost::LOOKUP * left.len())?;
        let mut can_go = vec![[false; 2]; population + 1];
        for (sum, change) in left.iter().flat_map(|rule| changes(rule)) {
            can_go[sum][usize::from(change > 0)] = true;
        }
        let known = found.len();
        found.extend(
            left.extract_if(.., |rule| changes(rule).any(|(sum, _)| can_go[sum] != [true; 2])),
        );
        if found.len() == known {
            return Ok(found);
        }
    }
}
