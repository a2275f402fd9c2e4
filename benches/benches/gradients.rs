//! DXIR alone under criterion, to compare one commit with another: `cargo bench -p dxir-benches`.

use criterion::Criterion;
use dxir_benches::{Result, programs};

fn main() -> Result {
    let mut criterion = Criterion::default().configure_from_args();
    for program in programs::all() {
        for &size in program.sizes {
            (program.run)(size, &mut |mut case| {
                case.check()?;
                let mut group = criterion.benchmark_group(program.label(size));
                for row in &mut case.rows {
                    group.bench_function(row.call.name(), |bencher| {
                        bencher.iter_custom(|calls| row.dxir.time(calls))
                    });
                }
                Ok(())
            })?;
        }
    }
    criterion.final_summary();
    Ok(())
}
