//! Operations.

use super::text;
use crate::{Attr, Block, Kind, Loc, Value};
use indexmap::IndexSet;
use mlir_sys::{MlirOperation, MlirWalkResult};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::{collections::HashMap, ffi::c_void};

handle! {
    /// An operation.
    Op(MlirOperation), mlirOperationPrint
}

impl Op {
    fn name_bytes<'a>(self) -> &'a [u8] {
        let name = ffi!(mlirOperationGetName(self.0));
        text::bytes(ffi!(mlirIdentifierStr(name)))
    }

    /// Which op this is.
    pub fn kind(self) -> Kind {
        Kind::named(self.name_bytes())
    }

    /// The op's name in MLIR.
    pub fn name(self) -> String {
        String::from_utf8_lossy(self.name_bytes()).into_owned()
    }

    /// Where the op comes from.
    pub fn loc(self) -> Loc {
        Loc(ffi!(mlirOperationGetLocation(self.0)))
    }

    /// Sets where the op comes from.
    pub fn set_loc(self, loc: Loc) {
        ffi!(mlirOperationSetLocation(self.0, loc.0));
    }

    /// The number of operands.
    pub fn operand_count(self) -> usize {
        ffi!(mlirOperationGetNumOperands(self.0)) as usize
    }

    /// One operand.
    pub fn operand(self, position: usize) -> Value {
        assert!(position < self.operand_count());
        Value(ffi!(mlirOperationGetOperand(self.0, position as isize)))
    }

    /// The operands.
    pub fn operands(self) -> Vec<Value> {
        listed(self.operand_count(), |at| Value(ffi!(mlirOperationGetOperand(self.0, at))))
    }

    /// Replaces one operand.
    pub fn set_operand(self, position: usize, value: Value) {
        assert!(position < self.operand_count());
        ffi!(mlirOperationSetOperand(self.0, position as isize, value.0));
    }

    /// Replaces all operands, by any number of others.
    pub fn set_operands(self, values: &[Value]) {
        ffi!(mlirOperationSetOperands(self.0, values.len() as isize, values.as_ptr().cast()));
    }

    /// The number of results.
    pub fn result_count(self) -> usize {
        ffi!(mlirOperationGetNumResults(self.0)) as usize
    }

    /// One result.
    pub fn result(self, position: usize) -> Value {
        assert!(position < self.result_count());
        Value(ffi!(mlirOperationGetResult(self.0, position as isize)))
    }

    /// The first result, which for most ops is the only one.
    pub fn value(self) -> Value {
        self.result(0)
    }

    /// The results.
    pub fn results(self) -> Vec<Value> {
        listed(self.result_count(), |at| Value(ffi!(mlirOperationGetResult(self.0, at))))
    }

    /// An attribute, inherent or not.
    pub fn attr(self, name: &str) -> Option<Attr> {
        Attr::non_null(ffi!(mlirOperationGetAttributeByName(self.0, text::lend(name))))
    }

    /// Sets an attribute.
    pub fn set_attr(self, name: &str, attr: Attr) {
        ffi!(mlirOperationSetAttributeByName(self.0, text::lend(name), attr.0));
    }

    /// Removes an attribute, if the op has it.
    pub fn remove_attr(self, name: &str) {
        ffi!(mlirOperationRemoveAttributeByName(self.0, text::lend(name)));
    }

    /// The blocks of all the op's regions.
    pub fn blocks(self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for position in 0..ffi!(mlirOperationGetNumRegions(self.0)) {
            let region = ffi!(mlirOperationGetRegion(self.0, position));
            blocks.extend(std::iter::successors(
                Block::non_null(ffi!(mlirRegionGetFirstBlock(region))),
                |block| Block::non_null(ffi!(mlirBlockGetNextInRegion(block.0))),
            ));
        }
        blocks
    }

    /// The block that holds this op.
    pub fn block(self) -> Block {
        Block::non_null(ffi!(mlirOperationGetBlock(self.0))).expect("an op in a block")
    }

    /// The op that holds this one.
    pub fn parent(self) -> Option<Op> {
        Op::non_null(ffi!(mlirOperationGetParentOperation(self.0)))
    }

    /// This op, then each one around it.
    pub fn ancestors(self) -> impl Iterator<Item = Op> {
        std::iter::successors(Some(self), |op| op.parent())
    }

    /// Whether `other` is this op, or inside it.
    pub fn contains(self, other: Op) -> bool {
        other.ancestors().any(|ancestor| ancestor == self)
    }

    /// The next op in the block.
    pub fn next(self) -> Option<Op> {
        Op::non_null(ffi!(mlirOperationGetNextInBlock(self.0)))
    }

    /// This op and all inside it, in the order of the text. Reversed, that puts uses before
    /// definitions and inner ops before outer ones.
    pub fn walk(self) -> Vec<Op> {
        unsafe extern "C" fn visit(op: MlirOperation, ops: *mut c_void) -> MlirWalkResult {
            // SAFETY: `ops` is the vector below, which nothing else uses during the walk.
            unsafe { (*ops.cast::<Vec<Op>>()).push(Op(op)) };
            mlir_sys::MlirWalkResult_MlirWalkResultAdvance
        }
        let (mut ops, order) = (Vec::<Op>::new(), mlir_sys::MlirWalkOrder_MlirWalkPreOrder);
        ffi!(mlirOperationWalk(self.0, Some(visit), (&raw mut ops).cast(), order));
        ops
    }

    /// The ops of one kind among [`walk`](Self::walk).
    pub fn find(self, kind: Kind) -> Vec<Op> {
        self.walk().into_iter().filter(|op| op.kind() == kind).collect()
    }

    /// The values from outside that this op or any inside it uses, in the order of first use.
    pub fn inputs(self) -> Vec<Value> {
        if self.blocks().is_empty() {
            return self.operands();
        }
        let ops = self.walk();
        let inner: FxHashSet<_> = ops[1..].iter().map(|op| op.block()).collect();
        let used = ops.into_iter().flat_map(Op::operands);
        let outer = used.filter(|value| !inner.contains(&value.block()));
        outer.collect::<IndexSet<_, FxBuildHasher>>().into_iter().collect()
    }

    /// Moves this op to just before `other`.
    pub fn move_before(self, other: Op) {
        ffi!(mlirOperationMoveBefore(self.0, other.0));
    }

    /// Moves this op to just after `other`.
    pub fn move_after(self, other: Op) {
        ffi!(mlirOperationMoveAfter(self.0, other.0));
    }

    /// Deletes an op whose results have no uses.
    pub fn erase(self) {
        assert!(
            !self.results().into_iter().any(Value::is_used),
            "erasing a used `{}`",
            self.name()
        );
        super::erased::erase(self);
    }

    /// Deletes this op, and gives the uses of its results to `values`.
    pub fn replace_with(self, values: &[Value]) {
        assert_eq!(self.result_count(), values.len());
        for (result, &value) in self.results().into_iter().zip(values) {
            result.replace_with(value);
        }
        self.erase();
    }

    /// The text of an op that uses nothing from outside. Unlike `to_string`, this reads no other op.
    pub fn local_text(self) -> String {
        let flags = ffi!(mlirOpPrintingFlagsCreate());
        ffi!(mlirOpPrintingFlagsUseLocalScope(flags));
        ffi!(mlirOpPrintingFlagsPrintGenericOpForm(flags));
        let text = text::printed(|callback, data| {
            ffi!(mlirOperationPrintWithFlags(self.0, flags, callback, data))
        });
        ffi!(mlirOpPrintingFlagsDestroy(flags));
        text
    }

    /// How the printed IR spells each value inside this op: `%12`, `%3#1`, `%arg0`.
    pub fn value_spellings(self) -> HashMap<Value, String> {
        let flags = ffi!(mlirOpPrintingFlagsCreate());
        let state = ffi!(mlirAsmStateCreateForOperation(self.0, flags));
        let spelling = |value: Value| {
            text::printed(|callback, data| {
                ffi!(mlirValuePrintAsOperand(value.0, state, callback, data))
            })
        };
        let spellings = (self.walk().into_iter())
            .flat_map(|op| op.blocks().into_iter().flat_map(Block::args).chain(op.results()))
            .map(|value| (value, spelling(value)))
            .collect();
        ffi!(mlirAsmStateDestroy(state));
        ffi!(mlirOpPrintingFlagsDestroy(flags));
        spellings
    }
}

/// Users' builds run this unoptimised, where iterators take several times as long as a plain loop.
fn listed(count: usize, get: impl Fn(isize) -> Value) -> Vec<Value> {
    let (mut values, mut at) = (Vec::with_capacity(count), 0);
    while at < count {
        values.push(get(at as isize));
        at += 1;
    }
    values
}
