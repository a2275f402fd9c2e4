//! Trains a 784-256-128-10 network on Fashion-MNIST, or on any images in its format.

#[path = "../support/both.rs"]
mod both;
mod curve;
mod idx;
mod model;

use both::for_both;
use dxir::gpu::{self, Device};
use dxir::nn::{Adam, Random};
use dxir::{Tensor, checkpoint, compile, value_and_grad};
use indicatif::{ProgressBar, ProgressStyle};
use model::{Batch, Chosen, Data, Image, Network, Pixel, hits, loss};
use std::path::PathBuf;
use std::{env, fs, process::ExitCode, time::Instant};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const HELP: &str = "\
usage: ./dev run fashion_mnist [options]

  --data DIR    a folder with train-images-idx3-ubyte, train-labels-idx1-ubyte and the two t10k
                files, each perhaps with .gz (by default, that of Debian's dataset-fashion-mnist)
  --epochs N    how often to go through the training images (5)
  --gpu         train on the GPU
  --out DIR     where the checkpoint and the loss curve go (target/fashion_mnist)
  --resume      go on from the checkpoint there";

const BATCH: usize = 128;
/// The learning rate at the start. It falls to 0 along a line.
const RATE: f64 = 2e-3;

struct Options {
    data: PathBuf,
    epochs: usize,
    gpu: bool,
    out: PathBuf,
    resume: bool,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let (data, out) = (idx::default_folder(), "target/fashion_mnist".into());
        let mut options = Self { data, epochs: 5, gpu: false, out, resume: false };
        while let Some(name) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{name} needs a value"));
            match name.as_str() {
                "--data" => options.data = value()?.into(),
                "--epochs" => {
                    options.epochs =
                        value()?.parse::<u16>().map_err(|_| "--epochs needs a count")?.into()
                }
                "--gpu" => options.gpu = true,
                "--out" => options.out = value()?.into(),
                "--resume" => options.resume = true,
                _ => return Err(format!("there is no option {name}\n{HELP}").into()),
            }
        }
        Ok(options)
    }
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == "--help" || argument == "-h") {
        println!("{HELP}");
    } else if let Err(error) = Options::parse(env::args().skip(1)).and_then(|it| run(&it)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> Result {
    if options.gpu {
        println!("Running on the {}.", gpu::info()?.name);
    }
    let (train, test) = (idx::read(&options.data, "train")?, idx::read(&options.data, "t10k")?);
    if train.size != test.size {
        return Err(format!(
            "the training images are {:?}, but the test images {:?}",
            train.size, test.size
        )
        .into());
    }
    let classes = 1 + usize::from(train.labels.iter().fold(0, |top, &label| label.max(top)));
    let mut network = Network::new(train.size[0] * train.size[1], classes, &mut Random::new(0));
    let mut adam = Adam::new(&network, RATE);
    let (train, test) = (tensors(train), tensors(test));

    fs::create_dir_all(&options.out)
        .map_err(|error| format!("{}: {error}", options.out.display()))?;
    let (saved, drawn) = (options.out.join("checkpoint.safetensors"), options.out.join("loss.svg"));
    if options.resume {
        checkpoint::load(&saved, &mut network, &mut adam)?;
    }

    // Choosing the images, the loss, its gradient and the update are one function. It keeps the losses
    // of an epoch, so that no step has to wait for a GPU.
    let (count, epochs) = (train.labels.len(), options.epochs as f64);
    let (on_cpu, on_gpu) =
        for_both!(compile!(|network: &mut Network,
                            adam: &mut Adam<Network>,
                            losses: &mut [f32],
                            data: &Data,
                            chosen: &Chosen| {
            let (loss, slopes) =
                value_and_grad!(|network: &Network| loss(network, data, chosen))(network);
            losses[adam.steps as usize % losses.len()] = loss;
            adam.rate = RATE * (1.0 - adam.steps as f64 / losses.len() as f64 / epochs);
            adam.step(network, &slopes);
        }));
    let resident = options.gpu.then(|| Device::new(&train)).transpose()?;

    let (per_epoch, mut history) = (count.div_ceil(BATCH), Vec::new());
    for epoch in adam.steps as usize / per_epoch..options.epochs {
        let mut order = Vec::from_iter(0..count);
        Random::new(1 + epoch as u64).shuffle(&mut order);
        let batches = Vec::from_iter(order.chunks(BATCH).map(batch));
        let style = ProgressStyle::with_template("epoch {prefix} {wide_bar} {pos}/{len}")?;
        let bar = ProgressBar::new(per_epoch as u64)
            .with_style(style)
            .with_prefix(format!("{}", epoch + 1));
        let mut losses = vec![0.0; per_epoch];
        let time;
        if let Some(data) = &resident {
            let mut state = (Device::new(&network)?, Device::new(&adam)?, Device::new(&losses)?);
            let mut chosen = Device::new(&batches[0])?;
            let start = Instant::now();
            for numbers in bar.wrap_iter(batches.iter()) {
                chosen.set(numbers)?;
                on_gpu(&mut state.0, &mut state.1, &mut state.2, data, &chosen);
            }
            (losses, time) = (state.2.to_host()?, start.elapsed());
            (network, adam) = (state.0.to_host()?, state.1.to_host()?);
        } else {
            let start = Instant::now();
            for chosen in bar.wrap_iter(batches.iter()) {
                on_cpu(&mut network, &mut adam, &mut losses, &train, chosen);
            }
            time = start.elapsed();
        }
        bar.finish_and_clear();
        let mean = losses.iter().sum::<f32>() / per_epoch as f32;
        println!("epoch {}: loss {mean:.4}, in {:.1} ms", epoch + 1, 1e3 * time.as_secs_f64());
        history.extend(
            (0..per_epoch).map(|at| epoch as f32 + at as f32 / per_epoch as f32).zip(losses),
        );
        checkpoint::save(&saved, &network, &adam)?;
    }

    let accuracy = accuracy(&network, &test);
    println!("test accuracy {:.2}%", 100.0 * accuracy);
    if history.len() > 1 {
        curve::draw(&drawn, &history).map_err(|error| format!("{}: {error}", drawn.display()))?;
        println!("wrote {} and {}", saved.display(), drawn.display());
    }
    assert!(accuracy >= 0.87 || env::args().len() > 1, "the default run must reach 87%");
    Ok(())
}

fn tensors(idx::Images { size: [rows, columns], pixels, labels }: idx::Images) -> Data {
    let count = labels.len();
    Data {
        pixels: Tensor::from_vec((Image, Pixel), [count, rows * columns], pixels),
        labels: Tensor::from_vec((Image,), [count], labels.into_iter().map(usize::from).collect()),
    }
}

fn batch(numbers: &[usize]) -> Chosen {
    Tensor::from_vec((Batch,), [numbers.len()], numbers.to_vec())
}

fn accuracy(network: &Network, data: &Data) -> f32 {
    let (hits, all) = (compile!(hits), Vec::from_iter(0..data.labels.len()));
    all.chunks(BATCH).map(|numbers| hits(network, data, &batch(numbers))).sum::<f32>()
        / all.len() as f32
}
