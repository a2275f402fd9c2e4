//! Finds the results of a recursive function that are one of its parameters, as it was or updated in
//! place. A `&mut` parameter is such a *thread*.

use dxir_dialects::{Func, Kind, Loop, Op, Value};

/// For each result, the parameter that it is a version of.
pub(super) struct Threads<'a> {
    calls: &'a [Op],
    pub params: Vec<Option<usize>>,
    /// Whether a version may differ in its elements.
    updates: bool,
}

impl<'a> Threads<'a> {
    /// Takes each result to be each parameter in turn, and keeps the first guess that proves itself.
    pub fn of(func: Func, calls: &'a [Op], updates: bool) -> Self {
        let (args, results) = (func.block().args(), func.block().yields());
        let mut threads = Self { calls, params: vec![None; results.len()], updates };
        for (at, &result) in results.iter().enumerate() {
            let alike = args.iter().filter(|arg| arg.ty() == result.ty());
            threads.params[at] = alike.map(|arg| arg.number()).find(|&param| {
                let mut params = vec![None; results.len()];
                params[at] = Some(param);
                Self { params, ..threads }.origin(result, None) == args[param]
            });
        }
        threads
    }

    /// The earliest version of `value`, but not from outside `scope` or before a pass of it.
    pub fn origin(&self, mut value: Value, scope: Option<Op>) -> Value {
        while scope.is_none_or(|scope| value.is_inside(scope)) {
            let owner = value.def().or_else(|| value.block().parent());
            let earlier = owner.filter(|&owner| Some(owner) != scope);
            match earlier.and_then(|owner| self.before(value, owner)) {
                Some(earlier) => value = earlier,
                None => break,
            }
        }
        value
    }

    fn before(&self, value: Value, owner: Op) -> Option<Value> {
        let within = |value: Value| self.origin(value, Some(owner));
        let agreed = |[first, second]: [Value; 2]| (first == second).then_some(first);
        match owner.kind() {
            Kind::Insert | Kind::Accumulate if self.updates => Some(owner.operand(1)),
            Kind::Call if self.calls.contains(&owner) => {
                Some(owner.operand(self.params[value.number()]?))
            }
            Kind::For | Kind::While => {
                let at = value.number().checked_sub(usize::from(value.def().is_none()))?;
                let (looped, next) = (Loop(owner), within(Loop(owner).yields()[at]));
                (next == looped.args()[at]).then(|| looped.inits()[at])
            }
            Kind::If => {
                agreed([0, 1].map(|arm| within(owner.blocks()[arm].yields()[value.number()])))
            }
            _ => None,
        }
    }
}
