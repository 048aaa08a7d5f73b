//! Code by which the compiler confirms that a body calls what the code around it would call.
//!
//! A device runs the callee's twin, which is looked up under another name. Something without a twin could hide the
//! callee from one lookup and not from the other. `design/codegen.md` lists the cases.

use super::names::expansion_of;
use crate::syntax::{near, spelling};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::spanned::Spanned;
use syn::{Ident, Path, PathArguments};

/// The most arguments that `reflection::host_only` has a module for.
const MOST_ARGUMENTS: usize = 32;

#[derive(Clone, Default)]
pub struct Confirmations {
    /// The name of each method that is called, and its number of arguments.
    methods: BTreeMap<String, (Ident, usize)>,
    probes: TokenStream,
    others: TokenStream,
    macros: BTreeMap<(String, String), TokenStream>,
}

/// The name reads as an explanation where the compiler reports it missing.
pub fn twin_name(name: &Ident) -> Ident {
    Ident::new(&format!("kernel_version_of_{}", spelling(name)), name.span())
}

/// The host's version of a function that also takes its caller's `Trust`.
pub fn trusting_name(name: &Ident) -> Ident {
    Ident::new(&format!("kernel_helper_{}", spelling(name)), name.span())
}

/// A free function as the host calls it, and its twin. Both go through the type of the function's name, so they agree.
///
/// `use` imports a name from every namespace that has it, so it hides the fallback only if there is that type. The
/// function of that name must then be a `#[kernel]` one too, which alone takes two lifetimes.
pub fn free_function(path: &Path, generics: &PathArguments, count: usize, passes_trust: bool) -> [TokenStream; 2] {
    let span = near(path.span());
    let arity = format_ident!("takes_{}", count.min(MOST_ARGUMENTS));
    let fallback = quote_spanned!(span=> ::dualview::__private::host_only::#arity);
    let given = if let PathArguments::AngleBracketed(given) = generics { Vec::from_iter(&given.args) } else { vec![] };
    let given = given.iter().filter(|argument| !matches!(argument, syn::GenericArgument::Lifetime(_)));
    let call = Ident::new(if passes_trust { "call_trusting" } else { "call" }, span);
    let call = quote_spanned!(span=> __Callee::#call #generics);
    let mut twin = quote_spanned!(span=> __Callee::twin #generics);
    if count <= MOST_ARGUMENTS {
        twin = quote_spanned!(span=> { use __Callee::*; #fallback::confirmed(#twin, __Callee::<'_, '_, #(#given),*>) });
    }
    [call, twin].map(|function| {
        quote_spanned!(span=> ({ #[allow(unused_imports)] use #fallback as __Callee; { use #path as __Callee; #function } }))
    })
}

/// `function`, which compiles only if it is the standard library's function `standard`.
pub fn standard_function(function: &dyn ToTokens, standard: &TokenStream) -> TokenStream {
    quote_spanned!(near(function.span())=> ::dualview::__private::same_function(#function, #standard))
}

impl Confirmations {
    /// Notes a call of a method. The witnesses stand for the receiver as it is written, and for the twin that was found.
    pub fn method(&mut self, name: &Ident, count: usize, receiver: &Ident, twin: &dyn ToTokens) {
        self.methods.insert(spelling(name), (name.clone(), count));
        self.probes.extend(quote_spanned! {near(name.span())=>
            let __earlier = ::dualview::__private::receivers::earlier_receivers(#receiver.passing(), #twin, __NotEarlier);
            let _: [::dualview::__private::receivers::KernelMethodIsNotHidden; 3] =
                [__earlier.0.#name(), __earlier.1.#name(), __earlier.2.#name()];
        });
    }

    /// Method lookup reaches `&mut self` last, so these are found only if there is no real twin.
    pub fn fallbacks(&self) -> Option<TokenStream> {
        let methods = self.methods.values().map(|(name, count)| {
            let name = Ident::new(&twin_name(name).to_string(), Span::call_site());
            let types = Vec::from_iter((0..*count).map(|at| format_ident!("A{at}")));
            quote! {
                fn #name<#(#types,)* R>(&mut self, #(_: #types),*) -> ::dualview::__private::host_only::Twin<R> {
                    ::dualview::__private::never()
                }
            }
        });
        (!self.methods.is_empty()).then(|| quote!(trait __HostOnly { #(#methods)* } impl<T> __HostOnly for T {}))
    }

    /// Adds a statement that is only type-checked.
    pub fn add(&mut self, check: TokenStream) {
        self.others.extend(check);
    }

    /// Notes a macro that was taken for the standard library's, or this library's, of this name.
    pub fn macro_call(&mut self, path: &Path, name: &str) {
        let (span, name) = (near(path.span()), format_ident!("{name}"));
        let check = match name.to_string().as_str() {
            // `core` and `std` each have one, and all that matters is that it never returns.
            "panic" => quote_spanned!(span=> let _: fn() -> ! = || #path!();),
            // Importing a name is ambiguous if a glob import gives it another meaning than the enclosing scope does.
            _ => quote_spanned! {span=> {
                use #path as a_body_cannot_use_another_macro_of_this_name;
                { use ::dualview::__private::known_macros::#name::*; use a_body_cannot_use_another_macro_of_this_name as _; }
            }},
        };
        self.macros.entry((path.to_token_stream().to_string(), expansion_of(path.span()))).or_insert(check);
    }

    /// Statements that fail to compile if a callee is hidden.
    ///
    /// A decoy of each method's name is looked up on the receivers that come before the twin's. Any real method that
    /// takes one of those either wins or makes the call ambiguous.
    pub fn statements(&self) -> TokenStream {
        let names = self.methods.values().map(|(name, _)| {
            let mut name = name.clone();
            name.set_span(Span::call_site());
            name
        });
        let decoys =
            quote!(#(fn #names(self) -> ::dualview::__private::receivers::KernelMethodIsNotHidden { loop {} })*);
        let (probes, others, macros) = (&self.probes, &self.others, self.macros.values());
        let probes = (!probes.is_empty()).then(|| {
            quote! {
                use ::dualview::__private::receivers::PassedByValue as _;
                trait MethodIsMisspeltOrHidden: ::core::marker::Sized { #decoys }
                impl<T> MethodIsMisspeltOrHidden for T {}
                struct __NotEarlier;
                impl __NotEarlier { #decoys }
                #probes
            }
        });
        quote!(let _ = || { #probes #others #(#macros)* };)
    }
}
