//! The dispatch over expressions, and literals, operators and constructors.

use super::constant::Constant;
use super::lanes::Operand;
use super::names::is_camel_case;
use super::place::{Use, unparenthesised};
use super::shape::Shape;
use super::{Lowered, Lowering, outside_subset};
use crate::near;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprPath, ExprStruct, ExprUnary, Lit, Result, Stmt, UnOp};

/// The `ir::Binary` variant of an operator, and whether it assigns.
pub fn operator_name(operator: &BinOp) -> (&'static str, bool) {
    let symbol = operator.to_token_stream().to_string();
    let names = [
        ("==", "Eq"),
        ("!=", "Ne"),
        ("<=", "Le"),
        (">=", "Ge"),
        ("<", "Lt"),
        (">", "Gt"),
        ("&&", "And"),
        ("||", "Or"),
        ("+", "Add"),
        ("-", "Sub"),
        ("*", "Mul"),
        ("/", "Div"),
        ("%", "Rem"),
        ("<<", "Shl"),
        (">>", "Shr"),
        ("&", "BitAnd"),
        ("|", "BitOr"),
        ("^", "BitXor"),
    ];
    let named = |symbol: &str| names.iter().find(|(known, _)| *known == symbol).map(|(_, name)| *name);
    named(&symbol)
        .map_or_else(|| (named(symbol.trim_end_matches('=')).expect("a Rust operator"), true), |name| (name, false))
}

/// The decimal text of a number, with any minus sign.
pub fn number_text(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => Some(number.base10_digits().into()),
            Lit::Float(number) => Some(number.base10_digits().into()),
            Lit::Byte(byte) => Some(byte.value().to_string()),
            _ => None,
        },
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => {
            number_text(expr).filter(|text| !text.starts_with('-')).map(|text| format!("-{text}"))
        }
        Expr::Paren(inner) => number_text(&inner.expr),
        Expr::Group(inner) => number_text(&inner.expr),
        _ => None,
    }
}

/// The tree of a cast's operand, if that is a literal which takes its type from the cast. A witness would hide it.
fn cast_literal(expr: &Expr, slot: usize) -> Option<TokenStream> {
    match expr {
        Expr::Lit(literal) if literal.lit.suffix().is_empty() && matches!(literal.lit, Lit::Int(_) | Lit::Float(_)) => {
            let (text, is_float) = (number_text(expr)?, matches!(literal.lit, Lit::Float(_)));
            Some(quote!(E::CastNumber(#text, #slot, #is_float)))
        }
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            let operand = cast_literal(&unary.expr, slot)?;
            Some(match (unary.op, number_text(expr)) {
                (UnOp::Neg(_), Some(text)) => {
                    let is_float = text.parse::<i128>().is_err();
                    quote!(E::CastNumber(#text, #slot, #is_float))
                }
                (UnOp::Neg(_), None) => quote!(E::Unary(ir::Unary::Neg, &#operand, ::core::option::Option::None)),
                _ => quote!(E::Unary(ir::Unary::Not, &#operand, ::core::option::Option::None)),
            })
        }
        Expr::Block(block) => match &block.block.stmts[..] {
            [Stmt::Expr(only, None)] => cast_literal(only, slot),
            _ => None,
        },
        Expr::Paren(inner) => cast_literal(&inner.expr, slot),
        Expr::Group(inner) => cast_literal(&inner.expr, slot),
        _ => None,
    }
}

/// Whether a cast would give its type to a literal at the end of a block.
fn ends_in_literal(expr: &Expr) -> bool {
    match unparenthesised(expr) {
        Expr::Block(block) => matches!(block.block.stmts.last(), Some(Stmt::Expr(last, None)) if ends_in_literal(last)),
        Expr::Unary(unary) => ends_in_literal(&unary.expr),
        other => cast_literal(other, 0).is_some(),
    }
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Lowered> {
        self.expr(expr, Use::Read)
    }

    pub(super) fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Lowered>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr, usage: Use) -> Result<Lowered> {
        // The compiler ignores the invisible brackets around a `macro_rules!` fragment once a macro has rebuilt them.
        if let Expr::Group(group) = expr
            && matches!(*group.expr, Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Reference(_))
        {
            return self.parenthesised(&group.expr, usage, near(group.span()));
        }
        if let Some(text) = number_text(expr) {
            let (slot, integer) =
                (self.next_type(), text.parse().ok().filter(|value: &i128| value.unsigned_abs() >> 64 == 0));
            let number = Lowered::new(quote!(#expr), quote!(#expr), quote!(E::Number(#text, #slot)));
            let shape = integer.map_or(Shape::Unknown, |value| Shape::constant(Constant::Literal(value)));
            return Ok(self.typed(number, expr.span()).shaped(shape));
        }
        match expr {
            Expr::Lit(literal) if matches!(literal.lit, Lit::Bool(_)) => {
                Ok(Lowered::new(quote!(#expr), quote!(#expr), quote!(E::Bool(#expr))))
            }
            Expr::Lit(_) => {
                outside_subset(expr, "text", "use it only in `println!` or `assert!`, and a `u8` for a character")
            }
            Expr::Paren(inner) => self.parenthesised(&inner.expr, usage, inner.paren_token.span.join()),
            Expr::Group(inner) => self.expr(&inner.expr, usage),
            Expr::Path(path) if self.is_variant(expr, path) => Ok(self.unit_variant(path)),
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.place(expr, usage),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Reference(borrow) => {
                let place = self.expr(&borrow.expr, if borrow.mutability.is_some() { Use::Lend } else { Use::Read })?;
                let (and, mutability, ir) = (borrow.and_token, borrow.mutability, &place.ir);
                Ok(Lowered::both([&place], |[place]| quote!(#and #mutability #place), quote!(E::Borrow(&#ir))))
            }

            Expr::Array(array) => {
                let items = Lowered::list(&self.values(&array.elems)?);
                let (ir, slot) = (&items.ir, self.next_type());
                let array = Lowered::both(
                    [&items],
                    |[items]| quote_spanned!(expr.span()=> [#items]),
                    quote!(E::Array(&[#ir], #slot)),
                );
                Ok(self.typed_aggregate(array, expr.span()).shaped(items.shape))
            }
            Expr::Repeat(repeat) => {
                let (item, len) = (self.value(&repeat.expr)?, &repeat.len);
                let (ir, slot) = (&item.ir, self.next_type());
                let array = Lowered::both(
                    [&item],
                    |[item]| quote_spanned!(expr.span()=> [#item; #len]),
                    quote!(E::Repeat(&#ir, #slot)),
                );
                Ok(self.typed_aggregate(array, expr.span()))
            }
            Expr::Tuple(tuple) => self.tuple(None, &tuple.elems, expr.span()),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),

            Expr::Block(_) | Expr::If(_) | Expr::Let(_) | Expr::Match(_) => self.branching(expr),
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.looping(expr),
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => self.jump(expr),

            Expr::Closure(_) => outside_subset(expr, "a closure", "write a `#[kernel]` function or a `for` loop"),
            Expr::Range(_) => {
                outside_subset(expr, "a range outside a `for`", "loop over it, or compare with its bounds")
            }
            Expr::Try(_) => outside_subset(expr, "`?`", "use `let .. else`, or `assert!` to make the loop fail"),
            Expr::Unsafe(block) => {
                outside_subset(block.unsafe_token, "`unsafe`", "for `disjoint`, put the block around the whole loop")
            }
            Expr::Const(_) => outside_subset(expr, "a `const` block", "declare a `const` item"),
            _ => outside_subset(expr, "this expression", "compute it before the loop"),
        }
    }

    fn parenthesised(&mut self, inner: &Expr, usage: Use, span: Span) -> Result<Lowered> {
        let inner = self.expr(inner, usage)?;
        Ok(Lowered::both([&inner], |[inner]| quote_spanned!(span=> (#inner)), inner.ir.clone()).shaped(inner.shape))
    }

    fn unary(&mut self, unary: &ExprUnary) -> Result<Lowered> {
        let (mut operand, operator) = (self.value(&unary.expr)?, unary.op);
        let ir = operand.ir.clone();
        let (name, shape) = match operator {
            // A captured reference to an integer counts as that integer.
            UnOp::Deref(_) => {
                let shape = operand.shape.as_constant().map_or(Shape::Unknown, Shape::constant);
                return Ok(Lowered::both([&operand], |[operand]| quote!(#operator #operand), quote!(E::Deref(&#ir)))
                    .shaped(shape));
            }
            UnOp::Neg(_) => (quote!(Neg), Shape::constant(Constant::Literal(0)).operate("Sub", &operand.shape)),
            _ => (quote!(Not), Shape::Unknown),
        };
        let witness = self.tie(&mut operand, operator.span());
        let slot = self.operation(quote_spanned! {near(operator.span())=>
            ::dualview::__private::operator(::dualview::__private::op::#name, #witness.and(::dualview::__private::Witness::<()>(::core::marker::PhantomData)))
        });
        let ir = quote!(E::Unary(ir::Unary::#name, &#ir, ::core::option::Option::Some(#slot)));
        Ok(Lowered::both([&operand], |[operand]| quote!(#operator #operand), ir).shaped(shape))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<Lowered> {
        let (operator, (name, assigns)) = (binary.op, operator_name(&binary.op));
        if assigns {
            return self.compound(binary, name);
        }
        self.weight += 1;
        let (start, mut left, variant) = (self.team.mark(), self.value(&binary.left)?, format_ident!("{name}"));
        let (middle, assigned) = (self.team.mark(), self.accesses.assigned.clone());
        let (mut right, mut lane) = (self.value(&binary.right)?, None);
        let (left_ir, right_ir) = (left.ir.clone(), right.ir.clone());
        let ir = if matches!(name, "And" | "Or") {
            self.accesses.assigned = assigned;
            quote!(E::#variant(&#left_ir, &#right_ir))
        } else {
            let witnesses = [&mut left, &mut right].map(|operand| self.tie(operand, operator.span()));
            let slot = self.operator(name, &witnesses, operator.span());
            let operands = [
                Operand(&binary.left, &left.shape, start..middle),
                Operand(&binary.right, &right.shape, middle..self.team.mark()),
            ];
            lane = self.team.lane_of(name, operands, &witnesses);
            quote!(E::Binary(ir::Binary::#variant, &#left_ir, &#right_ir, #slot))
        };
        let is_arithmetic = matches!(name, "Add" | "Sub" | "Mul" | "Div" | "Rem");
        let shape = if is_arithmetic { left.shape.operate(name, &right.shape) } else { Shape::Unknown };
        Ok(Lowered::both([&left, &right], |[left, right]| quote!(#left #operator #right), ir)
            .shaped(shape.with_lane(lane)))
    }

    /// The slot of the operator trait `name` on the types of these operands.
    pub(super) fn operator(&mut self, name: &str, [left, right]: &[syn::Ident; 2], span: Span) -> usize {
        let (function, marker) = match name {
            "Eq" | "Ne" => ("comparison", "PartialEq"),
            "Lt" | "Le" | "Gt" | "Ge" => ("comparison", "PartialOrd"),
            _ => ("operator", name),
        };
        let [function, marker] = [function, marker].map(|name| syn::Ident::new(name, near(span)));
        self.operation(quote_spanned!(near(span)=> ::dualview::__private::#function(::dualview::__private::op::#marker, #left.and(#right))))
    }

    fn cast(&mut self, cast: &ExprCast) -> Result<Lowered> {
        let ExprCast { expr, as_token, ty, .. } = cast;
        let operand = match cast_literal(expr, self.next_type()) {
            Some(ir) => {
                let value = number_text(expr).and_then(|text| text.parse().ok());
                Lowered::new(quote!(#expr), quote!(#expr), ir)
                    .shaped(value.map(Constant::Literal).map_or(Shape::Unknown, Shape::constant))
            }
            None if ends_in_literal(expr) => {
                return outside_subset(
                    expr,
                    "a cast of a block that ends in a bare number",
                    "give the number a suffix",
                );
            }
            None => self.value(expr)?,
        };
        let (ir, slot) = (&operand.ir, self.next_type());
        let lowered =
            Lowered::both([&operand], |[operand]| quote!(#operand #as_token #ty), quote!(E::Cast(&#ir, #slot)));
        Ok(self.typed(lowered, ty.span()).shaped(operand.shape.cast(&ty.to_token_stream().to_string())))
    }

    /// A lone name may be a variable, such as `Re`, so it is captured. Only `None` cannot be, since its type varies.
    fn is_variant(&mut self, expr: &Expr, path: &ExprPath) -> bool {
        match path.path.get_ident() {
            Some(name) => name == "None" && self.resolve(expr).is_none(),
            None => path.path.segments.last().is_some_and(|last| is_camel_case(&last.ident)),
        }
    }

    /// The twin's braces rule out a constant that is spelled like a variant.
    fn unit_variant(&mut self, path: &ExprPath) -> Lowered {
        let (name, slot) = (last_name(&path.path), self.next_type());
        let ir = quote!(E::Record(#slot, #name, &[], ::core::option::Option::None));
        self.typed(Lowered::new(quote!(#path), quote_spanned!(path.span()=> #path {}), ir), path.span())
    }

    /// A tuple, or with a `path` a tuple struct or variant.
    pub(super) fn tuple<'e>(
        &mut self,
        path: Option<&ExprPath>,
        items: impl IntoIterator<Item = &'e Expr>,
        span: Span,
    ) -> Result<Lowered> {
        let items = self.values(items)?;
        let fields = items.iter().enumerate().map(|(at, Lowered { ir, .. })| {
            let at = at.to_string();
            quote!((#at, #ir))
        });
        let (name, slot, list) =
            (path.map(|path| last_name(&path.path)).unwrap_or_default(), self.next_type(), Lowered::list(&items));
        let ir = quote!(E::Record(#slot, #name, &[#(#fields),*], ::core::option::Option::None));
        let mut tuple = Lowered::both([&list], |[items]| quote_spanned!(span=> #path(#items)), ir);
        if path.is_some() {
            // The braces rule out a function that is spelled like a type.
            let (members, twins) = ((0..items.len()).map(syn::Index::from), items.iter().map(|item| &item.twin));
            tuple.twin = quote_spanned!(span=> #path { #(#members: #twins),* });
        }
        Ok(self.typed_aggregate(tuple, span).shaped(if path.is_none() { list.shape } else { Shape::Unknown }))
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<Lowered> {
        let mut fields = Vec::new();
        for field in &literal.fields {
            let (value, member) = (self.value(&field.expr)?, &field.member);
            let (name, ir) = (member.to_token_stream().to_string(), &value.ir);
            // Shorthand stays shorthand where it can, or Clippy would ask for it.
            let spelled = |[value]: [&TokenStream; 1]| match field.colon_token {
                Some(colon) => quote!(#member #colon #value),
                None if value.to_string() == name => quote!(#value),
                None => quote!(#member: #value),
            };
            fields.push(Lowered::both([&value], spelled, quote!((#name, #ir))));
        }
        let rest = literal.rest.as_deref().map(|rest| self.value(rest)).transpose()?;
        let (path, dots, fields) = (&literal.path, literal.dot2_token, Lowered::list(&fields));
        let (name, slot, fields_ir, rest_ir) =
            (last_name(path), self.next_type(), &fields.ir, Lowered::optional_ir(rest.as_ref()));
        let lowered = Lowered::both(
            [&fields, &rest.unwrap_or_default()],
            |[fields, rest]| quote_spanned!(near(literal.span())=> #path { #fields #dots #rest }),
            quote!(E::Record(#slot, #name, &[#fields_ir], #rest_ir)),
        );
        Ok(self.typed_aggregate(lowered, path.span()))
    }
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}
