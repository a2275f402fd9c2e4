//! The pieces that kernels are built of: loops over a grid, and reductions across its threads.

use crate::cpu::pointers::{self, from_word, to_word};
use dxir_dialects::{Arithmetic, Builder, IntCmp, Kind, Op, Scalar, Sign, Type, Value};
pub(super) use dxir_runtime::gpu_abi::THREADS;

pub(super) const WARP: usize = 32;

/// The most blocks of a launch. Beyond that, a thread takes several passes.
pub(super) const MAX_BLOCKS: usize = 1 << 16;

/// The attribute of the op that stands for the address of the failure record.
pub(super) const RECORD: &str = "dxir.record";

/// The inside of a launch.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub op: Op,
    pub b: Builder,
    pub block: Value,
    /// The number of the thread in its block.
    pub thread: Value,
    pub blocks: Value,
}

impl Grid {
    pub fn new(b: Builder, blocks: Value) -> Self {
        Self::of(b.launch(blocks, THREADS))
    }

    pub fn of(op: Op) -> Self {
        let body = op.blocks()[0];
        let (b, [block, thread]) =
            (Builder::before(body.terminator()), [0, 3].map(|at| body.arg(at)));
        Self { op, b, block, thread, blocks: op.operand(0) }
    }

    /// A launch in which one thread runs what `body` builds. Gives the branch around that.
    pub fn single(b: Builder, body: impl FnOnce(Builder)) -> Op {
        let Self { b, thread, .. } = Self::new(b, b.index(1));
        when(b, is_zero(b, thread), body)
    }

    /// A launch that runs `body` for each number below `count`, in any order.
    pub fn for_each(b: Builder, count: Value, body: impl FnOnce(Builder, Value)) -> Op {
        let grid = Self::new(b, at_most(b, ceil_div(b, count, b.index(THREADS)), MAX_BLOCKS));
        strided(grid.b, [grid.number(), count, grid.size()], &[], |b, at, _| {
            body(b, at);
            Vec::new()
        });
        grid.op
    }

    /// The number of the thread among all.
    pub fn number(self) -> Value {
        self.b.add(self.b.mul(self.block, self.b.index(THREADS)), self.thread)
    }

    /// The count of all threads.
    pub fn size(self) -> Value {
        self.b.mul(self.blocks, self.b.index(THREADS))
    }

    /// Reduces the values of all threads of a block, and gives the first thread the result.
    pub fn reduce(self, kinds: &[Kind], values: &[Value], first: impl FnOnce(Builder, &[Value])) {
        let Self { b, thread, .. } = self;
        let warp = Group::new(b, thread, b.index(WARP.ilog2() as usize));
        let sums = warp.reduce(b, kinds, values);
        let rows: Vec<_> = sums.iter().map(|sum| shared(b, sum.ty(), THREADS / WARP)).collect();
        when(b, is_zero(b, warp.lane), |b| {
            let at = b.div(thread, b.index(WARP));
            sums.iter().zip(&rows).for_each(|(&sum, &row)| b.store(sum, row, &[at]));
        });
        b.barrier();
        when(b, is_zero(b, thread), |b| {
            let total = |(&kind, (&row, &sum)): (&Kind, (&Value, &Value))| {
                (1..THREADS / WARP)
                    .fold(sum, |sum, at| b.apply(kind, &[sum, b.load(row, &[b.index(at)])]))
            };
            first(b, &kinds.iter().zip(rows.iter().zip(&sums)).map(total).collect::<Vec<_>>());
        });
    }
}

/// Neighbouring lanes of a warp that work together. Their count is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Group {
    shift: Value,
    pub size: Value,
    /// The number of the thread in its group.
    pub lane: Value,
    members: Value,
}

impl Group {
    pub fn new(b: Builder, thread: Value, shift: Value) -> Self {
        let one = b.index(1);
        let size = shl(b, one, shift);
        let lane = b.and(thread, b.sub(size, one));
        let first = b.and(b.sub(thread, lane), b.index(WARP - 1));
        let members = word32(b, shl(b, b.sub(shl(b, one, size), one), first));
        Self { shift, size, lane, members }
    }

    /// Waits for the whole group, whose writes each lane then sees.
    pub fn wait(self, b: Builder) {
        b.warp_barrier(self.members);
    }

    /// Reduces the values of all lanes. Each gets the same bits, since each step is commutative.
    pub fn reduce(self, b: Builder, kinds: &[Kind], values: &[Value]) -> Vec<Value> {
        if values.is_empty() {
            return Vec::new();
        }
        b.repeat(self.shift, values, |b, round, values| {
            let distance = word32(b, shl(b, b.index(1), round));
            let step = |(&kind, &value): (&Kind, &Value)| {
                b.apply(kind, &[value, self.exchange(b, value, distance)])
            };
            kinds.iter().zip(values).map(step).collect()
        })
    }

    fn exchange(self, b: Builder, value: Value, distance: Value) -> Value {
        let bits = to_word(b, value);
        let half = |bits| {
            b.cast(b.exchange(self.members, word32(b, bits), distance), Sign::Unsigned, Scalar::I64)
        };
        let (mut other, width) = (half(bits), b.int(bits.ty(), 32));
        if pointers::size_of(value.ty()) > 4 {
            other = b.or(other, shl(b, half(shr(b, bits, width)), width));
        }
        from_word(b, other, value.ty())
    }
}

/// The value that a reduction by `kind` leaves all others as they are with.
pub(super) fn identity(b: Builder, kind: Kind, ty: Type) -> Value {
    let lowest = i64::MIN >> (64 - ty.scalar().map_or(64, Scalar::bits));
    match kind {
        Kind::AddF => b.float(ty, -0.0),
        Kind::MaxF | Kind::MinF => b.float(ty, f64::NAN),
        Kind::And | Kind::MinUi => b.int(ty, -1),
        Kind::MaxSi => b.int(ty, lowest),
        Kind::MinSi => b.int(ty, !lowest),
        _ => b.zero(ty),
    }
}

/// A loop from `first` by `step` while below `end`.
pub(super) fn strided(
    b: Builder,
    [first, end, step]: [Value; 3],
    inits: &[Value],
    body: impl FnOnce(Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let inner = b.loop_body();
    let args: Vec<_> = inits.iter().map(|init| inner.block().add_arg(init.ty(), b.loc())).collect();
    let looped = b.counted(end, inits, inner.yield_(&body(inner, inner.block().arg(0), &args))).0;
    looped.set_operand(0, first);
    looped.set_operand(2, step);
    looped.results()
}

/// A branch with one arm.
pub(super) fn when(b: Builder, condition: Value, body: impl FnOnce(Builder)) -> Op {
    let arm = b.detached();
    body(arm);
    b.branch(condition, &[arm.yield_(&[])]).0
}

/// The digits of `number`, the lowest first. The last takes all that is left.
pub(super) fn digits(b: Builder, mut number: Value, extents: &[Value]) -> Vec<Value> {
    let mut digits = Vec::new();
    for &extent in &extents[..extents.len() - 1] {
        let rest = b.div(number, extent);
        digits.push(b.sub(number, b.mul(rest, extent)));
        number = rest;
    }
    digits.push(number);
    digits
}

/// A buffer that the threads of a block share.
pub(super) fn shared(b: Builder, element: Type, length: usize) -> Value {
    b.allocate(Kind::Alloca, b.shared_type(element, length), None)
}

/// Consecutive elements in one access. They must be aligned to their size, or to 16 bytes.
pub(super) fn load_wide(b: Builder, buffer: Value, start: Value, lanes: usize) -> Value {
    let vector = b.load_lanes(buffer.ty().element().vector(lanes), buffer, start, None);
    vector.def().into_iter().for_each(|load| align(load, vector.ty()));
    vector
}

/// The store that matches [`load_wide`].
pub(super) fn store_wide(b: Builder, vector: Value, buffer: Value, start: Value) {
    align(b.op(Kind::VectorStore, &[vector, buffer, start]).build(&[]), vector.ty());
}

fn align(access: Op, vector: Type) {
    let (b, bytes) = (Builder::before(access), pointers::size_of(vector).min(16));
    access.set_attr("alignment", b.int_attr(b.ty(Scalar::I64), bytes as i64));
}

/// An atomic operation on a `u64`, which orders nothing else.
#[derive(Clone, Copy)]
pub(super) enum Atomic {
    Exchange = 0,
    Add = 1,
    Max = 9,
}

impl Atomic {
    /// Gives the old element.
    pub fn apply(self, b: Builder, buffer: Value, index: Value, operand: Value) -> Value {
        let address = pointers::element_at(b, operand.ty(), pointers::start_of(b, buffer), index);
        b.op(Kind::LlvmAtomic, &[address, operand])
            .attr("bin_op", b.int_attr(operand.ty(), self as i64))
            .attr("ordering", relaxed(b))
            .attr("syncscope", b.string_attr("device"))
            .value(operand.ty())
    }
}

/// LLVM's `monotonic`.
pub(super) fn relaxed(b: Builder) -> dxir_dialects::Attr {
    b.int_attr(b.ty(Scalar::I64), 2)
}

/// Whether no check has failed, in any kernel so far.
pub(super) fn is_sound(b: Builder) -> Value {
    let record =
        b.op(Kind::UnrealizedCast, &[]).flag(RECORD, true).value(pointers::pointer_type(b));
    is_zero(b, b.op(Kind::LlvmLoad, &[record]).flag("volatile_", true).value(b.ty(Scalar::I64)))
}

fn word32(b: Builder, value: Value) -> Value {
    b.cast(value, Sign::Unsigned, Scalar::I32)
}

pub(super) fn is_zero(b: Builder, value: Value) -> Value {
    b.cmpi(IntCmp::Eq, value, b.zero(value.ty()))
}

pub(super) fn is_below(b: Builder, value: Value, end: Value) -> Value {
    b.cmpi(IntCmp::Ult, value, end)
}

pub(super) fn shl(b: Builder, value: Value, by: Value) -> Value {
    b.apply(Kind::Shl, &[value, by])
}

pub(super) fn shr(b: Builder, value: Value, by: Value) -> Value {
    b.apply(Kind::ShrUi, &[value, by])
}

pub(super) fn at_most(b: Builder, value: Value, limit: usize) -> Value {
    b.apply(Kind::MinUi, &[value, b.index(limit)])
}

pub(super) fn at_least(b: Builder, value: Value, limit: usize) -> Value {
    b.apply(Kind::MaxUi, &[value, b.index(limit)])
}

pub(super) fn ceil_div(b: Builder, value: Value, by: Value) -> Value {
    let whole = b.div(value, by);
    b.add(whole, at_most(b, b.sub(value, b.mul(whole, by)), 1))
}

/// The passes of a nest with these counts. It stays too large where it would wrap round.
pub(super) fn passes(b: Builder, counts: impl IntoIterator<Item = Value>) -> Value {
    let times = |all, it| {
        b.select(
            b.fits(Arithmetic::Mul, Sign::Unsigned, all, it),
            b.mul(all, it),
            b.index(usize::MAX),
        )
    };
    counts.into_iter().reduce(times).unwrap_or_else(|| b.index(1))
}
