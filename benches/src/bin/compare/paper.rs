//! The gains from coarsening beside those of Shen et al. (OOPSLA 2021).

use harness::table::{print_header, print_row};

/// Each benchmark's name, how its programs' names start, and the speed-ups that the paper reports
/// for differentiation alone and for the whole program.
const REPORTED: [[&str; 4]; 5] = [
    ["BGDHyperOpt", "bgd_hyperopt", "23–27", "8.1–8.6"],
    ["Brachistochrone", "brachistochrone", "1.0–1.4", "1.8–2.5"],
    ["CartPole", "cart_pole", "1.1", "1.1"],
    ["HMC", "hmc", "2.5–4.4", "2.3–3.6"],
    ["HookeanSpring", "hookean_spring", "2.5–6.6", "4.1–11"],
];

/// One row of a program: the ratios of the uncoarsened code, the hand-written code and JAX, if it ran.
pub type Ratios = (&'static str, Vec<f64>);

pub fn print(rows: &[Ratios]) {
    let mut lines = Vec::new();
    for [name, prefix, differentiation, overall] in REPORTED {
        let own: Vec<_> = rows.iter().filter(|row| row.0.starts_with(prefix)).collect();
        if !own.is_empty() {
            let column = |at| range(own.iter().filter_map(|row| row.1.get(at).copied()).collect());
            let reported = [name, differentiation, overall].map(String::from);
            lines.push([reported, [0, 1, 2].map(column)].concat());
        }
    }
    if !lines.is_empty() {
        println!("\nThe paper's speed-ups, and the range of each ratio above.\n");
        print_header(&["benchmark", "paper, AD", "overall", "gain", "by hand", "JAX"]);
        lines.iter().for_each(|line| print_row(line));
    }
}

fn range(mut ratios: Vec<f64>) -> String {
    ratios.sort_by(f64::total_cmp);
    let text = |&ratio: &f64| format!("{ratio:.*}", usize::from(ratio < 9.95));
    let mut ends: Vec<_> = ratios.first().into_iter().chain(ratios.last()).map(text).collect();
    ends.dedup();
    if ends.is_empty() { "-".into() } else { ends.join("–") }
}
