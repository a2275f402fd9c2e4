//! Parameters as they are spelled, and the types that the macros make of theirs.

use crate::model::Prim;
use syn::ext::IdentExt;
use syn::{GenericArgument, Ident, PathArguments, Type, parse_quote};

/// A parameter of the user's function, or of the closure that a macro gives.
#[derive(Clone)]
pub struct Param {
    /// The user's name for it, unless a pattern takes it apart or a macro has added it.
    pub name: Option<Ident>,
    /// What messages and the readable derivative call it.
    pub label: String,
    /// A cotangent has none: only inference knows the type of the result.
    pub ty: Option<Type>,
    pub holds_floats: bool,
}

impl Param {
    pub fn new(position: usize, name: Option<&Ident>, ty: &Type) -> Self {
        Self {
            name: name.cloned(),
            label: name.map_or_else(|| format!("arg{position}"), |name| name.unraw().to_string()),
            ty: Some(ty.clone()),
            holds_floats: may_hold_floats(ty),
        }
    }

    pub fn cotangent() -> Self {
        Self { name: None, label: "cotangent".into(), ty: None, holds_floats: true }
    }

    pub fn tangent(&self) -> Self {
        Self { name: None, label: format!("t_{}", self.label), ..self.clone() }
    }

    /// The parameter with a leading batch axis.
    pub fn batch(&self) -> Self {
        let ty = self.ty.as_ref().map(owned).map(|item| parse_quote!(&[#item]));
        Self { ty, ..self.clone() }
    }

    fn reference(&self) -> Option<&syn::TypeReference> {
        let mut ty = self.ty.as_ref()?;
        while let Type::Group(group) = ty {
            ty = &group.elem;
        }
        if let Type::Reference(reference) = ty { Some(reference) } else { None }
    }

    pub fn is_by_value(&self) -> bool {
        self.reference().is_none()
    }

    /// Whether it is a `&mut`.
    pub fn is_output(&self) -> bool {
        self.reference().is_some_and(|reference| reference.mutability.is_some())
    }

    /// The type of its gradient.
    pub fn gradient_type(&self) -> Type {
        self.ty.as_ref().map_or_else(|| parse_quote!(_), owned)
    }

    /// What `grad_into!` takes a `&mut` of for its gradient.
    pub fn buffer_type(&self) -> Type {
        let gradient = self.gradient_type();
        vec_element(&gradient).map_or_else(|| gradient.clone(), |element| parse_quote!([#element]))
    }

    /// Its type if it is a scalar, and whether it is one; else that of the scalars in its arrays.
    pub fn scalar(&self) -> (Option<Prim>, bool) {
        let Some(whole) = self.ty.as_ref().map(referent) else { return (None, false) };
        let innermost = std::iter::successors(Some(whole), |ty| element(ty).map(referent)).last();
        (innermost.and_then(crate::parse::prim), crate::parse::prim(whole).is_some())
    }
}

/// A type without the parentheses and references around it.
fn referent(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => referent(&group.elem),
        Type::Paren(paren) => referent(&paren.elem),
        Type::Reference(reference) => referent(&reference.elem),
        _ => ty,
    }
}

fn vec_element(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Vec")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(element) = arguments.args.first()? { Some(element) } else { None }
}

fn element(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Array(array) => Some(&array.elem),
        Type::Slice(slice) => Some(&slice.elem),
        other => vec_element(other),
    }
}

fn may_hold_floats(ty: &Type) -> bool {
    match referent(ty) {
        Type::Tuple(tuple) => tuple.elems.iter().any(may_hold_floats),
        other => element(other)
            .map_or_else(|| crate::parse::prim(other).is_none_or(Prim::is_float), may_hold_floats),
    }
}

fn owned(ty: &Type) -> Type {
    let ty = referent(ty);
    match (ty, element(ty).map(owned)) {
        (Type::Array(syn::TypeArray { len, .. }), Some(element)) => parse_quote!([#element; #len]),
        (_, Some(element)) => parse_quote!(::std::vec::Vec<#element>),
        (Type::Tuple(tuple), _) => {
            let fields = tuple.elems.iter().map(owned);
            parse_quote!((#(#fields,)*))
        }
        (other, None) => other.clone(),
    }
}
