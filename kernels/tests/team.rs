//! Parallel regions, from every kind of thread.

use dxir_kernels::{parallel, threads};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Barrier, mpsc};
use std::{thread, time::Duration};

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn each_task_runs_once() {
    for tasks in (0..40).cycle().take(2000) {
        let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
        parallel(tasks, &|task| parallel(3, &|_| _ = runs[task].fetch_add(1, Relaxed)));
        assert!(runs.iter().all(|runs| runs.load(Relaxed) == 3));
    }
}

#[test]
fn from_many_threads_at_once() {
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(each_task_runs_once)));
}

#[test]
fn from_inside_a_pool() {
    for size in [1, 2, 5] {
        let pool = pool(size);
        assert_eq!(pool.install(threads), size);
        pool.install(each_task_runs_once);
        pool.scope(|scope| (0..6).for_each(|_| scope.spawn(|_| each_task_runs_once())));
    }
}

#[test]
fn a_helper_takes_part_and_its_panic_reaches_the_caller() {
    pool(2).install(|| {
        let both = Barrier::new(2);
        let region = || {
            parallel(2, &|task| {
                both.wait();
                assert!(task == 0, "from the helper");
            })
        };
        let panic = std::panic::catch_unwind(region).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"from the helper"));
        each_task_runs_once();
    });
}

#[test]
fn endless_regions_leave_the_pool_to_its_other_work() {
    let (pool, is_done) = (pool(3), AtomicBool::new(false));
    let (finished, other_work) = mpsc::channel();
    pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            while !is_done.load(Relaxed) {
                parallel(3, &|_| {});
            }
        });
        thread::scope(|threads| {
            threads.spawn(|| {
                for _ in 0..10 {
                    pool.join(thread::yield_now, || thread::sleep(Duration::from_millis(1)));
                }
                finished.send(()).unwrap();
            });
            // The wait only turns a hang into a failure.
            let is_served = other_work.recv_timeout(Duration::from_secs(60)).is_ok();
            is_done.store(true, Relaxed);
            assert!(is_served);
        });
    });
}
