//! A survey's table, chart and page.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::html;

use super::SurveyRow;
use super::store::{CHART, PAGE, Store, TABLE};
use crate::error::Result;
use crate::report::charts::{Chart, PALETTE, Panel};
use crate::report::{csv_bytes, page};
use crate::text::with_commas;

const ALL_SETTLE: &str = "all settle";
const SOME_NEVER: &str = "some never settle";
const SOME_UNKNOWN: &str = "some unknown";
const FATES: [&str; 3] = [ALL_SETTLE, SOME_NEVER, SOME_UNKNOWN];
const MOST_BARS: usize = 12;
/// The page lists so many puzzles; the table has them all.
const MOST_ROWS: usize = 500;
const SHOWN: [&str; 9] = [
    "puzzle",
    "rules",
    "class_group",
    "stable_families",
    "steps_mean",
    "best_mean",
    "verdict",
    "formula_verdict",
    "error",
];

pub fn write(store: &Store, rows: &[SurveyRow], max: u64) -> Result<()> {
    let header = rows
        .first()
        .unwrap_or(&SurveyRow::default())
        .cells()
        .into_iter()
        .map(|(name, _)| name)
        .collect_vec();
    let cells = rows.iter().map(|row| row.cells().into_iter().map(|(_, text)| text).collect());
    let chart = chart(rows, max);
    let png = chart.png()?;
    store.write(CHART, &png)?;
    store.write(PAGE, page(rows, max, &chart, &png).as_bytes())?;
    store.write(TABLE, &csv_bytes([header].into_iter().chain(cells)))
}

/// Makes a bar for each answer that is given or `possible`, the commonest first.
fn commonest<'r>(
    title: &str,
    colour: usize,
    possible: &[&'r str],
    answers: impl Iterator<Item = &'r str>,
) -> Panel {
    let mut counts = answers.counts();
    possible.iter().for_each(|answer| *counts.entry(answer).or_default() += 0);
    let mut bars = counts
        .into_iter()
        .sorted_unstable_by_key(|&(answer, count)| (Reverse(count), answer))
        .collect_vec();
    if bars.len() > MOST_BARS {
        let rest = bars.drain(MOST_BARS - 1..).map(|(_, count)| count).sum();
        bars.push(("others", rest));
    }
    Panel::bars(
        title,
        "puzzles",
        bars.into_iter()
            .map(|(answer, count)| (answer.into(), count as u128, PALETTE[colour]))
            .collect(),
    )
}

fn chart(rows: &[SurveyRow], max: u64) -> Chart {
    let done = || rows.iter().filter(|row| row.error.is_empty());
    let fate = |row: &SurveyRow| {
        if !row.error.is_empty() {
            "error"
        } else if row.unknown_share > Some(0.0) {
            SOME_UNKNOWN
        } else if row.never_share > Some(0.0) {
            SOME_NEVER
        } else {
            ALL_SETTLE
        }
    };
    let tenths = done()
        .filter_map(|row| row.best_mean)
        .counts_by(|mean| ((10.0 * mean / max.max(1) as f64) as usize).min(9));
    let bar = |tenth: usize| {
        (
            format!("{}–{}%", 10 * tenth, 10 * tenth + 10),
            tenths.get(&tenth).map_or(0, |&n| n as u128),
            PALETTE[1],
        )
    };
    let mut panels = vec![
        commonest("Class group", 0, &[], done().map(|row| row.class_group.as_str())),
        Panel::bars("Mean best, as % of the bound", "puzzles", (0..10).map(bar).collect()),
        commonest("Fates of the forests", 2, &FATES, rows.iter().map(fate)),
    ];
    let verdicts =
        done().filter_map(|row| row.verdict).map(|verdict| verdict.to_string()).collect_vec();
    panels.push(if done().any(|row| !row.formula_verdict.is_empty()) {
        commonest(
            "Guessed formulas",
            3,
            &["proved", "checked", "none"],
            done().map(|row| row.formula_verdict.as_str()),
        )
    } else {
        commonest(
            "Claims",
            3,
            &["holds", "fails", "incomplete"],
            verdicts.iter().map(String::as_str),
        )
    });
    Chart::new(
        format!("A survey of {} puzzles", with_commas(rows.len())),
        format!("every forest up to N = {max}"),
        Vec::new(),
        panels,
    )
}

fn page(rows: &[SurveyRow], max: u64, chart: &Chart, png: &[u8]) -> String {
    let has_sizes = !rows.iter().filter_map(|row| row.species).all_equal();
    let fields = SurveyRow::default().cells();
    let is_shown = |name: &str| {
        let is_parameter = fields.iter().all(|(own, _)| own != name);
        SHOWN.contains(&name) || is_parameter || name == "species" && has_sizes
    };
    let listed = rows.iter().take(MOST_ROWS).map(SurveyRow::cells).collect_vec();
    let names = listed.first().into_iter().flatten().map(|(name, _)| name).collect_vec();
    let is_used = |column: usize| listed.iter().any(|cells| !cells[column].1.is_empty());
    let columns = (0..names.len()).filter(|&at| is_shown(names[at]) && is_used(at)).collect_vec();
    let rounded = |(name, text): &(String, String)| match text.parse::<f64>() {
        Ok(mean) if name.ends_with("_mean") => format!("{mean:.2}"),
        _ => text.clone(),
    };
    let errors = rows.iter().filter(|row| !row.error.is_empty()).count();
    let body = html! {
        p {
            "Every forest up to N = " (max) ". " a href=(TABLE) { (TABLE) } " has every puzzle and every column."
            @if errors > 0 { " " strong.fails { (errors) " of the puzzles ended in an error." } }
        }
        (page::picture(chart, png))
        h2 { @if rows.len() > MOST_ROWS { "The first " (MOST_ROWS) " puzzles" } @else { "The puzzles" } }
        div { table {
            tr { @for &column in &columns { th { (names[column].replace('_', " ")) } } }
            @for cells in &listed { tr { @for &column in &columns { td { (rounded(&cells[column])) } } } }
        } }
    };
    page::document(chart.title(), &body)
}
