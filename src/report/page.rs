//! Self-contained HTML pages. maud escapes every piece of text that goes into them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Summary;
use super::charts::Chart;
use crate::census::{Census, Statistics};
use crate::claims::{Check, Proof, ProofVerdict, Verdict};
use crate::puzzle::Puzzle;
use crate::text::with_commas;

/// A longer list is left to the CSV and JSON files.
const MOST_ROWS: usize = 60;

const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
div { overflow-x: auto } table { border-collapse: collapse; width: 100%; font-size: 15px }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem; border-bottom: 1px solid #ddd }
.numbers td + td, .numbers th + th, .number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.holds { color: #00694e } .fails { color: #b33c00 } .incomplete { color: #7a5c00 }
img { max-width: 100% } pre { background: #f5f5f5; padding: .8rem; overflow-x: auto } ul { margin: .3rem 0 }
";

pub fn document(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string() + "\n"
}

pub fn picture(chart: &Chart, png: &[u8]) -> Markup {
    html! { p { img alt=(chart.title()) src={ "data:image/png;base64," (STANDARD.encode(png)) }; } }
}

/// A table whose first column is text and whose others are numbers.
fn numbers(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Markup {
    let readable = |cell: &str| cell.parse::<u128>().map_or_else(|_| cell.to_owned(), with_commas);
    html! {
        div { table.numbers {
            tr { @for name in header { th { (name.replace('_', " ")) } } }
            @for row in rows.take(MOST_ROWS) {
                tr { td { (row[0]) } @for cell in &row[1..] { td { (readable(cell)) } } }
            }
        } }
    }
}

/// The style of the verdict of a check that is most like this one.
fn colour(proof: &Proof) -> Verdict {
    match proof.verdict {
        ProofVerdict::Proved => Verdict::Holds,
        ProofVerdict::Refuted => Verdict::Fails,
        ProofVerdict::Undecided => Verdict::Incomplete,
    }
}

fn proof_notes(proof: &Proof) -> Markup {
    let reason = (proof.verdict != ProofVerdict::Proved).then(|| proof.summary());
    let lines: Vec<String> = reason.into_iter().chain(proof.explanation()).collect();
    html! { @if !lines.is_empty() { ul { @for line in lines { li { (line) } } } } }
}

fn verdicts(checks: &[Check]) -> Markup {
    let has_proofs = checks.iter().any(|check| check.proof.is_some());
    html! {
        div { table {
            tr { th { "claim" } th { "verdict" } @if has_proofs { th { "for every N" } } th.number { "checked" } th.number { "failures" } th { "statement" } }
            @for check in checks {
                tr {
                    td { (check.name) }
                    td class=(check.verdict) { strong { (check.verdict) } }
                    @if let Some(proof) = &check.proof { td class=(colour(proof)) { strong { (proof.verdict) } } }
                    td.number { (with_commas(check.checked)) " " (check.unit) br; (check.how()) }
                    td.number { (with_commas(check.failures)) }
                    td {
                        code { (check.claim) }
                        @if check.failures > 0 { ul { @for line in check.explanation() { li { (line) } } } }
                        @if let Some(proof) = &check.proof { (proof_notes(proof)) }
                    }
                }
            }
        } }
    }
}

pub fn report<'c>(
    puzzle: &Puzzle,
    census: &Census,
    summary: &Summary,
    charts: impl Iterator<Item = (&'c Chart, &'c Vec<u8>)>,
) -> String {
    let classes = census.tally.classes.iter().map(|(&class, statistics)| {
        [census.classes.label(class as u64)].into_iter().chain(statistics.cells()).collect()
    });
    let totals = summary.totals;
    let body = html! {
        p {
            (with_commas(totals.forests)) " forests, " (with_commas(totals.moves)) " moves, "
            (with_commas(totals.stable)) " stable."
            @if summary.never > 0 { " " (with_commas(summary.never)) " forests never settle." }
            @if let Some(warning) = summary.traps.warning() { " " strong.fails { "Traps:" } " " (warning) "." }
            @if summary.unknown > 0 {
                " " strong.incomplete { "Incomplete:" } " moves from " (with_commas(summary.unknown))
                " forests lead past the bound, so their fate is unknown."
            }
        }
        h2 { "Verdicts" }
        (verdicts(&summary.claims))
        h2 { "Charts" }
        @for (chart, png) in charts { (picture(chart, png)) }
        h2 { "Classes" }
        @if !summary.class_invariants.is_empty() {
            p { "A label is c, then the values of these invariants, joined by _:" }
            ul { @for invariant in summary.class_invariants.iter().take(MOST_ROWS) { li { code { (invariant) } } } }
        }
        @if summary.classes_merged { p { "There are too many classes to list, so * stands for any value." } }
        (numbers(&[&["class"][..], &Statistics::COLUMNS].concat(), classes))
        @if census.tally.classes.len() > MOST_ROWS {
            p { "These are the first " (MOST_ROWS) " of " (with_commas(census.tally.classes.len())) " classes; classes.csv has them all." }
        }
        h2 { "Files" }
        p {
            @for (at, file) in summary.files.iter().skip(1).enumerate() { @if at > 0 { ", " } a href=(file) { (file) } }
            ". forests.csv lists every forest up to N = " (summary.table_max) "."
        }
        h2 { "How it was made" }
        pre { (summary.command) }
        @for parameter in puzzle.parameters() {
            p { "Here " code { (parameter.name) } " is " (parameter.value) "." }
        }
        pre { @if puzzle.start().is_some() { (summary.rules.join("\n")) } @else { (puzzle.source()) } }
    };
    document(&format!("{}: every forest up to N = {}", summary.puzzle, summary.max), &body)
}
