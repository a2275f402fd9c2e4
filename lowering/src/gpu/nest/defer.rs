//! Takes out of a nest the additions in which its passes may meet.
//!
//! Each pass leaves its addend in an element of its own, and the sums follow the nest. For an index
//! that is affine in the counters they are a contraction with ones, and for any other a
//! [scatter](super::scatter). An addend that is an element of an array, or a product of two, is
//! contracted where it lies.
//!
//! ```text
//! for i { for j { bias[j] += f(i, j) } }        for i { for j { t[i, j] = f(i, j) } };  bias[j] += Σᵢ t[i, j]
//! ```

use super::lanes::MIN_PASSES;
use super::scatter::Scatter;
use crate::gpu::aliases::{Aliases, uncast, written};
use crate::gpu::grid::{Grid, product};
use crate::gpu::independence::{Affine, Terms, UNORDERED, accesses, box_around, is_unconditional};
use crate::gpu::{host, prepare};
use crate::linalg::sharing;
use dxir_dialects::{Builder, Contraction, Kind, Loop, Op, Value, Window};
use indexmap::IndexSet;

/// Defers those that keep `root`, or an innermost loop in it, from being parallel. The sums go to `after`.
pub(super) fn additions(root: Loop, after: Builder, aliases: &Aliases) {
    let is_long = |it: &Loop| it.most_passes().is_none_or(|count| count >= MIN_PASSES);
    let mut loops = Loop::innermost_first(root.0);
    loops.retain(|it| {
        *it == root || !it.0.holds_loop() && is_long(it) && root.0.attr(Loop::BATCH).is_none()
    });
    let terms = loops.into_iter().filter_map(|it| Terms::of(it, root, aliases));
    let (deferred, buffers) =
        (terms.flat_map(|it| it.deferred).collect::<IndexSet<_>>(), accesses(root.0));
    let changed = written(root.0);
    let is_constant = |buffer: Value| {
        !buffer.is_inside(root.0) && !changed.iter().any(|&it| aliases.may_alias(it, buffer))
    };
    for all in deferred.iter().filter_map(|buffer| sharing::additions(buffers.get(buffer)?)) {
        let boxes: Option<Vec<_>> = all.iter().map(|it| box_around(it.op, root.0)).collect();
        for (access, loops) in all.iter().zip(boxes.unwrap_or_default()) {
            defer(access.op, &loops, after, &is_constant);
        }
    }
}

fn defer(store: Op, loops: &[Loop], after: Builder, is_constant: &dyn Fn(Value) -> bool) {
    let (root, target, index) = (loops[0].0, uncast(store.operand(1)), store.operand(2));
    let (before, here) = (Builder::before(root), Builder::before(store));
    let sum = store.operand(0).def().expect("an addition stores a sum");
    let is_old =
        |it: &Value| it.def_of(Kind::Load).is_some_and(|load| uncast(load.operand(0)) == target);
    let old = usize::from(!is_old(&sum.operand(0)));
    let (load, addend) = (sum.operand(old).def(), sum.operand(1 - old));

    let name = |at: usize| at.to_string();
    let window = |array: Value, index: Value| {
        let Affine { offset, strides } = Affine::build(before, index, loops)?;
        let strides = strides.into_iter().enumerate().filter_map(|(at, it)| Some((name(at), it?)));
        Some(Window {
            array,
            offset: offset.unwrap_or_else(|| before.index(0)),
            strides: strides.collect(),
        })
    };
    let in_place = |value: Value| {
        let load = value.def_of(Kind::Load).filter(|load| is_constant(load.operand(0)))?;
        window(load.operand(0), load.operand(1))
    };
    let points = product(before, loops.iter().map(|it| it.count()));
    let point = loops[1..]
        .iter()
        .fold(loops[0].counter(), |point, it| here.add(here.mul(point, it.count()), it.counter()));
    let staged = || {
        let addends = host::allocate(before, addend.ty(), points);
        store_unordered(here, addend, addends, point);
        addends
    };

    let is_certain = is_unconditional(store, root);
    match window(target, index).filter(|_| is_certain) {
        Some(sum) => {
            let factors = addend
                .def_of(Kind::MulF)
                .and_then(|it| in_place(it.operand(0)).zip(in_place(it.operand(1))));
            let (lhs, rhs) = factors.unwrap_or_else(|| {
                let lhs = in_place(addend).or_else(|| window(staged(), point));
                let one = filled(before, before.float(addend.ty(), 1.0), before.index(1));
                (
                    lhs.expect("a point is affine"),
                    Window { array: one, offset: before.index(0), strides: Vec::new() },
                )
            });
            let axes = loops.iter().enumerate().map(|(at, it)| (name(at), it.count())).collect();
            Contraction { axes, lhs, rhs, sum, present: None }.build(after);
        }
        None => {
            let scatter = Scatter::new(before, target, staged(), points, is_certain);
            scatter.note(here, point, index);
            scatter.add(after);
        }
    }
    [Some(store), Some(sum), load].into_iter().flatten().for_each(Op::erase);
}

pub(super) fn store_unordered(b: Builder, value: Value, buffer: Value, index: Value) {
    b.op(Kind::Store, &[value, buffer, index]).flag(UNORDERED, true).build(&[]);
}

/// A new buffer, and the launch that fills it.
pub(super) fn filled(b: Builder, element: Value, length: Value) -> Value {
    let buffer = host::allocate(b, element.ty(), length);
    Grid::for_each(b, length, |b, at| b.store(element, buffer, &[at]))
        .set_attr(prepare::FILL, b.unit_attr());
    buffer
}
