//! What a table is to hold: its columns, as they are typed, and which forests get a row.

use itertools::Itertools;

use crate::error::{Error, Result, unknown};
use crate::expr::{Expression, Quantity, scan};
use crate::measures::Measure;
use crate::puzzle::Puzzle;
use crate::report::csv_line;

#[derive(Clone, Debug)]
pub enum Column {
    Count(usize),
    Population,
    Class,
    Fate,
    Measure(Measure),
    Quantity(Quantity),
}

impl Column {
    /// Each species, `population`, `class`, `fate` and the measures of a fate.
    pub fn usual(puzzle: &Puzzle) -> impl Iterator<Item = Self> {
        let counts = (0..puzzle.species().len()).map(Self::Count);
        let rest = [Self::Population, Self::Class, Self::Fate];
        counts.chain(rest).chain(Measure::OF_FATE.map(Self::Measure))
    }

    fn name(&self, puzzle: &Puzzle) -> String {
        match self {
            Self::Count(species) => puzzle.species()[*species].clone(),
            Self::Population => "population".into(),
            Self::Class => "class".into(),
            Self::Fate => "fate".into(),
            Self::Measure(measure) => measure.name().into(),
            Self::Quantity(quantity) => quantity.to_string(),
        }
    }

    /// Reads lists of columns. The name of a usual column needs no quotes, whatever it holds.
    pub fn parse<'t>(puzzle: &Puzzle, lists: impl Iterator<Item = &'t str>) -> Result<Vec<Self>> {
        let usual = Self::usual(puzzle).collect_vec();
        let names = usual.iter().map(|column| column.name(puzzle)).collect_vec();
        let named = |text: &str| names.iter().position(|name| name == text.trim());
        let mut columns = Vec::new();
        for list in lists {
            let mut rest = Some(list);
            while let Some(list) = rest {
                let mut ends = [list.len()].into_iter().chain(list.find(','));
                let end = ends.find(|&end| named(&list[..end]).is_some());
                let end = end.unwrap_or_else(|| end_of_expression(list));
                let text = list[..end].trim();
                columns.push(match named(text) {
                    Some(at) => usual[at].clone(),
                    None => Self::Quantity(quantity(puzzle, text, &names)?),
                });
                rest = list.get(end + 1..);
            }
        }
        Ok(columns)
    }
}

fn quantity(puzzle: &Puzzle, text: &str, names: &[String]) -> Result<Quantity> {
    if text.is_empty() {
        return Err(Error::Input("a column is empty; is there a comma too many?".into()));
    }
    puzzle.quantity(text).map_err(|error| match error {
        // An expression does not know the names that only a column has.
        Error::Malformed(mistake) if scan::is_word(text) => {
            let others = [Measure::Longest, Measure::Grundy].map(Measure::name);
            let message = unknown("column", text, names.iter().map(String::as_str).chain(others));
            let is_near = message.ends_with('?');
            if is_near { Error::Input(message) } else { Error::Malformed(mistake) }
        }
        other => other,
    })
}

/// Where the first comma outside brackets and quotes is, or else the end.
fn end_of_expression(list: &str) -> usize {
    let mut depth = 0;
    let mut at = 0;
    while let Some(next) = list[at..].chars().next() {
        match next {
            '(' => depth += 1,
            ')' => depth -= 1,
            ',' if depth <= 0 && !is_between_thousands(list, at) => break,
            _ => {}
        }
        // What cannot be scanned is left for the parser to refuse.
        at += scan::scan(&list[at..]).map_or(next.len_utf8(), |lexeme| lexeme.length);
    }
    at
}

/// `N - 1,000` is left whole for the parser to refuse, and not read as `N - 1` and `000`.
fn is_between_thousands(list: &str, comma: usize) -> bool {
    let digits_after = list[comma + 1..].bytes().take_while(u8::is_ascii_digit).count();
    digits_after == 3 && list[..comma].ends_with(|c: char| c.is_ascii_digit())
}

/// The columns of a table, and which forests get a row.
#[derive(Clone, Debug)]
pub struct Contents<'p> {
    pub puzzle: &'p Puzzle,
    pub columns: Vec<Column>,
    /// The least population.
    pub min: u64,
    pub filter: Option<Expression>,
}

impl Contents<'_> {
    pub fn header(&self) -> Vec<u8> {
        csv_line(self.columns.iter().map(|column| column.name(self.puzzle)))
    }
}
