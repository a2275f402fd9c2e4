//! Derivatives that the user states: custom rules, and `stop_gradient`.

use super::Emitter;
use super::value::{Array, Num, Val};
use crate::model::{Comparison, Prim, RoutineId};
use crate::refusal::{Result, unsupported};
use dxir_dialects::{Scalar, Value};

impl Emitter<'_> {
    /// The same value, with no derivative.
    pub(super) fn stopped(&mut self, value: &Val) -> Result<Val> {
        if !value.is_data() {
            let what = "`stop_gradient` of a closure, an iterator or a mutable reference";
            return unsupported(self.span, what, "apply it to the numbers themselves");
        }
        let (value, b) = (self.tupled(value.clone())?, self.b);
        Ok(value.map(&mut |leaf| match leaf.ty() {
            ty if !ty.holds_floats() => leaf,
            ty if !ty.is_tensor() => b.custom(leaf, &[], &[]),
            ty => b.repeat(b.length(leaf), &[b.empty(ty, b.dynamic_length(leaf))], |b, at, to| {
                vec![b.insert(b.custom(b.extract(leaf, at), &[], &[]), to[0], at)]
            })[0],
        }))
    }

    /// `result`, with the slopes that `rule` gives in place of those of the routine's body.
    pub(super) fn with_rule(
        &mut self,
        routine: RoutineId,
        rule: RoutineId,
        args: Vec<Val>,
        result: Num,
    ) -> Result<Val> {
        if !args.iter().all(Val::is_data) {
            let what = "a custom rule for a function that takes a closure or a mutable reference";
            return unsupported(self.span, what, "pass it only numbers and shared references");
        }
        let typed = args.iter().zip(self.types.signature(routine).0);
        let floats = typed.filter(|pair| pair.1.holds_floats()).map(|pair| pair.0.clone());
        let inputs = match floats.collect::<Vec<_>>() {
            mut only if only.len() == 1 => only.remove(0),
            several => Val::Tuple(several),
        };
        // Slopes may call the function itself, so only as many orders are built as are needed.
        if self.rules >= self.order {
            return Ok(
                Num::Ir(self.without_slopes(self.ir(result), &inputs)?, result.prim()).into()
            );
        }
        self.rules += 1;
        let slopes = self.call_routine(rule, Default::default(), args);
        self.rules -= 1;
        Ok(self.sloped(self.ir(result), result.prim(), &inputs, &slopes?)?.into())
    }

    /// `value`, which is not meant to be differentiated by `inputs`. If it is, that gives NaN.
    pub(super) fn without_slopes(&mut self, value: Value, inputs: &Val) -> Result<Value> {
        let (b, ty) = (self.b, value.ty());
        let prim = if ty.scalar() == Some(Scalar::F32) { Prim::F32 } else { Prim::F64 };
        let any = self.sloped(b.zero(ty), prim, inputs, inputs)?;
        Ok(b.custom(value, &[self.ir(any)], &[b.float(ty, f64::NAN)]))
    }

    /// `value`, whose tangent is that of each float in `input` times its slope.
    fn sloped(&mut self, value: Value, prim: Prim, input: &Val, slopes: &Val) -> Result<Num> {
        let mut terms = Vec::new();
        let (input, slopes) = (self.tupled(input.clone())?, self.tupled(slopes.clone())?);
        self.terms(prim, &input, &slopes, &mut terms)?;
        let (inputs, slopes): (Vec<_>, Vec<_>) =
            terms.into_iter().map(|[input, slope]| (self.ir(input), self.ir(slope))).unzip();
        Ok(Num::Ir(self.b.custom(value, &inputs, &slopes), prim))
    }

    /// Adds each float in `input` with its slope. An array counts as one zero with its own rule.
    fn terms(&mut self, prim: Prim, input: &Val, slopes: &Val, out: &mut Vec<[Num; 2]>) -> Result {
        let zero = self.cast(Num::usize(0), prim);
        match (input, slopes) {
            (Val::Num(input @ Num::Ir(..)), Val::Num(slope)) if input.prim().is_float() => {
                out.push([*input, *slope].map(|num| self.cast(num, prim)));
            }
            (Val::Tuple(inputs), Val::Tuple(slopes)) => {
                for (input, slope) in inputs.iter().zip(slopes) {
                    self.terms(prim, input, slope, out)?;
                }
            }
            (Val::List(_) | Val::Array(_), Val::List(_) | Val::Array(_)) => {
                let arrays: [Array; 2] = [self.array(input)?, self.array(slopes)?];
                let lengths = [arrays[1].length, arrays[0].length];
                let message = "a custom rule gives {} slopes for {} numbers";
                self.require_with(
                    self.compare(Comparison::Eq, lengths[0], lengths[1]),
                    message,
                    &lengths,
                );
                let sum = self.repeat(lengths[1], &[self.ir(zero)], |emitter, at, sum| {
                    let [input, slope] = arrays
                        .each_ref()
                        .map(|it| emitter.load(&it.column, emitter.position(it, at)));
                    let term = emitter.sloped(emitter.ir(zero), prim, &input, &slope)?;
                    Ok(vec![emitter.b.add(sum[0], emitter.ir(term))])
                })?;
                out.push([Num::Ir(sum[0], prim), zero.like(1)]);
            }
            _ => {}
        }
        Ok(())
    }
}
