//! Buffers, for several passes at once.
//!
//! A buffer from outside the loop is *shared*. One that a pass makes for itself is *private*, and
//! holds the elements of all lanes interleaved, so that one index reads one vector.

use super::lanes::{Lanes, Mask};
use super::reductions;
use super::strided::Strided;
use crate::linalg::varying::is_short_stride;
use dxir_dialects::analysis::{Varying, slice, stride, written};
use dxir_dialects::{Builder, Kind, Mapping, Op, Scalar, Value};
use dxir_runtime::Level;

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

/// Where the lanes' elements are in a buffer.
#[derive(Clone)]
pub(super) enum Place {
    /// Side by side, from this index.
    Consecutive(Value),
    /// At these indices: a vector, or one scalar for all.
    Scattered(Value),
    /// At these scalar indices, one for each lane.
    Each(Vec<Value>),
}

impl Place {
    pub fn index(&self, b: Builder, lane: usize) -> Value {
        match self {
            Self::Consecutive(first) => b.add(*first, b.index(lane)),
            Self::Scattered(indices) => b.lane(*indices, lane),
            Self::Each(indices) => indices[lane],
        }
    }
}

impl Lanes<'_> {
    pub(super) fn memory(&self, b: Builder, op: Op, mask: Mask) -> Option<Value> {
        let operands = op.operands();
        // A lane that is not running has no more use for a private buffer, unless it may run again.
        let is_spent =
            |buffer: Value| buffer.is_inside(self.generic) && !self.varying.is_partial(op, buffer);
        let is_even = op.kind() == Kind::Store && !self.varying.has(operands[2]);
        let mask = mask.filter(|_| !(is_even && is_spent(operands[1])));
        let place = |buffer: usize| self.place(b, operands[buffer], operands[buffer + 1], mask);
        match op.kind() {
            Kind::Alloc => {
                let ty = op.value().ty();
                // A length that would wrap round stays too large, and the allocator refuses it.
                let most = isize::MAX as usize / self.width;
                let length = operands.first().map(|&length| {
                    let length = b.apply(Kind::MinUi, &[self.values.get(length), b.index(most)]);
                    b.mul(length, b.index(self.width))
                });
                let ty = ty.element().buffer(&[ty.length().map(|it| it.min(most) * self.width)]);
                return Some(b.allocate(Kind::Alloc, ty, length));
            }
            Kind::Load => {
                let (buffer, index) = (operands[0], operands[1]);
                let has_masks = mask.is_none() || self.level == Level::Avx512;
                let strided = has_masks.then(|| self.strided(b, buffer, index)).flatten();
                let vector = strided.map(|strided| strided.load(b, self.values.get(buffer), mask));
                return vector.or_else(|| Some(self.load(b, buffer, place(0), mask)));
            }
            // Below AVX-512, a store under a mask is no quicker than one for each lane.
            Kind::Store | Kind::AtomicRmw
                if self.level == Level::Avx512
                    && self.width > 1
                    && !self.varying.has(operands[1])
                    && short_stride(self.varying, operands[2])
                        .is_some_and(|stride| stride != 1) =>
            {
                let strided = self.strided(b, operands[1], operands[2])?;
                let memory = self.values.get(operands[1]);
                let vector = match op.kind() {
                    Kind::Store => self.vector(b, operands[0]),
                    _ => self.accumulate(b, Kind::AddF, strided.load(b, memory, mask), operands[0]),
                };
                strided.store(b, vector, memory, mask);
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
                        _ => self.load(b, source, self.place(b, source, at, mask), None),
                    };
                    self.store(b, vector, target, self.place(b, target, at, mask), mask);
                    Vec::new()
                });
            }
        }
        None
    }

    pub(super) fn place(&self, b: Builder, buffer: Value, index: Value, mask: Mask) -> Place {
        let lanes = self.values.get(index);
        if !self.varying.has(buffer) {
            return match is_consecutive(self.varying, index) {
                true => Place::Consecutive(self.in_first_lane(b, index)),
                // Scalar code finds such an index quicker than it can take one out of a vector.
                false if mask.is_none() && lanes.ty().is_vector() && self.is_at_hand(index, 6) => {
                    let pass = |lane| b.add(self.start, b.index(lane));
                    Place::Each(
                        (0..self.width).map(|lane| self.in_pass(b, index, pass(lane))).collect(),
                    )
                }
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

    /// Whether `index` comes from the counter and from what all lanes share, by sums, products and
    /// reads of tables that nest no deeper than `depth`.
    fn is_at_hand(&self, index: Value, depth: usize) -> bool {
        let is_at_hand = |value| depth > 0 && self.is_at_hand(value, depth - 1);
        let is_table = |buffer: Value| {
            !buffer.is_inside(self.generic)
                && !buffer
                    .uses()
                    .iter()
                    .any(|at| self.generic.contains(at.op) && written(at.op).is_some())
        };
        match index.def() {
            _ if !self.varying.has(index) => true,
            None => self.inputs.iter().any(|input| input.0 == index),
            Some(op) => match op.kind() {
                Kind::LinalgIndex => true,
                Kind::Load => is_table(op.operand(0)) && is_at_hand(op.operand(1)),
                Kind::AddI | Kind::SubI | Kind::MulI | Kind::IndexCastUi | Kind::ExtUi => {
                    op.operands().into_iter().all(is_at_hand)
                }
                _ => false,
            },
        }
    }

    /// Computes an index that is at hand as a scalar, for the first lane.
    pub(super) fn in_first_lane(&self, b: Builder, index: Value) -> Value {
        self.in_pass(b, index, self.start)
    }

    fn in_pass(&self, b: Builder, index: Value, pass: Value) -> Value {
        let is_built = |value: Value| self.values.has(value) && !self.varying.has(value);
        let ops = slice(&[index], |value| value.is_inside(self.generic) && !is_built(value));
        let mut first = Mapping::default();
        for &(element, window) in &self.inputs {
            if element == index || ops.iter().any(|op| op.operands().contains(&element)) {
                first.set(element, b.load(window, &[pass]));
            }
        }
        for op in ops {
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
            Place::Each(indices) => {
                b.gather_lanes(&Vec::from_iter(indices.iter().map(|&at| b.load(memory, &[at]))))
            }
            Place::Scattered(indices) => b.gather(
                ty,
                memory,
                indices,
                mask.unwrap_or_else(|| b.int(ty.with_element(Scalar::Bool), 1)),
            ),
        }
    }

    /// The lanes' elements, if they are in a shared buffer at a short stride.
    fn strided(&self, b: Builder, buffer: Value, index: Value) -> Option<Strided> {
        let stride = short_stride(self.varying, index).filter(|_| !self.varying.has(buffer))?;
        Some(Strided { first: self.in_first_lane(b, index), stride, width: self.width })
    }

    fn store(&self, b: Builder, vector: Value, buffer: Value, place: Place, mask: Mask) {
        let memory = self.values.get(buffer);
        match (place.clone(), mask) {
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
            _ => {
                self.in_turn(b, mask, |b, lane| {
                    b.store(b.lane(vector, lane), memory, &[place.index(b, lane)])
                });
            }
        }
    }

    fn add(&self, b: Builder, addend: Value, buffer: Value, place: Place, mask: Mask) {
        if let Place::Consecutive(_) = place {
            let sum =
                self.accumulate(b, Kind::AddF, self.load(b, buffer, place.clone(), mask), addend);
            return self.store(b, sum, buffer, place, mask);
        }
        let memory = self.values.get(buffer);
        // Some lane is running, and so has checked the one index.
        if let Place::Scattered(indices) = place
            && !indices.ty().is_vector()
        {
            let all = self.vector(b, addend);
            let nothing = || reductions::identity(b, Kind::AddF, all.ty());
            let running = mask.map_or(all, |mask| b.select(mask, all, nothing()));
            let total = reductions::narrow(b, Kind::AddF, running, 1);
            return b.store(
                b.add(b.load(memory, &[indices]), b.lane(total, 0)),
                memory,
                &[indices],
            );
        }
        // Two lanes may add to one element.
        let addend = self.values.get(addend);
        self.in_turn(b, mask, |b, lane| {
            let index = [place.index(b, lane)];
            b.store(b.add(b.load(memory, &index), b.lane(addend, lane)), memory, &index);
        });
    }

    /// Builds scalar code for each lane that is running, one after the other.
    pub(super) fn in_turn(&self, b: Builder, mask: Mask, build: impl Fn(Builder, usize)) {
        for lane in 0..self.width {
            let inner = if mask.is_some() { b.detached() } else { b };
            build(inner, lane);
            if let Some(mask) = mask {
                b.branch(b.lane(mask, lane), &[inner.yield_(&[])]);
            }
        }
    }
}
