//! Compares what the ways of computing a program printed.

use std::collections::BTreeMap;

/// Each way, the way that it must agree with, and how closely.
const PAIRS: [(&str, &str, f64); 6] = [
    ("reverse", "plain", 1e-8),
    ("forward", "reverse", 1e-8),
    ("differences", "reverse", 1e-4),
    ("printed", "reverse", 1e-8),
    ("gpu", "reverse", 1e-8),
    ("uncoarsened", "reverse", 1e-8),
];

#[derive(Debug, Default)]
pub struct Tally {
    /// How often each of the ways agreed.
    pub agreed: BTreeMap<&'static str, usize>,
    /// Inputs where rounding decides plain Rust's result, or where it is not finite.
    pub unstable: usize,
    pub faults: Vec<String>,
}

impl Tally {
    pub fn fault(&mut self, program: &str, what: &str) {
        let fault = format!("{program}: {what}");
        eprintln!("FAULT {fault}");
        self.faults.push(fault);
    }

    /// Judges the lines that `harness.rs` printed for one program.
    pub fn judge(&mut self, program: &str, lines: &str) {
        let mut inputs = BTreeMap::<_, BTreeMap<_, [f64; 2]>>::new();
        for line in lines.lines() {
            let [input, way, value, slope] = line.split(';').collect::<Vec<_>>()[..] else {
                panic!("{program} printed {line:?}");
            };
            let result = [value, slope].map(|number| number.parse().unwrap());
            inputs.entry(input).or_default().insert(way, result);
        }
        for (input, results) in inputs {
            let agree = |way: &str, other: &str, tolerance: f64| {
                let mut pairs = results[way].into_iter().zip(results[other]);
                pairs.all(|(a, b)| b.is_finite() && (a - b).abs() <= tolerance * (1.0 + b.abs()))
            };
            if !(agree("above", "plain", 1e-9) && agree("below", "plain", 1e-9)) {
                self.unstable += 1;
                continue;
            }
            // Differences of a large value are noise, and across a kink they mean nothing.
            let is_smooth =
                results["plain"][0].abs() < 1e4 && agree("wide differences", "differences", 1e-6);
            for (way, other, tolerance) in PAIRS {
                if !results.contains_key(way) || way == "differences" && !is_smooth {
                    continue;
                } else if agree(way, other, tolerance) {
                    *self.agreed.entry(way).or_default() += 1;
                } else {
                    let (found, wanted) = (results[way], results[other]);
                    let what = format!("{input}: {way} gives {found:?}, and {other} {wanted:?}");
                    self.fault(program, &what);
                }
            }
        }
    }

    /// Whether nothing disagreed, and, but for a handful of programs, each way was compared on most
    /// inputs.
    pub fn has_passed(&self) -> bool {
        let count = |way| self.agreed.get(way).copied().unwrap_or(0);
        let inputs = count("reverse") + self.unstable;
        let is_covered = inputs < 200 || PAIRS.iter().all(|pair| 2 * count(pair.0) > inputs);
        self.faults.is_empty() && is_covered
    }
}
