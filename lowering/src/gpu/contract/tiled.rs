//! The kernel that gives a block a tile of a matrix product, and each thread 4 × 4 sums in registers.
//!
//! Slabs of both factors pass through shared memory, while the next ones are on their way. A row, a
//! column or a term may stand for several axes, so a convolution needs no copy of its windows.

use super::{AXIS_WORDS, Array, Axes, LHS, RHS, SUM, Shape, has_flag, span};
use crate::gpu::grid::{self, THREADS, ceil_div, is_below, load_wide, shared, when};
use dxir_dialects::{Builder, Kind, Value};
use dxir_runtime::gpu_abi::Product;

const TILE: usize = Product::TILE;
const DEPTH: usize = Product::TILE_DEPTH;

/// The rows and the columns of a thread, and the elements of a slab that it moves.
const OWN: usize = 4;
const SIDE: usize = TILE / OWN;
const _: () = assert!(SIDE * SIDE == THREADS && SIDE == DEPTH);

/// How far apart the terms of a slab are, and the rows of the result. The gaps spread them over the banks.
const SLAB_PITCH: usize = TILE + OWN;
const RESULT_PITCH: usize = TILE + 1;

fn rank(shape: Shape) -> usize {
    shape.ranks[0].min(Product::TILED_RANK)
}

pub(super) fn words(shape: Shape) -> usize {
    Product::WORDS + AXIS_WORDS * (3 * rank(shape) + shape.ranks[1])
}

/// A thread's part in moving one factor.
struct Mover {
    array: usize,
    /// Its term in a slab.
    term: Value,
    /// Where its first element goes in shared memory.
    place: Value,
    /// The start of each of its rows or columns. One beyond the matrix repeats the last.
    lines: Vec<Array>,
}

impl Mover {
    fn fetch(&self, b: Builder, depth: Axes, start: Value, end: Value) -> Vec<Value> {
        let term = b.add(start, self.term);
        let read = |b: Builder| {
            let at = depth.positions(b, term)[self.array];
            self.lines.iter().map(|line| line.get(b, at)).collect()
        };
        b.if_else(is_below(b, term, end), read, |b| vec![b.zero(self.lines[0].element); OWN])
    }
}

pub(super) fn build(b: Builder, [block, thread]: [Value; 2], shape: Shape, words: &[Value]) {
    let head = Product::from_words(words);
    let (lists, depth) = words[Product::WORDS..].split_at(3 * AXIS_WORDS * rank(shape));
    let lists: Vec<_> = lists.chunks(AXIS_WORDS * rank(shape)).map(Axes).collect();
    let (batch, sides, depth) = (lists[0], [lists[1], lists[2]], Axes(depth));
    let sizes = sides.map(|side| side.size(b));
    let [down, across] = sizes.map(|size| ceil_div(b, size, b.index(TILE)));
    let digits = grid::digits(b, block, &[across, down, head.parts[0], batch.size(b)]);
    let corner = [digits[1], digits[0]].map(|tile| b.mul(tile, b.index(TILE)));
    let (part, at) = (digits[2], batch.positions(b, digits[3]));
    let arrays =
        [LHS, RHS, SUM].map(|it| Array::at(b, shape.element, head.arrays[it]).from(b, at[it]));
    let [start, end] = span(b, head, part, depth.size(b));

    let memory = shared(b, shape.element, (2 * DEPTH * SLAB_PITCH).max(TILE * RESULT_PITCH));
    let offset = |b: Builder, value: Value, by: usize| b.add(value, b.index(by));
    let (high, low) = (b.div(thread, b.index(SIDE)), b.and(thread, b.index(SIDE - 1)));
    let movers = [LHS, RHS].map(|array| {
        let is_along = has_flag(b, head, Product::ALONG_DEPTH[array]);
        let (term, first) = (b.select(is_along, low, high), b.select(is_along, high, low));
        let line = |it: usize| {
            let line = offset(b, b.add(corner[array], first), it * SIDE);
            let line = b.apply(Kind::MinUi, &[line, b.sub(sizes[array], b.index(1))]);
            arrays[array].from(b, sides[array].positions(b, line)[array])
        };
        let place =
            offset(b, b.add(b.mul(term, b.index(SLAB_PITCH)), first), array * DEPTH * SLAB_PITCH);
        Mover { array, term, place, lines: (0..OWN).map(line).collect() }
    });
    let fetch = |b: Builder, start: Value| {
        movers.iter().flat_map(|it| it.fetch(b, depth, start, end)).collect::<Vec<_>>()
    };

    let own = [high, low].map(|it| b.mul(it, b.index(OWN)));
    let inits = [fetch(b, start), vec![b.zero(shape.element); OWN * OWN]].concat();
    let state = grid::strided(b, [start, end, b.index(DEPTH)], &inits, |b, start, state| {
        let (fetched, sums) = state.split_at(2 * OWN);
        for (at, &element) in fetched.iter().enumerate() {
            b.store(element, memory, &[offset(b, movers[at / OWN].place, at % OWN * SIDE)]);
        }
        b.barrier();
        let next = fetch(b, offset(b, start, DEPTH));
        let sums = (0..DEPTH).fold(sums.to_vec(), |sums, term| {
            let [lhs, rhs] = [LHS, RHS].map(|array| {
                let vector = load_wide(
                    b,
                    memory,
                    offset(b, own[array], (array * DEPTH + term) * SLAB_PITCH),
                    OWN,
                );
                [0, 1, 2, 3].map(|lane| b.lane(vector, lane))
            });
            (0..OWN * OWN)
                .map(|at| b.apply(Kind::Fma, &[lhs[at / OWN], rhs[at % OWN], sums[at]]))
                .collect()
        });
        b.barrier();
        [next, sums].concat()
    });

    // The sums change threads, so that neighbours write side by side however the result lies.
    let first = b.add(b.mul(own[0], b.index(RESULT_PITCH)), own[1]);
    for (at, &sum) in state[2 * OWN..].iter().enumerate() {
        b.store(sum, memory, &[offset(b, first, at / OWN * RESULT_PITCH + at % OWN)]);
    }
    b.barrier();
    let (is_down, overwrites) =
        (has_flag(b, head, Product::ALONG_ROWS), has_flag(b, head, Product::OVERWRITES));
    let result = arrays[SUM].from(b, b.mul(part, head.spacing));
    grid::strided(b, [thread, b.index(TILE * TILE), b.index(THREADS)], &[], |b, element, _| {
        let (slow, fast) = (b.div(element, b.index(TILE)), b.and(element, b.index(TILE - 1)));
        let local = [b.select(is_down, fast, slow), b.select(is_down, slow, fast)];
        let [row, column] = [0, 1].map(|side| b.add(corner[side], local[side]));
        when(b, b.and(is_below(b, row, sizes[0]), is_below(b, column, sizes[1])), |b| {
            let sum = b.load(memory, &[b.add(b.mul(local[0], b.index(RESULT_PITCH)), local[1])]);
            let at = b.add(sides[0].positions(b, row)[SUM], sides[1].positions(b, column)[SUM]);
            result.add(b, at, sum, overwrites);
        });
        Vec::new()
    });
}
