//! The twin of one function: its signature, and the closure that describes its body.

use crate::attributes::reject_conditions;
use crate::body::{Lowering, twin_name};
use crate::bounds::with_device_bounds;
use crate::syntax::{hidden, near};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, Error, FnArg, Ident, Meta, ReceiverKind, Result, ReturnType, Safety, Signature, Type, parse_quote,
};

/// Where a function stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Home<'a> {
    /// The type of its `impl` block.
    pub(super) self_type: Option<&'a Type>,
    /// Whether it is a device version of a standard method.
    pub(super) is_standard: bool,
    pub(super) is_of_trait: bool,
}

/// A function that has been lowered.
pub(super) struct Described {
    /// The closure that describes it.
    pub(super) describe: TokenStream,
    pub(super) lowering: Lowering<'static>,
    /// The statements of the host's copy, if they can drop checks on a caller's word.
    pub(super) trusting_body: Option<TokenStream>,
}

pub(super) fn method_twin(
    described: &Described,
    signature: &Signature,
    attributes: &mut Vec<Attribute>,
    visibility: &dyn ToTokens,
) -> TokenStream {
    let signature = twin_signature(signature, twin_name(&signature.ident), attributes);
    let (attributes, describe) = (twin_attributes(attributes), &described.describe);
    quote!(#attributes #visibility #signature { ::dualview::__private::described(#describe) })
}

/// Whether the crate being compiled is dualview itself.
pub(super) fn is_library() -> bool {
    std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "dualview")
}

/// Removes `#[standard]`, and returns whether it was there. The analysis knows such methods by name, so only the library has them.
pub(super) fn take_standard(attributes: &mut Vec<Attribute>) -> bool {
    attributes.extract_if(.., |attribute| attribute.path().is_ident("standard") && is_library()).count() > 0
}

pub(super) fn twin_attributes(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)* #[doc(hidden)] #[allow(warnings, unused, clippy::all, clippy::pedantic)])
}

/// A twin never takes `&mut self`, which leaves that last step of method lookup to the error for a missing twin.
/// Its result says how the method itself takes its receiver.
pub(super) fn twin_signature(signature: &Signature, name: Ident, attributes: &mut Vec<Attribute>) -> TokenStream {
    let parameters = signature.inputs.iter().map(|parameter| match parameter {
        FnArg::Receiver(receiver) => match (&receiver.kind, receiver.self_token) {
            (ReceiverKind::Reference(and, lifetime, _), this) => quote!(#and #lifetime #this),
            (_, this) => quote!(#this),
        },
        FnArg::Typed(typed) => {
            let (ty, colon) = (&typed.ty, typed.colon_token);
            quote_spanned!(typed.pat.span()=> _ #colon #ty)
        }
    });
    let generics = with_device_bounds(&signature.generics);
    let (bounds, result) = (&generics.where_clause, result_type(signature));
    let receiver = receiver_kind(signature, attributes);
    quote! {
        fn #name #generics(#(#parameters),*)
            -> ::dualview::__private::Twin<#result, impl ::dualview::__private::Describe, ::dualview::__private::receivers::#receiver>
        #bounds
    }
}

/// A type of `reflection::receivers`. The library's twins of standard methods may name it, in `#[receiver(..)]`.
fn receiver_kind(signature: &Signature, attributes: &mut Vec<Attribute>) -> TokenStream {
    let named = attributes.extract_if(.., |attribute| attribute.path().is_ident("receiver")).next();
    match (named.map(|attribute| attribute.meta), signature.receiver().map(|receiver| &receiver.kind)) {
        (Some(Meta::List(list)), _) => list.tokens,
        (_, Some(ReceiverKind::Reference(_, _, None))) => quote!(ByRef),
        (_, Some(ReceiverKind::Reference(..))) => quote!(ByMut),
        _ => quote!(ByValue),
    }
}

fn result_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote!(()),
    }
}

/// Replaces `block` by the host's copy.
pub(super) fn lower(
    attributes: &mut Vec<Attribute>,
    signature: &Signature,
    block: &mut Block,
    home: Home<'_>,
) -> Result<Described> {
    if signature.asyncness.is_some() || matches!(signature.safety, Safety::Unsafe(_)) {
        return Err(Error::new(signature.span(), "a `#[kernel]` function cannot be `async` or `unsafe`"));
    }
    reject_conditions(signature.inputs.to_token_stream())?;
    let mut lowering = Lowering::default();
    lowering.is_standard = take_standard(attributes) || home.is_standard;
    lowering.is_of_trait = home.is_of_trait;
    let result = result_type(signature);
    let mut witnesses = lowering.signature_type(&result, signature.output.span());
    let mut bindings = Vec::new();
    let mut parameters = Vec::new();
    for (number, parameter) in signature.inputs.iter().enumerate() {
        let (pattern, ty) = match parameter {
            FnArg::Receiver(receiver) => {
                let ty = match &receiver.kind {
                    ReceiverKind::Reference(and, _, mutability) => quote!(#and #mutability Self),
                    ReceiverKind::Value => quote!(Self),
                    _ => {
                        return Err(Error::new(
                            receiver.span(),
                            "write the receiver as `self`, `&self` or `&mut self`",
                        ));
                    }
                };
                (lowering.receiver(receiver, home.self_type), ty)
            }
            FnArg::Typed(typed) if matches!(*typed.ty, Type::ImplTrait(_)) => {
                return Err(Error::new(
                    typed.ty.span(),
                    "in a `#[kernel]` function, name the type: `fn f<T: Trait>(x: T)`",
                ));
            }
            FnArg::Typed(typed) => (lowering.parameter(&typed.pat, &typed.ty, number)?, typed.ty.to_token_stream()),
        };
        witnesses.extend(lowering.signature_type(&ty, parameter.span()));
        let twin = pattern.twin;
        bindings.push(quote!(let #twin: #ty = ::dualview::__private::never();));
        parameters.push(pattern.ir);
    }
    let body = syn::Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block: block.clone() });
    let body = match lowering.body(&body).map_err(Error::into_compile_error) {
        Ok(body) => body,
        // The function still gets a twin, which spares its callers errors of their own.
        Err(error) => {
            return Ok(Described {
                describe: quote!(|| { #error }),
                lowering: Lowering::default(),
                trusting_body: None,
            });
        }
    };
    let (host, twin) = (&body.host, &body.twin);
    let statements = match host.clone().into_iter().next() {
        Some(TokenTree::Group(braces)) => braces.stream(),
        _ => unreachable!("a block is lowered to a block"),
    };
    let methods = quote_spanned!(Span::call_site()=> #[allow(unused_imports)] use ::dualview::__private::methods::*;);
    let (statements, trust) = (quote!(#methods #statements), hidden("trust"));
    let trust = lowering.names_trust.then(|| quote!(let #trust = ::dualview::__private::Trust::NONE;));
    block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(quote!(#trust #statements)), None)];
    // A call that is left in a loop keeps it from vectorising, and the optimiser gives up on helpers early.
    attributes.retain(|attribute| !matches!(&attribute.meta, Meta::Path(path) if path.is_ident("inline")));
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
    }
    // Bodies call its other version.
    attributes.extend(lowering.uses_trust.then(|| parse_quote!(#[allow(dead_code)])));
    let captures = lowering.captures();
    let check = quote_spanned!(near(signature.span())=> let _ = || -> #result { loop {} #(#bindings)* #twin };);
    let describe =
        lowering.describe(&signature.ident.to_string(), signature.ident.span(), &parameters, &body.ir, &check);
    let trusting_body = lowering.uses_trust.then_some(statements);
    Ok(Described { describe: quote!(|| { #witnesses #captures #describe }), lowering, trusting_body })
}
