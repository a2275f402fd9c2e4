//! Markdown tables that also line up in a terminal, printed a row at a time.

/// The widths of the leading columns, which hold names. The rest hold numbers.
const NAMES: [usize; 2] = [24, 10];
const NUMBER: usize = 8;

/// Starts a table.
pub fn print_header(titles: &[&str]) {
    print_row(titles);
    let rule = |column| match NAMES.get(column) {
        Some(&width) => "-".repeat(width),
        None => format!("{:->NUMBER$}", ":"),
    };
    print_row(&Vec::from_iter((0..titles.len()).map(rule)));
}

/// Goes on with it.
pub fn print_row(cells: &[impl AsRef<str>]) {
    for (column, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
        match NAMES.get(column) {
            Some(&width) => print!("| {cell:width$} "),
            None => print!("| {cell:>NUMBER$} "),
        }
    }
    println!("|");
}

/// A time to three digits, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let mut units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")].into_iter();
    let (size, unit) = units.find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    let amount = seconds / size;
    let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
    format!("{amount:.decimals$} {unit}")
}
