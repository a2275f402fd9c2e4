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

#[test]
fn a_search_gives_a_place() {
    check!(
        |v: &[f64]| {
            let mut w = v.to_vec();
            if let Some((i, x)) = w.iter_mut().enumerate().find(|(_, x)| **x > 2.0) {
                *x *= v[0] + i as f64;
            }
            *w.iter_mut().nth(2).unwrap() += v[1];
            *w.iter_mut().rev().next().unwrap() *= v[2];
            w.iter().product::<f64>()
        },
        |v: &[f64]| {
            let mut groups: Vec<(usize, Vec<f64>)> = Vec::new();
            for (i, &x) in v.iter().enumerate() {
                match groups.iter_mut().find(|group| group.0 == i % 3) {
                    Some(group) => group.1.push(x),
                    None => groups.push((i % 3, vec![x])),
                }
            }
            groups.iter().map(|group| group.1.iter().product::<f64>()).sum::<f64>()
        },
    );
}

#[test]
fn a_branch_or_a_loop_chooses_a_place_in_one_array() {
    check!(|v: &[f64]| {
        let mut w = v.to_vec();
        *(if v[0] > 1.0 { &mut w[1] } else { &mut w[2] }) *= v[1];
        let mut rest = if v[1] > 1.0 { &mut w[..2] } else { &mut w[1..] };
        while rest.len() > 1 {
            rest[1] *= rest[0];
            rest = &mut rest[1..];
        }
        w.iter().sum::<f64>()
    });
}

#[test]
fn elements_move_between_vectors() {
    check!(|v: &[f64]| {
        let (mut w, mut more) = (v.to_vec(), vec![v[0]; 2]);
        w.append(&mut more);
        let (last, count) = (std::cmp::min(5, v.len() - 1), std::cmp::max(more.len(), 1));
        let pair = v.first().zip(v.get(5).or_else(|| v.get(last))).ok_or_else(|| 1u8);
        w.swap_remove(count) * w[1] * w[2] + pair.map_or(0.0, |(a, b)| a * b)
    });
}
