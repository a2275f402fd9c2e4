//! Attributes. A [`Builder`](crate::Builder) makes them; these methods read them.

use super::text;
use crate::Type;

handle! {
    /// An attribute.
    Attr(MlirAttribute), mlirAttributePrint
}

impl Attr {
    /// The value of a float attribute.
    pub fn float(self) -> Option<f64> {
        ffi!(mlirAttributeIsAFloat(self.0)).then(|| ffi!(mlirFloatAttrGetValueDouble(self.0)))
    }

    /// The value of an integer attribute, sign-extended: `true` is -1.
    pub fn int(self) -> Option<i64> {
        ffi!(mlirAttributeIsAInteger(self.0)).then(|| ffi!(mlirIntegerAttrGetValueInt(self.0)))
    }

    /// The text of a string attribute, or the name in a reference to a symbol.
    pub fn string(self) -> Option<String> {
        if ffi!(mlirAttributeIsAFlatSymbolRef(self.0)) {
            return Some(text::copied(ffi!(mlirFlatSymbolRefAttrGetValue(self.0))));
        }
        ffi!(mlirAttributeIsAString(self.0))
            .then(|| text::copied(ffi!(mlirStringAttrGetValue(self.0))))
    }

    /// The items of an array attribute. Any other attribute has none.
    pub fn items(self) -> Vec<Attr> {
        let count = if ffi!(mlirAttributeIsAArray(self.0)) {
            ffi!(mlirArrayAttrGetNumElements(self.0))
        } else {
            0
        };
        (0..count).map(|at| Self(ffi!(mlirArrayAttrGetElement(self.0, at)))).collect()
    }

    /// The numbers of a dense array of `i32` or `i64`. Any other attribute has none.
    pub fn ints(self) -> Vec<i64> {
        let positions = || 0..ffi!(mlirDenseArrayGetNumElements(self.0));
        if ffi!(mlirAttributeIsADenseI64Array(self.0)) {
            positions().map(|at| ffi!(mlirDenseI64ArrayGetElement(self.0, at))).collect()
        } else if ffi!(mlirAttributeIsADenseI32Array(self.0)) {
            positions().map(|at| ffi!(mlirDenseI32ArrayGetElement(self.0, at)).into()).collect()
        } else {
            Vec::new()
        }
    }

    /// The one element of a tensor or vector constant whose elements are all the same.
    pub fn splat(self) -> Option<Attr> {
        (ffi!(mlirAttributeIsADenseElements(self.0)) && ffi!(mlirDenseElementsAttrIsSplat(self.0)))
            .then(|| Self(ffi!(mlirDenseElementsAttrGetSplatValue(self.0))))
    }

    /// The elements of a tensor or vector constant with one axis. Any other attribute has none.
    pub fn elements(self) -> Vec<Attr> {
        let dense = ffi!(mlirAttributeIsADenseElements(self.0));
        let count =
            if dense && self.ty().rank() == Some(1) { self.ty().length().unwrap_or(0) } else { 0 };
        (0..count as u64)
            .map(|mut at| Self(ffi!(mlirElementsAttrGetValue(self.0, 1, &mut at))))
            .collect()
    }

    /// The type of a constant.
    pub fn ty(self) -> Type {
        Type(ffi!(mlirAttributeGetType(self.0)))
    }
}
