//! Chooses how to run a contraction, by an estimate of its cycles.
//!
//! An axis that the sum shares with one factor goes into the rows or the columns of a matrix product, and
//! one that it lacks into the depth. The others are loops around the product. Vectors go along the columns,
//! and either factor may be the one that has them.
//!
//! A plan fixes the order of every sum. It depends on the axes and the vectors, but not on the threads.

use super::copy::Grain;
use super::nest::{Axis, LHS, MAX_AXES, Nest, RHS, SUM};

/// A job of fewer cycles than this gains nothing from a second thread.
pub(super) const PARALLEL: f64 = 32768.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// One multiplication at a time.
    Scalars,
    /// Each element of the sum alone, with vectors along the depth.
    Dots,
    /// Tiles of a matrix product, with the grains of the right factor and of the sum.
    Tiles { rhs: Grain, sum: Grain },
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub method: Method,
    /// Whether the factors have changed places, in the strides of these nests.
    pub is_swapped: bool,
    pub outer: Nest,
    pub rows: Nest,
    pub columns: Nest,
    pub depth: Nest,
    /// The stride of the right factor along the depth, if it has just one.
    pub rhs_stride: Option<isize>,
    /// Whether no two of the outer passes write one element.
    pub is_outer_apart: bool,
    /// Whether no element is written twice.
    pub is_apart: bool,
    /// Into how many parts the depth is cut, for threads that have too few rows and columns to share.
    /// With several, the strides of the sum are those of a dense part.
    pub parts: usize,
    pub cycles: f64,
}

/// The plan for some axes, and what else follows from them alone.
pub(super) struct Entry {
    axes: [Axis; MAX_AXES],
    count: usize,
    lanes: usize,
    /// The lowest and the highest offset in each array.
    pub reach: [[isize; 2]; 3],
    pub plan: Plan,
    /// If the depth has parts: the axes that add them up, as the right factor of a 1.
    pub total: Nest,
}

/// The latest plans of a thread. A program repeats its shapes, and planning takes longer than a small product.
#[derive(Default)]
pub(super) struct Plans {
    hashes: Vec<usize>,
    entries: Vec<Entry>,
    oldest: usize,
}

impl Plans {
    const ROOM: usize = 64;

    /// The entry for axes of which none is empty, on vectors of `lanes`.
    pub fn get(&mut self, axes: &[Axis], lanes: usize) -> &Entry {
        let hash = axes.iter().fold(lanes, |hash, Axis { extent, strides: [lhs, rhs, sum] }| {
            let strides = (lhs ^ rhs.rotate_left(11) ^ sum.rotate_left(22)).cast_unsigned();
            (hash ^ strides).wrapping_mul(0x9e37_79b1).wrapping_add(*extent)
        });
        let is_it = |entry: &Entry| entry.lanes == lanes && entry.axes[..entry.count] == *axes;
        let mut known = self.hashes.iter().zip(&self.entries);
        let at = known.position(|(&other, entry)| other == hash && is_it(entry));
        let at = at.unwrap_or_else(|| self.insert(hash, Entry::new(axes, lanes)));
        &self.entries[at]
    }

    #[cold]
    fn insert(&mut self, hash: usize, entry: Entry) -> usize {
        let at = self.oldest;
        self.oldest = (at + 1) % Self::ROOM;
        if at < self.entries.len() {
            (self.hashes[at], self.entries[at]) = (hash, entry);
        } else {
            self.hashes.reserve_exact(Self::ROOM - at);
            self.entries.reserve_exact(Self::ROOM - at);
            self.hashes.push(hash);
            self.entries.push(entry);
        }
        at
    }
}

impl Entry {
    #[cold]
    fn new(axes: &[Axis], lanes: usize) -> Self {
        let nest: Nest = axes.iter().copied().collect();
        let mut plan = Plan::best(&nest, lanes);
        let total = plan.cut_depth(lanes);
        Self {
            axes: std::array::from_fn(|at| axes.get(at).copied().unwrap_or_default()),
            count: axes.len(),
            lanes,
            reach: [LHS, RHS, SUM].map(|array| nest.reach(array)),
            plan,
            total,
        }
    }
}

impl Plan {
    fn best(nest: &Nest, lanes: usize) -> Self {
        let having = |keeps: fn([isize; 3]) -> bool| -> Nest {
            nest.iter().copied().filter(|axis| keeps(axis.strides)).collect()
        };
        let written = having(|strides| strides[SUM] != 0).sorted(SUM).merged(&[LHS, RHS, SUM]);
        let depth = having(|strides| strides[SUM] == 0);
        let separating = written.separating(SUM);
        let is_apart = separating == written.len();
        let mut best = Self::by_element(written, &depth, is_apart, lanes);

        for is_swapped in [false, true] {
            let turned = |&axis: &Axis| match (is_swapped, axis.strides) {
                (true, [lhs, rhs, sum]) => Axis { strides: [rhs, lhs, sum], ..axis },
                _ => axis,
            };
            let depth = depth.iter().map(turned).collect::<Nest>().sorted(RHS).merged(&[LHS, RHS]);
            let [mut batch, mut rows, mut columns] = [Nest::default(); 3];
            for axis in written.iter().map(turned) {
                match axis.strides {
                    [0, _, _] => columns.push(axis),
                    [_, 0, _] => rows.push(axis),
                    _ => batch.push(axis),
                }
            }
            if !is_apart {
                // Rows that follow each other should not add to the same memory.
                rows = rows.iter().rev().copied().collect();
            }
            let least_apart = written[..separating].last().map(|it| it.strides[SUM].unsigned_abs());
            let separates = |axis: &Axis| {
                least_apart.is_some_and(|least| axis.strides[SUM].unsigned_abs() >= least)
            };
            for &order in &[SUM, RHS][..columns.len().min(2)] {
                let columns = columns.sorted(order).merged(&[RHS, SUM]);
                for looped in 0..columns.len() {
                    let outer: Nest = batch.iter().chain(&columns[..looped]).copied().collect();
                    let mut plan = Self {
                        is_swapped,
                        is_outer_apart: outer.iter().all(separates),
                        outer: outer.sorted(SUM),
                        rows,
                        columns: columns[looped..].iter().copied().collect(),
                        depth,
                        rhs_stride: depth.stride(RHS),
                        ..best
                    };
                    plan.tile(lanes);
                    if plan.cost() < best.cost() {
                        best = plan;
                    }
                }
            }
        }
        best
    }

    /// The plan that takes one element of the sum after the other.
    fn by_element(outer: Nest, depth: &Nest, is_apart: bool, lanes: usize) -> Self {
        let depth = depth.sorted(RHS).merged(&[LHS, RHS]);
        let steps = depth.size() as f64;
        let (method, each) = match depth.last() {
            Some(&Axis { extent, strides: [1, 1, _] }) if extent > 2 => (
                Method::Dots,
                10.0 + steps / extent as f64 * (extent.div_ceil(lanes) as f64 * 1.5 + 4.0),
            ),
            _ => (Method::Scalars, 6.0 + 2.0 * steps),
        };
        Self {
            method,
            is_swapped: false,
            outer,
            rows: Nest::default(),
            columns: Nest::default(),
            depth,
            rhs_stride: None,
            is_outer_apart: is_apart,
            is_apart,
            parts: 1,
            cycles: each * outer.size() as f64,
        }
    }

    /// Makes this a plan of tiles, on its nests as they are.
    fn tile(&mut self, lanes: usize) {
        let (rhs, packing) = Grain::of(&self.depth, &self.columns, RHS, lanes);
        let (sum, unpacking) = Grain::of(&self.rows, &self.columns, SUM, lanes);
        let whole = Grain::Along(self.columns.size());
        let (rows, depth) = (self.rows.size() as f64, self.depth.size() as f64);
        let vectors = self.columns.size().div_ceil(lanes) as f64;
        // Two multiplications start in each cycle, and take four.
        let step = (rows * vectors / 2.0).max(rows * 0.6).max(4.0 * (vectors / 4.0).ceil());
        let product = depth * step + rows * (vectors + 1.0) + 60.0 * (vectors / 4.0).ceil();
        let copies = packing + if sum == whole { 0.0 } else { unpacking };
        self.method = Method::Tiles { rhs, sum };
        self.cycles = 100.0 + self.outer.size() as f64 * (product + copies);
    }

    /// The cycles, and more for a large job that threads could not share.
    fn cost(&self) -> f64 {
        let is_shared = self.is_apart || self.is_outer_apart && !self.outer.is_empty();
        self.cycles * if is_shared || self.cycles < PARALLEL { 1.0 } else { 1.5 }
    }

    /// Cuts a long depth into parts if the sum is small, and gives the axes that add up their sums.
    fn cut_depth(&mut self, lanes: usize) -> Nest {
        const MOST: usize = 16;
        const SHORTEST: usize = 1024;
        const LARGEST_SUM: usize = 1 << 15;
        let size = self.rows.size().saturating_mul(self.columns.size());
        let parts =
            MOST.min(self.depth.size() / SHORTEST).min((2.0 * self.cycles / PARALLEL) as usize);
        let is_small = size <= LARGEST_SUM && self.outer.is_empty();
        if parts < 2 || !is_small || !matches!(self.method, Method::Tiles { .. }) {
            return Nest::default();
        }
        self.parts = 1 << parts.ilog2();
        let (mut total, mut dense) = (Nest::default(), 1);
        for side in [&mut self.columns, &mut self.rows] {
            let mut densely = |axis: &Axis| {
                let ([lhs, rhs, sum], stride) = (axis.strides, dense);
                dense *= axis.extent as isize;
                total.push(Axis { strides: [0, stride, sum], ..*axis });
                Axis { strides: [lhs, rhs, stride], ..*axis }
            };
            let backwards: Nest = side.iter().rev().map(&mut densely).collect();
            *side = backwards.iter().rev().copied().collect();
        }
        total.push(Axis { extent: self.parts, strides: [0, dense, 0] });
        self.is_apart = true;
        self.tile(lanes);
        total
    }
}
