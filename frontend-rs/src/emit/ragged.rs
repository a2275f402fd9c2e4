//! Rows that differ in length.
//!
//! The elements of all the rows share one column, in which each row has a *span*: a start, a length
//! and a capacity. A row that outgrows its span gets one at the end that is at least twice as large,
//! so to push onto any row, or to replace it, costs what it does in Rust. No two rows overlap, and a
//! span that no row has had yet is all zeros, which is an empty row.

use super::Emitter;
use super::value::{Array, Column, Num, Val};
use crate::layout::Layout;
use crate::model::{Comparison, Prim, Ty};
use crate::refusal::Result;
use dxir_dialects::{Arithmetic, Sign, Value};

#[derive(Clone)]
pub struct Ragged {
    /// The start, the length and the capacity of each row.
    pub spans: [Value; Self::SPANS],
    /// Where the last span ends.
    pub used: Value,
    /// The elements. No type fixes the size of their tensors.
    pub inner: Column,
}

fn index(value: Value) -> Num {
    Num::Ir(value, Prim::Usize)
}

impl Ragged {
    pub const SPANS: usize = 3;

    /// The same rows, with other elements.
    pub fn with(&self, inner: Column) -> Column {
        Column::Ragged(Box::new(Self { inner, ..*self }))
    }
}

impl Column {
    /// The same with what `new` makes of each of its outermost ragged parts.
    fn each_ragged(&self, new: &mut dyn FnMut(&Ragged) -> Self) -> Self {
        match self {
            Self::Scalars(..) => self.clone(),
            Self::Fields(fields) => {
                Self::Fields(fields.iter().map(|field| field.each_ragged(new)).collect())
            }
            Self::Rows(width, inner) => Self::Rows(*width, Box::new(inner.each_ragged(new))),
            Self::Ragged(rows) => new(rows),
        }
    }

    /// Whether its rows are known to fill their tensors end to end. Only
    /// [`end_to_end`](Emitter::end_to_end) makes one tensor both the lengths and the capacities.
    pub fn is_packed(&self) -> bool {
        match self {
            Self::Scalars(..) => true,
            Self::Fields(fields) => fields.iter().all(Self::is_packed),
            Self::Rows(_, inner) => inner.is_packed(),
            Self::Ragged(rows) => rows.spans[1] == rows.spans[2] && rows.inner.is_packed(),
        }
    }

    /// The tensors of a packed column, without what the lengths of its rows imply.
    pub fn lengths_only(&self) -> Self {
        self.each_ragged(&mut |rows| {
            Self::Fields(vec![Self::Scalars(rows.spans[1], Prim::Usize), rows.inner.lengths_only()])
        })
    }
}

impl Emitter<'_> {
    /// `count` empty rows of `element`s.
    pub(super) fn empty_rows(&mut self, element: &Ty, count: Num, is_fixed: bool) -> Column {
        let spans = std::array::from_fn(|_| self.splat(Prim::Usize, None, count, is_fixed));
        let inner = self.zeros(element, Num::usize(0), false);
        Column::Ragged(Box::new(Ragged { spans, used: self.b.index(0), inner }))
    }

    /// The spans of rows of these lengths that lie end to end, and where the last ends.
    pub(super) fn end_to_end(&self, lengths: Value) -> ([Value; Ragged::SPANS], Value) {
        let b = self.b;
        let inits = [b.empty(lengths.ty(), b.dynamic_length(lengths)), b.index(0)];
        let results = b.repeat(b.length(lengths), &inits, |b, at, state| {
            let end = b.exact(Arithmetic::Add, Sign::Unsigned, state[1], b.extract(lengths, at));
            vec![b.insert(state[1], state[0], at), end]
        });
        ([results[0], lengths, lengths], results[1])
    }

    /// `column` with its rows end to end in new tensors. Its own hold nothing but its elements.
    pub(super) fn packed(&mut self, column: &Column) -> Column {
        column.each_ragged(&mut |old| {
            let (spans, used) = self.end_to_end(old.spans[1]);
            let inner = self.each_tensor(&old.inner, &mut |emitter, leaf| {
                let size = emitter.times(index(used), leaf.stride);
                let (b, room) = (emitter.b, emitter.splat(leaf.prim, None, size, false));
                b.repeat(b.length(spans[1]), &[room], |b, row, room| {
                    emitter.within(b, |emitter| {
                        let [count, from, to] = [spans[1], old.spans[0], spans[0]]
                            .map(|of| emitter.times(index(b.extract(of, row)), leaf.stride));
                        let (from, to) = ((leaf.data, Some(from)), (room[0], Some(to)));
                        vec![emitter.copy_scalars(count, from, to)]
                    })
                })[0]
            });
            Column::Ragged(Box::new(Ragged { spans, used, inner: self.packed(&inner) }))
        })
    }

    fn span(&self, rows: &Ragged, at: Num) -> [Num; Ragged::SPANS] {
        let at = self.ir(at);
        rows.spans.map(|of| index(self.b.extract(of, at)))
    }

    /// The row at a position.
    pub(super) fn row(&self, rows: &Ragged, at: Num) -> Array {
        let [start, length, _] = self.span(rows, at);
        Array { length, offset: Some(start), column: rows.inner.clone() }
    }

    /// `value` with a copy of each row in it. To read a mere view after a write to any of the other
    /// rows would take a copy of them all.
    pub(super) fn detached(&mut self, value: &Val) -> Val {
        match value {
            Val::Array(view @ Array { offset: Some(_), .. }) if self.layout == Layout::Ragged => {
                Val::Array(self.copy(view, |size| size.as_usize()))
            }
            Val::Tuple(parts) => Val::Tuple(parts.iter().map(|part| self.detached(part)).collect()),
            other => other.clone(),
        }
    }

    /// The rows after the one at a position is replaced.
    pub(super) fn with_row(&mut self, rows: &Ragged, at: Num, row: &Val) -> Result<Column> {
        let is_one_of_them =
            matches!(row, Val::Array(it) if it.column.tensors() == rows.inner.tensors());
        let row = if is_one_of_them { &self.detached(row) } else { row };
        let (rows, start) = self.resized(rows, at, row.length(), false);
        Ok(rows.with(self.store_all(&rows.inner, start, row)?))
    }

    /// The rows after the one at a position gets another length. It keeps its elements.
    pub(super) fn with_length(
        &mut self,
        rows: &Ragged,
        at: Num,
        length: Num,
        may_grow: bool,
    ) -> Column {
        if may_grow {
            return Column::Ragged(Box::new(self.resized(rows, at, length, true).0));
        }
        let mut rows = rows.clone();
        rows.spans[1] = self.b.insert(self.ir(length), rows.spans[1], self.ir(at));
        Column::Ragged(Box::new(rows))
    }

    /// Gives the row at a position a span of `length`, which its elements follow if it `keeps` them.
    /// Gives its start too.
    fn resized(&mut self, rows: &Ragged, at: Num, length: Num, keeps: bool) -> (Ragged, Num) {
        let ([old_start, old_length, capacity], zero) = (self.span(rows, at), Num::usize(0));
        let moves = self.compare(Comparison::Gt, length, capacity);
        let larger = self.extreme(true, length, self.times(capacity, Num::usize(2)));
        let used = self.plus(index(rows.used), self.select(moves, larger, zero));
        let start = self.select(moves, index(rows.used), old_start);
        let mut inner = self.grown(&rows.inner, index(rows.used), used);
        if keeps {
            let count = self.select(moves, old_length, zero);
            inner = self.each_tensor(&inner, &mut |emitter, leaf| {
                let [count, from, to] =
                    [count, old_start, start].map(|it| emitter.times(it, leaf.stride));
                emitter.copy_scalars(count, (leaf.data, Some(from)), (leaf.data, Some(to)))
            });
        }
        let (span, at) = ([start, length, self.select(moves, larger, capacity)], self.ir(at));
        let spans = std::array::from_fn(|of| self.b.insert(self.ir(span[of]), rows.spans[of], at));
        (Ragged { spans, used: self.ir(used), inner }, start)
    }
}
