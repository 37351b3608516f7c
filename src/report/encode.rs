//! Turns the numbers of a table's rows into CSV. The text for each number of a column is made once.

use foldhash::HashMap;

use super::columns::Cells;
use super::csv_line;

/// A cell of up to 15 bytes, and in the last byte its length, so that it is copied in one move.
type ShortCell = [u8; 16];

/// A column keeps the short texts of numbers below this, and so many others.
const MOST_SHORT: usize = 1 << 17;
const MOST_OTHERS: usize = 1 << 12;

/// The texts made so far for one column.
#[derive(Default)]
struct Texts {
    /// By the number plus two, since fates go down to -2. The length 0 means not here.
    short: Vec<ShortCell>,
    others: HashMap<Vec<i64>, Vec<u8>>,
}

/// One thread's part in writing a table.
pub struct Encoder<'c> {
    cells: &'c Cells<'c>,
    /// For each column, how many numbers a cell has, and its texts.
    columns: Vec<(usize, Texts)>,
    /// The numbers of one cell.
    key: Vec<i64>,
    /// The rows so far are the first `len` of these.
    bytes: Vec<u8>,
    len: usize,
}

impl<'c> Encoder<'c> {
    pub fn new(cells: &'c Cells) -> Self {
        let columns = cells.widths().map(|width| (width, Texts::default())).collect();
        Self { cells, columns, key: Vec::new(), bytes: Vec::new(), len: 0 }
    }

    /// Adds so many rows. `numbers` has each output for all rows, and then the next output.
    pub fn encode(&mut self, rows: usize, numbers: &[i64]) {
        let mut len = self.len;
        for row in 0..rows {
            let mut at = row;
            for column in 0..self.columns.len() {
                let (width, texts) = &self.columns[column];
                let width = *width;
                let short = texts
                    .short
                    .get(numbers[at].wrapping_add(2) as usize)
                    .filter(|cell| cell[15] > 0);
                if let Some((cell, room)) = short.zip(self.bytes.get_mut(len..len + 16)) {
                    room.copy_from_slice(cell);
                    len += usize::from(cell[15]);
                } else {
                    len = self.write_cell(
                        column,
                        numbers[at..].iter().step_by(rows).take(width),
                        len,
                    );
                }
                at += width * rows;
            }
            self.bytes[len - 1] = b'\n';
        }
        self.len = len;
    }

    /// Takes out the rows so far.
    pub fn drain(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.len)]
    }

    /// Writes a cell that has no short text yet at `len`, and gives where it ends.
    #[inline(never)]
    fn write_cell<'n>(
        &mut self,
        column: usize,
        numbers: impl Iterator<Item = &'n i64>,
        len: usize,
    ) -> usize {
        self.key.clear();
        self.key.extend(numbers);
        let is_alone = self.columns.len() == 1;
        let texts = &mut self.columns[column].1;
        if !texts.others.contains_key(&self.key) {
            if texts.others.len() == MOST_OTHERS {
                texts.others.clear();
            }
            texts
                .others
                .insert(self.key.clone(), as_cell(&self.cells.text(column, &self.key), is_alone));
        }
        let text = &texts.others[&self.key];
        let place = self.key[0].wrapping_add(2) as usize;
        if self.key.len() == 1 && text.len() < 16 && place < MOST_SHORT {
            texts.short.resize(texts.short.len().max(place + 1), [0; 16]);
            texts.short[place][..text.len()].copy_from_slice(text);
            texts.short[place][15] = text.len() as u8;
        }
        if self.bytes.len() < len + text.len() + 16 {
            self.bytes.resize(2 * (len + text.len() + 16), 0);
        }
        self.bytes[len..][..text.len()].copy_from_slice(text);
        len + text.len()
    }
}

/// A cell as it stands in the file, with the comma after it.
fn as_cell(text: &str, is_alone: bool) -> Vec<u8> {
    // A number needs no quotes, and its sign makes no formula. Alone in its row an empty cell is
    // quoted, or the row would be taken for a blank line.
    if text.parse::<i64>().is_ok_and(|_| !text.starts_with('+')) || text.is_empty() && !is_alone {
        return [text.as_bytes(), b","].concat();
    }
    let mut line = csv_line([text]);
    line.pop();
    line.push(b',');
    line
}
