//! One gradient with many callers at once. Each must get the bits that a lone caller gets.

use dxir::linalg::solve;
use dxir::{differentiable, value_and_grad};
use ndarray::Array2;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, LazyLock};
use support::{close, outcome};

const CASES: usize = 12;

/// The bits of a value and its gradient, or the message of a panic.
type Outcome = Result<Vec<u64>, String>;

thread_local! {
    /// How many calls are under way on this thread.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Gives 1. On a worker it first runs other jobs, as any wait inside rayon may.
#[differentiable(foreign)]
fn pause(step: usize) -> f64 {
    while step == 50 && rayon_core::yield_now() == Some(rayon_core::Yield::Executed) {}
    1.0
}

/// A contraction, a factorisation and a loop that are each large enough for threads, then a taped
/// loop.
#[differentiable]
fn loss(w: &Array2<f64>, picks: &[usize], steps: usize) -> f64 {
    let product = w.dot(&w.t()) + Array2::<f64>::eye(w.nrows());
    let row = solve(&product, w).row(0).to_vec();
    let mut y = picks.iter().map(|&at| row[at].exp()).sum::<f64>() / 1e5;
    for step in 0..steps {
        y = y * pause(step) + 1e-3 * (y * row[step % row.len()]).sin();
    }
    y
}

/// Cases differ in all their sizes. Every fourth has an index out of range in a late task.
fn inputs(case: usize) -> (Array2<f64>, Vec<usize>, usize) {
    let order = [130, 5, 41][case % 3] + case;
    let w = Array2::from_shape_fn((order, order), |(i, j)| ((i * j + i + case) as f64).sin() / 9.0);
    let mut picks = Vec::from_iter((0..50_000 + 999 * case).map(|at| at % order));
    if case % 4 == 3 {
        picks[49_000] = 1000 + case;
    }
    (w, picks, 100 + 300 * case)
}

fn call(case: usize) -> Outcome {
    static GRADIENT: LazyLock<Box<Gradient>> =
        LazyLock::new(|| Box::new(value_and_grad!(loss, wrt = [w])));
    type Gradient = dyn Fn(&Array2<f64>, &[usize], usize) -> (f64, Array2<f64>) + Send + Sync;

    let (w, picks, steps) = inputs(case);
    DEPTH.set(DEPTH.get() + 1);
    let result = outcome(|| GRADIENT(&w, &picks, steps));
    DEPTH.set(DEPTH.get() - 1);
    let (value, gradient) = result.map_err(|panic| panic.message)?;
    Ok([value].iter().chain(&gradient).map(|it| it.to_bits()).collect())
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

static ALONE: LazyLock<Vec<Outcome>> =
    LazyLock::new(|| pool(1).install(|| (0..CASES).map(call).collect()));

fn check(case: usize) {
    assert!(call(case % CASES) == ALONE[case % CASES], "case {case} differs from its lone call");
}

/// Splits as a parallel iterator does.
fn for_each(range: Range<usize>, work: &(impl Fn(usize) + Sync)) {
    let middle = range.start.midpoint(range.end);
    if range.len() == 1 {
        return work(middle);
    }
    rayon_core::join(|| for_each(range.start..middle, work), || for_each(middle..range.end, work));
}

#[test]
fn a_lone_caller_is_right() {
    let (w, picks, steps) = inputs(1);
    let found = ALONE[1].as_ref().unwrap();
    close(f64::from_bits(found[0]), loss(&w, &picks, steps), 1e-10);
    let moved = |step: f64| loss(&(&w + step), &picks, steps);
    let slope: f64 = found[1..].iter().map(|&bits| f64::from_bits(bits)).sum();
    close(slope, (moved(1e-5) - moved(-1e-5)) / 2e-5, 1e-5);
    assert_eq!(ALONE[3], Err("index out of bounds: the len is 133 but the index is 1003".into()));
}

#[test]
fn from_many_threads_at_once() {
    let start = &Barrier::new(8);
    LazyLock::force(&ALONE);
    std::thread::scope(|scope| {
        for first in 0..8 {
            scope.spawn(move || {
                start.wait();
                (first..first + CASES / 2).for_each(check);
            });
        }
    });
}

#[test]
fn from_inside_rayon_and_inside_each_other() {
    LazyLock::force(&ALONE);
    let nested = AtomicUsize::new(0);
    for threads in [1, 2, 5] {
        let row = |row| {
            for_each(row * 4..row * 4 + 4, &|case| {
                nested.fetch_add(DEPTH.get(), Relaxed);
                check(case);
            })
        };
        pool(threads).install(|| for_each(0..CASES / 2, &row));
    }
    assert!(nested.into_inner() > 0, "no call began while another waited on its thread");
}
