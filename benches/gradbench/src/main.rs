//! Answers a GradBench eval on standard input and output.

fn main() -> std::io::Result<()> {
    dxir_gradbench::serve(std::io::stdin().lock(), std::io::stdout().lock())
}
