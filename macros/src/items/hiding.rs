//! Refuses a type whose own method, without `#[kernel]`, hides a method of its `#[kernel]` trait.
//!
//! The host would call the one and a device the other. No check at the call can tell them apart, so it stands beside the
//! trait's `impl`: in a module where no trait is in scope, a path finds only the type's own methods.

use super::twin::is_library;
use crate::body::twin_name;
use crate::syntax::spelling;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident, ItemImpl, ItemTrait, Path, PathArguments, Result, Type, Visibility};

/// A constant that says that a type's own method has a twin.
pub fn marker_name(method: &Ident) -> Ident {
    Ident::new(&format!("has_{}", twin_name(method)), Span::call_site())
}

/// A macro of the trait's name, which `use` imports with it, and which tells each `impl` the names of the methods.
pub fn method_list(definition: &ItemTrait, methods: &[Ident]) -> Option<TokenStream> {
    let (name, visibility) = (&definition.ident, &definition.vis);
    let unique = BuildHasherDefault::<DefaultHasher>::new().hash_one(format!("{name} {:?}", Span::call_site()));
    let list = format_ident!("__kernel_trait_{unique:x}");
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    // It would hide the derive macro.
    (name != "Element").then(|| {
        quote! {
            #[doc(hidden)]
            #[allow(non_local_definitions, unused_macros)]
            #export
            macro_rules! #list {
                ($($implementor:tt)*) => { ::dualview::__private::check_hiding! { [#(#methods)*] $($implementor)* } };
            }
            #[doc(hidden)]
            #[allow(unused_imports)]
            #visibility use #list as #name;
        }
    })
}

/// The check for an `impl` of a `#[kernel]` trait that spells out the methods `given`.
pub fn check_trait_impl(block: &ItemImpl, mut path: Path, given: &[Ident]) -> TokenStream {
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    let (generics, bounds, ty) = (&block.generics, &block.generics.where_clause, &block.self_ty);
    // A user's trait may share its name with one of the prelude's, which would make the macro ambiguous.
    match &*spelling(&path.segments.last().expect("a path has a segment").ident) {
        "Element" | "Number" | "Real" | "Reducer" => check(given, generics, ty),
        _ => quote!(#path! { #generics #ty #bounds }),
    }
}

/// Takes what the macro of [`method_list`] passes on.
pub fn check_hiding(input: ParseStream) -> Result<TokenStream> {
    let (list, mut methods);
    syn::bracketed!(list in input);
    methods = Vec::new();
    while !list.is_empty() {
        methods.push(list.parse()?);
    }
    let (mut generics, ty): (Generics, Type) = (input.parse()?, input.parse()?);
    generics.where_clause = input.parse()?;
    Ok(check(&methods, &generics, &ty))
}

fn mentions(tokens: TokenStream, name: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => name(&token),
    })
}

/// A generic type is checked as it is for `f64` and for `f32`, if its bounds allow them.
pub fn check(methods: &[Ident], generics: &Generics, ty: &Type) -> TokenStream {
    let reals = [quote!(f64), quote!(f32)].into_iter().take(1 + generics.type_params().count());
    reals.map(|real| check_for(&real, methods, generics, ty)).collect()
}

fn replace_self(tokens: TokenStream, ty: &Type) -> TokenStream {
    let replace = |token: TokenTree| match &token {
        TokenTree::Group(group) => Group::new(group.delimiter(), replace_self(group.stream(), ty)).into_token_stream(),
        TokenTree::Ident(name) if name == "Self" => {
            Group::new(Delimiter::None, ty.to_token_stream()).into_token_stream()
        }
        _ => token.into(),
    };
    tokens.into_iter().map(replace).collect()
}

fn check_for(real: &TokenStream, methods: &[Ident], generics: &Generics, ty: &Type) -> TokenStream {
    let is_parameter = |token: &TokenTree| {
        let mut names = generics.type_params().map(|it| &it.ident).chain(generics.const_params().map(|it| &it.ident));
        names.any(|name| *name == token.to_string())
    };
    let text = ty.to_token_stream().to_string();
    let has_no_methods = text.starts_with(['&', '(']) || generics.type_params().any(|it| it.ident == text);
    let names_its_item = generics.where_clause.to_token_stream().to_string().contains("Self ::");
    if methods.is_empty() || has_no_methods || text.contains('\'') || names_its_item {
        return TokenStream::new();
    }
    let generics = if mentions(ty.to_token_stream(), &is_parameter) { generics } else { &Generics::default() };
    let (mut declared, mut names, mut stand_ins) = (Vec::new(), Vec::new(), Vec::new());
    for parameter in &generics.params {
        let (declaration, name, stand_in) = match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                (quote!(#ident: ?::core::marker::Sized), ident, real.clone())
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                (quote!(const #ident: #ty), ident, quote!({ 1 as _ }))
            }
            GenericParam::Lifetime(_) => continue,
        };
        let is_flag = declaration.to_string().ends_with("bool");
        declared.push(declaration);
        names.push(name);
        stand_ins.push(if is_flag { quote!(true) } else { stand_in });
    }
    let (types, bounds) =
        (generics.type_params().map(|it| &it.ident), replace_self(generics.where_clause.to_token_stream(), ty));
    let checks = methods.iter().map(|method| check_method(method, &text, ty.span()));
    // Users need not wait for the library's own types to be checked again.
    let condition = is_library().then(|| quote!(#[cfg(test)]));
    quote! {
        #condition
        #[allow(warnings, unused, clippy::all, clippy::pedantic)]
        const _: () = {
            #[no_implicit_prelude]
            mod dualview_hiding_check {
                extern crate core;
                pub(super) struct Impl<#(#declared),*>(#(::core::marker::PhantomData<#types>),*);
                pub(super) struct Nothing;
                pub(super) trait Subject<const WANTED: bool> {
                    type Type;
                }
                impl<T> Subject<false> for T {
                    type Type = Nothing;
                }
                type StandIn = Impl<#(#stand_ins),*>;
                type If<const WANTED: bool> = <StandIn as Subject<WANTED>>::Type;
                const APPLIES: bool = {
                    trait Otherwise {
                        const APPLIES: bool = false;
                    }
                    impl<T> Otherwise for T {}
                    <StandIn>::APPLIES
                };
                #(#checks)*
            }
            impl #generics dualview_hiding_check::Impl<#(#names),*> #bounds {
                const APPLIES: bool = true;
            }
            impl #generics dualview_hiding_check::Subject<true> for dualview_hiding_check::Impl<#(#names),*> #bounds {
                type Type = #ty;
            }
        };
    }
}

fn check_method(method: &Ident, ty: &str, span: Span) -> TokenStream {
    let (marker, twin) = (marker_name(method), twin_name(method));
    let message = format!(
        "`{ty}` has a method `{method}` without `#[kernel]`, which hides that of this trait: put `#[kernel]` on its \
         `impl` block, or rename it"
    );
    let refusal = quote_spanned!(crate::syntax::near(span)=> ::core::panic!("{}", #message));
    quote! {
        const _: () = {
            // Each decoy is found only if the type has nothing of its own by that name. The second is known by its size.
            const IS_PLAIN: bool = APPLIES && {
                trait Decoy {
                    const #marker: bool = false;
                }
                impl<T> Decoy for T {}
                !<If<APPLIES>>::#marker
            };
            const HIDES: bool = {
                trait Decoy {
                    const #method: [u8; 977] = [0; 977];
                }
                impl<T> Decoy for T {}
                ::core::mem::size_of_val(&<If<IS_PLAIN>>::#method) != 977
            };
            // A standard type's methods have their twins in the library, and the call then finds two.
            const IS_STANDARD: bool = {
                use ::dualview::__private::receivers::NotStandard as _;
                ::dualview::__private::receivers::Origin::<If<HIDES>>::IS_STANDARD
            };
            impl Nothing {
                const #twin: () = ();
            }
            fn has_a_twin() {
                use ::dualview::__private::{methods::*, twins::*};
                let _ = <If<IS_STANDARD>>::#twin;
            }
            if HIDES && !IS_STANDARD {
                #refusal
            }
        };
    }
}
