//! Trains a 2-16-16-1 network to tell the points inside a circle from the others. The whole step stays
//! on the GPU. With no GPU, the same source runs on the CPU.

#[path = "../support/both.rs"]
mod both;
mod circle;
#[path = "../support/targets.rs"]
mod targets;

use both::for_both;
use dxir::gpu::Device;
use dxir::nn::{Adam, Dense, Random};
use dxir::{Flat, Tensor, axes, checkpoint, compile, differentiable, relu, value_and_grad};
use std::time::Instant;
use targets::{count_option, has_gpu};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

axes!(Batch, Input, Hidden, Output);

#[differentiable]
type Points = Tensor<f32, (Batch, Input)>;

/// Above 0 for a point that is inside.
#[differentiable]
type Scores = Tensor<f32, (Batch, Output)>;

#[differentiable]
#[derive(Clone)]
struct Network {
    first: Dense<f32, Input, Hidden>,
    second: Dense<f32, Hidden, Hidden>,
    last: Dense<f32, Hidden, Output>,
}

#[differentiable]
fn scores(network: &Network, points: &Points) -> Scores {
    let hidden = network.first.forward(points).map(relu);
    network.last.forward(&network.second.forward(&hidden).map(relu))
}

const STEPS: usize = 600;
const RATE: f64 = 0.02;
const CHECKPOINT: &str = "target/gpu_training.safetensors";

fn main() -> Result {
    let steps = count_option("--steps", STEPS)?;
    let random = &mut Random::new(1);
    let ((points, labels), held_out) = (circle::sample(512, random), circle::sample(1024, random));
    let (mut network, mut adam) = untrained(random);

    // The loss, its gradient and the update are one function.
    let (on_cpu, on_gpu) =
        for_both!(compile!(|network: &mut Network,
                            adam: &mut Adam<Network>,
                            points: &Points,
                            labels: &Scores| {
            let (loss, slopes) = value_and_grad!(|network: &Network| {
                (scores(network, points) - labels).map(|miss| miss * miss).mean()
            })(network);
            adam.step(network, &slopes);
            loss
        }));

    let (time, loss);
    if has_gpu() {
        let (points, labels) = (Device::new(&points)?, Device::new(&labels)?);
        let train = |steps| -> Result<_> {
            let (mut network, mut adam) = (Device::new(&network)?, Device::new(&adam)?);
            // Nothing waits for the GPU until the last loss is read.
            let start = Instant::now();
            let mut loss = on_gpu(&mut network, &mut adam, &points, &labels);
            for _ in 1..steps {
                loss = on_gpu(&mut network, &mut adam, &points, &labels);
            }
            let loss = loss.to_host()?;
            Ok((start.elapsed(), loss, network.to_host()?, adam.to_host()?))
        };
        // In the first steps the driver compiles the kernels, and builds a graph of them.
        println!("a trial of 8 steps, with their compilation, took {:.1?}", train(8)?.0);
        (time, loss, network, adam) = train(steps)?;
    } else {
        let start = Instant::now();
        loss = (0..steps).fold(0.0, |_, _| on_cpu(&mut network, &mut adam, &points, &labels));
        time = start.elapsed();
    }
    println!("{steps} steps in {:.3} ms, to a loss of {loss:.4}", 1e3 * time.as_secs_f64());

    std::fs::create_dir_all("target")?;
    checkpoint::save(CHECKPOINT, &network, &adam)?;
    let (mut reloaded, mut optimiser) = untrained(random);
    checkpoint::load(CHECKPOINT, &mut reloaded, &mut optimiser)?;
    assert_eq!((reloaded.to_flat(), optimiser.to_flat()), (network.to_flat(), adam.to_flat()));
    assert_eq!(optimiser.steps, steps as u64);
    println!("saved {CHECKPOINT}, and reloaded it\n");

    println!("{}", circle::draw(|points| scores(&reloaded, points)));
    let hits = (scores(&reloaded, &held_out.0) * &held_out.1).map(|it| f32::from(it > 0.0));
    println!("held-out accuracy {:.2}%", 100.0 * hits.mean());
    assert!(hits.mean() >= 0.97 || steps < STEPS, "the accuracy must reach 97%");
    Ok(())
}

fn untrained(random: &mut Random) -> (Network, Adam<Network>) {
    let network = Network {
        first: Dense::new(2, 16, random),
        second: Dense::new(16, 16, random),
        last: Dense::new(16, 1, random),
    };
    let adam = Adam::new(&network, RATE);
    (network, adam)
}
