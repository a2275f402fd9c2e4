//! Random programs against plain Rust on dual numbers: in both modes, compiled and printed, with
//! coarsening and without, and on the mock of a GPU.
//!
//! `DXIR_PROGRAMS=first..end` chooses the programs; by default a few run. `./dev programs` is quicker
//! for many.

mod crates;
mod expressions;
mod loops;
mod program;
mod verdict;

use crates::Batch;
use dxir_runtime::Level;
use std::{env, fs, path::Path, time::Instant};
use verdict::Tally;

/// The programs in one crate.
const BATCH: usize = 100;

/// Programs that few others are like: one opens a tape on the GPU after a launch with sums, and one holds
/// vectors across many calls of scalar elementary functions.
const RARE: [u64; 2] = [4302, 4485];

#[test]
fn random_programs_agree_in_every_way() {
    let seeds: Vec<u64> = match env::var("DXIR_PROGRAMS") {
        Ok(range) => {
            let (first, end) = range.split_once("..").expect("DXIR_PROGRAMS is a range");
            (first.parse().unwrap()..end.parse().unwrap()).collect()
        }
        Err(_) => (0..18).chain(RARE).collect(),
    };
    let (mut tally, start, mut done) = (Tally::default(), Instant::now(), 0);
    // Each level costs a build of its own, so the batches of a long run take turns.
    let levels = Level::ALL.into_iter().filter(|&level| level <= Level::detected());
    for (some, level) in seeds.chunks(BATCH).zip(levels.cycle()) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("programs_{}", some[0]));
        let batch = Batch { folder, level: (seeds.len() >= BATCH).then_some(level) };
        let faults = tally.faults.len();
        for (seed, level, outcome) in batch.run(some) {
            let program = format!("program {seed}, {}", level.name());
            match outcome {
                Ok(lines) => tally.judge(&program, &lines),
                Err(error) => tally.fault(&program, &error),
            }
        }
        if tally.faults.len() > faults {
            eprintln!("The sources are in {}", batch.folder.display());
        } else if batch.level.is_some() {
            fs::remove_dir_all(batch.folder).unwrap();
        }
        done += some.len();
        let (all, seconds, faults) = (seeds.len(), start.elapsed().as_secs(), tally.faults.len());
        eprintln!("{done} of {all} programs in {seconds} s, {faults} faults");
    }
    eprintln!("Agreed: {:?}. Unstable inputs: {}.", tally.agreed, tally.unstable);
    assert!(tally.has_passed(), "{tally:#?}");
}
