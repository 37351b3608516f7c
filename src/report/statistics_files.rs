//! A report's small tables. They are written row by row, since long plays make `steps.csv` large.

use std::io::{self, Write};

use crate::census::{Census, Statistics};
use crate::text::{cell, csv_failure};

/// Writes one table of a census.
pub type Writer = fn(&Census, &mut dyn Write) -> io::Result<()>;

/// The name of each table, and what writes it.
pub const FILES: [(&str, Writer); 4] = [
    ("classes.csv", classes),
    ("steps.csv", |census, out| distribution("steps", census.by_steps(), out)),
    ("survivors.csv", |census, out| distribution("best", census.by_best(), out)),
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
    let rows = census.layers().map(|(population, class, statistics)| {
        [population.to_string(), class].into_iter().chain(statistics.cells())
    });
    table(&header, rows, out)
}

fn distribution(
    measure: &str,
    rows: impl Iterator<Item = (String, u64, u128)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = rows.map(|(class, value, forests)| [class, value.to_string(), forests.to_string()]);
    table(&["class", measure, "forests"], rows, out)
}

fn claims(census: &Census, out: &mut dyn Write) -> io::Result<()> {
    let header =
        ["name", "verdict", "checked", "failures", "counterexample", "unit", "claim", "method"];
    let rows = census.checks.iter().map(|check| {
        [
            check.name.clone(),
            check.verdict.to_string(),
            check.checked.to_string(),
            check.failures.to_string(),
            check.counterexample.as_ref().map(ToString::to_string).unwrap_or_default(),
            check.unit.to_owned(),
            check.claim.clone(),
            check.method.to_string(),
        ]
    });
    table(&header, rows, out)
}
