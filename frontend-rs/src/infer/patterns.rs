//! The types of patterns.

use super::Inference;
use super::table::{Node, Var};
use crate::model::{Class, Parts, Pat, Ty, Written};
use crate::refusal::{Reason, Result};
use proc_macro2::Span;

impl Inference<'_> {
    /// Matches a pattern against a type, and gives what that type coerces to.
    pub(super) fn pat(&mut self, pat: &Pat, ty: Var, span: Span) -> Result<Var> {
        match pat {
            Pat::Ignore => {}
            Pat::Bind(id) | Pat::Both(id, _) => {
                let local = self.local(*id);
                self.unify(local, ty, span)?;
                if let Pat::Both(_, inner) = pat {
                    self.pat(inner, ty, span)?;
                }
            }
            Pat::Deref(inner) => return self.pat(inner, ty, span),
            Pat::Typed(inner, written) => {
                let ty = self.ascribe(written, ty, span)?;
                return self.pat(inner, ty, span);
            }
            Pat::Array(Parts { pats, span, .. }, rest) => {
                let element = self.element(ty, *span)?;
                pats.iter().try_for_each(|pat| self.pat(pat, element, *span).map(drop))?;
                // What is left of an array is an array too, but it may as well have an open length.
                let between = self.table.array(element, None);
                self.pat(rest, between, *span)?;
            }
            Pat::Tuple(parts @ Parts { pats, rest, span }) => {
                if rest.is_none() {
                    let open = self.table.written(&Written::Tuple(vec![Written::Open; pats.len()]));
                    self.unify(open, ty, *span)?;
                }
                let fields = match self.table.node(ty) {
                    Node::Tuple(fields) if fields.len() >= pats.len() => fields.clone(),
                    Node::Open(Class::ANY) => return Err(Reason::Unsettled.at(*span)),
                    _ => return Err(self.mismatch("a longer tuple", ty, *span)),
                };
                for (at, pat) in pats.iter().enumerate() {
                    self.pat(pat, fields[parts.position(at, fields.len())], *span)?;
                }
            }
            Pat::Variant(written, variant, pats) => {
                let expected = self.table.written(written);
                self.unify(expected, ty, span)?;
                let fields = self.variant_fields(ty, *variant);
                pats.iter().try_for_each(|(at, pat)| self.pat(pat, fields[*at], span).map(drop))?;
            }
            Pat::Equal(constant) => {
                self.expect(constant, ty)?;
                self.restrict(ty, Class::SCALAR, constant.span)?;
            }
            Pat::Within(range) => {
                self.restrict(ty, Class::NUMBER, span)?;
                self.range(range, ty)?;
            }
            Pat::Or(cases) => {
                cases.iter().try_for_each(|case| self.pat(case, ty, span).map(drop))?
            }
        }
        Ok(ty)
    }

    /// The types in one variant of a struct or an enum.
    pub(super) fn variant_fields(&mut self, ty: Var, variant: usize) -> Vec<Var> {
        match self.table.node(ty).clone() {
            Node::Option(some) => vec![some; variant],
            Node::Result(ok, error) => vec![[ok, error][variant]],
            Node::Marked(Ty::Struct(adt) | Ty::Enum(adt), parts) => {
                let fields = &adt.variants[variant].fields;
                if parts.is_empty() {
                    return fields.iter().map(|field| self.table.known(&field.1)).collect();
                }
                let before: usize =
                    adt.variants[..variant].iter().map(|variant| variant.fields.len()).sum();
                parts[adt.arguments.len() + before..][..fields.len()].to_vec()
            }
            _ => unreachable!("the parser found the variant in this type"),
        }
    }

    /// The type that `found` has under an annotation.
    pub(super) fn ascribe(&mut self, written: &Written, found: Var, span: Span) -> Result<Var> {
        match written {
            Written::Shared(target) => self.ascribe(target, found, span),
            Written::Function(params, result) => {
                let params: Vec<_> = params.iter().map(|ty| self.table.written(ty)).collect();
                let returned = self.call(found, &params, span)?;
                self.ascribe(result, returned, span).map(|_| found)
            }
            _ => {
                let expected = self.table.written(written);
                self.coerce(expected, found, span).map(|()| expected)
            }
        }
    }
}
