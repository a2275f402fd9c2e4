//! Testing patterns, and binding them.

use super::Emitter;
use super::places::{Located, Step};
use super::state::{Role, Variable};
use super::value::{Num, Val};
use crate::model::{Comparison, LocalId, Parts, Pat, Ty, Written};
use crate::refusal::{Reason, Result};

impl Emitter<'_> {
    /// Binds a pattern that matches. Behind a mutable reference, its names are such references.
    pub(super) fn bind(&mut self, pat: &Pat, value: Val) -> Result {
        match pat {
            Pat::Ignore | Pat::Equal(_) | Pat::Within(_) | Pat::Or(_) => Ok(()),
            Pat::Bind(id) => self.define(*id, value),
            Pat::Both(id, inner) => {
                self.define(*id, value.clone())?;
                self.bind(inner, value)
            }
            Pat::Typed(inner, Written::Shared(_)) | Pat::Deref(inner) => {
                let value = self.value(value)?;
                self.bind(inner, value)
            }
            Pat::Typed(inner, _) => self.bind(inner, value),
            Pat::Tuple(_) | Pat::Array(..) | Pat::Variant(..) => {
                let is_borrowed = matches!(value, Val::Ref(_));
                self.parts(pat, value)?.into_iter().try_for_each(|(pat, part)| match pat {
                    // `mut` makes a name hold the value again.
                    Pat::Bind(id) if is_borrowed && self.function.mutable.contains(id) => {
                        let part = self.value(part)?;
                        self.define(*id, part)
                    }
                    _ => self.bind(pat, part),
                })
            }
        }
    }

    /// Declares the names in a `let` that has no value.
    pub(super) fn bind_later(&mut self, pat: &Pat) -> Result {
        match pat {
            Pat::Typed(inner, _) => self.bind_later(inner),
            Pat::Tuple(parts) | Pat::Array(parts, _) => {
                parts.pats.iter().try_for_each(|pat| self.bind_later(pat))
            }
            Pat::Variant(.., fields) => fields.iter().try_for_each(|(_, pat)| self.bind_later(pat)),
            other => self.bind(other, Val::Unset),
        }
    }

    fn define(&mut self, id: LocalId, value: Val) -> Result {
        let is_mutable = self.function.mutable.contains(&id) || matches!(value, Val::Unset);
        let (role, ty) = match is_mutable {
            true => (Role::Mutable, self.types.of_local(id)),
            false => (Role::Fixed, Ty::Unknown),
        };
        let value = self.stored(value)?;
        let slot =
            self.declare(Variable { ty, name: self.function.locals[id].clone(), role }, value);
        self.locals.insert(id, slot);
        Ok(())
    }

    /// The patterns inside `pat`, each with its part of `value`.
    fn parts<'p>(&mut self, pat: &'p Pat, value: Val) -> Result<Vec<(&'p Pat, Val)>> {
        let mut whole = self.followed(Located::Value(value))?;
        let found = self.fetch(whole.clone())?;
        let steps: Vec<_> = match pat {
            Pat::Tuple(parts) => {
                let step = |at| Step::Field(parts.position(at, found.fields().len()));
                parts.pats.iter().enumerate().map(|(at, pat)| (pat, step(at))).collect()
            }
            Pat::Array(parts, rest) => self.element_steps(parts, rest, found.length()),
            Pat::Variant(ty, variant, fields) => {
                if let Ty::Enum(_) = ty.ty() {
                    // No path that gets here has built this variant.
                    if let Val::Unset = found.fields()[1 + variant] {
                        return Err(Reason::Panicked.at(self.span));
                    }
                    whole = self.part(whole, Step::Field(1 + variant))?;
                }
                fields.iter().map(|(at, pat)| (pat, Step::Field(*at))).collect()
            }
            _ => Vec::new(),
        };
        let used = steps.into_iter().filter(|(pat, _)| !matches!(pat, Pat::Ignore));
        used.map(|(pat, step)| Ok((pat, self.part(whole.clone(), step)?.reference()))).collect()
    }

    fn element_steps<'p>(
        &self,
        parts: &'p Parts,
        rest: &'p Pat,
        length: Num,
    ) -> Vec<(&'p Pat, Step)> {
        let from_end = |back| self.minus(length, Num::usize(back));
        let index = |at| parts.distance_from_end(at).map_or(Num::usize(at), from_end);
        let elements = parts.pats.iter().enumerate().map(|(at, pat)| (pat, Step::Index(index(at))));
        let between = parts.rest.filter(|_| !matches!(rest, Pat::Ignore));
        let between =
            between.map(|at| (rest, Step::Range(Num::usize(at), from_end(parts.pats.len()))));
        elements.chain(between).collect()
    }

    /// Whether `value` matches.
    pub(super) fn test(&mut self, pat: &Pat, value: Val) -> Result<Num> {
        let value = self.value(value)?;
        let shape = match pat {
            Pat::Ignore | Pat::Bind(_) => return Ok(Num::bool(true)),
            Pat::Both(_, inner) | Pat::Typed(inner, _) | Pat::Deref(inner) => {
                return self.test(inner, value);
            }
            Pat::Or(cases) => {
                return cases.iter().try_fold(Num::bool(false), |any, case| {
                    self.test(case, value.clone()).map(|this| self.either(any, this))
                });
            }
            Pat::Equal(constant) => {
                let expected = self.num(constant)?;
                return Ok(self.compared(Comparison::Eq, value.num(), expected, constant.span));
            }
            Pat::Within(range) => {
                let below = if range.inclusive { Comparison::Le } else { Comparison::Lt };
                let mut holds = Num::bool(true);
                for (how, bound) in [(Comparison::Ge, &range.start), (below, &range.end)] {
                    if let Some(bound) = bound {
                        let limit = self.num(bound)?;
                        let side = self.compared(how, value.num(), limit, bound.span);
                        holds = self.both(holds, side);
                    }
                }
                return Ok(holds);
            }
            Pat::Array(parts, _) => {
                let how = if parts.rest.is_some() { Comparison::Ge } else { Comparison::Eq };
                self.compare(how, value.length(), Num::usize(parts.pats.len()))
            }
            Pat::Variant(ty, variant, _) if matches!(ty.ty(), Ty::Enum(_)) => {
                self.is_variant(&value, *variant)
            }
            Pat::Tuple(_) | Pat::Variant(..) => Num::bool(true),
        };
        let is_simple = |pat: &Pat| matches!(pat, Pat::Ignore | Pat::Bind(_));
        let is_shallow = match pat {
            Pat::Tuple(parts) | Pat::Array(parts, _) => parts.pats.iter().all(is_simple),
            Pat::Variant(.., fields) => fields.iter().all(|(_, pat)| is_simple(pat)),
            _ => false,
        };
        if is_shallow {
            return Ok(shape);
        }
        let inside = |emitter: &mut Self| {
            let mut all = Num::bool(true);
            for (pat, part) in emitter.parts(pat, value)? {
                let this = emitter.test(pat, part)?;
                all = emitter.both(all, this);
            }
            Ok(all.into())
        };
        Ok(self.choose(shape, inside, |_| Ok(Num::bool(false).into()))?.num())
    }

    pub(super) fn is_variant(&self, value: &Val, variant: usize) -> Num {
        let (tag, is_built) =
            (value.fields()[0].num(), !matches!(value.fields()[1 + variant], Val::Unset));
        match tag {
            _ if !is_built => Num::bool(false),
            _ if tag.prim() == crate::model::Prim::Bool && variant == 1 => tag,
            _ => self.compare(Comparison::Eq, tag, Num::int(tag.prim(), variant as i128)),
        }
    }
}
