//! The numbers that stored code has built into it. The runtime may add to them, and never change one.

use dxir_runtime::gpu_abi::{Product, Service, THREADS};
use dxir_runtime::tasks::{MAX_TASKS, TASK_WORK};
use dxir_runtime::{Frame, Level, Output};

#[test]
fn the_frame_keeps_its_layout() {
    let data = [Frame::DETAILS, Frame::LEVEL, Output::<f64>::RESERVE];
    let memory = [Frame::ALLOCATE, Frame::RELEASE, Frame::GROW];
    let services = [Frame::CALL_BACK, Frame::SPLIT, Frame::KERNEL];
    assert_eq!([data, memory, services], [[0, 16, 0], [24, 32, 40], [48, 56, 64]]);
    assert_eq!([Level::Baseline, Level::Avx2, Level::Avx512].map(|it| it as u32), [0, 1, 2]);
    assert_eq!((MAX_TASKS, TASK_WORK), (64, 1 << 18));
}

#[test]
fn routines_keep_their_numbers() {
    use dxir::kernels::Routine::*;
    let routines = [
        Cholesky,
        LogDeterminant,
        Solve,
        SolveTransposed,
        SolveLower,
        SolveLowerTransposed,
        SolveUpper,
        SolveUpperTransposed,
    ];
    assert_eq!(routines.map(|it| it as u32), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn the_services_of_the_gpu_keep_their_numbers() {
    use Service::*;
    let all = [Input, Update, Output, Allocate, Release, Launch, Upload, Download, Gemm, Contract];
    assert!((0..).zip(all).all(|(number, it)| Service::numbered(number) == Some(it)));
    let flags = [Product::OVERWRITES, Product::GATHERS, Product::MENDS, Product::ALONG_ROWS];
    assert_eq!((flags, Product::ALONG_DEPTH), ([1, 2, 4, 32], [8, 16]));
    let sizes = [THREADS, Product::TILE, Product::TILE_DEPTH, Product::TILED_RANK, Product::WORDS];
    assert_eq!(sizes, [256, 64, 16, 3, 10]);
}
