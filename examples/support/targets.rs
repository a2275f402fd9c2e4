//! What the examples use to run on the GPU, or else on the CPU.

/// Says where the example runs.
pub fn has_gpu() -> bool {
    let gpu = dxir::gpu::info();
    match &gpu {
        Ok(gpu) => println!("Running on the {}.", gpu.name),
        Err(reason) => {
            println!("There is no GPU to use: {reason}.\nRunning the same source on the CPU.")
        }
    }
    gpu.is_ok()
}

/// The count after `name`, which is the only option of the example.
pub fn count_option(name: &str, default: usize) -> Result<usize, String> {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => Some(default),
        [option, count] if option == name => count.parse().ok().filter(|&count| count > 0),
        _ => None,
    }
    .ok_or(format!("the only option is {name} N, with N above 0 ({default} by default)"))
}
