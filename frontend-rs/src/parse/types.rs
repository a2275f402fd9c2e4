//! Types.

use super::routine::{Context, Generic};
use super::{Parser, refuse, spelling};
use crate::items::{self, Item};
use crate::model::{Adt, AdtId, Constant, Length, Literal, Prim, Ty, Variant, Written};
use crate::refusal::{Reason, Result};
use crate::request::bare;
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

/// The scalar type that `syntax` names.
pub fn prim(syntax: &syn::Type) -> Option<Prim> {
    match syntax {
        syn::Type::Group(group) => prim(&group.elem),
        syn::Type::Path(path) if path.qself.is_none() => {
            let path = spelling(path);
            let within = ["core::primitive::", "std::primitive::"];
            let name =
                within.iter().find_map(|module| path.trim_start_matches("::").strip_prefix(module));
            Prim::named(name.unwrap_or(&path))
        }
        _ => None,
    }
}

/// Whether a path has one name, or starts in a crate of std.
pub fn may_be_std(path: &syn::Path) -> bool {
    path.segments.len() == 1
        || ["std", "core", "alloc"].iter().any(|root| path.segments[0].ident == root)
}

/// The module of a trait that may bound a type parameter: its methods mean what they do without it.
pub fn std_bound(name: &str) -> Option<&'static str> {
    Some(match name {
        "Copy" | "Send" | "Sized" | "Sync" => "marker",
        "Clone" => "clone",
        "Debug" => "fmt",
        "PartialEq" | "PartialOrd" => "cmp",
        "Neg" => "ops",
        _ if ["Add", "Sub", "Mul", "Div", "Rem"].contains(&name.trim_end_matches("Assign")) => {
            "ops"
        }
        _ => return None,
    })
}

/// The types between the angle brackets of a name, also those after an `=`.
pub fn type_arguments(segment: &syn::PathSegment) -> Vec<&syn::Type> {
    let syn::PathArguments::AngleBracketed(list) = &segment.arguments else { return Vec::new() };
    let types = list.args.iter().filter_map(|arg| match arg {
        syn::GenericArgument::Type(ty)
        | syn::GenericArgument::AssocType(syn::AssocType { ty, .. }) => Some(ty),
        _ => None,
    });
    types.collect()
}

impl Parser<'_> {
    pub(super) fn ty(&mut self, syntax: &syn::Type) -> Result<Written> {
        use syn::Type as T;
        let found = match syntax {
            T::Group(group) => Some(self.ty(&group.elem)?),
            T::Paren(paren) => Some(self.ty(&paren.elem)?),
            T::Reference(to) if to.mutability.is_some() => Some(self.ty(&to.elem)?),
            T::Reference(to) => Some(Written::Shared(Box::new(self.ty(&to.elem)?))),
            T::Infer(_) | T::Never(_) => Some(Written::Open),
            T::Slice(slice) => Some(Written::Array(Box::new(self.ty(&slice.elem)?), Length::Slice)),
            T::Array(array) => {
                Some(Written::Array(Box::new(self.ty(&array.elem)?), self.length(&array.len)?))
            }
            T::Tuple(tuple) => Some(Written::Tuple(self.types(&tuple.elems)?)),
            T::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | T::TraitObject(syn::TypeTraitObject { bounds, .. }) => self.bounded(bounds)?,
            T::BareFn(function) => {
                Some(self.callable(function.inputs.iter().map(|arg| &arg.ty), &function.output)?)
            }
            _ if prim(syntax).is_some() => prim(syntax).map(|prim| Written::Known(Ty::Prim(prim))),
            T::Path(path) if path.qself.is_none() => self.named_type(&path.path)?,
            _ => None,
        };
        match found {
            Some(ty) => Ok(ty),
            None if self.is_lenient => Ok(Written::Known(Ty::Unknown)),
            None => refuse::ty(&spelling(syntax), syntax.span()),
        }
    }

    fn types<'s>(&mut self, list: impl IntoIterator<Item = &'s syn::Type>) -> Result<Vec<Written>> {
        list.into_iter().map(|syntax| self.ty(syntax)).collect()
    }

    pub(super) fn generic(&self, name: Option<&syn::Ident>) -> Option<Generic> {
        self.context.generics.iter().find(|it| Some(&it.0) == name).map(|it| it.1.clone())
    }

    fn named_type(&mut self, path: &syn::Path) -> Result<Option<Written>> {
        if let Some(Generic::Type(ty)) = self.generic(path.get_ident()) {
            return Ok(Some(ty));
        }
        match self.library.resolve(self.context.scope, path)? {
            Some(Item::Adt(adt)) => return self.adt(adt).map(|ty| Some(Written::Known(ty))),
            Some(Item::Alias(alias)) => {
                let context = Context { scope: alias.scope, ..self.context.clone() };
                // An alias that holds itself is an error for rustc, and must not hang us.
                self.ids += 1 << 10;
                self.check_size(path.span())?;
                return self
                    .elsewhere(context, Default::default(), |it| it.ty(&alias.ty))
                    .map(Some);
            }
            _ => {}
        }
        let Some(last) = path.segments.last() else { return Ok(None) };
        let is_std = may_be_std(path);
        Ok(Some(match (last.ident.to_string().as_str(), &type_arguments(last)[..]) {
            ("Vec", [element]) if is_std => {
                Written::Array(Box::new(self.ty(element)?), Length::Vec)
            }
            ("Option", [some]) if is_std => Written::Option(Box::new(self.ty(some)?)),
            ("Result", [ok, error]) if is_std => {
                Written::Result(Box::new([self.ty(ok)?, self.leniently(true, |it| it.ty(error))?]))
            }
            ("Ordering", []) if is_std || path.segments[0].ident == "cmp" => {
                Written::Known(Ty::Prim(Prim::ORDERING))
            }
            _ => return Ok(None),
        }))
    }

    /// The type that has these bounds, if they make it a closure or an iterator.
    pub(super) fn bounded<'s>(
        &mut self,
        bounds: impl IntoIterator<Item = &'s syn::TypeParamBound>,
    ) -> Result<Option<Written>> {
        for bound in bounds {
            let syn::TypeParamBound::Trait(bound) = bound else { continue };
            let Some(last) = bound.path.segments.last() else { continue };
            match (&last.arguments, &type_arguments(last)[..]) {
                (syn::PathArguments::Parenthesized(it), _) => {
                    return self.callable(&it.inputs, &it.output).map(Some);
                }
                (_, [item])
                    if ["Iterator", "DoubleEndedIterator"].iter().any(|it| last.ident == it) =>
                {
                    return Ok(Some(Written::Iterator(Box::new(self.ty(item)?))));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn callable<'s>(
        &mut self,
        params: impl IntoIterator<Item = &'s syn::Type>,
        result: &syn::ReturnType,
    ) -> Result<Written> {
        let result = self.result(result, Written::Tuple(Vec::new()))?;
        Ok(Written::Function(self.types(params)?, Box::new(result)))
    }

    /// A marked type. Where it holds itself, that part is outside the language.
    pub(super) fn adt(&mut self, adt: &items::Adt) -> Result<Ty> {
        if let Some(known) = self.adts.get(&adt.id()) {
            return Ok(known.clone().unwrap_or(Ty::Unknown));
        }
        self.adts.insert(adt.id(), None);
        let context = Context { scope: adt.scope, ..Context::default() };
        let variants = self.elsewhere(context, Default::default(), |parser| {
            adt.variants.iter().map(|variant| parser.variant(variant)).collect::<Result<_>>()
        })?;
        let (id, name) = (AdtId::Marked(adt.id()), adt.name.to_string());
        let ty =
            if adt.is_enum { Ty::Enum } else { Ty::Struct }(Rc::new(Adt { id, name, variants }));
        ty.spend(Ty::MOST_PARTS).ok_or_else(|| Reason::LargeType.at(adt.name.span()))?;
        self.adts.insert(adt.id(), Some(ty.clone()));
        Ok(ty)
    }

    fn variant(&mut self, variant: &items::Variant) -> Result<Variant> {
        let field = |(at, field): (usize, &syn::Field)| {
            let name = field.ident.as_ref().map_or(at.to_string(), |name| name.unraw().to_string());
            Ok((name, self.leniently(true, |parser| parser.ty(&field.ty))?.ty()))
        };
        let fields = variant.fields.iter().enumerate().map(field).collect::<Result<_>>()?;
        Ok(Variant { name: variant.name.unraw().to_string(), fields })
    }

    /// The length of an array.
    pub(super) fn length(&mut self, syntax: &syn::Expr) -> Result<Length> {
        let mut value = None;
        if let syn::Expr::Path(path) = bare(syntax) {
            if let Some(Generic::Const(length)) = self.generic(path.path.get_ident()) {
                return Ok(length);
            }
            if self.locals.find(path).is_some() {
                return Err(Reason::UnknownLength.at(syntax.span()));
            }
            value = self.folded(path)?;
        }
        if value.is_none() && (self.is_at_call_site() || matches!(bare(syntax), syn::Expr::Lit(_)))
        {
            let found =
                self.consts.evaluate(self.item_scope.clone(), &syn::parse_quote!(usize), syntax);
            value = found.map(|(value, assumptions)| {
                self.assumptions.folded.extend(assumptions.folded);
                value
            });
        }
        match value {
            Some(Constant::Scalar(Literal::Int(_, length))) => Ok(Length::Fixed(length as usize)),
            _ => Err(Reason::UnknownLength.at(syntax.span())),
        }
    }
}
