//! Reductions, as one partial result in each lane.
//!
//! A partial maximum starts at -∞ and skips NaN, so it is never NaN itself, and one compare does
//! what `maxnumf` takes three instructions for.

use dxir_dialects::{Builder, FloatCmp, Kind, Type, Value};

/// The partial result of no elements.
pub(super) fn identity(b: Builder, kind: Kind, ty: Type) -> Value {
    let sign_bit = || -1 << (ty.element().scalar().map_or(64, |scalar| scalar.bits()) - 1);
    match kind {
        Kind::AddF => b.float(ty, -0.0),
        Kind::MaxF => b.float(ty, f64::NEG_INFINITY),
        Kind::MinF => b.float(ty, f64::INFINITY),
        Kind::And | Kind::MinUi => b.int(ty, -1),
        Kind::MaxSi => b.int(ty, sign_bit()),
        Kind::MinSi => b.int(ty, !sign_bit()),
        _ => b.int(ty, 0),
    }
}

/// Combines a partial result with more elements.
pub(super) fn step(b: Builder, kind: Kind, partial: Value, more: Value) -> Value {
    match kind {
        Kind::MaxF => b.select(b.cmpf(FloatCmp::Ogt, more, partial), more, partial),
        Kind::MinF => b.select(b.cmpf(FloatCmp::Olt, more, partial), more, partial),
        _ => b.apply(kind, &[partial, more]),
    }
}

/// Combines the halves of a partial result until it has `lanes` lanes.
pub(super) fn narrow(b: Builder, kind: Kind, mut partial: Value, lanes: usize) -> Value {
    while partial.ty().length() > Some(lanes) {
        let [low, high] = b.halves(partial);
        partial = step(b, kind, low, high);
    }
    partial
}

/// Combines the value from before the loop with the result of all its elements.
pub(super) fn finish(b: Builder, kind: Kind, init: Value, total: Value) -> Value {
    let combined = b.apply(kind, &[init, total]);
    match kind {
        // With no element but NaN, a NaN that was there stays.
        Kind::MaxF | Kind::MinF => {
            b.select(b.cmpf(FloatCmp::Oeq, total, identity(b, kind, total.ty())), init, combined)
        }
        _ => combined,
    }
}
