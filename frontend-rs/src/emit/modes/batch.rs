//! `vmap!`. A batch of values has the slots of one value, each with a leading axis, but for the
//! lengths: those follow the batch's own, and all items share them. Items that need not are in
//! [`ragged_batch`](Emitter::ragged_batch).

use super::callee::{Callee, Tracer};
use crate::emit::Emitter;
use crate::emit::boundary::Form::Slots;
use crate::emit::value::{Array, Column, Num, Val};
use crate::layout::{Layout, Slot, UNEVEN};
use crate::model::{Prim, Ty, nd};
use crate::refusal::{Reason, Result};
use crate::request::Mode;
use dxir_dialects::{Builder, IntCmp, Kind, Scalar, Sign, Value};
use proc_macro2::Span;

impl Tracer {
    /// The slots of the results of `f` for each item of `batches`.
    pub(super) fn batch(
        self,
        mode: &Mode,
        f: &Callee,
        batches: &[Vec<Value>],
    ) -> Result<Vec<Value>> {
        let (b, params, result) = (self.b, &f.signature.params, &f.signature.result);
        let layouts: Vec<_> = params.iter().map(slots).collect();
        let batches: Vec<_> =
            params.iter().zip(batches).map(|(ty, it)| listed(b, ty, it)).collect();
        let parts: Vec<_> = (layouts.iter().zip(&batches))
            .map(|(layout, batch)| batch.split_at(data(layout).count()))
            .collect();
        let count = common_count(b, mode, parts.iter().map(|part| part.1[0]).collect());
        let arrays: Vec<_> = parts.iter().flat_map(|part| part.0).copied().collect();
        let inputs: Vec<_> = layouts.iter().flat_map(|layout| data(layout)).collect();
        let width =
            |b: Builder, array| b.div(b.length(array), b.apply(Kind::MaxUi, &[count, b.index(1)]));
        let call = |b: Builder, items: &[Value]| {
            let mut items = items.iter();
            let arg = |(layout, (_, lengths)): (&Vec<Slot>, &(_, &[Value]))| {
                let mut lengths = lengths[1..].iter();
                let value = |slot: &Slot| match slot.is_length() {
                    true => lengths.next().copied(),
                    false => items.next().map(|&item| loaded(b, slot, item)),
                };
                layout.iter().filter_map(value).collect()
            };
            f.call(b, &layouts.iter().zip(&parts).map(arg).collect::<Vec<_>>()).into_values()
        };

        // The first item tells the lengths of the results. All else that it computes is dead.
        let outputs = slots(result);
        let is_open = |slot: &&Slot| slot.is_length() || slot.size().is_none();
        let measure = |b: Builder, results: &[Value]| -> Vec<Value> {
            let open = outputs.iter().zip(results).filter(|(slot, _)| is_open(slot));
            open.map(|(slot, &it)| if slot.is_length() { it } else { b.length(it) }).collect()
        };
        let open: Vec<_> = outputs.iter().filter(is_open).collect();
        if let Some(call) = f.callback.filter(|_| !open.is_empty()) {
            return Err(Reason::Repeats(mode.kind.name()).at(call));
        }
        let first = |b: Builder| {
            let item = |(slot, &array): (&&Slot, &Value)| match slot.size() {
                _ if !slot.is_array() => b.extract(array, b.index(0)),
                size => {
                    let width = size.map_or_else(|| width(b, array), |size| b.index(size));
                    b.generate(slot.ty(b), width, |b, at| b.extract(array, at))
                }
            };
            measure(b, &call(b, &inputs.iter().zip(&arrays).map(item).collect::<Vec<_>>()))
        };
        let sizes = match open.len() {
            0 => Vec::new(),
            open => {
                let has_items = b.cmpi(IntCmp::Ne, count, b.index(0));
                b.if_else(has_items, first, |b| vec![b.index(0); open])
            }
        };

        let held = |slot: &&Slot| if is_flag(slot) { b.ty(Scalar::I8) } else { slot.ty(b) };
        let types: Vec<_> = inputs.iter().map(held).collect();
        let (item, captured) = self.function("item", &types, |t, items| {
            let (b, results) = (t.b, call(t.b, items));
            for (&first, own) in sizes.iter().zip(measure(b, &results)) {
                b.assert(b.cmpi(IntCmp::Eq, first, own), UNEVEN, &[first, own]);
            }
            let stored = outputs.iter().zip(results).filter(|(slot, _)| !slot.is_length());
            Ok(stored.map(|(slot, value)| stored_as(b, slot, value)).collect())
        })?;

        let rows = inputs.iter().zip(&arrays).filter(|(slot, _)| slot.size().is_none());
        let (lengths, widths): (Vec<_>, Vec<_>) =
            open.iter().zip(sizes).partition(|(slot, _)| slot.is_length());
        let widths: Vec<_> =
            rows.map(|(_, &array)| width(b, array)).chain(widths.iter().map(|it| it.1)).collect();
        let over: Vec<_> = (0..arrays.len()).collect();
        let results = b.vmap(item, &[arrays.clone(), captured].concat(), &over, count, &widths);
        let mut lengths = lengths.into_iter().map(|(_, length)| length);
        Ok(arrange(result, count, &mut results.into_iter(), &mut lengths))
    }
}

impl Emitter<'_> {
    /// The function that calls `f` for each item of some batches, one after the other.
    pub(super) fn ragged_batch(
        &mut self,
        t: Tracer,
        mode: &Mode,
        f: &Callee,
        body: Span,
    ) -> Result<Callee> {
        let (signature, result) = (mode.signature(&f.signature, body)?, &f.signature.result);
        let each = |e: &mut Self, args: &[Vec<Value>]| {
            let batch = |(item, slots): (&Ty, &Vec<_>)| {
                let (layout, ty) = (e.layout, Ty::Array(Box::new(item.clone()), None));
                // The items along an axis are even rows in either layout.
                e.layout = if has_leading_axis(item) { Layout::Even } else { layout };
                let batch = e.rebuild(Slots, &ty, &mut listed(e.b, item, slots).into_iter());
                e.layout = layout;
                e.array(&batch)
            };
            let batches =
                f.signature.params.iter().zip(args).map(batch).collect::<Result<Vec<_>>>()?;
            let count = common_count(e.b, mode, batches.iter().map(|it| e.ir(it.length)).collect());
            let length = Num::Ir(count, Prim::Usize);
            let room = Array { length, offset: None, column: e.zeros(result, length, false) };
            let results = e.fill(room, |e, at, column| {
                let mut items = vec![Vec::new(); batches.len()];
                for ((batch, ty), slots) in batches.iter().zip(&f.signature.params).zip(&mut items)
                {
                    e.flatten(Slots, &e.load(&batch.column, at), ty, slots)?;
                }
                let slots = f.call(e.b, &items).into_values();
                let value = e.rebuild(Slots, result, &mut slots.into_iter());
                e.store(column, at, &value)
            })?;
            let mut slots = Vec::new();
            e.flatten(Slots, &unzipped(result, results), &signature.result, &mut slots)?;
            Ok(slots)
        };
        let new = t.callee(mode.kind.name(), signature.clone(), |t, args| {
            self.within(t.b, |emitter| each(emitter, args))
        });
        new.map(|new| new.calling(f.callback))
    }
}

/// The slots of a batch of `item`s. If those are arrays of several axes, it is one with one more,
/// and this gives those of a slice of the items.
fn listed(b: Builder, item: &Ty, batch: &[Value]) -> Vec<Value> {
    let (true, [entries, _, count, extents @ ..]) = (has_leading_axis(item), batch) else {
        return batch.to_vec();
    };
    let lists = extents.iter().map(|&it| b.splat(it.ty().tensor(&[None]), it, Some(*count)));
    let size = extents.iter().fold(b.index(1), |size, &extent| b.mul(size, extent));
    [*entries].into_iter().chain(lists).chain([*count, size]).collect()
}

fn has_leading_axis(item: &Ty) -> bool {
    item.as_nd().is_some_and(|(_, rank)| rank < nd::MOST_AXES)
}

/// The batches of a result. Each field of a tuple is a batch of its own.
fn unzipped(result: &Ty, batch: Array) -> Val {
    let (Ty::Tuple(fields), Column::Fields(columns)) = (result, &batch.column) else {
        return Val::Array(batch);
    };
    let field =
        |(ty, column): (_, &Column)| unzipped(ty, Array { column: column.clone(), ..batch });
    Val::Tuple(fields.iter().zip(columns).map(field).collect())
}

/// How many items the batches have. It panics unless they agree.
fn common_count(b: Builder, mode: &Mode, counts: Vec<Value>) -> Value {
    for (param, &count) in mode.params.iter().zip(&counts).skip(1) {
        let (first, name) = (&mode.params[0].label, &param.label);
        let message = format!("the batch of `{first}` has {{}} items, but `{name}` has {{}}");
        b.assert(b.cmpi(IntCmp::Eq, counts[0], count), &message, &[counts[0], count]);
    }
    counts[0]
}

/// Those of an item. If its function is ragged, it has no rows.
fn slots(ty: &Ty) -> Vec<Slot> {
    Layout::Even.slots(ty)
}

/// The slots that are no lengths.
fn data(layout: &[Slot]) -> impl Iterator<Item = &Slot> {
    layout.iter().filter(|slot| !slot.is_length())
}

/// Whether a slot is one `bool`, which a batch holds as a byte.
fn is_flag(slot: &Slot) -> bool {
    slot.prim == Prim::Bool && !slot.is_array()
}

fn loaded(b: Builder, slot: &Slot, item: Value) -> Value {
    if is_flag(slot) { b.cmpi(IntCmp::Ne, item, b.zero(item.ty())) } else { item }
}

fn stored_as(b: Builder, slot: &Slot, value: Value) -> Value {
    if is_flag(slot) { b.cast(value, Sign::Unsigned, Scalar::I8) } else { value }
}

/// The slots of the batches of a result. Each field of a tuple is a batch of its own.
fn arrange(
    result: &Ty,
    count: Value,
    arrays: &mut impl Iterator<Item = Value>,
    lengths: &mut impl Iterator<Item = Value>,
) -> Vec<Value> {
    if let Ty::Tuple(fields) = result {
        return fields.iter().flat_map(|field| arrange(field, count, arrays, lengths)).collect();
    }
    let (layout, own) = (slots(result), data(&slots(result)).count());
    arrays.take(own).chain([count]).chain(lengths.take(layout.len() - own)).collect()
}
