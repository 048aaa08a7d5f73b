//! Inner loops, and the effects of a team's own code. `kernels/team.h` is the other half.

use super::deferred_checks::FastCopy;
use super::{Emitter, Flow, Kind, Returns, Stop, Val, reached};
use crate::tree::ir::{Expr, InnerLoop, Pattern, Slot};
use crate::types::Type;

/// Threads that run the same code on the same values. Each has a type of its name in `kernels/team.h`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Group {
    Team,
    /// Those that run one iteration of an inner loop that holds others.
    Subteam,
    Thread,
}

impl Emitter<'_> {
    /// Prints `step`, which changes `place` by `operands`. If that is a cell, one thread of a team carries it out.
    pub(super) fn change<const N: usize>(
        &mut self,
        place: &Val,
        operands: [Val; N],
        step: impl FnOnce(&mut Self, [Val; N]) -> Flow,
    ) -> Flow {
        if place.kind == Kind::Cell { self.once(|this| step(this, operands)) } else { step(self, operands) }
    }

    /// Prints `step` for one thread to carry out, if every thread of a team reaches it. It must change no variable.
    pub(super) fn once(&mut self, step: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.group == Group::Thread {
            return step(self);
        }
        let (name, opening) = (self.module.fresh_name("t"), self.keep_line());
        let result = self
            .run_by(Group::Thread, |this| step(this).inspect(|value| this.line(format!("return {};", value.bare()))));
        let (ty, result) = result.map(|result| (self.module.type_name(&result.ty), result))?;
        self.lines[opening].text = format!("{ty} {name} = dv::{:?}::once(cx, [&]() -> {ty} {{", self.group);
        self.line("});");
        self.after_barrier();
        Ok(Val::new(name, result.ty, Kind::Temporary))
    }

    /// Prints the inside of a lambda.
    fn run_by<T>(&mut self, group: Group, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.group, self.depth);
        (self.group, self.depth) = (group, self.depth + 1);
        let result = inside(self);
        (self.group, self.depth) = outer;
        result
    }

    fn after_barrier(&mut self) {
        self.line("if (cx.failed) return {};");
        self.effects += 1;
    }

    pub(super) fn inner_loop(&mut self, inner: &InnerLoop) -> Flow {
        let mut bounds = self.operands(inner.bounds.iter().chain(inner.reducer.map(|(reducer, _)| reducer)))?;
        let reducer = inner.reducer.map(|(_, steps)| (self.snapshot(bounds.pop().expect("chained above")), steps));
        let spans = bounds.chunks(2).map(|axis| format!("dv::Span::of({}, {})", axis[0].bare(), axis[1].bare()));
        let (rank, spans) = (bounds.len() / 2, spans.collect::<Vec<_>>().join(", "));
        let (all, one) = (self.group, if inner.has_nested { Group::Subteam } else { Group::Thread });
        let (index_type, groups) = (self.ty(inner.index), format!("dv::{all:?}, dv::{one:?}"));
        let parameters = [(&inner.pattern, index_type.clone())];
        let head = self.lines.len();
        let (body, printed) = self.loop_body(|this| this.lambda(one, &parameters, &inner.body, Some(inner.value)));
        let is_batched =
            self.module.has_sparse_rows && rank == 1 && inner.scan.is_none() && self.only_reads(head, &printed);
        let fast =
            bounds.first_chunk().filter(|_| is_batched).map(|bounds| self.fast_copy(head, bounds, &printed.reads));
        let body = body?;
        let index = self.module.index_from_words(&index_type);
        let share_out = |this: &mut Self, iteration: &str| {
            let axes = format!("dv::Array<dv::Span, {rank}>{{{{{spans}}}}}");
            this.line(format!("dv::team_for<{groups}>(cx, {axes}, [&](dv::Array<u64, {rank}> at) {{ {iteration} }});"));
            this.after_barrier();
        };
        let Some((reducer, steps)) = reducer else {
            share_out(self, &format!("{body}({index});"));
            return Ok(Val::unit());
        };

        let steps = self.module.reducer(self.function.operations[steps])?;
        self.can_fault |= steps.can_fault();
        let state = self.invoke(&steps.start, vec![reducer.clone()])?;
        let (merge, sum, with) = (&steps.merge.name, &state.code, &reducer.code);
        let lifted = format!("{}(cx, {with}, value, {index})", steps.lift.name);
        let (ty, [merger, runs]) =
            (self.module.type_name(&state.ty), ["merge", "runs"].map(|it| self.module.fresh_name(it)));
        self.line(format!("const auto {merger} = [&]({ty} a, {ty} b) {{ return {merge}(cx, {with}, a, b); }};"));
        if let Some(scan) = &inner.scan {
            let [at, total] = scan.locals.map(|local| Pattern::Bind(local, &Pattern::Any));
            let store = self.lambda(one, &[(&at, index_type), (&total, state.ty.clone())], &scan.store, None)?;
            let value = format!(
                "[&](dv::Array<u64, 1> at) {{ auto value = {body}({index}); return cx.failed ? {sum} : {lifted}; }}"
            );
            let store = format!("[&](dv::Array<u64, 1> at, {ty} total) {{ {store}({index}, total); }}");
            self.line(format!(
                "{sum} = dv::team_scan<{groups}, {}>(cx, {spans}, {sum}, {value}, {merger}, {store});",
                scan.is_inclusive
            ));
        } else if let Some(FastCopy { mut lines, missed, .. }) = fast.filter(|_| !steps.can_fault()) {
            let fast = self.module.fresh_name("fast");
            lines[1].text = lines[1].text.replacen(&body, &fast, 1);
            self.lines.extend(lines);
            let counter = self.module.type_name(&bounds[0].ty);
            let [fast, checked] = [fast, body].map(|body| {
                format!("[&](dv::Array<{counter}, 1> at) {{ auto value = {body}({index}); return {lifted}; }}")
            });
            let [start, end] = [&bounds[0].code, &bounds[1].code];
            self.line(format!(
                "{sum} = dv::reduce_in_batches<dv::{all:?}, {counter}>(cx, {start}, {end}, {missed}, {sum}, {fast}, {checked}, {merger});"
            ));
        } else {
            self.line(format!("dv::Runs<{ty}> {runs}{{{sum}}};"));
            let step =
                format!("if (!cx.failed && !cx.quiet) {sum} = {runs}.after({merger}({sum}, {lifted}), {merger});");
            share_out(self, &format!("auto value = {body}({index}); {step}"));
            self.line(format!("{sum} = dv::{all:?}::merge_all(cx, {runs}.finish({sum}, {merger}), {merger});"));
        }
        self.after_barrier();
        Ok(state)
    }

    /// Prints a lambda, so that `return` and faults end one inner iteration, and gives its name. With no `result` it gives `()`.
    fn lambda(
        &mut self,
        group: Group,
        parameters: &[(&Pattern, Type)],
        body: &Expr,
        result: Option<Slot>,
    ) -> Result<String, Stop> {
        let (name, outer) = (self.module.fresh_name("inner"), (self.returns, self.source_line));
        let argument = |(_, ty): &(_, Type)| Val::new(self.module.fresh_name("argument"), ty.clone(), Kind::Fixed);
        let arguments = Vec::from_iter(parameters.iter().map(argument));
        let declared =
            Vec::from_iter(arguments.iter().map(|it| format!("{} {}", self.module.type_name(&it.ty), it.code)));
        let ty = self.module.type_name(&result.map_or(Type::unit(), |slot| self.ty(slot)));
        self.line(format!("const auto {name} = [&]({}) -> {ty} {{", declared.join(", ")));
        reached(self.run_by(group, |this| {
            this.reads.counters.extend(result.map(|_| arguments[0].code.clone()));
            parameters.iter().zip(arguments).try_for_each(|((pattern, _), argument)| this.bind(pattern, argument))?;
            let Some(result) = result else { return this.value(body).inspect(|_| this.line("return {};")) };
            this.returns = Returns::Function(result);
            this.give_back(Some(body))
        }))?;
        (self.returns, self.source_line) = outer;
        self.line("};");
        Ok(name)
    }
}
