//! Parsers for the values of options. clap prints their errors after the name of the option.

use std::ops::RangeInclusive;

use magic_forest::{BigRational, Parameter, Survey};

pub fn parse_count(text: &str) -> Result<u64, String> {
    magic_forest::parse_count(text).map_err(|why| why.to_string())
}

/// As [`parse_count`], for how many there are of something held in memory.
pub fn parse_amount(text: &str) -> Result<usize, String> {
    parse_count(text)?.try_into().map_err(|_| format!("the limit is {}", usize::MAX))
}

pub fn parse_threads(text: &str) -> Result<u16, String> {
    match parse_count(text)? {
        threads @ 1..=1024 => Ok(threads as u16),
        _ => Err("expected a number from 1 to 1024".into()),
    }
}

pub fn parse_memory(text: &str) -> Result<u64, String> {
    match parse_count(text) {
        Ok(bytes @ 1..) => Ok(bytes),
        _ => parse_size(text),
    }
}

fn parse_size(text: &str) -> Result<u64, String> {
    let size =
        text.parse::<bytesize::ByteSize>().ok().map(|size| size.0).filter(|&bytes| bytes > 0);
    size.ok_or_else(|| "expected a size such as 512M or 8G".into())
}

pub fn parse_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (low, high) = text
        .split_once("..")
        .or(text.split_once('-').filter(|(low, _)| !low.is_empty()))
        .unwrap_or((text, text));
    if low == text {
        return parse_amount(text).map(|amount| amount..=amount);
    }
    let range =
        parse_amount(low).ok().zip(parse_amount(high).ok()).filter(|(low, high)| low <= high);
    range
        .map(|(low, high)| low..=high)
        .ok_or_else(|| "expected a number, or a range such as 1-3".into())
}

/// What one `--set` gives its parameter: a value, or each whole number of a range.
#[derive(Clone)]
pub struct Values(pub Vec<Parameter>);

pub fn parse_values(text: &str) -> Result<Values, String> {
    let parse = |text: &str| {
        text.parse::<Parameter>().map_err(|error| match error {
            magic_forest::Error::Malformed(at) => at.message,
            error => error.to_string(),
        })
    };
    let Some((first, last)) = text.split_once("..") else { return Ok(Values(vec![parse(text)?])) };
    let Parameter { name, value: first } = parse(first)?;
    let last = parse(&format!("{name}={last}"))?.value;
    if !first.is_integer() || !last.is_integer() || first > last {
        return Err("expected a rising range of whole numbers, such as p=1..3".into());
    }
    if &last - &first >= BigRational::from_integer(Survey::MAX_PUZZLES.into()) {
        return Err(format!("the limit is {} values", Survey::MAX_PUZZLES));
    }
    let one = BigRational::from_integer(1.into());
    let values = std::iter::successors(Some(first), |value| Some(value + &one));
    let values = values.take_while(|value| *value <= last);
    Ok(Values(values.map(|value| Parameter { name: name.clone(), value }).collect()))
}
