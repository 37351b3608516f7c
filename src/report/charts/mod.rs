//! Charts. This file and its helpers say what is drawn; [`draw`] alone talks to plotters.

mod dither;
mod draw;
mod triangle;

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::style::RGBColor;

pub use triangle::Triangle;

use super::census::Census;
use super::distribution::Distribution;
use super::tally::Tally;
use crate::explore::Sweep;
use crate::puzzle::ClassNumbers;

/// Okabe and Ito's colours, then some of Paul Tol's: both are made to be told apart by everyone.
#[rustfmt::skip]
pub const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167),
    RGBColor(86, 180, 233), RGBColor(213, 94, 0), RGBColor(240, 228, 66), RGBColor(51, 34, 136),
    RGBColor(136, 34, 85), RGBColor(153, 153, 51), RGBColor(17, 119, 51), RGBColor(136, 136, 136),
];

const MOST_BARS: u64 = 120;

pub struct Chart {
    title: String,
    subtitle: String,
    legend: Vec<(String, RGBColor)>,
    panels: Vec<Panel>,
}

pub struct Panel {
    title: String,
    frame: Frame,
    patches: Vec<Patch>,
}

pub enum Frame {
    /// Whole numbers from 0 to `last` across, and an amount up to `top`.
    Numbers { across: String, last: u64, up: String, top: f64 },
    /// One bar for each name, lying on its side, with amounts up to `top`.
    Names { names: Vec<String>, amount: String, top: f64 },
    /// A unit triangle with text at its left, right and top corners.
    Triangle([String; 3]),
}

/// A filled rectangle between two corners, in the panel's own units.
pub struct Patch([(f64, f64); 2], RGBColor);

impl Chart {
    pub fn new(
        title: String,
        subtitle: String,
        legend: Vec<(String, RGBColor)>,
        panels: Vec<Panel>,
    ) -> Self {
        Self { title, subtitle, legend, panels }
    }

    pub fn title(&self) -> &str {
        &self.title
    }
}

impl Panel {
    /// A bar for each name, from the top down.
    pub fn bars(title: &str, amount: &str, bars: Vec<(String, u64, RGBColor)>) -> Self {
        let patches = bars.iter().rev().zip(0..).map(|(&(_, amount, colour), place)| {
            Patch(
                [(0.0, f64::from(place) - 0.35), (amount as f64, f64::from(place) + 0.35)],
                colour,
            )
        });
        let top = bars.iter().map(|bar| bar.1).max().unwrap_or(0) as f64;
        let names = bars.iter().rev().map(|bar| bar.0.clone()).collect();
        Self {
            title: title.into(),
            patches: patches.collect(),
            frame: Frame::Names { names, amount: amount.into(), top },
        }
    }
}

/// The classes that have forests, each with a colour; neighbours share one if there are too many.
pub struct Groups {
    names: Vec<String>,
    /// The group of each class, by the class's number.
    of_class: Vec<usize>,
}

impl Groups {
    pub fn new(classes: &ClassNumbers, tally: &Tally) -> Self {
        let present = tally.classes.keys().copied().collect_vec();
        let size = if present.len() <= PALETTE.len() { 1 } else { present.len().div_ceil(8) };
        let mut groups = Self { names: Vec::new(), of_class: vec![0; classes.count() as usize] };
        for (group, members) in present.chunks(size).enumerate() {
            members.iter().for_each(|&class| groups.of_class[class] = group);
            let ends = [members[0], members[members.len() - 1]].into_iter().dedup();
            groups.names.push(ends.map(|class| classes.label(class as u64)).join(" to "));
        }
        groups
    }

    fn legend(&self) -> Vec<(String, RGBColor)> {
        self.names.iter().cloned().zip(PALETTE).collect()
    }

    /// The forests in each bin of values and group.
    fn binned(
        &self,
        width: u64,
        entries: impl Iterator<Item = (u64, usize, u64)>,
    ) -> BTreeMap<(u64, usize), u64> {
        let mut bins = BTreeMap::new();
        for (value, class, forests) in entries {
            *bins.entry((value / width, self.of_class[class])).or_default() += forests;
        }
        bins
    }
}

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
    let (tally, name) = (&census.tally, sweep.puzzle.name());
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
        let all: u64 = stack.iter().map(|(_, forests)| forests).sum();
        let ((left, right), mut below) = (bar_ends(bin, width, max), 0);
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
    let height = |bin: u64, forests: u64| forests as f64 / width.min(last + 1 - bin * width) as f64;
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
