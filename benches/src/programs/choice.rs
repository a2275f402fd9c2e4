//! A multinomial logit: how likely the classes of some records are, given their features.

use crate::{Measure, Result, data};

const CLASSES: usize = 10;
const FEATURES: usize = 20;

pub fn run(size: usize, measure: Measure) -> Result {
    let (weights, xs) =
        (data::uniform(1, CLASSES * FEATURES, 0.5), &data::uniform(2, size * FEATURES, 1.0));
    let labels: &[usize] = &Vec::from_iter((0..size).map(|record| record * 7 % CLASSES));
    let width = std::hint::black_box(FEATURES);
    measure(over_slice!(
        &weights,
        move |w: &[f64]| {
            let mut loss = 0.0;
            for record in 0..labels.len() {
                let mut odds = 0.0;
                for class in 0..w.len() / width {
                    let mut score = 0.0;
                    for k in 0..width {
                        score += w[class * width + k] * xs[record * width + k];
                    }
                    odds += f64::exp(score);
                    loss -= if class == labels[record] { score } else { 0.0 };
                }
                loss += f64::ln(odds);
            }
            loss
        },
        {
            let mut odds = vec![0.0; CLASSES];
            move |w, dw| by_hand(w, xs, labels, &mut odds, dw)
        },
    ))
}

#[inline(always)]
fn by_hand(w: &[f64], xs: &[f64], labels: &[usize], odds: &mut [f64], dw: &mut [f64]) -> f64 {
    let (width, mut loss) = (w.len() / odds.len(), 0.0);
    dw.fill(0.0);
    for (x, &label) in xs.chunks_exact(width).zip(labels) {
        for (odds, row) in odds.iter_mut().zip(w.chunks_exact(width)) {
            *odds = row.iter().zip(x).map(|(w, x)| w * x).sum::<f64>().exp();
        }
        let inverse = 1.0 / odds.iter().sum::<f64>();
        loss -= (odds[label] * inverse).ln();
        for (class, (odds, row)) in odds.iter().zip(dw.chunks_exact_mut(width)).enumerate() {
            let slope = odds * inverse - f64::from(class == label);
            row.iter_mut().zip(x).for_each(|(dw, x)| *dw += slope * x);
        }
    }
    loss
}
