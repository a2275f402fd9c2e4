//! Blocks.

use crate::{Loc, Op, Type, Value};

handle! {
    /// A block. The regions of structured ops have one each, so there is no handle for regions.
    Block(MlirBlock), mlirBlockPrint
}

impl Block {
    /// An empty block, for an op that is yet to be built. Its ops may use any value that will
    /// dominate that op.
    pub fn detached() -> Self {
        Self(ffi!(mlirBlockCreate(0, std::ptr::null(), std::ptr::null())))
    }

    /// A new, empty block behind this one in its region.
    pub fn add_block_after(self) -> Self {
        let (region, block) = (ffi!(mlirBlockGetParentRegion(self.0)), Self::detached());
        ffi!(mlirRegionInsertOwnedBlockAfter(region, self.0, block.0));
        block
    }

    /// Adds a last argument.
    pub fn add_arg(self, ty: Type, loc: Loc) -> Value {
        Value(ffi!(mlirBlockAddArgument(self.0, ty.0, loc.0)))
    }

    /// Adds an argument at `position`.
    pub fn insert_arg(self, position: usize, ty: Type, loc: Loc) -> Value {
        assert!(position <= self.arg_count());
        Value(ffi!(mlirBlockInsertArgument(self.0, position as isize, ty.0, loc.0)))
    }

    /// Removes an argument that has no uses.
    pub fn erase_arg(self, position: usize) {
        assert!(!self.arg(position).is_used(), "an erased argument has no uses");
        ffi!(mlirBlockEraseArgument(self.0, position as u32));
    }

    fn arg_count(self) -> usize {
        ffi!(mlirBlockGetNumArguments(self.0)) as usize
    }

    /// One argument.
    pub fn arg(self, position: usize) -> Value {
        assert!(position < self.arg_count());
        Value(ffi!(mlirBlockGetArgument(self.0, position as isize)))
    }

    /// The arguments.
    pub fn args(self) -> Vec<Value> {
        (0..self.arg_count()).map(|position| self.arg(position)).collect()
    }

    /// The first op.
    pub fn first(self) -> Option<Op> {
        Op::non_null(ffi!(mlirBlockGetFirstOperation(self.0)))
    }

    /// The ops as they are now, with the terminator.
    pub fn ops(self) -> Vec<Op> {
        std::iter::successors(self.first(), |op| op.next()).collect()
    }

    /// The ops as they are now, without the terminator.
    pub fn body(self) -> Vec<Op> {
        let mut ops = self.ops();
        ops.pop();
        ops
    }

    /// The terminator of a finished block.
    pub fn terminator(self) -> Op {
        Op::non_null(ffi!(mlirBlockGetTerminator(self.0))).expect("a block ends in a terminator")
    }

    /// The operands of the terminator.
    pub fn yields(self) -> Vec<Value> {
        self.terminator().operands()
    }

    /// The op that holds this block, unless it is detached.
    pub fn parent(self) -> Option<Op> {
        Op::non_null(ffi!(mlirBlockGetParentOperation(self.0)))
    }

    /// Takes the block out of its op, to give it to another.
    pub fn detach(self) -> Self {
        ffi!(mlirBlockDetach(self.0));
        self
    }
}
