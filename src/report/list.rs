//! Reads a list of forests as a spreadsheet saves it.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use itertools::Itertools;

use crate::error::{Error, Mistake, Result};
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::text;

const MAX_FILE_SIZE: u64 = 1 << 30;
const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows may stand above the header.
const MOST_TITLE_ROWS: usize = 100;

/// The forests in a CSV file, in its order.
///
/// The header is the first row that names every species, in any order and letter case. Commas,
/// semicolons or tabs separate the cells. Other columns, empty rows and rows above the header are
/// passed over.
///
/// # Errors
/// The file cannot be read, has no header, or has a cell that is no count.
pub fn read_forests(puzzle: &Puzzle, path: impl AsRef<Path>) -> Result<Vec<Forest>> {
    let path = path.as_ref();
    let text = text::read(path, MAX_FILE_SIZE)?.replace("\r\n", "\n").replace('\r', "\n");
    let origin = path.to_string_lossy();
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        let rows = rows(&text, separator).take(MOST_TITLE_ROWS).enumerate();
        rows.map(move |(at, row)| Header::new(puzzle, separator, at, row))
    });
    let header = candidates.min_by_key(|header| (header.missing().count(), header.at));
    let header = header.ok_or_else(|| Error::Input(format!("{origin}: the file is empty")))?;
    header.read(&text).map_err(|mistake| mistake.locate(&origin, &text))
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // With valid text and rows of any length there is nothing left that can fail.
    builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

struct Header<'p> {
    puzzle: &'p Puzzle,
    separator: u8,
    at: usize,
    row: StringRecord,
    /// For each species, the columns with its name.
    columns: Vec<Vec<usize>>,
}

impl<'p> Header<'p> {
    fn new(puzzle: &'p Puzzle, separator: u8, at: usize, row: StringRecord) -> Self {
        let plain = |name: &str| name.trim_matches(['\'', '"', ' ']).to_owned();
        let exact = row.iter().map(plain).zip(0..).into_group_map();
        let loose = row.iter().map(|cell| plain(cell).to_lowercase()).zip(0..).into_group_map();
        let spellings = puzzle.species().iter().counts_by(|name| name.to_lowercase());
        let columns = puzzle.species().iter().map(|name| {
            let case_matters = spellings[&name.to_lowercase()] > 1;
            let found = if case_matters {
                exact.get(&plain(name))
            } else {
                loose.get(&plain(name).to_lowercase())
            };
            found.cloned().unwrap_or_default()
        });
        Self { puzzle, separator, at, columns: columns.collect(), row }
    }

    fn missing(&self) -> impl Iterator<Item = &String> {
        self.puzzle
            .species()
            .iter()
            .zip(&self.columns)
            .filter(|(_, at)| at.is_empty())
            .map(|(name, _)| name)
    }

    fn read(&self, text: &str) -> Result<Vec<Forest>, Mistake> {
        let names = self.puzzle.species();
        if self.missing().next().is_some() {
            let missing = self.missing().take(8).join(", ");
            let message = format!("expected a header that names every species; it lacks {missing}");
            return Err(mistake(text, &self.row, None, &message));
        }
        if let Some(twice) = self.columns.iter().position(|columns| columns.len() > 1) {
            return Err(mistake(
                text,
                &self.row,
                None,
                &format!("two columns are named {}", names[twice]),
            ));
        }
        let rows = rows(text, self.separator).skip(self.at + 1);
        let has_stray_quote = text.matches('"').count() % 2 == 1;
        let forest = |row: StringRecord| {
            if row.iter().skip(self.row.len()).any(|cell| !cell.is_empty()) {
                return Err(mistake(text, &row, None, "there are more cells than in the header"));
            }
            // Such a cell has swallowed the rows after it.
            if has_stray_quote && row.iter().any(|cell| cell.contains('\n')) {
                return Err(mistake(text, &row, None, "a quote is never closed"));
            }
            let counts = self.columns.iter().zip(names).map(|(columns, name)| {
                count(row.get(columns[0]).unwrap_or_default())
                    .map_err(|why| mistake(text, &row, Some(name), &why))
            });
            let counts: Vec<u64> = counts.try_collect()?;
            self.puzzle
                .forest(counts)
                .map_err(|error| mistake(text, &row, None, &error.to_string()))
        };
        rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).map(forest).collect()
    }
}

fn mistake(text: &str, row: &StringRecord, column: Option<&str>, why: &str) -> Mistake {
    // A row's position is before any blank lines that precede it.
    let rest = text[row.position().map_or(0, |at| at.byte() as usize)..].trim_start_matches('\n');
    let start = text.len() - rest.len();
    let line = text[..start].matches('\n').count() + 1;
    let column = column.map(|name| format!(", column {name}")).unwrap_or_default();
    Mistake::new(start..text.len(), format!("row {line}{column}: {why}"))
}

/// `17`, `17.0`, `17,00`, `1.70e+01`, `1 000` or `1,000,000`.
/// `1,000` and `1.000` could each mean two things.
fn count(cell: &str) -> Result<u64, String> {
    let number = cell.trim_matches(['\'', '"']).trim_start_matches('+');
    if let Some((mantissa, exponent)) = number.split_once(['e', 'E'])
        && let Ok(zeros @ ..19) = exponent.parse::<usize>()
    {
        let (whole, decimals) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let Some((moved, rest)) = decimals.split_at_checked(zeros) else {
            return Err(format!(
                "`{cell:.40}` may have been rounded; save counts with all their digits"
            ));
        };
        return count(&format!("{whole}{moved}.{}", rest.trim_end_matches('0')));
    }
    let parts = number.split(['.', ',']).collect_vec();
    let digits = match parts.as_slice() {
        [""] => return Err("the cell is empty".into()),
        [whole] => whole.to_string(),
        [whole, thousands]
            if thousands.len() == 3 && (1..=3).contains(&whole.len()) && *whole != "0" =>
        {
            return Err(format!(
                "`{cell}` is ambiguous; save counts without separators or decimals"
            ));
        }
        [whole, decimals] if decimals.bytes().all(|digit| digit == b'0') => whole.to_string(),
        [_, groups @ ..]
            if groups.len() > 1
                && groups.iter().all(|group| group.len() == 3)
                && !(number.contains('.') && number.contains(',')) =>
        {
            parts.concat()
        }
        _ => String::new(),
    };
    let groups = digits.split(|c: char| c.is_whitespace() || c == '\'').collect_vec();
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    let count = groups.concat().parse().ok().filter(|_| is_grouped);
    count.ok_or_else(|| {
        format!("`{cell:.40}` is not a count; expected a whole number from 0 to 10^18")
    })
}
