//! The table of what each macro costs, and how that grows.

use dxir_benches::{Result, macros};
use harness::rounds::{Timer, interleave};
use harness::table::{duration, print_header, print_row};
use std::time::Instant;

fn timer(work: &mut dyn FnMut()) -> Timer<'_, dxir_benches::Error> {
    Box::new(move |calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        Ok(start.elapsed())
    })
}

pub fn print(rounds: usize) -> Result {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for size in macros::SIZES {
        let mut row = 0;
        macros::run(size, &mut |program, name, plain, derived| {
            let timings = interleave(&mut [timer(plain), timer(derived)], rounds)?;
            if row == rows.len() {
                rows.push(vec![name.into(), program.into()]);
            }
            let (plain, derived) = (timings[0].least, timings[1].least);
            rows[row].extend([duration(derived), format!("{:.2}", derived / plain)]);
            row += 1;
            Ok(())
        })?;
    }
    println!("\nTime per call at each size, and that time over the plain Rust function's.\n");
    let sizes = macros::SIZES.into_iter().flat_map(|size| [size.to_string(), "× plain".into()]);
    let titles: Vec<_> = ["macro".into(), "program".into()].into_iter().chain(sizes).collect();
    print_header(&titles.iter().map(String::as_str).collect::<Vec<_>>());
    rows.iter().for_each(|row| print_row(row));
    Ok(())
}
