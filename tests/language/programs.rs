//! Whole programs, as their authors wrote them. The values come from separate calculations.

use dxir::{differentiable, value_and_grad};
use support::{agree, close};

#[differentiable]
mod wind {
    #[derive(Clone, Copy)]
    pub struct Shot {
        pub speed: f64,
        pub angle: f64,
        pub drag: f64,
    }
    pub struct World {
        pub gravity: f64,
        pub dt: f64,
        pub max_steps: usize,
        pub wind: Vec<(f64, f64)>,
    }

    impl World {
        fn wind_at(&self, height: f64) -> f64 {
            for w in self.wind.windows(2) {
                let ((h0, w0), (h1, w1)) = (w[0], w[1]);
                if height < h1 {
                    return w0 + (w1 - w0) * (height - h0) / (h1 - h0);
                }
            }
            self.wind.last().map_or(0.0, |&(_, w)| w)
        }
    }

    fn landing_point(shot: &Shot, world: &World) -> Option<f64> {
        let (sin, cos) = shot.angle.sin_cos();
        let (mut pos, mut vel) = ([0.0, 2.0], [shot.speed * cos, shot.speed * sin]);
        let mut steps = 0;
        while steps < world.max_steps {
            let rel = [vel[0] - world.wind_at(pos[1]), vel[1]];
            let k = shot.drag * rel[0].hypot(rel[1]);
            vel[0] -= k * rel[0] * world.dt;
            vel[1] -= (world.gravity + k * rel[1]) * world.dt;
            let prev = pos;
            for (p, v) in pos.iter_mut().zip(vel) {
                *p += v * world.dt;
            }
            if pos[1] <= 0.0 {
                let frac = prev[1] / (prev[1] - pos[1]);
                return Some(prev[0] + frac * (pos[0] - prev[0]));
            }
            steps += 1;
        }
        None
    }

    pub fn miss(shot: &Shot, world: &World, target: f64) -> f64 {
        match landing_point(shot, world) {
            Some(x) => (x - target).powi(2) + 1e-3 * shot.speed.powi(2),
            None => f64::INFINITY,
        }
    }
}

#[test]
fn a_shot_through_wind() {
    use wind::{Shot, World, miss};
    let wind = vec![(0.0, 0.0), (5.0, -2.0), (20.0, -3.0)];
    let mut world = World { gravity: 9.81, dt: 0.01, max_steps: 10_000, wind };
    let (shot, compiled) =
        (Shot { speed: 15.0, angle: 0.8, drag: 0.02 }, value_and_grad!(miss, wrt = [shot]));
    let (value, slope) = compiled(&shot, &world, 20.0);
    close(value, 9.66831599669649, 1e-12);
    close(value, miss(&shot, &world, 20.0), 1e-12);
    close(slope.speed, -9.12985881351847, 1e-12);
    close(slope.angle, 44.0163715097291, 1e-12);
    close(slope.drag, 1583.67778266878, 1e-12);
    let captured = value_and_grad!(|shot: &Shot| miss(shot, &world, 20.0))(&shot);
    close(captured.1.drag, slope.drag, 1e-12);
    world.max_steps = 3;
    let (value, slope) = compiled(&shot, &world, 20.0);
    assert_eq!((value, slope.speed, slope.angle, slope.drag), (f64::INFINITY, 0.0, 0.0, 0.0));
}

#[differentiable]
mod logistic {
    pub struct Obs {
        pub group: usize,
        pub x: f64,
        pub hit: bool,
    }
    pub struct Model {
        pub obs: Vec<Obs>,
        pub groups: usize,
    }
    #[derive(Debug)]
    pub enum LogpError {
        BadScale,
    }

    fn softplus(z: f64) -> f64 {
        z.max(0.0) + (-z.abs()).exp().ln_1p()
    }
    fn normal_lpdf(x: f64, mean: f64, sd: f64) -> f64 {
        -0.5 * ((x - mean) / sd).powi(2) - sd.ln() - 0.5 * std::f64::consts::TAU.ln()
    }

    impl Model {
        pub fn log_density(&self, theta: &[f64]) -> Result<f64, LogpError> {
            assert_eq!(theta.len(), 3 + self.groups);
            let [mu, log_tau, slope, raw @ ..] = theta else { unreachable!() };
            let tau = log_tau.exp();
            if !tau.is_finite() {
                return Err(LogpError::BadScale);
            }
            let effects: Vec<f64> = raw.iter().map(|z| mu + tau * z).collect();
            let mut lp = normal_lpdf(*mu, 0.0, 5.0) + normal_lpdf(*slope, 0.0, 2.0);
            lp += normal_lpdf(tau, 0.0, 1.0) + log_tau;
            lp += raw.iter().map(|&z| normal_lpdf(z, 0.0, 1.0)).sum::<f64>();
            for o in &self.obs {
                if o.x.is_nan() {
                    continue;
                } // missing covariate
                let eta = effects[o.group] + slope * o.x;
                lp -= softplus(if o.hit { -eta } else { eta });
            }
            Ok(lp)
        }
    }
}

#[test]
fn a_hierarchical_logistic_model() {
    use logistic::{LogpError, Model, Obs};
    let obs =
        [(0, 1.0, true), (0, -2.0, false), (1, f64::NAN, true), (1, 0.5, true), (0, 3.0, true)];
    let model = Model { obs: obs.map(|(group, x, hit)| Obs { group, x, hit }).into(), groups: 2 };
    let compiled = value_and_grad!(Model::log_density, wrt = [theta]);
    let (value, slope) = compiled(&model, &[0.0; 5]).unwrap();
    close(value, -10.1698664812572, 1e-13);
    assert_eq!(slope, [1.0, 0.0, 3.25, 0.5, 0.5]);
    let captured = value_and_grad!(|theta: &[f64]| model.log_density(theta));
    assert_eq!(captured(&[0.0; 5]).unwrap(), (value, slope));
    let point = [0.2, -0.4, 0.7, 1.1, -0.3];
    agree(compiled(&model, &point).unwrap(), |theta| model.log_density(theta).unwrap(), &point);
    assert!(matches!(compiled(&model, &[0.0, 800.0, 0.0, 0.0, 0.0]), Err(LogpError::BadScale)));
}

/// Each layer rereads its input, which the return sweep then gets back whole.
#[test]
fn layers_of_changing_width() {
    for layers in [0usize, 1, 2, 5] {
        check!(|w: &[f64]| {
            let mut h = w.to_vec();
            for layer in 0..layers {
                let mut next = vec![0.0; 1 + (layer + w.len()) % 4];
                for i in 0..next.len() {
                    let mut sum = 0.0;
                    for j in 0..h.len() {
                        sum += w[(layer + 2 * i + j) % w.len()] * h[j];
                    }
                    next[i] = sum.tanh();
                }
                h = next;
            }
            h.iter().sum::<f64>()
        });
    }
}
