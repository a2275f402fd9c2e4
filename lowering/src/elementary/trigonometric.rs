//! sin x and cos x. They differ only in their last few ops, so CSE shares the rest.

use super::lanes::{Bits, Float};
use dxir_dialects::{Builder, FloatCmp, Kind, Value};

pub fn sin(x: Float) -> Float {
    let turn = Turn::of(x);
    let sign = turn.second_half(turn.quadrant) ^ x.bits();
    turn.finish(Kind::Sin, turn.odd_or_even(turn.cos, turn.sin).flip(sign))
}

pub fn cos(x: Float) -> Float {
    let turn = Turn::of(x);
    let sign = turn.second_half(turn.quadrant + 1);
    turn.finish(Kind::Cos, turn.odd_or_even(turn.sin, turn.cos).flip(sign))
}

/// |x| as quadrant·π/2 + r, with the sine and the cosine of r.
struct Turn {
    x: Float,
    quadrant: Bits,
    sin: Float,
    cos: Float,
}

impl Turn {
    fn of(x: Float) -> Self {
        let (quadrant, r) = x.abs().reduce(x.format.half_pi(x.fma).pieces, 0);
        let square = r * r;
        let sin = (r * square).mul_add(square.horner(x.format.sin), r);
        let cos = square.horner(&[&[1.0, -0.5], x.format.cos].concat());
        Self { x, quadrant, sin, cos }
    }

    fn odd_or_even(&self, odd: Float, even: Float) -> Float {
        (self.quadrant << self.x.format.sign_position()).is_negative().select(odd, even)
    }

    /// Sets the top bit for the third and the fourth quadrant.
    fn second_half(&self, quadrant: Bits) -> Bits {
        quadrant << (self.x.format.sign_position() - 1)
    }

    /// Replaces the lanes of `result` that the reduction does not reach by the scalar op's.
    fn finish(&self, kind: Kind, result: Float) -> Float {
        let x = self.x;
        let reached = x.abs().compare(FloatCmp::Ule, x.format.half_pi(x.fma).reach);
        let [result] = reached.all_or_else([result], |b| {
            [reached.at(b).select(result, x.with(lane_by_lane(b, kind, x.value)))]
        });
        result
    }
}

/// Applies the scalar op to each lane, in a loop, which keeps the code small.
fn lane_by_lane(b: Builder, kind: Kind, x: Value) -> Value {
    let Some(lanes) = x.ty().length() else { return b.apply(kind, &[x]) };
    let dynamic = b.i64s_attr(&[i64::MIN]);
    b.repeat(b.index(lanes), &[x], |b, lane, done| {
        let read = b.op(Kind::Lane, &[x, lane]).attr("static_position", dynamic);
        let result = b.apply(kind, &[read.value(x.ty().element())]);
        let write = b.op(Kind::SetLane, &[result, done[0], lane]).attr("static_position", dynamic);
        vec![write.value(x.ty())]
    })[0]
}
