//! Tapes that one launch fills and another empties.
//!
//! The host keeps the address, the length and the room of each. Where counts alone tell which place a
//! push or a pop has, it becomes a plain access, and its loop can be parallel. Otherwise one thread
//! moves the length, and the host has to wait for it.

use super::{NO_ROOM, ROOM_OF_ONE, most_runs};
use crate::gpu::aliases::TAPE;
use crate::gpu::grid::{Grid, is_below, when};
use crate::gpu::host;
use crate::gpu::independence::{UNORDERED, box_around, is_unconditional};
use dxir_dialects::{Builder, Func, Kind, Loop, Op, Scalar, Type, Value};
use dxir_runtime::gpu_abi::Service;
use indexmap::IndexMap;

/// The pushes and pops in `task` on each tape from outside it.
fn uses(task: Op) -> IndexMap<Value, Vec<Op>> {
    let mut uses = IndexMap::<_, Vec<_>>::new();
    for op in task.walk().into_iter().filter(|op| matches!(op.kind(), Kind::Push | Kind::Pop)) {
        let tape = op.operand(op.operand_count() - 1);
        if !tape.is_inside(task) {
            uses.entry(tape).or_default().push(op);
        }
    }
    uses
}

fn is_regular(ops: &[Op], task: Op) -> bool {
    ops.iter().all(|&op| {
        op.kind() == ops[0].kind() && is_unconditional(op, task) && box_around(op, task).is_some()
    })
}

/// Whether counts alone tell the place of each push and pop in `task`.
pub(in crate::gpu) fn are_regular(task: Op) -> bool {
    uses(task).values().all(|ops| is_regular(ops, task))
}

/// What is left of a task once its tapes are buffers.
pub(in crate::gpu) struct Resolved {
    /// The op that the device is to run.
    pub device: Option<Op>,
    /// The first of the host's ops that must follow it.
    pub end: Option<Op>,
}

/// The host's variables for a tape.
#[derive(Clone, Copy)]
struct State {
    address: Value,
    length: Value,
    room: Value,
}

pub(in crate::gpu) struct Tapes {
    func: Func,
    states: IndexMap<Value, State>,
}

impl Tapes {
    pub fn new(func: Func) -> Self {
        Self { func, states: IndexMap::new() }
    }

    pub fn are_used_by(task: Op) -> bool {
        !uses(task).is_empty()
    }

    /// Takes over a `dxir.tape`. One that a loop makes anew in each pass keeps its memory.
    pub fn open(&mut self, op: Op) {
        let (entry, b) = (Builder::at_start(self.func.block(), op.loc()), Builder::before(op));
        let [address, length, room] = [(); 3].map(|()| {
            let variable = entry.allocate(Kind::Alloca, entry.ty(Scalar::Index).buffer(&[]), None);
            entry.store(entry.index(0), variable, &[]);
            variable
        });
        b.store(b.index(0), length, &[]);
        self.states.insert(op.value(), State { address, length, room });
    }

    pub fn finish(&self) {
        self.states.keys().filter_map(|tape| tape.def()).for_each(Op::erase);
    }

    /// Makes accesses of the pushes and pops in `task`, which may be one itself.
    pub fn resolve(&self, task: Op) -> Resolved {
        let b = Builder::before(task);
        let mut resolved = Resolved { device: Some(task), end: None };
        for (tape, ops) in uses(task) {
            let (number, _, &state) = self.states.get_full(&tape).expect("it is open");
            let element = tape.ty().taped().expect("a tape");
            let length = b.load(state.length, &[]);
            let pushes = || ops.iter().copied().filter(|op| op.kind() == Kind::Push);
            if is_regular(&ops, task) {
                let mut places = Vec::new();
                let count = place(b, task, &ops, &mut places);
                let is_push = ops[0].kind() == Kind::Push;
                let new = if is_push { b.add(length, count) } else { b.sub(length, count) };
                let memory = state.memory(b, element, number, is_push.then_some(new));
                b.store(new, state.length, &[]);
                for (op, place) in places {
                    let here = Builder::before(op);
                    let at = match is_push {
                        true => here.add(length, place.build(here)),
                        false => here.sub(b.sub(length, b.index(1)), place.build(here)),
                    };
                    let access = access(op, memory, at);
                    access.set_attr(UNORDERED, b.unit_attr());
                    resolved.device = resolved.device.map(|it| if it == op { access } else { it });
                }
                continue;
            }
            let scope = task.parent().expect("it is in a function");
            let room = pushes().map(|push| most_runs(b, push, scope, task, ROOM_OF_ONE));
            let room = room.fold(length, |sum, it| b.add(sum, it));
            let (memory, cell) =
                (state.memory(b, element, number, Some(room)), host::cell(b, length.ty()));
            let first = [b.index(0)];
            Grid::single(b, |b| b.store(length, cell, &first));
            for op in ops {
                let here = Builder::before(op);
                let (old, one) = (here.load(cell, &first), here.index(1));
                let is_push = op.kind() == Kind::Push;
                let new = if is_push { here.add(old, one) } else { here.sub(old, one) };
                if is_push {
                    here.assert(is_below(here, old, room), NO_ROOM, &[room]);
                }
                here.store(new, cell, &first);
                access(op, memory, if is_push { old } else { new });
            }
            let after = Builder::after(task);
            let new = after.load(cell, &first);
            after.store(new, state.length, &[]);
            resolved.end = new.def();
        }
        resolved
    }
}

/// Replaces a push or a pop.
fn access(op: Op, memory: Value, at: Value) -> Op {
    let b = Builder::before(op);
    let new = match op.kind() {
        Kind::Push => b.op(Kind::Store, &[op.operand(0), memory, at]).build(&[]),
        _ => b.op(Kind::Load, &[memory, at]).build(&[op.value().ty()]),
    };
    op.replace_with(&new.results());
    new
}

/// How many of a task's pushes, or pops, come before one: some, and so many for each pass of each loop.
struct Place {
    before: Value,
    loops: Vec<(Loop, Value)>,
}

impl Place {
    fn build(&self, b: Builder) -> Value {
        self.loops
            .iter()
            .fold(self.before, |sum, (it, each)| b.add(sum, b.mul(it.counter(), *each)))
    }
}

/// Adds the places of those of `ops` that are in `scope`, and gives how many times they run in all.
fn place(b: Builder, scope: Op, ops: &[Op], places: &mut Vec<(Op, Place)>) -> Value {
    let Some(looped) = Loop::of(scope) else {
        places.push((scope, Place { before: b.index(0), loops: Vec::new() }));
        return b.index(1);
    };
    let (first, mut each) = (places.len(), b.index(0));
    for inner in
        looped.block().body().into_iter().filter(|it| ops.iter().any(|&op| it.contains(op)))
    {
        let known = places.len();
        let count = place(b, inner, ops, places);
        places[known..].iter_mut().for_each(|(_, it)| it.before = b.add(it.before, each));
        each = b.add(each, count);
    }
    places[first..].iter_mut().for_each(|(_, it)| it.loops.push((looped, each)));
    b.mul(each, looped.count())
}

impl State {
    /// The tape as a buffer, which first moves to where `needed` elements fit.
    fn memory(self, b: Builder, element: Type, number: usize, needed: Option<Value>) -> Value {
        let view = |b: Builder, address: Value| {
            let buffer =
                host::buffer_at(b, element.buffer(&[None]), address, b.load(self.room, &[]));
            buffer
                .def()
                .inspect(|op| op.set_attr(TAPE, b.int_attr(b.ty(Scalar::I64), number as i64)));
            buffer
        };
        if let Some(needed) = needed {
            when(b, is_below(b, b.load(self.room, &[]), needed), |b| {
                let (old, length) = (b.load(self.address, &[]), b.load(self.length, &[]));
                let room = b.add(needed, length);
                let new = host::ask(b, Service::Allocate, &[host::bytes(b, element, room)], 1)[0];
                let [from, to] = [old, new].map(|address| view(b, address));
                Grid::for_each(b, length, |b, at| b.store(b.load(from, &[at]), to, &[at]));
                host::ask(b, Service::Release, &[old], 0);
                b.store(new, self.address, &[]);
                b.store(room, self.room, &[]);
            });
        }
        view(b, b.load(self.address, &[]))
    }
}
