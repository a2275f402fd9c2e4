//! The impl of `Transfer` for a marked type, by which it goes to a GPU and back.

use super::ours;
use proc_macro2::TokenStream;
use quote::format_ident;

/// `variants` has the path and the fields of each. A bound on each field would be an error for a
/// type that holds itself, so method lookup tells the fields that are data from the others.
pub fn implement(item: &syn::DeriveInput, variants: &[(TokenStream, &syn::Fields)]) -> TokenStream {
    let runtime = ours!(::dxir::__private::transfer);
    let mut generics = item.generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(syn::parse_quote!(#runtime::Transfer)));
    let (name, (params, args, clause)) = (&item.ident, generics.split_for_impl());
    let tag = match (&item.data, variants.len()) {
        (syn::Data::Struct(_), _) => None,
        (_, 2) => Some(ours!(::core::primitive::u8)),
        _ => Some(ours!(::core::primitive::u32)),
    };
    let [mut describe, mut tags, mut put, mut take, mut build] =
        [(); 5].map(|()| TokenStream::new());
    for (number, (path, fields)) in variants.iter().enumerate() {
        let names: Vec<_> =
            (0..fields.len()).map(|at| format_ident!("field{number}_{at}")).collect();
        let members: Vec<_> = fields.members().collect();
        for ((syn::Field { ty, .. }, member), name) in fields.iter().zip(&members).zip(&names) {
            let field = ours!((&#runtime::Field::<#ty>(::core::marker::PhantomData)));
            describe.extend(ours!(#field.__dxir_describe(schema);));
            put.extend(ours! {
                #field.__dxir_put(match self {
                    #path { #member: field, .. } => ::core::option::Option::Some(field),
                    _ => ::core::option::Option::None,
                }, writer);
            });
            take.extend(ours!(let #name = #field.__dxir_take(reader, variant == #number);));
        }
        tags.extend(ours!(#path { .. } => #number,));
        build.extend(ours!(#number => #path { #(#members: #names.expect("it is data")),* },));
    }
    let describe_tag =
        tag.as_ref().map(|tag| ours!(<#tag as #runtime::Transfer>::describe(schema);));
    let put_tag =
        tag.as_ref().map(|tag| ours!(writer.number(match *self { #tags _ => 0 } as #tag);));
    let variant = tag.map_or(ours!(0), |tag| ours!(<#tag as #runtime::Transfer>::take(reader)));
    ours! {
        use #runtime::{DataField as _, OtherField as _};
        impl #params #runtime::Transfer for #name #args #clause {
            #[inline]
            fn describe(schema: &mut #runtime::Schema) {
                schema.within::<Self>(|schema| { #describe_tag #describe });
            }
            #[inline]
            fn put<'__dxir>(&'__dxir self, writer: &mut #runtime::Writer<'__dxir>) { #put_tag #put }
            #[inline]
            fn take(reader: &mut #runtime::Reader) -> Self {
                let variant = #variant as ::core::primitive::usize;
                #take
                match variant { #build _ => ::core::unreachable!() }
            }
        }
    }
}
