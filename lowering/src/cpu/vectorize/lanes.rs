//! Builds the body of a `linalg.generic` for several passes at once, one in each lane.
//!
//! Both arms of a branch run, each under a mask. A lane outside the mask computes what it likes, but
//! touches no memory, divides by no zero and fails no check.

use super::{Generic, reductions};
use crate::elementary;
use dxir_dialects::analysis::{recompute, stride};
use dxir_dialects::{Block, Builder, Kind, Mapping, Op, Scalar, Value};
use dxir_runtime::Level;
use std::collections::HashSet;

/// Whether the body of a generic may hold `op`.
pub(super) fn is_supported(op: Op) -> bool {
    let has_one_index = |operands: usize| op.operand_count() == operands;
    op.results().iter().all(|result| result.ty().scalar().is_some())
        && match op.kind() {
            Kind::Load => has_one_index(2),
            Kind::Store => has_one_index(3),
            Kind::AtomicRmw => {
                has_one_index(3)
                    && !op.value().is_used()
                    && op.attr("kind").and_then(|kind| kind.int()) == Some(0)
            }
            Kind::If
            | Kind::Yield
            | Kind::Assert
            | Kind::LinalgIndex
            | Kind::LinalgYield
            | Kind::LlvmIntrinsic => true,
            kind => kind.is_elementwise(),
        }
}

/// About how many instructions `op` takes on one register.
pub(super) fn cost(generic: Op, op: Op) -> usize {
    match op.kind() {
        Kind::Generic | Kind::Constant | Kind::LinalgIndex | Kind::LinalgYield | Kind::Yield => 0,
        _ if op.is_elementary() && elementary::has_expansion(op.kind()) => 25,
        _ if op.is_elementary() => 200,
        Kind::Load | Kind::Store | Kind::AtomicRmw if !is_consecutive(generic, index_of(op)) => 200,
        _ => 1,
    }
}

fn index_of(access: Op) -> Value {
    access.operand(access.operand_count() - 1)
}

fn counter(generic: Op) -> Option<Value> {
    generic.blocks()[0].first().filter(|op| op.kind() == Kind::LinalgIndex).map(Op::value)
}

fn is_consecutive(generic: Op, index: Value) -> bool {
    counter(generic).and_then(|counter| stride(index, generic, counter)) == Some(1)
}

pub(super) struct Lanes {
    generic: Op,
    has_fma: bool,
    pub width: usize,
    /// The pass in the first lane.
    pub start: Value,
    /// A vector for each value of the body, or a scalar for one that is the same in all lanes.
    values: Mapping,
    /// The versions of the outputs within a pass: what a sum adds to.
    outputs: HashSet<Value>,
    /// Those of them that are partial results of reductions.
    partials: HashSet<Value>,
}

impl Lanes {
    pub fn new(generic: &Generic, level: Level, width: usize, start: Value) -> Self {
        let args = generic.op.blocks()[0].args();
        Self {
            generic: generic.op,
            has_fma: level > Level::Baseline,
            width,
            start,
            values: Mapping::default(),
            outputs: args[generic.inputs..].iter().copied().collect(),
            partials: args[generic.windows.len()..].iter().copied().collect(),
        }
    }

    pub fn define(&mut self, value: Value, lanes: Value) {
        self.values.set(value, lanes);
    }

    fn vector(&self, b: Builder, value: Value) -> Value {
        let lanes = self.values.get(value);
        if lanes.ty().is_vector() { lanes } else { b.broadcast(lanes, self.width) }
    }

    fn vectors(&self, b: Builder, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.vector(b, value)).collect()
    }

    /// Builds the ops of `block`, and gives the vectors that it yields.
    pub fn block(&mut self, b: Builder, block: Block, mask: Option<Value>) -> Vec<Value> {
        for op in block.body() {
            let results = self.op(b.with_loc(op.loc()), op, mask);
            op.results()
                .into_iter()
                .zip(results)
                .for_each(|(result, lanes)| self.define(result, lanes));
            let sources =
                if op.kind() == Kind::If { op.blocks()[0].yields() } else { op.operands() };
            for set in [&mut self.outputs, &mut self.partials] {
                if op.kind() == Kind::If {
                    let inherited =
                        sources.iter().zip(op.results()).filter(|(source, _)| set.contains(source));
                    set.extend(inherited.map(|(_, result)| result).collect::<Vec<_>>());
                } else if sources.iter().any(|source| set.contains(source)) {
                    set.extend(op.results());
                }
            }
        }
        self.vectors(b, &block.yields())
    }

    fn op(&mut self, b: Builder, op: Op, mask: Option<Value>) -> Vec<Value> {
        let operands = op.operands();
        let kind = op.kind();
        if op.is_speculatable()
            && operands.iter().all(|&operand| !self.values.get(operand).ty().is_vector())
        {
            return b.copy(op, &mut self.values).results();
        }
        let result = match kind {
            Kind::If => return self.branch(b, op, mask),
            Kind::Assert | Kind::Store | Kind::AtomicRmw => {
                if kind == Kind::Assert {
                    self.check(b, op, mask)
                } else {
                    self.store(b, op, mask)
                }
                return Vec::new();
            }
            Kind::LinalgIndex => {
                b.add(b.broadcast(self.start, self.width), b.iota(Scalar::Index, self.width))
            }
            Kind::Load => self.load(b, operands[0], operands[1], mask),
            Kind::AddF | Kind::SubF if self.outputs.contains(&operands[0]) => {
                self.accumulate(b, kind, self.vector(b, operands[0]), operands[1])
            }
            Kind::AddF if self.outputs.contains(&operands[1]) => {
                self.accumulate(b, kind, self.vector(b, operands[1]), operands[0])
            }
            Kind::MaxF | Kind::MinF
                if operands.iter().any(|operand| self.partials.contains(operand)) =>
            {
                let partial = usize::from(self.partials.contains(&operands[1]));
                reductions::step(
                    b,
                    kind,
                    self.vector(b, operands[partial]),
                    self.vector(b, operands[1 - partial]),
                )
            }
            Kind::PowI if !op.is_elementary() => {
                power(b, self.vector(b, operands[0]), operands[1].as_int().unwrap_or(0))
            }
            _ if op.is_elementary() && !elementary::has_expansion(kind) => {
                let lanes = self.values.get_all(&operands);
                let call = |lane| {
                    let operands: Vec<_> =
                        lanes.iter().map(|&operand| b.lane(operand, lane)).collect();
                    b.copy_onto(op, &operands, |ty| ty).value()
                };
                b.gather_lanes(&(0..self.width).map(call).collect::<Vec<_>>())
            }
            _ => {
                let mut vectors = self.vectors(b, &operands);
                if let Some(mask) =
                    mask.filter(|_| kind.is_integer_division() && !op.is_speculatable())
                {
                    vectors[1] = b.select(mask, vectors[1], b.int(vectors[1].ty(), 1));
                }
                return b.copy_onto(op, &vectors, |ty| ty.vector(self.width)).results();
            }
        };
        vec![result]
    }

    /// `sum ± term`. Only such additions are fused with a product: every other op then gives the
    /// bits that its scalar form does.
    fn accumulate(&self, b: Builder, kind: Kind, sum: Value, term: Value) -> Value {
        match term.def_of(Kind::MulF).filter(|_| self.has_fma && term.is_inside(self.generic)) {
            Some(product) => {
                let [x, y] = [0, 1].map(|at| self.vector(b, product.operand(at)));
                b.apply(
                    Kind::Fma,
                    &[if kind == Kind::SubF { b.apply(Kind::NegF, &[x]) } else { x }, y, sum],
                )
            }
            None => b.apply(kind, &[sum, self.vector(b, term)]),
        }
    }

    fn branch(&mut self, b: Builder, op: Op, mask: Option<Value>) -> Vec<Value> {
        let condition = self.vector(b, op.operand(0));
        let taken = [condition, b.invert(condition)]
            .map(|taken| mask.map_or(taken, |mask| b.and(mask, taken)));
        let arms: Vec<_> = op
            .blocks()
            .into_iter()
            .zip(taken)
            .map(|(arm, taken)| self.block(b, arm, Some(taken)))
            .collect();
        (0..op.result_count()).map(|at| b.select(condition, arms[0][at], arms[1][at])).collect()
    }

    /// Checks all lanes with one test, and only on failure one by one.
    fn check(&self, b: Builder, op: Op, mask: Option<Value>) {
        let failed = b.invert(self.vector(b, op.operand(0)));
        let failed = mask.map_or(failed, |mask| b.and(mask, failed));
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

    /// The index in the first lane, if the others follow it.
    fn first_index(&self, b: Builder, index: Value) -> Option<Value> {
        let counter = counter(self.generic).filter(|_| is_consecutive(self.generic, index))?;
        Some(recompute(b, self.generic, &[index], Mapping::of(&[counter], &[self.start]))[0])
    }

    fn load(&self, b: Builder, buffer: Value, index: Value, mask: Option<Value>) -> Value {
        let ty = buffer.ty().element().vector(self.width);
        match self.first_index(b, index) {
            Some(first) => b.load_lanes(ty, buffer, first, mask),
            None => b.gather(
                ty,
                buffer,
                self.vector(b, index),
                mask.unwrap_or_else(|| b.int(ty.with_element(Scalar::Bool), 1)),
            ),
        }
    }

    fn store(&self, b: Builder, op: Op, mask: Option<Value>) {
        let [element, buffer, index] = [0, 1, 2].map(|at| op.operand(at));
        let adds = op.kind() == Kind::AtomicRmw;
        if let Some(first) = self.first_index(b, index) {
            let vector = match adds {
                true => self.accumulate(b, Kind::AddF, self.load(b, buffer, index, mask), element),
                false => self.vector(b, element),
            };
            return b.store_lanes(vector, buffer, first, mask);
        }
        // Two lanes may add to one element, so they take turns.
        for lane in 0..self.width {
            let inner = if mask.is_some() { b.detached() } else { b };
            let [element, index] =
                [element, index].map(|value| inner.lane(self.values.get(value), lane));
            inner.store(
                if adds { inner.add(inner.load(buffer, &[index]), element) } else { element },
                buffer,
                &[index],
            );
            mask.inspect(|&mask| _ = b.branch(b.lane(mask, lane), &[inner.yield_(&[])]));
        }
    }
}

/// `base.powi(exponent)`, by squaring from the lowest bit as the scalar function does.
fn power(b: Builder, base: Value, exponent: i64) -> Value {
    let one = b.float(base.ty(), 1.0);
    let squares = std::iter::successors(Some(base), |&square| Some(b.mul(square, square)));
    let bits = (0..64 - exponent.unsigned_abs().leading_zeros())
        .map(|bit| exponent.unsigned_abs() >> bit & 1 == 1);
    let product = bits
        .zip(squares)
        .filter(|(set, _)| *set)
        .map(|(_, square)| square)
        .reduce(|x, y| b.mul(x, y))
        .unwrap_or(one);
    if exponent < 0 { b.div(one, product) } else { product }
}
