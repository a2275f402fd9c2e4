//! Times Adam steps beside those of PyTorch, JAX and candle, on the cores that it is given.

mod networks;
mod peer;

use dxir::nn::Random;
use harness::rounds::{self, Timer, interleave};
use harness::table::{duration, print_header, print_row};
use networks::{CASES, Start, Training};
use peer::Peer;
use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, process::ExitCode, thread};
use tempfile::TempDir;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const HELP: &str = "\
usage: ./dev bench training [--no-peers] [--rounds N] [filter..]
       ./dev torch-check [filter..]

Runs the cases whose name contains one of the filters, or else all of them.

  --no-peers   time DXIR alone
  --rounds N   time each contender N times (21 by default)";

/// Before they are timed, all must agree on the losses of so many steps, to this relative error.
const CHECKED_STEPS: usize = 4;
const LOSS_TOLERANCE: f64 = 1e-3;
/// The same for a gradient against PyTorch's, and for the loss after its checkpoint.
const TOLERANCE: f64 = 1e-5;
/// Long enough for the idle threads of one contender to stop spinning.
const PAUSE: Duration = Duration::from_millis(30);

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result {
    let (mut peers, mut rounds, mut is_check, mut filters) =
        (&peer::ALL[..], 21, false, Vec::new());
    let mut arguments = env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--no-peers" => peers = &[],
            "--check" => is_check = true,
            "--rounds" => {
                let count = arguments.next().and_then(|it| it.parse().ok()).filter(|&it| it > 0);
                rounds = count.ok_or("--rounds needs a count")?;
            }
            "-h" | "--help" => {
                println!("{HELP}");
                return Ok(());
            }
            flag if flag.starts_with('-') => {
                return Err(format!("there is no option {flag}; see --help").into());
            }
            _ => filters.push(argument),
        }
    }
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let cases: Vec<_> = CASES.into_iter().filter(|case| is_chosen(case.0)).collect();
    if cases.is_empty() {
        return Err("no case matches".into());
    }
    if is_check {
        return cases.into_iter().try_for_each(|case| check(Case::new(case)?));
    }

    println!(
        "\nThreads: {}. Time per Adam step, the least of {rounds} interleaved rounds.",
        dxir::kernels::threads()
    );
    println!("A ratio is the peer's time over DXIR's: above 1, DXIR is faster.\n");
    let columns = peers.iter().flat_map(|&name| [name, "ratio"]);
    print_header(&Vec::from_iter(["case", "DXIR"].into_iter().chain(columns).chain(["noise"])));
    let mut versions = Vec::new();
    for case in cases {
        let case = Case::new(case)?;
        let mut peers = peers.iter().map(|name| case.peer(name)).collect::<Result<Vec<_>>>()?;
        versions = peers.iter().map(|peer| format!("{} {}", peer.name, peer.version)).collect();
        compare(case, &mut peers, rounds)?;
    }
    println!("\n{}", versions.join("; "));
    Ok(())
}

/// A training, and the files from which a peer starts at the same point.
struct Case {
    name: &'static str,
    training: Box<dyn Training>,
    folder: TempDir,
}

impl Case {
    fn new((name, start): (&'static str, Start)) -> Result<Self> {
        let case =
            Self { name, training: start(&mut Random::new(1)), folder: tempfile::tempdir()? };
        case.save().map(|()| case)
    }

    fn state(&self) -> PathBuf {
        self.folder.path().join("state.safetensors")
    }

    fn save(&self) -> Result {
        Ok(self.training.save(&self.state(), &self.folder.path().join("batch.safetensors"))?)
    }

    fn peer(&self, name: &'static str) -> Result<Peer> {
        Peer::start(name, self.name, self.folder.path())
    }

    /// Has all take some steps, whose losses must agree.
    fn agrees_with(&mut self, peers: &mut [Peer], tolerance: f64) -> Result {
        for step in 1..=CHECKED_STEPS {
            let ours = f64::from(self.training.step());
            for peer in &mut *peers {
                let (theirs, (name, who)) = (peer.steps(1)?.1, (self.name, peer.name));
                let is_near = (ours - theirs).abs() <= tolerance * theirs.abs();
                is_near.then_some(()).ok_or(format!(
                    "{name}: the loss of step {step} is {ours}, but {theirs} in {who}"
                ))?;
            }
        }
        Ok(())
    }
}

/// Checks the contenders against each other, times them, and prints their row.
fn compare(mut case: Case, peers: &mut [Peer], rounds: usize) -> Result {
    case.agrees_with(peers, LOSS_TOLERANCE)?;
    let last = &Cell::new("");
    let turn_of = move |name| {
        if last.replace(name) != name {
            thread::sleep(PAUSE);
        }
    };
    let mut timers: Vec<Timer<_>> = vec![Box::new(|steps| {
        turn_of("DXIR");
        let start = Instant::now();
        (0..steps).for_each(|_| _ = case.training.step());
        Ok(start.elapsed())
    })];
    for peer in peers {
        timers.push(Box::new(move |steps| {
            turn_of(peer.name);
            peer.steps(steps).map(|reply| reply.0)
        }));
    }
    let timings = interleave(&mut timers, rounds)?;

    let ours = timings[0].least;
    let mut cells = vec![case.name.into(), duration(ours)];
    for peer in &timings[1..] {
        cells.extend([duration(peer.least), format!("{:.2}", peer.least / ours)]);
    }
    cells.push(rounds::noise(&timings));
    print_row(&cells);
    Ok(())
}

/// Checks the first gradient against PyTorch's, and that each resumes from the other's checkpoint.
fn check(mut case: Case) -> Result {
    let mut torch = case.peer(peer::PYTORCH)?;
    torch.steps(1)?;
    case.training.step();
    case.save()?;
    let [error] = torch.ask("compare")?;
    println!(
        "{}: the gradient is within {error:.1e} of that of PyTorch {}",
        case.name, torch.version
    );
    (error <= TOLERANCE).then_some(()).ok_or(format!("that is more than {TOLERANCE:e}"))?;
    torch.steps(2)?;
    torch.ask::<1>("save")?;
    case.training.load(&case.state())?;
    case.agrees_with(&mut [torch], TOLERANCE)?;
    println!(
        "{}: resumed from PyTorch's third step, the next {CHECKED_STEPS} losses agree",
        case.name
    );
    Ok(())
}
