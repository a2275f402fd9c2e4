//! Branches, loops and checks, for several passes at once.

use super::lanes::{Lanes, Mask};
use dxir_dialects::{Block, Builder, IntCmp, Kind, Loop, Op, Value};

fn within(b: Builder, mask: Mask, condition: Value) -> Value {
    mask.map_or(condition, |mask| b.and(mask, condition))
}

impl Lanes<'_> {
    pub(super) fn branch(&mut self, b: Builder, op: Op, mask: Mask) -> Vec<Value> {
        let results = op.results();
        if !self.varying.diverges(op) {
            let build = |arm: Block| {
                let inner = b.detached();
                inner.yield_(&self.block(inner, arm, mask, &results))
            };
            let arms: Vec<_> = op.blocks().into_iter().map(build).collect();
            return b.branch(self.values.get(op.operand(0)), &arms).0.results();
        }
        let condition = self.vector(b, op.operand(0));
        let taken = [condition, b.invert(condition)].map(|taken| within(b, mask, taken));
        let arms: Vec<_> = op
            .blocks()
            .into_iter()
            .zip(taken)
            .map(|(arm, taken)| self.arm(b, arm, taken, &results))
            .collect();
        (0..results.len()).map(|at| b.select(condition, arms[0][at], arms[1][at])).collect()
    }

    /// Builds one arm under `taken`. If it is costly, or needs a lane to be running, it is skipped
    /// when none is.
    fn arm(&mut self, b: Builder, arm: Block, taken: Value, results: &[Value]) -> Vec<Value> {
        let is_free = |op: Op| match op.kind() {
            _ if op.is_elementary() => false,
            Kind::Load => !op.operand(0).is_inside(self.generic) && !self.is_scalar(op),
            Kind::Store => !op.operand(1).is_inside(self.generic),
            Kind::AtomicRmw => {
                !op.operand(1).is_inside(self.generic) && self.varying.has(op.operand(2))
            }
            Kind::Assert => !self.is_scalar(op),
            _ => op.is_speculatable(),
        };
        if arm.body().into_iter().all(is_free) {
            return self.block(b, arm, Some(taken), results);
        }
        let zeros: Vec<_> =
            results.iter().map(|result| b.zero(result.ty().vector(self.width))).collect();
        b.if_else(b.any(taken), |b| self.block(b, arm, Some(taken), results), |_| zeros)
    }

    pub(super) fn looped(&mut self, b: Builder, old: Loop, mask: Mask) -> Vec<Value> {
        let (args, body) = (old.args(), b.loop_body());
        let inits = self.shaped(b, &old.inits(), &args);
        let carry = |init: Value| body.block().add_arg(init.ty(), b.loc());
        let counter = body.block().arg(0);
        self.values.set(old.counter(), counter);
        if !self.varying.diverges(old.0) {
            self.values.set_all(&args, &inits.iter().copied().map(carry).collect::<Vec<_>>());
            let yields = self.block(body, old.block(), mask, &args);
            return b
                .loop_like(old, self.values.get(old.count()), &inits, body.yield_(&yields))
                .0
                .results();
        }

        // The loop goes on while any lane does. A lane that has finished keeps what it carries.
        let (count, width) = (self.vector(b, old.count()), self.width);
        let running = |b: Builder, mask: Mask, pass: Value, carried: &[Value]| {
            let has_passes = within(b, mask, b.cmpi(IntCmp::Ult, b.broadcast(pass, width), count));
            let running = if old.may_stop() { b.and(has_passes, carried[0]) } else { has_passes };
            [&[b.any(running), running], carried].concat()
        };
        let inits = running(b, mask, b.index(0), &inits);
        let carried: Vec<_> = inits.iter().copied().map(carry).collect();
        self.values.set_all(&args, &carried[2..]);
        let next = self.block(body, old.block(), Some(carried[1]), &args);
        let next: Vec<_> = next
            .iter()
            .zip(&carried[2..])
            .map(|(&next, &kept)| body.select(carried[1], next, kept))
            .collect();
        let yields = running(body, Some(carried[1]), body.add(counter, body.index(1)), &next);
        b.while_(b.index(usize::MAX), &inits, body.yield_(&yields)).0.results().split_off(2)
    }

    /// Checks all lanes with one test, and only on failure one by one.
    pub(super) fn check(&self, b: Builder, op: Op, mask: Mask) {
        let failed = b.invert(self.vector(b, op.operand(0)));
        let failed = within(b, mask, failed);
        let report = b.detached();
        let first_failed = |detail: Value| match self.values.get(detail) {
            lanes if lanes.ty().is_vector() => {
                (0..self.width).rev().fold(report.index(0), |later, lane| {
                    report.select(report.lane(failed, lane), report.lane(lanes, lane), later)
                })
            }
            scalar => scalar,
        };
        let operands: Vec<_> = [report.bool(false)]
            .into_iter()
            .chain(op.operands().into_iter().skip(1).map(first_failed))
            .collect();
        report.copy_onto(op, &operands, |ty| ty);
        b.branch(b.any(failed), &[report.yield_(&[])]);
    }
}
