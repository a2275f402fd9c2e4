//! Turns a function that calls itself into a loop with a stack, so that no other pass meets a call.
//!
//! A pass of the loop runs from the function's start, or from the return of a call, to the next call
//! or return. What passes hand each other lies in *slots*, and a call saves what is live after it.
//!
//! ```text
//! while depth ≥ 0 { match entry { 0 => .., 1 => .., .. } }
//! ```

mod bottom;
mod states;
mod threads;

use crate::simplify::simplify;
use dxir_dialects::{Builder, Func, IntCmp, Kind, Mapping, Op, Result, Scalar, Type, Value};
use indexmap::{IndexMap, IndexSet};
use states::{Exit, State};
use threads::Threads;

/// Deeper than this, Rust's own stack would long have overflowed.
const MAX_DEPTH: usize = 1 << 24;

fn calls_to(func: Func, caller: Func) -> Vec<Op> {
    let calls = caller.0.find(Kind::Call).into_iter();
    calls.filter(|&call| Func::called_by(call) == Some(func)).collect()
}

/// Removes the calls that `func` makes to itself.
pub(crate) fn remove(func: Func) -> Result {
    let calls = calls_to(func, func);
    if calls.is_empty() {
        return Ok(());
    }
    // What a call gives back as it was need not come back.
    for (at, param) in Threads::of(func, &calls, false).params.into_iter().enumerate() {
        for call in &calls {
            param.inspect(|&param| call.result(at).replace_with(call.operand(param)));
        }
    }
    simplify(func)?;
    let calls = calls_to(func, func);
    if calls.is_empty() {
        return Ok(());
    }

    bottom::unfold(func, &calls)?;

    let (old, end) = (func.block().body(), func.block().terminator());
    let b = Builder::before(end);
    end.set_operands(&Machine::new(b, func, &calls)?.build(b));
    old.into_iter().rev().for_each(Op::erase);
    Ok(())
}

/// What a slot holds while nothing is in it.
fn placeholder(b: Builder, ty: Type) -> Value {
    if ty.is_tensor() { b.empty(ty, ty.length().is_none().then(|| b.index(0))) } else { b.zero(ty) }
}

/// A state that a pass can begin with.
struct Entry {
    state: usize,
    /// The values that it finds in slots, each with the value that its slot is named after.
    handed: IndexMap<Value, Value>,
    /// The values that it takes from the stack.
    saved: Vec<Value>,
}

struct Machine {
    func: Func,
    states: Vec<State>,
    entries: Vec<Entry>,
    slots: IndexSet<Value>,
    /// The slot of each result.
    results: Vec<Value>,
    /// The tapes that calls save each value on.
    stacks: IndexMap<Value, [Value; 2]>,
    /// The entries that the pending calls return to, unless there is only one.
    returns: Option<Value>,
    /// The type of an entry's number.
    number: Type,
}

impl Machine {
    fn new(b: Builder, func: Func, calls: &[Op]) -> Result<Self> {
        let mut states = vec![State::default()];
        states::cut(&mut states, 0, func.block(), calls);
        // A parameter that every call passes on as it is needs no slot.
        let is_param = |value: Value| value.def().is_none() && value.block() == func.block();
        let is_fixed = |value: Value| {
            is_param(value) && calls.iter().all(|call| call.operand(value.number()) == value)
        };
        let live = states::liveness(&states, func, &is_fixed);

        // All versions of an array share a slot where they can, so that it is updated in place.
        let threads = Threads::of(func, calls, true);
        let home = |value: Value, taken: &[Value]| {
            let origin =
                Some(value).filter(|it| it.ty().is_tensor()).map(|it| threads.origin(it, None));
            origin
                .filter(|&origin| is_param(origin) && !is_fixed(origin) && !taken.contains(&origin))
        };
        let mut results = Vec::new();
        for (own, result) in calls[0].results().into_iter().zip(func.block().yields()) {
            results.push(home(result, &results).unwrap_or(own));
        }
        let entry = |state: usize| {
            let (mut handed, mut saved) = (IndexMap::new(), Vec::new());
            for &value in &live[state] {
                let slot = match states[state].resumes {
                    Some(call) if value.def() == Some(call) => results[value.number()],
                    Some(_) => {
                        saved.push(value);
                        continue;
                    }
                    None if is_param(value) => value,
                    None => {
                        let taken = live[state].iter().chain(handed.values()).copied();
                        home(value, &taken.collect::<Vec<_>>()).unwrap_or(value)
                    }
                };
                handed.insert(value, slot);
            }
            Entry { state, handed, saved }
        };
        let entries: Vec<_> = states::entries(&states).into_iter().map(entry).collect();
        let handed = entries.iter().flat_map(|entry| entry.handed.values());
        let slots: IndexSet<_> = handed.chain(&results).copied().collect();
        let saved: IndexSet<_> = entries.iter().flat_map(|entry| &entry.saved).copied().collect();
        if slots.iter().chain(&saved).any(|value| value.ty().taped().is_some()) {
            return Err(calls[0].error(format!(
                "cannot expand `{}`: it recurses through another recursive function",
                func.name()
            )));
        }
        let stacks = saved.into_iter().map(|value| (value, b.tapes_for(value.ty()))).collect();
        let number = b.ty(if entries.len() < 128 { Scalar::I8 } else { Scalar::I32 });
        let returns = (calls.len() > 1).then(|| b.tape(number));
        Ok(Self { func, states, entries, slots, results, stacks, returns, number })
    }

    /// Builds the loop, and gives the function's results.
    fn build(&self, b: Builder) -> Vec<Value> {
        let params = self.func.block().args();
        let start =
            |&slot: &Value| if params.contains(&slot) { slot } else { placeholder(b, slot.ty()) };
        let control = [b.bool(true), b.zero(self.number), b.index(0)];
        let inits: Vec<_> = control.into_iter().chain(self.slots.iter().map(start)).collect();
        let body = b.loop_body();
        let args: Vec<_> =
            inits.iter().map(|init| body.block().add_arg(init.ty(), b.loc())).collect();
        let yields = self.dispatch(body, 0..self.entries.len(), &args);
        let ends = b.while_(b.index(usize::MAX), &inits, body.yield_(&yields)).0.results();
        self.results.iter().map(|slot| self.in_slot(*slot, &ends)).collect()
    }

    /// What `slot` holds, of all that the loop carries.
    fn in_slot(&self, slot: Value, carried: &[Value]) -> Value {
        carried[3 + self.slots.get_index_of(&slot).expect("a slot")]
    }

    fn number_of(&self, state: usize) -> Option<usize> {
        self.entries.iter().position(|entry| entry.state == state)
    }

    /// Finds the current one among `entries` by halving, and runs it.
    fn dispatch(&self, b: Builder, entries: std::ops::Range<usize>, args: &[Value]) -> Vec<Value> {
        if entries.len() > 1 {
            let middle = entries.start.midpoint(entries.end);
            let is_early = b.cmpi(IntCmp::Ult, args[1], b.int(self.number, middle as i64));
            return b.if_else(
                is_early,
                |b| self.dispatch(b, entries.start..middle, args),
                |b| self.dispatch(b, middle..entries.end, args),
            );
        }
        let (entry, mut values) = (&self.entries[entries.start], Mapping::default());
        for (&value, &slot) in &entry.handed {
            values.set(value, self.in_slot(slot, args));
        }
        for &saved in &entry.saved {
            values.set(saved, b.restore(saved.ty(), self.stacks[&saved]));
        }
        self.run(b, entry.state, values, args[2])
    }

    /// Builds a state and the rest of the pass, and gives what the loop carries on.
    fn run(&self, b: Builder, state: usize, mut values: Mapping, depth: Value) -> Vec<Value> {
        let State { ops, exit, .. } = &self.states[state];
        let read = exit.effects(self.func).0;
        for value in ops.iter().flat_map(|op| op.inputs()).chain(read.iter().copied()) {
            value.constant().inspect(|&constant| values.set(value, b.constant(constant)));
        }
        for &op in ops {
            b.copy(op, &mut values);
        }
        let read = values.get_all(&read);
        let choose = |condition, [yes, no]: [usize; 2], values: Mapping| {
            let (first, second) = (values.clone(), values);
            b.if_else(
                condition,
                |b| self.go(b, yes, first, depth),
                |b| self.go(b, no, second, depth),
            )
        };
        match exit {
            Exit::Return => {
                let go = b.cmpi(IntCmp::Ne, depth, b.index(0));
                let sole =
                    self.entries.iter().position(|it| self.states[it.state].resumes.is_some());
                let sole = b.int(self.number, sole.unwrap_or_default() as i64);
                let entry = self.returns.map_or(sole, |returns| {
                    b.if_else(go, |b| vec![b.pop(returns)], |_| vec![sole])[0]
                });
                let filled = self.results.iter().copied().zip(read);
                self.carried(b, [go, entry, b.sub(depth, b.index(1))], filled)
            }
            &Exit::Call(call, next) => {
                let b = b.with_loc(call.loc().unnamed());
                let is_shallow = b.cmpi(IntCmp::Ult, depth, b.index(MAX_DEPTH));
                let message = format!("the recursion is more than {MAX_DEPTH} calls deep");
                b.assert(is_shallow, &message, &[]);
                let back = self.number_of(next).expect("a call returns to an entry");
                for saved in &self.entries[back].saved {
                    b.save(values.get(*saved), self.stacks[saved]);
                }
                self.returns.inspect(|&returns| b.push(b.int(self.number, back as i64), returns));
                values.set_all(&self.func.block().args(), &read);
                self.go(b, 0, values, b.add(depth, b.index(1)))
            }
            Exit::Jump(edge) => {
                values.set_all(&edge.results, &read);
                self.go(b, edge.target, values, depth)
            }
            &Exit::Branch(_, targets) => choose(read[0], targets, values),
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
                let goes_on =
                    if looped.may_stop() { b.and(has_passes, carried[0]) } else { has_passes };
                choose(goes_on, targets, values)
            }
        }
    }

    /// Goes on to a state: in the next pass if it is an entry, and else in this one.
    fn go(&self, b: Builder, state: usize, values: Mapping, depth: Value) -> Vec<Value> {
        let Some(number) = self.number_of(state) else { return self.run(b, state, values, depth) };
        let filled = self.entries[number].handed.iter().map(|(&it, &slot)| (slot, values.get(it)));
        self.carried(b, [b.bool(true), b.int(self.number, number as i64), depth], filled)
    }

    /// What the loop carries into its next pass, given the slots that are `filled`.
    fn carried(
        &self,
        b: Builder,
        control: [Value; 3],
        filled: impl Iterator<Item = (Value, Value)>,
    ) -> Vec<Value> {
        let filled: IndexMap<_, _> = filled.collect();
        let content =
            |slot: &Value| filled.get(slot).copied().unwrap_or_else(|| placeholder(b, slot.ty()));
        control.into_iter().chain(self.slots.iter().map(content)).collect()
    }
}
