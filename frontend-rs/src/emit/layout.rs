//! Gives values one shape, so that they can pass out of a branch, round a loop or into a function.

use super::Emitter;
use super::value::{Array, Column, Num, Val, scalar, tensor};
use crate::model::{Prim, Ty};
use crate::refusal::{Reason, Result};
use dxir_dialects::{Builder, Type, Value};
use std::rc::Rc;

/// The type of each scalar in `count` elements, and how many there are of it if that is fixed.
fn tensors(element: &Ty, count: Option<usize>) -> Vec<(Prim, Option<usize>)> {
    match (element, element.element()) {
        (Ty::Prim(prim), _) => vec![(*prim, count)],
        (_, Some((inner, length))) => {
            tensors(inner, count.zip(length).map(|(count, length)| count.saturating_mul(length)))
        }
        _ => element.parts().iter().flatten().flat_map(|part| tensors(part, count)).collect(),
    }
}

/// How many arrays in a type have an open length.
fn open_lengths(ty: &Ty) -> usize {
    match ty.element() {
        Some((element, length)) => usize::from(length.is_none()) + open_lengths(element),
        None => ty.parts().iter().flatten().map(open_lengths).sum(),
    }
}

/// The types of what [`Emitter::flatten`] gives.
pub fn ir_types(b: Builder, ty: &Ty) -> Vec<Type> {
    match (ty, ty.element()) {
        (Ty::Prim(prim), _) => vec![b.ty(scalar(*prim))],
        (_, Some((element, length))) => {
            let data = tensors(element, length).into_iter().map(|(of, size)| tensor(b, of, size));
            data.chain(vec![b.ty(scalar(Prim::Usize)); open_lengths(ty)]).collect()
        }
        _ => ty.parts().iter().flatten().flat_map(|part| ir_types(b, part)).collect(),
    }
}

/// Undoes [`Emitter::flatten`].
pub fn rebuild(ty: &Ty, values: &mut dyn Iterator<Item = Value>) -> Val {
    fn next(values: &mut dyn Iterator<Item = Value>) -> Value {
        values.next().expect("as many values as were flattened")
    }
    fn column(ty: &Ty, sources: &mut [&mut dyn Iterator<Item = Value>; 2]) -> Column {
        match (ty, ty.element()) {
            (Ty::Prim(prim), _) => Column::Scalars(next(sources[0]), *prim),
            (_, Some((element, fixed))) => {
                let width =
                    fixed.map_or_else(|| Num::Ir(next(sources[1]), Prim::Usize), Num::usize);
                Column::Rows(width, Box::new(column(element, sources)))
            }
            _ => {
                Column::Fields(ty.parts().iter().flatten().map(|of| column(of, sources)).collect())
            }
        }
    }
    if let Ty::Prim(prim) = ty {
        return Num::Ir(next(values), *prim).into();
    }
    if ty.element().is_none() {
        return Val::Tuple(ty.parts().iter().flatten().map(|part| rebuild(part, values)).collect());
    }
    let data: Vec<_> = tensors(ty, None).iter().map(|_| next(values)).collect();
    let Column::Rows(length, inner) = column(ty, &mut [&mut data.into_iter(), values]) else {
        unreachable!("an array is a row")
    };
    Val::Array(Array { length, offset: None, column: *inner })
}

/// Whether two values differ at most in their [`leaves`](Val::leaves).
pub fn is_alike(a: &Val, b: &Val) -> bool {
    match (a, b) {
        (Val::Tuple(a), Val::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b))
        }
        (Val::Num(_), Val::Num(_)) | (Val::Array(_), Val::Array(_)) => true,
        (Val::Ref(a), Val::Ref(b)) => a == b,
        (Val::Function(a), Val::Function(b)) => Rc::ptr_eq(a, b),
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

    /// Adds to `out` the IR values that hold `value`, as [`ir_types`] lists them: for an array, a
    /// tensor of exactly its size for each scalar in its element, and then the open lengths.
    pub(super) fn flatten(&mut self, value: &Val, ty: &Ty, out: &mut Vec<Value>) -> Result {
        let value = self.value(value.clone())?;
        let value = self.completed(value, ty);
        if let Some(parts) = ty.parts() {
            return (value.fields().iter().zip(&parts))
                .try_for_each(|(field, ty)| self.flatten(field, ty, out));
        }
        let Some((element, length)) = ty.element() else {
            out.extend(ty.prim().map(|_| self.ir(value.num())));
            return Ok(());
        };
        let mut array = self.array(&value)?;
        let mut is_exact = array.offset.is_none();
        self.each_tensor(&array.column, &mut |emitter, leaf| {
            is_exact &= leaf.data.has_length(emitter.ir(emitter.times(array.length, leaf.stride)));
            leaf.data
        });
        array = self.typed_array(array, element, length, is_exact);
        let (data, all) = (array.column.tensors(), Val::Array(array).leaves());
        out.extend(data.into_iter().chain(all.into_iter().filter(|leaf| !leaf.ty().is_tensor())));
        Ok(())
    }

    /// `value` in the shape that all values of its type have in a loop.
    pub(super) fn conformed(&mut self, value: &Val, ty: &Ty) -> Result<Val> {
        Ok(match (value, ty.element()) {
            (Val::Unset, _) => {
                let zero = self.zero(ty);
                self.conformed(&zero, ty)?
            }
            (Val::Num(num), _) => self.lifted(*num).into(),
            (Val::Tuple(fields), _) => {
                let parts = ty.parts().unwrap_or_default();
                let fields = fields.iter().zip(&parts).map(|(field, ty)| self.conformed(field, ty));
                Val::Tuple(fields.collect::<Result<_>>()?)
            }
            (Val::List(_) | Val::Array(_), Some((element, length))) => {
                let (array, is_view) = (self.array(value)?, matches!(ty, Ty::Array(_, None)));
                let may_stay = is_view || array.offset.is_none();
                let array = self.typed_array(array, element, length, may_stay);
                let offset = is_view.then(|| self.lifted(array.offset.unwrap_or(Num::usize(0))));
                Val::Array(Array { offset, ..array })
            }
            (other, _) => other.clone(),
        })
    }

    /// `array` with the tensor types that its type gives, and with only its open lengths in the IR.
    fn typed_array(
        &mut self,
        mut array: Array,
        element: &Ty,
        length: Option<usize>,
        may_stay: bool,
    ) -> Array {
        let mut sizes = tensors(element, length).into_iter().map(|leaf| leaf.1);
        let found = array.column.tensors().into_iter().map(|data| data.ty().length());
        if !may_stay || found.ne(sizes.clone()) {
            array = self.copy(&array, |_| sizes.next().flatten());
        }
        Array {
            length: length.map_or_else(|| self.lifted(array.length), Num::usize),
            offset: array.offset,
            column: self.typed_widths(array.column, element),
        }
    }

    fn typed_widths(&self, column: Column, ty: &Ty) -> Column {
        match (column, ty.element(), ty.parts()) {
            (Column::Rows(width, inner), Some((element, fixed)), _) => Column::Rows(
                fixed.map_or_else(|| self.lifted(width), Num::usize),
                Box::new(self.typed_widths(*inner, element)),
            ),
            (Column::Fields(fields), _, Some(parts)) => {
                let fields = fields.into_iter().zip(&parts);
                Column::Fields(fields.map(|(field, ty)| self.typed_widths(field, ty)).collect())
            }
            (column, ..) => column,
        }
    }

    /// The values of two arms, changed so that they differ only in their leaves.
    pub(super) fn aligned(&mut self, arms: [Builder; 2], values: [&Val; 2]) -> Result<[Val; 2]> {
        Ok(match values {
            [Val::Unset, Val::Unset] => [Val::Unset, Val::Unset],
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
            [Val::List(_) | Val::Array(_), Val::List(_) | Val::Array(_)] => {
                let [a, b] = [0, 1].map(|at| self.within(arms[at], |e| e.array(values[at])));
                self.aligned_arrays(arms, [a?, b?]).map(Val::Array)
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

    fn aligned_arrays(&mut self, arms: [Builder; 2], mut arrays: [Array; 2]) -> [Array; 2] {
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
        let columns = self.aligned_columns(arms, [a.column, b.column]);
        [0, 1].map(|at| Array {
            length: lengths[at],
            offset: offsets.map(|offsets| offsets[at]),
            column: columns[at].clone(),
        })
    }

    fn aligned_columns(&mut self, arms: [Builder; 2], columns: [Column; 2]) -> [Column; 2] {
        match columns {
            [Column::Rows(m, a), Column::Rows(n, b)] => {
                let ([m, n], [a, b]) =
                    (self.aligned_nums(arms, [m, n]), self.aligned_columns(arms, [*a, *b]));
                [Column::Rows(m, Box::new(a)), Column::Rows(n, Box::new(b))]
            }
            [Column::Fields(a), Column::Fields(b)] => {
                let pairs = a.into_iter().zip(b).map(|(a, b)| self.aligned_columns(arms, [a, b]));
                let (a, b) = pairs.map(|[a, b]| (a, b)).unzip();
                [Column::Fields(a), Column::Fields(b)]
            }
            scalars => scalars,
        }
    }
}
