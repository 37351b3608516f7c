//! Turns the numbers of a table's rows into CSV. The text for each number of a column is made once.

use std::io::Write;

use foldhash::HashMap;

use super::cells::{Cells, Format, UNCODED};
use crate::error::{Error, Result};
use crate::explore::chain::Amount;
use crate::report::csv_line;

/// A cell of up to 15 bytes, and in the last byte its length, so that it is copied in one move.
type ShortCell = [u8; 16];

/// A column keeps the short text of each code, and so many others.
const MOST_OTHERS: usize = 1 << 12;

/// The texts made so far for one column.
#[derive(Default)]
struct Texts {
    /// By the first number plus two, since fates go down to -2. The length 0 means not here.
    short: Vec<ShortCell>,
    others: HashMap<Vec<i64>, Vec<u8>>,
}

/// One thread's part in writing a table.
pub struct Encoder<'c> {
    cells: &'c Cells<'c>,
    /// For each column, how many numbers a cell has, and its texts.
    columns: Vec<(usize, Texts)>,
    /// The numbers of one cell, and its text.
    key: Vec<i64>,
    text: Vec<u8>,
    /// The rows so far are the first `len` of these.
    bytes: Vec<u8>,
    len: usize,
}

impl<'c> Encoder<'c> {
    pub fn new(cells: &'c Cells) -> Self {
        let columns = cells.cells.iter().map(|&(_, width)| (width, Texts::default())).collect();
        Self { cells, columns, key: Vec::new(), text: Vec::new(), bytes: Vec::new(), len: 0 }
    }

    /// Adds so many rows. `numbers` has each output for all rows, and then the next output.
    /// `amounts` has those of one row after another.
    pub fn encode(&mut self, rows: usize, numbers: &[i64], mut amounts: &[Amount]) {
        let mut len = self.len;
        for row in 0..rows {
            let mut column = 0;
            let mut at = row;
            loop {
                // This borrows only what it needs, so that all of it stays in registers.
                let bytes = self.bytes.as_mut_slice();
                for (width, texts) in &self.columns[column..] {
                    let short = texts.short.get(numbers[at].wrapping_add(2) as usize);
                    let Some(cell) = short.filter(|cell| cell[15] > 0) else { break };
                    let Some(room) = bytes.get_mut(len..len + 16) else { break };
                    room.copy_from_slice(cell);
                    len += usize::from(cell[15]);
                    at += width * rows;
                    column += 1;
                }
                let Some(&(width, _)) = self.columns.get(column) else { break };
                let own = numbers[at..].iter().step_by(rows).take(width);
                len = self.write_cell(column, own, &mut amounts, len);
                at += width * rows;
                column += 1;
            }
            self.bytes[len - 1] = b'\n';
        }
        self.len = len;
    }

    /// Moves the rows so far to `out`.
    pub fn drain(&mut self, out: &mut dyn Write) -> Result<()> {
        write(&self.bytes[..std::mem::take(&mut self.len)], out)
    }

    /// Writes a cell that has no short text yet at `len`, and gives where it ends.
    #[inline(never)]
    fn write_cell<'n>(
        &mut self,
        column: usize,
        numbers: impl Iterator<Item = &'n i64>,
        amounts: &mut &[Amount],
        len: usize,
    ) -> usize {
        self.key.clear();
        self.key.extend(numbers);
        self.text.clear();
        match self.cells.cells[column].0 {
            Format::Amount(..) => {
                let amount = amounts.split_off_first().expect("each such cell has an amount");
                self.text = number_cell(amount.cell(), self.columns.len() == 1);
            }
            Format::Signed if self.key[0] >= self.cells.signed_codes => {
                write!(self.text, "{},", self.key[1]).expect("memory cannot fail");
            }
            _ => self.look_up(column),
        }
        let end = len + self.text.len();
        if self.bytes.len() < end + 16 {
            self.bytes.resize(2 * (end + 16), 0);
        }
        self.bytes[len..end].copy_from_slice(&self.text);
        end
    }

    /// Finds or makes the text for the key, and keeps it for the next time.
    fn look_up(&mut self, column: usize) {
        let is_alone = self.columns.len() == 1;
        let texts = &mut self.columns[column].1;
        if !texts.others.contains_key(&self.key) {
            if texts.others.len() == MOST_OTHERS {
                texts.others.clear();
            }
            let text = text_cell(self.cells.text(column, &self.key), is_alone);
            texts.others.insert(self.key.clone(), text);
        }
        let text = &texts.others[&self.key];
        let is_coded = self.key.len() == 1 || matches!(self.cells.cells[column].0, Format::Signed);
        if is_coded && text.len() < 16 && (-2..UNCODED).contains(&self.key[0]) {
            let place = (self.key[0] + 2) as usize;
            texts.short.resize(texts.short.len().max(place + 1), [0; 16]);
            texts.short[place][..text.len()].copy_from_slice(text);
            texts.short[place][15] = text.len() as u8;
        }
        self.text.extend(text);
    }
}

/// A cell as it stands in the file, with the comma after it.
fn text_cell(text: String, is_alone: bool) -> Vec<u8> {
    if text.is_empty() || text.parse::<i64>().is_ok() && !text.starts_with('+') {
        return number_cell(text, is_alone);
    }
    let mut line = csv_line([text]);
    line.pop();
    line.push(b',');
    line
}

/// A number needs no quotes, and its sign makes no formula. Alone in its row an empty cell is
/// quoted, or the row would be taken for a blank line.
fn number_cell(mut text: String, is_alone: bool) -> Vec<u8> {
    text.push_str(if text.is_empty() && is_alone { "\"\"," } else { "," });
    text.into_bytes()
}

pub fn write(bytes: &[u8], out: &mut dyn Write) -> Result<()> {
    out.write_all(bytes).map_err(Error::at("the table"))
}
