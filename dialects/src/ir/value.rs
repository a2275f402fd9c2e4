//! SSA values and their uses.

use crate::{Attr, Block, Kind, Loc, Op, Type};

handle! {
    /// An op's result or a block's argument.
    Value(MlirValue), mlirValuePrint
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The op.
    pub op: Op,
    /// Which of its operands.
    pub operand: usize,
}

impl Value {
    /// The value's type.
    pub fn ty(self) -> Type {
        Type(ffi!(mlirValueGetType(self.0)))
    }

    /// The op that this is a result of.
    pub fn def(self) -> Option<Op> {
        ffi!(mlirValueIsAOpResult(self.0)).then(|| Op(ffi!(mlirOpResultGetOwner(self.0))))
    }

    /// The op that this is a result of, if it is of this kind.
    pub fn def_of(self, kind: Kind) -> Option<Op> {
        self.def().filter(|op| op.kind() == kind)
    }

    /// Which of its op's results, or of its block's arguments, this is.
    pub fn number(self) -> usize {
        match self.def() {
            Some(_) => ffi!(mlirOpResultGetResultNumber(self.0)) as usize,
            None => ffi!(mlirBlockArgumentGetArgNumber(self.0)) as usize,
        }
    }

    /// The block that defines this value.
    pub fn block(self) -> Block {
        self.def().map_or_else(|| Block(ffi!(mlirBlockArgumentGetOwner(self.0))), Op::block)
    }

    /// Whether this value is defined in one of `op`'s regions, at any depth.
    pub fn is_inside(self, op: Op) -> bool {
        self.block().parent().is_some_and(|parent| op.contains(parent))
    }

    /// Where the value is defined.
    pub fn loc(self) -> Loc {
        Loc(ffi!(mlirValueGetLocation(self.0)))
    }

    /// Gives the value a name, for the readable derivative. The results of one op share a name.
    pub fn set_name(self, name: &str) {
        let loc = self.loc().named(name);
        match self.def() {
            Some(op) => op.set_loc(loc),
            None => ffi!(mlirBlockArgumentSetLocation(self.0, loc.0)),
        }
    }

    /// The value's uses, in no useful order.
    pub fn uses(self) -> Vec<Use> {
        let mut uses = Vec::new();
        let mut next = ffi!(mlirValueGetFirstUse(self.0));
        while !next.ptr.is_null() {
            let op = Op(ffi!(mlirOpOperandGetOwner(next)));
            uses.push(Use { op, operand: ffi!(mlirOpOperandGetOperandNumber(next)) as usize });
            next = ffi!(mlirOpOperandGetNextUse(next));
        }
        uses
    }

    /// Whether anything uses the value.
    pub fn is_used(self) -> bool {
        !ffi!(mlirValueGetFirstUse(self.0)).ptr.is_null()
    }

    /// Makes every use of this value a use of `other`.
    pub fn replace_with(self, other: Value) {
        if self != other {
            ffi!(mlirValueReplaceAllUsesOfWith(self.0, other.0));
        }
    }

    /// The attribute of the constant that this is.
    pub fn constant(self) -> Option<Attr> {
        self.def_of(Kind::Constant)?.attr("value")
    }

    /// The value of a scalar float constant.
    pub fn as_float(self) -> Option<f64> {
        self.constant()?.float()
    }

    /// The value of a scalar integer constant, sign-extended: `true` is -1.
    pub fn as_int(self) -> Option<i64> {
        self.constant()?.int()
    }
}
