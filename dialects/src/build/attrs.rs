//! Attributes.

use crate::ir::{ffi, text};
use crate::{Attr, Builder, Type};

impl Builder {
    /// The attribute that says nothing but that it is there.
    pub fn unit_attr(self) -> Attr {
        Attr(ffi!(mlirUnitAttrGet(self.context())))
    }

    /// A string.
    pub fn string_attr(self, string: &str) -> Attr {
        Attr(ffi!(mlirStringAttrGet(self.context(), text::lend(string))))
    }

    /// A reference to a symbol.
    pub fn symbol_attr(self, name: &str) -> Attr {
        Attr(ffi!(mlirFlatSymbolRefAttrGet(self.context(), text::lend(name))))
    }

    /// An integer of a scalar type, cut to its width.
    pub fn int_attr(self, ty: Type, value: i64) -> Attr {
        let spare = 64 - ty.scalar().map_or(64, crate::Scalar::bits);
        Attr(ffi!(mlirIntegerAttrGet(ty.0, value << spare >> spare)))
    }

    /// A float of a scalar type, rounded to it.
    pub fn float_attr(self, ty: Type, value: f64) -> Attr {
        Attr(ffi!(mlirFloatAttrDoubleGet(self.context(), ty.0, value)))
    }

    /// A tensor or vector constant, from all its elements or from one that it repeats.
    pub fn elements_attr(self, ty: Type, elements: &[Attr]) -> Attr {
        assert!(elements.len() == 1 || Some(elements.len()) == ty.length());
        Attr(ffi!(mlirDenseElementsAttrGet(
            ty.0,
            elements.len() as isize,
            elements.as_ptr().cast()
        )))
    }

    /// A dense array of `i64`.
    pub fn i64s_attr(self, values: &[i64]) -> Attr {
        Attr(ffi!(mlirDenseI64ArrayGet(self.context(), values.len() as isize, values.as_ptr())))
    }

    /// A dense array of `i32`.
    pub fn i32s_attr(self, values: &[i32]) -> Attr {
        Attr(ffi!(mlirDenseI32ArrayGet(self.context(), values.len() as isize, values.as_ptr())))
    }

    /// An array of attributes.
    pub fn array_attr(self, items: &[Attr]) -> Attr {
        Attr(ffi!(mlirArrayAttrGet(self.context(), items.len() as isize, items.as_ptr().cast())))
    }

    /// A type, as an attribute.
    pub fn type_attr(self, ty: Type) -> Attr {
        Attr(ffi!(mlirTypeAttrGet(ty.0)))
    }

    /// The type of a function.
    pub(crate) fn signature_attr(self, inputs: &[Type], results: &[Type]) -> Attr {
        self.type_attr(Type(ffi!(mlirFunctionTypeGet(
            self.context(),
            inputs.len() as isize,
            inputs.as_ptr().cast(),
            results.len() as isize,
            results.as_ptr().cast(),
        ))))
    }

    /// An attribute that has no constructor in the C API, such as a dialect's enum, from its text.
    pub fn parse_attr(self, source: &str) -> Attr {
        Attr::non_null(ffi!(mlirAttributeParseGet(self.context(), text::lend(source))))
            .expect("a valid attribute")
    }
}
