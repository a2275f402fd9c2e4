//! Each method, through the common checker.

use crate::checker::SHAPES;
use ndarray::{
    Array, Array1, Array2, ArrayView1, Axis, NewAxis, Zip, array, concatenate, s, stack,
};

#[test]
fn elementwise() {
    check!(|a, b|
        chain: -(&a * &b + 2.0).mapv(f64::tanh) / (3.0 - &b) - a.map(|x| x * x),
        floats: (a.abs() + 1.0).ln().sqrt().powi(3) + b.exp().pow2() + a.clamp(-0.3, 0.4),
        turned: &a.t() * &b.t().to_owned().mapv_into(f64::sin),
        counted: {
            let mut count = 0.0;
            a.as_standard_layout().mapv(|x| {
                count += 1.0;
                x * count
            })
        },
        zipped: Zip::from(&a).and(b).map_collect(|&x, y| x.max(*y)),
    );
}

#[test]
fn broadcasting() {
    let others = [(3, 5), (1, 5), (3, 1), (1, 1), (0, 5), (2, 5)];
    check!(others.into_iter().flat_map(|other| [[(3, 5), other], [other, (1, 5)], [other, (3, 1)]]), |a, b|
        both: (&a * &b).sin() + a,
        row: &a.sum_axis(Axis(0)) * &b,
    );
    check!(others.map(|other| [(3, 5), other]), |a, b|
        assigned: {
            let mut c = a.to_owned();
            c *= &b;
            c.scaled_add(0.5, &b);
            c -= 1.0;
            c
        },
        view: b.broadcast((2, 3, 5)).unwrap().slice(s![.., 1.., ..;-2]).to_owned(),
        outer: &a.row(0).insert_axis(Axis(1)) * &b.column(0),
    );
}

#[test]
fn reductions() {
    check!(|a, b|
        whole: (&a - &b).mapv(|x| x * x).sum() + a.t().product() + b.mean().unwrap_or(0.0),
        greatest: a.fold(-2.0, |top, &x| x.max(top)),
        down: (&a * &b).sum_axis(Axis(0)) + a.t().product_axis(Axis(1)),
        across: (&a * &b).sum_axis(Axis(1)) + a.fold_axis(Axis(1), 0.5, |s, x| 0.5 * s + x.sin()),
        lanes: a.map_axis(Axis(0), |lane| lane.dot(&lane)),
    );
    check!(|a, b|
        centred: &a - &b.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1)),
        spread: a.var_axis(Axis(0), 0.5) + b.std(0.5),
    );
}

#[test]
fn products() {
    let shapes =
        SHAPES.into_iter().flat_map(|(m, k)| [[(m, k), (k, 3)], [(m, k), (k, 1)], [(m, k); 2]]);
    check!(shapes, |a, b|
        matrices: a.dot(&b),
        turned: b.t().dot(&a.t().slice(s![..;-1, ..;2])),
        right: a.dot(&b.column(0)),
        left: b.column(0).dot(&a.t()),
        vectors: a.sum_axis(Axis(0)).dot(&b.column(0)),
    );
}

#[test]
fn slices() {
    check!(|a, b|
        inner: a.slice(s![1.., ..-1]).to_owned(),
        stepped: b.slice(s![..;-1, 1..;2]).slice(s![..;-2, ..=-1;-3]).to_owned(),
        computed: {
            let (n, step) = (a.ncols(), 2 - a.nrows() as isize * 2 + 1);
            a.slice(s![-1, NewAxis, n / 3..n;step]).to_owned()
        },
        lines: a.row(0).sum() * &b.index_axis(Axis(1), a.ncols() - 1),
        diagonals: &a.diag() * &b.slice(s![..;-1, ..]).diag(),
    );
}

#[test]
fn shapes() {
    check!(|a, b|
        flat: a.t().to_shape(a.len()).unwrap().to_owned() * b.flatten(),
        cube: stack![Axis(1), a, b.mapv(f64::exp)].permuted_axes([2, 0, 1]).reversed_axes(),
        joined: concatenate(Axis(1), &[a.view(), b.slice(s![..;-1, ..;2])]).unwrap(),
        folded: concatenate![Axis(0), a, b].to_shape((2, a.len())).unwrap().into_owned(),
        sizes: (a.dim().0 + 10 * a.shape()[1] + 100 * b.t().len_of(Axis(0)) + a.ndim()) as f64,
    );
    check!(|a, b| chosen: a.select(Axis(1), &[2, 0, 2]).dot(&b.select(Axis(0), &[1, 1, 0])));
}

#[test]
fn constructors() {
    check!(|a, b|
        filled: Array2::from_elem(a.raw_dim(), b.sum()) + Array::<f64, _>::ones(a.dim()),
        indexed: Array2::from_shape_fn(a.dim(), |(i, j)| a[[i, j]] * b[(i, j / 2)]),
        listed: array![[a.sum(), 1.0], [2.0, b.sum()]] * Array2::<f64>::eye(2),
        collected: {
            let all: Array1<f64> = a.iter().zip(&b).map(|(x, y)| x * y).collect();
            let again = all.to_vec();
            Array2::from_diag(&(Array1::from_vec(again.clone()) + ArrayView1::from(&again)))
        },
    );
}

#[test]
fn iterators() {
    check!(|a, b|
        rows:
            a.rows().into_iter().zip(b.outer_iter()).map(|(x, y)| x.dot(&y).sin()).sum::<f64>(),
        columns: a.columns().into_iter().map(|it| it.sum().exp()).collect::<Array1<_>>(),
        ordered: a.t().iter().enumerate().map(|(at, x)| at as f64 * x).sum::<f64>(),
        indexed: {
            let mut sum = 0.0;
            for ((i, j), x) in b.t().indexed_iter() {
                if i + j > 4 && i > j {
                    break;
                }
                sum += x * a[[j, i]];
            }
            sum
        },
    );
}

#[test]
fn writes() {
    check!(|a, b|
        entries: {
            let mut c = b.t().to_owned();
            for i in 1..c.nrows() {
                for j in 0..c.ncols() {
                    c[[i, j]] *= c[[i - 1, j]] + a[[j, i]];
                }
            }
            c
        },
        views: {
            let mut c = Array2::zeros(a.raw_dim());
            c.slice_mut(s![..;-1, ..]).assign(&a);
            c.slice_mut(s![.., ..;2]).zip_mut_with(&b.slice(s![.., ..;2]), |x, y| *x *= y);
            for mut row in c.rows_mut() {
                let norm = 1.0 + row.dot(&row);
                row /= norm;
            }
            c.diag_mut().fill(b.sum());
            c.iter_mut().for_each(|x| *x = x.sin());
            Zip::from(c.columns_mut()).and(b.columns()).for_each(|mut x, y| x += &y);
            c
        },
    );
}
