//! Operator traits. Where `#[kernel]` code asks for one, as in `T: Add`, its twin asks for the device's version too.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{GenericArgument, Generics, PathArguments, Type, TypeParamBound, WherePredicate, parse_quote};

const BINARY: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

pub fn is_operator(name: &str) -> bool {
    BINARY.contains(&name.trim_end_matches("Assign")) || ["Neg", "Not", "PartialEq", "PartialOrd"].contains(&name)
}

/// The trait that gives a device the operator trait `name` of `left`.
pub fn device_trait(name: &str, right: Option<&GenericArgument>, left: &Type) -> TokenStream {
    let right = match (name, right) {
        ("Neg" | "Not", _) => quote!(()),
        (_, Some(GenericArgument::Type(right))) => right.to_token_stream(),
        _ => left.to_token_stream(),
    };
    let (kind, marker) =
        (if name.starts_with("Partial") { quote!(Compare) } else { quote!(Operator) }, format_ident!("{name}"));
    quote!(::dualview::__private::#kind<::dualview::__private::op::#marker, #right>)
}

/// What a device needs of `ty` to use `bound`: nothing unless it is an operator trait.
pub fn device_bounds(ty: &Type, bound: &TypeParamBound) -> Vec<TypeParamBound> {
    let TypeParamBound::Trait(bound) = bound else { return Vec::new() };
    let last = bound.path.segments.last().expect("a path has a segment");
    let right = if let PathArguments::AngleBracketed(given) = &last.arguments { given.args.first() } else { None };
    let (name, lifetimes) = (last.ident.to_string(), &bound.lifetimes);
    let names: &[&str] = match &*name {
        "Ord" | "PartialOrd" => &["PartialOrd", "PartialEq"],
        "Eq" => &["PartialEq"],
        name if is_operator(name) => &[name],
        _ => &[],
    };
    names.iter().map(|name| device_trait(name, right, ty)).map(|device| parse_quote!(#lifetimes #device)).collect()
}

pub fn with_device_bounds(generics: &Generics) -> Generics {
    let inline = generics.type_params().map(|parameter| (&parameter.ident, &parameter.bounds));
    let inline = inline.map(|(name, bounds)| (&None, parse_quote!(#name), bounds));
    let later =
        generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|predicate| match predicate {
            WherePredicate::Type(it) => Some((&it.lifetimes, it.bounded_ty.clone(), &it.bounds)),
            _ => None,
        });
    let mut extended = generics.clone();
    for (lifetimes, ty, bounds) in inline.chain(later) {
        for device in bounds.iter().flat_map(|bound| device_bounds(&ty, bound)) {
            extended.make_where_clause().predicates.push(parse_quote!(#lifetimes #ty: #device));
        }
    }
    extended
}
