//! What a closure reads from around it.

use dxir::grad;
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::{Arc, LazyLock};
use support::{agree, outcome};

#[test]
fn what_has_only_a_length_is_empty_when_that_is_zero() {
    struct Blank(bool);
    impl Blank {
        fn len(&self) -> usize {
            2
        }
        fn is_empty(&self) -> bool {
            self.0
        }
    }
    let slope = |blank: Blank| dxir::grad!(|x: f64| if blank.is_empty() { -x } else { x })(1.0);
    assert_eq!(slope(Blank(false)), 1.0);
    let panic = support::outcome(|| slope(Blank(true))).unwrap_err();
    assert!(panic.message.contains("`is_empty()` disagrees"), "{panic:?}");
}

#[test]
fn locals_statics_and_paths() {
    static OFFSET: f64 = 3.0;
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| vec![5.0, 7.0]);
    mod other {
        pub static GAIN: f64 = 11.0;
    }
    let (mut changing, boxed, pair) = (1.0, Box::new(13.0), (17.0, (true, "unused")));
    changing += 1.0;
    let (shared, unique) = (&&19.0, &mut 23.0);
    let f = grad!(|x: f64| {
        let (first, (flag, _)) = pair;
        let sum = changing + OFFSET + TABLE[1] + other::GAIN + *boxed + first + *shared + *unique;
        if flag && pair.1.0 { sum * x } else { 0.0 }
    });
    assert_eq!(f(1.0), 95.0);
}

#[test]
fn literals_outside_take_the_type_of_their_use() {
    let (rate, limit, steps) = (0.5, 2.0, 3);
    let f = grad!(|mut x: f32| {
        for _ in 0..steps {
            x *= rate;
        }
        if limit > 1.0 { x } else { -x }
    });
    assert_eq!(f(1.0), 0.125);
}

#[test]
fn fields_of_self() {
    struct Prior {
        scale: (f64, u8),
    }
    struct Model {
        xs: Vec<f64>,
        ys: Arc<[f64]>,
        prior: Prior,
        names: Vec<String>,
    }
    impl Model {
        fn check(&self, w: &[f64]) {
            let (compiled, plain) = both!(|w: &[f64]| {
                let mut loss = self.prior.scale.0 * w[1].powi(self.prior.scale.1 as i32);
                for i in 0..self.xs.len() {
                    loss += (w[0] + w[1] * self.xs[i] - self.ys[i]).powi(2);
                }
                loss / self.names.len() as f64
            });
            agree(compiled(w), plain, w);
        }
    }
    let (xs, ys, prior) = (vec![0.5, 1.5, 2.0], [1.0, 2.0, 4.0].into(), Prior { scale: (0.3, 2) });
    Model { xs, ys, prior, names: vec![String::new(); 2] }.check(&[0.2, 0.9]);
}

#[test]
fn anything_that_borrows_as_a_slice() {
    struct Wrapper(Vec<f32>);
    impl std::ops::Deref for Wrapper {
        type Target = Vec<f32>;
        fn deref(&self) -> &Vec<f32> {
            &self.0
        }
    }
    let (array, boxed, cow) = ([1.0], Box::<[f32]>::from([2.0]), Cow::from(vec![4.0]));
    let (shared, unique, wrapper) = (&&[8.0][..], &mut vec![16.0], Wrapper(vec![32.0]));
    let f = grad!(|x: f32| x * (array[0] + boxed[0] + cow[0] + shared[0] + unique[0] + wrapper[0]));
    assert_eq!(f(1.0), 63.0);
}

#[test]
fn a_move_closure_takes_only_the_fields_that_it_reads() {
    struct Parts {
        read: Vec<f64>,
        other: String,
    }
    let parts = Parts { read: vec![2.0], other: "kept".into() };
    let f = grad!(move |x: f64| x * parts.read[0]);
    assert_eq!((f(1.0), parts.other), (2.0, "kept".into()));
}

#[test]
fn rows_and_annotated_elements() {
    let (rows, pixels, mut start) =
        (vec![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], vec![255u8, 3], [0.0; 3]);
    start[1] = 0.5;
    let (compiled, plain) = both!(|w: &[f64]| {
        let pixels: &[u8] = &pixels;
        let mut sums: [f64; 3] = start;
        for i in 0..rows.len() {
            for j in 0..rows[i].len() {
                sums[j] += w[j] * rows[i][j] * pixels[i] as f64 / 255.0;
            }
        }
        sums[0] * sums[1] * sums[2]
    });
    agree(compiled(&[0.1, 0.2, 0.3]), plain, &[0.1, 0.2, 0.3]);
}

#[test]
fn counts_of_any_width() {
    macro_rules! slopes {
        ($($count:expr),*) => {[$({
            let n = $count;
            grad!(|x: f64| {
                let mut sum = 0.0;
                for i in 0..n {
                    sum += x * (i + 1) as f64 / n as f64;
                }
                sum
            })(1.0)
        }),*]};
    }
    assert_eq!(slopes!(4u8, 4i16, 4u32, 4usize, -4i64), [2.5, 2.5, 2.5, 2.5, 0.0]);
}

#[test]
fn a_count_beyond_i64_asks_for_its_type() {
    let seed = u64::MAX;
    let panic = outcome(|| grad!(|x: f64| x * (seed % 7) as f64)(1.0)).unwrap_err();
    assert!(panic.message.contains("let n: u64 = n;"), "{panic:?}");
    let typed = grad!(|x: f64| {
        let seed: u64 = seed;
        x * (seed % 7) as f64
    });
    assert_eq!(typed(1.0), (seed % 7) as f64);
}

#[test]
fn a_capture_that_is_only_cast_can_be_anything_that_casts() {
    #[derive(Clone, Copy)]
    enum Order {
        Third = 3,
    }
    let (wide, single, order) = (u128::MAX, 0.1f32, Order::Third);
    let f = grad!(|x: f64| x.powi(order as i32) * single as f64 + x * (wide as u8) as f64);
    assert_eq!(f(1.0), 3.0 * single as f64 + 255.0);
}

#[test]
fn plain_calls_run_once_for_each_call_and_in_order() {
    let counter = Cell::new(0.0);
    let next = || counter.replace(counter.get() + 1.0) + 1.0;
    let f = grad!(|x: f64| {
        let first: f64 = next();
        next();
        let mut y = x * (10.0 * first + next());
        for _ in 0..3 {
            y += first * x;
        }
        y
    });
    assert_eq!([f(1.0), f(1.0)], [16.0, 58.0]);
}

#[test]
fn tuples_in_a_slice_need_no_type() {
    let (points, edges) = (vec![(1.0, 2.0), (3.0, 5.0)], vec![(0usize, 1usize, 0.5)]);
    let named = [(String::from("rate"), 4.0)];
    let fit = grad!(|a: f64| points.iter().map(|p| (a * p.0 - p.1).powi(2)).sum::<f64>());
    let graph = grad!(|v: &[f64]| edges.iter().map(|e| v[e.0] * v[e.1] * e.2).sum::<f64>());
    assert_eq!((fit(1.0), graph(&[1.0, 2.0])), (-14.0, vec![1.0, 0.5]));
    assert_eq!(grad!(|x: f64| x * named[0].1)(1.0), 4.0);
}
