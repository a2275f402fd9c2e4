//! HMC: the log posterior of a logistic regression, which each leapfrog step differentiates.

use crate::{Measure, Result, data};

macro_rules! hmc {
    ($run:ident, $at:ident, $features:literal) => {
        pub(super) fn $run(records: usize, measure: Measure) -> Result {
            let xs = data::uniform(1, records * $features, 2.0);
            let ys = data::uniform(2, records, 1.0).into_iter().map(|y| f64::from(y > 0.0));
            $at(&data::uniform(0, $features, 1.0), xs.as_chunks().0, &Vec::from_iter(ys), measure)
        }

        #[doc = concat!("Measures the posterior at `beta`, for rows of ", $features, ".")]
        pub fn $at(beta: &[f64], xs: &[[f64; $features]], ys: &[f64], measure: Measure) -> Result {
            let case = on_and_off!(
                slice_calls,
                beta,
                move |beta: &[f64]| {
                    let xs: &[[f64; $features]] = xs;
                    let mut likelihood = 0.0;
                    for (x, y) in xs.iter().zip(ys) {
                        let z: f64 = (0..$features).map(|j| x[j] * beta[j]).sum();
                        likelihood += (y - 1.0) * z - (1.0 + (-z).exp()).ln();
                    }
                    likelihood - beta.iter().map(|b| b * b).sum::<f64>() / 2000.0
                },
                |beta, slopes| by_hand(beta, xs, ys, slopes),
            );
            measure(case.with(xs.as_flattened()).with(ys))
        }
    };
}

hmc!(run_1, at_1, 1);
hmc!(run_2, at_2, 2);
hmc!(run_3, at_3, 3);

#[inline(always)]
fn by_hand<const N: usize>(beta: &[f64], xs: &[[f64; N]], ys: &[f64], slopes: &mut [f64]) -> f64 {
    let beta: [f64; N] = std::array::from_fn(|j| beta[j]);
    let mut posterior = -beta.iter().map(|b| b * b).sum::<f64>() / 2000.0;
    let mut sums = beta.map(|b| -b / 1000.0);
    for (x, y) in xs.iter().zip(ys) {
        let z: f64 = x.iter().zip(beta).map(|(x, b)| x * b).sum();
        let total = 1.0 + (-z).exp();
        posterior += (y - 1.0) * z - total.ln();
        let error = y - 1.0 / total;
        sums.iter_mut().zip(x).for_each(|(sum, x)| *sum += error * x);
    }
    slopes.copy_from_slice(&sums);
    posterior
}
