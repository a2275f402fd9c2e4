//! Long loops in bounded memory. One test, since it measures the whole process.

use dxir::grad;
use support::close;

/// The most memory that this process has held, in megabytes.
fn peak() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024e-6
}

#[test]
fn long_loops_do_not_keep_every_pass() {
    // A thread's scratch memory ends with it.
    for case in [coarsened, of_unknown_length, with_an_array, with_a_probe, with_a_search] {
        std::thread::spawn(case).join().unwrap();
    }
    assert!(peak() < 50.0, "the process held {} MB", peak());
    growing();
    assert!(peak() < 600.0, "the process held {} MB", peak());
}

/// y' = -k·sin y has tan(y/2) = tan(½)·exp(-kt), so at t = 1 the slope of y by k is -sin y.
fn bent_slope(k: f64) -> f64 {
    -(2.0 * (0.5_f64.tan() * (-k).exp()).atan()).sin()
}

fn coarsened() {
    let n: usize = 100_000_000;
    let linear = grad!(|k: f64| {
        let mut y: f64 = 1.0;
        for _ in 0..n {
            y -= k * y / n as f64;
        }
        y
    });
    close(linear(2.0), -0.135_335_283_236_613, 1e-8);

    let bent = grad!(|k: f64| (0..n).fold(1.0, |y: f64, _| y - k * y.sin() / n as f64));
    close(bent(2.0), bent_slope(2.0), 1e-7);
}

/// Without coarsening, such a loop has a return sweep.
fn of_unknown_length() {
    let n: usize = 10_000_000;
    let slope = grad!(
        |k: f64| {
            let (mut y, mut time): (f64, f64) = (1.0, 0.0);
            while time < 1.0 {
                y -= k * y.sin() / n as f64;
                time += 1.0 / n as f64;
            }
            y
        },
        coarsen = false
    );
    close(slope(2.0), bent_slope(2.0), 1e-6);
}

/// Each of the array's elements decays by (1 - k/n)ⁿ.
fn with_an_array() {
    let n: usize = 100_000;
    let slope = grad!(|k: f64| {
        let mut state = vec![1.0; 100];
        for _ in 0..n {
            state.iter_mut().for_each(|y| *y -= k * *y / n as f64);
        }
        state.iter().sum::<f64>()
    });
    close(slope(2.0), -100.0 * (1.0 - 2.0 / n as f64).powi(n as i32 - 1), 1e-9);
}

/// The passes go over all of the array, but the slope needs one element of each.
fn with_a_probe() {
    let n = std::hint::black_box(8_000_usize);
    let slope = grad!(|x: f64| {
        let (mut y, mut sum) = (vec![x; n], 0.0);
        for t in 0..n {
            sum += y[t] * y[t];
            let changes: Vec<f64> = (0..n).map(|i| y[n - 1 - i] - y[i] + x).collect();
            y.iter_mut().zip(changes).for_each(|(y, change)| *y += change);
        }
        sum
    });
    close(slope(0.5), (n * (n + 1) * (2 * n + 1) / 6) as f64, 1e-12);
}

/// A search that stops at once does not go over the array.
fn with_a_search() {
    let (n, terms) = std::hint::black_box((8_000_usize, 2_usize));
    let slope = grad!(|x: f64| {
        let (mut y, mut sum) = (vec![x; n], 0.0);
        for t in terms..n {
            let first = y.iter().position(|y| *y > 0.0).unwrap_or(0);
            sum += (0..terms).map(|k| y[first + k] * y[t]).sum::<f64>();
            y[t] = sum;
        }
        sum
    });
    close(slope(0.5), (terms * (n - terms)) as f64, 1e-12);
}

/// An array that grows is saved a few times, not once for each megabyte of tape. With y = k·√(i + 1)
/// in pass i, the sum of squares is k²·n(n + 1)/2.
fn growing() {
    let n: usize = 4_000_000;
    let slope = grad!(
        |k: f64| {
            let (mut path, mut y) = (Vec::new(), k);
            while path.len() < n {
                path.push(y);
                y = y.hypot(k);
            }
            path.iter().map(|y| y * y).sum::<f64>()
        },
        coarsen = false
    );
    close(slope(2.0), 2.0 * (n * (n + 1)) as f64, 1e-9);
}
