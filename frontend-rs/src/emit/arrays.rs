//! Arrays and slices. Nested ones are flat, in row-major order.

use super::Emitter;
use super::value::{Array, Num, Val, attr, in_memory, tensor};
use crate::model::{Comparison, Literal, Prim, Ty};
use crate::refusal::{Reason, Result, unsupported};
use dxir_dialects::{Arithmetic, Value};
use proc_macro2::Span;

impl Emitter<'_> {
    /// `[a, b, c]`.
    pub(super) fn list(&mut self, elements: Vec<Val>, ty: &Ty) -> Result<Val> {
        self.check_rectangular(ty)?;
        Ok(if elements.is_empty() { self.zero(ty) } else { Val::List(elements) })
    }

    /// `[element; N]`.
    pub(super) fn repeated(&mut self, element: &Val, ty: &Ty) -> Result<Val> {
        let prim = self.check_rectangular(ty)?;
        let lengths: Vec<_> = ty.axes().0.into_iter().flatten().map(Num::usize).collect();
        let data = match self.uniform(element) {
            Some(scalar) => self.b.splat(tensor(self.b, prim, ty.size()), scalar, None),
            None => {
                let (array, size) =
                    (self.zeros(prim, lengths.clone(), true), self.size(&lengths[1..]));
                self.fill(lengths[0], array.data, |emitter, row, data| {
                    emitter.store(element, data, emitter.exact(Arithmetic::Mul, row, size))
                })
            }
        };
        Ok(Val::Array(Array { data, prim, lengths, offset: None }))
    }

    /// The one scalar that a value is made of, as an array holds it.
    fn uniform(&self, value: &Val) -> Option<Value> {
        match value {
            Val::Num(num) => Some(self.storable(*num)),
            Val::Array(array) => Some(array.data.def_of(dxir_dialects::Kind::Splat)?.operand(0)),
            _ => None,
        }
    }

    fn check_rectangular(&self, ty: &Ty) -> Result<Prim> {
        if ty.size().is_none() {
            let instead = "index each slice itself, or give the rows a type of fixed length";
            return unsupported(self.span, "an array of slices", instead);
        }
        ty.prim().ok_or_else(|| Reason::Unsettled.at(self.span))
    }

    fn storable(&self, num: Num) -> Value {
        self.ir(self.cast(num, in_memory(num.prim())))
    }

    fn size(&self, lengths: &[Num]) -> Num {
        lengths
            .iter()
            .fold(Num::usize(1), |size, &length| self.exact(Arithmetic::Mul, size, length))
    }

    /// An array of zeros, whose type has its size if `is_fixed`.
    pub(super) fn zeros(&self, prim: Prim, lengths: Vec<Num>, is_fixed: bool) -> Array {
        let (size, zero) = (self.size(&lengths), Num::Known(Literal::bool(false).cast(prim)));
        let ty = tensor(self.b, prim, size.as_usize().filter(|_| is_fixed));
        let data = self.b.splat(ty, self.storable(zero), (!is_fixed).then(|| self.ir(size)));
        Array { data, prim, lengths, offset: None }
    }

    /// An array as a tensor of its own.
    pub(super) fn whole(&mut self, value: &Val) -> Array {
        match value {
            Val::Array(array) if array.offset.is_none() => array.clone(),
            _ => {
                let (prim, lengths) = layout(value);
                let mut scalars = Vec::new();
                if collect(value, &mut scalars) {
                    return Array {
                        data: self.tensor_of(prim, &scalars),
                        prim,
                        lengths,
                        offset: None,
                    };
                }
                let is_fixed = lengths.iter().all(|length| length.as_int().is_some());
                let array = self.zeros(prim, lengths, is_fixed);
                Array { data: self.store(value, array.data, Num::usize(0)), ..array }
            }
        }
    }

    fn tensor_of(&self, prim: Prim, scalars: &[Num]) -> Value {
        let ty = tensor(self.b, prim, Some(scalars.len()));
        let known = |num: &Num| match num {
            Num::Known(literal) => Some(attr(self.b, literal.cast(in_memory(prim)))),
            Num::Ir(..) => None,
        };
        match scalars.iter().map(known).collect::<Option<Vec<_>>>() {
            Some(attrs) => self.b.constant(self.b.elements_attr(ty, &attrs)),
            None => {
                let values: Vec<_> = scalars.iter().map(|&num| self.storable(num)).collect();
                self.b.array(ty.element(), &values)
            }
        }
    }

    /// `data` after the scalars of `value` are written to it from `offset` on.
    fn store(&mut self, value: &Val, data: Value, offset: Num) -> Value {
        match value {
            Val::Array(source) => {
                let start = source.offset.unwrap_or(Num::usize(0));
                self.fill(self.size(&source.lengths), data, |emitter, at, data| {
                    let [from, to] = [start, offset]
                        .map(|base| emitter.ir(emitter.exact(Arithmetic::Add, base, at)));
                    emitter.b.insert(emitter.b.extract(source.data, from), data, to)
                })
            }
            Val::List(rows) => {
                let size = self.size(&layout(&rows[0]).1);
                rows.iter().enumerate().fold(data, |data, (at, row)| {
                    let skipped = self.exact(Arithmetic::Mul, Num::usize(at), size);
                    self.store(row, data, self.exact(Arithmetic::Add, offset, skipped))
                })
            }
            scalar => self.b.insert(self.storable(scalar.num()), data, self.ir(offset)),
        }
    }

    /// A loop that only updates `data`.
    fn fill(
        &mut self,
        count: Num,
        data: Value,
        body: impl FnOnce(&mut Self, Num, Value) -> Value,
    ) -> Value {
        let pass =
            |emitter: &mut Self, at, carried: &[Value]| Ok(vec![body(emitter, at, carried[0])]);
        self.repeat(count, &[data], pass).expect("the body refuses nothing")[0]
    }

    /// The part of `array` at `index`.
    fn row(&self, array: &Array, index: Num) -> Array {
        let (length, inner) = (array.lengths[0], &array.lengths[1..]);
        if index.as_int().zip(length.as_int()).is_none_or(|(index, length)| index >= length) {
            self.b.check_index(self.ir(index), self.ir(length));
        }
        let skipped = self.exact(Arithmetic::Mul, index, self.size(inner));
        let offset = self.exact(Arithmetic::Add, array.offset.unwrap_or(Num::usize(0)), skipped);
        Array { lengths: inner.into(), offset: Some(offset), ..*array }
    }

    /// The value of a part of an array.
    pub(super) fn load(&self, part: &Array) -> Val {
        let Some(offset) = part.offset.filter(|_| part.lengths.is_empty()) else {
            return Val::Array(part.clone());
        };
        let held = Num::Ir(self.b.extract(part.data, self.ir(offset)), in_memory(part.prim));
        if part.prim == Prim::Bool {
            self.compare(Comparison::Ne, held, held.like(0))
        } else {
            held
        }
        .into()
    }

    /// `array[index]`.
    pub(super) fn element(&mut self, array: &Val, index: Num) -> Val {
        let array = match (array, index.as_usize()) {
            (Val::List(elements), Some(at)) if at < elements.len() => return elements[at].clone(),
            (Val::Array(array), _) => array.clone(),
            _ => self.whole(array),
        };
        self.load(&self.row(&array, index))
    }

    /// The element that a pattern matches: at `position`, or else `back` from the end.
    pub(super) fn matched_element(
        &mut self,
        array: &Val,
        position: usize,
        back: Option<usize>,
    ) -> Val {
        let from_end = |back| self.exact(Arithmetic::Sub, array.length(), Num::usize(back));
        self.element(array, back.map_or(Num::usize(position), from_end))
    }

    /// `array` after the part at `indices` is replaced by what `new` makes of it.
    pub(super) fn update(
        &mut self,
        array: &Val,
        indices: &[(Num, Span)],
        new: impl FnOnce(&mut Self, &Array) -> Result<Val>,
    ) -> Result<Val> {
        let array = self.whole(array);
        let part = indices.iter().fold(array.clone(), |part, &(index, span)| {
            self.at(span);
            self.row(&part, index)
        });
        let value = new(self, &part)?;
        let data = self.store(&value, array.data, part.offset.unwrap_or(Num::usize(0)));
        Ok(Val::Array(Array { data, ..array }))
    }
}

/// The type of the scalars in a value that holds no tuple, and the length of each axis.
fn layout(value: &Val) -> (Prim, Vec<Num>) {
    match value {
        Val::Array(array) => (array.prim, array.lengths.clone()),
        Val::List(rows) => {
            let (prim, inner) = layout(&rows[0]);
            (prim, [vec![value.length()], inner].concat())
        }
        scalar => (scalar.num().prim(), Vec::new()),
    }
}

/// Adds the scalars of a list to `out`, and says whether it is made of nothing else.
fn collect(value: &Val, out: &mut Vec<Num>) -> bool {
    match value {
        Val::Num(num) => {
            out.push(*num);
            true
        }
        Val::List(rows) => rows.iter().all(|row| collect(row, out)),
        _ => false,
    }
}
