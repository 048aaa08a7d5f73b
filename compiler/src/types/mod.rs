//! Run-time descriptions of types, with the layout that they have on a device.

mod primitive;

pub use primitive::Primitive;

use std::alloc::Layout;
use std::sync::Arc;

/// An encoded value: a word for each primitive, in order, with an enum's variant number before its fields.
pub type Words<'a> = std::slice::Iter<'a, u64>;

/// The next word of an encoded value.
pub fn next_word(words: &mut Words<'_>) -> u64 {
    words.next().copied().unwrap_or(0)
}

/// A type as a device sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `bool` or a number.
    Primitive(Primitive),
    /// `[T; N]`.
    Array(Arc<Type>, usize),
    /// A struct, tuple or enum.
    Record(Arc<Record>),
    /// `&T` or `&mut T`.
    Reference(Arc<Type>),
    /// A view of this element type and rank.
    View(Arc<Type>, usize),
}

/// An enum, or a struct or tuple as an enum of one variant with no tag.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub name: &'static str,
    /// Stored at offset 0.
    pub tag: Option<Primitive>,
    pub variants: Vec<Variant>,
    pub size: usize,
    pub align: usize,
    /// A tuple or a complex number, and no type of the user's.
    pub is_tuple: bool,
}

/// One variant of a record.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// As in Rust; empty for a struct or tuple.
    pub name: &'static str,
    /// The value of the tag.
    pub discriminant: i128,
    /// The name, type and offset of each field, in declaration order.
    pub fields: Vec<(&'static str, Type, usize)>,
}

impl Variant {
    /// A variant whose offsets [`Type::enumeration`] will choose.
    pub fn new(name: &'static str, discriminant: i128, fields: Vec<(&'static str, Type)>) -> Self {
        Self { name, discriminant, fields: fields.into_iter().map(|(name, ty)| (name, ty, 0)).collect() }
    }

    /// The number of the field of this name, with or without `r#`.
    pub(crate) fn field_number(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.0.trim_start_matches("r#") == name.trim_start_matches("r#"))
    }
}

impl Type {
    /// A struct or tuple, given each field's offset and layout on the host. The device uses the same layout, unless
    /// some field has another size or alignment there. It then gets C's layout.
    pub fn structure(
        name: &'static str,
        fields: Vec<(&'static str, Type)>,
        host_fields: &[(usize, Layout)],
        whole: Layout,
    ) -> Self {
        let mut variant = Variant::new("", 0, fields);
        for ((_, ty, offset), (host_offset, host)) in variant.fields.iter_mut().zip(host_fields) {
            if (ty.size(), ty.align()) != (host.size(), host.align()) {
                return Self::in_c_order(name, None, vec![variant], 1);
            }
            *offset = *host_offset;
        }
        let (size, align) = (whole.size(), whole.align());
        Self::Record(Arc::new(Record { name, tag: None, variants: vec![variant], size, align, is_tuple: false }))
    }

    /// A struct that holds views, and so never passes between the host and a device.
    pub fn of_views(name: &'static str, fields: Vec<(&'static str, Type)>) -> Self {
        Self::in_c_order(name, None, vec![Variant::new("", 0, fields)], 1)
    }

    /// An enum, laid out as Rust lays out one with `#[repr(tag)]`: a union of C structs that each start with the tag.
    pub fn enumeration(name: &'static str, tag: Primitive, variants: Vec<Variant>, align: usize) -> Self {
        Self::in_c_order(name, Some(tag), variants, align)
    }

    /// The tag of an enum without fields, of `size` bytes on the host.
    pub fn tag_for(size: usize, variants: &[Variant]) -> Primitive {
        use Primitive::{I8, I16, I32, I64, U8, U16, U32, U64};
        let signed = variants.iter().any(|variant| variant.discriminant < 0);
        let tags = if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] };
        tags.into_iter().find(|tag| tag.size() == size).unwrap_or(I64)
    }

    fn in_c_order(name: &'static str, tag: Option<Primitive>, mut variants: Vec<Variant>, align: usize) -> Self {
        let start = tag.map_or(0, Primitive::size);
        let (mut size, mut align) = (start, align.max(start));
        for variant in &mut variants {
            let mut end = start;
            for (_, ty, offset) in &mut variant.fields {
                *offset = end.next_multiple_of(ty.align());
                end = *offset + ty.size();
                align = align.max(ty.align());
            }
            size = size.max(end);
        }
        Self::Record(Arc::new(Record {
            name,
            tag,
            variants,
            size: size.next_multiple_of(align),
            align,
            is_tuple: false,
        }))
    }

    /// Marks a record that [`Type::structure`] has just made as a tuple.
    pub fn into_tuple(mut self) -> Self {
        if let Self::Record(record) = &mut self {
            Arc::get_mut(record).expect("it is new").is_tuple = true;
        }
        self
    }

    pub fn unit() -> Self {
        Self::structure("Tuple", Vec::new(), &[], Layout::new::<()>()).into_tuple()
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Primitive(primitive) => primitive.size(),
            Self::Array(item, len) => item.size() * len,
            Self::Record(record) => record.size,
            Self::Reference(_) => 8,
            Self::View(_, rank) => 16 + 16 * rank.max(&1),
        }
    }

    pub fn align(&self) -> usize {
        match self {
            Self::Primitive(primitive) => primitive.size(),
            Self::Array(item, _) => item.align(),
            Self::Record(record) => record.align,
            Self::Reference(_) | Self::View(..) => 8,
        }
    }

    pub fn primitive(&self) -> Option<Primitive> {
        if let Self::Primitive(primitive) = self { Some(*primitive) } else { None }
    }

    /// How many primitives its items and fields hold, however deeply they lie. Of an enum, those of its first variant.
    pub(crate) fn primitive_count(&self) -> usize {
        match self {
            Self::Array(item, len) => len * item.primitive_count(),
            Self::Record(record) => record.variants[0].fields.iter().map(|field| field.1.primitive_count()).sum(),
            _ => 1,
        }
    }

    /// The one primitive that fills it, with no padding and no enum's tag.
    pub fn only_primitive(&self) -> Option<Primitive> {
        match self {
            Self::Array(item, _) => item.only_primitive(),
            Self::Record(record) if record.tag.is_none() => {
                let fields = || record.variants[0].fields.iter().map(|field| &field.1);
                let first = fields().next()?.only_primitive()?;
                let is_filled = fields().map(Self::size).sum::<usize>() == record.size;
                (is_filled && fields().all(|field| field.only_primitive() == Some(first))).then_some(first)
            }
            _ => self.primitive(),
        }
    }

    /// Whether it is a view, or has one among its items or fields.
    pub(crate) fn holds_view(&self) -> bool {
        match self {
            Self::View(..) => true,
            Self::Array(item, _) => item.holds_view(),
            Self::Record(record) => record.variants.iter().flat_map(|it| &it.fields).any(|field| field.1.holds_view()),
            Self::Primitive(_) | Self::Reference(_) => false,
        }
    }

    /// The type behind any number of references.
    pub(crate) fn referent(&self) -> &Self {
        if let Self::Reference(target) = self { target.referent() } else { self }
    }

    /// Writes an encoded element as a device lays it out.
    pub fn pack(&self, words: &mut Words<'_>, bytes: &mut [u8]) {
        let mut put = |primitive: Primitive, word: u64| {
            bytes[..primitive.size()].copy_from_slice(&word.to_le_bytes()[..primitive.size()]);
        };
        match self {
            Self::Primitive(primitive) => put(*primitive, next_word(words)),
            Self::Array(item, len) => (0..*len).for_each(|at| item.pack(words, &mut bytes[at * item.size()..])),
            Self::Record(record) => {
                let variant = &record.variants[record.tag.map_or(0, |_| next_word(words) as usize)];
                if let Some(tag) = record.tag {
                    put(tag, variant.discriminant as u64);
                }
                variant.fields.iter().for_each(|(_, ty, offset)| ty.pack(words, &mut bytes[*offset..]));
            }
            Self::Reference(_) | Self::View(..) => unreachable!("only elements are packed"),
        }
    }

    /// Encodes an element that a device wrote.
    pub fn unpack(&self, bytes: &[u8], words: &mut Vec<u64>) {
        let get = |primitive: Primitive| {
            let mut word = [0; 8];
            word[..primitive.size()].copy_from_slice(&bytes[..primitive.size()]);
            u64::from_le_bytes(word)
        };
        match self {
            Self::Primitive(primitive) => words.push(get(*primitive)),
            Self::Array(item, len) => (0..*len).for_each(|at| item.unpack(&bytes[at * item.size()..], words)),
            Self::Record(record) => {
                let number = record.tag.map(|tag| {
                    let discriminant = tag.integer_from(get(tag));
                    record.variants.iter().position(|variant| variant.discriminant == discriminant).unwrap_or(0)
                });
                words.extend(number.map(|number| number as u64));
                let fields = &record.variants[number.unwrap_or(0)].fields;
                fields.iter().for_each(|(_, ty, offset)| ty.unpack(&bytes[*offset..], words));
            }
            Self::Reference(_) | Self::View(..) => unreachable!("only elements are unpacked"),
        }
    }
}
