//! Patterns and types.

use super::{Parser, refuse, spelling};
use crate::model::{Constant, Literal, Parts, Pat, Prim, Ty};
use crate::refusal::{Reason, Result, unsupported};
use proc_macro2::Span;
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

impl Parser<'_> {
    pub(super) fn ty(&mut self, syntax: &syn::Type) -> Result<Ty> {
        use syn::Type as T;
        Ok(match syntax {
            T::Group(group) => self.ty(&group.elem)?,
            T::Paren(paren) => self.ty(&paren.elem)?,
            T::Reference(reference) => match reference.mutability {
                None => self.ty(&reference.elem)?,
                Some(keyword) => refuse::mutable_reference(keyword.span)?,
            },
            T::Infer(_) => Ty::Unknown,
            T::Slice(slice) => Ty::Array(Box::new(self.ty(&slice.elem)?), None),
            T::Array(array) => {
                Ty::Array(Box::new(self.ty(&array.elem)?), Some(self.length(&array.len)?))
            }
            T::Tuple(tuple) => {
                Ty::Tuple(tuple.elems.iter().map(|field| self.ty(field)).collect::<Result<_>>()?)
            }
            other => match prim(other) {
                Some(prim) => Ty::Prim(prim),
                None => refuse::ty(&spelling(other), other.span())?,
            },
        })
    }

    /// The length of an array.
    pub(super) fn length(&mut self, syntax: &syn::Expr) -> Result<usize> {
        let usize = syn::parse_quote!(usize);
        match self.consts.evaluate(self.item_scope.clone(), &usize, syntax) {
            Some((Constant::Scalar(Literal::Int(_, length)), assumptions)) => {
                self.assumptions.folded.extend(assumptions.folded);
                Ok(length as usize)
            }
            _ => Err(Reason::UnknownLength.at(syntax.span())),
        }
    }

    /// Parses a pattern, and declares its names.
    pub(super) fn pat(&mut self, syntax: &syn::Pat) -> Result<Pat> {
        use syn::Pat as P;
        Ok(match syntax {
            P::Wild(_) => Pat::Ignore,
            P::Paren(paren) => self.pat(&paren.pat)?,
            P::Reference(reference) if reference.mutability.is_none() => {
                self.pat(&reference.pat)?
            }
            P::Type(typed) => Pat::Typed(Box::new(self.pat(&typed.pat)?), self.ty(&typed.ty)?),
            P::Ident(syn::PatIdent { by_ref: Some(_), mutability: Some(keyword), .. }) => {
                refuse::mutable_reference(keyword.span)?
            }
            P::Ident(binding) if binding.subpat.is_none() => {
                Pat::Bind(self.locals.declare(Some(&binding.ident)))
            }
            P::Tuple(tuple) => Pat::Tuple(self.parts(&tuple.elems, tuple.paren_token.span.join())?),
            P::Slice(slice) => {
                Pat::Array(self.parts(&slice.elems, slice.bracket_token.span.join())?)
            }
            other => {
                unsupported(other.span(), "this pattern", "use names, `_`, tuples and arrays")?
            }
        })
    }

    fn parts<'s>(
        &mut self,
        list: impl IntoIterator<Item = &'s syn::Pat>,
        span: Span,
    ) -> Result<Parts> {
        let mut parts = Parts { pats: Vec::new(), rest: None, span };
        for syntax in list {
            match syntax {
                syn::Pat::Rest(_) => parts.rest = Some(parts.pats.len()),
                _ => parts.pats.push(self.pat(syntax)?),
            }
        }
        Ok(parts)
    }
}
