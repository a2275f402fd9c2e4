//! Gives values one shape, so that they can pass out of a branch or round a loop.

use super::Emitter;
use super::places::Place;
use super::value::{Array, Column, Num, Val};
use crate::layout::Layout;
use crate::model::Ty;
use crate::refusal::{Reason, Result};
use dxir_dialects::Builder;
use std::rc::Rc;

/// Whether two values differ at most in their [`leaves`](Val::leaves).
pub fn is_alike(a: &Val, b: &Val) -> bool {
    match (a, b) {
        (Val::Tuple(a), Val::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b))
        }
        (Val::Num(_), Val::Num(_)) | (Val::Array(_), Val::Array(_)) => true,
        (Val::Ref(a), Val::Ref(b)) => a.shape() == b.shape(),
        (Val::Function(a), Val::Function(b)) => Rc::ptr_eq(a, b),
        (Val::Window(a), Val::Window(b)) => Rc::ptr_eq(a, b),
        (Val::Iter(a), Val::Iter(b)) => Rc::ptr_eq(a, b),
        _ => false,
    }
}

impl Emitter<'_> {
    /// Runs `work` with its ops going to `b`.
    pub(super) fn within<T>(&mut self, b: Builder, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.b, b);
        let result = work(self);
        self.b = outer;
        result
    }

    /// `value` in the shape that all values of its type have in a loop.
    pub(super) fn conformed(&mut self, value: &Val, ty: &Ty) -> Result<Val> {
        Ok(match (value, ty.element()) {
            (Val::Unset, _) => {
                let zero = self.zero(ty);
                self.conformed(&zero, ty)?
            }
            (Val::Num(num), _) => self.lifted(*num).into(),
            (Val::Ref(place), _) => Val::Ref(Rc::new(place.map(&mut |num| self.lifted(num)))),
            (Val::Tuple(fields), _) => {
                let parts = ty.parts().unwrap_or_default();
                let fields = fields.iter().zip(&parts);
                Val::Tuple(
                    fields.map(|(field, ty)| self.conformed(field, ty)).collect::<Result<_>>()?,
                )
            }
            (Val::Window(window), _) if !window.is_mutable() => {
                self.tupled(value.clone()).and_then(|value| self.conformed(&value, ty))?
            }
            (Val::List(_) | Val::Array(_), Some((element, length))) => {
                let (array, is_view) = (self.array(value)?, matches!(ty, Ty::Array(_, None)));
                let may_stay = is_view || array.offset.is_none();
                let array = self.typed_array(array, element, length, may_stay)?;
                let offset = is_view.then(|| self.lifted(array.offset.unwrap_or(Num::usize(0))));
                Val::Array(Array { offset, ..array })
            }
            (other, _) => other.clone(),
        })
    }

    /// `value`, where each part that is unset and that `later` has a reference in holds one too.
    pub(super) fn with_references(&self, value: &Val, later: &Val) -> Val {
        match (value, later) {
            (Val::Unset, Val::Ref(place)) if self.is_in_scope(place.slot()) => {
                Val::Ref(Rc::new(place.shape()))
            }
            (Val::Unset | Val::Tuple(_), Val::Tuple(parts)) if !later.is_data() => {
                let own = |at| if let Val::Tuple(own) = value { &own[at] } else { value };
                let part = |(at, later)| self.with_references(own(at), later);
                Val::Tuple(parts.iter().enumerate().map(part).collect())
            }
            _ => value.clone(),
        }
    }

    /// `array` with the tensor types that its type gives, and with only its open lengths in the IR.
    pub(super) fn typed_array(
        &mut self,
        mut array: Array,
        element: &Ty,
        length: Option<usize>,
        may_stay: bool,
    ) -> Result<Array> {
        let mut sizes = self.tensor_sizes(element, length).into_iter();
        let found = array.column.tensors().into_iter().map(|data| data.ty().length());
        if !may_stay || found.ne(sizes.clone()) {
            array = self.copy(&array, |_| sizes.next().flatten());
        }
        Ok(Array {
            length: length.map_or_else(|| self.lifted(array.length), Num::usize),
            offset: array.offset,
            column: self.typed_widths(array.column, element)?,
        })
    }

    fn typed_widths(&self, column: Column, ty: &Ty) -> Result<Column> {
        let is_ragged = self.layout == Layout::Ragged && matches!(ty.element(), Some((_, None)));
        if is_ragged != matches!(column, Column::Ragged(_)) {
            return Err(Reason::Ragged.at(self.span));
        }
        Ok(match (column, ty.element(), ty.parts()) {
            (Column::Rows(width, inner), Some((element, fixed)), _) => Column::Rows(
                fixed.map_or_else(|| self.lifted(width), Num::usize),
                Box::new(self.typed_widths(*inner, element)?),
            ),
            (Column::Ragged(rows), Some((element, _)), _) => {
                rows.with(self.typed_widths(rows.inner.clone(), element)?)
            }
            (Column::Fields(fields), _, Some(parts)) => {
                let fields = fields.into_iter().zip(&parts);
                let fields = fields.map(|(field, ty)| self.typed_widths(field, ty));
                Column::Fields(fields.collect::<Result<_>>()?)
            }
            (column, ..) => column,
        })
    }

    /// The values of two arms, changed so that they differ only in their leaves.
    pub(super) fn aligned(&mut self, arms: [Builder; 2], values: [&Val; 2]) -> Result<[Val; 2]> {
        Ok(match values {
            [Val::Unset, Val::Unset] => [Val::Unset, Val::Unset],
            [Val::Window(window), _] | [_, Val::Window(window)]
                if !window.is_mutable() && !is_alike(values[0], values[1]) =>
            {
                let [a, b] =
                    [0, 1].map(|at| self.within(arms[at], |e| e.tupled(values[at].clone())));
                self.aligned(arms, [&a?, &b?])?
            }
            [Val::Unset, value] => {
                let [value, filler] = self.aligned([arms[1], arms[0]], [value, &Val::Unset])?;
                [filler, value]
            }
            [Val::Num(a), Val::Num(b)] => self.aligned_nums(arms, [*a, *b]).map(Val::Num),
            [Val::Tuple(fields), other @ (Val::Tuple(_) | Val::Unset)] => {
                let pairs = fields.iter().enumerate().map(|(at, field)| {
                    let other = if let Val::Tuple(others) = other { &others[at] } else { other };
                    self.aligned(arms, [field, other]).map(|[a, b]| (a, b))
                });
                let (a, b) = pairs.collect::<Result<_>>()?;
                [Val::Tuple(a), Val::Tuple(b)]
            }
            [value, Val::Unset] if value.is_data() => self.with_filler(arms, value)?,
            [value @ Val::Ref(place), Val::Unset] if self.is_in_scope(place.slot()) => {
                self.with_filler(arms, value)?
            }
            [Val::Ref(a), Val::Ref(b)] if a != b && is_alike(values[0], values[1]) => {
                let lifted = |(place, b): (&Rc<Place>, _)| {
                    Val::Ref(Rc::new(self.within(b, |e| place.map(&mut |num| e.lifted(num)))))
                };
                [(a, arms[0]), (b, arms[1])].map(lifted)
            }
            [Val::List(_) | Val::Array(_), Val::List(_) | Val::Array(_)] => {
                let [a, b] = [0, 1].map(|at| self.within(arms[at], |e| e.array(values[at])));
                self.aligned_arrays(arms, [a?, b?])?.map(Val::Array)
            }
            [a, b] if is_alike(a, b) => [a.clone(), a.clone()],
            _ => return Err(Reason::Choice.at(self.span)),
        })
    }

    /// The first arm's value, and something that stands in for it in the second.
    fn with_filler(&mut self, arms: [Builder; 2], value: &Val) -> Result<[Val; 2]> {
        if value.leaves().iter().all(|leaf| leaf.block() != arms[0].block()) {
            return Ok([value.clone(), value.clone()]);
        }
        let mut value = self.within(arms[0], |emitter| emitter.stored(value.clone()))?;
        // The filler's tensors of open size are empty, so it must be too.
        if let Val::Array(array) = &mut value
            && array.column.tensors().iter().any(|data| data.ty().length().is_none())
        {
            array.length = self.within(arms[0], |emitter| emitter.lifted(array.length));
        }
        let b = arms[1];
        let filler = value.map(&mut |leaf| match leaf.ty() {
            ty if ty.is_tensor() => {
                b.splat(ty, b.zero(ty.element()), ty.length().is_none().then(|| b.index(0)))
            }
            ty => b.zero(ty),
        });
        Ok([value, filler])
    }

    fn aligned_nums(&mut self, arms: [Builder; 2], nums: [Num; 2]) -> [Num; 2] {
        if nums[0].is(nums[1]) {
            return nums;
        }
        [0, 1].map(|at| self.within(arms[at], |emitter| emitter.lifted(nums[at])))
    }

    fn aligned_arrays(&mut self, arms: [Builder; 2], mut arrays: [Array; 2]) -> Result<[Array; 2]> {
        let sizes = |array: &Array| -> Vec<_> {
            array.column.tensors().iter().map(|data| data.ty().length()).collect()
        };
        if sizes(&arrays[0]) != sizes(&arrays[1]) {
            for (array, b) in arrays.iter_mut().zip(arms) {
                if sizes(array).iter().any(Option::is_some) {
                    *array = self.within(b, |emitter| emitter.copy(array, |_| None));
                }
            }
        }
        let [a, b] = arrays;
        let lengths = self.aligned_nums(arms, [a.length, b.length]);
        let starts = [a.offset, b.offset].map(|offset| offset.unwrap_or(Num::usize(0)));
        let offsets = a.offset.or(b.offset).map(|_| self.aligned_nums(arms, starts));
        let columns = self.aligned_columns(arms, [a.column, b.column])?;
        Ok([0, 1].map(|at| Array {
            length: lengths[at],
            offset: offsets.map(|offsets| offsets[at]),
            column: columns[at].clone(),
        }))
    }

    fn aligned_columns(&mut self, arms: [Builder; 2], columns: [Column; 2]) -> Result<[Column; 2]> {
        Ok(match columns {
            [Column::Rows(m, a), Column::Rows(n, b)] => {
                let ([m, n], [a, b]) =
                    (self.aligned_nums(arms, [m, n]), self.aligned_columns(arms, [*a, *b])?);
                [Column::Rows(m, Box::new(a)), Column::Rows(n, Box::new(b))]
            }
            [Column::Fields(a), Column::Fields(b)] => {
                let pairs = a.into_iter().zip(b).map(|(a, b)| self.aligned_columns(arms, [a, b]));
                let (a, b) = pairs.map(|pair| pair.map(|[a, b]| (a, b))).collect::<Result<_>>()?;
                [Column::Fields(a), Column::Fields(b)]
            }
            [Column::Rows(..), _] | [_, Column::Rows(..)] => {
                return Err(Reason::Ragged.at(self.span));
            }
            // Their types alone give these their shape.
            alike => alike,
        })
    }
}
