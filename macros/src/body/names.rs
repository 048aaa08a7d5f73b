//! Scopes, and the free names that a body captures.

use super::constant::Constant;
use super::shape::Shape;
use super::{Lowered, Lowering};
use crate::loops::single_name;
use crate::{hidden, near};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Lifetime};

pub struct Binding {
    name: Ident,
    pub meaning: Meaning,
    uses: Vec<Span>,
}

#[derive(Clone)]
pub enum Meaning {
    Local(usize, Shape),
    View(usize),
    Scratch(usize),
}

pub struct Capture {
    /// Captures of the same text are one.
    text: String,
    value: TokenStream,
    kind: CaptureKind,
    is_indexed: bool,
    span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaptureKind {
    Variable,
    Constant,
    /// A name in capitals, which may be either.
    Unknown,
    /// `shape()` or `len()` of a declared view, known once the view is borrowed.
    ViewQuery,
}

/// Whether a name is spelled as a type or a variant is, and not as a constant or a variable.
pub fn is_camel_case(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The twin's closure must capture nothing, so there `self` is a variable like any other.
pub fn in_twin(name: &Ident) -> Ident {
    if name == "self" { Ident::new("__self", near(name.span())) } else { name.clone() }
}

fn capture_name(number: usize, span: Span) -> Ident {
    Ident::new(&format!("__c{number}"), near(span))
}

impl Lowering<'_> {
    pub(super) fn bind(&mut self, name: &Ident, meaning: Meaning) {
        self.scope.push(self.bindings.len());
        self.bindings.push(Binding { name: name.clone(), meaning, uses: Vec::new() });
    }

    /// A new local that nothing can name.
    pub(super) fn new_local(&mut self, name: &str, mutable: bool) -> usize {
        self.locals.push((name.into(), mutable));
        self.locals.len() - 1
    }

    /// A variable that can change says nothing about the cells that it indexes.
    pub(super) fn bind_local(&mut self, name: &Ident, mutable: bool, shape: Shape) -> usize {
        let local = self.new_local(&name.to_string(), mutable);
        self.bind(name, Meaning::Local(local, if mutable { Shape::Unknown } else { shape }));
        local
    }

    /// The meaning of `name` among the bindings made since the scope had length `since`.
    pub(super) fn resolve_since(&mut self, name: &Ident, since: usize) -> Option<Meaning> {
        let found = *self.scope[since..].iter().rfind(|&&binding| self.bindings[binding].name == *name)?;
        self.bindings[found].uses.push(name.span());
        Some(self.bindings[found].meaning.clone())
    }

    pub(super) fn resolve(&mut self, expr: &Expr) -> Option<(Ident, Meaning)> {
        let name = single_name(expr)?;
        Some((name.clone(), self.resolve_since(name, 0)?))
    }

    /// Forgets the names that `inside` binds.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = inside(self);
        self.scope.truncate(outer);
        result
    }

    /// The free name that `expr` is, or is a path of fields from.
    pub(super) fn free_root<'e>(&mut self, expr: &'e Expr) -> Option<&'e ExprPath> {
        match expr {
            Expr::Field(field) => self.free_root(&field.base),
            Expr::Group(group) => self.free_root(&group.expr),
            Expr::Path(path) => self.resolve(expr).is_none().then_some(path),
            _ => None,
        }
    }

    /// `expr` starts at the free name `root`.
    pub(super) fn capture_path(&mut self, expr: &Expr, root: &ExprPath) -> Lowered {
        let kind = match root.path.get_ident().filter(|_| root.qself.is_none() && self.views.is_some()) {
            Some(name) if is_capitalised(name) => CaptureKind::Unknown,
            Some(name) => {
                self.free_names.entry(name.to_string()).or_default().push(name.span());
                CaptureKind::Variable
            }
            None => CaptureKind::Constant,
        };
        let mut lowered = self.capture(expr.to_token_stream(), kind, expr.span());
        // A constant that the optimiser can see beats a copy. A field path must be copied before the views are borrowed.
        if kind == CaptureKind::Constant || (kind == CaptureKind::Unknown && single_name(expr).is_some()) {
            lowered.host = expr.to_token_stream();
        }
        lowered
    }

    pub(super) fn capture(&mut self, value: TokenStream, kind: CaptureKind, span: Span) -> Lowered {
        let text = value.to_string();
        let number =
            self.captures.iter().position(|known| known.text == text && known.kind == kind).unwrap_or_else(|| {
                self.captures.push(Capture { text, value, kind, is_indexed: false, span });
                self.captures.len() - 1
            });
        let name = capture_name(number, span);
        Lowered::new(quote!(#name), quote!(#name), quote!(E::Capture(#number)))
            .shaped(Shape::constant(Constant::Capture(number)))
    }

    /// Notes that the free name which `base` has just been lowered from is indexed.
    pub(super) fn mark_indexed(&mut self, base: &Lowered) {
        if let Some(Constant::Capture(number)) = base.shape.as_constant() {
            self.captures[number].is_indexed = true;
        }
    }

    /// `shape()`, `len()` or `is_empty()` of a declared view.
    pub(super) fn view_query(&mut self, name: &Ident, view: usize, method: &Ident) -> Lowered {
        let (declared, rest) = (hidden("declared"), std::iter::repeat_n(syn::Index::from(1), view));
        self.capture(quote!(#declared #(.#rest)* .0.view().#method()), CaptureKind::ViewQuery, name.span())
    }

    pub(super) fn capture_variable(&self, number: usize) -> Ident {
        capture_name(number, self.captures[number].span)
    }

    fn capture_statements(&self, late: bool) -> TokenStream {
        let wanted =
            self.captures.iter().enumerate().filter(|(_, capture)| late == (capture.kind == CaptureKind::ViewQuery));
        let statements = wanted.map(|(number, Capture { value, kind, is_indexed, span, .. })| {
            let value = if *kind == CaptureKind::Constant {
                quote_spanned!(near(*span)=> const { #value })
            } else {
                value.clone()
            };
            let name = capture_name(number, *span);
            let copy = Ident::new(if *is_indexed { "capture_table" } else { "capture" }, near(*span));
            quote_spanned!(near(*span)=> let #name = ::dualview::__private::#copy(&#value);)
        });
        statements.collect()
    }

    /// Statements that copy the free names.
    pub fn captures(&self) -> TokenStream {
        self.capture_statements(false)
    }

    /// Statements that copy what the body asks of its views.
    pub fn view_queries(&self) -> TokenStream {
        self.capture_statements(true)
    }

    /// The copies, as a slice of trait objects.
    pub fn captured(&self) -> TokenStream {
        let copies = self.captures.iter().enumerate().map(|(number, capture)| {
            let name = capture_name(number, capture.span);
            quote_spanned!(near(capture.span)=> &#name)
        });
        quote!(&[#(#copies),*])
    }

    /// The entries of `Site::captures`.
    pub(super) fn capture_kinds(&self) -> impl Iterator<Item = TokenStream> {
        self.captures.iter().map(|capture| {
            let (name, kind) = match capture.kind {
                CaptureKind::ViewQuery => ("extent", quote!(Variable)),
                CaptureKind::Variable => (&*capture.text, quote!(Variable)),
                CaptureKind::Constant => (&*capture.text, quote!(Constant)),
                CaptureKind::Unknown => (&*capture.text, quote!(Unknown)),
            };
            quote!((#name, CaptureKind::#kind))
        })
    }

    /// Names were resolved by spelling, but `macro_rules!` can make two variables of one spelling. Labels have the same
    /// hygiene as variables, so these fail to compile wherever the compiler would resolve a name otherwise.
    pub(super) fn hygiene_checks(&self) -> TokenStream {
        let label = |span: &Span| Lifetime::new("'rename_one_of_two_variables_that_share_this_name", *span);
        let bound = self
            .bindings
            .iter()
            .filter(|binding| binding.name != "self")
            .map(|binding| (binding.name.span(), &binding.uses[..]));
        let free = self.free_names.values().map(|uses| (uses[0], &uses[1..]));
        let checks = bound.chain(free).filter(|(_, uses)| !uses.is_empty()).map(|(first, uses)| {
            let (first, uses) = (label(&first), uses.iter().map(label));
            quote!(#first: { #(break #uses;)* })
        });
        checks.collect()
    }
}
