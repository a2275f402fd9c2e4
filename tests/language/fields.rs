//! Small programs from several fields, as their authors would write them.

use dxir::differentiable;

#[differentiable]
mod grid {
    use std::ops::{Index, IndexMut};

    #[derive(Clone)]
    pub struct Grid {
        pub width: usize,
        pub cells: Vec<f64>,
    }

    impl Index<(usize, usize)> for Grid {
        type Output = f64;

        fn index(&self, (row, column): (usize, usize)) -> &Self::Output {
            &self.cells[row * self.width + column]
        }
    }

    impl IndexMut<(usize, usize)> for Grid {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
            &mut self.cells[row * self.width + column]
        }
    }
}

#[test]
fn gaussian_elimination() {
    use grid::Grid;
    check!(|v: &[f64]| {
        let n = v.len();
        let mut a = Grid { width: n, cells: vec![0.0; n * n] };
        for i in 0..n {
            for j in 0..n {
                a[(i, j)] = (v[i] * (j + 1) as f64).sin();
            }
        }
        let mut log_det = 0.0;
        for k in 0..n {
            let pivot =
                (k..n).max_by(|&i, &j| a[(i, k)].abs().total_cmp(&a[(j, k)].abs())).unwrap();
            for j in 0..n {
                a.cells.swap(k * n + j, pivot * n + j);
            }
            for i in k + 1..n {
                let factor = a[(i, k)] / a[(k, k)];
                for j in k..n {
                    a[(i, j)] -= factor * a[(k, j)];
                }
            }
            log_det += a[(k, k)].abs().ln();
        }
        log_det + a[(0, 0)]
    });
}

#[differentiable]
mod space {
    use std::ops::{Add, Mul, Sub};

    #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
    pub struct Vec2 {
        pub x: f64,
        pub y: f64,
    }

    impl Add for Vec2 {
        type Output = Vec2;

        fn add(self, other: Vec2) -> Vec2 {
            Vec2 { x: self.x + other.x, y: self.y + other.y }
        }
    }

    impl<'a> Add<&'a Vec2> for &'a Vec2 {
        type Output = Vec2;

        fn add(self, other: &Vec2) -> Vec2 {
            *self + *other
        }
    }

    impl Sub for Vec2 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self { x: self.x - other.x, y: self.y - other.y }
        }
    }

    impl Sub for &Vec2 {
        type Output = Vec2;

        fn sub(self, other: Self) -> Vec2 {
            Vec2 { x: self.x - other.x, y: self.y - other.y }
        }
    }

    impl Mul<f64> for Vec2 {
        type Output = Vec2;

        fn mul(self, k: f64) -> Vec2 {
            Vec2 { x: self.x * k, y: self.y * k }
        }
    }

    impl std::iter::Sum for Vec2 {
        fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
            items.fold(Self::default(), |sum, item| sum + item)
        }
    }

    impl<'a> std::iter::Sum<&'a Vec2> for Vec2 {
        fn sum<I: Iterator<Item = &'a Self>>(items: I) -> Self {
            items.copied().sum()
        }
    }

    impl From<[f64; 2]> for Vec2 {
        fn from([x, y]: [f64; 2]) -> Self {
            Self { x, y }
        }
    }

    pub fn mean(items: impl Iterator<Item = f64>) -> f64 {
        let (sum, count) = items.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        sum / count
    }

    impl Vec2 {
        pub fn norm(&self) -> f64 {
            self.x.hypot(self.y)
        }
    }

    #[derive(Clone, Copy)]
    pub struct Cost(pub f64);

    impl PartialEq for Cost {
        fn eq(&self, other: &Self) -> bool {
            (self.0 - other.0).abs() < 0.5
        }
    }

    impl PartialOrd for Cost {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            other.0.abs().partial_cmp(&self.0.abs())
        }
    }

    pub fn lerp<T>(a: T, b: T, t: f64) -> T
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        a + (b - a) * t
    }

    pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
        if a >= b { a } else { b }
    }
}

#[test]
fn a_path_in_the_plane() {
    use space::{Cost, Vec2, larger, lerp};
    check!(|v: &[f64]| {
        let points: Vec<Vec2> = v.windows(2).map(|w| Vec2 { x: w[0], y: w[1] }).collect();
        let length: f64 = points.windows(2).map(|w| (&w[1] - &w[0]).norm()).sum();
        let middle = lerp(&points[0] + &points[1], larger(points[0], points[1]), 0.25);
        let (a, b) = (Cost(v[0]), Cost(v[1]));
        let cheaper = if a != b { larger(a, b).0 } else { 0.0 };
        length + middle.norm() * lerp(v[0], v[2], v[1]) + cheaper
    });
}

#[test]
fn the_spread_of_a_swarm() {
    use space::{Vec2, mean};
    check!(|v: &[f64]| {
        let mut swarm: Vec<Vec2> = v.chunks_exact(2).map(|c| Vec2::from([c[0], c[1]])).collect();
        swarm.insert(0, Vec2 { y: v[2], ..Default::default() });
        swarm.retain(|bird| bird.norm() < 2.2);
        let centre = swarm.iter().sum::<Vec2>() * (1.0 / swarm.len() as f64);
        mean(swarm.iter().map(|&bird| (bird - centre).norm()))
    });
}

#[test]
fn a_filter_over_an_interpolated_signal() {
    let knots = vec![-3.0, -1.0, 0.0, 0.5, 1.0, 4.0];
    check!(|v: &[f64]| {
        let (mut delay, mut energy) = (vec![0.0; 3], 0.0);
        for x in std::iter::once(0.25).chain(v.iter().copied()) {
            let k = knots.partition_point(|&knot| knot <= x);
            delay.rotate_right(1);
            delay[0] = (x - knots[k - 1]) / (knots[k] - knots[k - 1]);
            let taps = v.iter().copied().take(2).chain(std::iter::repeat(0.5).take(1));
            energy += std::iter::zip(taps, &delay).map(|(a, b)| a * b).sum::<f64>().powi(2);
        }
        let mut all = [std::mem::take(&mut delay), v.to_vec()].concat();
        all.rotate_left(2);
        let last = all.iter().rposition(|x| *x < 0.0).unwrap_or_default();
        energy + all.remove(last) * all[1] + delay.len() as f64
    });
}

#[test]
fn the_spectrum_of_a_window() {
    check!(|v: &[f64]| {
        use std::cmp::Ordering;
        use std::f64::consts::TAU;
        let power = |k: usize| {
            let wave = |(t, x): (usize, &f64)| x * (TAU * (k * t) as f64 / 9.0).cos();
            v.iter().enumerate().map(wave).sum::<f64>().powi(2)
        };
        (1..4).map(power).max_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Less)).unwrap()
    });
}

fn discount(year: usize) -> f64 {
    0.97f64.powi(year as i32)
}

#[test]
fn expected_shortfall() {
    let (returns, cap) = (vec![0.03, -0.08, 0.01, -0.02, 0.12, -0.05, 0.04, 0.07], Some(0.3));
    let floor: Option<f64> = None;
    check!(|w: &[f64]| {
        assert!(!returns.is_empty(), "no scenarios for {} assets", w.len());
        let mut losses = Vec::new();
        for s in 0..5 {
            let gain: f64 = w.iter().zip(returns.iter().skip(s)).map(|(w, r)| w * r).sum();
            losses.push((-gain).min(cap.unwrap_or(f64::INFINITY)));
        }
        losses.sort_by(|a, b| b.total_cmp(a));
        let mut shortfall = losses[..2].iter().sum::<f64>() / 2.0;
        for year in 1..4 {
            shortfall += shortfall * discount(year);
        }
        if floor.is_some() { 0.0 } else { shortfall }
    });
}

#[test]
fn a_message_shows_its_sizes() {
    let f = dxir::grad!(|v: &[f64], n: usize| {
        assert!(n < v.len(), "item {n} of {}", v.len());
        v[n]
    });
    assert_eq!(support::panic_of(|| f(&[1.0], 4)), "item 4 of 1");
}
