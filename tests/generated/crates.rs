//! Writes, builds and runs the crates of a batch of programs.

use crate::program::{Generator, PARAMETERS};
use dxir_runtime::Level;
use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, fs, process::Command};
use support::rustc;

const UNPACK: &str = "let &Captures { data, order, sizes: [n, m, steps] } = captures;
    let (x, y, p, v) = (at[0], at[1], [at[2], at[3], at[4]], &at[5..]);";

const SIGNATURE: &str = "(at: &[f64], t: &[f64], captures: &Captures<f64>) -> Dual";

/// What a program printed, or why it did not.
pub type Outcome = Result<String, String>;

pub struct Batch {
    /// Holds a file for each program, and the readable derivatives.
    pub folder: PathBuf,
    /// The one level to build for and run at, if not all.
    pub level: Option<Level>,
}

impl Batch {
    /// Runs each program in every way. Gives an outcome for each level.
    pub fn run(&self, seeds: &[u64]) -> Vec<(u64, Level, Outcome)> {
        let _ = fs::remove_dir_all(&self.folder);
        fs::create_dir_all(self.folder.join("dump")).unwrap();
        let levels = self.level.map_or(Level::ALL.into(), |level| vec![level]);
        seeds.iter().for_each(|&seed| self.write(&format!("compiled{seed}"), &compiled(seed)));
        let compiled = self.outcomes("compiled", seeds, &levels);

        let mut dumps = BTreeMap::new();
        for file in fs::read_dir(self.folder.join("dump")).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            if name.ends_with("_value_and_grad.rs") {
                let seed = name.rsplit_once("compiled").unwrap().1.split_once('_').unwrap().0;
                dumps.insert(seed.parse::<u64>().unwrap(), file.path());
            }
        }
        for (&seed, dump) in &dumps {
            self.write(
                &format!("printed{seed}"),
                &printed(seed, &fs::read_to_string(dump).unwrap()),
            );
        }
        let printed = self.outcomes("printed", &Vec::from_iter(dumps.into_keys()), &levels[..1]);

        let join = |(seed, level, compiled): (u64, Level, Outcome)| {
            let printed = printed.iter().find(|outcome| outcome.0 == seed);
            let printed =
                printed.map_or(Err("nothing was printed".into()), |found| found.2.clone());
            (seed, level, compiled.and_then(|lines| Ok(lines + &printed?)))
        };
        compiled.into_iter().map(join).collect()
    }

    fn write(&self, module: &str, text: &str) {
        fs::write(self.folder.join(module).with_extension("rs"), text).unwrap();
    }

    /// Builds the modules `{stem}{seed}` as one crate, or in halves if that fails, and runs each.
    fn outcomes(&self, stem: &str, seeds: &[u64], levels: &[Level]) -> Vec<(u64, Level, Outcome)> {
        let binary = self.folder.join(stem);
        let modules: String = seeds.iter().map(|seed| format!("mod {stem}{seed};\n")).collect();
        let arms: String =
            seeds.iter().map(|seed| format!("\"{seed}\" => {stem}{seed}::main(),\n")).collect();
        self.write("dual", include_str!("dual.rs"));
        self.write("harness", include_str!("harness.rs"));
        let main = format!("match &*std::env::args().nth(1).unwrap() {{ {arms} _ => panic!() }}");
        self.write(stem, &format!("mod dual;\nmod harness;\n{modules}fn main() {{ {main} }}"));

        let mut build = rustc::command(&binary);
        build.args(rustc::flags());
        build.args(["--cap-lints=allow", "-Ccodegen-units=1", "-Cdebug-assertions=off"]);
        build.env("DXIR_BUILD_CPU", self.level.map_or("", Level::name));
        // A refusal then fails its own program alone, when it runs.
        build.env("DXIR_STRICT", "0").env("DXIR_DUMP_DIR", self.folder.join("dump"));
        match (output(&build, 60 + 5 * seeds.len()), seeds) {
            (Ok(_), _) => {
                let runs =
                    seeds.iter().flat_map(|&seed| levels.iter().map(move |&level| (seed, level)));
                runs.map(|(seed, level)| (seed, level, run(&binary, seed, level))).collect()
            }
            (Err(error), []) => panic!("the harness does not build: {error}"),
            (failure, &[seed]) => vec![(seed, levels[0], failure)],
            _ => (seeds.chunks(seeds.len().div_ceil(2)))
                .flat_map(|half| self.outcomes(stem, half, levels))
                .collect(),
        }
    }
}

fn run(binary: &Path, seed: u64, level: Level) -> Outcome {
    let driver = std::env::current_exe().unwrap().with_file_name("libdxir_mock_cuda.so");
    let mut command = Command::new(binary);
    output(
        command.arg(seed.to_string()).env("DXIR_CPU", level.name()).env("LD_PRELOAD", driver),
        60,
    )
}

/// Runs a command that may crash or hang.
fn output(command: &Command, seconds: usize) -> Outcome {
    let mut limited = Command::new("timeout");
    limited.arg("--foreground").arg(seconds.to_string());
    limited.arg(command.get_program()).args(command.get_args());
    limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = limited.output().unwrap();
    if output.status.success() {
        return Ok(String::from_utf8(output.stdout).unwrap());
    }
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(1000).collect();
    Err(format!("{} ended with {}: {errors}", command.get_program().display(), output.status))
}

fn compiled(seed: u64) -> String {
    let generic = format!("|{PARAMETERS}| -> Φ {}", Generator::program(seed));
    let on = |ty, open, close| generic.replace('Φ', ty).replace('«', open).replace('»', close);
    let (closure, dual) = (on("f64", "(", ")"), on("Dual", "Dual(", ", 0.0)"));
    let mut ways = vec![
        ("reverse", format!("along(dxir::value_and_grad!({closure})(x, y, v, p), t)")),
        (
            "forward",
            format!(
                "let derived = dxir::jvp!({closure});
    let (value, slope) = derived(x, y, v, p, t[0], t[1], &t[5..], [t[2], t[3], t[4]]);
    Dual(value, slope)"
            ),
        ),
    ];
    let on_gpu = format!(
        "use dxir::gpu::Device;
    let (v, p) = (Device::new(v).unwrap(), Device::new(&p).unwrap());
    let (value, (dx, dy, dv, dp)) = dxir::value_and_grad!({closure}, target = gpu)(x, y, &v, &p);
    let [value, dx, dy] = [value, dx, dy].map(|it| it.to_host().unwrap());
    along((value, (dx, dy, dv.to_host().unwrap(), dp.to_host().unwrap())), t)"
    );
    ways.push(("gpu", on_gpu));
    if ["for ", "while "].iter().any(|word| closure.contains(word)) {
        let derived = format!("dxir::vjp!({closure}, coarsen = false)");
        ways.push(("uncoarsened", format!("along({derived}(x, y, v, p, 1.0), t)")));
    }
    let plain = format!(
        "fn plain(at: &[Dual], captures: &Captures<Dual>) -> Dual {{\n    {UNPACK}\n    ({dual})(x, y, v, p)\n}}\n"
    );
    module(seed, &ways, "Some(plain)") + &plain
}

/// Calls a printed derivative, whose parameters are named after what it reads.
fn printed(seed: u64, source: &str) -> String {
    let signature =
        source.split_once("fn value_and_grad(").unwrap().1.split_once(") ->").unwrap().0;
    let params = signature.split(',').filter_map(|param| param.split_once(':'));
    let argument = |name: &str| match name.trim().trim_start_matches("mut ").trim_start_matches('_')
    {
        name if name.ends_with("_type_min") => "0".into(),
        name if name.ends_with("_type_max") => "i64::MAX".into(),
        name @ ("n" | "m" | "steps") => format!("{name} as _"),
        name => name.replace("_len", ".len()"),
    };
    let arguments: Vec<_> = params.map(|(name, _)| argument(name)).collect();
    let call = format!("along(value_and_grad({}), t)", arguments.join(", "));
    module(seed, &[("printed", call)], "None") + source
}

/// A module whose `main` runs a function for each of `ways`, which are names and bodies.
fn module(seed: u64, ways: &[(&str, String)], plain: &str) -> String {
    let table: String = ways.iter().map(|(way, _)| format!("({way:?}, {way}), ")).collect();
    let function =
        |(way, body): &(_, _)| format!("fn {way}{SIGNATURE} {{\n    {UNPACK}\n    {body}\n}}\n");
    let functions: String = ways.iter().map(function).collect();
    format!(
        "use crate::{{dual::Dual, harness::*}};\npub fn main() {{ run({seed}, &[{table}], {plain}) }}\n{functions}"
    )
}
