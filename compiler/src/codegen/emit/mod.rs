//! Prints one function.
//!
//! Anything that has an effect or can fault becomes a statement, in Rust's order. What is left is an expression with
//! no effect, which C++ may evaluate in any order.

mod atomic;
mod call;
mod closure;
mod control;
mod deferred_checks;
mod edges;
mod expr;
mod loop_tuning;
pub(super) mod module;
mod operator;
mod pattern;
mod place;
mod team;
pub(super) mod types;
mod view;

use super::facts::Facts;
use super::messages::MessageSite;
use crate::codegen::{Result, Unsupported};
use crate::tree::function::Function;
use crate::tree::ir::{Expr, Slot, Target};
use crate::types::{Primitive, Type};
use loop_tuning::Tally;
use module::{Module, string_literal};
use std::collections::HashMap;

/// What a loop's body sees beyond its parameters.
pub(super) struct LoopScope {
    pub(super) has_teams: bool,
    /// The C++ name of each capture that is an argument of the kernel.
    pub(super) captures: Vec<Option<String>>,
}

pub(super) struct Emitter<'a> {
    module: &'a mut Module,
    function: &'a Function,
    /// Those of this call of the function, or of the closure that is being expanded.
    facts: &'a Facts,
    /// A helper has none.
    scope: Option<&'a LoopScope>,
    lines: Vec<Line>,
    depth: usize,
    source_line: u32,
    locals: HashMap<usize, Local>,
    targets: HashMap<Target, control::Exits>,
    /// Counts writes, to tell whether an operand may have changed since it was evaluated.
    effects: usize,
    can_fault: bool,
    /// What `return` leaves.
    returns: Returns,
    /// The threads that all run the code at hand.
    group: team::Group,
    tally: Tally,
    reads: deferred_checks::Reads,
}

#[derive(Clone, Copy)]
enum Returns {
    /// A C++ function or lambda, with a result of this type.
    Function(Slot),
    /// A closure, which is expanded as a block that can be left.
    Closure(Target),
}

/// An empty line is a place kept for a declaration that may turn out to be needed.
#[derive(Clone)]
struct Line {
    depth: usize,
    source_line: u32,
    text: String,
}

enum Local {
    Bound(Val),
    /// `let x;`, whose type its first assignment gives.
    Deferred(Variable),
}

/// A variable that is declared, at a line kept earlier, once it is given a value.
struct Variable {
    line: usize,
    name: String,
    ty: Option<Type>,
}

/// A C++ expression with no effect.
#[derive(Clone)]
struct Val {
    code: String,
    ty: Type,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A literal or a temporary: it never changes, and must be copied to be borrowed.
    Temporary,
    /// A variable, or part of one, that never changes.
    Fixed,
    /// Something that can be assigned.
    Place,
    /// A cell of a view, or part of one. All threads of a team see it.
    Cell,
    Computed,
}

struct Held {
    value: Val,
    line: usize,
    effects: usize,
}

/// Why an expression has no value.
enum Stop {
    Diverged,
    Failed(Unsupported),
}

type Flow<T = Val> = std::result::Result<T, Stop>;

impl From<Unsupported> for Stop {
    fn from(error: Unsupported) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Printed {
    pub(super) text: String,
    pub(super) can_fault: bool,
    tally: Tally,
}

impl Val {
    fn new(code: impl Into<String>, ty: Type, kind: Kind) -> Self {
        Self { code: code.into(), ty, kind }
    }

    fn computed(code: String, primitive: Primitive) -> Self {
        Self::new(code, Type::Primitive(primitive), Kind::Computed)
    }

    fn unit() -> Self {
        Self::new("dv::Unit{}", Type::unit(), Kind::Temporary)
    }

    /// The value behind any number of references.
    fn referent(self) -> Self {
        match &self.ty {
            Type::Reference(target) => {
                Self::new(format!("(*{})", self.code), (**target).clone(), Kind::Place).referent()
            }
            _ => self,
        }
    }

    /// The code without parentheses around all of it, for where nothing binds more tightly.
    fn bare(&self) -> &str {
        let Some(inner) = self.code.strip_prefix('(').and_then(|code| code.strip_suffix(')')) else {
            return &self.code;
        };
        let mut depths = inner.bytes().scan(0, |depth, byte| {
            *depth += i32::from(byte == b'(') - i32::from(byte == b')');
            Some(*depth)
        });
        if depths.all(|depth| depth >= 0) { inner } else { &self.code }
    }
}

fn list<'a>(values: impl IntoIterator<Item = &'a Val>) -> String {
    values.into_iter().map(Val::bare).collect::<Vec<_>>().join(", ")
}

fn holds_array(ty: &Type) -> bool {
    match ty {
        Type::Array(..) => true,
        Type::Record(record) => record.variants.iter().flat_map(|it| &it.fields).any(|it| holds_array(&it.1)),
        _ => false,
    }
}

fn holds_reference(ty: &Type) -> bool {
    match ty {
        Type::Reference(_) => true,
        Type::Array(item, _) => holds_reference(item),
        Type::Record(record) => record.variants.iter().flat_map(|it| &it.fields).any(|it| holds_reference(&it.1)),
        Type::Primitive(_) | Type::View(..) => false,
    }
}

/// `Some` value, or `None` if the expression diverged.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        function: &'a Function,
        facts: &'a Facts,
        scope: Option<&'a LoopScope>,
    ) -> Self {
        let (locals, targets, source_line) = (HashMap::new(), HashMap::new(), function.body.line);
        Self {
            module,
            function,
            facts,
            scope,
            lines: Vec::new(),
            depth: 1,
            source_line,
            locals,
            targets,
            effects: 0,
            can_fault: false,
            tally: Tally::default(),
            reads: Default::default(),
            returns: Returns::Function(0),
            group: if scope.is_some_and(|scope| scope.has_teams) { team::Group::Team } else { team::Group::Thread },
        }
    }

    /// The definition of the function.
    pub(super) fn print(mut self, name: &str) -> Result<Printed> {
        let body = self.function.body;
        // Borrowed temporaries are declared here, so that they outlive any block.
        self.keep_line();
        let mut parameters = String::new();
        let mut run = || {
            for (pattern, ty) in body.parameters.iter().zip(&self.function.types[1..]) {
                let argument = Val::new(self.module.fresh_name("argument"), ty.clone(), Kind::Fixed);
                parameters += &format!(", {} {}", self.module.type_name(ty), argument.code);
                self.bind(pattern, argument)?;
            }
            self.give_back(Some(&body.value))
        };
        if let Err(Stop::Failed(error)) = run() {
            return Err(error);
        }
        // Rust gives a borrowed constant a place that outlives the call. Here it is a temporary, which would dangle.
        if !self.lines[0].text.is_empty() && holds_reference(&self.function.types[0]) {
            let what = "returning a reference from a function that borrows a constant or a temporary";
            return Err(Unsupported(format!("{}:{}: {what} is not supported on a device", body.file, body.line)));
        }
        let (result, file) = (self.module.type_name(&self.function.types[0]), string_literal(body.file));
        let mut text = format!("#line {} {file}\n", body.line);
        text += &format!("DV_INLINE {result} {name}(dv::Context& cx{parameters}) {{\n");
        let mut source_line = body.line;
        for line in self.lines.iter().filter(|line| !line.text.is_empty()) {
            if std::mem::replace(&mut source_line, line.source_line) != line.source_line {
                text += &format!("#line {source_line}\n");
            }
            text += &format!("{}{}\n", "    ".repeat(line.depth), line.text);
        }
        Ok(Printed { text: text + "}\n\n", can_fault: self.can_fault, tally: self.tally })
    }

    fn line(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.tally.statements = self.tally.statements.saturating_add(usize::from(!text.is_empty()));
        self.lines.push(Line { depth: self.depth, source_line: self.source_line, text });
    }

    fn keep_line(&mut self) -> usize {
        self.line("");
        self.lines.len() - 1
    }

    /// Prints `opening`, what `inside` prints, and a closing brace. Gives `None` if the inside diverged.
    fn nested<T>(&mut self, opening: &str, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        self.line(format!("{opening} {{").trim_start());
        self.depth += 1;
        let flow = inside(self);
        self.depth -= 1;
        self.line("}");
        reached(flow)
    }

    fn declaration(&mut self, stem: &str, value: &Val, kind: Kind) -> (String, Val) {
        let name = self.module.fresh_name(stem);
        let text = format!("{} {name} = {};", self.module.type_name(&value.ty), value.bare());
        if kind != Kind::Place {
            self.reads.declared(&name, value);
        }
        (text, Val::new(name, value.ty.clone(), kind))
    }

    fn declare(&mut self, stem: &str, value: &Val, kind: Kind) -> Val {
        let (text, variable) = self.declaration(stem, value, kind);
        self.line(text);
        variable
    }

    /// The value as it is now, in a form that is cheap to repeat.
    fn snapshot(&mut self, value: Val) -> Val {
        if matches!(value.kind, Kind::Temporary | Kind::Fixed) {
            value
        } else {
            self.declare("t", &value, Kind::Temporary)
        }
    }

    /// Notes a value that will be used only after more has been evaluated.
    fn hold(&mut self, value: Val) -> Held {
        Held { value, line: self.keep_line(), effects: self.effects }
    }

    /// The value as it was when it was held.
    fn release(&mut self, Held { value, line, effects }: Held) -> Val {
        if self.effects == effects || matches!(value.kind, Kind::Temporary | Kind::Fixed) {
            return value;
        }
        let (text, copy) = self.declaration("t", &value, Kind::Temporary);
        self.lines[line].text = text;
        copy
    }

    /// Evaluates from left to right.
    fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Flow<Vec<Val>> {
        let held = exprs.into_iter().map(|expr| self.value(expr).map(|value| self.hold(value)));
        Ok(held.collect::<Flow<Vec<_>>>()?.into_iter().map(|held| self.release(held)).collect())
    }

    fn variable(&mut self, stem: &str) -> Variable {
        Variable { line: self.keep_line(), name: self.module.fresh_name(stem), ty: None }
    }

    fn assign_variable(&mut self, variable: &mut Variable, value: &Val) {
        variable.ty = Some(value.ty.clone());
        if value.ty != Type::unit() {
            self.lines[variable.line].text = format!("{} {};", self.module.type_name(&value.ty), variable.name);
            self.line(format!("{} = {};", variable.name, value.bare()));
            self.reads.assigned(&variable.name);
        }
    }

    /// Ends the iteration with a fault if `condition` holds.
    fn fault_if(&mut self, condition: &str, report: MessageSite, arguments: &str) {
        let place = self.module.messages.add(report);
        let comma = if arguments.is_empty() { "" } else { ", " };
        let fault = format!("dv::fault(cx, {place}{comma}{arguments}); return {{}};");
        self.line(if condition.is_empty() { fault } else { format!("if ({condition}) {{ {fault} }}") });
        (self.can_fault, self.tally.does_more_than_read) = (true, true);
    }

    /// For what the macros let through and the emitter cannot print.
    fn unsupported(&self, what: impl std::fmt::Display) -> Stop {
        let at = format!("{}:{}", self.function.body.file, self.source_line);
        Stop::Failed(Unsupported(format!("{at}: {what} is not supported on a device")))
    }
}

impl Variable {
    /// Its value, or divergence if nothing was ever assigned.
    fn value(&self, kind: Kind) -> Flow {
        match self.ty.clone().ok_or(Stop::Diverged)? {
            ty if ty == Type::unit() => Ok(Val::unit()),
            ty => Ok(Val::new(&self.name, ty, kind)),
        }
    }
}
