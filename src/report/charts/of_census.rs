//! The charts of a report: classes by population, and histograms of `steps` and `best` by class.

use itertools::Itertools;

use super::{Chart, Frame, Groups, PALETTE, Panel, Patch, Triangle};
use crate::census::{Census, Distribution, Tally};
use crate::explore::Sweep;

const MOST_BARS: u64 = 120;

/// How many values share a bar. Multiples of 6 keep small periods from showing as noise.
fn bar_width(last: u64) -> u64 {
    match (last + 1).div_ceil(MOST_BARS) {
        1 => 1,
        width => width.next_multiple_of(6),
    }
}

/// Where a bin lies across, with a gap beside it if the bars are few.
fn bar_ends(bin: u64, width: u64, last: u64) -> (f64, f64) {
    let half = if last < 40 { 0.42 } else { 0.5 };
    ((bin * width) as f64 - half, (bin * width + width - 1).min(last) as f64 + half)
}

/// The charts of a report, in the order of its files.
pub fn of_report(sweep: &Sweep, census: &Census, triangle: &Triangle) -> [Chart; 4] {
    let tally = &census.tally;
    let name = sweep.puzzle.name();
    let groups = Groups::new(&census.classes, tally);
    let overall = tally.overall();
    let all = format!("{name}, every forest up to N = {}", sweep.max);
    let settling = if overall.settles == overall.forests() {
        all.clone()
    } else {
        format!("{all} that is known to settle")
    };
    let chart = |title: &str, subtitle: &String, panels| {
        Chart::new(title.into(), subtitle.clone(), groups.legend(), panels)
    };
    [
        chart(
            "Class distribution",
            &all,
            vec![shares(&groups, tally, sweep.max), totals(&groups, tally)],
        ),
        chart(
            "Steps of a strategy, by class",
            &settling,
            histograms(&groups, &tally.steps, "steps"),
        ),
        chart(
            "Survivors, by class",
            &settling,
            histograms(&groups, &tally.best, "survivors (best)"),
        ),
        triangle.chart(sweep, &groups),
    ]
}

fn shares(groups: &Groups, tally: &Tally, max: u64) -> Panel {
    let width = bar_width(max);
    let entries = tally
        .layers
        .iter()
        .map(|(population, class, found)| (*population, *class, found.forests()));
    let mut patches = Vec::new();
    for (bin, stack) in &groups.binned(width, entries).into_iter().chunk_by(|((bin, _), _)| *bin) {
        let stack = stack.collect_vec();
        let all: u128 = stack.iter().map(|(_, forests)| forests).sum();
        let (left, right) = bar_ends(bin, width, max);
        let mut below = 0;
        for ((_, group), forests) in stack {
            let percent = |forests| 100.0 * forests as f64 / all as f64;
            patches.push(Patch(
                [(left, percent(below)), (right, percent(below + forests))],
                PALETTE[group],
            ));
            below += forests;
        }
    }
    let frame = Frame::Numbers {
        across: "population N".into(),
        last: max,
        up: "share of forests (%)".into(),
        top: 100.0,
    };
    Panel { title: "Share by population".into(), frame, patches }
}

fn totals(groups: &Groups, tally: &Tally) -> Panel {
    let totals =
        groups.binned(1, tally.classes.iter().map(|(&class, found)| (0, class, found.forests())));
    let bars = totals
        .into_iter()
        .map(|((_, group), forests)| (groups.names[group].clone(), forests, PALETTE[group]));
    Panel::bars("Totals", "forests", bars.collect())
}

/// A panel for each group, all to one scale: symmetric classes would hide each other as lines.
fn histograms(groups: &Groups, distribution: &Distribution, across: &str) -> Vec<Panel> {
    let last = distribution.iter().map(|(_, value, _)| value).max().unwrap_or(0);
    let width = bar_width(last);
    let bins = groups
        .binned(width, distribution.iter().map(|(class, value, forests)| (value, class, forests)));
    let height =
        |bin: u64, forests: u128| forests as f64 / width.min(last + 1 - bin * width) as f64;
    let top =
        bins.iter().map(|(&(bin, _), &forests)| height(bin, forests)).fold(0.0, f64::max) * 1.04;
    let up = if width == 1 { "forests" } else { "forests per value" };
    let panel = |(group, name): (usize, &String)| {
        let own =
            bins.iter().filter(|((_, owner), _)| *owner == group).map(|(&(bin, _), &forests)| {
                let (left, right) = bar_ends(bin, width, last);
                Patch([(left, 0.0), (right, height(bin, forests))], PALETTE[group])
            });
        let frame = Frame::Numbers { across: across.into(), last, up: up.into(), top };
        Panel { title: name.clone(), frame, patches: own.collect() }
    };
    groups.names.iter().enumerate().map(panel).collect()
}
