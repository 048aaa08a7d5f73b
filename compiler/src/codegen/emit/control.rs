//! Blocks, branches and loops.
//!
//! Every `goto` leaves a pair of braces for a label just after it, so none jumps past a declaration.

use super::deferred_checks::Counter;
use super::loop_tuning::LoopBody;
use super::{Emitter, Flow, Kind, Local, Returns, Stop, Val, Variable, reached};
use crate::codegen::facts::{Answer, SiteId};
use crate::codegen::messages::MessageSite;
use crate::tree::ir::{Expr, Pattern, Sequence, Target};
use crate::types::{Primitive, Type};

/// Where `break` and `continue` go. A label is made when it is first needed.
pub(super) struct Exits {
    result: Variable,
    end: Option<String>,
    next: Option<String>,
}

/// The start of a C++ `for`.
struct Head {
    opening: String,
    item: Val,
    /// The most steps that it takes, if its bounds are constants.
    steps: Option<usize>,
    /// It is there if `item` simply counts from a start to an end.
    counter: Option<Counter>,
}

impl Emitter<'_> {
    pub(super) fn block(&mut self, statements: &[(u32, Expr)], has_value: bool) -> Flow {
        let mut last = Val::unit();
        for (line, statement) in statements {
            self.source_line = *line;
            last = self.value(statement)?;
        }
        // A block gives a copy, which must not be taken for the place that it came from.
        let copy = if last.kind == Kind::Temporary { last } else { Val { kind: Kind::Computed, ..last } };
        Ok(if has_value { copy } else { Val::unit() })
    }

    pub(super) fn let_statement(&mut self, pattern: &Pattern, value: Option<&Expr>, otherwise: Option<&Expr>) -> Flow {
        match (pattern, value, otherwise) {
            (Pattern::Bind(local, _), None, _) => {
                let variable = self.variable(self.function.body.locals[*local].0);
                self.locals.insert(*local, Local::Deferred(variable));
            }
            (_, None, _) => return Err(self.unsupported("a pattern with no value")),
            (_, Some(value), None) => self.value(value).and_then(|value| self.bind(pattern, value))?,
            (_, Some(value), Some(otherwise)) => {
                let subject = self.value(value).map(|value| self.subject(value))?;
                let matched = self.matched(pattern, &subject)?;
                if let Some(test) = matched.test() {
                    self.nested(&format!("if (!({test}))"), |this| this.value(otherwise))?;
                }
                self.introduce(matched);
            }
        }
        Ok(Val::unit())
    }

    /// Prints a condition, which may bind names, so that `otherwise` runs if it fails.
    fn require(&mut self, condition: &Expr, otherwise: &str) -> Flow<()> {
        match condition {
            Expr::And(left, right) => self.require(left, otherwise).and_then(|()| self.require(right, otherwise)),
            Expr::Test(pattern, value) => {
                let subject = self.value(value).map(|value| self.subject(value))?;
                self.require_match(pattern, &subject, otherwise)
            }
            _ => self.value(condition).map(|holds| self.line(format!("if (!{}) {otherwise}", holds.code))),
        }
    }

    fn require_match(&mut self, pattern: &Pattern, subject: &Val, otherwise: &str) -> Flow<()> {
        let matched = self.matched(pattern, subject)?;
        if let Some(test) = matched.test() {
            self.line(format!("if (!({test})) {otherwise}"));
        }
        self.introduce(matched);
        Ok(())
    }

    /// Evaluates one branch into `result`. A missing branch gives `()`.
    fn branch(&mut self, result: &mut Variable, value: Option<&Expr>) -> Flow<()> {
        let value = value.map_or(Ok(Val::unit()), |value| self.value(value))?;
        let value = match result.ty.clone() {
            Some(ty) => self.adjust(value, &ty)?,
            None => value,
        };
        self.assign_variable(result, &value);
        Ok(())
    }

    pub(super) fn if_else(&mut self, condition: &Expr, then: &Expr, otherwise: Option<&Expr>) -> Flow {
        fn binds(condition: &Expr) -> bool {
            matches!(condition, Expr::Test(..))
                || matches!(condition, Expr::And(left, right) if binds(left) || binds(right))
        }
        let mut result = self.variable("t");
        if binds(condition) {
            let end = self.module.fresh_name("end_if");
            self.attempt(&mut result, &end, then, |this, fail| this.require(condition, fail))?;
            self.nested("", |this| this.branch(&mut result, otherwise))?;
            self.line(format!("{end}:;"));
        } else {
            let opening = format!("if ({})", self.value(condition)?.bare());
            self.nested(&opening, |this| this.branch(&mut result, Some(then)))?;
            match otherwise {
                Some(_) => _ = self.nested("else", |this| this.branch(&mut result, otherwise))?,
                None => result.ty = Some(Type::unit()),
            }
        }
        result.value(Kind::Temporary)
    }

    /// One arm: if `enter` succeeds, evaluates `value` and goes to `end`, and otherwise falls through.
    fn attempt(
        &mut self,
        result: &mut Variable,
        end: &str,
        value: &Expr,
        enter: impl FnOnce(&mut Self, &str) -> Flow<()>,
    ) -> Flow<()> {
        let next = self.module.fresh_name("next_arm");
        self.nested("", |this| {
            enter(this, &format!("goto {next};"))?;
            this.branch(result, Some(value))?;
            this.line(format!("goto {end};"));
            Ok(())
        })?;
        self.line(format!("{next}:;"));
        Ok(())
    }

    pub(super) fn match_arms(&mut self, subject: &Expr, arms: &[(Pattern, Option<Expr>, Expr)]) -> Flow {
        let subject = self.value(subject).map(|value| self.subject(value))?;
        let (mut result, end) = (self.variable("t"), self.module.fresh_name("end_match"));
        let Some(((last_pattern, _, last_value), others)) = arms.split_last() else { return Err(Stop::Diverged) };
        for (pattern, guard, value) in others {
            self.attempt(&mut result, &end, value, |this, fail| {
                this.require_match(pattern, &subject, fail)?;
                guard.iter().try_for_each(|guard| this.require(guard, fail))
            })?;
        }
        // Rustc has shown that nothing else is left.
        self.nested("", |this| {
            this.bind(last_pattern, subject).and_then(|()| this.branch(&mut result, Some(last_value)))
        })?;
        self.line(format!("{end}:;"));
        result.value(Kind::Temporary)
    }

    /// Prints something that `break` can leave. If it can also end by itself, `inside` gives that value.
    pub(super) fn breakable(&mut self, target: Target, inside: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let result = self.variable("t");
        self.targets.insert(target, Exits { result, end: None, next: None });
        self.nested("", |this| inside(this).map(|value| this.set_result(target, &value)))?;
        let exits = self.targets.remove(&target).expect("inserted above");
        exits.end.iter().for_each(|end| self.line(format!("{end}:;")));
        exits.result.value(Kind::Temporary)
    }

    fn set_result(&mut self, target: Target, value: &Val) {
        let mut exits = self.targets.remove(&target).expect("`break` is inside its target");
        self.assign_variable(&mut exits.result, value);
        self.targets.insert(target, exits);
    }

    fn repeat(&mut self, target: Target, opening: &str, iteration: impl FnOnce(&mut Self) -> Flow) -> Flow<LoopBody> {
        let inside = |this: &mut Self| {
            let start = this.keep_line();
            reached(iteration(this))?;
            if let Some(next) = this.targets[&target].next.clone() {
                this.lines[start].text = "{".into();
                this.line(format!("}} {next}:;"));
            }
            Ok(())
        };
        let (printed, body) = self.loop_body(|this| this.nested(opening, inside));
        printed.map(|_| body)
    }

    pub(super) fn labelled(&mut self, target: Target, block: &Expr) -> Flow {
        self.breakable(target, |this| this.value(block))
    }

    pub(super) fn while_loop(&mut self, target: Target, condition: Option<&Expr>, body: &Expr) -> Flow {
        self.breakable(target, |this| {
            this.repeat(target, "for (;;)", |this| {
                condition.iter().try_for_each(|condition| this.require(condition, "break;"))?;
                this.value(body)
            })?;
            condition.map(|_| Val::unit()).ok_or(Stop::Diverged)
        })
    }

    pub(super) fn for_loop(&mut self, target: Target, pattern: &Pattern, sequence: &Sequence, body: &Expr) -> Flow {
        self.breakable(target, |this| {
            let Head { opening, item, steps, counter } = this.sequence(target, sequence)?;
            let line = this.lines.len();
            let body = this.repeat(target, &opening, |this| {
                this.tally.indexes_arrays = matches!(sequence, Sequence::Items(_));
                this.reads.counters.extend(counter.as_ref().map(|counter| counter.at.code.clone()));
                this.bind(pattern, item.clone())?;
                this.value(body)
            })?;
            if let (false, Some(counter)) = (this.unroll(line, steps, &body), &counter) {
                this.defer_checks_of_for(line, counter, &body);
            }
            Ok(Val::unit())
        })
    }

    fn sequence(&mut self, target: Target, sequence: &Sequence) -> Flow<Head> {
        let at = self.module.fresh_name("at");
        match sequence {
            Sequence::Range(start, end, included, adaptors) => {
                let Ok(bounds) = <[Val; 2]>::try_from(self.operands([*start, *end])?) else { unreachable!() };
                let bounds = bounds.map(|bound| self.snapshot(bound));
                let (start, end, ty) = (&bounds[0].code, &bounds[1].code, bounds[0].ty.clone());
                let (name, constants) = (self.module.type_name(&ty), bounds[0].integer().zip(bounds[1].integer()));
                let mut steps =
                    constants.and_then(|(start, end)| usize::try_from(end - start + i128::from(*included)).ok());
                if !included && adaptors.is_empty() {
                    let mut counter = Counter { at: Val::new(at, ty, Kind::Temporary), bounds };
                    let mut item = counter.at.clone();
                    // The GPU's compiler then steps addresses along with the counter, and unrolls further.
                    if self.facts.answer(SiteId::Loop(target)) == Answer::SmallBounds {
                        item = Val { code: format!("{name}({})", item.code), kind: Kind::Computed, ..item };
                        counter.at.ty = Type::Primitive(Primitive::I32);
                        counter.bounds =
                            counter.bounds.map(|it| Val::computed(format!("i32({})", it.code), Primitive::I32));
                    }
                    return Ok(Head { opening: self.head_of(&counter), item, steps, counter: Some(counter) });
                }
                self.line(format!("dv::Steps<{name}> {at}({start}, {end}, {included});"));
                for adaptor in *adaptors {
                    let Some(step) = adaptor else {
                        self.line(format!("{at}.rev();"));
                        continue;
                    };
                    let step = self.value(step).map(|step| self.snapshot(step))?;
                    steps = steps.filter(|_| step.integer().is_some());
                    self.fault_if(
                        &format!("{} == 0", step.code),
                        MessageSite::Text("assertion failed: step != 0".into()),
                        "",
                    );
                    self.line(format!("{at}.step_by({});", step.code));
                }
                let item = Val::new(format!("{at}.value"), ty, Kind::Temporary);
                Ok(Head { opening: format!("for (; {at}.more; {at}.advance())"), item, steps, counter: None })
            }
            Sequence::Items(items) => {
                let items = self.value(items).map(|items| self.snapshot(items))?;
                let count = self.item_count(&items).map(|count| self.snapshot(count))?;
                let (opening, item) =
                    (format!("for (u64 {at} = 0; {at} < {}; ++{at})", count.code), self.item_at(&items, &at)?);
                Ok(Head { opening, item, steps: count.integer().map(|count| count as usize), counter: None })
            }
        }
    }

    /// `items` is an array, a view of rank 1, a reference to either, or a range. It never changes.
    pub(super) fn item_count(&mut self, items: &Val) -> Flow {
        let Val { code, ty, .. } = items.clone().referent();
        Ok(match ty {
            Type::Array(_, len) => Val::literal(Primitive::U64, len as u64),
            Type::View(..) => Val::computed(format!("u64({code}.shape[0])"), Primitive::U64),
            _ => {
                let [start, end] = ["start_", "end_"].map(|bound| format!("{code}.{bound}"));
                Val::computed(format!("({start} < {end} ? u64({end}) - u64({start}) : 0ull)"), Primitive::U64)
            }
        })
    }

    /// What iterating over those gives at a position below their count. It prints no statement.
    pub(super) fn item_at(&mut self, items: &Val, at: &str) -> Flow {
        let (is_borrowed, items) = (matches!(items.ty, Type::Reference(_)), items.clone().referent());
        self.tally.indexes_arrays |= matches!(items.ty, Type::Array(..));
        match &items.ty {
            Type::Array(item, _) if is_borrowed => Ok(self.borrow(items.item(at, item))),
            Type::Array(item, _) => Ok(items.item(at, item)),
            Type::View(..) => Ok(self.borrow(items.cell(format!(".in_order({at})")))),
            Type::Record(range) => {
                let start = self.field(&items, range, 0, 0);
                let code = format!("{}(u64({}) + {at})", self.module.type_name(&start.ty), start.code);
                Ok(Val::new(code, start.ty, Kind::Computed))
            }
            _ => Err(self.unsupported("this sequence")),
        }
    }

    pub(super) fn break_to(&mut self, target: Target, value: Option<&Expr>) -> Flow {
        let value = value.map_or(Ok(Val::unit()), |value| self.value(value))?;
        self.set_result(target, &value);
        self.jump(target, "end", |exits| &mut exits.end)
    }

    pub(super) fn continue_to(&mut self, target: Target) -> Flow {
        self.jump(target, "next", |exits| &mut exits.next)
    }

    fn jump(&mut self, target: Target, stem: &str, label: fn(&mut Exits) -> &mut Option<String>) -> Flow {
        let exits = self.targets.get_mut(&target).expect("a jump is inside its target");
        let label = label(exits).get_or_insert_with(|| self.module.fresh_name(stem)).clone();
        self.line(format!("goto {label};"));
        self.tally.does_more_than_read = true;
        Err(Stop::Diverged)
    }

    pub(super) fn give_back(&mut self, value: Option<&Expr>) -> Flow {
        let result = match self.returns {
            Returns::Function(result) => result,
            Returns::Closure(target) => return self.break_to(target, value),
        };
        let value = value.map_or(Ok(Val::unit()), |value| self.value(value))?;
        let value = self.adjust(value, &self.ty(result))?;
        self.line(format!("return {};", value.bare()));
        Err(Stop::Diverged)
    }
}
