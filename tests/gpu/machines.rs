//! Machines that cannot do the work. The driver starts once, so each case is a process of its own.

use dxir::gpu::{self, Device, Error};

/// Runs `check` in a process with the mock and this variable.
fn with_setting(name: &str, value: &str, check: fn()) {
    if std::env::var(name).as_deref() == Ok(value) {
        assert!(dxir_mock_cuda::install());
        return check();
    }
    if dxir_mock_cuda::install() {
        let test = std::thread::current().name().unwrap().to_owned();
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--exact", &test]).env(name, value).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains("ok. 1 passed"), "{text}");
    }
}

#[test]
fn no_device() {
    with_setting("MOCK_CUDA_DEVICES", "0", || {
        assert_eq!(gpu::info(), Err(Error::NoDevice));
        assert_eq!(Device::new(&1.0).unwrap_err(), Error::NoDevice);
    });
}

#[test]
fn an_old_device() {
    with_setting("MOCK_CUDA_CAPABILITY", "75", || {
        let expected = "the Mock CUDA has compute capability 7.5, and DXIR needs 8.0 or later";
        assert_eq!(gpu::info().unwrap_err().to_string(), expected);
    });
}

#[test]
fn an_old_driver() {
    with_setting("MOCK_CUDA_VERSION", "11080", || {
        assert_eq!(gpu::info(), Err(Error::OldDriver { major: 11, minor: 8 }));
    });
}

#[test]
fn little_memory() {
    with_setting("MOCK_CUDA_MEMORY", "100000", || {
        let (first, large) = (Device::new(&vec![1u8; 20_000]).unwrap(), vec![2u8; 90_000]);
        let expected = Error::OutOfMemory { requested: 90_000, free: 80_000, total: 100_000 };
        assert_eq!(Device::new(&large).unwrap_err(), expected);
        // What is kept for reuse goes back to the driver when that makes room.
        drop(first);
        let mut device = Device::new(&large).unwrap();
        assert_eq!(device.to_host().unwrap(), large);
        assert!(matches!(device.set(&vec![0; 200_000]), Err(Error::OutOfMemory { .. })));
        assert_eq!(device.to_host(), Err(Error::Spoiled));
        device.set(&vec![3]).unwrap();
        assert_eq!(device.to_host(), Ok(vec![3]));
    });
}

#[test]
fn a_warm_step_allocates_and_copies_nothing() {
    // Other tests would take its idle blocks.
    with_setting("MOCK_CUDA_DEVICES", "1", super::launcher::warm_steps);
}

#[test]
fn products_with_no_cublas() {
    with_setting("DXIR_CUBLAS", "0", || assert!(super::launcher::multiply([false; 3]).is_none()));
}

#[test]
fn a_cublas_that_is_named_and_not_there() {
    with_setting("DXIR_CUBLAS", "./missing.so", || {
        let message = support::panic_of(|| super::launcher::multiply([false; 3]));
        assert!(
            message.contains(r#"DXIR_CUBLAS is "./missing.so", which does not load"#),
            "{message}"
        );
    });
}
