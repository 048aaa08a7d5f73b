//! The C++ file being built: its type and function definitions, and the names in use.

use super::{Emitter, Tally};
use crate::codegen::facts::Facts;
use crate::codegen::messages::MessageSites;
use crate::codegen::variant::{ThreadMapping, Variant};
use crate::codegen::{Result, Unsupported};
use crate::kernels::ALIGNMENT;
use crate::tree::function::{Function, Lookup, Operation};
use crate::types::{Record, Type};
use std::any::TypeId;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub(in crate::codegen) struct Module {
    /// Each definition follows those that it uses.
    pub(in crate::codegen) definitions: String,
    pub(in crate::codegen) records: HashMap<Arc<Record>, String>,
    pub(in crate::codegen) messages: MessageSites,
    pub(in crate::codegen) prints: bool,
    /// As in the [`Variant`].
    pub(super) defers_checks: bool,
    pub(super) has_sparse_rows: bool,
    /// Whether each thread loops along a row of its own, dense or sparse.
    pub(in crate::codegen) has_own_rows: bool,
    pub(super) combines_sums: bool,
    /// The type of each `+=` that waits in `cx.pending`.
    pub(in crate::codegen) pending_sums: Vec<String>,
    /// A function is printed once for each set of facts about its calls.
    functions: HashMap<(TypeId, Facts), Rc<Signature>>,
    /// The functions that are being printed.
    callers: Vec<TypeId>,
    /// The constants in device memory, by their bytes.
    tables: HashMap<Vec<u8>, String>,
    names: HashMap<String, usize>,
}

/// A function that has been printed.
pub(in crate::codegen) struct Signature {
    pub(in crate::codegen) rust_name: &'static str,
    pub(in crate::codegen) name: String,
    pub(in crate::codegen) parameters: Vec<Type>,
    pub(in crate::codegen) result: Type,
    pub(in crate::codegen) can_fault: bool,
    pub(in crate::codegen) changes_receiver: bool,
    /// Whether it changes a view, so that only one thread of a team may run it.
    pub(in crate::codegen) has_effects: bool,
    pub(super) tally: Tally,
}

/// The steps of a reducer, printed.
pub(in crate::codegen) struct Reducer {
    pub(in crate::codegen) start: Rc<Signature>,
    pub(in crate::codegen) lift: Rc<Signature>,
    pub(in crate::codegen) merge: Rc<Signature>,
}

impl Reducer {
    /// Those of the reducer and its state.
    pub(in crate::codegen) fn types(&self) -> [Type; 2] {
        [&self.start.parameters[0], &self.start.result].map(Type::clone)
    }

    pub(in crate::codegen) fn can_fault(&self) -> bool {
        [&self.start, &self.lift, &self.merge].iter().any(|step| step.can_fault)
    }
}

impl Module {
    pub(in crate::codegen) fn for_variant(
        &Variant { defers_checks, has_own_rows, combines_sums, mapping, .. }: &Variant,
    ) -> Self {
        let has_sparse_rows = matches!(mapping, ThreadMapping::Teams { has_sparse_rows: true, .. });
        Self { defers_checks, has_own_rows, combines_sums, has_sparse_rows, ..Self::default() }
    }

    /// A new C++ name that recalls `rust_name`. The number keeps it from any keyword, macro or other name.
    pub(in crate::codegen) fn fresh_name(&mut self, rust_name: &str) -> String {
        let words = rust_name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("_");
        if !stem.contains(|c: char| c.is_ascii_lowercase()) {
            stem.make_ascii_lowercase();
        }
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'x');
        }
        let uses = self.names.entry(stem.clone()).or_default();
        *uses += 1;
        format!("{stem}_{uses}")
    }

    /// A place in the device's memory that holds an encoded constant.
    pub(in crate::codegen) fn table(&mut self, ty: &Type, words: &[u64]) -> String {
        let mut bytes = vec![0; ty.size().next_multiple_of(8)];
        ty.pack(&mut words.iter(), &mut bytes);
        let name = self.tables.get(&bytes).cloned().unwrap_or_else(|| {
            let words = bytes.as_chunks().0.iter().map(|word| format!("{:#x},", u64::from_le_bytes(*word)));
            let (name, words) = (self.fresh_name("table"), String::from_iter(words));
            self.definitions += &format!("alignas({ALIGNMENT}) __device__ const u64 {name}[] = {{{words}}};\n\n");
            self.tables.entry(bytes).or_insert(name).clone()
        });
        format!("(*reinterpret_cast<const {}*>({name}))", self.type_name(ty))
    }

    /// Prints a `#[kernel]` function, unless that has been done.
    pub(in crate::codegen) fn function(
        &mut self,
        id: TypeId,
        describe: fn() -> Function,
        facts: &Facts,
    ) -> Result<Rc<Signature>> {
        let key = (id, facts.clone());
        if let Some(signature) = self.functions.get(&key) {
            return Ok(Rc::clone(signature));
        }
        let function = describe();
        if self.callers.contains(&id) {
            return Err(Unsupported(format!("`{}` is recursive, which a device cannot run", function.body.name)));
        }
        let name = self.fresh_name(function.body.name);
        self.callers.push(id);
        let printed = Emitter::new(self, &function, facts, None).print(&name)?;
        self.callers.pop();
        self.definitions += &printed.text;
        let signature = Rc::new(Signature {
            rust_name: function.body.name,
            name,
            parameters: function.parameters().to_vec(),
            result: function.types[0].clone(),
            can_fault: printed.can_fault,
            changes_receiver: function.changes_receiver(),
            has_effects: facts.has_effects,
            tally: printed.tally,
        });
        self.functions.insert(key, Rc::clone(&signature));
        Ok(signature)
    }

    pub(in crate::codegen) fn reducer(&mut self, steps: Lookup) -> Result<Reducer> {
        let mut step = |name| match steps(name) {
            Operation::Call(id, describe) => self.function(id, describe, Facts::none()),
            _ => unreachable!("reducers are `#[kernel]` code"),
        };
        Ok(Reducer { start: step("start")?, lift: step("lift")?, merge: step("merge")? })
    }
}

/// `text` as a C++ string literal.
pub(in crate::codegen) fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(string_literal("a\"\n\\é"), r#""a\042\012\134\303\251""#);
        let mut module = Module::default();
        let names = ["int", "int", "M_PI", "__x", "φ", "_"].map(|name| module.fresh_name(name));
        assert_eq!(names, ["int_1", "int_2", "m_pi_1", "x_1", "x_2", "x_3"]);
    }
}
