//! Where a value is used for the last time, so that its variable can be overwritten.

use dxir_dialects::{Func, Kind, Op, Use, Value};
use std::collections::{BTreeSet, HashMap};

/// The uses of a function's values, in the order of the text.
pub struct Liveness {
    /// The number of each op, and that of the last op inside it.
    spans: HashMap<Op, (usize, usize)>,
    /// The op's number and the operand's for each use.
    uses: HashMap<Value, BTreeSet<(usize, usize)>>,
    /// The `tensor.dim`s of each array. They are printed at its definition, so they are no uses.
    lengths: HashMap<Value, Vec<Op>>,
    /// The arrays that each view may borrow.
    lenders: HashMap<Value, Vec<Value>>,
}

impl Liveness {
    /// Finds the uses in a function.
    pub fn of(func: Func) -> Self {
        let mut this = Self {
            spans: HashMap::new(),
            uses: HashMap::new(),
            lengths: HashMap::new(),
            lenders: HashMap::new(),
        };
        for (number, op) in func.0.walk().into_iter().enumerate().rev() {
            let end = op.blocks().last().map_or(number, |block| this.spans[&block.terminator()].1);
            this.spans.insert(op, (number, end));
            if op.kind() == Kind::Dim {
                this.lengths.entry(op.operand(0)).or_default().push(op);
                continue;
            }
            for (operand, value) in op.operands().into_iter().enumerate() {
                this.uses.entry(value).or_default().insert((number, operand));
            }
        }
        this
    }

    /// The ops that ask for an array's length, in order.
    pub fn lengths(&self, array: Value) -> Vec<Op> {
        self.lengths.get(&array).into_iter().flatten().rev().copied().collect()
    }

    /// Keeps `arrays`, and whatever they borrow, alive for as long as `view` is.
    pub fn borrow(&mut self, view: Value, arrays: &[Value]) {
        let mut lenders = Vec::new();
        for array in arrays {
            for &lender in self.lenders.get(array).map_or(&[*array][..], Vec::as_slice) {
                if !lenders.contains(&lender) {
                    lenders.push(lender);
                }
            }
        }
        let uses = self.uses.get(&view).cloned().unwrap_or_default();
        for &lender in &lenders {
            self.uses.entry(lender).or_default().extend(&uses);
        }
        self.lenders.insert(view, lenders);
    }

    /// Whether no run of the program needs the value after this use. The operands of an op are
    /// used in order, and before anything inside it.
    pub fn is_last(&self, Use { mut op, operand }: Use) -> bool {
        let value = op.operand(operand);
        let mut from = (self.spans[&op].0, operand + 1);
        loop {
            let block = op.block();
            let end = (self.spans[&block.terminator()].0 + 1, 0);
            if self.uses[&value].range(from..end).next().is_some() {
                return false;
            }
            if block == value.block() {
                return true;
            }
            // The next pass of a loop needs a value from outside again. The other arm of a branch
            // does not run.
            match block.parent() {
                Some(parent) if parent.kind() == Kind::If => op = parent,
                _ => return false,
            }
            from = (self.spans[&op].1 + 1, 0);
        }
    }
}
