//! Reads a forest as people type it: counts in declared order, or counts by name.

use itertools::Itertools;

use crate::error::{Error, Result, unknown};
use crate::expr::numeral::{self, THOUSANDS, parse_count};
use crate::expr::scan::{Kind, Lexeme, scan};

pub fn counts(species: &[String], text: &str) -> Result<Vec<u64>> {
    let text = text.trim();
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    let text = inside('(', ')').or(inside('[', ']')).unwrap_or(text).trim();
    if text.contains('=') { by_name(species, text) } else { in_order(text) }
}

fn in_order(text: &str) -> Result<Vec<u64>> {
    let words = text.split(is_separator).filter(|word| !word.is_empty()).collect_vec();
    let counts = words.iter().map(|word| count(word)).try_collect()?;
    let parts = text.split([',', ';']).collect_vec();
    if parts.len() == 1 {
        return Ok(counts);
    }
    // `1,500 3` and `1,000,3` are not three counts.
    let is_mixed = text.contains(|c| is_separator(c) && c != ',');
    for (before, after) in text.split(',').tuple_windows() {
        let before = before.rsplit(is_separator).next().unwrap_or_default();
        let after = after.split(is_separator).next().unwrap_or_default();
        if numeral::is_thousands(before, after) && (is_mixed || after.starts_with('0')) {
            return Err(Error::Input(format!("`{before},{after}`: {THOUSANDS}")));
        }
    }
    if parts.iter().any(|part| part.split_whitespace().count() != 1) {
        let message = "expected one count between commas, or no commas at all";
        return Err(Error::Input(format!("`{text:.80}`: {message}")));
    }
    Ok(counts)
}

fn by_name(species: &[String], mut rest: &str) -> Result<Vec<u64>> {
    let mut counts = vec![None; species.len()];
    while !rest.is_empty() {
        let Some((name, after)) = name_before_equals(rest) else {
            let message = "expected a name and a count, such as `goats=1000`";
            return Err(Error::Input(format!("`{rest:.80}`: {message}")));
        };
        let place = species.iter().position(|known| *known == name);
        let place = place.ok_or_else(|| Error::Input(unknown("species", &name, species)))?;
        let (word, after) = after.split_once(is_separator).unwrap_or((after, ""));
        if counts[place].replace(count(word)?).is_some() {
            return Err(Error::Input(format!("the count of {name} is given twice")));
        }
        rest = after.trim_start_matches(is_separator);
    }
    Ok(counts.into_iter().map(Option::unwrap_or_default).collect())
}

/// A name, and what follows its `=`. Quotes are optional, since a shell takes them off.
fn name_before_equals(text: &str) -> Option<(String, &str)> {
    if let Ok(Lexeme { kind: Some(Kind::Quoted), content, length }) = scan(text)
        && let Some(after) = text[length..].trim_start().strip_prefix('=')
    {
        return Some((content.into_owned(), after.trim_start()));
    }
    let (name, after) = text.split_once('=')?;
    Some((name.trim_end().to_owned(), after.trim_start()))
}

fn count(word: &str) -> Result<u64> {
    parse_count(word).map_err(|why| Error::Input(format!("`{word:.80}` is not a count: {why}")))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ';'
}
