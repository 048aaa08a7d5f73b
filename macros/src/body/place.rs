//! Variables, fields, items and cells, and assignments to them.

use super::accesses::Cells;
use super::names::{Meaning, in_twin};
use super::shape::Shape;
use super::{Lowered, Lowering};
use crate::loops::Mode;
use crate::{hidden, near};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprAssign, ExprBinary, Ident, Member, Result};

/// What is done to a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    /// Replaced whole.
    Assign,
    Modify,
    /// A method is called on it, which may take `&mut self`.
    Receive,
}

impl Use {
    /// What this does to the whole that the place is part of.
    fn of_part(self) -> Self {
        if self == Self::Assign { Self::Modify } else { self }
    }
}

fn unparenthesised(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => unparenthesised(&inner.expr),
        Expr::Group(inner) => unparenthesised(&inner.expr),
        _ => expr,
    }
}

fn occurs_in(whole: TokenStream, part: &str) -> bool {
    let padded = |text: String| {
        format!(
            " {} ",
            text.replace(['(', '[', '{', '}', ')'], " $ ")
                .replace(']', " ] ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        )
    };
    padded(whole.to_string()).contains(&padded(part.into()))
}

impl Lowering<'_> {
    /// The declared view that `expr` names.
    pub(super) fn declared_view(&mut self, expr: &Expr) -> Option<(Ident, usize, Mode)> {
        let (name, Meaning::View(view)) = self.resolve(unparenthesised(expr))? else { return None };
        Some((name, view, self.views?[view].mode))
    }

    pub(super) fn place(&mut self, expr: &Expr, usage: Use) -> Result<Lowered> {
        if let Some(root) = self.free_root(expr) {
            if matches!(usage, Use::Assign | Use::Modify) {
                let name = expr.to_token_stream().to_string().replace(' ', "");
                let advice = "if it is a view, list it in `write(..)`; to gather a result, use `parallel_reduce!`";
                return Err(Error::new_spanned(
                    expr,
                    format!("`{name}` is not declared, so the loop has only a copy and cannot change it: {advice}"),
                ));
            }
            return Ok(self.capture_path(expr, root));
        }
        if let Some(shared) = self.atomic_place(expr, Use::Read)? {
            if matches!(usage, Use::Assign | Use::Modify) {
                return Err(Error::new_spanned(
                    expr,
                    "a cell under `atomic` cannot be borrowed or unpacked into: assign it with `=` or `+=`",
                ));
            }
            // Behind a shared reference, a method that takes `&mut self` is an error and not a lost update.
            let ir = &shared.ir;
            let load = |[shared]: [&TokenStream; 1]| quote_spanned!(near(expr.span())=> (*&#shared.load()));
            return Ok(Lowered::both([&shared], load, quote!(E::Atomic(ir::Atomic::Load, &#ir, &[]))));
        }
        match expr {
            Expr::Field(field) => {
                let (base, member) = (self.expr(&field.base, usage.of_part())?, &field.member);
                let (name, ir) = (member.to_token_stream().to_string(), &base.ir);
                let shape = match (member, &base.shape) {
                    (Member::Unnamed(at), Shape::Items(_)) => base.shape.item(at.index as usize),
                    _ => Shape::Unknown,
                };
                Ok(Lowered::both([&base], |[base]| quote!(#base.#member), quote!(E::Field(&#ir, #name))).shaped(shape))
            }
            Expr::Index(index) => match self.declared_view(&index.expr) {
                Some((name, view, mode)) => {
                    let usage = if (mode, usage) == (Mode::Read, Use::Receive) { Use::Read } else { usage };
                    if mode == Mode::Read && usage != Use::Read {
                        let message = format!(
                            "`{name}` is declared `read`, so the body cannot change it: list it in `write({name})` or `atomic({name})`"
                        );
                        return Err(Error::new_spanned(expr, message));
                    }
                    let at = self.cell(view, &index.index, usage, expr)?;
                    Ok(Lowered::both([&at], |[at]| quote_spanned!(near(expr.span())=> #name[#at]), at.ir.clone()))
                }
                None => self.item(&index.expr, &index.index, usage),
            },
            _ => self.variable(expr),
        }
    }

    fn variable(&mut self, expr: &Expr) -> Result<Lowered> {
        match self.resolve(expr).expect("free names have been captured") {
            (name, Meaning::Local(local, shape)) => {
                Ok(Lowered::new(quote!(#name), in_twin(&name).into_token_stream(), quote!(E::Local(#local)))
                    .shaped(shape))
            }
            (name, Meaning::View(view)) if self.views.is_some_and(|views| views[view].mode == Mode::Read) => {
                self.accesses.touch(view, Cells::Any, Use::Read, quote!(#name));
                Ok(Lowered::new(quote!(#name), quote!(#name), quote!(E::View(#view))))
            }
            (name, Meaning::View(_)) => Err(Error::new(
                name.span(),
                format!(
                    "`{name}` is written, so the body can only index it: pass a cell, as in `&mut {name}[i]`, or assign what a helper returns"
                ),
            )),
        }
    }

    /// An index. A literal array becomes a tuple, so that its integer types may differ.
    fn index(&mut self, index: &Expr) -> Result<(Lowered, bool)> {
        let Expr::Array(axes) = unparenthesised(index) else {
            let mut whole = self.value(index)?;
            let ir = &whole.ir;
            whole.ir = quote!(ir::Index::Whole(&#ir));
            return Ok((whole, false));
        };
        let axes = Lowered::list(&self.values(&axes.elems)?);
        let (ir, tuple) = (&axes.ir, |[axes]: [&TokenStream; 1]| quote_spanned!(near(index.span())=> (#axes)));
        Ok((Lowered::both([&axes], tuple, quote!(ir::Index::Axes(&[#ir]))).shaped(axes.shape), true))
    }

    /// The checked index of a declared view's cell, with the tree of the cell itself.
    pub(super) fn cell(&mut self, view: usize, index: &Expr, usage: Use, whole: &dyn ToTokens) -> Result<Lowered> {
        self.weight += 2;
        let (span, (index, _)) = (near(index.span()), self.index(index)?);
        let cells = Cells::of(&index.shape);
        let ((bounded, provable), checks, ir) = (cells.masks(), hidden("checks"), &index.ir);
        let access = self.accesses.touch(view, cells, usage, whole.to_token_stream());
        let at = |[index]: [&TokenStream; 1]| quote_spanned!(span=> #checks.at(#access, #bounded, #provable, #index));
        Ok(Lowered::both([&index], at, quote!(E::Cell(#view, #access, #ir))))
    }

    /// An item of an array, or a cell of a view that was passed along.
    fn item(&mut self, base_expr: &Expr, index: &Expr, usage: Use) -> Result<Lowered> {
        if self.views.is_some() && self.free_root(base_expr).is_some() && matches!(index, Expr::Array(_)) {
            let name = base_expr.to_token_stream().to_string().replace(' ', "");
            let listed = if name.contains('.') { format!("view = {name}") } else { name.clone() };
            let message = format!(
                "`{name}` is not declared: list it in `read({listed})`, `write({listed})` or `atomic({listed})`"
            );
            return Err(Error::new_spanned(base_expr, message));
        }
        let (mut base, span) =
            (self.expr(base_expr, usage.of_part())?, near(base_expr.span().join(index.span()).unwrap_or(index.span())));
        let (position, is_literal) = self.index(index)?;
        let (base_twin, base_ir, position_ir) = (&base.twin, &base.ir, &position.ir);
        let ir = quote!(E::Item(&#base_ir, #position_ir));
        base.twin = quote_spanned!(near(base_expr.span())=> ::dualview::__private::indexable(#base_twin));
        let wrapper = is_literal.then(|| quote_spanned!(span=> ::dualview::__private::Coordinates));
        let indexed = |[base, position]: [&TokenStream; 2]| match &wrapper {
            Some(wrapper) => quote_spanned!(span=> #base[#wrapper(#position)]),
            None => quote_spanned!(index.span()=> #base[#position]),
        };
        Ok(Lowered::both([&base, &position], indexed, ir).shaped(base.shape.indexed(&position.shape)))
    }

    /// A `Shared`, if `expr` is a cell of an `atomic` view or a part of one.
    fn atomic_place(&mut self, expr: &Expr, usage: Use) -> Result<Option<Lowered>> {
        let ([whole, at], span) = (["whole", "at"].map(hidden), near(expr.span()));
        match unparenthesised(expr) {
            Expr::Field(field) => Ok(self.atomic_place(&field.base, usage)?.map(|base| {
                let (member, ir) = (&field.member, &base.ir);
                let name = member.to_token_stream().to_string();
                Lowered::both(
                    [&base],
                    |[base]| quote_spanned!(span=> #base.part(|#whole| &#whole.#member)),
                    quote!(E::Field(&#ir, #name)),
                )
            })),
            Expr::Index(index) => {
                if let Some((name, view, Mode::Atomic)) = self.declared_view(&index.expr) {
                    let cell = self.cell(view, &index.index, usage, expr)?;
                    return Ok(Some(Lowered::both(
                        [&cell],
                        |[at]| quote_spanned!(span=> #name.cell(#at)),
                        cell.ir.clone(),
                    )));
                }
                let Some(base) = self.atomic_place(&index.expr, usage)? else { return Ok(None) };
                let position = self.value(&index.index)?;
                let (base_ir, position_ir) = (&base.ir, &position.ir);
                let part = |[base, position]: [&TokenStream; 2]| quote_spanned!(span=> (match (#base, #position) { (#whole, #at) => #whole.part(|#whole| &#whole[#at]) }));
                Ok(Some(Lowered::both(
                    [&base, &position],
                    part,
                    quote!(E::Item(&#base_ir, ir::Index::Whole(&#position_ir))),
                )))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn assign(&mut self, assign: &ExprAssign) -> Result<Lowered> {
        let (value, equals) = (self.value(&assign.right)?, assign.eq_token);
        let (new, value_ir) = (hidden("new"), &value.ir);
        if let Some(shared) = self.atomic_place(&assign.left, Use::Modify)? {
            if occurs_in(assign.right.to_token_stream(), &assign.left.to_token_stream().to_string()) {
                let message = "another iteration could change this cell between the read and the write: use `+=` or its kin, or `fetch_min`, `fetch_max` or `compare_and_swap`";
                return Err(Error::new_spanned(assign, message));
            }
            let (ir, span) = (&shared.ir, near(assign.span()));
            let store =
                |[shared, value]: [&TokenStream; 2]| quote_spanned!(span=> { let #new = #value; #shared.store(#new); });
            return Ok(Lowered::both(
                [&shared, &value],
                store,
                quote!(E::Atomic(ir::Atomic::Method("store"), &#ir, &[#value_ir])),
            ));
        }
        let (mut steps, line) = (Vec::new(), super::line_of(assign.span()));
        let (places, ir) = if matches!(*assign.left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_)) {
            let places = self.unpacking(&assign.left, &mut steps)?;
            let (pattern, none) = (&places.ir, Lowered::optional_ir(None));
            let ir = quote!(E::Block(&[(#line, E::Declare(&#pattern, ::core::option::Option::Some(&#value_ir), #none)) #(, (#line, #steps))*], false));
            (places, ir)
        } else {
            let place = self.expr(&assign.left, Use::Assign)?;
            let ir = &place.ir;
            (place.clone(), quote!(E::Assign(&#ir, &#value_ir)))
        };
        Ok(Lowered::both([&places, &value], |[places, value]| quote!(#places #equals #value), ir))
    }

    /// The left side of `(a, b) = ..`. Its tree is a pattern of new locals, and `steps` assign them to the places.
    fn unpacking(&mut self, places: &Expr, steps: &mut Vec<TokenStream>) -> Result<Lowered> {
        let (parts, is_tuple) = match places {
            Expr::Tuple(tuple) => (&tuple.elems, true),
            Expr::Array(array) => (&array.elems, false),
            Expr::Infer(_) => return Ok(Lowered::new(quote!(#places), quote!(#places), quote!(P::Any))),
            _ => {
                let (place, local) = (self.expr(places, Use::Assign)?, self.new_local("part", false));
                let ir = &place.ir;
                steps.push(quote!(E::Assign(&#ir, &E::Local(#local))));
                return Ok(Lowered { ir: quote!(P::Bind(#local, &P::Any)), ..place });
            }
        };
        let parts = Lowered::list(&parts.iter().map(|part| self.unpacking(part, steps)).collect::<Result<Vec<_>>>()?);
        let ir = &parts.ir;
        Ok(Lowered::both(
            [&parts],
            |[parts]| if is_tuple { quote!((#parts)) } else { quote!([#parts]) },
            quote!(P::Items("", &[#ir])),
        ))
    }

    /// `+=` and its kin. `name` is the operator without the assignment.
    pub(super) fn compound(&mut self, binary: &ExprBinary, name: &str) -> Result<Lowered> {
        self.weight += 1;
        let (mut value, operator, variant) = (self.value(&binary.right)?, binary.op, format_ident!("{name}"));
        let value_ir = value.ir.clone();
        if let Some(shared) = self.atomic_place(&binary.left, Use::Modify)? {
            let ([new, old], span) = (["new", "old"].map(hidden), near(binary.span()));
            let (call, kind) = match name {
                "Add" => (quote!(fetch_add(#new)), quote!(Method("add"))),
                "Sub" => (quote!(fetch_sub(#new)), quote!(Method("sub"))),
                _ => (quote!(update(|mut #old| { #old #operator #new; #old })), quote!(Update(ir::Binary::#variant))),
            };
            let (ir, update) = (
                &shared.ir,
                |[shared, value]: [&TokenStream; 2]| quote_spanned!(span=> { let #new = #value; #shared.#call; }),
            );
            return Ok(Lowered::both(
                [&shared, &value],
                update,
                quote!(E::Atomic(ir::Atomic::#kind, &#ir, &[#value_ir])),
            ));
        }
        let mut place = self.expr(&binary.left, Use::Modify)?;
        let (left, twin) = (self.witness(operator.span()), &place.twin);
        place.twin = quote_spanned!(near(operator.span())=> *#left.place(&mut #twin));
        let witnesses = [left, self.tie(&mut value, operator.span())];
        let (slot, ir) = (self.operator(&format!("{name}Assign"), &witnesses, operator.span()), &place.ir);
        let ir = quote!(E::Compound(ir::Binary::#variant, &#ir, &#value_ir, #slot));
        Ok(Lowered::both([&place, &value], |[place, value]| quote!(#place #operator #value), ir))
    }
}
