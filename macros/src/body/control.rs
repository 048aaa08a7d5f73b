//! Blocks, branches, loops and jumps.

use super::accesses::Assigned;
use super::place::Use;
use super::shape::Shape;
use super::{HEAVY, Lowered, Lowering, line_of, optional, outside_subset};
use crate::near;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Error, Expr, ExprForLoop, ExprMatch, Item, Label, Lifetime, Local, Pat, RangeLimits, Result, Stmt};

/// The loops and labelled blocks around the current point.
#[derive(Default)]
pub struct Targets {
    open: Vec<Target>,
    count: usize,
}

struct Target {
    number: usize,
    label: Option<Lifetime>,
    is_loop: bool,
    /// Whether something inside jumps, so that the rest of it may not run.
    is_cut_short: bool,
}

impl Lowering<'_> {
    fn block(&mut self, block: &Block) -> Result<Lowered> {
        let is_whole_body = std::mem::take(&mut self.at_body_block);
        self.scoped(|this| {
            let (mut host, mut twin, mut irs, mut has_value) =
                (TokenStream::new(), TokenStream::new(), Vec::new(), false);
            for statement in &block.stmts {
                let (lowered, semicolon) = match statement {
                    Stmt::Local(local) => (this.let_statement(local)?, Some(local.semi_token)),
                    Stmt::Expr(expr, semicolon) => (this.value(expr)?, *semicolon),
                    Stmt::Macro(call) => (this.macro_call(&call.mac)?, call.semi_token),
                    // Items are hoisted above the captures, which would widen the scope of one in an inner block.
                    Stmt::Item(item @ (Item::Const(_) | Item::Use(_))) if !is_whole_body => {
                        return Err(Error::new_spanned(item, "move this to the outermost block of the body"));
                    }
                    Stmt::Item(item @ (Item::Const(_) | Item::Use(_))) => {
                        this.items.push(item.to_token_stream());
                        host.extend(quote!(#item));
                        continue;
                    }
                    Stmt::Item(item) => return outside_subset(item, "an item inside a body", "move it outside"),
                };
                let Lowered { host: host_part, twin: twin_part, ir, .. } = lowered;
                let line = line_of(statement.span());
                host.extend(quote!(#host_part #semicolon));
                twin.extend(quote!(#twin_part #semicolon));
                irs.push(quote!((#line, #ir)));
                has_value = semicolon.is_none();
            }
            let span = block.brace_token.span.join();
            Ok(Lowered::new(
                quote_spanned!(span=> { #host }),
                quote_spanned!(span=> { #twin }),
                quote!(E::Block(&[#(#irs),*], #has_value)),
            ))
        })
    }

    fn let_statement(&mut self, local: &Local) -> Result<Lowered> {
        let (attributes, keyword) = (&local.attrs, local.let_token);
        let value = local.init.as_ref().map(|init| self.value(&init.expr)).transpose()?;
        let diverge = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = diverge
            .map(|(_, otherwise)| self.maybe(|this| this.value(otherwise)))
            .transpose()?
            .map(|(otherwise, _)| otherwise);
        let untyped = if let Pat::Type(typed) = &local.pat { &typed.pat } else { &local.pat };
        if value.is_none() && !matches!(untyped, Pat::Ident(_)) {
            return outside_subset(untyped, "a pattern with no value", "declare each variable on its own");
        }
        let shape = value.as_ref().map(|value| value.shape.clone()).unwrap_or_default();
        let pattern = self.pattern(&local.pat, &shape, otherwise.is_some())?;
        let (pattern_ir, value_ir, otherwise_ir) =
            (&pattern.ir, Lowered::optional_ir(value.as_ref()), Lowered::optional_ir(otherwise.as_ref()));
        let (equals, or_else) = (local.init.as_ref().map(|init| init.eq_token), diverge.map(|(keyword, _)| keyword));
        Ok(Lowered::both(
            [&pattern, &value.unwrap_or_default(), &otherwise.unwrap_or_default()],
            |[pattern, value, otherwise]| quote!(#(#attributes)* #keyword #pattern #equals #value #or_else #otherwise),
            quote!(E::Declare(&#pattern_ir, #value_ir, #otherwise_ir)),
        ))
    }

    /// Lowers code that may not run, and returns what is assigned if it does.
    pub(super) fn maybe<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Assigned)> {
        let before = self.accesses.assigned.clone();
        let lowered = self.scoped(inside)?;
        Ok((lowered, std::mem::replace(&mut self.accesses.assigned, before)))
    }

    pub(super) fn branching(&mut self, expr: &Expr) -> Result<Lowered> {
        match expr {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::Block(block) => {
                let (label, (inner, number)) =
                    (&block.label, self.target(&block.label, false, |this, _| this.block(&block.block))?);
                let ir = &inner.ir;
                Ok(Lowered::both([&inner], |[inner]| quote!(#label #inner), quote!(E::Labelled(#number, &#ir))))
            }
            Expr::Let(test) => {
                let (value, keyword) = (self.value(&test.expr)?, test.let_token);
                let pattern = self.pattern(&test.pat, &Shape::Unknown, true)?;
                let (pattern_ir, value_ir) = (&pattern.ir, &value.ir);
                Ok(Lowered::both(
                    [&pattern, &value],
                    |[pattern, value]| quote!(#keyword #pattern = #value),
                    quote!(E::Test(&#pattern_ir, &#value_ir)),
                ))
            }
            Expr::If(branch) => {
                let ((condition, then), if_true) =
                    self.maybe(|this| Ok((this.value(&branch.cond)?, this.block(&branch.then_branch)?)))?;
                let (otherwise, if_false) =
                    self.maybe(|this| branch.else_branch.as_ref().map(|(_, it)| this.value(it)).transpose())?;
                self.accesses.assigned = &if_true & &if_false;
                let (keyword, or_else) = (branch.if_token, branch.else_branch.as_ref().map(|(keyword, _)| keyword));
                let (condition_ir, then_ir, otherwise_ir) =
                    (&condition.ir, &then.ir, Lowered::optional_ir(otherwise.as_ref()));
                Ok(Lowered::both(
                    [&condition, &then, &otherwise.unwrap_or_default()],
                    |[condition, then, otherwise]| quote!(#keyword #condition #then #or_else #otherwise),
                    quote!(E::If(&#condition_ir, &#then_ir, #otherwise_ir)),
                ))
            }
            Expr::Match(choice) => self.match_arms(choice),
            _ => unreachable!("only branches are sent here"),
        }
    }

    fn match_arms(&mut self, choice: &ExprMatch) -> Result<Lowered> {
        let (subject, mut arms, mut always) = (self.value(&choice.expr)?, Vec::new(), None::<Assigned>);
        for arm in &choice.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(guarded)),
                plain => (plain, None),
            };
            let (lowered, assigned) = self.maybe(|this| {
                let (locals, pattern) = (this.locals.len(), this.pattern(pattern, &Shape::Unknown, true)?);
                if guard.is_some() && this.locals.len() > locals && pattern.ir.to_string().contains("Either") {
                    return outside_subset(
                        &arm.pat,
                        "a guard on alternatives that bind names",
                        "give each its own arm",
                    );
                }
                let (test, value) = (guard.map(|guard| this.value(&guard.guard)).transpose()?, this.value(&arm.body)?);
                let (pattern_ir, test_ir, value_ir) =
                    (&pattern.ir, optional(test.as_ref().map(|test| &test.ir)), &value.ir);
                let (ir, keyword) = (quote!((#pattern_ir, #test_ir, #value_ir)), guard.map(|guard| guard.if_token));
                Ok(Lowered::both(
                    [&pattern, &test.unwrap_or_default(), &value],
                    |[pattern, test, value]| quote!(#pattern #keyword #test => #value),
                    ir,
                ))
            })?;
            always = Some(always.map_or(assigned.clone(), |earlier| &earlier & &assigned));
            arms.push(lowered);
        }
        self.accesses.assigned.extend(always.unwrap_or_default());
        let (arms, keyword, span) = (Lowered::list(&arms), choice.match_token, choice.brace_token.span.join());
        let (subject_ir, arms_ir) = (&subject.ir, &arms.ir);
        let template = |[subject, arms]: [&TokenStream; 2]| quote_spanned!(span=> #keyword #subject { #arms });
        Ok(Lowered::both([&subject, &arms], template, quote!(E::Match(&#subject_ir, &[#arms_ir]))))
    }

    /// Lowers the inside of a loop or labelled block, and returns its number too.
    fn target<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<(T, usize)> {
        // Labels are matched by spelling, which `macro_rules!` could make differ from what the compiler does.
        if let Some(Label { name, .. }) = label
            && self.targets.open.iter().any(|outer| outer.label.as_ref() == Some(name))
        {
            return Err(Error::new(name.span(), format!("an enclosing loop is also labelled `{name}`: rename one")));
        }
        let (number, before) = (self.targets.count, self.accesses.assigned.clone());
        self.targets.count += 1;
        self.targets.open.push(Target {
            number,
            label: label.as_ref().map(|label| label.name.clone()),
            is_loop,
            is_cut_short: false,
        });
        let lowered = self.scoped(|this| inside(this, number))?;
        let target = self.targets.open.pop().expect("pushed above");
        self.accesses.leave_loop(number, &before, !target.is_cut_short);
        Ok((lowered, number))
    }

    pub(super) fn looping(&mut self, expr: &Expr) -> Result<Lowered> {
        self.weight += HEAVY;
        let (label, keyword, condition, block) = match expr {
            Expr::Loop(it) => (&it.label, it.loop_token.to_token_stream(), None, &it.body),
            Expr::While(it) => (&it.label, it.while_token.to_token_stream(), Some(&*it.cond), &it.body),
            Expr::ForLoop(it) => return self.for_each(it),
            _ => unreachable!("only loops are sent here"),
        };
        let ((condition, body), number) = self
            .target(label, true, |this, _| Ok((condition.map(|it| this.value(it)).transpose()?, this.block(block)?)))?;
        let (condition_ir, body_ir) = (Lowered::optional_ir(condition.as_ref()), &body.ir);
        let ir = quote!(E::Loop(#number, #condition_ir, &#body_ir));
        Ok(Lowered::both(
            [&condition.unwrap_or_default(), &body],
            |[condition, body]| quote!(#label #keyword #condition #body),
            ir,
        ))
    }

    fn for_each(&mut self, it: &ExprForLoop) -> Result<Lowered> {
        let (source, calls) = adaptors(&it.expr);
        let (sequence, counter) = match source {
            Expr::Range(range) => {
                let (Some(start), Some(end)) = (&range.start, &range.end) else {
                    return outside_subset(range, "a range with no end", "give both bounds, or use `loop`");
                };
                let (start, end, limits) = (self.value(start)?, self.value(end)?, range.limits);
                let (included, mut steps) = (matches!(limits, RangeLimits::Closed(_)), Vec::new());
                let span = if calls.is_empty() { range.span() } else { near(range.span()) };
                let mut sequence = Lowered::both([&start, &end], |[start, end]| quote!(#start #limits #end), quote!());
                for call in &calls {
                    let (method, step) = (&call.method, call.args.first().map(|step| self.value(step)).transpose()?);
                    if !matches!((&*method.to_string(), call.args.len()), ("rev", 0) | ("step_by", 1)) {
                        return outside_subset(method, "this adaptor", "a range takes only `rev` and `step_by`");
                    }
                    steps.push(optional(step.as_ref().map(|step| &step.ir)));
                    let adapted =
                        |[sequence, step]: [&TokenStream; 2]| quote_spanned!(span=> (#sequence).#method(#step));
                    sequence = Lowered::both([&sequence, &step.unwrap_or_default()], adapted, quote!());
                }
                let (start_ir, end_ir, dense) = (&start.ir, &end.ir, calls.iter().all(|call| call.args.is_empty()));
                sequence.ir = quote!(ir::Sequence::Range(&#start_ir, &#end_ir, #included, &[#(#steps),*]));
                (sequence, Some((start.shape, end.shape, included, dense)))
            }
            array => (self.array_sequence(array, &calls)?, None),
        };
        let enumerates = calls.last().is_some_and(|call| call.method == "enumerate");
        let ((pattern, body), number) = self.target(&it.label, true, |this, number| {
            let shape =
                counter.map(|(start, end, included, dense)| Shape::counter(&start, &end, included, number, dense));
            Ok((this.pattern(&it.pat, &shape.unwrap_or_default(), false)?, this.block(&it.body)?))
        })?;
        if enumerates && !matches!(&*it.pat, Pat::Tuple(pair) if pair.elems.len() == 2) {
            return outside_subset(&it.pat, "this pattern for `enumerate`", "write it as `(position, item)`");
        }
        let (ExprForLoop { attrs, label, for_token, in_token, .. }, pattern_ir, sequence_ir, body_ir) =
            (it, &pattern.ir, &sequence.ir, &body.ir);
        Ok(Lowered::both(
            [&pattern, &sequence, &body],
            |[pattern, sequence, body]| quote!(#(#attrs)* #label #for_token #pattern #in_token #sequence #body),
            quote!(E::For(#number, &#pattern_ir, #sequence_ir, &#body_ir)),
        ))
    }

    fn array_sequence(&mut self, array: &Expr, calls: &[&syn::ExprMethodCall]) -> Result<Lowered> {
        let names = Vec::from_iter(calls.iter().map(|call| call.method.to_string()));
        let (usage, borrows, enumerates) = match Vec::from_iter(names.iter().map(String::as_str))[..] {
            [] | ["into_iter"] => (Use::Read, false, false),
            ["into_iter", "enumerate"] => (Use::Read, false, true),
            [first @ ("iter" | "iter_mut"), ref rest @ ..] if matches!(rest, [] | ["enumerate"]) => {
                (if first == "iter" { Use::Read } else { Use::Modify }, true, !rest.is_empty())
            }
            _ => {
                return outside_subset(
                    &calls[calls.len() - 1].method,
                    "this adaptor",
                    "loop over a range of positions",
                );
            }
        };
        let (mut lowered, methods) = (self.expr(array, usage)?, Vec::from_iter(calls.iter().map(|call| &call.method)));
        let (twin, ir) = (&lowered.twin, lowered.ir.clone());
        lowered.twin = quote_spanned!(near(array.span())=> ::dualview::__private::iterable(#twin));
        let adapted = |[array]: [&TokenStream; 1]| quote_spanned!(near(array.span())=> (#array) #(.#methods())*);
        Ok(Lowered::both([&lowered], adapted, quote!(ir::Sequence::Array(&#ir, #borrows, #enumerates))))
    }

    pub(super) fn jump(&mut self, expr: &Expr) -> Result<Lowered> {
        let (keyword, label, value) = match expr {
            Expr::Break(it) => (it.break_token.to_token_stream(), &it.label, &it.expr),
            Expr::Continue(it) => (it.continue_token.to_token_stream(), &it.label, &None),
            Expr::Return(it) => (it.return_token.to_token_stream(), &None, &it.expr),
            _ => unreachable!("only jumps are sent here"),
        };
        let value = value.as_deref().map(|value| self.value(value)).transpose()?;
        let value_ir = Lowered::optional_ir(value.as_ref());
        let ir = if matches!(expr, Expr::Return(_)) {
            self.accesses.exit(&Vec::from_iter(self.targets.open.iter().map(|target| target.number)));
            quote!(E::Return(#value_ir))
        } else {
            let named = |target: &Target| if label.is_some() { target.label == *label } else { target.is_loop };
            let at = self.targets.open.iter().rposition(named).ok_or_else(|| {
                Error::new_spanned(
                    expr,
                    format!("`{keyword}` needs a loop inside the body: `return` ends this iteration"),
                )
            })?;
            self.targets.open[at..].iter_mut().for_each(|target| target.is_cut_short = true);
            let number = self.targets.open[at].number;
            if matches!(expr, Expr::Break(_)) {
                quote!(E::Break(#number, #value_ir))
            } else {
                quote!(E::Continue(#number))
            }
        };
        Ok(Lowered::both([&value.unwrap_or_default()], |[value]| quote!(#keyword #label #value), ir))
    }
}

/// Splits what a `for` runs over into its source and the iterator methods called on that.
fn adaptors(mut expr: &Expr) -> (&Expr, Vec<&syn::ExprMethodCall>) {
    const KNOWN: [&str; 13] = [
        "rev",
        "step_by",
        "iter",
        "iter_mut",
        "into_iter",
        "enumerate",
        "zip",
        "skip",
        "take",
        "map",
        "filter",
        "copied",
        "chain",
    ];
    let mut calls = Vec::new();
    loop {
        expr = match expr {
            Expr::Paren(inner) => &inner.expr,
            Expr::Group(inner) => &inner.expr,
            Expr::MethodCall(call) if KNOWN.contains(&&*call.method.to_string()) => {
                calls.insert(0, call);
                &call.receiver
            }
            _ => return (expr, calls),
        };
    }
}
