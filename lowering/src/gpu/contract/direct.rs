//! The kernel that gives each element of a sum some threads of one block. They share its terms, and
//! add up what they have in shared memory, in a fixed order.

use super::{AXIS_WORDS, Array, Axes, LHS, RHS, SUM, Shape, has_flag, plus, span};
use crate::gpu::grid::{THREADS, is_below, is_zero, shared, shl, shr, strided, when};
use dxir_dialects::{Builder, FloatCmp, Kind, Scalar, Value};
use dxir_runtime::gpu_abi::Product;

pub(super) fn build(b: Builder, [block, thread]: [Value; 2], shape: Shape, words: &[Value]) {
    let head = Product::from_words(words);
    let (kept, depth) = words[Product::WORDS..].split_at(AXIS_WORDS * shape.ranks[0]);
    let (kept, depth, flag) = (Axes(kept), Axes(depth), |flag| has_flag(b, head, flag));
    let (outputs, terms, one) = (kept.size(b), depth.size(b), b.index(1));
    let (gathers, mends, is_along) =
        (flag(Product::GATHERS), flag(Product::MENDS), flag(Product::ALONG_DEPTH[LHS]));
    let overwrites = flag(Product::OVERWRITES);

    // A block has `width` elements, and each of those `lanes` threads.
    let rest = b.sub(b.index(THREADS.ilog2() as usize), head.shift);
    let [lanes, width] = [head.shift, rest].map(|shift| shl(b, one, shift));
    let lane = b.select(is_along, b.and(thread, b.sub(lanes, one)), shr(b, thread, rest));
    let slot = b.select(is_along, shr(b, thread, head.shift), b.and(thread, b.sub(width, one)));
    let parts = b.select(gathers, one, head.parts[0]);
    let tile = b.div(block, parts);
    let (part, output) = (b.sub(block, b.mul(tile, parts)), b.add(b.mul(tile, width), slot));
    let is_there = is_below(b, output, outputs);
    let at = kept.positions(b, output);
    let [lhs, rhs, sum] =
        [LHS, RHS, SUM].map(|it| Array::at(b, shape.element, head.arrays[it]).from(b, at[it]));

    let zero = b.zero(shape.element);
    let add_term = |b: Builder, total: Value, at: [Value; 3]| {
        b.apply(Kind::Fma, &[lhs.get(b, at[LHS]), rhs.get(b, at[RHS]), total])
    };
    let gather = |b: Builder| {
        let (partials, count) = (
            Array::at(b, shape.element, head.partials),
            b.select(is_there, head.parts[0], b.index(0)),
        );
        strided(b, [lane, count, lanes], &[zero], |b, part, total| {
            vec![plus(b, total[0], partials.get(b, b.add(b.mul(part, outputs), output)))]
        })
    };
    let multiply = |b: Builder| {
        let [start, end] = span(b, head, part, terms);
        let (first, end) =
            (b.add(start, lane), b.select(b.and(is_there, b.invert(mends)), end, b.index(0)));
        let count = b.select(
            is_below(b, first, end),
            shr(b, b.add(b.sub(end, first), b.sub(lanes, one)), head.shift),
            b.index(0),
        );
        let term = |b: Builder, pass: Value| depth.positions(b, b.add(first, b.mul(pass, lanes)));
        if shape.element.holds_floats() {
            return b.repeat(count, &[zero], |b, pass, total| {
                vec![add_term(b, total[0], term(b, pass))]
            });
        }
        // One mark is enough.
        let body = b.loop_body();
        [b.ty(Scalar::Bool), shape.element]
            .into_iter()
            .for_each(|ty| _ = body.block().add_arg(ty, b.loc()));
        let mark = lhs.get(body, term(body, body.block().arg(0))[LHS]);
        vec![
            b.while_(count, &[b.bool(true), zero], body.yield_(&[is_zero(body, mark), mark]))
                .0
                .result(1),
        ]
    };
    let own = b.if_else(gathers, gather, multiply);

    let (row, step) = (shared(b, shape.element, THREADS), b.select(is_along, one, width));
    let total = b.repeat(head.shift, &own, |b, round, total| {
        b.store(total[0], row, &[thread]);
        b.barrier();
        let other = b.load(row, &[b.apply(Kind::Xor, &[thread, shl(b, step, round)])]);
        b.barrier();
        vec![plus(b, total[0], other)]
    })[0];

    when(b, b.and(is_there, is_zero(b, lane)), |b| {
        let (place, mut total) = (b.mul(part, head.spacing), total);
        // An absent element is 0, so it makes a difference only beside a factor that is not finite.
        if shape.has_mask {
            total = b.if_else(mends, |b| vec![sum.get(b, place)], |_| vec![total])[0];
            let again = |b: Builder| {
                let mask = Array::at(b, b.ty(Scalar::I8), head.mask).from(b, at[LHS]);
                b.repeat(terms, &[zero], |b, term, total| {
                    let at = depth.positions(b, term);
                    b.if_else(
                        is_zero(b, mask.get(b, at[LHS])),
                        |_| total.to_vec(),
                        |b| vec![add_term(b, total[0], at)],
                    )
                })
            };
            let is_spoilt =
                b.and(b.cmpf(FloatCmp::Uno, total, total), b.invert(is_zero(b, head.mask)));
            total = b.if_else(is_spoilt, again, |_| vec![total])[0];
        }
        sum.add(b, place, total, overwrites);
    });
}
