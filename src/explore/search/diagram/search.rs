//! A search by decision diagrams: first the plain set, and then depths if a way is wanted.
//!
//! The set gives the totals, and its stable forests give every measure but `steps`. Depths take a
//! second saturation, unless all moves drop the population alike.

use super::edge::{Edge, Plain};
use super::extremes::{Least, Rank};
use super::meter::{Meter, Metered};
use super::nodes::Level;
use super::reached::{Reached, none_applies, show_progress};
use super::stack;
use crate::error::Result;
use crate::explore::search::findings::Findings;
use crate::explore::search::goal::Goal;
use crate::explore::search::job::Job;
use crate::explore::{Incomplete, Part, Totals};
use crate::measures::{Fate, Measures};

/// Gives nothing if the diagrams outgrow the memory.
pub fn search(job: Job, goal: Option<&Goal>) -> Result<Option<Findings>> {
    let findings = stack::run(job, |meter| explore(job, meter, goal))?;
    if let Some((goal, end)) = goal.zip(findings.as_ref().and_then(|found| found.end.as_ref())) {
        goal.confirm(end)?;
    }
    Ok(findings)
}

fn explore(job: Job, meter: &mut Meter, goal: Option<&Goal>) -> Metered<Findings> {
    let condition = goal.map_or_else(|| none_applies(job.puzzle.rules()), Goal::circuit);
    let plain = Reached::without_depths(job, meter)?;
    let (levels, ends) = plain.select(meter, &condition)?;
    let mut findings = Findings::default();
    if goal.is_none() {
        findings = measure(job, meter, &plain, &levels, ends)?;
    }
    if ends.is_empty() {
        return Ok(findings);
    }
    if let drop @ Some(_) = job.puzzle.equal_drop() {
        // The nearest forests are then those with the most animals.
        let least = Least::new(&levels, ends, &plain.order, Rank::Most);
        return trace(job, meter, &plain, &least, drop, findings);
    }
    let order = plain.order.clone();
    drop(levels);
    drop(plain);
    meter.release_to(0);
    let deep = Reached::with_depths(job, meter, order)?;
    let (levels, ends) = deep.select(meter, &condition)?;
    let rank = if goal.is_some() { Rank::NearestThenFewest } else { Rank::MostThenNearest };
    trace(job, meter, &deep, &Least::new(&levels, ends, &deep.order, rank), None, findings)
}

/// The totals and the measures, given the stable forests. `steps` is left at 0.
fn measure(
    job: Job,
    meter: &mut Meter,
    reached: &Reached<Plain>,
    levels: &[Level<Plain>],
    outcomes: Plain,
) -> Metered<Findings> {
    let all = reached.size_of(job, meter, &reached.levels, reached.set)?;
    show_progress(job, &all);
    let stable = reached.size_of(job, meter, levels, outcomes)?.forests;
    let exact = Totals { forests: all.forests, moves: all.moves, stable };
    let mut findings =
        Findings { totals: exact.capped(), exact_totals: Some(exact), ..Findings::default() };
    if !outcomes.is_empty() {
        let least = |rank| Least::new(levels, outcomes, &reached.order, rank);
        let best = least(Rank::Most);
        findings.fate = Fate::Settles(Measures {
            best: best.population(),
            worst: least(Rank::Fewest).population(),
            steps: 0,
            winners: best.alive(),
            can_survive: least(Rank::Equal).alive(),
        });
    }
    Ok(findings)
}

/// Adds the first of some `ends`, its depth and a way there.
fn trace<E: Edge>(
    job: Job,
    meter: &mut Meter,
    reached: &Reached<E>,
    ends: &Least<E>,
    drop: Option<u64>,
    mut findings: Findings,
) -> Metered<Findings> {
    let end = ends.first(meter)?;
    if let Fate::Settles(measures) = &mut findings.fate {
        measures.steps = reached.depth(job, drop, &end);
    }
    findings.way = reached.way_to(job, meter, drop, &end)?;
    if findings.way.is_none() {
        let limit = meter.limit();
        findings.incomplete =
            Some(Incomplete::MemoryLimit { part: Part::Strategy, limit, may_be_endless: false });
    }
    Ok(Findings { end: Some(end), ..findings })
}
