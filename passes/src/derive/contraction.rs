//! The derivative of a contraction, which is contractions again.
//!
//! ```text
//! input:         z = s + x·y
//! linearized:    dz = ds + dx·y + dy·x
//! return sweep:  cs += cz;  cx += cz·y;  cy += cz·x
//! ```

use dxir_dialects::{Builder, Contraction, IntCmp, Kind, Value, Window};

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
pub(super) fn spread(b: Builder, linear: &Contraction, present: Value, marks: Value) -> Value {
    let factor = linear.lhs.on(present);
    b.contract(&linear.axes, &factor, &factor, &linear.sum.on(marks))
}

fn is_empty(b: Builder, axes: &[(String, Value)]) -> Value {
    axes.iter().fold(b.bool(false), |any, axis| b.or(any, b.cmpi(IntCmp::Eq, axis.1, b.index(0))))
}
