//! Loops, exits, patterns and panics.

use support::outcome;

#[test]
fn loops_that_stop() {
    check_any_length!(
        |v: &[f64]| {
            let (mut i, mut s) = (0, 1.0);
            while i < v.len() && v[i] < 2.0 {
                s = s * v[i] + 0.5;
                i += 1;
            }
            let mut y = 0.3 + s * s;
            loop {
                y *= 1.5;
                if y > 20.0 {
                    break y.sqrt();
                }
            }
        },
        |v: &[f64]| {
            let mut s = 0.0;
            'rows: for i in 0..v.len() {
                for j in 0..v.len() {
                    if j > i {
                        continue 'rows;
                    } else if v[j] < 0.0 {
                        continue;
                    }
                    if s > 4.0 {
                        break 'rows;
                    }
                    s += v[i] * v[j];
                    if s < -0.5 && i == 0 {
                        return s * s;
                    }
                }
            }
            'done: {
                if s < 0.0 {
                    break 'done s.sin();
                }
                s * 2.0
            }
        },
    );
}

#[test]
fn patterns() {
    check_any_length!(
        |v: &[f64]| match v {
            [] => 1.0,
            [x] => x * x,
            [x, y] if x < y => x * y,
            [first, middle @ .., last] => first * last + middle.iter().map(|x| x * x).sum::<f64>(),
        },
        |v: &[f64]| {
            let mut s = 0.0;
            for (i, &x) in v.iter().enumerate() {
                s += match (i % 5, x > 0.0) {
                    (0 | 1, true) => x * x,
                    (k @ 2..=3, _) => x * k as f64,
                    (_, false) => x.exp(),
                    _ => continue,
                };
            }
            let [a, _, rest @ ..] = v else { return s };
            if let Some(b) = rest.last()
                && *b > 0.0
                && matches!(rest.len(), 3..9)
            {
                s * a * b
            } else {
                s - a
            }
        },
        |mut v: &[f64]| {
            let mut s = 0.5;
            while let [x, rest @ ..] = v {
                (s, v) = (s * x + x, rest);
            }
            s
        },
    );
}

#[test]
fn options_and_results() {
    check_any_length!(
        |v: &[f64]| {
            let root = |x: f64| if x > 0.0 { Some(x.sqrt()) } else { None };
            let pair = |i: usize| Some(root(*v.get(i)?)? * v.first()?);
            let mut best: Option<(usize, f64)> = None;
            for i in 0..8 {
                if let Some(x) = pair(i) {
                    best = best.filter(|b| b.1 > x).or(Some((i, x)));
                }
            }
            best.map_or(0.0, |(i, x)| x * i as f64)
        },
        |v: &[f64]| {
            let checked = |x: f64| if x < 2.0 { Ok(x * x) } else { Err(x) };
            let total = || -> Result<f64, f64> {
                let mut s = 0.0;
                for &x in v {
                    s += checked(x)?;
                }
                Ok(s)
            };
            let named: Result<f64, String> = v.last().copied().ok_or(format!("{} items", v.len()));
            total().unwrap_or_else(|x| x.ln()) + named.unwrap_or(0.0)
        },
    );
}

#[test]
fn panics_are_those_of_plain_rust() {
    let (compiled, plain) = both!(|v: &[f64], k: usize| {
        assert!(k != 1, "one");
        assert_ne!(k, 2);
        match k {
            3 => unreachable!(),
            4 => v[k..][0],
            5 => v[1..k][0],
            6 => *v.get(k).expect("six"),
            7 => *v.get(k).unwrap(),
            8 => v.windows(k - 8).count() as f64,
            _ => v[0],
        }
    });
    for k in 0..9 {
        let found = outcome(|| compiled(&[1.0, 2.0], k).0).map_err(|panic| panic.message);
        assert_eq!(found, outcome(|| plain(&[1.0, 2.0], k)).map_err(|panic| panic.message));
    }
}

#[test]
#[allow(non_snake_case)]
fn a_pattern_shadows_a_variable_in_capitals_but_no_constant() {
    check_any_length!(|v: &[f64]| {
        const ONE: usize = 1;
        let T = 0.5;
        match (v.len(), v.last()) {
            (ONE, _) => T,
            (_, Some(T)) => T * T,
            _ => -T,
        }
    });
}
