//! One walk over a body gives three things: the host's copy, the twin copy that only the type checker sees, and the
//! tree that the emitter prints. Anything that the walk does not know is outside the subset, and an error.

mod assign;
mod atomic;
mod call;
mod callees;
mod captures;
mod chains;
mod closures;
mod control;
mod edges;
mod expr;
mod form;
mod format;
mod guess;
mod linear;
mod lowered;
mod method;
mod names;
mod operator;
mod pattern;
mod place;
mod races;
mod repeat;
mod team;
mod team_races;
mod unroll;
mod usage;
mod views;

pub use callees::{trusting_name, twin_name};
pub use team::has_inner_loop;

use crate::attributes::reject_conditions;
use crate::call_graph::Callees;
use crate::clauses::{Clause, Clauses, Floats, Mode};
use crate::syntax::{hidden, line_of, near, spelling, unwrapped};
use captures::Capture;
use form::Form;
use guess::Guess;
use lowered::{Lowered, ends, sealed};
use names::{Local, Names};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::{Expr, Ident, Result};

#[derive(Clone, Default)]
pub struct Lowering<'a> {
    /// `None` in a `#[kernel]` function. They are the first locals, and the scratch arrays follow them.
    views: Option<&'a [Clause]>,
    scratch_arrays: usize,
    pub callees: Callees,
    /// Whether the host's copy names its `Trust`, and whether that lets it drop a check.
    pub names_trust: bool,
    pub uses_trust: bool,
    /// Whether this is a device version of a standard method, which has no host copy.
    pub is_standard: bool,
    /// Whether this is a method of a trait.
    pub is_of_trait: bool,
    names: Names,
    locals: Vec<Local>,
    /// How many loops and closures are around the current point.
    depth: usize,
    closures: closures::Closures,
    /// The declared views whose index is being lowered.
    being_indexed: Vec<usize>,
    /// What a loop's body asks of its views before anything else: the name of each answer, and its expression.
    hoisted: BTreeMap<Ident, TokenStream>,
    /// A count of the items and the calls of closures.
    sites: usize,
    captures: Vec<Capture>,
    /// The `const` and `use` items of the body, which the captures need in scope.
    items: Vec<TokenStream>,
    /// Whether the next block is the body itself.
    at_body_block: bool,
    witnesses: Vec<Ident>,
    types: Vec<TokenStream>,
    operations: Vec<TokenStream>,
    messages: Vec<TokenStream>,
    confirmations: callees::Confirmations,
    targets: repeat::Targets,
    accesses: Vec<races::Access>,
    /// The cells under `atomic` that have been loaded.
    atomic_loads: Vec<atomic::AtomicPlace>,
    /// The number of loop variables, if the index pattern shows it.
    rank: Option<usize>,
    team: team_races::TeamScope,
    /// Whether the body takes a remainder or a bit of something that moves, as a test of a cell's colour does.
    may_test_colour: bool,
    /// The text of each index that has been compared with the low edge of a range.
    guarded: Vec<String>,
    /// Whether the code has an edge, or hands its `Trust` to a method.
    has_edges: bool,
    /// The variable of each `=` that a closure might not be allowed to make.
    reassigned: Vec<usize>,
}

impl<'a> Lowering<'a> {
    /// Also returns a statement for the twin copy, which learns the types of the views.
    pub fn for_loop(clauses: &'a Clauses, has_teams: bool) -> (Self, TokenStream) {
        let mut this = Self { views: Some(&clauses.views), scratch_arrays: clauses.scratch.len(), ..Self::default() };
        this.team.exists = has_teams;
        this.types.extend(["value", "index"].map(hidden).map(|witness| quote!(#witness.ty())));
        let scratch = clauses.scratch.iter().map(|array| (&array.name, Mode::Write));
        let mut ties = TokenStream::new();
        for (name, mode) in clauses.views.iter().map(|view| (&view.name, view.mode)).chain(scratch) {
            this.bind_local(name, mode.lends(), &Form::view(mode, Guess::default()));
            let witness = this.witness(name.span());
            this.types.push(quote!(#witness.ty()));
            ties.extend(quote!(#witness.tie(#name);));
        }
        (this, ties)
    }

    /// The patterns of a loop's parameters after its index.
    pub fn declared_parameters(&self) -> impl Iterator<Item = TokenStream> {
        (0..self.declared()).map(|local| quote!(P::Bind(#local, &P::Any)))
    }

    /// The number of clauses' views and scratch arrays.
    fn declared(&self) -> usize {
        self.views.unwrap_or_default().len() + self.scratch_arrays
    }

    /// A closure is lowered before its calls show what its parameters are. So the walk repeats until those have settled.
    pub fn body(&mut self, body: &Expr) -> Result<Lowered> {
        reject_conditions(body.to_token_stream())?;
        self.at_body_block = matches!(unwrapped(body), Expr::Block(_));
        loop {
            let mut trial = self.clone();
            let lowered = trial.value(body)?;
            if trial.closures.arguments == self.closures.arguments {
                *self = trial;
                return Ok(lowered);
            }
            self.closures.arguments = trial.closures.arguments;
        }
    }

    /// A variable that is given `value` at the start of the body.
    fn hoist(&mut self, name: &str, value: TokenStream) -> Ident {
        self.hoisted.entry(hidden(name)).or_insert(value);
        hidden(name)
    }

    /// The statements for [`Self::hoist`].
    pub fn hoisted(&self) -> TokenStream {
        self.hoisted.iter().map(|(name, value)| quote!(let #name = #value;)).collect()
    }

    fn next_site(&mut self) -> usize {
        self.sites += 1;
        self.sites - 1
    }

    /// The variable that says which checks the host's copy may leave out.
    fn trust(&mut self, is_used: bool) -> Ident {
        (self.names_trust, self.uses_trust) = (true, self.uses_trust | is_used);
        hidden("trust")
    }

    /// A `&'static Site`.
    pub fn site(&self, floats: Floats) -> TokenStream {
        let (captures, has_teams) = (self.capture_names(), self.team.exists);
        let (floats, borrows_captures) = (quote::format_ident!("{floats:?}"), self.borrows_captures());
        quote!({
            use ::dualview::__private::site::*;
            const SITE: Site = Site {
                captures: &[#(#captures),*],
                borrows_captures: #borrows_captures,
                has_teams: #has_teams,
                floats: Floats::#floats,
            };
            &SITE
        })
    }

    /// Adds a type of a function's signature to the table. It returns a statement that declares a witness of it,
    /// which stands outside the body, whose own items could give the type's name another meaning.
    pub fn signature_type(&mut self, ty: &TokenStream, span: Span) -> TokenStream {
        let witness = Ident::new(&format!("__signature{}", self.types.len()), near(span));
        self.types.push(quote_spanned!(near(span)=> #witness.ty()));
        quote_spanned!(near(span)=> let #witness = ::dualview::__private::Witness::<#ty>(::core::marker::PhantomData);)
    }

    fn witness(&mut self, span: Span) -> Ident {
        let witness = Ident::new(&format!("__w{}", self.witnesses.len()), near(span));
        self.witnesses.push(witness.clone());
        witness
    }

    /// Passes the twin copy of `value` through a new witness.
    fn tie(&mut self, value: &mut Lowered, span: Span) -> Ident {
        let (witness, twin) = (self.witness(span), &value.twin);
        value.twin = sealed(&quote_spanned!(near(span)=> #witness.tie(#twin)), ends(&value.host));
        witness
    }

    /// The slot of the next type, which [`Self::typed`] then fills.
    fn next_type(&self) -> usize {
        self.types.len()
    }

    /// Adds the type of `value` to the table.
    fn typed(&mut self, mut value: Lowered, span: Span) -> Lowered {
        value.host = sealed(&value.host, ends(&value.host).map(near));
        let witness = self.tie(&mut value, span);
        self.types.push(quote_spanned!(near(span)=> #witness.ty()));
        value
    }

    /// As [`Self::typed`], for an array or a record. A seal would keep its parts from being coerced or reborrowed.
    fn typed_aggregate(&mut self, mut value: Lowered, span: Span) -> Lowered {
        let (witness, twin) = (self.witness(span), &value.twin);
        value.twin = quote_spanned!(near(span)=> #witness.tie(#twin));
        self.types.push(quote_spanned!(near(span)=> #witness.ty()));
        value
    }

    fn operation(&mut self, lookup: TokenStream) -> usize {
        self.operations.push(lookup);
        self.operations.len() - 1
    }

    pub fn items(&self) -> TokenStream {
        self.items.iter().map(|item| quote!(#[allow(unused)] #item)).collect()
    }

    /// Statements that end in the body's `Function`. `check` holds the twin copy.
    pub fn describe(
        &self,
        name: &str,
        span: Span,
        parameters: &[TokenStream],
        value: &TokenStream,
        check: &TokenStream,
    ) -> TokenStream {
        let Self { witnesses, types, operations, messages, .. } = self;
        let (file, line) = (span.unwrap().file(), line_of(span));
        let locals = self.locals.iter().map(|Local { name, is_mutable, .. }| {
            let name = spelling(name);
            quote!((#name, #is_mutable))
        });
        let (closures, is_standard, trust) = (&self.closures.trees, self.is_standard, hidden("trust"));
        let (captured, constants, fallbacks) = (self.captured(), self.constants(), self.confirmations.fallbacks());
        let (items, names, callees) = (self.items(), self.names.confirmations(), self.confirmations.statements());
        let callees = (!self.is_standard).then_some(callees);
        let (checks_overflow, can_be_hidden) = (crate::overflow::is_checked(), self.is_of_trait && !self.is_standard);
        quote! {
            use ::dualview::__private::methods::*;
            #(let #witnesses = ::dualview::__private::Witness(::core::marker::PhantomData);)*
            {
                use ::dualview::__private::twins::*;
                let #trust = ::dualview::__private::Trust::NONE;
                #fallbacks
                #check
            }
            #names
            { #items #callees }
            let __body = {
                use ::dualview::__private::ir::{self, Expr as E, Pattern as P};
                const BODY: ir::Body = ir::Body {
                    name: #name,
                    file: #file,
                    line: #line,
                    checks_overflow: #checks_overflow,
                    can_be_hidden: #can_be_hidden,
                    is_standard: #is_standard,
                    locals: &[#(#locals),*],
                    closures: &[#(#closures),*],
                    parameters: &[#(#parameters),*],
                    value: #value,
                };
                &BODY
            };
            { #items ::dualview::__private::instantiate(__body, &[#(#types),*], &[#(#operations),*], (#captured, &[#(#constants),*]), &[#(#messages),*]) }
        }
    }
}
