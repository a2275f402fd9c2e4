//! Iterators.

#[test]
fn adaptors_of_known_length() {
    check_any_length!(
        |v: &[f64]| v.iter().zip(v.iter().rev().skip(1)).map(|(a, b)| a * b.sin()).sum::<f64>(),
        |v: &[f64]| v
            .iter()
            .enumerate()
            .step_by(2)
            .take(3)
            .rev()
            .fold(1.0, |s, (i, x)| s * x + i as f64),
        |v: &[f64]| v.windows(2).map(|w| w[1] - w[0]).product::<f64>(),
        |v: &[f64]| {
            let whole = v.chunks_exact(2).map(|c| c[0] * c[1]);
            let all: Vec<f64> = v.chunks(3).map(|c| c.iter().product()).collect();
            whole.zip(1..).map(|(x, k)| x * k as f64).chain(all).fold(0.1, |s, x| s * 0.5 + x)
        },
    );
}

#[test]
fn adaptors_of_unknown_length() {
    check_any_length!(
        |v: &[f64]| {
            let positive = || v.iter().copied().filter(|&x| x > 0.0);
            let kept: Vec<_> = positive().enumerate().skip(1).step_by(2).collect();
            let paired: f64 = positive().rev().take(3).zip(v).map(|(a, b)| a * b).sum();
            let mirrored: f64 = v.iter().skip(2).zip(positive()).map(|(a, b)| a / b).sum();
            kept.iter().map(|&(i, x)| x.powi(i as i32)).sum::<f64>() + paired + mirrored
        },
        |v: &[f64]| {
            let pairs = (0..v.len()).flat_map(|i| (0..i).map(move |j| v[i] * v[j]));
            let roots = v.iter().filter_map(|&x| if x > 0.0 { Some(x.sqrt()) } else { None });
            pairs.take_while(|x| *x < 1.5).sum::<f64>() + roots.reduce(f64::max).unwrap_or(0.0)
        },
        |v: &[f64]| {
            let sums = v.iter().skip_while(|x| **x > 0.0).scan(0.0, |s, x| {
                *s += x * x;
                Some(*s)
            });
            let at = v.iter().position(|&x| x > 1.0).map_or(0.0, |i| v[i]);
            let is_mixed = v.iter().any(|&x| x < 0.0) && !v.iter().all(|&x| x < 0.0);
            sums.last().unwrap_or(1.0) * if is_mixed { at } else { 2.0 }
        },
    );
}

#[test]
fn captures_are_iterated() {
    let (xs, ys) = (vec![0.5, -1.0, 2.0], [1.0, 0.0, 3.0]);
    check!(|w: &[f64]| {
        let mut loss = 0.0;
        for (x, y) in xs.iter().zip(&ys) {
            loss += (w[0] + w[1] * x - y).powi(2);
        }
        loss
    });
}

#[test]
fn a_chain_becomes_the_loop_of_its_indexed_spelling() {
    let loops = |source: &str| source.matches("for ").count();
    let chained = dxir::source!(grad!(|v: &[f64]| v.iter().map(|x| x.sin()).sum::<f64>()));
    let indexed = dxir::source!(grad!(|v: &[f64]| {
        let mut sum = 0.0;
        for i in 0..v.len() {
            sum += v[i].sin();
        }
        sum
    }));
    assert_eq!(loops(chained), loops(indexed));
    assert!(chained.lines().count() <= indexed.lines().count(), "{chained}{indexed}");
}

#[test]
fn a_clone_of_an_iterator_has_its_own_state() {
    check!(
        |v: &[f64]| {
            let sums = v.iter().scan(0.0, |sum, x| {
                *sum += x;
                Some(*sum)
            });
            sums.clone().sum::<f64>() * sums.sum::<f64>()
        },
        |v: &[f64]| {
            let rest = v.iter().skip_while(|x| **x < 1.0);
            rest.clone().sum::<f64>() * rest.sum::<f64>()
        },
    );
}
