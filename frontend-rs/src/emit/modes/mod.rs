//! What each macro does, as a transformation of one function in the IR into another. The outermost
//! macro and a nested one share all of it. Values are lists of [slots](crate::layout).

mod batch;
mod callee;
mod jacobian;
mod nested;

pub use callee::{Callee, Tracer};

use super::Emitter;
use crate::layout::Slot;
use crate::model::Ty;
use crate::refusal::Result;
use crate::request::{Chain, Direction, Macro, Mode};
use callee::Results;
use dxir_dialects::{Builder, IntCmp, Value};
use proc_macro2::Span;

impl Emitter<'_> {
    /// The function that the macros of `chain` make of `f`, whose result is at `body`.
    pub(super) fn chain(
        &mut self,
        t: Tracer,
        chain: &Chain,
        f: Callee,
        body: Span,
    ) -> Result<Callee> {
        chain.modes.iter().try_fold(f, |f, mode| {
            let mut types = f.signature.params.iter().chain([&f.signature.result]);
            match mode.kind == Macro::Vmap && types.any(|ty| t.layout.is_ragged(ty)) {
                true => self.ragged_batch(t, mode, &f, body),
                false => t.transform(mode, &f, body),
            }
        })
    }
}

impl Tracer {
    fn transform(self, mode: &Mode, f: &Callee, body: Span) -> Result<Callee> {
        if !mode.coarsens {
            let module = f.func.0.parent().expect("a function is in a module");
            module.set_attr(dxir_passes::NO_COARSENING, self.b.unit_attr());
        }
        let signature = mode.signature(&f.signature, body)?;
        let new = self.callee(mode.kind.name(), signature, |t, args| {
            let (args, added) = args.split_at(f.signature.params.len());
            let (b, wrt) = (t.b, &mode.wrt[..]);
            let grad = || t.transform(&mode.with_kind(Macro::Grad), f, body);
            let results = match mode.kind {
                Macro::Compile => f.call(b, args),
                Macro::Grad => {
                    let (results, gradient) = t.gradient(f, wrt, args, None);
                    Results { value: gradient, ..results }
                }
                Macro::ValueAndGrad | Macro::GradInto => {
                    let (results, gradient) = t.gradient(f, wrt, args, None);
                    results.and(gradient)
                }
                Macro::Vjp => {
                    let f = t.fitting(f, &added[0])?;
                    let (results, gradient) = t.gradient(&f, wrt, args, Some(&added[0]));
                    results.and(gradient)
                }
                Macro::Jvp => {
                    let (results, tangent) = t.tangent(f, wrt, args, added);
                    results.and(tangent)
                }
                Macro::Hvp => {
                    let (results, product) = t.tangent(&grad()?, wrt, args, added);
                    Results { value: product, ..results }
                }
                Macro::Hessian if matches!(f.signature.params[wrt[0]], Ty::Prim(_)) => {
                    let one = b.float(args[wrt[0]][0].ty(), 1.0);
                    let (results, second) = t.tangent(&grad()?, wrt, args, &[vec![one]]);
                    Results { value: second, ..results }
                }
                Macro::Hessian => t.jacobian(mode, &grad()?, args, Some(Direction::Forward))?,
                Macro::Jacobian => t.jacobian(mode, f, args, mode.direction)?,
                Macro::Vmap => return t.batch(mode, f, args),
            };
            Ok(results.into_values())
        });
        new.map(|new| new.calling(f.callback))
    }

    /// The results of `f`, and its gradient by each of `wrt` in turn. Without a cotangent it is that
    /// of the first float, and the others have none.
    fn gradient(
        self,
        f: &Callee,
        wrt: &[usize],
        args: &[Vec<Value>],
        cotangent: Option<&[Value]>,
    ) -> (Results, Vec<Value>) {
        let (b, active) = (self.b, f.active(wrt));
        let seeds = cotangent.map_or_else(|| vec![b.float(f.loss_type(), 1.0)], floats);
        let mut results = b.vjp(f.func, &f.operands(args), &active, &seeds);
        let gradients = results.split_off(results.len() - active.len());
        let gradient = |&at: &usize| {
            let first = active.partition_point(|&position| position < f.start(at));
            self.derivative(&f.signature.params[at], &args[at], &gradients[first..])
        };
        (f.results(results), wrt.iter().flat_map(gradient).collect())
    }

    /// The results of `f`, and the tangent of its value, given one for each of `wrt`.
    fn tangent(
        self,
        f: &Callee,
        wrt: &[usize],
        args: &[Vec<Value>],
        tangents: &[Vec<Value>],
    ) -> (Results, Vec<Value>) {
        let (b, mut pairs) = (self.b, wrt.iter().zip(tangents).collect::<Vec<_>>());
        for &(&at, tangent) in &pairs {
            let ty = &f.signature.params[at];
            self.check_shape(ty, [tangent, &args[at]], ["tangent", "parameter"]);
        }
        pairs.sort_by_key(|pair| pair.0);
        let seeds: Vec<_> = pairs.into_iter().flat_map(|(_, tangent)| floats(tangent)).collect();
        let mut results = b.jvp(f.func, &f.operands(args), &f.active(wrt), &seeds);
        let tangents = results.split_off(f.func.signature().1.len());
        let results = f.results(results);
        let tangent = self.derivative(f.value_type(), &results.value, &tangents);
        (results, tangent)
    }

    /// `f`, made to panic unless its value has the shape of `cotangent`.
    fn fitting(self, f: &Callee, cotangent: &[Value]) -> Result<Callee> {
        self.callee("fitting", f.signature.clone(), |t, args| {
            let results = f.call(t.b, args);
            t.check_shape(f.value_type(), [cotangent, &results.value], ["cotangent", "result"]);
            Ok(results.into_values())
        })
    }

    /// The derivative of the shape of `value` whose floats are the first of `floats`. Integers are 0.
    fn derivative(self, ty: &Ty, value: &[Value], floats: &[Value]) -> Vec<Value> {
        let (b, mut floats) = (self.b, floats.iter());
        let part = |(slot, &value): (&Slot, &Value)| match value.ty() {
            _ if slot.is_shape() => value,
            ty if ty.holds_floats() => *floats.next().expect("one for each float"),
            ty if ty.is_tensor() => b.splat(ty, b.zero(ty.element()), b.dynamic_length(value)),
            ty => b.zero(ty),
        };
        self.layout.slots(ty).iter().zip(value).map(part).collect()
    }

    /// Panics unless two values of one type have the same lengths and variants.
    fn check_shape(self, ty: &Ty, [found, wanted]: [&[Value]; 2], [what, owner]: [&str; 2]) {
        let b = self.b;
        let same = |b: Builder, pair: [Value; 2], message: &str| {
            b.assert(b.cmpi(IntCmp::Eq, pair[0], pair[1]), message, &pair);
        };
        let lengths = format!("the {what} has length {{}} where its {owner} has length {{}}");
        for (slot, (&found, &wanted)) in self.layout.slots(ty).iter().zip(found.iter().zip(wanted))
        {
            if slot.size().is_none() {
                let unit = if slot.is_lengths() { "rows" } else { "numbers" };
                let message = format!("the {what} has {{}} {unit}, but its {owner} has {{}}");
                same(b, [found, wanted].map(|array| b.length(array)), &message);
            }
            if slot.is_extent() && !slot.is_array() {
                same(b, [found, wanted], &lengths);
            } else if slot.is_lengths() || slot.is_extent() {
                b.repeat(b.length(wanted), &[], |b, at, _| {
                    same(b, [found, wanted].map(|array| b.extract(array, at)), &lengths);
                    Vec::new()
                });
            } else if slot.is_shape() && !slot.is_length() && !slot.is_array() {
                let message = format!("the {what} is another variant than its {owner}");
                b.assert(b.cmpi(IntCmp::Eq, found, wanted), &message, &[]);
            } else if slot.is_length() && slot.implied.is_none() {
                // Where there are no rows, their length means nothing.
                let equals = |a, b_| b.cmpi(IntCmp::Eq, a, b_);
                let is_empty = b.or(equals(found, b.index(0)), equals(wanted, b.index(0)));
                b.assert(b.or(is_empty, equals(found, wanted)), &lengths, &[found, wanted]);
            }
        }
    }
}

fn floats(values: &[Value]) -> Vec<Value> {
    values.iter().copied().filter(|value| value.ty().holds_floats()).collect()
}
