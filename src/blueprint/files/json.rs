//! JSON, through serde.

use super::document::{Document, MAX_NESTING, Map, Sequence, check_new_key, descend};
use super::memory;
use super::numbers::ParsedNumber;
use crate::algorithms::{Kind, Scalar};
use crate::blueprint::tree::with_type;
use crate::blueprint::{DType, Leaf, Node};
use crate::error::{Error, Result};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};
use serde_json::ser::{Formatter, PrettyFormatter};
use std::cell::Cell;
use std::fmt;
use std::io::{self, Write};

/// It reads JSON5, which has the comments, `NaN` and `Infinity` that Conduit accepts.
#[inline]
pub(super) fn parse(text: &str) -> Result<Document> {
    let (mut parser, out_of_memory) = (json5::Deserializer::from_str(text), &Cell::new(None));
    let reader = Reader { depth: 0, has_infinity: text.contains("Infinity"), out_of_memory };
    let document = reader.deserialize(&mut parser);
    let refusal = |error: json5::Error| {
        Error::bad_data(format!("bad JSON: {}", error.with_position(json5::Position::from_offset(text.len(), text))))
    };
    let document = document.map_err(|error| out_of_memory.take().unwrap_or_else(|| refusal(error)))?;
    // This reader enters nothing, so it finds the end only if no value starts before that.
    match (Reader { depth: MAX_NESTING, ..reader }).deserialize(&mut parser) {
        Err(end) if end.code() == Some(json5::ErrorCode::EofParsingValue) => Ok(document),
        _ => Err(Error::bad_data("bad JSON: trailing characters follow the tree")),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    depth: usize,
    /// The parser gives a number that is too large as an infinity too.
    has_infinity: bool,
    /// Keeps an out-of-memory error, which would otherwise come back from serde looking like a syntax error.
    out_of_memory: &'a Cell<Option<Error>>,
}

impl Reader<'_> {
    fn allocated<T, E: de::Error>(self, outcome: Result<T>) -> Result<T, E> {
        outcome.inspect_err(|error| self.out_of_memory.set(Some(error.clone()))).map_err(E::custom)
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        descend(self.depth).map(|depth| Self { depth, ..self }).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Document;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Document, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Document;

    #[inline]
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a tree")
    }

    fn visit_unit<E>(self) -> Result<Document, E> {
        Ok(Document::Null)
    }

    // Conduit too reads a boolean as 0 or 1.
    fn visit_bool<E>(self, truth: bool) -> Result<Document, E> {
        Ok(Document::Number(u64::from(truth).into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Document, E> {
        Ok(Document::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Document, E> {
        Ok(Document::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Document, E> {
        if number.is_infinite() && !self.has_infinity {
            return Err(E::custom("number out of range"));
        }
        Ok(Document::Number(number.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Document, E> {
        self.allocated(memory::copy_text(text)).map(Document::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Document, A::Error> {
        let (inside, mut sequence) = (self.inside()?, Sequence::default());
        while let Some(item) = items.next_element_seed(inside)? {
            self.allocated(sequence.push(item))?;
        }
        Ok(sequence.finish())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Document, A::Error> {
        let (inside, mut map) = (self.inside()?, Map::new());
        while let Some(key) = entries.next_key_seed(NewKey(&map))? {
            map.insert(key, entries.next_value_seed(inside)?);
        }
        Ok(Document::Map(map))
    }
}

/// A key that a map does not have yet. Refusing it while it is read gives the error its line.
struct NewKey<'m>(&'m Map);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<String, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    #[inline]
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        check_new_key(self.0, key).map(|()| key.into()).map_err(E::custom)
    }
}

pub(super) fn write(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *output, ArraysInline::default()))?;
    output.write_all(b"\n")
}

/// Indents objects, and keeps each array of numbers on one line.
#[derive(Default)]
struct ArraysInline(PrettyFormatter<'static>);

macro_rules! indented {
    ($($method:ident($($first:ident)?))*) => {$(
        fn $method<W: Write + ?Sized>(&mut self, output: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(output $(, $first)?)
        }
    )*};
}

impl Formatter for ArraysInline {
    indented!(begin_object() end_object() begin_object_key(first) begin_object_value() end_object_value());
}

/// Serialises a tree without the types of its leaves, as the protocol `json` does.
pub(super) struct Untyped<'a>(pub(super) &'a Node<'a>);

impl Serialize for Untyped<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Node::Empty => serializer.serialize_unit(),
            Node::Text(text) => serializer.serialize_str(text),
            Node::Leaf(leaf) => Values::of(leaf).serialize(serializer),
            Node::List(items) => serializer.collect_seq(items.iter().map(Item)),
            Node::Object(children) => {
                serializer.collect_map(children.iter().map(|(name, child)| (name, Untyped(child))))
            }
        }
    }
}

/// An item of a list.
struct Item<'a>(&'a Node<'a>);

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Node::Leaf(leaf) => Values::in_list(leaf).serialize(serializer),
            other => Untyped(other).serialize(serializer),
        }
    }
}

/// Serialises the numbers of a leaf. The text is valid YAML too.
pub(super) struct Values<'a> {
    leaf: &'a Leaf<'a>,
    may_be_scalar: bool,
}

impl<'a> Values<'a> {
    #[inline]
    pub(super) fn of(leaf: &'a Leaf<'a>) -> Self {
        Self { leaf, may_be_scalar: true }
    }

    /// For an item of a list. Even a single number gets brackets here, or a list of scalars would load as one leaf.
    #[inline]
    pub(super) fn in_list(leaf: &'a Leaf<'a>) -> Self {
        Self { leaf, may_be_scalar: false }
    }
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        with_type!(self.leaf.dtype(), |T| {
            let host = self.leaf.view::<T>().and_then(|cells| cells.host()).map_err(ser::Error::custom)?;
            // Conduit cannot read a "nan" without brackets as a number.
            if self.may_be_scalar && host.len() == 1 && host[0].cast::<f64>().is_finite() {
                JsonNumber(host[0]).serialize(serializer)
            } else {
                serializer.collect_seq((0..host.len()).map(|n| JsonNumber(host[n])))
            }
        })
    }
}

struct JsonNumber<T>(T);

impl<T: Scalar> Serialize for JsonNumber<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match DType::of::<T>().kind() {
            Kind::Signed => serializer.serialize_i64(self.0.cast()),
            Kind::Unsigned => serializer.serialize_u64(self.0.cast()),
            // Readers parse to float64, so a float32 is exact only with the digits of the equal float64.
            Kind::Float => match ParsedNumber::word_for(self.0.cast()) {
                Some(word) => serializer.serialize_str(word),
                None => serializer.serialize_f64(self.0.cast()),
            },
        }
    }
}
