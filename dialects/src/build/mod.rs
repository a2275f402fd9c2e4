//! Typed builders of IR.

mod arith;
mod arrays;
mod attrs;
mod buffers;
mod clone;
mod control;
mod gpu;
mod linear;
mod structured;
mod vectors;

pub use arith::{Arithmetic, FloatCmp, IntCmp, Sign};
pub use clone::Mapping;

use crate::ir::{ffi, text};
use crate::{Attr, Block, Kind, Loc, Op, Scalar, Type, Value};
use mlir_sys::{MlirContext, MlirOperationState};

/// A place to add ops at, and the location to give them.
#[derive(Clone, Copy, Debug)]
pub struct Builder {
    block: Block,
    before: Option<Op>,
    loc: Loc,
}

impl Builder {
    /// Adds ops at the end of `block`.
    pub fn at_end(block: Block, loc: Loc) -> Self {
        Self { block, before: None, loc }
    }

    /// Adds ops ahead of those that `block` has now.
    pub fn at_start(block: Block, loc: Loc) -> Self {
        Self { block, before: block.first(), loc }
    }

    /// Adds ops just before `op`, with its location but not its name.
    pub fn before(op: Op) -> Self {
        Self { block: op.block(), before: Some(op), loc: op.loc().unnamed() }
    }

    /// Adds ops between `op` and what follows it now, with its location but not its name.
    pub fn after(op: Op) -> Self {
        Self { before: op.next(), ..Self::before(op) }
    }

    /// The same place, with another location.
    pub fn with_loc(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    /// The end of a new detached block, with the same location.
    pub fn detached(self) -> Self {
        Self::at_end(Block::detached(), self.loc)
    }

    /// The block that ops go into.
    pub fn block(self) -> Block {
        self.block
    }

    /// The location that ops get.
    pub fn loc(self) -> Loc {
        self.loc
    }

    fn context(self) -> MlirContext {
        self.loc.context()
    }

    /// A scalar type.
    pub fn ty(self, scalar: Scalar) -> Type {
        scalar.in_context(self.context())
    }

    /// A type that has no constructor here, from its text.
    pub fn parse_type(self, source: &str) -> Type {
        Type::parse(self.context(), source)
    }

    /// Starts an op that has no method of its own.
    pub fn op(self, kind: Kind, operands: &[Value]) -> NewOp {
        let mut state = ffi!(mlirOperationStateGet(text::lend(kind.name()), self.loc.0));
        ffi!(mlirOperationStateAddOperands(
            &mut state,
            operands.len() as isize,
            operands.as_ptr().cast()
        ));
        NewOp { builder: self, state }
    }

    /// Moves an existing op to this place.
    pub fn adopt(self, op: Op) {
        ffi!(mlirOperationRemoveFromParent(op.0));
        self.place(op);
    }

    fn place(self, op: Op) {
        match self.before {
            Some(next) => ffi!(mlirBlockInsertOwnedOperationBefore(self.block.0, next.0, op.0)),
            None => ffi!(mlirBlockAppendOwnedOperation(self.block.0, op.0)),
        }
    }
}

/// An op under construction.
#[must_use]
pub struct NewOp {
    builder: Builder,
    state: MlirOperationState,
}

impl NewOp {
    /// Adds an attribute.
    pub fn attr(mut self, name: &str, attr: Attr) -> Self {
        let name = ffi!(mlirIdentifierGet(self.builder.context(), text::lend(name)));
        let named = ffi!(mlirNamedAttributeGet(name, attr.0));
        ffi!(mlirOperationStateAddAttributes(&mut self.state, 1, &named));
        self
    }

    /// Adds a unit attribute, if `set`.
    pub fn flag(self, name: &str, set: bool) -> Self {
        let unit = self.builder.unit_attr();
        if set { self.attr(name, unit) } else { self }
    }

    /// Says how many operands each of the op's groups has.
    pub fn segments(self, sizes: &[usize]) -> Self {
        let sizes =
            self.builder.i32s_attr(&sizes.iter().map(|&size| size as i32).collect::<Vec<_>>());
        self.attr("operandSegmentSizes", sizes)
    }

    /// Adds a region of one detached block, or of none.
    pub fn region(mut self, block: impl Into<Option<Block>>) -> Self {
        let region = ffi!(mlirRegionCreate());
        if let Some(block) = block.into() {
            ffi!(mlirRegionAppendOwnedBlock(region, block.0));
        }
        ffi!(mlirOperationStateAddOwnedRegions(&mut self.state, 1, &region));
        self
    }

    /// Adds blocks to jump to.
    pub fn successors(mut self, blocks: &[Block]) -> Self {
        ffi!(mlirOperationStateAddSuccessors(
            &mut self.state,
            blocks.len() as isize,
            blocks.as_ptr().cast()
        ));
        self
    }

    /// Finishes an op with results of these types.
    pub fn build(mut self, results: &[Type]) -> Op {
        ffi!(mlirOperationStateAddResults(
            &mut self.state,
            results.len() as isize,
            results.as_ptr().cast()
        ));
        let op = Op(ffi!(mlirOperationCreate(&mut self.state)));
        self.builder.place(op);
        op
    }

    /// Finishes an op with one result.
    pub fn value(self, ty: Type) -> Value {
        self.build(&[ty]).value()
    }
}

fn types_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}
