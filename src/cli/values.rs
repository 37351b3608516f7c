//! Parsers for the values of options. clap prints their errors after the name of the option.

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
