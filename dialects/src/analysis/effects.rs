//! What an op does besides giving its results.

use crate::{Kind, Op};

impl Kind {
    /// Whether an op of this kind makes an integer or a `bool` of a float, so that rounding may
    /// change a path or an index.
    pub fn jumps(self) -> bool {
        matches!(self, Self::CmpF | Self::ToInt | Self::FpToSi | Self::Bitcast)
    }

    /// Whether an op of this kind does nothing but give its results, apart from any ops inside it.
    pub fn is_pure(self) -> bool {
        use Kind::*;
        self.is_elementwise()
            || matches!(
                self,
                For | While | If | Yield | Continue | Custom | Accumulate | Contract | Routine
            )
            || matches!(self, Empty | Splat | FromElements | Extract | Insert | Dim)
            || matches!(self, Absent | Seed | Materialize | IsPresent | Read | Write | AddAt)
            || matches!(self, Add | Negate | Scale | Divide | Convert)
    }
}

impl Op {
    /// Whether this op and all inside it do nothing but give their results.
    pub fn is_pure(self) -> bool {
        self.walk().into_iter().all(|op| op.kind().is_pure())
    }

    /// Whether the op may run where the program would not have run it: it is pure, and neither
    /// traps nor reads an array whatever its operands are.
    pub fn is_speculatable(self) -> bool {
        match self.kind() {
            Kind::Dim => true,
            kind if kind.is_integer_division() => {
                let floor = self.operand(1).def_of(Kind::MaxUi).map(|max| max.operand(1));
                let floor = floor.filter(|_| matches!(kind, Kind::DivUi | Kind::RemUi));
                floor.unwrap_or(self.operand(1)).as_int().is_some_and(|by| by > 0)
            }
            kind => kind.is_elementwise() && self.value().ty().scalar().is_some(),
        }
    }

    /// Whether the op takes tens of instructions, and may round differently in vector code.
    pub fn is_elementary(self) -> bool {
        let kind = self.kind();
        kind.is_elementary() && !(kind == Kind::PowI && self.operand(1).as_int().is_some())
    }

    /// Whether a loop is inside this op.
    pub fn holds_loop(self) -> bool {
        self.walk()[1..].iter().any(|op| op.kind().is_loop())
    }

    /// Whether an op of this kind is inside this one.
    pub fn holds(self, kind: Kind) -> bool {
        self.walk()[1..].iter().any(|op| op.kind() == kind)
    }
}
