//! Factorisations and solves.

use crate::{Builder, Kind, Op, Value};

/// What a `dxir.routine` does. The names and the numbers are those of the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the op's description has them")]
pub enum Routine {
    Cholesky,
    LogDeterminant,
    Solve,
    SolveTransposed,
    SolveLower,
    SolveLowerTransposed,
    SolveUpper,
    SolveUpperTransposed,
}

impl Routine {
    const ALL: [Self; 8] = {
        use Routine::*;
        [
            Cholesky,
            LogDeterminant,
            Solve,
            SolveTransposed,
            SolveLower,
            SolveLowerTransposed,
            SolveUpper,
            SolveUpperTransposed,
        ]
    };

    /// The routine of an op that has one.
    pub fn of(op: Op) -> Option<Self> {
        let name = op.attr("routine")?.string()?;
        Self::ALL.into_iter().find(|routine| format!("{routine:?}") == name)
    }

    /// The solve with the transposed matrix, if this is a solve.
    pub fn transposed(self) -> Option<Self> {
        (self as usize >= Self::Solve as usize).then(|| Self::ALL[self as usize ^ 1])
    }

    /// Whether this is a solve with a transposed matrix.
    pub fn is_transposed(self) -> bool {
        self.transposed().is_some() && self as usize % 2 == 1
    }

    /// Builds the op. On buffers it has no result.
    pub fn build(self, b: Builder, matrix: Value, target: Value, order: Value) -> Op {
        let result = Some(target.ty()).filter(|ty| !ty.is_buffer());
        b.op(result.map_or(Kind::RoutineInto, |_| Kind::Routine), &[matrix, target, order])
            .attr("routine", b.string_attr(&format!("{self:?}")))
            .build(result.as_slice())
    }
}

impl Builder {
    /// What a routine gives for a square matrix of `order` rows. A solve takes right-hand sides.
    pub fn routine(
        self,
        routine: Routine,
        matrix: Value,
        order: Value,
        sides: Option<Value>,
    ) -> Value {
        let length =
            || if routine == Routine::Cholesky { self.length(matrix) } else { self.index(1) };
        let (ty, zero) = (matrix.ty().batched(), || self.zero(matrix.ty().element()));
        let target = sides.unwrap_or_else(|| self.splat(ty, zero(), Some(length())));
        routine.build(self, matrix, target, order).value()
    }
}
