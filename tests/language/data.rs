//! Vectors, sub-slices, arrays of tuples, and writes through references.

#[test]
fn vectors_grow_and_shrink() {
    check_any_length!(
        |v: &[f64]| {
            let mut stack = Vec::new();
            for &x in v {
                stack.push(x);
                if x < 0.0 {
                    stack.push(x * x);
                }
            }
            stack.extend_from_slice(v);
            let mut s = 0.0;
            while let Some(x) = stack.pop() {
                s = 0.5 * s + x.sin();
            }
            s
        },
        |v: &[f64]| {
            let mut path = vec![(0.0, [1.0, 2.0])];
            for (i, x) in v.iter().enumerate() {
                let (t, [a, b]) = path[i];
                path.push((t + x, [b * x, a + t]));
                path[i].1[0] *= x;
            }
            path.iter().map(|(t, p)| t * p[0] + p[1]).sum::<f64>()
        },
        |v: &[f64]| {
            let mut table = vec![vec![0.5; v.len() + 1]; 3];
            for i in 1..3 {
                for j in 0..v.len() {
                    table[i][j + 1] = table[i - 1][j] * v[j] + table[i][j];
                }
            }
            table[2].iter().sum::<f64>()
        },
    );
}

#[test]
fn arrays_are_mapped_and_built() {
    check!(|v: &[f64]| {
        const SCALES: [f64; 2] = [0.5, 2.0];
        let grid: [[f64; 2]; 3] = std::array::from_fn(|i| SCALES.map(|by| (by * v[i]).sin()));
        let (low, high): (Vec<_>, Vec<_>) = grid.iter().map(|&[a, b]| (a, b)).unzip();
        let before = |i: usize| i.checked_sub(1).map_or(1.0, |i| high[i]);
        (0..3).filter_map(|i| (i != 1).then(|| low[i] * before(i))).sum::<f64>()
    });
}

#[test]
fn writes_in_place() {
    check!(
        |v: &[f64]| {
            let mut w = v.to_vec();
            w.swap(0, 2);
            w[1..].reverse();
            let (head, tail) = w.split_at_mut(1);
            head[0] *= tail[1];
            tail[..2].copy_from_slice(&[v[0] * v[1], head[0]]);
            w[3..].fill(v[2].exp());
            for pair in w.chunks_mut(2) {
                pair[0] *= pair[pair.len() - 1];
            }
            w.iter().fold(0.0, |s, x| 0.7 * s + x)
        },
        |v: &[f64]| {
            let (mut a, mut b) = (v.to_vec(), vec![0.0; v.len()]);
            for _ in 0..3 {
                for (i, to) in b.iter_mut().enumerate() {
                    *to = a[i].sin() + a[(i + 1) % a.len()];
                }
                std::mem::swap(&mut a, &mut b);
            }
            a[0] * b[1]
        },
        |v: &[f64]| {
            let mut m = [[v[0], v[1]], [v[2], 1.0]];
            let first = m[0];
            for row in &mut m {
                let [a, b] = row;
                *a *= *b + first[0];
            }
            let mut state = (m[1], 2.0);
            let (pair, scale) = &mut state;
            pair[1] += *scale * m[0][0];
            let side = if v[0] > 0.0 { &v[1..] } else { &first[..] };
            state.0[0] * state.0[1] + side[1]
        },
    );
}

#[test]
fn what_a_loop_computes_is_not_taken_for_its_first_value() {
    check!(|v: &[f64]| {
        let mut a = [[0.0; 2]; 2];
        a[1] = [v[0], v[1]].map(|x| x * x);
        a[1][0] += a[1][1];
        a[1][0] * v[2]
    });
}
