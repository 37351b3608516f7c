//! Small pieces of CSV, written in memory.

use crate::text::cell;

/// Rows of text as CSV, with no cell that a spreadsheet would run.
pub fn csv_bytes<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|text| cell(text.as_ref()).into_owned());
        writer.write_record(cells).expect("rows are of one length, and memory cannot fail");
    }
    writer.into_inner().expect("memory cannot fail")
}

pub fn csv_line(cells: impl IntoIterator<Item: AsRef<str>>) -> Vec<u8> {
    csv_bytes([cells])
}
