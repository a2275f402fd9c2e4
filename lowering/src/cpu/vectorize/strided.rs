//! Elements a short, constant way apart, moved by whole vectors and shuffles.

use super::lanes::Mask;
use dxir_dialects::{Builder, Scalar, Value};

/// The element of each lane in a shared buffer.
#[derive(Clone, Copy)]
pub(super) struct Strided {
    /// The first lane's index.
    pub first: Value,
    pub stride: i64,
    pub width: usize,
}

impl Strided {
    /// How far apart the two outermost elements are.
    fn span(self) -> usize {
        (self.width - 1) * self.stride.unsigned_abs() as usize
    }

    /// How far a lane's element is past the lowest.
    fn offset(self, lane: usize) -> usize {
        let distance = lane * self.stride.unsigned_abs() as usize;
        if self.stride < 0 { self.span() - distance } else { distance }
    }

    /// The vectors that hold the elements, each by its offset and its index. They hold nothing past
    /// the outermost ones.
    fn parts(self, b: Builder) -> impl Iterator<Item = (usize, Value)> {
        let lowest = b.sub(self.first, b.index(if self.stride < 0 { self.span() } else { 0 }));
        let starts = (0..=self.span()).step_by(self.width);
        let starts = starts.map(move |start| start.min(self.span() + 1 - self.width));
        starts.map(move |start| (start, b.add(lowest, b.index(start))))
    }

    /// The part at `start` of the memory that would hold `lanes`, with zeros between them.
    fn spread(self, b: Builder, lanes: Value, start: usize) -> Value {
        let source = |at| (0..self.width).find(|&lane| self.offset(lane) == start + at);
        let sources = (0..self.width).map(|at| source(at).unwrap_or(self.width + at));
        b.shuffle(lanes, b.zero(lanes.ty()), sources)
    }

    pub fn load(self, b: Builder, buffer: Value, mask: Mask) -> Value {
        let ty = buffer.ty().element().vector(self.width);
        self.parts(b).fold(b.zero(ty), |done, (start, at)| {
            let source = |lane| match self.offset(lane).checked_sub(start) {
                Some(within) if within < self.width => self.width + within,
                _ => lane,
            };
            let part = b.load_lanes(ty, buffer, at, mask.map(|mask| self.spread(b, mask, start)));
            b.shuffle(done, part, (0..self.width).map(source))
        })
    }

    /// Touches nothing between the elements, which may be another thread's.
    pub fn store(self, b: Builder, vector: Value, buffer: Value, mask: Mask) {
        let mask = mask.unwrap_or_else(|| b.int(vector.ty().with_element(Scalar::Bool), 1));
        for (start, at) in self.parts(b) {
            b.store_lanes(
                self.spread(b, vector, start),
                buffer,
                at,
                Some(self.spread(b, mask, start)),
            );
        }
    }
}
