//! candle's side of the training benchmarks. `../src/peer.rs` describes the messages.

use candle_core::safetensors::BufferedSafetensors;
use candle_core::{D, Device::Cpu, Result, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW, loss, ops};
use std::collections::BTreeMap;
use std::{env, fs, io, path::Path, time::Instant};

struct Network(BTreeMap<String, Var>);

impl Network {
    fn layer(&self, name: &str) -> [&Tensor; 2] {
        ["weight", "bias"].map(|part| self.0[&format!("model.{name}.{part}")].as_tensor())
    }

    fn dense(&self, name: &str, x: &Tensor) -> Result<Tensor> {
        let [weight, bias] = self.layer(name);
        x.matmul(weight)?.broadcast_add(bias)
    }

    fn perceive(&self, x: &Tensor) -> Result<Tensor> {
        self.dense("last", &self.dense("second", &self.dense("first", x)?.relu()?)?.relu()?)
    }

    fn convolve(&self, images: &Tensor) -> Result<Tensor> {
        let stage = |x: Tensor, name| {
            let [weight, bias] = self.layer(name);
            let sums = x.conv2d(weight, 1, 1, 1, 1)?;
            sums.broadcast_add(&bias.reshape(((), 1, 1))?)?.relu()?.max_pool2d(2)
        };
        let pooled = ["first", "second"].into_iter().try_fold(images.clone(), stage)?;
        self.dense("last", &pooled.flatten_from(1)?)
    }

    /// candle's fused layer norm and softmax have no gradient.
    fn transform(&self, x: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let ((items, length, width), heads) = (x.dims3()?, 4);
        let norm = |name, x: &Tensor| {
            let [gain, bias] = self.layer(name);
            ops::layer_norm_slow(x, gain, bias, 1e-5)
        };
        let x = x.flatten_to(1)?;
        let normal = norm("first_norm", &x)?;
        let split = |name| {
            let all = self.dense(name, &normal)?.reshape((items, length, heads, ()))?;
            all.transpose(1, 2)?.contiguous()
        };
        let queries = (split("attention.query")? / ((width / heads) as f64).sqrt())?;
        let scores = queries.matmul(&split("attention.key")?.t()?)?.broadcast_add(mask)?;
        let mixed = ops::softmax(&scores, D::Minus1)?.matmul(&split("attention.value")?)?;
        let mixed = mixed.transpose(1, 2)?.reshape(x.shape())?;
        let x = (self.dense("attention.output", &mixed)? + x)?;
        let inner = self.dense("up", &norm("second_norm", &x)?)?.relu()?;
        (self.dense("down", &inner)? + x)?.reshape((items, length, width))
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [case, folder] = &arguments[..] else { return Err("usage: CASE FOLDER".into()) };
    let open = |name| BufferedSafetensors::new(fs::read(Path::new(folder).join(name))?);
    let (state, batch) = (open("state.safetensors")?, open("batch.safetensors")?);

    let names = state.tensors().into_iter().map(|(name, _)| name);
    let weights = names
        .filter(|it| it.starts_with("model.") && (it.ends_with("weight") || it.ends_with("bias")));
    let variable = |name: String| Var::from_tensor(&state.load(&name, &Cpu)?).map(|it| (name, it));
    let network = Network(weights.map(variable).collect::<Result<_>>()?);
    let settings = ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..Default::default() };
    let mut adam = AdamW::new(network.0.values().cloned().collect(), settings)?;

    let (x, targets) = (batch.load("model.0", &Cpu)?, batch.get("model.1")?);
    let y = match targets.shape() {
        // Labels are 64 bits wide, and small.
        [_] => Tensor::from_iter(targets.data().iter().step_by(8).map(|&it| u32::from(it)), &Cpu)?,
        _ => batch.load("model.1", &Cpu)?,
    };
    let length = x.dim(1)?;
    let hidden = |at| if at % length > at / length { f32::NEG_INFINITY } else { 0.0 };
    let mask =
        Tensor::from_iter((0..length * length).map(hidden), &Cpu)?.reshape((length, length))?;
    let mut step = || {
        let loss = match case.as_str() {
            "784-256-128-10" => loss::cross_entropy(&network.perceive(&x)?, &y),
            "2-16-16-1" => loss::mse(&network.perceive(&x)?, &y),
            "convolution" => loss::cross_entropy(&network.convolve(&x)?, &y),
            _ => loss::mse(&network.transform(&x, &mask)?, &y),
        }?;
        adam.backward_step(&loss)?;
        loss.to_scalar::<f32>()
    };

    println!("0.11.1");
    for request in io::stdin().lines() {
        let count: u64 = request?.trim_start_matches("steps ").parse()?;
        let start = Instant::now();
        let loss = (0..count).try_fold(f32::NAN, |_, _| step())?;
        println!("{} {loss}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
