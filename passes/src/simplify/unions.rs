//! Merges the `or`s of the same `bool`s, in any order and with any repeats.
//!
//! Each sum of tangents joins their masks. There are few masks to begin with, so in long code nearly
//! every `or` repeats an earlier one, or one of its own operands.

use dxir_dialects::{Block, Func, Kind, Scalar, Value};
use rustc_hash::FxHashMap as HashMap;

/// One bit for each `bool` that is no `or` of this block.
type Set = [u128; 4];

const MAX_MEMBERS: usize = 8 * size_of::<Set>();

pub(super) fn merge(func: Func) -> bool {
    let mut blocks = HashMap::<Block, Unions>::default();
    let mut changed = false;
    for op in func.0.find(Kind::Or) {
        if op.value().ty().scalar() != Some(Scalar::Bool) {
            continue;
        }
        let unions = blocks.entry(op.block()).or_default();
        if unions.members + 2 > MAX_MEMBERS {
            *unions = Unions::default();
        }
        let [a, b] = [0, 1].map(|at| unions.set_of(op.operand(at)));
        let set = std::array::from_fn(|word| a[word] | b[word]);
        match unions.values.get(&set) {
            Some(&same) => {
                op.replace_with(&[same]);
                changed = true;
            }
            None => unions.add(op.value(), set),
        }
    }
    changed
}

/// What a block has so far.
#[derive(Default)]
struct Unions {
    members: usize,
    sets: HashMap<Value, Set>,
    values: HashMap<Set, Value>,
}

impl Unions {
    fn set_of(&mut self, value: Value) -> Set {
        if !self.sets.contains_key(&value) {
            let mut set = Set::default();
            set[self.members / 128] = 1 << (self.members % 128);
            self.members += 1;
            self.add(value, set);
        }
        self.sets[&value]
    }

    fn add(&mut self, value: Value, set: Set) {
        self.sets.insert(value, set);
        self.values.insert(set, value);
    }
}
