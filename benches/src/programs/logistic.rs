//! The mean loss of a logistic regression. The weights are one for each pixel, and then the bias.

use crate::{Images, Measure, Result, data};

macro_rules! logistic {
    ($name:ident, $float:ty) => {
        #[doc = concat!("Measures the regression in `", stringify!($float), "`.")]
        pub fn $name(images: &Images, measure: Measure) -> Result {
            #[inline(always)]
            fn by_hand(w: &[$float], xs: &[$float], ys: &[$float], dw: &mut [$float]) -> $float {
                let width = w.len() - 1;
                let share = 1.0 / ys.len() as $float;
                let mut loss = 0.0;
                dw.fill(0.0);
                for (image, y) in xs.chunks_exact(width).zip(ys) {
                    let z = w[width] + image.iter().zip(w).map(|(x, w)| w * x).sum::<$float>();
                    let odds = (-y * z).exp();
                    loss += (1.0 + odds).ln();
                    let dz = -y * share * odds / (1.0 + odds);
                    dw.iter_mut().zip(image).for_each(|(dw, x)| *dw += dz * x);
                    dw[width] += dz;
                }
                loss * share
            }

            let xs: Vec<_> = images.pixels.iter().map(|&p| <$float>::from(p) / 255.0).collect();
            let ys: Vec<_> = images.labels.iter().map(|&y| <$float>::from(y)).collect();
            let (xs, ys, width) = (&xs[..], &ys[..], xs.len() / ys.len());
            let w: Vec<_> = data::uniform(0, width + 1, 0.1).iter().map(|&w| w as $float).collect();
            let case = over_slice!(
                &w,
                move |w: &[$float]| {
                    let mut loss = 0.0;
                    for i in 0..ys.len() {
                        let mut z = w[width];
                        for j in 0..width {
                            z += w[j] * xs[i * width + j];
                        }
                        loss += (1.0 + (-ys[i] * z).exp()).ln();
                    }
                    loss / ys.len() as $float
                },
                |w, dw| by_hand(w, xs, ys, dw),
            );
            measure(case.with(xs).with(ys))
        }
    };
}

logistic!(in_f32, f32);
logistic!(in_f64, f64);
