//! Rust types and literals in C++.
//!
//! A struct lists its fields in memory order with explicit padding, so that it has the layout which Rust chose. An
//! enum is a union of such structs and its tag. Fields of no size are left out.

use super::module::Module;
use crate::order::sorted_by;
use crate::types::{Primitive, Record, Type, Variant};
use std::fmt::Write;
use std::sync::Arc;

pub(in crate::codegen) fn primitive_name(primitive: Primitive) -> String {
    format!("{primitive:?}").to_lowercase()
}

/// A literal of exactly this type, from the word that `Capture::encode` gives.
pub(in crate::codegen) fn literal(primitive: Primitive, word: u64) -> String {
    let text = match primitive {
        Primitive::Bool => return (word != 0).to_string(),
        Primitive::F32 if f32::from_bits(word as u32).is_finite() => format!("{:?}f", f32::from_bits(word as u32)),
        Primitive::F64 if f64::from_bits(word).is_finite() => format!("{:?}", f64::from_bits(word)),
        Primitive::F32 => return format!("dv::from_bits({word:#x}u)"),
        Primitive::F64 => return format!("dv::from_bits({word:#x}ull)"),
        _ => match (primitive, primitive.integer_from(word)) {
            (Primitive::I32, value) if value > i32::MIN.into() => value.to_string(),
            (Primitive::I64, value) if value > i64::MIN.into() => format!("{value}ll"),
            (Primitive::U32, value) => format!("{value}u"),
            (Primitive::U64, value) => format!("{value}ull"),
            (Primitive::I64, _) => return format!("i64({word:#x}ull)"),
            (_, value) => return format!("{}({value})", primitive_name(primitive)),
        },
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

/// The member of a record that holds a field, such as `x_` or `Some_.f0_`.
pub(in crate::codegen) fn member(record: &Record, variant: usize, field: usize) -> String {
    let field = identifier(record.variants[variant].fields[field].0, field);
    if record.tag.is_some() { format!("{}.{field}", identifier(record.variants[variant].name, variant)) } else { field }
}

fn identifier(name: &str, number: usize) -> String {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.is_ascii() && !name.contains('#');
    if plain { format!("{name}_") } else { format!("_{number}") }
}

impl Module {
    /// The C++ name of a type, defining it if need be.
    pub(in crate::codegen) fn type_name(&mut self, ty: &Type) -> String {
        match ty {
            Type::Primitive(primitive) => primitive_name(*primitive),
            Type::Array(item, len) => format!("dv::Array<{}, {len}>", self.type_name(item)),
            Type::Reference(target) => format!("{}*", self.type_name(target)),
            Type::View(cell, rank) => format!("dv::View<{}, {rank}>", self.type_name(cell)),
            Type::Record(record) if record.size == 0 => "dv::Unit".into(),
            Type::Record(record) => match self.records.get(record) {
                Some(name) => name.clone(),
                // The size of a view depends on the kernel's index width.
                None => self.define(record, !ty.holds_view()),
            },
        }
    }

    /// A body's index of this type, from the words `at` that a thread mapping hands over.
    pub(in crate::codegen) fn index_from_words(&mut self, ty: &Type) -> String {
        let name = self.type_name(ty);
        if matches!(ty, Type::Array(..)) { format!("{name}::converted(at)") } else { format!("{name}(at[0])") }
    }

    fn define(&mut self, record: &Arc<Record>, exact: bool) -> String {
        let name = self.fresh_name(record.name);
        let members = match record.tag {
            None => self.members(&record.variants[0], exact.then_some(record.size), "    "),
            Some(tag) => {
                let mut members = format!("    union {{\n        u8 bytes[{}];\n", record.size);
                writeln!(members, "        {} tag;", primitive_name(tag)).unwrap();
                for (number, variant) in record.variants.iter().enumerate() {
                    if variant.fields.iter().any(|(_, ty, _)| ty.size() > 0) {
                        let fields = self.members(variant, Some(record.size), "            ");
                        writeln!(
                            members,
                            "        struct {{\n{fields}        }} {};",
                            identifier(variant.name, number)
                        )
                        .unwrap();
                    }
                }
                members + "    };\n"
            }
        };
        writeln!(self.definitions, "struct alignas({}) {name} {{\n{members}}};", record.align).unwrap();
        if exact {
            writeln!(self.definitions, "static_assert(sizeof({name}) == {});", record.size).unwrap();
        }
        self.definitions.push('\n');
        self.records.insert(Arc::clone(record), name.clone());
        name
    }

    /// With a `size`, the members are padded to their offsets and to that size.
    fn members(&mut self, variant: &Variant, size: Option<usize>, indent: &str) -> String {
        let fields: Vec<_> = variant.fields.iter().enumerate().filter(|(_, (_, ty, _))| ty.size() > 0).collect();
        let fields = sorted_by(&fields, |(_, a), (_, b)| a.2.cmp(&b.2)).copied();
        let (mut text, mut end) = (String::new(), 0);
        let padding = |from: usize, to: usize| match size {
            Some(_) if to > from => format!("{indent}u8 padding{from}[{}];\n", to - from),
            _ => String::new(),
        };
        for (number, (name, ty, offset)) in fields {
            let ty_name = self.type_name(ty);
            writeln!(text, "{}{indent}{ty_name} {};", padding(end, *offset), identifier(name, number)).unwrap();
            end = offset + ty.size();
        }
        text + &padding(end, size.unwrap_or(0))
    }
}
