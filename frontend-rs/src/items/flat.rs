//! The impls of `Flat` and `Floats` that each marked struct and enum gets.

use super::ours;
use proc_macro2::TokenStream;
use quote::format_ident;
use syn::ext::IdentExt;

/// `variants` has the path and the fields of each variant, or of the struct.
pub fn impls(item: &syn::DeriveInput, variants: &[(TokenStream, &syn::Fields)]) -> TokenStream {
    let mut generics = item.generics.clone();
    // A bound on each field would be an error for a type that holds itself.
    generics.type_params_mut().for_each(|param| param.bounds.push(syn::parse_quote!(::dxir::Flat)));
    let (name, (params, args, clause)) = (&item.ident, generics.split_for_impl());
    let private = ours!(::dxir::__private);

    // For each variant, its pattern, and a call of `method` on each field.
    let calls = |method: TokenStream| {
        variants.iter().map(move |(path, fields)| {
            let names: Vec<_> = (0..fields.len()).map(|at| format_ident!("field{at}")).collect();
            let members = fields.members();
            let call = |it| ours!((&::dxir::__private::Part::of(#it)).#method(#it, visit));
            (ours!(#path { #(#members: #names),* }), Vec::from_iter(names.iter().map(call)))
        })
    };
    let floats = |method| -> TokenStream {
        calls(method).map(|(pattern, calls)| ours!(#pattern => { #(#calls;)* })).collect()
    };
    let leaves = |method, empty: TokenStream| -> TokenStream {
        let arm = |(at, (pattern, calls)): (usize, (TokenStream, Vec<TokenStream>))| {
            let labels = variants[at].1.members().map(|member| match member {
                syn::Member::Named(name) => name.unraw().to_string(),
                syn::Member::Unnamed(position) => position.index.to_string(),
            });
            let body = ours!(#(visit.within(#labels, |visit| #calls);)*);
            let syn::Data::Enum(data) = &item.data else { return ours!(#pattern => { #body }) };
            // An empty leaf tells the variant, also of one without fields.
            let variant = data.variants[at].ident.unraw().to_string();
            ours!(#pattern => visit.within(#variant, |visit| { #empty; #body }),)
        };
        calls(method).enumerate().map(arm).collect()
    };
    let (read, write) = (floats(ours!(__dxir_read)), floats(ours!(__dxir_write)));
    let none = ours!(<[::core::primitive::u8] as ::dxir::Flat>);
    let shown = leaves(ours!(__dxir_leaves), ours!(#none::__leaves(&[], visit)));
    let lent = leaves(ours!(__dxir_leaves_mut), ours!(#none::__leaves_mut(&mut [], visit)));

    let mut general = generics.clone();
    general.params.push(syn::parse_quote!(__DxirFloat));
    let types = variants.iter().flat_map(|variant| variant.1).map(|field| &field.ty);
    // Without the binder, rustc would refuse the impl for a field that is not `Flat`.
    let bound = |ty| -> syn::WherePredicate {
        syn::parse_quote!(for<'__dxir> (#ty): ::dxir::Floats<__DxirFloat>)
    };
    general.make_where_clause().predicates.extend(types.map(bound));
    let (general, _, bounds) = general.split_for_impl();
    // rustc finds two bounds ambiguous that differ only in a lifetime.
    let has_floats = item
        .generics
        .lifetimes()
        .next()
        .is_none()
        .then(|| ours!(impl #general ::dxir::Floats<__DxirFloat> for #name #args #bounds {}));

    let float = ours!(::core::primitive::f64);
    ours! {
        use #private::{FlatPart as _, OtherPart as _};
        impl #params ::dxir::Flat for #name #args #clause {
            fn for_each_float(&self, visit: &mut dyn ::core::ops::FnMut(#float)) {
                match self { #read _ => {} }
            }
            fn for_each_float_mut(&mut self, visit: &mut dyn ::core::ops::FnMut(&mut #float)) {
                match self { #write _ => {} }
            }
            fn __leaves<'__dxir>(&'__dxir self, visit: &mut #private::Leaves<#private::Numbers<'__dxir>>) {
                match self { #shown _ => {} }
            }
            fn __leaves_mut<'__dxir>(
                &'__dxir mut self,
                visit: &mut #private::Leaves<#private::NumbersMut<'__dxir>>,
            ) {
                match self { #lent _ => {} }
            }
        }
        #has_floats
    }
}
