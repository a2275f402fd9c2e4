//! An executor of PTX, after NVIDIA's "Parallel Thread Execution ISA".
//!
//! A kernel is decoded once, with its calls inlined. A warp then runs 32 lanes to an instruction.
//! Each lane of a register knows whether it is *defined*, since LLVM may compute with a value that
//! nothing wrote and then choose another. It is a fault for an undefined value to decide a branch or
//! an address, or to be read from global memory. It may be stored there: a block whose thread has failed
//! a check does that with its sum.

mod access;
mod arithmetic;
mod collective;
mod decode;
mod floats;
mod opcode;
mod parse;
mod run;
#[cfg(test)]
mod tests;

pub use parse::parse;
pub use run::{Launch, run};

use crate::memory::Heap;
use parse::Space;
use std::collections::HashMap;

/// A register in each lane of a warp. The bits above an instruction's width mean nothing to it.
type Row = [u64; 32];
/// The number of a row. Constants and special registers have rows too.
type Register = usize;
/// A bit for each lane.
type Lanes = u32;
/// What an instruction makes of up to four rows.
type Map = Box<dyn Fn([&Row; 4]) -> Row + Send + Sync>;

/// A variable of a block or of a thread is at its number, from 1, times this.
const VARIABLE_SPACING: u64 = 1 << 20;

/// A kernel, ready to run.
pub struct Kernel {
    pub name: String,
    /// The offset and the size of each parameter.
    pub params: Vec<(usize, usize)>,
    pub max_threads: Option<u64>,
    pub required_threads: Option<[u32; 3]>,
    code: Vec<Instruction>,
    /// What each register holds at the start.
    registers: Vec<Initial>,
    /// The kernel's parameters, and then all other variables that are not global.
    variables: Vec<Variable>,
}

impl Kernel {
    /// The bytes of static shared memory.
    pub fn shared_bytes(&self) -> usize {
        let shared = self.variables.iter().filter(|variable| variable.space == Space::Shared);
        shared.filter_map(|variable| variable.size).sum()
    }
}

/// Decodes the kernels of a module, and puts its global variables in `heap`.
pub fn load(module: &parse::Module, heap: &mut Heap) -> Result<Vec<Kernel>, String> {
    let mut globals = HashMap::new();
    for variable in module.variables.iter().filter(|variable| variable.space != Space::Shared) {
        let mut bytes = variable.initial.clone();
        bytes.resize(variable.size.ok_or("a global variable has no size")?, 0);
        let address = heap.allocate(bytes.len());
        heap.write(address, &bytes).map_err(|fault| fault.message)?;
        globals.insert(variable.name, address);
    }
    let kernels = module.functions.iter().filter(|(_, function)| function.is_kernel);
    kernels.map(|(name, _)| decode::kernel(module, &globals, name)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Initial {
    Undefined,
    Constant(u64),
    /// `%tid`, `%ntid`, `%ctaid` and `%nctaid`, by axis.
    Thread(usize),
    Threads(usize),
    Block(usize),
    Blocks(usize),
    Lane,
    /// The word at this offset of the launch's parameters.
    Param(usize),
}

struct Variable {
    name: String,
    space: Space,
    size: Option<usize>,
    alignment: usize,
}

struct Instruction {
    guard: Option<(Register, bool)>,
    op: Op,
    line: usize,
}

enum Op {
    Map {
        output: Register,
        inputs: [Register; 4],
        map: Map,
        defined: Defined,
    },
    Load {
        place: Place,
        outputs: Vec<Register>,
        is_signed: bool,
    },
    Store {
        place: Place,
        inputs: Vec<Register>,
    },
    /// `update` gets the old value as its first row.
    Atomic {
        place: Place,
        output: Register,
        inputs: [Register; 2],
        update: Map,
    },
    /// Lanes wait for those that `members` names, and then exchange values.
    Collective {
        members: Register,
        outputs: [Register; 2],
        inputs: [Register; 3],
        kind: collective::Kind,
    },
    /// To one of these labels, by the index.
    Branch {
        index: Register,
        targets: Vec<usize>,
    },
    /// No thread of the block may miss one that is aligned. Another waits only for those that are left.
    Barrier {
        is_aligned: bool,
    },
    Fence,
    Trap,
    Exit,
}

/// Where a result is defined.
#[derive(Clone, Copy)]
enum Defined {
    /// Where all inputs are.
    All,
    /// Where one of the first two is, for an instruction that packs them.
    Either,
    /// Where the third input is, and the one that it chooses.
    Chosen,
    /// Where both predicates are, or one is and has this value.
    Absorbing(bool),
}

/// What a load or a store reaches.
struct Place {
    space: Space,
    base: Register,
    offset: u64,
    /// The bytes of one element.
    width: usize,
    order: Order,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Weak,
    /// Through the cache that sees no write of this launch.
    NonCoherent,
    /// Atomic or volatile, and so no part of a race.
    Strong,
}

/// The lanes in a set.
fn lanes(mut set: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// The lanes in which a predicate holds.
fn truth(row: &Row) -> Lanes {
    row.iter().enumerate().fold(0, |set, (lane, value)| set | (*value as Lanes & 1) << lane)
}

/// Applies `scalar` in each lane.
fn each(scalar: impl Fn(u64, u64, u64, u64) -> u64 + Send + Sync + 'static) -> Map {
    Box::new(move |[a, b, c, d]| {
        let mut row = [0; 32];
        for lane in 0..32 {
            row[lane] = scalar(a[lane], b[lane], c[lane], d[lane]);
        }
        row
    })
}
