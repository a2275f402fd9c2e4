//! Arrays that grow and shrink.

use super::Emitter;
use super::arrays::Leaf;
use super::places::{Located, Step};
use super::value::{Array, Column, Num, Val};
use crate::model::{Comparison, Prim, Ty};
use crate::refusal::Result;

impl Emitter<'_> {
    /// An array that can grow.
    pub(super) fn vector(&mut self, value: &Val) -> Result<Array> {
        let array = self.array(value)?;
        let is_open = array.column.tensors().iter().all(|data| data.ty().length().is_none());
        Ok(if is_open && array.offset.is_none() { array } else { self.copy(&array, |_| None) })
    }

    /// `vector.push(element)`.
    pub(super) fn push(&mut self, vector: Located, element: Val) -> Result {
        let old = self.fetch(vector.clone())?;
        if !vector.is_in_array() {
            let new = self.pushed(&old, &element)?;
            return self.write(vector, new);
        }
        let length = self.part(vector.clone(), Step::Length { may_grow: true })?;
        self.write(length, self.plus(old.length(), Num::usize(1)).into())?;
        let last = self.part(vector, Step::Index(old.length()))?;
        self.write(last, element)
    }

    /// `vector.truncate(most)`.
    pub(super) fn truncate(&mut self, vector: Located, most: Num) -> Result {
        let old = self.fetch(vector.clone())?;
        let length = self.extreme(false, old.length(), most);
        if vector.is_in_array() {
            let place = self.part(vector, Step::Length { may_grow: false })?;
            return self.write(place, length.into());
        }
        let new = Val::Array(Array { length, ..self.vector(&old)? });
        self.write(vector, new)
    }

    /// `vector` with one more element.
    pub(super) fn pushed(&mut self, vector: &Val, element: &Val) -> Result<Val> {
        let Array { length: old, column, .. } = self.vector(vector)?;
        let length = self.plus(old, Num::usize(1));
        let column = self.grown(&column, old, length);
        Ok(Val::Array(Array { length, offset: None, column: self.store(&column, old, element)? }))
    }

    /// The first `old` elements, with room for `length`. A tensor that is too small moves into one
    /// of zeros that is twice as large as it must be.
    pub(super) fn grown(&mut self, column: &Column, old: Num, length: Num) -> Column {
        self.each_tensor(column, &mut |emitter, Leaf { data, prim, stride }| {
            let (needed, outer) = (emitter.times(length, stride), emitter.b);
            let capacity = Num::Ir(outer.length(data), Prim::Usize);
            let is_full = emitter.ir(emitter.compare(Comparison::Gt, needed, capacity));
            emitter.b = outer.detached();
            let larger = emitter.splat(prim, None, emitter.times(needed, Num::usize(2)), false);
            let moved =
                emitter.copy_scalars(emitter.times(old, stride), (data, None), (larger, None));
            let arms = [emitter.b.yield_(&[moved]), outer.detached().yield_(&[data])];
            emitter.b = outer;
            outer.branch(is_full, &arms).0.value()
        })
    }

    /// An empty `Vec` of type `ty`, with room for `capacity` elements.
    pub(super) fn reserved(&mut self, ty: &Ty, capacity: Num) -> Val {
        let column = self.zeros(ty.element().map_or(ty, |(element, _)| element), capacity, false);
        Val::Array(Array { length: Num::usize(0), offset: None, column })
    }
}
