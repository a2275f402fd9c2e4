//! The launcher alone. Host code and a kernel that are written by hand stand in for the compiler's.

use dxir::__private::gpu::{Bound, Program, Value, assemble, call, columns, columns_mut};
use dxir::gpu::{self, Device, Error};
use dxir::ndarray::Array2;
use dxir_mock_cuda::{Counts, counts, install};
use dxir_runtime::gpu_abi::Service::{self, *};
use dxir_runtime::{Failure, Frame};
use support::panic_of;

type List = Device<Vec<u64>>;

/// A program of its own, and so graphs of its own.
fn program(fail: fn(Failure) -> !) -> Program {
    install();
    Program::new(include_str!("gather.ptx"), &["gather"], fail, true)
}

fn out_of_bounds(Failure { site, details: [length, index] }: Failure) -> ! {
    panic!("check {site}: {index} of {length}")
}

fn ask(frame: *mut Frame, service: Service, words: &[u64]) -> [u64; 2] {
    type CallBack = extern "C-unwind" fn(*mut Frame, u32, *mut u64, usize);
    let mut words = [words, &[0; 2][words.len().min(2)..]].concat();
    // SAFETY: the frame has this function at that offset.
    let call_back = unsafe { *frame.byte_add(Frame::CALL_BACK).cast::<CallBack>() };
    call_back(frame, service as u32, words.as_mut_ptr(), words.len());
    [words[0], words[1]]
}

/// `sums[i] += (scale + 1) * values[indices[i]]`, in two launches. `then` ends the host code.
fn gather_then(
    program: &Program,
    sums: &mut List,
    [values, indices]: [&List; 2],
    scale: u64,
    then: impl Fn(*mut Frame, u64) -> u32,
) {
    let bound = &mut [
        Bound::Mut(columns_mut(sums)),
        Bound::Ref(columns(values)),
        Bound::Ref(columns(indices)),
    ];
    call(program, bound, |frame| {
        let [sums, _] = ask(frame, Update, &[0, 1, 8]);
        let [[values, length], [indices, count]] =
            [1, 2].map(|at| ask(frame, Input, &[at, 1, 1, 8]));
        for scale in [scale, 1] {
            ask(
                frame,
                Launch,
                &[0, count.div_ceil(32), 32, sums, values, length, indices, count, scale],
            );
        }
        then(frame, sums)
    });
}

fn gather(program: &Program, sums: &mut List, inputs: [&List; 2], scale: u64) {
    gather_then(program, sums, inputs, scale, |_, _| 0);
}

fn lists<const N: usize>(lists: [&[u64]; N]) -> [List; N] {
    lists.map(|list| Device::new(list).unwrap())
}

#[test]
fn a_graph_follows_scalars_batches_and_sizes() {
    let program = program(out_of_bounds);
    let table: Vec<u64> = (0..500).map(|at| at * at).collect();
    let [mut sums, values, mut first, second] = lists([&[0; 200], &table, &[], &[7; 200]]);
    let mut expected = vec![0; 200];
    for step in 0..60 {
        let mut indices: Vec<_> = (0..200 - step / 20 * 70).map(|at| (at + step) % 500).collect();
        first.set(&indices).unwrap();
        let (batch, scale) = (if step % 3 == 0 { &second } else { &first }, step % 13);
        gather(&program, &mut sums, [&values, batch], scale);
        if step % 3 == 0 {
            indices = vec![7; 200];
        }
        expected.iter_mut().zip(indices).for_each(|(sum, at)| *sum += (scale + 1) * at * at);
    }
    assert_eq!(sums.to_host().unwrap(), expected);
    assert!(counts().is_none_or(|counts| counts.launches == 2 && counts.updates > 0));
}

/// Steps with scratch memory, an upload and a new result each.
pub fn warm_steps() {
    let program = program(out_of_bounds);
    let [values] = lists([&[10, 20, 30]]);
    let step = || {
        let mut result = Value::default();
        call(&program, &mut [Bound::Ref(columns(&values)), Bound::New(&mut result, 1)], |frame| {
            let [values, length] = ask(frame, Input, &[0, 1, 1, 8]);
            let [sum, _] = ask(frame, Output, &[1, 0, 1, 8, 1]);
            ask(frame, Upload, &[sum, [5u64].as_ptr() as u64, 8]);
            for index in [2u64, 0] {
                let [scratch, _] = ask(frame, Allocate, &[8]);
                ask(frame, Upload, &[scratch, &raw const index as u64, 8]);
                ask(frame, Launch, &[0, 1, 32, sum, values, length, scratch, 1, 1]);
                ask(frame, Release, &[scratch]);
            }
            0
        });
        // SAFETY: it is one column of one word.
        unsafe { assemble::<u64>(result) }
    };
    let mut last = step();
    (0..9).for_each(|_| last = step());
    counts();
    (0..100).for_each(|_| last = step());
    assert_eq!(counts(), Some(Counts { replays: 100, ..Counts::default() }));
    assert_eq!(last.to_host(), Ok(45));
}

/// It is submitted in pieces, and the blocks that its uploads go through are reused.
#[test]
fn a_long_loop_on_the_host() {
    let program = program(out_of_bounds);
    let [mut sums, values, indices] = lists([&[0], &[0], &[0]]);
    gather_then(&program, &mut sums, [&values, &indices], 0, |frame, sums| {
        let ([indices, _], [value, _]) =
            (ask(frame, Input, &[2, 1, 1, 8]), ask(frame, Allocate, &[8]));
        for pass in 1..=5000u64 {
            ask(frame, Upload, &[value, &raw const pass as u64, 8]);
            ask(frame, Launch, &[0, 1, 32, sums, value, 1, indices, 1, pass]);
        }
        0
    });
    assert_eq!(sums.to_host(), Ok(vec![(1..=5000).map(|pass| pass * pass).sum()]));
}

#[test]
fn a_failure_stops_what_follows_and_spoils_it() {
    let (first, second) = (program(out_of_bounds), program(|_| panic!("the second program")));
    let [mut early, mut sums, mut later, values, good, bad] =
        lists([&[0], &[0], &[0], &[3, 4], &[0], &[9]]);
    gather(&second, &mut early, [&values, &good], 0);
    gpu::synchronize().unwrap();
    gather(&first, &mut sums, [&values, &bad], 0);
    gather(&second, &mut later, [&sums, &bad], 0);
    assert_eq!(panic_of(|| later.to_host()), "check 0: 9 of 2");
    assert_eq!(panic_of(|| sums.try_clone().unwrap().to_host()), "check 0: 9 of 2");
    assert_eq!(panic_of(|| gather(&second, &mut early, [&sums, &good], 0)), "check 0: 9 of 2");
    // All else goes on.
    sums.set(&vec![1]).unwrap();
    gather(&first, &mut sums, [&early, &good], 0);
    assert_eq!(sums.to_host(), Ok(vec![4]));
}

#[test]
fn a_failure_outlives_its_values() {
    let program = program(out_of_bounds);
    let [mut sums, values] = lists([&[0], &[1]]);
    gather(&program, &mut sums, [&values, &values], 0);
    drop(sums);
    assert_eq!(panic_of(gpu::synchronize), "check 0: 1 of 1");
    assert_eq!(gpu::synchronize(), Ok(()));
}

#[test]
fn a_failure_goes_with_a_value_to_another_thread_and_no_further() {
    let program = program(out_of_bounds);
    let [mut sums, mut other, values, good] = lists([&[0], &[0], &[1], &[0]]);
    std::thread::scope(|scope| {
        _ = scope.spawn(|| gather(&program, &mut sums, [&values, &values], 0))
    });
    gather(&program, &mut other, [&values, &good], 0);
    assert_eq!(other.to_host(), Ok(vec![1]));
    assert_eq!(panic_of(|| gather(&program, &mut other, [&sums, &good], 0)), "check 0: 1 of 1");
}

#[test]
fn a_check_on_the_host_spoils_only_what_has_run() {
    let program = program(out_of_bounds);
    let [mut sums, values, indices] = lists([&[5], &[1], &[0]]);
    assert_eq!(
        panic_of(|| gather_then(&program, &mut sums, [&values, &indices], 0, |_, _| 4)),
        "check 3: 0 of 0"
    );
    assert_eq!(sums.to_host(), Ok(vec![5]));
    let fail_if_six = |frame: *mut Frame, sums| {
        let mut sum = 0u64;
        ask(frame, Download, &[&raw mut sum as u64, sums, 8]);
        u32::from(sum == 6)
    };
    panic_of(|| gather_then(&program, &mut sums, [&values, &indices], 0, fail_if_six));
    assert_eq!(sums.to_host(), Err(Error::Spoiled));
}

#[test]
fn running_out_of_memory_is_a_panic_that_leaves_the_values() {
    let program = program(out_of_bounds);
    let [mut sums, values, indices] = lists([&[5], &[1], &[0]]);
    let greedy = |frame: *mut Frame, _| ask(frame, Allocate, &[1 << 50])[0] as u32;
    let message = panic_of(|| gather_then(&program, &mut sums, [&values, &indices], 0, greedy));
    assert!(
        message.starts_with("the GPU is out of memory: 1125899906842624 more bytes"),
        "{message}"
    );
    assert_eq!(sums.to_host(), Ok(vec![5]));
}

#[test]
fn threads_share_a_program_and_a_value() {
    let program = program(out_of_bounds);
    let [values] = lists([&[1, 2, 3, 4]]);
    let work = |own: u64| {
        let [mut sums, indices] = lists([&[0; 300], &[own; 300]]);
        (0..50).for_each(|scale| gather(&program, &mut sums, [&values, &indices], scale % 2));
        assert_eq!(sums.to_host(), Ok(vec![75 * (own + 1); 300]));
    };
    std::thread::scope(|scope| (0..4).for_each(|own| _ = scope.spawn(move || work(own))));
}

/// `C += A·B` three times, with each matrix by rows or by columns, if cuBLAS takes it.
pub fn multiply(by_columns: [bool; 3]) -> Option<[Array2<f32>; 2]> {
    let (program, [m, n, k]) = (program(out_of_bounds), [130, 150, 220]);
    let shapes = [(m, k), (k, n), (m, n)];
    let [a, b, c] =
        shapes.map(|shape| Array2::from_shape_fn(shape, |(i, j)| ((3 * i + j * j) % 7) as f32));
    let stored = |at: usize, matrix: Array2<f32>| {
        if by_columns[at] { matrix.reversed_axes() } else { matrix }
    };
    let expected = 3.0 * a.dot(&b) + &c;
    let mut device = Device::new(&(stored(0, a), stored(1, b), stored(2, c))).unwrap();
    let mut taken = 0;
    for _ in 0..3 {
        call(&program, &mut [Bound::Mut(columns_mut(&mut device))], |frame| {
            let mut words = [4, 0, 1, m, n, k].map(|word| word as u64).to_vec();
            for (at, (rows, columns)) in shapes.into_iter().enumerate() {
                words.extend([ask(frame, Update, &[0, 4 * at as u64 + 1, 4])[0], 0]);
                words.extend(if by_columns[at] { [1, rows as u64] } else { [columns as u64, 1] });
            }
            taken = ask(frame, Gemm, &words)[0];
            0
        });
    }
    (taken == 1).then(|| [stored(2, device.to_host().unwrap().2), expected])
}

#[test]
fn cublas_takes_every_layout() {
    for layout in 0..8 {
        match multiply([1, 2, 4].map(|bit| layout & bit != 0)) {
            Some([found, expected]) => assert_eq!(found, expected),
            None => assert!(!install(), "the mock has cuBLAS"),
        }
    }
}
