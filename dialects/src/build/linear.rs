//! Ops on tangents.

use crate::{Builder, Kind, Scalar, Type, Value};

impl Builder {
    /// The absent tangent of tangent type `ty`. `length` is for an array type that lacks it.
    pub fn absent(self, ty: Type, length: Option<Value>) -> Value {
        self.op(Kind::Absent, length.as_slice()).value(ty)
    }

    /// `value`, as a tangent that is present.
    pub fn seed(self, value: Value) -> Value {
        self.op(Kind::Seed, &[value]).value(value.ty().tangent())
    }

    /// A tangent as plain floats.
    pub fn materialize(self, tangent: Value) -> Value {
        self.op(Kind::Materialize, &[tangent]).value(tangent.ty().primal().expect("a tangent"))
    }

    /// Whether a scalar tangent is present.
    pub fn is_present(self, tangent: Value) -> Value {
        self.op(Kind::IsPresent, &[tangent]).value(self.ty(Scalar::Bool))
    }

    /// `tangent` where `condition` holds, and absent elsewhere.
    pub fn gate(self, condition: Value, tangent: Value) -> Value {
        self.select(condition, tangent, self.absent(tangent.ty(), None))
    }

    /// One element of an array's tangent.
    pub fn read(self, array: Value, index: Value) -> Value {
        let element = array.ty().primal().expect("a tangent").element();
        self.op(Kind::Read, &[array, index]).value(element.tangent())
    }

    /// An array's tangent with one element replaced.
    pub fn write(self, element: Value, array: Value, index: Value) -> Value {
        self.op(Kind::Write, &[element, array, index]).value(array.ty())
    }

    /// An array's tangent with one element added to.
    pub fn add_at(self, element: Value, array: Value, index: Value) -> Value {
        self.op(Kind::AddAt, &[element, array, index]).value(array.ty())
    }
}
