//! Values as lists of IR values, to pass into and out of a function.

use super::Emitter;
use super::ragged::Ragged;
use super::value::{Array, Column, Num, Val, scalar, tensor};
use crate::layout::Layout;
use crate::model::{Prim, Ty};
use crate::refusal::{Result, unsupported};
use dxir_dialects::{Type, Value};

/// How an array is passed.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// As its [slots](crate::layout), for a macro to work on. Its tensors hold nothing but its
    /// elements, in order.
    Slots,
    /// As a variable holds it, which spares a recursive function a copy in each call.
    Loose,
}

/// One of the tensors that hold some elements.
struct Held {
    prim: Prim,
    /// How many scalars it has, if that is fixed.
    size: Option<usize>,
    /// Whether it holds what is in ragged rows.
    is_in_row: bool,
}

fn tensors(layout: Layout, form: Form, element: &Ty, count: Option<usize>) -> Vec<Held> {
    let (own, of) = (
        |prim| Held { prim, size: count, is_in_row: false },
        |ty, count| tensors(layout, form, ty, count),
    );
    match (element, element.element()) {
        (Ty::Prim(prim), _) => vec![own(*prim)],
        (_, Some((inner, None))) if layout == Layout::Ragged => {
            let spans = if form == Form::Slots { 1 } else { Ragged::SPANS };
            let inner = of(inner, None).into_iter().map(|held| Held { is_in_row: true, ..held });
            (0..spans).map(|_| own(Prim::Usize)).chain(inner).collect()
        }
        (_, Some((inner, length))) => {
            of(inner, count.zip(length).map(|(count, length)| count.saturating_mul(length)))
        }
        _ => element
            .parts()
            .iter()
            .flatten()
            .flat_map(|part| tensors(layout, form, part, count))
            .collect(),
    }
}

/// How many arrays in a type have an open length.
fn open_lengths(ty: &Ty) -> usize {
    match ty.element() {
        Some((element, length)) => usize::from(length.is_none()) + open_lengths(element),
        None => ty.parts().iter().flatten().map(open_lengths).sum(),
    }
}

type Values<'v> = &'v mut dyn Iterator<Item = Value>;

fn next(values: Values) -> Value {
    values.next().expect("as many values as were flattened")
}

impl Emitter<'_> {
    /// The fixed size, if any, of each of the [`tensors`](Column::tensors) of `count` elements.
    pub(super) fn tensor_sizes(&self, element: &Ty, count: Option<usize>) -> Vec<Option<usize>> {
        let all = tensors(self.layout, Form::Loose, element, count).into_iter();
        all.filter(|held| !held.is_in_row).map(|held| held.size).collect()
    }

    /// The types of what [`flatten`](Self::flatten) gives in the loose form.
    pub(super) fn ir_types(&mut self, ty: &Ty) -> Vec<Type> {
        let b = self.b;
        match (ty, ty.element()) {
            (Ty::Prim(prim), _) => vec![b.ty(scalar(*prim))],
            (_, Some((element, length))) => {
                let data = tensors(self.layout, Form::Loose, element, length).into_iter();
                let data = data.map(|held| tensor(b, held.prim, held.size));
                data.chain(vec![b.ty(scalar(Prim::Usize)); open_lengths(ty)]).collect()
            }
            _ => ty.parts().iter().flatten().flat_map(|part| self.ir_types(part)).collect(),
        }
    }

    /// Adds to `out` the IR values that hold `value`: for an array its tensors, and then its scalars.
    pub(super) fn flatten(
        &mut self,
        form: Form,
        value: &Val,
        ty: &Ty,
        out: &mut Vec<Value>,
    ) -> Result {
        let value = self.value(value.clone())?;
        let value = self.completed(value, ty);
        let value = self.tupled(value)?;
        if let Val::Window(_) = value {
            let what = "a mutable view as an argument or a result here";
            return unsupported(self.span, what, "pass a `&mut` of the array, or a `view` of it");
        }
        if let Some(parts) = ty.parts() {
            let mut fields = value.fields().iter().zip(&parts);
            return fields.try_for_each(|(field, ty)| self.flatten(form, field, ty, out));
        }
        let Some((element, length)) = ty.element() else {
            out.extend(ty.prim().map(|_| self.ir(value.num())));
            return Ok(());
        };
        let mut array = self.array(&value)?;
        let may_stay = array.offset.is_none() && (form == Form::Loose || self.is_tight(&array));
        array = self.typed_array(array, element, length, may_stay)?;
        if form == Form::Slots {
            array.column = array.column.lengths_only();
        }
        let (data, scalars): (Vec<_>, Vec<_>) =
            Val::Array(array).leaves().into_iter().partition(|leaf| leaf.ty().is_tensor());
        out.extend(data.into_iter().chain(scalars));
        Ok(())
    }

    /// Whether the tensors of an array are known to hold nothing but its elements, in order.
    fn is_tight(&mut self, array: &Array) -> bool {
        let mut is_tight = array.column.is_packed();
        self.each_tensor(&array.column, &mut |emitter, leaf| {
            is_tight &= leaf.data.has_length(emitter.ir(emitter.times(array.length, leaf.stride)));
            leaf.data
        });
        is_tight
    }

    /// Undoes [`flatten`](Self::flatten).
    pub(super) fn rebuild(&mut self, form: Form, ty: &Ty, values: Values) -> Val {
        if let Ty::Prim(prim) = ty {
            return Num::Ir(next(values), *prim).into();
        }
        let Some((element, fixed)) = ty.element() else {
            let parts = ty.parts().unwrap_or_default();
            return Val::Tuple(parts.iter().map(|part| self.rebuild(form, part, values)).collect());
        };
        let data = tensors(self.layout, form, element, None);
        let data: Vec<_> = data.iter().map(|_| next(values)).collect();
        let length = fixed.map_or_else(|| Num::Ir(next(values), Prim::Usize), Num::usize);
        let column = self.rebuilt_column(form, element, &mut data.into_iter(), values);
        Val::Array(Array { length, offset: None, column })
    }

    fn rebuilt_column(&self, form: Form, ty: &Ty, data: Values, scalars: Values) -> Column {
        match (ty, ty.element()) {
            (Ty::Prim(prim), _) => Column::Scalars(next(data), *prim),
            (_, Some((element, None))) if self.layout == Layout::Ragged => {
                let (spans, used) = match form {
                    Form::Slots => self.end_to_end(next(data)),
                    Form::Loose => (std::array::from_fn(|_| next(data)), next(scalars)),
                };
                let inner = self.rebuilt_column(form, element, data, scalars);
                Column::Ragged(Box::new(Ragged { spans, used, inner }))
            }
            (_, Some((element, fixed))) => {
                let width = fixed.map_or_else(|| Num::Ir(next(scalars), Prim::Usize), Num::usize);
                Column::Rows(width, Box::new(self.rebuilt_column(form, element, data, scalars)))
            }
            _ => {
                let parts = ty.parts().unwrap_or_default();
                let field = |of| self.rebuilt_column(form, of, data, scalars);
                Column::Fields(parts.iter().map(field).collect())
            }
        }
    }
}
