//! Mutable references that methods give, and the order of the two sides of `+=`.

#[test]
fn elements_that_may_be_missing() {
    check_any_length!(|v: &[f64]| {
        let mut w = v.to_vec();
        for i in 0..4 {
            if let Some(x) = w.get_mut(2 * i) {
                *x *= *x + i as f64;
            }
        }
        if let Some(first) = w.first_mut() {
            *first = first.sin();
        }
        w.push(0.5);
        *w.last_mut().unwrap() += w[0];
        w.iter().zip(1..).map(|(x, k)| x * k as f64).sum::<f64>()
            / (0..w.len()).step_by(2).len() as f64
    });
}

#[test]
fn adaptors_after_iter_mut() {
    check_any_length!(|v: &[f64]| {
        let mut w = v.to_vec();
        w.iter_mut().take_while(|x| **x < 2.0).for_each(|x| *x *= *x);
        w.iter_mut().skip_while(|x| **x < 1.0).for_each(|x| *x += 0.5);
        w.iter_mut().rev().filter(|x| **x < 1.0).zip(v).for_each(|(x, y)| *x *= y);
        w.chunks_mut(2).flatten().enumerate().step_by(2).for_each(|(i, x)| *x += i as f64);
        w.iter().map(|x| x.sin()).sum::<f64>()
    });
}

#[test]
fn a_reference_on_the_right_is_taken_after_the_left() {
    check!(|v: &[f64]| {
        let (mut w, mut i) = ([v[0], v[1], v[2]], 0);
        w[i] *= &{
            i += 1;
            v[2]
        };
        w[i] *= {
            i += 1;
            v[0] + 1.0
        };
        w[0] + 2.0 * w[1] + 3.0 * w[2]
    });
}
