//! Calls of `#[kernel]` functions and of builtins, and the macros that print or fail.

use super::module::Signature;
use super::team::Group;
use super::{Emitter, Flow, Kind, Stop, Val, list};
use crate::codegen::facts::SiteId;
use crate::codegen::messages::MessageSite;
use crate::kernels::FAULT_WORDS;
use crate::tree::function::{Function, Operation};
use crate::tree::ir::{Call, Expr, Slot};
use crate::types::{Primitive, Type};
use std::any::TypeId;
use std::rc::Rc;

impl Emitter<'_> {
    /// Prints a function for what is known of its call at `site`.
    pub(super) fn callee(&mut self, site: SiteId, id: TypeId, describe: fn() -> Function) -> Flow<Rc<Signature>> {
        Ok(self.module.function(id, describe, self.facts.of_call(site))?)
    }

    pub(super) fn call(&mut self, call: &Call) -> Flow {
        let site = SiteId::Operation(call.operation);
        if self.is_answered(site) {
            return self.operands(call.arguments).map(|operands| self.answered(site, call.name, operands));
        }
        let callee = match self.function.operations[call.operation](call.name) {
            Operation::Call(id, describe) => self.callee(site, id, describe)?,
            Operation::Constant(words) => return Ok(self.constant(&self.ty(call.result), &mut words.iter())),
            Operation::Missing(cause) => {
                self.fault_if("", MessageSite::Text(cause.into()), "");
                return Err(Stop::Diverged);
            }
            _ => return self.builtin(call),
        };
        // A receiver is borrowed before the other arguments are evaluated.
        let mut held = Vec::new();
        for (argument, parameter) in call.arguments.iter().zip(&callee.parameters) {
            let argument = self.place(argument, held.is_empty() && callee.changes_receiver)?;
            let argument = self.adjust(argument, parameter)?;
            held.push(self.hold(argument));
        }
        let arguments = held.into_iter().map(|held| self.release(held)).collect();
        self.invoke(&callee, arguments)
    }

    pub(super) fn invoke(&mut self, callee: &Signature, arguments: Vec<Val>) -> Flow {
        if callee.has_effects && self.group != Group::Thread {
            return self.once(|this| this.invoke(callee, arguments));
        }
        let mut code = format!("{}(cx", callee.name);
        for (argument, parameter) in arguments.into_iter().zip(&callee.parameters) {
            code += &format!(", {}", self.adjust(argument, parameter)?.bare());
        }
        let result = self.declare("t", &Val::new(code + ")", callee.result.clone(), Kind::Computed), Kind::Temporary);
        self.tally.add(callee.tally);
        if callee.can_fault {
            self.line("if (cx.failed) return {};");
            self.can_fault = true;
        }
        // It may have written through a reference among its arguments.
        self.effects += usize::from(callee.parameters.iter().any(|parameter| parameter.primitive().is_none()));
        Ok(result)
    }

    /// What is not named here is a function of the same name in the C++ prelude.
    fn builtin(&mut self, call: &Call) -> Flow {
        let result = self.ty(call.result);
        let given = match call.arguments {
            [items] if call.name == "iter_mut" => vec![self.place(items, true)?],
            arguments => self.operands(arguments)?,
        };
        if let ("item_count" | "item_at", [items, rest @ ..]) = (call.name, &given[..]) {
            let items = self.dereference(items.clone())?;
            let Some(position) = rest.first() else { return self.item_count(&items) };
            let position = self.snapshot(position.clone());
            return self.item_at(&items, &position.code);
        }
        self.tally.does_more_than_read |= matches!(call.name, "swap" | "replace");
        let mut arguments: Vec<_> = given.into_iter().map(Val::referent).collect();
        if let Some(part) = self.subview(SiteId::Operation(call.operation), call.name, &arguments, &result) {
            return Ok(part);
        }
        let code = match (call.name, arguments.first().map(|receiver| &receiver.ty)) {
            ("from" | "into" | "from_f64" | "to_f64" | "cast_signed" | "cast_unsigned", _) => {
                return self.cast(arguments.remove(0), result);
            }
            ("view", _) => return Ok(arguments.remove(0)),
            ("iter" | "iter_mut", _) => return Ok(self.borrow(arguments.remove(0))),
            ("len", Some(Type::Array(_, len))) => return Ok(Val::literal(Primitive::U64, *len as u64)),
            (name, _) => format!("dv::{name}({})", list(&arguments)),
        };
        Ok(Val::new(code, result, Kind::Computed))
    }

    /// The report of a message, its arguments as C++, and how many words they take.
    fn message(&mut self, message: Slot, arguments: &[Expr]) -> Flow<(MessageSite, String, usize)> {
        let arguments: Vec<_> = self.operands(arguments)?.into_iter().map(Val::referent).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let words = types.iter().map(|ty| ty.size().div_ceil(8)).sum();
        let report = MessageSite::Message(self.function.messages[message].clone(), types);
        Ok((report, list(arguments.iter().filter(|argument| argument.ty.size() > 0)), words))
    }

    pub(super) fn print_line(&mut self, message: Slot, arguments: &[Expr]) -> Flow {
        let (report, arguments, _) = self.message(message, arguments)?;
        let (place, comma) = (self.module.messages.add(report), if arguments.is_empty() { "" } else { ", " });
        self.line(format!("dv::print(cx, {place}{comma}{arguments});"));
        (self.module.prints, self.tally.does_more_than_read) = (true, true);
        Ok(Val::unit())
    }

    pub(super) fn fail(&mut self, message: Slot, arguments: &[Expr]) -> Flow {
        // The record also holds the launch's ticket and the report's number.
        match self.message(message, arguments)? {
            (report, arguments, words) if words + 2 <= FAULT_WORDS => self.fault_if("", report, &arguments),
            _ => self.fault_if(
                "",
                MessageSite::Text("an assertion failed; its arguments are too large to report".into()),
                "",
            ),
        }
        Err(Stop::Diverged)
    }
}
