//! Gathers the events of the XML parser into a tree whose elements know their place in the text.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::Mistake;
use crate::expr::tokens::Parsed;

/// The tree is walked by recursion, so its depth is limited.
const MAX_DEPTH: usize = 200;

pub struct Element {
    /// The name without its namespace.
    pub tag: String,
    /// Names and values, without those that are XML's own, such as `xmlns`.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The text that stands directly in the element.
    pub text: String,
    start_tag: Range<usize>,
}

impl Element {
    /// The root of a document.
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut reader = Reader::from_str(text.trim_start_matches('\u{feff}'));
        reader.config_mut().expand_empty_elements = true;
        let position = |reader: &Reader<&[u8]>| text.len() - reader.get_ref().len();
        let mut open: Vec<Self> = Vec::new();
        let mut root = None;
        loop {
            let start = position(&reader);
            let event = reader.read_event().map_err(|cause| malformed(start, cause))?;
            let content = match event {
                Event::Start(_) if root.is_some() => return Err(malformed(start, "a second root")),
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    let message = format!("the limit is {MAX_DEPTH} levels of XML");
                    return Err(Mistake::new(start..start, message));
                }
                Event::Start(tag) => {
                    let element = Self::new(&tag, start..position(&reader));
                    open.push(element.map_err(|cause| malformed(start, cause))?);
                    continue;
                }
                Event::End(_) => {
                    let closed = open.pop();
                    match open.last_mut() {
                        Some(parent) => parent.children.extend(closed),
                        None => root = closed,
                    }
                    continue;
                }
                Event::Text(text) => text.xml10_content(),
                Event::CData(text) => text.xml10_content(),
                Event::GeneralRef(_) => unescape(&text[start..position(&reader)])
                    .map_err(|cause| malformed(start, cause))?,
                // Such definitions can add attributes to any element.
                Event::DocType(_) if text[start..position(&reader)].contains('[') => {
                    let message = "a DOCTYPE with definitions of its own is not supported";
                    return Err(Mistake::new(start..start, message));
                }
                Event::Eof => break,
                _ => Cow::default(),
            };
            match open.last_mut() {
                Some(element) => element.text += &content,
                None if content.trim().is_empty() => {}
                None => return Err(malformed(start, "text outside the root element")),
            }
        }
        match open.last() {
            Some(last) => {
                Err(last.mistake(format!("malformed XML: `{:.40}` is never closed", last.tag)))
            }
            None => root.ok_or_else(|| malformed(0, "there is no element")),
        }
    }

    fn new(tag: &BytesStart, start_tag: Range<usize>) -> quick_xml::Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            let name = attribute.key.into_inner();
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            if !name.starts_with("xml") && !name.starts_with("xsi:") {
                attributes.push((name.to_owned(), value.into_owned()));
            }
        }
        let tag = tag.local_name().into_inner().to_owned();
        Ok(Self { tag, attributes, children: Vec::new(), text: String::new(), start_tag })
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn children_named(&self, tag: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(self.start_tag.clone(), message)
    }
}

fn malformed(at: usize, cause: impl Display) -> Mistake {
    Mistake::new(at..at, format!("malformed XML: {:.200}", cause.to_string()))
}
