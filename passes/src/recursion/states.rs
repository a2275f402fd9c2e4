//! Cuts a function's body into *states* at each call of itself, and at each loop and branch around one.

use dxir_dialects::{Block, Func, Kind, Loop, Op, Value};
use indexmap::IndexSet;

/// The most ops that are copied into each of several states that lead to them.
const MAX_COPIED: usize = 100;

/// Code without calls, and where it goes on.
#[derive(Default)]
pub(super) struct State {
    /// The call that returns to this state.
    pub resumes: Option<Op>,
    pub ops: Vec<Op>,
    pub exit: Exit,
}

#[derive(Default)]
pub(super) enum Exit {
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
pub(super) struct Edge {
    pub target: usize,
    pub sources: Vec<Value>,
    pub results: Vec<Value>,
}

impl Exit {
    pub fn targets(&self) -> Vec<usize> {
        match self {
            Self::Return => Vec::new(),
            Self::Call(_, target) | Self::Jump(Edge { target, .. }) => vec![*target],
            Self::Branch(_, targets) | Self::Pass { targets, .. } => targets.to_vec(),
        }
    }

    /// The values that the exit reads, and those that it sets.
    pub fn effects(&self, func: Func) -> (Vec<Value>, Vec<Value>) {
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

/// Adds the ops of `block` to the states from `at` on, and gives the state that it ends in.
pub(super) fn cut(states: &mut Vec<State>, mut at: usize, block: Block, calls: &[Op]) -> usize {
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
pub(super) fn liveness(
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

/// The states that a pass of the machine can begin with. Any other is built into those that lead to it.
pub(super) fn entries(states: &[State]) -> Vec<usize> {
    let follows = |at: usize| match states[at].exit {
        Exit::Call(..) => Vec::new(),
        ref exit => exit.targets(),
    };
    let mut is_entry: Vec<_> = states.iter().map(|state| state.resumes.is_some()).collect();
    is_entry[0] = true;
    for state in states {
        // A loop may go round without a call.
        if let Exit::Pass { is_first: false, targets: [body, _], .. } = state.exit {
            let (mut reached, mut next) = (IndexSet::<_>::from_iter(follows(body)), 0);
            while let Some(&at) = reached.get_index(next) {
                reached.extend(follows(at).into_iter().filter(|_| !is_entry[at]));
                next += 1;
            }
            is_entry[body] |= reached.contains(&body);
        }
    }

    let mut sources = vec![0; states.len()];
    (0..states.len()).flat_map(follows).for_each(|target| sources[target] += 1);
    let (mut sizes, mut pending) = (vec![None; states.len()], Vec::from_iter(0..states.len()));
    while let Some(&at) = pending.last() {
        let built_in = || follows(at).into_iter().filter(|&target| !is_entry[target]);
        if let Some(unknown) = built_in().find(|&target| sizes[target].is_none()) {
            pending.push(unknown);
            continue;
        }
        let own: usize = states[at].ops.iter().map(|op| op.walk().len()).sum();
        let size = 1 + own + built_in().filter_map(|target| sizes[target]).sum::<usize>();
        is_entry[at] |= sources[at] > 1 && size > MAX_COPIED;
        sizes[at] = Some(size);
        pending.pop();
    }
    (0..states.len()).filter(|&at| is_entry[at]).collect()
}
