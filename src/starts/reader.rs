//! Reads a list of forests as a spreadsheet saves it: the header from the start of the stream, and
//! then a row at a time.

use std::io::Read;

use csv::StringRecord;
use itertools::Itertools;

use super::records::{self, Failure, NOT_TEXT, OPEN_QUOTE, Records, Utf8Stream};
use super::total_row::{self, Sums};
use crate::error::{Error, Mistake, Result};
use crate::expr::parse_count;
use crate::forest::Forest;
use crate::puzzle::{COLUMNS, Puzzle};

const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows may stand above the header.
const MOST_TITLE_ROWS: usize = 100;
/// How many bytes those rows and the header may take, beside the names of the species.
const MOST_TITLE_BYTES: usize = 1 << 18;

/// The forests in a stream of CSV, one at a time. The first error ends them.
///
/// The header is the first row that names every species, in any order and letter case. Commas,
/// semicolons or tabs separate the cells. Other columns, empty rows and rows above the header are
/// passed over. A row of totals is an error.
///
/// ```
/// use magic_forest::{ForestReader, Puzzle};
///
/// let classic = Puzzle::load("classic")?;
/// let csv = "lions;goats;wolves\n6;17;55".as_bytes();
/// let first = ForestReader::new(&classic, "notes", csv)?.next().transpose()?;
/// assert_eq!(first, Some(classic.forest([17, 55, 6])?));
/// # Ok::<(), magic_forest::Error>(())
/// ```
pub struct ForestReader<'p, R> {
    puzzle: &'p Puzzle,
    origin: String,
    records: Records<R>,
    header: Header,
    /// The columns that may say what a row is.
    labels: Vec<usize>,
    sums: Sums,
    has_failed: bool,
}

impl<'p, R: Read> ForestReader<'p, R> {
    /// Reads as far as the header. `origin` names the stream in messages.
    ///
    /// # Errors
    /// The stream cannot be read, or has no header.
    pub fn new(puzzle: &'p Puzzle, origin: &str, source: R) -> Result<Self> {
        let mut text = Utf8Stream::new(source);
        let names: usize = puzzle.species().iter().map(|name| name.len() + 3).sum();
        let head = text.head(MOST_TITLE_BYTES + names).map_err(Error::at(origin))?;
        let Some(header) = Header::find(puzzle, head) else {
            let why = if text.is_malformed() { NOT_TEXT } else { "the file is empty" };
            return Err(Error::Input(format!("{origin}: {why}")));
        };
        // Where the text breaks off before a header, the break is what to report.
        let is_cut_off = text.is_malformed() && header.missing().next().is_some();
        let last_row = if is_cut_off { usize::MAX } else { header.at };
        let mut reader = Self {
            puzzle,
            origin: origin.to_owned(),
            records: Records::new(text, header.separator),
            labels: header.labels(),
            header,
            sums: Sums::new(puzzle.species().len()),
            has_failed: false,
        };
        for _ in 0..=last_row {
            reader.advance()?;
        }
        reader.check_header()?;
        Ok(reader)
    }

    fn check_header(&self) -> Result<()> {
        let names = self.puzzle.species();
        if self.header.missing().next().is_some() {
            let missing = self.header.missing().take(8).map(|species| &names[species]).join(", ");
            let why = format!("expected a header that names every species; it lacks {missing}");
            return Err(self.mistake(None, &why));
        }
        match self.header.columns.iter().position(|columns| columns.len() > 1) {
            Some(twice) => {
                Err(self.mistake(None, &format!("two columns are named {}", names[twice])))
            }
            None => Ok(()),
        }
    }

    fn advance(&mut self) -> Result<bool> {
        self.records.advance().map_err(|failure| match failure {
            Failure::Io(cause) => Error::at(&self.origin)(cause),
            Failure::Malformed(why) => self.mistake(None, why),
        })
    }

    fn next_forest(&mut self) -> Result<Option<Forest>> {
        while self.advance()? {
            if !self.records.record.iter().all(is_blank) {
                return self.forest().map(Some);
            }
        }
        Ok(None)
    }

    fn forest(&mut self) -> Result<Forest> {
        const TOTAL: &str = "this looks like a row of totals; \
            delete it, or give it another label if it is a forest";
        let row = &self.records.record;
        if !row.iter().skip(self.header.row.len()).all(is_blank) {
            return Err(self.mistake(None, "there are more cells than in the header"));
        }
        if self.has_swallowed_rows() {
            return Err(self.mistake(None, OPEN_QUOTE));
        }
        let mut labels = self.labels.iter().filter_map(|&column| row.get(column));
        let label = labels.find(|cell| cell.contains(|c: char| c.is_alphabetic() || c == '∑'));
        if label.is_some_and(total_row::is_summary) {
            return Err(self.mistake(None, TOTAL));
        }
        let mut counts = Vec::with_capacity(self.header.columns.len());
        for (columns, name) in self.header.columns.iter().zip(self.puzzle.species()) {
            let cell = row.get(columns[0]).unwrap_or_default().trim();
            counts.push(count(cell).map_err(|why| self.mistake(Some(name), &why))?);
        }
        if self.sums.add(label, &counts) {
            return Err(self.mistake(None, TOTAL));
        }
        self.puzzle.forest(counts).map_err(|error| self.mistake(None, &error.to_string()))
    }

    /// Whether a stray quote has joined lines that are each a forest, as far as the next quote.
    fn has_swallowed_rows(&self) -> bool {
        let is_forest = |line: &&str| {
            let cells = line.split(char::from(self.header.separator)).collect_vec();
            let has_count =
                |at: usize| cells.get(at).is_some_and(|cell| count(cell.trim()).is_ok());
            self.header.columns.iter().all(|columns| has_count(columns[0]))
        };
        self.records.record.as_slice().contains('\n')
            && self.row_text().lines().filter(is_forest).count() > 1
    }

    fn row_text(&self) -> String {
        self.records.record.iter().join(&char::from(self.header.separator).to_string())
    }

    fn mistake(&self, column: Option<&str>, why: &str) -> Error {
        let line = self.records.line;
        let text = self.row_text();
        let column = column.map(|name| format!(", column {name}")).unwrap_or_default();
        let mistake = Mistake::new(0..text.len(), format!("row {line}{column}: {why}"));
        mistake.locate_from(line, &self.origin, &text)
    }
}

impl<R: Read> Iterator for ForestReader<'_, R> {
    type Item = Result<Forest>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let forest = self.next_forest();
        self.has_failed = forest.is_err();
        forest.transpose()
    }
}

struct Header {
    separator: u8,
    /// How many rows stand above it.
    at: usize,
    row: StringRecord,
    /// For each species, the columns with its name.
    columns: Vec<Vec<usize>>,
}

impl Header {
    /// The first of the rows that name the most species, under any separator.
    fn find(puzzle: &Puzzle, head: &[u8]) -> Option<Self> {
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            // With valid text and rows of any length there is nothing left that can fail.
            let rows = records::reader(head, separator).into_records().map_while(Result::ok);
            let rows = rows.take(MOST_TITLE_ROWS).enumerate();
            rows.map(move |(at, row)| Self::new(puzzle, separator, at, row))
        });
        candidates.min_by_key(|header| (header.missing().count(), header.at))
    }

    fn new(puzzle: &Puzzle, separator: u8, at: usize, row: StringRecord) -> Self {
        let plain = |name: &str| name.trim().trim_matches(['\'', '"', ' ']).to_owned();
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
        Self { separator, at, columns: columns.collect(), row }
    }

    fn missing(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().positions(Vec::is_empty)
    }

    /// The columns that hold neither counts nor what a table has worked out.
    fn labels(&self) -> Vec<usize> {
        let mut is_label = self.row.iter().map(|name| !COLUMNS.contains(&name)).collect_vec();
        for &column in self.columns.iter().flatten() {
            is_label[column] = false;
        }
        is_label.into_iter().positions(|is_label| is_label).collect()
    }
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Reads a cell such as `17`, `17.0`, `17,00`, `1.70e+01`, `1e3`, `10^3`, `1 000` or `1,000,000`.
/// `1,000` and `1.000` could each mean two things.
fn count(cell: &str) -> Result<u64, String> {
    let number = cell.trim_matches(['\'', '"']).trim_start_matches('+');
    if let Ok(count) = number.parse() {
        return Ok(count);
    }
    // A spreadsheet that rounds a number signs its exponent, and a person who types one does not.
    if number.contains(['e', 'E', '^'])
        && !number.contains('+')
        && let Ok(count) = parse_count(number)
    {
        return Ok(count);
    }
    // In `1.70e+01` the point is moved, if every digit of the count was saved.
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
        // Two or more separators of one kind can only be between thousands.
        [_, groups @ ..]
            if groups.len() > 1
                && groups.iter().all(|group| group.len() == 3)
                && !(number.contains('.') && number.contains(',')) =>
        {
            parts.concat()
        }
        _ => String::new(),
    };
    // Spaces and apostrophes are never decimal points.
    let groups = digits.split(|c: char| c.is_whitespace() || c == '\'').collect_vec();
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    let count = groups.concat().parse().ok().filter(|_| is_grouped);
    count.ok_or_else(|| {
        format!("`{cell:.40}` is not a count; expected a whole number from 0 to 10^18")
    })
}
