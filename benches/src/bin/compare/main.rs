//! Times DXIR, hand-written Rust and JAX in one run, and prints the tables in Markdown.

mod call_sites;
mod jax;
mod long_builds;
mod models;
mod paper;
mod scaling;

use dxir_benches::programs::{self, Program};
use dxir_benches::{Case, Error, Result, Row};
use dxir_runtime::Level;
use harness::rounds::{self, Timer, interleave};
use harness::table::{duration, print_header, print_row};
use jax::Jax;
use std::{env, fs, process::ExitCode};

const HELP: &str = "\
usage: ./dev bench [--no-jax] [--rounds N] [--list] [filter..]

Runs the cases whose name contains one of the filters, or else all of them but
build/long, which takes ten minutes.
For the training steps, see ./dev bench training --help.

  --no-jax     leave JAX out
  --rounds N   time each contender N times (21 by default)
  --list       only name the cases";

/// The name that selects the table of all macros.
const MACROS: &str = "macros";

struct Options {
    jax: bool,
    rounds: usize,
    list: bool,
    filters: Vec<String>,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self { jax: true, rounds: 21, list: false, filters: Vec::new() };
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--no-jax" => options.jax = false,
                "--list" => options.list = true,
                "--rounds" => {
                    let count = arguments.next().and_then(|n| n.parse().ok()).filter(|&n| n > 0);
                    options.rounds = count.ok_or(Error::Usage("--rounds needs a count".into()))?;
                }
                flag if flag.starts_with('-') => {
                    return Err(Error::Usage(format!("there is no option {flag}")));
                }
                _ => options.filters.push(argument),
            }
        }
        Ok(options)
    }

    fn selects(&self, label: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| label.contains(filter))
    }
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == "--help" || argument == "-h") {
        println!("{HELP}");
    } else if let Err(error) = Options::parse(env::args().skip(1)).and_then(run) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: Options) -> Result {
    let chosen = |programs: &'static [Program]| -> Vec<_> {
        let cases = programs.iter().flat_map(|p| p.sizes.iter().map(move |&size| (p, size)));
        cases.filter(|(p, size)| options.selects(&p.label(*size))).collect()
    };
    let tables = [
        (chosen(programs::GENERAL), &[][..], true),
        (chosen(programs::COARSENING), &["off", "gain"], true),
        (chosen(programs::FORMS), &[], false),
    ];
    let cases: Vec<_> = tables.iter().flat_map(|(cases, ..)| cases).collect();
    let sites: Vec<_> = call_sites::ALL.iter().filter(|site| options.selects(site.label)).collect();
    let mut builds: Vec<_> = long_builds::all().filter(|it| options.selects(&it.label)).collect();
    builds.retain(|_| options.list || !options.filters.is_empty());
    let macros = options.selects(MACROS);
    if cases.is_empty() && sites.is_empty() && builds.is_empty() && !macros {
        return Err(Error::Usage("no case matches".into()));
    }
    if options.list {
        cases.iter().for_each(|(program, size)| println!("{}", program.label(*size)));
        macros.then(|| println!("{MACROS}"));
        sites.iter().for_each(|site| println!("{}", site.label));
        builds.iter().for_each(|build| println!("{}", build.label));
        return Ok(());
    }

    // Child processes inherit the pin, so JAX and rustc run on this same core.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    if !core.is_some_and(core_affinity::set_for_current) {
        return Err(Error::Tool("pinning to one core", std::io::Error::last_os_error()));
    }
    let mut jax = (options.jax && !cases.is_empty()).then(Jax::start).transpose()?;
    println!("{}, one core, DXIR at {}", processor(), Level::current().name());
    let jax_version = jax.as_ref().map(|jax| format!("; JAX {}", jax.version));
    println!("{}{}", call_sites::rustc_version()?, jax_version.unwrap_or_default());

    if !cases.is_empty() {
        println!("\nTime per call, the least of {} interleaved rounds.", options.rounds);
        println!("A ratio is the peer's time over DXIR's: above 1, DXIR is faster.");
        println!("`off` is DXIR with `coarsen = false`, and the gain is that time over DXIR's.");
    }
    let mut measured = Vec::new();
    for (cases, columns, has_jax) in tables.iter().filter(|(cases, ..)| !cases.is_empty()) {
        println!();
        let peers = ["by hand", "ratio", "JAX", "ratio", "noise"];
        print_header(&[&["case", "call", "DXIR"], *columns, &peers].concat());
        for &(program, size) in cases {
            let label = program.label(size);
            (program.run)(size, &mut |case| {
                let jax = jax.as_mut().filter(|_| *has_jax);
                let rows = compare(program.name, &label, case, jax, options.rounds)?;
                measured.extend(rows.into_iter().map(|ratios| (program.name, ratios)));
                Ok(())
            })
            .inspect_err(|_| eprintln!("in {label}:"))?;
        }
    }

    paper::print(&measured);

    if macros {
        scaling::print(options.rounds)?;
    }

    if !sites.is_empty() {
        println!("\nTime to compile a program with one closure, optimised, on one core.\n");
        print_header(&["case", "kind", "plain", "grad!", "added"]);
    }
    for site in sites {
        let [plain, derived] = site.time()?;
        let times = [plain, derived, derived - plain].map(|seconds| format!("{seconds:.2} s"));
        print_row(&[site.label, site.kind, &times[0], &times[1], &times[2]]);
    }
    if !builds.is_empty() {
        long_builds::print(&builds)?;
    }
    Ok(())
}

/// Checks the contenders of one case against each other, times them, and prints their rows. Gives
/// the ratios of each row.
fn compare(
    program: &str,
    label: &str,
    mut case: Case,
    mut jax: Option<&mut Jax>,
    rounds: usize,
) -> Result<Vec<Vec<f64>>> {
    case.check()?;
    let mut ratios = Vec::new();
    for Row { call, dxir, uncoarsened, by_hand } in &mut case.rows {
        if let Some(jax) = &mut jax {
            let outcome = jax.prepare(program, *call, &case.inputs, &case.counts)?;
            outcome.check("JAX", &by_hand.outcome, case.tolerance)?;
        }
        let contenders = [Some(dxir), uncoarsened.as_mut(), Some(by_hand)].into_iter().flatten();
        let mut timers: Vec<_> = contenders
            .map(|one| -> Timer<Error> { Box::new(|calls| Ok(one.time(calls))) })
            .collect();
        let has_jax = jax.is_some();
        if let Some(jax) = &mut jax {
            timers.push(Box::new(|calls| jax.time(calls)));
        }
        let timings = interleave(&mut timers, rounds)?;

        let ours = timings[0].least;
        let mut cells = vec![label.into(), call.name().into(), duration(ours)];
        for peer in &timings[1..] {
            cells.extend([duration(peer.least), format!("{:.2}", peer.least / ours)]);
        }
        if !has_jax {
            cells.extend(["-".into(), "-".into()]);
        }
        cells.push(rounds::noise(&timings));
        print_row(&cells);
        ratios.push(timings[1..].iter().map(|peer| peer.least / ours).collect());
    }
    Ok(ratios)
}

fn processor() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
    };
    format!("{} (family {}, model {})", field("model name"), field("cpu family"), field("model"))
}
