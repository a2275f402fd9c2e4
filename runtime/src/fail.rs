//! The panics of a macro's wrapper.

/// Panics for a failed check. Each of `details` takes the place of one `{}` in `message`.
#[cold]
#[track_caller]
pub fn fail(message: &'static str, details: &[usize]) -> ! {
    if details.is_empty() {
        std::panic::panic_any(message);
    }
    let fill = |text: String, detail: &usize| text.replacen("{}", &detail.to_string(), 1);
    std::panic::panic_any(details.iter().fold(message.to_owned(), fill))
}

/// Runs `work`. If that panics, `clean_up` runs before the panic goes on.
pub fn or_clean_up<T>(work: impl FnOnce() -> T, clean_up: impl FnOnce()) -> T {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        clean_up();
        std::panic::resume_unwind(panic)
    })
}

/// The error of a closure whose compiled form has failed.
#[track_caller]
pub fn error<T, E>(result: Result<T, E>) -> E {
    result.err().expect("the compiled function gave an `Err`, and the closure itself did not")
}

/// Panics in place of a derivative that was refused under `DXIR_STRICT=0`.
#[track_caller]
pub fn refused<R>(message: &'static str) -> R {
    fail(message, &[])
}
