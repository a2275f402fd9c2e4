//! Vectors of one axis.

use crate::{Builder, Kind, Scalar, Type, Value};

impl Builder {
    /// A vector with `scalar` in every lane.
    pub fn broadcast(self, scalar: Value, lanes: usize) -> Value {
        let ty = scalar.ty().vector(lanes);
        match scalar.constant() {
            Some(constant) => self.constant(self.elements_attr(ty, &[constant])),
            None => self.op(Kind::Broadcast, &[scalar]).value(ty),
        }
    }

    /// The vector 0, 1, 2, and so on.
    pub fn iota(self, element: Scalar, lanes: usize) -> Value {
        let numbers: Vec<_> =
            (0..lanes).map(|lane| self.int_attr(self.ty(element), lane as i64)).collect();
        self.constant(self.elements_attr(self.ty(element).vector(lanes), &numbers))
    }

    /// A vector of these scalars.
    pub fn gather_lanes(self, scalars: &[Value]) -> Value {
        self.op(Kind::FromLanes, scalars).value(scalars[0].ty().vector(scalars.len()))
    }

    /// One lane of a vector. A scalar stands for itself in every lane.
    pub fn lane(self, value: Value, lane: usize) -> Value {
        if !value.ty().is_vector() {
            return value;
        }
        self.op(Kind::Lane, &[value])
            .attr("static_position", self.i64s_attr(&[lane as i64]))
            .value(value.ty().element())
    }

    /// Some lanes of two vectors that are set end to end.
    pub fn shuffle(self, first: Value, second: Value, lanes: impl Iterator<Item = usize>) -> Value {
        let lanes: Vec<_> = lanes.map(|lane| lane as i64).collect();
        let shuffle = self.op(Kind::Shuffle, &[first, second]).attr("mask", self.i64s_attr(&lanes));
        shuffle.value(first.ty().element().vector(lanes.len()))
    }

    /// The lower and the upper half of a vector.
    pub fn halves(self, vector: Value) -> [Value; 2] {
        let half = vector.ty().length().expect("a vector") / 2;
        [0, half].map(|start| self.shuffle(vector, vector, start..start + half))
    }

    /// Whether any lane of a vector of `i1` is true.
    pub fn any(self, mask: Value) -> Value {
        self.op(Kind::Reduction, &[mask])
            .attr("kind", self.parse_attr("#vector.kind<or>"))
            .value(mask.ty().element())
    }

    /// Consecutive elements of a buffer. Lanes outside `mask` touch no memory, and are zero.
    pub fn load_lanes(self, ty: Type, buffer: Value, start: Value, mask: Option<Value>) -> Value {
        match mask {
            Some(mask) => {
                self.op(Kind::MaskedLoad, &[buffer, start, mask, self.zero(ty)]).value(ty)
            }
            None => self.op(Kind::VectorLoad, &[buffer, start]).value(ty),
        }
    }

    /// Writes consecutive elements of a buffer. Lanes outside `mask` touch no memory.
    pub fn store_lanes(self, vector: Value, buffer: Value, start: Value, mask: Option<Value>) {
        match mask {
            Some(mask) => self.op(Kind::MaskedStore, &[buffer, start, mask, vector]).build(&[]),
            None => self.op(Kind::VectorStore, &[vector, buffer, start]).build(&[]),
        };
    }

    /// The elements of a buffer at `indices`. Lanes outside `mask` touch no memory, and are zero.
    pub fn gather(self, ty: Type, buffer: Value, indices: Value, mask: Value) -> Value {
        self.op(Kind::Gather, &[buffer, self.index(0), indices, mask, self.zero(ty)]).value(ty)
    }
}
