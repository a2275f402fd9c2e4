//! The transpose of a loop.
//!
//! ```text
//! input:         dy = for k in 0..n with ds = da { f'(k)(ds, dx) }
//! return sweep:  (ca, cx) = for k in (0..n).rev() with (cs, cx) = (cy, cx) {
//!                    replay f(k);  (cs', share) = f'(k)ᵀ(cs);  (cs', cx + share)
//!                }
//! ```
//!
//! The cotangent of a sum is the same in every pass, so it is not carried.

use super::{Transposer, is_array};
use crate::derive::split::control;
use dxir_dialects::analysis::{reduction, slice};
use dxir_dialects::{Arithmetic, Builder, FloatCmp, Kind, Loop, Scalar, Sign, Value};

/// A tangent that a loop carries.
struct Carried {
    init: Value,
    arg: Value,
    yielded: Value,
    is_sum: bool,
    /// The cotangent of the loop's result.
    seed: Value,
}

impl Transposer<'_> {
    pub(super) fn looped(&mut self, b: Builder, old: Loop) {
        let (inits, yields) = (old.inits(), old.yields());
        let mut carried: Vec<_> = (old.args().into_iter().enumerate())
            .filter(|(_, arg)| arg.ty().is_linear())
            .map(|(at, arg)| Carried {
                init: inits[at],
                arg,
                yielded: yields[at],
                is_sum: reduction(arg, at) == Some(Kind::Add),
                seed: self.take(b, old.0.result(at)),
            })
            .collect();
        let free = self.free_tangents(old.0);

        let factor = match carried.as_mut_slice() {
            [Carried { is_sum: true, seed, .. }] if self.should_factor(old, *seed, &free) => {
                let one = b.float(seed.ty().primal().expect("a tangent"), 1.0);
                Some(std::mem::replace(seed, b.seed(one)))
            }
            _ => None,
        };

        // Arrays are added to in place. Scalars start afresh, so that each is a plain reduction.
        let in_place = |tangent: Value| is_array(tangent) && factor.is_none();
        let outer: Vec<_> = free.iter().map(|tangent| self.cotangents.remove(tangent)).collect();
        let starts: Vec<_> = (free.iter().zip(&outer))
            .map(|(&tangent, sum)| {
                sum.filter(|_| in_place(tangent)).unwrap_or_else(|| self.absent(b, tangent))
            })
            .collect();
        let (of_inits, mut shares) = match &mut carried[..] {
            [sum] if sum.is_sum && self.may_skip(old, sum.seed, &free) => {
                (vec![sum.seed], self.sweep_if_present(b, old, sum, &free, &starts))
            }
            all => self.return_sweep(b, old, all, &free, &starts),
        };
        let scale = factor.map(|factor| {
            carried[0].seed = factor;
            self.repeat_if_large(b, old, &carried, &free, &mut shares)
        });
        for ((&tangent, share), sum) in free.iter().zip(shares).zip(outer) {
            self.cotangents.extend(sum.filter(|_| !in_place(tangent)).map(|sum| (tangent, sum)));
            match scale {
                Some(scale) => self.contribute_scaled(b, tangent, share, scale),
                None => self.contribute(b, tangent, share),
            }
        }
        for (carried, share) in carried.iter().zip(of_inits) {
            self.contribute(b, carried.init, factor.unwrap_or(share));
        }
    }

    /// Builds the reversed loop. Gives the cotangents of the initial values, and `starts` plus the
    /// shares of `free`.
    fn return_sweep(
        &mut self,
        b: Builder,
        old: Loop,
        carried: &[Carried],
        free: &[Value],
        starts: &[Value],
    ) -> (Vec<Value>, Vec<Value>) {
        let (count, body) = (self.primal(control(old.0)), b.loop_body());
        let last = b.sub(count, b.index(1));
        let counter = body.exact(Arithmetic::Sub, Sign::Unsigned, last, body.block().arg(0));
        old.counter().loc().name().inspect(|name| counter.set_name(name));
        self.sweeper.primals.set(old.counter(), counter);
        self.sweeper.replay(body, old.block());

        let add_arg = |tangent: Value| {
            let name = tangent.loc().name().map(|name| b.loc().named(&format!("d_{name}")));
            body.block().add_arg(tangent.ty(), name.unwrap_or(b.loc()))
        };
        self.cotangents.extend(free.iter().map(|&tangent| (tangent, add_arg(tangent))));
        for carried in carried {
            let seed = if carried.is_sum { carried.seed } else { add_arg(carried.arg) };
            self.contribute(body, carried.yielded, seed);
        }
        self.block(body, old.block());

        carried
            .iter()
            .filter(|carried| carried.is_sum)
            .for_each(|sum| _ = self.cotangents.remove(&sum.arg));
        let state = || carried.iter().filter(|carried| !carried.is_sum);
        let tangents = free.iter().copied().chain(state().map(|carried| carried.arg));
        let yields: Vec<_> = tangents.map(|tangent| self.take(body, tangent)).collect();
        let inits: Vec<_> =
            starts.iter().copied().chain(state().map(|carried| carried.seed)).collect();
        let mut shares = b.counted(count, &inits, body.yield_(&yields)).0.results();

        let mut ends = shares.split_off(free.len()).into_iter();
        let of_inits = carried
            .iter()
            .filter_map(|carried| if carried.is_sum { Some(carried.seed) } else { ends.next() });
        (of_inits.collect(), shares)
    }

    /// Whether a sum has a cotangent only if it was chosen, as one of the candidates of a minimum.
    fn may_skip(&self, old: Loop, seed: Value, free: &[Value]) -> bool {
        let scaled = |it: &Value| Some(it.def_of(Kind::Scale)?.operand(0));
        let choice =
            std::iter::successors(Some(seed), scaled).last().and_then(|it| it.def_of(Kind::Select));
        choice.is_some_and(|op| op.operands().iter().any(|it| it.def_of(Kind::Absent).is_some()))
            && free.iter().any(|&tangent| is_array(tangent))
            && old.0.block() != self.root
            && self.sweeper.plan.saves(old.0).is_empty()
            && old.0.inputs().iter().all(|input| input.ty().taped().is_none())
    }

    /// Gives `starts` plus the shares of `free`, from a return sweep that runs only if there is any.
    fn sweep_if_present(
        &mut self,
        b: Builder,
        old: Loop,
        sum: &Carried,
        free: &[Value],
        starts: &[Value],
    ) -> Vec<Value> {
        let sweep = |b: Builder| {
            let present = Carried { seed: b.seed(b.materialize(sum.seed)), ..*sum };
            self.return_sweep(b, old, &[present], free, starts).1
        };
        b.if_else(b.is_present(sum.seed), sweep, |_| starts.to_vec())
    }

    /// Whether to run the return sweep of a sum on a cotangent of 1, and scale its shares afterwards.
    /// If the real cotangent depends on the sum, as in `ln Σ`, only that lets the two sweeps fuse.
    /// Scaling an array is a pass over it, which must not recur and must save more than it costs.
    fn should_factor(&self, old: Loop, seed: Value, free: &[Value]) -> bool {
        let ops = old.0.walk();
        let is_costly = ops[1..].iter().any(|op| op.is_elementary() || op.kind().is_loop());
        let forward = old.0.results().into_iter().find(|result| !result.ty().is_linear());
        let precision = |tangent: Value| tangent.ty().primal().map(|ty| ty.element());
        old.0.block() == self.root
            && !old.may_stop()
            && free.iter().all(|&tangent| precision(tangent) == precision(seed))
            && (is_costly || !free.iter().any(|&tangent| is_array(tangent)))
            && self.sweeper.plan.saves(old.0).is_empty()
            && old.0.inputs().iter().all(|input| input.ty().taped().is_none())
            && forward
                .and_then(|result| self.primal(result).def())
                .is_some_and(|op| slice(&[seed], |_| true).contains(&op))
    }

    /// A share may have underflowed that a large cotangent would have kept in range. So then this runs
    /// the sweep again on the real one, `sum`'s seed. Gives what is left to scale `shares` by.
    fn repeat_if_large(
        &mut self,
        b: Builder,
        old: Loop,
        sum: &[Carried],
        free: &[Value],
        shares: &mut Vec<Value>,
    ) -> Value {
        let factor = b.materialize(sum[0].seed);
        let epsilon = if factor.ty().scalar() == Some(Scalar::F32) {
            f32::EPSILON.into()
        } else {
            f64::EPSILON
        };
        let is_large = b.cmpf(
            FloatCmp::Ogt,
            b.apply(Kind::Abs, &[factor]),
            b.float(factor.ty(), 1.0 / epsilon),
        );
        let again = |b: Builder| {
            let nothing = b.absent(sum[0].seed.ty(), None);
            let cleared = |(&tangent, &share): (&Value, &Value)| match is_array(tangent) {
                true => {
                    self.each_element(b, tangent, share, |b, share, at| b.write(nothing, share, at))
                }
                false => nothing,
            };
            let starts: Vec<_> = free.iter().zip(&*shares).map(cleared).collect();
            self.return_sweep(b, old, sum, free, &starts).1
        };
        *shares = b.if_else(is_large, again, |_| shares.clone());
        b.select(is_large, b.seed(b.float(factor.ty(), 1.0)), sum[0].seed)
    }

    /// Adds `unit` times the cotangent `factor` to the cotangent of `tangent`.
    fn contribute_scaled(&mut self, b: Builder, tangent: Value, unit: Value, factor: Value) {
        let (is_present, factor) = (b.is_present(factor), b.materialize(factor));
        let scaled =
            |b: Builder, unit: Value| b.gate(is_present, b.apply(Kind::Scale, &[unit, factor]));
        if !is_array(tangent) {
            return self.contribute(b, tangent, scaled(b, unit));
        }
        let sum = match self.cotangents.get(&tangent) {
            Some(&sum) => self.each_element(b, tangent, sum, |b, sum, at| {
                b.add_at(scaled(b, b.read(unit, at)), sum, at)
            }),
            None => self.each_element(b, tangent, unit, |b, unit, at| {
                b.write(scaled(b, b.read(unit, at)), unit, at)
            }),
        };
        self.cotangents.insert(tangent, sum);
    }
}
