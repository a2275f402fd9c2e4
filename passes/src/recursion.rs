//! Turns a function that calls itself into a loop with a stack, so that no other pass meets a call.
//!
//! The body is cut into *states* at each call, and at each loop and branch around one. Values that
//! cross states become variables, and a call saves those that are live after it.
//!
//! ```text
//! while depth ≥ 0 { match state { 0 => .., 1 => .., .. } }
//! ```

use dxir_dialects::{Block, Builder, Func, IntCmp, Kind, Loop, Mapping, Op, Result, Type, Value};
use indexmap::{IndexMap, IndexSet};

/// Deeper than this, Rust's own stack would long have overflowed.
const MAX_DEPTH: usize = 1 << 24;

/// Code without calls, and where it goes on.
#[derive(Default)]
struct State {
    /// The call that returns to this state.
    resumes: Option<Op>,
    ops: Vec<Op>,
    exit: Exit,
}

#[derive(Default)]
enum Exit {
    #[default]
    Return,
    Call(Op, usize),
    Jump(Edge),
    Branch(Value, [usize; 2]),
    /// The start of a loop, or the end of one of its passes: to the body, or to what follows.
    Pass {
        looped: Loop,
        is_first: bool,
        targets: [usize; 2],
    },
}

/// A jump that hands values to the results of a branch.
struct Edge {
    target: usize,
    sources: Vec<Value>,
    results: Vec<Value>,
}

impl Exit {
    fn targets(&self) -> Vec<usize> {
        match self {
            Self::Return => Vec::new(),
            Self::Call(_, target) | Self::Jump(Edge { target, .. }) => vec![*target],
            Self::Branch(_, targets) | Self::Pass { targets, .. } => targets.to_vec(),
        }
    }

    /// The values that the exit reads, and those that it sets.
    fn effects(&self, func: Func) -> (Vec<Value>, Vec<Value>) {
        match self {
            Self::Return => (func.block().yields(), Vec::new()),
            Self::Call(call, _) => (call.operands(), call.results()),
            Self::Jump(edge) => (edge.sources.clone(), edge.results.clone()),
            Self::Branch(condition, _) => (vec![*condition], Vec::new()),
            Self::Pass { looped, is_first, .. } => {
                let read = if *is_first {
                    looped.inits()
                } else {
                    [looped.yields(), vec![looped.counter()]].concat()
                };
                (
                    [read, vec![looped.count()]].concat(),
                    [looped.block().args(), looped.0.results()].concat(),
                )
            }
        }
    }
}

/// Removes the calls that `func` makes to itself.
pub(crate) fn remove(func: Func) -> Result {
    let calls: Vec<_> = func
        .0
        .find(Kind::Call)
        .into_iter()
        .filter(|&call| Func::called_by(call) == Some(func))
        .collect();
    if calls.is_empty() {
        return Ok(());
    }
    let mut states = vec![State::default()];
    cut(&mut states, 0, func.block(), &calls);

    // A parameter that every call passes on as it is needs no variable.
    let is_fixed = |value: Value| {
        value.def().is_none()
            && value.block() == func.block()
            && calls.iter().all(|call| call.operand(value.number()) == value)
    };
    let live = liveness(&states, func, &is_fixed);
    let crossing = live.iter().flatten().copied();
    let variables: IndexSet<_> =
        crossing.chain(calls.iter().flat_map(|call| call.results())).collect();
    if variables.iter().any(|variable| variable.ty().taped().is_some()) {
        return Err(calls[0].error(format!(
            "cannot expand `{}`: it recurses through another recursive function",
            func.name()
        )));
    }

    let (old, end) = (func.block().body(), func.block().terminator());
    let b = Builder::before(end);
    let stacks = variables.iter().map(|&variable| (variable, b.tapes_for(variable.ty()))).collect();
    let machine = Machine {
        func,
        states,
        live,
        stacks,
        calls: calls.clone(),
        returns: b.tape(b.index(0).ty()),
    };
    let results = machine.build(b);
    end.set_operands(&results.get_all(&calls[0].results()));
    old.into_iter().rev().for_each(Op::erase);
    Ok(())
}

/// Adds the ops of `block` to the states from `at` on, and gives the state that it ends in.
fn cut(states: &mut Vec<State>, mut at: usize, block: Block, calls: &[Op]) -> usize {
    for op in block.body() {
        if !calls.iter().any(|&call| op.contains(call)) {
            states[at].ops.push(op);
            continue;
        }
        let [next, first, second] = [0, 1, 2].map(|offset| states.len() + offset);
        states.resize_with(next + 1 + op.blocks().len(), State::default);
        states[at].exit = if let Some(looped) = Loop::of(op) {
            let last = cut(states, first, looped.block(), calls);
            states[last].exit = Exit::Pass { looped, is_first: false, targets: [first, next] };
            Exit::Pass { looped, is_first: true, targets: [first, next] }
        } else if op.kind() == Kind::If {
            for (arm, start) in op.blocks().into_iter().zip([first, second]) {
                let last = cut(states, start, arm, calls);
                states[last].exit =
                    Exit::Jump(Edge { target: next, sources: arm.yields(), results: op.results() });
            }
            Exit::Branch(op.operand(0), [first, if op.blocks().len() == 2 { second } else { next }])
        } else {
            states[next].resumes = Some(op);
            Exit::Call(op, next)
        };
        at = next;
    }
    at
}

/// The values that each state needs from earlier ones.
fn liveness(
    states: &[State],
    func: Func,
    is_fixed: &dyn Fn(Value) -> bool,
) -> Vec<IndexSet<Value>> {
    let mut live = vec![IndexSet::new(); states.len()];
    loop {
        let mut changed = false;
        for (at, state) in states.iter().enumerate().rev() {
            let (read, set) = state.exit.effects(func);
            let later = state.exit.targets().into_iter().flat_map(|target| live[target].clone());
            let needed: Vec<_> = later
                .filter(|value| !set.contains(value))
                .chain(read)
                .chain(state.ops.iter().flat_map(|op| op.inputs()))
                .collect();
            let own: IndexSet<_> = state.ops.iter().copied().collect();
            for value in needed {
                let is_made_here = value.def().is_some_and(|op| own.contains(&op));
                changed |= !is_made_here
                    && value.constant().is_none()
                    && !is_fixed(value)
                    && live[at].insert(value);
            }
        }
        if !changed {
            return live;
        }
    }
}

/// What a variable holds while it is not live.
fn placeholder(b: Builder, ty: Type) -> Value {
    if ty.is_tensor() { b.empty(ty, ty.length().is_none().then(|| b.index(0))) } else { b.zero(ty) }
}

struct Machine {
    func: Func,
    states: Vec<State>,
    live: Vec<IndexSet<Value>>,
    /// Each variable, with the tapes that calls save it on.
    stacks: IndexMap<Value, [Value; 2]>,
    calls: Vec<Op>,
    /// The states that the pending calls return to.
    returns: Value,
}

/// What the loop carries besides the variables.
#[derive(Clone, Copy)]
struct Control {
    go: Value,
    state: Value,
    depth: Value,
}

impl Machine {
    fn variables(&self) -> Vec<Value> {
        self.stacks.keys().copied().collect()
    }

    /// Builds the loop, and gives the variables' last values.
    fn build(&self, b: Builder) -> Mapping {
        let start = |variable: Value| {
            if self.func.block().args().contains(&variable) {
                variable
            } else {
                placeholder(b, variable.ty())
            }
        };
        let inits: Vec<_> = [b.bool(true), b.index(0), b.index(0)]
            .into_iter()
            .chain(self.variables().into_iter().map(start))
            .collect();
        let body = b.loop_body();
        let args: Vec<_> =
            inits.iter().map(|init| body.block().add_arg(init.ty(), b.loc())).collect();
        let yields = self.dispatch(body, 0..self.states.len(), &args);
        let looped = b.while_(b.index(usize::MAX), &inits, body.yield_(&yields));
        Mapping::of(&self.variables(), &looped.0.results()[3..])
    }

    /// Finds the current one among `states` by halving, and runs it.
    fn dispatch(&self, b: Builder, states: std::ops::Range<usize>, args: &[Value]) -> Vec<Value> {
        if states.len() > 1 {
            let middle = states.start.midpoint(states.end);
            let is_early = b.cmpi(IntCmp::Ult, args[1], b.index(middle));
            return b.if_else(
                is_early,
                |b| self.dispatch(b, states.start..middle, args),
                |b| self.dispatch(b, middle..states.end, args),
            );
        }
        let (state, mut values) =
            (&self.states[states.start], Mapping::of(&self.variables(), &args[3..]));
        for saved in state.resumes.map_or_else(Vec::new, |call| self.saved(call, states.start)) {
            values.set(saved, b.restore(saved.ty(), self.stacks[&saved]));
        }
        let read =
            state.ops.iter().flat_map(|op| op.inputs()).chain(state.exit.effects(self.func).0);
        for (value, constant) in read.filter_map(|value| Some((value, value.constant()?))) {
            values.set(value, b.constant(constant));
        }
        for &op in &state.ops {
            b.copy(op, &mut values);
        }
        let control = self.exit(
            b,
            &state.exit,
            Control { go: b.bool(true), state: args[1], depth: args[2] },
            &mut values,
        );
        // An array that stayed in a dead variable would have to be copied before its next update.
        let is_live = |variable: &Value| match state.exit {
            Exit::Return => variable.def().is_some_and(|op| self.calls.contains(&op)),
            Exit::Call(..) => self.live[0].contains(variable),
            ref exit => {
                exit.targets().into_iter().any(|target| self.live[target].contains(variable))
            }
        };
        for dead in self
            .variables()
            .into_iter()
            .filter(|variable| variable.ty().is_tensor() && !is_live(variable))
        {
            values.set(dead, placeholder(b, dead.ty()));
        }
        [vec![control.go, control.state, control.depth], values.get_all(&self.variables())].concat()
    }

    /// The variables that must outlive `call`, which returns to the state `next`.
    fn saved(&self, call: Op, next: usize) -> Vec<Value> {
        self.live[next].iter().copied().filter(|value| value.def() != Some(call)).collect()
    }

    fn exit(&self, b: Builder, exit: &Exit, control: Control, values: &mut Mapping) -> Control {
        let choose = |condition, [yes, no]: [usize; 2]| Control {
            state: b.select(condition, b.index(yes), b.index(no)),
            ..control
        };
        let read = values.get_all(&exit.effects(self.func).0);
        match exit {
            Exit::Return => {
                self.calls.iter().for_each(|call| values.set_all(&call.results(), &read));
                let go = b.cmpi(IntCmp::Ne, control.depth, b.index(0));
                let state = b.if_else(go, |b| vec![b.pop(self.returns)], |b| vec![b.index(0)])[0];
                Control { go, state, depth: b.sub(control.depth, b.index(1)) }
            }
            &Exit::Call(call, next) => {
                let b = b.with_loc(call.loc().unnamed());
                let is_shallow = b.cmpi(IntCmp::Ult, control.depth, b.index(MAX_DEPTH));
                b.assert(
                    is_shallow,
                    &format!("the recursion is more than {MAX_DEPTH} calls deep"),
                    &[],
                );
                self.saved(call, next)
                    .into_iter()
                    .for_each(|saved| b.save(values.get(saved), self.stacks[&saved]));
                b.push(b.index(next), self.returns);
                values.set_all(&self.func.block().args(), &read);
                Control { state: b.index(0), depth: b.add(control.depth, b.index(1)), ..control }
            }
            Exit::Jump(edge) => {
                values.set_all(&edge.results, &read);
                Control { state: b.index(edge.target), ..control }
            }
            &Exit::Branch(_, targets) => choose(read[0], targets),
            &Exit::Pass { looped, is_first, targets } => {
                let carried = &read[..looped.0.result_count()];
                let counter = if is_first {
                    b.index(0)
                } else {
                    b.add(values.get(looped.counter()), b.index(1))
                };
                let has_passes = b.cmpi(IntCmp::Ult, counter, values.get(looped.count()));
                values.set(looped.counter(), counter);
                values.set_all(&looped.args(), carried);
                values.set_all(&looped.0.results(), carried);
                choose(
                    if looped.may_stop() { b.and(has_passes, carried[0]) } else { has_passes },
                    targets,
                )
            }
        }
    }
}
