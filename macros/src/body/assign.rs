//! Assignments: plain, compound, atomic, and those that unpack.

use super::place::Use;
use super::{Lowered, Lowering};
use crate::{hidden, near};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprAssign, ExprBinary, Result};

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
