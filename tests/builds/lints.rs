//! Lints see the user's code once, and none of ours.

use crate::folder::{Folder, SAMPLE};
use support::Run;

/// Of the lints that are off by default, those that crates often turn on.
const FORBIDDEN: &str = "unsafe_code missing_docs unused_qualifications unreachable_pub \
    unused_results rust_2018_idioms trivial_casts trivial_numeric_casts single_use_lifetimes \
    unused_lifetimes missing_debug_implementations nonstandard_style let_underscore_drop \
    unused_import_braces unsafe_op_in_unsafe_fn clippy::unwrap_used clippy::undocumented_unsafe_blocks";

#[test]
fn an_expansion_raises_no_lint() {
    let folder = Folder::new(&[("sample.rs", SAMPLE)]);
    for (edition, portable) in [(2018, "0"), (2021, "1"), (2024, "0")] {
        let arguments = format!(
            "sample.rs --crate-type=lib --emit=metadata --edition={edition} \
             -Dwarnings -Dunused -Dclippy::all -Dclippy::pedantic -Dclippy::nursery"
        );
        let mut clippy = folder.compiler("clippy-driver", &arguments);
        // This one reports an `allow` under a forbidden group.
        clippy.arg("-Dforbidden_lint_groups");
        clippy.args(FORBIDDEN.split_whitespace().map(|lint| format!("-F{lint}")));
        Run::of(clippy.env("DXIR_PORTABLE", portable)).passed();
    }
}

#[test]
fn the_users_own_warnings_show_once() {
    let library = "#[deprecated] fn old(at: usize) -> f64 { at as f64 }
#[deprecated] const OLD: f64 = 2.0;
#[dxir::differentiable]
fn helper(x: f64) -> f64 { let idle = x; x * OLD }
pub fn slope(data: &[f64]) -> f64 {
    dxir::grad!(|x: f64| {
        let mut y = helper(x);
        let z = (y * dxir::grad!(|t: f64| { let spare = t; t * x })(x));
        z * old((data.len())) * data[0] * OLD
    })(1.0)
}";
    let folder = Folder::new(&[("library.rs", library)]);
    let run = folder.rustc("library.rs --crate-type=lib --emit=metadata --error-format=short");
    let place =
        |line: &'_ str| Some(line.strip_prefix("library.rs:")?.split_once(": ")?.0.to_owned());
    let mut places: Vec<_> = run.stderr.lines().filter_map(place).collect();
    places.sort();
    assert_eq!(
        places,
        ["4:32", "4:46", "7:13", "8:17", "8:49", "9:13", "9:17", "9:43"],
        "{}",
        run.stderr
    );
}
