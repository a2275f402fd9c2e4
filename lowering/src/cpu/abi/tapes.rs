//! Lowers a tape to a stack of values: on the machine's stack while it is small, and then in
//! scratch memory. A tape that a loop makes anew in each pass keeps its memory.

use super::frame::Frame;
use super::pointers::{self, element_at, load, pointer_type, stack, store};
use dxir_dialects::{Builder, Func, IntCmp, Kind, Loop, Op, Scalar, Sign, Type, Value};

/// The most bytes that all the tapes of a function take on the machine's stack.
const MAX_STACK: usize = 16 << 10;

/// The bytes that a tape of unknown length starts with there, so that a short loop asks for no memory.
const FIRST_ROOM: usize = 256;

pub(super) fn lower(func: Func, frame: Frame) {
    let mut stack_left = MAX_STACK;
    for op in func.0.find(Kind::Tape) {
        let entry = Builder::at_start(func.block(), op.loc());
        let taped = op.value().ty().taped().expect("a tape");
        let element = taped.element().scalar().expect("a tape of numbers");
        let stored =
            taped.with_element(if element == Scalar::Index { Scalar::I64 } else { element });
        let users: Vec<_> = op.value().uses().into_iter().map(|at| at.op).collect();
        let pushes = users.iter().filter(|user| user.kind() == Kind::Push);
        let bound = pushes.map(|&push| most_runs(push, op)).fold(0, usize::saturating_add);
        let bytes = bound.saturating_mul(pointers::size_of(stored));
        let is_fixed = bytes <= stack_left;
        let room = if is_fixed { bytes } else { FIRST_ROOM.min(stack_left) };
        stack_left -= room;

        let tape = Tape::new(entry, stored, room / pointers::size_of(stored));
        Tape::set(Builder::before(op), tape.length, Builder::before(op).index(0));
        let ahead: Vec<_> =
            users.iter().map(|&user| sole_use_of_a_loop(user, &users, op)).collect();
        for (user, ahead) in users.into_iter().zip(ahead) {
            let b = Builder::before(user);
            if user.kind() == Kind::Height {
                user.replace_with(&[Tape::get(b, tape.length)]);
                continue;
            } else if user.kind() == Kind::Pop {
                user.replace_with(&[b.cast(tape.pop(b), Sign::Unsigned, element)]);
                continue;
            }
            match ahead {
                _ if is_fixed => {}
                Some(looped) => tape.reserve(Builder::before(looped.0), frame, looped.count()),
                None => tape.reserve(b, frame, b.index(1)),
            }
            tape.push(
                b,
                b.cast(
                    user.operand(0),
                    Sign::Unsigned,
                    stored.element().scalar().unwrap_or(element),
                ),
            );
            user.erase();
        }
        op.erase();
    }
}

/// The loop around `push`, if it can make room for all its passes at once.
fn sole_use_of_a_loop(push: Op, users: &[Op], tape: Op) -> Option<Loop> {
    let looped = Loop::of(push.parent()?).filter(|looped| looped.is_counted())?;
    let is_alone = users.iter().all(|&user| user == push || !looped.0.contains(user));
    (is_alone && !looped.may_stop() && !looped.0.contains(tape)).then_some(looped)
}

/// The most times that `push` can run for one run of `tape`.
fn most_runs(push: Op, tape: Op) -> usize {
    let around = push.ancestors().take_while(|op| !op.contains(tape));
    let passes = |op: Op| match Loop::of(op) {
        Some(looped) if looped.is_counted() => {
            looped.count().as_int().map_or(usize::MAX, |count| count as usize)
        }
        _ if matches!(op.kind(), Kind::If | Kind::Push) => 1,
        _ => usize::MAX,
    };
    around.map(passes).fold(1, usize::saturating_mul)
}

/// The addresses of a tape's state, which LLVM moves into registers.
struct Tape {
    element: Type,
    start: Value,
    length: Value,
    capacity: Value,
}

impl Tape {
    fn new(entry: Builder, element: Type, room: usize) -> Self {
        let [length, capacity] = [(); 2].map(|()| stack(entry, entry.ty(Scalar::I64), 1));
        let start = stack(entry, pointer_type(entry), 1);
        store(entry, stack(entry, element, room), start);
        Self::set(entry, capacity, entry.index(room));
        Self { element, start, length, capacity }
    }

    fn get(b: Builder, count: Value) -> Value {
        b.cast(load(b, b.ty(Scalar::I64), count), Sign::Unsigned, Scalar::Index)
    }

    fn set(b: Builder, count: Value, value: Value) {
        store(b, pointers::word(b, value), count);
    }

    fn slot(&self, b: Builder, index: Value) -> Value {
        element_at(b, self.element, load(b, self.start.ty(), self.start), index)
    }

    fn reserve(&self, b: Builder, frame: Frame, extra: Value) {
        let length = Self::get(b, self.length);
        let full = b.detached();
        let (start, capacity) =
            frame.grow(full, load(full, self.start.ty(), self.start), length, extra, self.element);
        store(full, start, self.start);
        store(full, capacity, self.capacity);
        b.branch(
            b.cmpi(IntCmp::Ugt, extra, b.sub(Self::get(b, self.capacity), length)),
            &[full.yield_(&[])],
        );
    }

    fn push(&self, b: Builder, value: Value) {
        let length = Self::get(b, self.length);
        store(b, value, self.slot(b, length));
        Self::set(b, self.length, b.add(length, b.index(1)));
    }

    fn pop(&self, b: Builder) -> Value {
        let length = b.sub(Self::get(b, self.length), b.index(1));
        Self::set(b, self.length, length);
        load(b, self.element, self.slot(b, length))
    }
}
