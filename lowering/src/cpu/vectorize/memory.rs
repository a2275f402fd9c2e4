//! Buffers and tapes, for several passes at once.
//!
//! A buffer from outside the loop is *shared*. One that a pass makes for itself is *private*, and
//! holds the elements of all lanes interleaved, so that one index reads one vector.

use super::lanes::{Lanes, Mask};
use super::reductions;
use crate::linalg::varying::is_short_stride;
use dxir_dialects::analysis::{Varying, slice, stride};
use dxir_dialects::{Builder, Kind, Mapping, Op, Scalar, Value};

/// Whether `index` grows by one from each lane to the next.
pub(super) fn is_consecutive(varying: &Varying, index: Value) -> bool {
    short_stride(varying, index) == Some(1)
}

/// How much `index` grows from each lane to the next, if by a small constant.
pub(super) fn short_stride(varying: &Varying, index: Value) -> Option<i64> {
    let known = |value: Value| {
        if varying.has(value) { value.def_of(Kind::LinalgIndex).map(|_| 1) } else { Some(0) }
    };
    stride(index, &known).filter(|&stride| is_short_stride(stride))
}

/// Whether `index` is made of the counter and of what all lanes share, by sums and products that
/// nest no deeper than `depth`.
fn follows_counter(varying: &Varying, index: Value, depth: usize) -> bool {
    !varying.has(index)
        || index.def().is_some_and(|op| match op.kind() {
            Kind::LinalgIndex => true,
            Kind::AddI | Kind::SubI | Kind::MulI if depth > 0 => {
                op.operands().into_iter().all(|term| follows_counter(varying, term, depth - 1))
            }
            _ => false,
        })
}

/// Where the lanes' elements are in a buffer.
#[derive(Clone, Copy)]
enum Place {
    /// Side by side, from this index.
    Consecutive(Value),
    /// At these indices: a vector, or one scalar for all.
    Scattered(Value),
}

impl Lanes<'_> {
    pub(super) fn memory(&self, b: Builder, op: Op, mask: Mask) -> Option<Value> {
        let operands = op.operands();
        let place = |buffer: usize| self.place(b, operands[buffer], operands[buffer + 1]);
        match op.kind() {
            Kind::Alloc => {
                let ty = op.value().ty();
                let length = operands
                    .first()
                    .map(|&length| b.mul(self.values.get(length), b.index(self.width)));
                let ty = ty.element().buffer(&[ty.length().map(|length| length * self.width)]);
                return Some(b.allocate(Kind::Alloc, ty, length));
            }
            Kind::Load => {
                let (buffer, index) = (operands[0], operands[1]);
                let regular = (mask.is_none() && !self.varying.has(buffer)).then(|| {
                    self.load_strided(b, buffer, index).or_else(|| self.load_each(b, buffer, index))
                });
                return regular.flatten().or_else(|| Some(self.load(b, buffer, place(0), mask)));
            }
            Kind::Store => self.store(b, self.vector(b, operands[0]), operands[1], place(1), mask),
            Kind::AtomicRmw => self.add(b, operands[0], operands[1], place(1), mask),
            // A fill or a copy, into a private buffer.
            _ => {
                let (source, target) = (operands[0], operands[1]);
                let length = b.div(b.length(self.values.get(target)), b.index(self.width));
                b.repeat(length, &[], |b, at, _| {
                    let vector = match op.kind() {
                        Kind::Fill => self.vector(b, source),
                        _ => self.load(b, source, self.place(b, source, at), None),
                    };
                    self.store(b, vector, target, self.place(b, target, at), mask);
                    Vec::new()
                });
            }
        }
        None
    }

    fn place(&self, b: Builder, buffer: Value, index: Value) -> Place {
        let lanes = self.values.get(index);
        if !self.varying.has(buffer) {
            return match is_consecutive(self.varying, index) {
                true => Place::Consecutive(self.in_first_lane(b, index)),
                false => Place::Scattered(lanes),
            };
        }
        let first = b.mul(lanes, b.int(lanes.ty(), self.width as i64));
        if lanes.ty().is_vector() {
            Place::Scattered(b.add(first, b.iota(Scalar::Index, self.width)))
        } else {
            Place::Consecutive(first)
        }
    }

    /// Computes an index that follows from the counter, as a scalar, for the first lane.
    pub(super) fn in_first_lane(&self, b: Builder, index: Value) -> Value {
        self.in_pass(b, index, self.start)
    }

    fn in_pass(&self, b: Builder, index: Value, pass: Value) -> Value {
        let is_built = |value: Value| self.values.has(value) && !self.varying.has(value);
        let mut first = Mapping::default();
        for op in slice(&[index], |value| value.is_inside(self.generic) && !is_built(value)) {
            if op.kind() == Kind::LinalgIndex {
                first.set(op.value(), pass);
                continue;
            }
            op.operands()
                .into_iter()
                .filter(|&operand| is_built(operand))
                .for_each(|operand| first.set(operand, self.values.get(operand)));
            b.copy(op, &mut first);
        }
        first.get(index)
    }

    fn load(&self, b: Builder, buffer: Value, place: Place, mask: Mask) -> Value {
        let (ty, memory) = (buffer.ty().element().vector(self.width), self.values.get(buffer));
        match place {
            Place::Consecutive(first) => {
                b.load_lanes(ty, memory, first, mask.filter(|_| !self.varying.has(buffer)))
            }
            Place::Scattered(index) if !index.ty().is_vector() => {
                b.broadcast(b.load(memory, &[index]), self.width)
            }
            Place::Scattered(indices) => b.gather(
                ty,
                memory,
                indices,
                mask.unwrap_or_else(|| b.int(ty.with_element(Scalar::Bool), 1)),
            ),
        }
    }

    /// Reads a shared buffer at a short stride, for all lanes. Only what lies between the first
    /// lane's element and the last one's is touched.
    fn load_strided(&self, b: Builder, buffer: Value, index: Value) -> Option<Value> {
        let stride = short_stride(self.varying, index)?;
        let (width, step) = (self.width, stride.unsigned_abs() as usize);
        let (ty, last) = (buffer.ty().element().vector(width), (width - 1) * step);
        let lowest =
            b.sub(self.in_first_lane(b, index), b.index(if stride < 0 { last } else { 0 }));
        let offset = |lane: usize| if stride < 0 { last - lane * step } else { lane * step };
        let starts = (0..=last).step_by(width).map(|start| start.min(last + 1 - width));
        Some(starts.fold(b.zero(ty), |done, start| {
            let at = b.add(lowest, b.index(start));
            let source = |lane| match offset(lane).checked_sub(start) {
                Some(within) if within < width => width + within,
                _ => lane,
            };
            b.shuffle(
                done,
                b.load_lanes(ty, self.values.get(buffer), at, None),
                (0..width).map(source),
            )
        }))
    }

    /// Reads each lane's element by itself, if its index follows from the counter. Scalar code has
    /// such an index at hand, and is then quicker than a gather.
    fn load_each(&self, b: Builder, buffer: Value, index: Value) -> Option<Value> {
        follows_counter(self.varying, index, 4).then_some(())?;
        let load = |lane| {
            let index = self.in_pass(b, index, b.add(self.start, b.index(lane)));
            b.load(self.values.get(buffer), &[index])
        };
        Some(b.gather_lanes(&(0..self.width).map(load).collect::<Vec<_>>()))
    }

    fn store(&self, b: Builder, vector: Value, buffer: Value, place: Place, mask: Mask) {
        let memory = self.values.get(buffer);
        match (place, mask) {
            // Every lane of a private buffer may be touched, and a blend is cheaper than a masked store.
            (Place::Consecutive(first), Some(mask)) if self.varying.has(buffer) => {
                b.store_lanes(
                    b.select(mask, vector, self.load(b, buffer, place, None)),
                    memory,
                    first,
                    None,
                );
            }
            (Place::Consecutive(first), _) => b.store_lanes(vector, memory, first, mask),
            (Place::Scattered(indices), _) => {
                self.in_turn(b, mask, |b, lane| {
                    b.store(b.lane(vector, lane), memory, &[b.lane(indices, lane)])
                });
            }
        }
    }

    fn add(&self, b: Builder, addend: Value, buffer: Value, place: Place, mask: Mask) {
        let Place::Scattered(indices) = place else {
            let sum = self.accumulate(b, Kind::AddF, self.load(b, buffer, place, mask), addend);
            return self.store(b, sum, buffer, place, mask);
        };
        let memory = self.values.get(buffer);
        // Under a mask, no lane may have checked the one index.
        if !indices.ty().is_vector() && mask.is_none() {
            let total = reductions::narrow(b, Kind::AddF, self.vector(b, addend), 1);
            return b.store(
                b.add(b.load(memory, &[indices]), b.lane(total, 0)),
                memory,
                &[indices],
            );
        }
        // Two lanes may add to one element.
        let addend = self.values.get(addend);
        self.in_turn(b, mask, |b, lane| {
            let index = [b.lane(indices, lane)];
            b.store(b.add(b.load(memory, &index), b.lane(addend, lane)), memory, &index);
        });
    }

    /// Builds scalar code for each lane that is running, one after the other.
    fn in_turn(&self, b: Builder, mask: Mask, build: impl Fn(Builder, usize)) {
        for lane in 0..self.width {
            let inner = if mask.is_some() { b.detached() } else { b };
            build(inner, lane);
            if let Some(mask) = mask {
                b.branch(b.lane(mask, lane), &[inner.yield_(&[])]);
            }
        }
    }

    /// A tape holds vectors if all lanes push and pop together. Else each lane has its own.
    pub(super) fn tape(&mut self, b: Builder, op: Op, mask: Mask) -> Option<Value> {
        let tape = op.operands().pop().unwrap_or_else(|| op.value());
        let element = tape.ty().taped()?;
        match (op.kind(), self.tapes.get(&tape)) {
            (Kind::Tape, _)
                if tape.uses().iter().any(|at| self.varying.is_partial(at.op, tape)) =>
            {
                self.tapes.insert(tape, (0..self.width).map(|_| b.tape(element)).collect());
            }
            (Kind::Tape, _) => return Some(b.tape(element.vector(self.width))),
            (Kind::Push, None) => b.push(self.vector(b, op.operand(0)), self.values.get(tape)),
            (Kind::Push, Some(tapes)) => {
                self.in_turn(b, mask, |b, lane| {
                    b.push(b.lane(self.values.get(op.operand(0)), lane), tapes[lane])
                });
            }
            (_, None) => return Some(b.pop(self.values.get(tape))),
            (_, Some(tapes)) => {
                let pop = |(lane, &tape): (usize, &Value)| match mask {
                    Some(mask) => b.if_else(
                        b.lane(mask, lane),
                        |b| vec![b.pop(tape)],
                        |b| vec![b.zero(element)],
                    )[0],
                    None => b.pop(tape),
                };
                return Some(
                    b.gather_lanes(&tapes.iter().enumerate().map(pop).collect::<Vec<_>>()),
                );
            }
        }
        None
    }
}
