//! A report's small tables. They are written row by row, since long plays make `steps.csv` large.

use std::io::{self, Write};

use super::census::Census;
use super::csv_failure;
use super::distribution::Distribution;
use super::tally::Statistics;
use crate::text::cell;

/// Writes one table of a census.
pub type Writer = fn(&Census, &mut dyn Write) -> io::Result<()>;

/// The name of each table, and what writes it.
pub const FILES: [(&str, Writer); 4] = [
    ("classes.csv", classes),
    ("steps.csv", |census, out| distribution(census, "steps", &census.tally.steps, out)),
    ("survivors.csv", |census, out| distribution(census, "best", &census.tally.best, out)),
    ("claims.csv", claims),
];

fn table<R: IntoIterator<Item = String>>(
    header: &[&str],
    rows: impl Iterator<Item = R>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    writer.write_record(header).map_err(csv_failure)?;
    for row in rows {
        for text in row {
            writer.write_field(cell(&text).as_bytes()).map_err(csv_failure)?;
        }
        writer.write_record(None::<&[u8]>).map_err(csv_failure)?;
    }
    writer.flush()
}

fn classes(census: &Census, out: &mut dyn Write) -> io::Result<()> {
    let header = [&["population", "class"][..], &Statistics::COLUMNS].concat();
    let rows = census.tally.layers.iter().map(|(population, class, statistics)| {
        let names = [population.to_string(), census.classes.label(*class as u64)];
        names.into_iter().chain(statistics.cells())
    });
    table(&header, rows, out)
}

fn distribution(
    census: &Census,
    measure: &str,
    distribution: &Distribution,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = distribution.iter().map(|(class, value, forests)| {
        [census.classes.label(class as u64), value.to_string(), forests.to_string()]
    });
    table(&["class", measure, "forests"], rows, out)
}

fn claims(census: &Census, out: &mut dyn Write) -> io::Result<()> {
    let header = ["name", "verdict", "checked", "failures", "counterexample", "unit", "claim"];
    let rows = census.checks.iter().map(|check| {
        [
            check.name.clone(),
            check.verdict.to_string(),
            check.checked.to_string(),
            check.failures.to_string(),
            check.counterexample.as_ref().map(ToString::to_string).unwrap_or_default(),
            check.unit.to_owned(),
            check.claim.clone(),
        ]
    });
    table(&header, rows, out)
}
