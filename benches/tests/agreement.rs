//! Every benchmark's gradient is that of its hand-written code, and the check would notice if not.

use dxir_benches::programs::{self, logistic};
use dxir_benches::{Images, Outcome};

#[test]
fn programs_agree_with_their_hand_written_gradients() {
    // The regression reads the data set, which tests do without.
    for program in programs::all().filter(|program| program.name != "logistic") {
        for &size in program.sizes {
            let result = (program.run)(size, &mut |case| case.check());
            result.unwrap_or_else(|error| panic!("{}: {error}", program.label(size)));
        }
    }
}

#[test]
fn the_regression_agrees_on_random_images() {
    let mut random = fastrand::Rng::with_seed(0);
    for (count, width) in [(1, 1), (3, 7), (37, 101), (64, 784)] {
        let images = Images {
            pixels: (0..count * width).map(|_| random.u8(..)).collect(),
            labels: (0..count).map(|_| if random.bool() { 1 } else { -1 }).collect(),
        };
        for run in [logistic::in_f32, logistic::in_f64] {
            let result = run(&images, &mut |case| case.check());
            result.unwrap_or_else(|error| panic!("{count} images of {width}: {error}"));
        }
    }
}

#[test]
fn the_check_refuses_wrong_results() {
    let outcome = |value, gradient: &[f64]| Outcome { value, gradient: gradient.into() };
    let right = outcome(1.0, &[1e-20, 2e-20]);
    let passes = |found: Outcome| found.check("a test", &right, 1e-10).is_ok();
    assert!(passes(outcome(1.0 + 1e-12, &[1e-20, 2e-20])));
    assert!(!passes(outcome(1.0 + 1e-8, &[1e-20, 2e-20])));
    assert!(!passes(outcome(1.0, &[0.0, 0.0])));
    assert!(!passes(outcome(1.0, &[1e-20, f64::NAN])));
    assert!(!passes(outcome(1.0, &[1e-20])));
}
