//! The life of a folder of prebuilt derivatives.

use crate::outside::Llvm::{Configured, OutOfReach};
use crate::outside::Outside;
use std::collections::BTreeMap;
use std::fs;
use support::Run;

pub const WITHOUT_COMPILER: &str = "{ version = '*', default-features = false }";

const HELPER: &str = "#[dxir::differentiable]
pub fn square(x: f64) -> f64 { x * x }";

/// Each element of `all` rests on something else that lies outside its call.
const LIBRARY: &str = "//! ```
//! assert_eq!(dxir::grad!(|x: f64| 7.0 * x)(0.0), 7.0);
//! ```
use dxir::{Tensor, axes, compile, grad};
use std::cmp::max as pick;
const SCALE: f64 = 3.0;
axes!(A, B);
fn small(n: u8) -> u8 { n.into() }
macro_rules! shadow { ($x:ident) => { grad!(|$x: f64| { let x = 2.0; x * $x }) } }
pub fn all() -> [f64; 6] {
    let m: Tensor<f64, (A, B)> = Tensor::from_vec((A, B), [1, 2], vec![0.0; 2]);
    [
        grad!(|x: f64| SCALE * x)(1.0),
        grad!(|x: f64| helper::square(x))(2.0),
        compile!(|n: u32| pick(n, 5) as f64)(1),
        compile!(|x: f64| x * m.len_of(A) as f64)(1.0),
        compile!(|n: u8| small(n) as f64)(6),
        shadow!(x)(1.0),
    ]
}
pub fn checked(n: usize) -> f64 { grad!(|x: f64, n: usize| helper::at(x, n))(1.0, n) }
#[test]
fn own() { assert_eq!(grad!(|x: f64| 9.0 * x)(0.0), 9.0); }";

const CHECKED: &str = "
#[dxir::differentiable]
pub fn at(x: f64, n: usize) -> f64 { assert!(n < 2, \"too far\"); x }";

const MAIN: &str = "fn main() {
    print!(\"{:?}\", keeper::all());
    keeper::checked(std::env::args().count());
}";

const VALUES: &str = "[3.0, 4.0, 5.0, 1.0, 6.0, 2.0]";

fn folder(project: &Outside) -> BTreeMap<String, String> {
    let files = fs::read_dir(project.folder.join("dxir-prebuilt")).unwrap().map(Result::unwrap);
    let read = |it: fs::DirEntry| {
        let name = format!("dxir-prebuilt/{}", it.file_name().display());
        (name, fs::read_to_string(it.path()).unwrap())
    };
    files.map(read).collect()
}

/// How many errors have this text, and name the command.
fn errors(run: Run, text: &str) -> usize {
    let is_it = |error: &&str| error.contains(text) && error.contains("`cargo dxir prebuild`");
    run.failed().split("\nerror").filter(is_it).count()
}

#[test]
fn entries_follow_their_sources() {
    let dxir = format!("dxir = {WITHOUT_COMPILER}");
    Outside::new("helper", &dxir).write("src/lib.rs", &[HELPER, CHECKED].concat());
    let project =
        Outside::new("keeper", &format!("{dxir}\nhelper.path = '../helper'")).with_packages();
    project.write("src/lib.rs", LIBRARY);
    project.write("src/main.rs", MAIN);
    let run = || project.cargo(OutOfReach, &["run"], &[]);
    assert_eq!(errors(run(), "without its compiler"), 7);

    // The command reaches tests and doctests, and leaves other files alone.
    project.write("dxir-prebuilt/notes.toml", "mine");
    project.prebuild(&[]).output();
    let first = folder(&project);
    assert_eq!(first.len(), 10);
    assert!(
        project.cargo(OutOfReach, &["test"], &[]).output().matches("ok. 1 passed").count() == 2
    );
    assert_eq!(run().output(), VALUES);

    // Damage is seen though no source has changed.
    let mut entries = first.iter().filter(|it| it.0.contains("/compile-"));
    let changes: [fn(String) -> String; 3] = [
        |text| text.replacen("retq", "nop", 1),
        |text| text.replacen("format = ", "format = 99", 1),
        |_| String::new(),
    ];
    changes.iter().for_each(|change| project.edit(entries.next().unwrap().0, change));
    let damage = run().failed();
    for expected in ["checksum does not match", "has format 99", "does not begin with its format"] {
        assert!(damage.contains(expected), "{damage}");
    }

    // Lines, comments and line ends are no part of an entry, and a panic has today's line.
    first.iter().for_each(|(name, text)| project.write(name, &text.replace('\n', "\r\n")));
    project
        .edit("src/lib.rs", |text| format!("\n// Moved.\n{}", text.replace(" * ", " /* by */ * ")));
    project.edit("../helper/src/lib.rs", |text| text.replace("#[", "\n/// New.\n#["));
    for portable in ["0", "1"] {
        let variables = [("DXIR_PORTABLE", portable)];
        assert_eq!(project.cargo(OutOfReach, &["run"], &variables).output(), VALUES);
        let panic = project.cargo(OutOfReach, &["run", "--", "far"], &variables).failed();
        assert!(panic.contains("helper/src/lib.rs:8:38:\ntoo far"), "{panic}");
    }

    // A variable needs entries of its own, but not in a dependency.
    let debugging = project.cargo(OutOfReach, &["run"], &[("DXIR_DEBUG", "1")]);
    assert_eq!(errors(debugging, "with DXIR_DEBUG=1"), 7);
    let user = Outside::new("keeper-user", "keeper.path = '../keeper'").with_packages();
    user.write("src/main.rs", MAIN);
    assert_eq!(user.cargo(OutOfReach, &["run"], &[("DXIR_DEBUG", "1")]).output(), VALUES);

    // No change gives an old result, even with the compiler at hand and in a lenient build.
    project.edit("../helper/src/lib.rs", |text| text.replace("x * x", "x * x * x"));
    let changes = [
        ("= 3.0", "= 8.0"),
        ("cmp::max", "cmp::min"),
        ("(A, B)> = Tensor::from_vec((A, B)", "(B, A)> = Tensor::from_vec((B, A)"),
        ("-> u8", "-> u16"),
        ("|$x: f64| { let x = 2.0; x", "|$x: f64| { let $x = 2.0; $x"),
    ];
    changes.iter().for_each(|(old, new)| project.edit("src/lib.rs", |it| it.replace(old, new)));
    let stale =
        project.cargo(Configured, &["run", "--features=dxir/compiler"], &[("DXIR_STRICT", "0")]);
    assert_eq!(errors(stale, "no prebuilt derivative matches"), 6);

    // A run that fails changes nothing. One that passes drops what is unused, and writes the same again.
    let before = folder(&project);
    project.write("examples/broken.rs", "fn main() { missing }");
    assert!(project.prebuild(&[]).failed().contains("no folder was changed"));
    assert_eq!(folder(&project), before);
    fs::remove_dir_all(project.folder.join("examples")).unwrap();
    project.prebuild(&[]).output();
    let last = folder(&project);
    let kept = last.iter().filter(|(name, text)| first.get(*name) == Some(text));
    assert_eq!((last.len(), kept.count()), (10, 4));
    assert_eq!(run().output(), "[8.0, 12.0, 1.0, 2.0, 6.0, 0.0]");
}

#[test]
fn a_run_under_a_variable_keeps_the_usual_entries() {
    let dxir = "ad = { package = 'dxir', version = '*', default-features = false }";
    let project = Outside::new("debugged", dxir).with_packages();
    let main = "fn main() { print!(\"{}\", ad::grad!(|x: f64| x * x)(1.0)); OTHER }";
    project.write("src/main.rs", &main.replace("OTHER", "let _ = ad::grad!(|x: f64| x);"));
    project.prebuild(&[]).output();
    project.write("src/main.rs", &main.replace("OTHER", ""));
    project.prebuild(&[("DXIR_DEBUG", "1")]).output();
    assert_eq!(folder(&project).len(), 2);
    for debug in ["0", "1"] {
        assert_eq!(project.cargo(OutOfReach, &["run"], &[("DXIR_DEBUG", debug)]).output(), "2");
    }
}
