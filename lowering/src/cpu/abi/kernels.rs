//! Calls the kernels through the frame, with the words that `dxir_kernels::serve` reads.

use super::frame::Frame;
use super::pointers;
use dxir_dialects::{Builder, Contraction, Func, Kind, Op, Scalar, Value};

pub(super) fn lower(func: Func, frame: Frame) {
    for op in func.0.find(Kind::ContractInto) {
        let b = Builder::before(op);
        let words = contraction(b, op);
        let word = b.ty(Scalar::I64);
        let start = pointers::stack(Builder::at_start(func.block(), b.loc()), word, words.len());
        for (at, &value) in words.iter().enumerate() {
            pointers::store(
                b,
                pointers::word(b, value),
                pointers::element_at(b, word, start, b.index(at)),
            );
        }
        frame.kernel(b, start, words.len());
        op.erase();
    }
}

fn contraction(b: Builder, op: Op) -> Vec<Value> {
    let (parts, zero) = (Contraction::of(op), b.index(0));
    let address = |buffer: Value| b.op(Kind::Address, &[buffer]).value(zero.ty());
    let mut words = vec![
        b.index(8 * pointers::size_of(parts.sum.array.ty().element())),
        b.index(op.attr("fresh").is_some().into()),
        parts.present.map_or(zero, address),
    ];
    for window in parts.windows() {
        words.extend([address(window.array), b.length(window.array), window.offset]);
    }
    for (name, extent) in &parts.axes {
        words.push(*extent);
        words.extend(parts.windows().map(|window| window.stride(name).unwrap_or(zero)));
    }
    words
}
