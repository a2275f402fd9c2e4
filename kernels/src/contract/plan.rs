//! Chooses how to run a contraction, by an estimate of its cycles.
//!
//! An axis that the sum shares with one factor goes into the rows or the columns of a matrix product, and
//! one that it lacks into the depth. The others are loops around the product. Vectors go along the columns,
//! and either factor may be the one that has them.
//!
//! A plan fixes the order of every sum. It depends on the axes and the vectors, but not on the threads.

use super::blocks::ROWS;
use super::copy::Grain;
use super::nest::{Axis, LHS, Nest, RHS, SUM};

/// A job of fewer cycles than this gains nothing from a second thread.
pub(super) const PARALLEL: f64 = 32768.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// One multiplication at a time.
    Scalars,
    /// Each element of the sum alone, with vectors along the depth.
    Dots,
    /// Vectors along an axis on which all three arrays have neighbours.
    Lanes,
    /// Tiles of a matrix product, with the grains of the right factor and of the sum.
    Tiles { rhs: Grain, sum: Grain },
    /// The product of `faer`, on one axis of each kind.
    Library,
    /// No product: the right factor, whose columns are neighbours and whose rows lie `pitch` apart, is copied
    /// to the sum, which has this grain.
    Copy { pitch: usize, sum: Grain },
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
    /// A number of rows, such that no two of those groups write one element.
    pub rows_apart: Option<usize>,
    /// Whether no element is written twice.
    pub is_apart: bool,
    /// Into how many parts the depth is cut, for threads that have too few rows and columns to share.
    pub parts: usize,
    pub cycles: f64,
}

impl Plan {
    pub fn best(nest: &Nest, lanes: usize) -> Self {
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
                        rows_apart: is_apart.then_some(2),
                        ..best
                    };
                    if !is_apart && plan.columns.stride(SUM) != Some(1) {
                        // Rows that are copied out together should not add to the same memory.
                        plan.rows = rows.reversed();
                    } else if !is_apart && rows.first().is_some_and(separates) {
                        plan.rows_apart = Some(rows.size() / rows[0].extent);
                        // A load waits long for a store that it overlaps in part.
                        if rows[rows.len() - 1].strides[SUM] % lanes as isize != 0 {
                            plan.rows =
                                rows[..1].iter().chain(rows[1..].iter().rev()).copied().collect();
                        }
                    }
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
            _ if outer.last().is_some_and(|axis| axis.strides == [1; 3] && axis.extent > 2) => {
                let run = outer[outer.len() - 1].extent;
                (Method::Lanes, (6.0 + 2.0 * steps) * run.div_ceil(lanes) as f64 / run as f64)
            }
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
            rows_apart: None,
            is_apart,
            parts: 1,
            cycles: each * outer.size() as f64,
        }
    }

    /// The plan that copies matrices of the right factor, whose rows and columns are dense, to the sum.
    pub fn copy(outer: Nest, rows: Nest, columns: Nest, lanes: usize) -> Self {
        let (sum, cycles) = Grain::of(&rows, &columns, SUM, lanes);
        let is_apart = outer.iter().all(|axis| axis.strides[SUM] != 0);
        Self {
            method: Method::Copy { pitch: columns.size(), sum },
            rows,
            columns,
            cycles: cycles * outer.size() as f64,
            ..Self::by_element(outer, &Nest::default(), is_apart, lanes)
        }
    }

    /// Makes this a plan of tiles, on its nests as they are.
    pub fn tile(&mut self, lanes: usize) {
        let (rhs, packing) = Grain::of(&self.depth, &self.columns, RHS, lanes);
        let (sum, unpacking) = Grain::of(&self.rows, &self.columns, SUM, lanes);
        let whole = Grain::Along(self.columns.size());
        let (rows, depth) = (self.rows.size() as f64, self.depth.size() as f64);
        let vectors = self.columns.size().div_ceil(lanes) as f64;
        // Two multiplications start in each cycle, and take four.
        let step = (rows * vectors / 2.0).max(rows * 0.6).max(4.0 * (vectors / 4.0).ceil());
        let product = depth * step + rows * (vectors + 1.0) + 60.0 * (vectors / 4.0).ceil();
        let copies = packing * self.rows.size().div_ceil(ROWS) as f64
            + if sum == whole { 0.0 } else { unpacking };
        self.method = Method::Tiles { rhs, sum };
        self.cycles = 100.0 + self.outer.size() as f64 * (product + copies);
    }

    /// The cycles, and more for a large job that threads could not share.
    pub fn cost(&self) -> f64 {
        let is_shared = self.is_apart
            || self.rows_apart.is_some()
            || self.is_outer_apart && !self.outer.is_empty();
        self.cycles * if is_shared || self.cycles < PARALLEL { 1.0 } else { 1.5 }
    }
}
