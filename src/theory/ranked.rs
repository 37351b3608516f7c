//! Guessing by orbits, where all species are interchangeable. The table has the representatives, whose
//! counts ascend. So a formula for them speaks of `smallest(i)` and `largest(i)`, and holds for
//! their orbits.

use super::cases::FormulaWriter;
use super::fit::{self, Table};
use super::objective::Objective;
use crate::error::Result;
use crate::explore::{
    OrbitNumbering, OrbitPlan, OrbitReader, Query, Representatives, Sweep, Symmetry,
};
use crate::expr::{Input, Machine};
use crate::puzzle::Puzzle;
use crate::settings;

/// Whether the species are all interchangeable, and few enough. The rest of this file needs that.
pub fn has_ranks(puzzle: &Puzzle) -> bool {
    (3..=OrbitPlan::MOST_SPECIES).contains(&puzzle.species().len())
        && puzzle.interchangeable().len() == 1
}

/// The plan for a table, if it is to go by orbits.
pub fn plan<'a>(sweep: &'a Sweep, objective: Objective) -> Option<OrbitPlan<'a>> {
    let query = Query::of_measures([objective.measure()], sweep.puzzle.species().len());
    let (plan, ()) = OrbitPlan::new(sweep, &|_, _| true, |_| Ok((query, ()))).ok()?;
    Some(plan)
}

pub fn orbits_up_to(puzzle: &Puzzle, max: u64) -> f64 {
    OrbitNumbering::layer_sizes(&Symmetry::new(puzzle, &|_, _| true), max).iter().sum()
}

/// The largest bound, up to `most`, that has no more than so many orbits and can be planned.
pub fn bound_for(puzzle: &Puzzle, orbits: f64, most: u64) -> u64 {
    let species = puzzle.species().len();
    settings::largest(most.min(OrbitNumbering::largest_bound(species)), |max| {
        let is_counted = crate::space::forests_up_to(species, max) <= OrbitPlan::MOST_FORESTS;
        is_counted && orbits_up_to(puzzle, max) <= orbits
    })
}

pub fn writer(puzzle: &Puzzle) -> FormulaWriter {
    let species = puzzle.species().len();
    let name = |rank| match species - rank {
        from_top if from_top <= rank + 1 => format!("largest({from_top})"),
        _ => format!("smallest({})", rank + 1),
    };
    FormulaWriter { names: (0..species).map(name).collect(), prefers_population: true }
}

/// Lists each representative of known fate with its cost, in order.
pub fn table(plan: &OrbitPlan, objective: Objective) -> Result<Table> {
    let lister = |_| Lister { objective, table: Table::new() };
    let mut listers: Vec<_> = (0..rayon::current_num_threads()).map(lister).collect();
    plan.run_for(&mut listers, |_, _| Ok(()))?;
    let mut table: Table = listers.into_iter().flat_map(|lister| lister.table).collect();
    table.sort_unstable();
    Ok(table)
}

struct Lister {
    objective: Objective,
    table: Table,
}

impl OrbitReader for Lister {
    fn read(&mut self, orbits: &Representatives, results: &Machine) {
        for lane in 0..orbits.len() {
            let forest = orbits.forest(lane);
            let cost = match results.column(0).get(lane) {
                Input::UNKNOWN => continue,
                Input::NEVER => fit::NEVER,
                value => self.objective.cost(&forest, value as u64),
            };
            self.table.push((forest, cost));
        }
    }
}
