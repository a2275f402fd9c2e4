//! Call sites whose entries have format 3, whose code may update a slice in place. Neither their tokens nor
//! their entries may ever change.

use dxir::compile;

#[test]
fn slices_are_updated_in_place() {
    let step = compile!(|y: &mut [f64], decayed: &mut Vec<f32>, x: &[f64]| {
        assert!(x.len() == y.len());
        y.iter_mut().zip(x).for_each(|(y, x)| *y -= 0.5 * x);
        decayed.iter_mut().for_each(|it| *it *= 0.25);
    });
    let (mut y, mut decayed) = ([1.0, 2.0, 3.0], vec![1.0, 2.0]);
    step(&mut y, &mut decayed, &[2.0, 1.0, -4.0]);
    assert_eq!((y, decayed), ([0.0, 1.5, 5.0], vec![0.25, 0.5]));
}

#[test]
fn or_copied_back_if_a_check_comes_later() {
    let gather = compile!(|y: &mut [f64], x: &[f64], at: &[usize]| {
        y.iter_mut().zip(at).for_each(|(y, &at)| *y = x[at]);
    });
    let mut y = [0.0; 3];
    gather(&mut y, &[4.0, 5.0], &[1, 0]);
    assert_eq!(y, [5.0, 4.0, 0.0]);
}
