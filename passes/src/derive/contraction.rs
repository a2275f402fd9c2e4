//! The derivative of a contraction, which is contractions again.
//!
//! ```text
//! input:         z = s + x·y
//! linearized:    dz = ds + dx·y + dy·x
//! return sweep:  cs += cz;  cx += cz·y;  cy += cz·x
//! ```

use dxir_dialects::{Builder, Contraction, IntCmp, Kind, Scalar, Value, Window};

/// A copy of just the stretch of its array that a window reaches. A return sweep may have to save a
/// factor, and must not save all of a long array for one row of it.
pub(super) fn cut_out(b: Builder, axes: &[(String, Value)], window: &Window) -> Window {
    let (zero, one) = (b.index(0), b.index(1));
    let (mut before, mut length) = (zero, one);
    for (name, extent) in axes {
        let Some(stride) = window.stride(name) else { continue };
        let reach = b.mul(stride, b.sub(*extent, one));
        let [back, on] = [Kind::MinSi, Kind::MaxSi].map(|side| b.apply(side, &[reach, zero]));
        (before, length) = (b.sub(before, back), b.add(length, b.sub(on, back)));
    }
    let (first, length) = (b.sub(window.offset, before), b.select(is_empty(b, axes), zero, length));
    let ty = window.array.ty().batched();
    let array = b.generate(ty, length, |b, at| b.extract(window.array, b.add(first, at)));
    Window { array, offset: before, strides: window.strides.clone() }
}

/// The mask `marks` of a linear contraction's sum, with a 1 wherever `present` of its factor arrives.
///
/// ```text
/// for each of the axes that both have { if any along those of the factor { mark all along the sum's } }
/// ```
pub(super) fn spread(b: Builder, linear: &Contraction, present: Value, marks: Value) -> Value {
    let Contraction { axes, lhs, sum, .. } = linear;
    let having = |own: &Window, is_in_other: bool, other: &Window| -> Vec<(String, Value)> {
        let extent = |name: &String| axes.iter().find(|axis| axis.0 == *name).cloned();
        let names = own.strides.iter().map(|it| &it.0);
        names
            .filter(|name| other.stride(name).is_some() == is_in_other)
            .filter_map(extent)
            .collect()
    };
    let byte = |b: Builder, byte| b.int(b.ty(Scalar::I8), byte);

    let each = Nest { windows: [lhs, sum] };
    let mark_line = |b: Builder, at: [Value; 2], marks: Value| {
        let any = each.fold(b, &having(lhs, false, sum), at, byte(b, 0), &|b, at, any| {
            b.or(any, b.extract(present, at[0]))
        });
        let mark = |b: Builder| {
            vec![each.fold(b, &having(sum, false, lhs), at, marks, &|b, at, marks| {
                b.insert(byte(b, 1), marks, at[1])
            })]
        };
        b.if_else(b.cmpi(IntCmp::Ne, any, byte(b, 0)), mark, |_| vec![marks])[0]
    };
    let starts = [lhs.offset, sum.offset];
    let all = |b: Builder| vec![each.fold(b, &having(sum, true, lhs), starts, marks, &mark_line)];
    b.if_else(is_empty(b, axes), |_| vec![marks], all)[0]
}

fn is_empty(b: Builder, axes: &[(String, Value)]) -> Value {
    axes.iter().fold(b.bool(false), |any, axis| b.or(any, b.cmpi(IntCmp::Eq, axis.1, b.index(0))))
}

/// Loops that move through two windows.
struct Nest<'a> {
    windows: [&'a Window; 2],
}

type Body<'a> = dyn Fn(Builder, [Value; 2], Value) -> Value + 'a;

impl Nest<'_> {
    fn fold(
        &self,
        b: Builder,
        axes: &[(String, Value)],
        start: [Value; 2],
        init: Value,
        body: &Body,
    ) -> Value {
        let Some(((name, extent), inner)) = axes.split_first() else { return body(b, start, init) };
        b.repeat(*extent, &[init], |b, step, carried| {
            let moved = |at: usize| {
                self.windows[at]
                    .stride(name)
                    .map_or(start[at], |by| b.add(start[at], b.mul(step, by)))
            };
            vec![self.fold(b, inner, [0, 1].map(moved), carried[0], body)]
        })[0]
    }
}
