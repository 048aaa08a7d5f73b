//! YAML: read as a stream of events, and written in the form that Conduit writes.

use super::document::{Document, Map, Sequence, check_new_key, descend};
use super::json::Values;
use super::numbers::ParsedNumber;
use crate::blueprint::Node;
use crate::error::{Error, Result};
use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use std::collections::HashMap;
use std::fmt;
use std::io::{self, Write};

/// How many nodes, numbers and bytes of text a file's anchors and aliases may stand for, together.
const MAX_ALIASED: usize = 1 << 18;

#[inline]
pub(super) fn parse(text: &str) -> Result<Document> {
    let mut reader = Reader { parser: Parser::new_from_str(text), line: 1, anchors: HashMap::new(), aliased: 0 };
    let document = match reader.next()? {
        Event::StreamEnd { .. } => return Err(Error::bad_data("bad YAML: the file holds no document")),
        first => reader.node(first, 0)?,
    };
    match reader.next()? {
        Event::StreamEnd { .. } => Ok(document),
        _ => Err(reader.refuse("a second document starts")),
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    anchors: HashMap<usize, Document>,
    aliased: usize,
}

impl<'a> Reader<'a> {
    fn refuse(&self, reason: impl fmt::Display) -> Error {
        Error::bad_data(format!("bad YAML: {reason} at line {}", self.line))
    }

    #[inline]
    fn next(&mut self) -> Result<Event<'a>> {
        loop {
            let next = self.parser.next_event().ok_or_else(|| self.refuse("the file ends"))?;
            let (event, span) = next.map_err(|error| Error::bad_data(format!("bad YAML: {error}")))?;
            self.line = span.start.line();
            if event.is_node()
                || matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. })
            {
                return Ok(event);
            }
        }
    }

    /// Reads the node that starts with `first`.
    #[inline]
    fn node(&mut self, first: Event<'a>, depth: usize) -> Result<Document> {
        let anchor = first.anchor_id();
        if let Some(tag) = first.tag().filter(|tag| !tag.is_yaml_core_schema_tag("str")) {
            return Err(self.refuse(format_args!("the tag {} is not supported", tag.original())));
        }
        let document = match first {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => {
                plain(&value).map_err(|reason| self.refuse(reason))?
            }
            Event::Scalar { value, .. } => Document::Text(value.into()),
            Event::SequenceStart { .. } => self.sequence(descend(depth).map_err(|reason| self.refuse(reason))?)?,
            Event::MappingStart { .. } => self.map(descend(depth).map_err(|reason| self.refuse(reason))?)?,
            Event::Alias { anchor_id, .. } => {
                let anchored =
                    self.anchors.get(&anchor_id).ok_or_else(|| self.refuse("an alias names its own parent"))?;
                count_aliased(anchored, depth, &mut self.aliased).map_err(|reason| self.refuse(reason))?;
                anchored.clone()
            }
            _ => return Err(self.refuse("a value is missing")),
        };
        if let Some(anchor) = anchor {
            count_aliased(&document, depth, &mut self.aliased).map_err(|reason| self.refuse(reason))?;
            self.anchors.insert(anchor, document.clone());
        }
        Ok(document)
    }

    #[inline]
    fn sequence(&mut self, depth: usize) -> Result<Document> {
        let mut sequence = Sequence::default();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(sequence.finish()),
                first => sequence.push(self.node(first, depth)?)?,
            }
        }
    }

    #[inline]
    fn map(&mut self, depth: usize) -> Result<Document> {
        let mut map = Map::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Document::Map(map)),
                Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value == "<<" => {
                    return Err(self.refuse("merge keys are not supported"));
                }
                Event::Scalar { value, .. } => value.into_owned(),
                _ => return Err(self.refuse("a key is not text")),
            };
            check_new_key(&map, &key).map_err(|reason| self.refuse(reason))?;
            let first = self.next()?;
            map.insert(key, self.node(first, depth)?);
        }
    }
}

/// Adds the size of a document that is about to be copied to `aliased`, and fails as soon as a limit is passed. Nested
/// aliases could otherwise expand exponentially.
#[inline]
fn count_aliased(document: &Document, depth: usize, aliased: &mut usize) -> Result<(), String> {
    *aliased += 1 + match document {
        Document::Text(text) => text.len(),
        Document::Numbers(numbers) => numbers.len(),
        Document::Map(map) => map.keys().map(String::len).sum(),
        _ => 0,
    };
    if *aliased > MAX_ALIASED {
        return Err(format!("anchors and aliases pass the limit of {MAX_ALIASED} nodes, numbers and bytes of text"));
    }
    match document {
        Document::List(items) => items.iter().try_for_each(|item| count_aliased(item, descend(depth)?, aliased)),
        Document::Map(map) => map.values().try_for_each(|child| count_aliased(child, descend(depth)?, aliased)),
        _ => Ok(()),
    }
}

/// Parses a scalar without quotes. As in Conduit, `true` and `false` are text, which is what `volume_dependent` needs.
#[inline]
fn plain(text: &str) -> Result<Document, String> {
    let number: Option<ParsedNumber> = match text {
        "" | "~" | "null" | "Null" | "NULL" => return Ok(Document::Null),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN.into()),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY.into()),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY.into()),
        _ => text.parse::<i64>().map(ParsedNumber::from).or_else(|_| text.parse::<u64>().map(ParsedNumber::from)).ok(),
    };
    match number.ok_or_else(|| text.parse::<f64>()) {
        Ok(number) => Ok(Document::Number(number)),
        Err(Ok(float)) if float.is_finite() => Ok(Document::Number(float.into())),
        Err(Ok(_)) if text.contains(|letter: char| letter.is_ascii_digit()) => Err("number out of range".into()),
        Err(_) => Ok(Document::Text(text.into())),
    }
}

pub(super) fn write(output: &mut impl Write, node: &Node<'_>) -> io::Result<()> {
    output.write_all(b"---")?;
    write_value(output, node, 0)
}

/// Writes what follows a key's colon, an item's dash or the start of the document.
fn write_value(output: &mut impl Write, node: &Node<'_>, indent: usize) -> io::Result<()> {
    match node {
        Node::Empty => writeln!(output),
        Node::Text(text) => writeln!(output, " {}", Quoted(text)),
        Node::Leaf(leaf) => write_numbers(output, &Values::of(leaf)),
        Node::List(items) if items.is_empty() => writeln!(output, " []"),
        Node::Object(children) if children.is_empty() => writeln!(output, " {{}}"),
        Node::List(items) => {
            writeln!(output)?;
            items.iter().try_for_each(|item| {
                write!(output, "{:indent$}-", "")?;
                match item {
                    Node::Leaf(leaf) => write_numbers(output, &Values::in_list(leaf)),
                    _ => write_value(output, item, indent + 2),
                }
            })
        }
        Node::Object(children) => {
            writeln!(output)?;
            children.iter().try_for_each(|(name, child)| {
                write_key(output, name, indent)?;
                write_value(output, child, indent + 2)
            })
        }
    }
}

fn write_numbers(output: &mut impl Write, values: &Values<'_>) -> io::Result<()> {
    output.write_all(b" ")?;
    serde_json::to_writer(&mut *output, values)?;
    writeln!(output)
}

fn write_key(output: &mut impl Write, name: &str, indent: usize) -> io::Result<()> {
    // A key of over 1,024 characters needs the explicit form, and an escape takes up to six for one byte.
    if name.len() > 160 {
        return write!(output, "{0:indent$}? {1}\n{0:indent$}:", "", Quoted(name));
    }
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_word { write!(output, "{:indent$}{name}:", "") } else { write!(output, "{:indent$}{}:", "", Quoted(name)) }
}

/// Text in double quotes. YAML needs more characters escaped than JSON does.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        self.0.chars().try_for_each(|letter| match letter {
            '"' | '\\' => write!(f, "\\{letter}"),
            '\n' => f.write_str("\\n"),
            '\0'..' ' | '\x7f'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                write!(f, "\\u{:04x}", u32::from(letter))
            }
            _ => write!(f, "{letter}"),
        })?;
        f.write_str("\"")
    }
}
