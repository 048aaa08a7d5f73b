//! `#[derive(Views)]`: lets a clause name a struct of views, and defines the struct that a body sees in its place.

use crate::syntax::near;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, GenericParam, Ident, Result, parse_quote};

/// A field that loops see.
struct Member<'a> {
    field: &'a Field,
    is_copied: bool,
}

fn member(field: &Field) -> Result<Option<Member<'_>>> {
    let Some(attribute) = field.attrs.iter().find(|attribute| attribute.path().is_ident("views")) else {
        return Ok(Some(Member { field, is_copied: false }));
    };
    match attribute.parse_args::<Ident>() {
        Ok(option) if option == "copy" => Ok(Some(Member { field, is_copied: true })),
        Ok(option) if option == "skip" => Ok(None),
        _ => Err(Error::new_spanned(attribute, "expected `#[views(copy)]` or `#[views(skip)]`")),
    }
}

/// Nested pairs that end in `()`.
fn nested(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

pub fn views(mut item: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &item.data else {
        return Err(Error::new(item.ident.span(), "only a struct with named fields can derive `Views`"));
    };
    let members = fields.named.iter().filter_map(|field| member(field).transpose()).collect::<Result<Vec<_>>>()?;
    let view_types = Vec::from_iter(members.iter().filter(|it| !it.is_copied).map(|it| &it.field.ty));
    if view_types.is_empty() {
        return Err(Error::new(item.ident.span(), "this struct has no view: derive `Element` for plain data"));
    }
    item.generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::dualview::Element)));
    let (name, visibility, private) = (&item.ident, &item.vis, quote!(::dualview::__private));
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    let (mut declared, mut bare, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for parameter in &item.generics.params {
        let (with_bounds, without, argument) = match parameter {
            GenericParam::Lifetime(it @ syn::LifetimeParam { lifetime, .. }) => {
                (quote!(#it), quote!(#lifetime), quote!(#lifetime))
            }
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => {
                (quote!(#ident: #bounds), quote!(#ident), quote!(#ident))
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                (quote!(const #ident: #ty), quote!(const #ident: #ty), quote!(#ident))
            }
        };
        declared.push(with_bounds);
        bare.push(without);
        passed.push(argument);
    }
    let (in_body, label) = (format_ident!("{name}InBody"), name.to_string());
    let lent = |lifetime: TokenStream, mode: TokenStream| quote!(#in_body<#lifetime, #(#passed,)* #mode>);
    let [any, read, write, atomic] = [
        quote!(__M),
        quote!(#private::views::mode::Read),
        quote!(#private::views::mode::Write),
        quote!(#private::views::mode::Atomic),
    ]
    .map(|mode| lent(quote!('__v), mode));
    let read_only = lent(quote!('__r), quote!(#private::views::mode::Read));
    let (one_mode, any_mode) =
        (quote!(<'__v, #(#declared,)*>), quote!(<'__v, #(#declared,)* __M: #private::views::Mode>));

    let each = |view: &dyn Fn(&Field) -> TokenStream, copy: &dyn Fn(&Field) -> TokenStream| {
        Vec::from_iter(members.iter().map(|it| if it.is_copied { copy(it.field) } else { view(it.field) }))
    };
    let names = Vec::from_iter(members.iter().map(|it| &it.field.ident));
    let labels = names.iter().flat_map(|name| name.iter()).map(ToString::to_string);
    let visibilities = members.iter().map(|it| &it.field.vis);
    let types = each(
        &|Field { ty, .. }| quote_spanned!(near(ty.span())=> #private::InBody<'__v, #ty, __M>),
        &|Field { ty, .. }| quote!(#ty),
    );
    let mirror_types = each(
        &|Field { ty, .. }| quote_spanned!(near(ty.span())=> <#ty as #private::ViewTypes>::Mirrors<'__v, __M>),
        &|Field { ty, .. }| quote_spanned!(near(ty.span())=> #private::views::Copied<#ty>),
    );
    let declarations = each(
        &|Field { ident, .. }| quote!(::dualview::Views::declare(&self.#ident, kind, list)),
        &|Field { ident, .. }| quote!(list.copy(&self.#ident)),
    );
    let mirrors = each(
        &|Field { ident, .. }| quote!(::dualview::Views::mirrors::<__M>(&self.#ident, base_pointers)),
        &|Field { ident, .. }| quote!(#private::views::Copied(self.#ident)),
    );
    let read_only_fields = each(
        &|Field { ident, .. }| quote!(#private::views::Written::as_read_only(&self.#ident)),
        &|Field { ident, .. }| quote!(self.#ident),
    );
    let [field_types, mirror_types, mirrors, pattern] =
        [types.clone(), mirror_types, mirrors, names.iter().map(|name| quote!(#name)).collect()]
            .map(|items| nested(items.into_iter()));
    let gives_owners = view_types.iter().fold(
        quote!(#private::No),
        |rest, ty| quote!(<<#ty as #private::ViewTypes>::GivesOwners as #private::Flag>::Or<#rest>),
    );
    let predicates = Vec::from_iter(bounds.iter().flat_map(|clause| &clause.predicates));
    let aliases =
        [("View", &read, "`read`"), ("ViewMut", &write, "`write` or `disjoint`"), ("AtomicView", &atomic, "`atomic`")]
            .map(|(ending, ty, clause)| {
                let (alias, doc) =
                    (format_ident!("{name}{ending}"), format!("What a loop body sees of a `{name}` under {clause}."));
                quote!(#[doc = #doc] #[allow(dead_code)] #visibility type #alias<'__v, #(#bare),*> = #ty;)
            });
    let doc = format!("What a loop body sees of a `{name}`: `{name}View`, `{name}ViewMut` or `{name}AtomicView`.");
    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code, missing_docs)]
        #visibility struct #in_body #any_mode #bounds {
            #(#visibilities #names: #types,)*
        }

        #(#aliases)*

        impl #generics #private::ViewTypes for #name #arguments #bounds {
            type Mirrors<'__v, __M: #private::views::Mode> = #private::views::Group<#mirror_types, #any>;
            type GivesOwners = #gives_owners;
        }

        // SAFETY: both methods take the fields in order.
        unsafe impl #generics ::dualview::Views for #name #arguments #bounds {
            #[inline]
            fn declare<'__v>(&'__v self, kind: #private::ClauseKind, list: &mut #private::ViewList<'__v>) {
                #(#declarations;)*
            }

            #[inline]
            fn mirrors<'__v, __M: #private::views::Mode>(&'__v self, base_pointers: &mut &[*mut u8]) -> Self::Mirrors<'__v, __M> {
                #private::views::Group(#mirrors, ::core::marker::PhantomData)
            }
        }

        // SAFETY: a `&mut` to the struct gives one to each field. `for<'a>` lets a bound be false.
        unsafe impl #generics #private::ViewsMut for #name #arguments where #(#predicates,)* #(for<'__a> #view_types: #private::ViewsMut,)* {}

        impl #any_mode #private::views::FromFields<#field_types> for #any #bounds {
            #[inline(always)]
            fn from_fields(#pattern: #field_types) -> Self {
                Self { #(#names),* }
            }
        }

        impl #any_mode #private::Value for #any #bounds {
            fn describe() -> #private::Type {
                #private::Type::of_views(#label, ::std::vec![#((#labels, <#types as #private::Value>::describe())),*])
            }
        }

        impl #any_mode #private::OtherReferent for #any #bounds {}

        impl #one_mode #private::views::Written for #write #bounds {
            type ReadOnly<'__r> = #read_only where Self: '__r;

            #[inline(always)]
            fn as_read_only(&self) -> Self::ReadOnly<'_> {
                #in_body { #(#names: #read_only_fields),* }
            }
        }

        #[allow(dead_code)]
        impl #one_mode #write #bounds {
            /// The same views for reading.
            #[inline(always)]
            #visibility fn view<'__r>(&'__r self) -> #read_only {
                #private::views::Written::as_read_only(self)
            }

            #[doc(hidden)]
            #visibility fn kernel_version_of_view<'__r>(&'__r self) -> #private::Twin<#read_only, #private::Builtin, #private::receivers::ByRef> {
                #private::builtin()
            }
        }

        impl #one_mode ::core::marker::Copy for #read #bounds {}
        impl #one_mode ::core::clone::Clone for #read #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl #one_mode ::core::marker::Copy for #atomic #bounds {}
        impl #one_mode ::core::clone::Clone for #atomic #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }
    })
}
