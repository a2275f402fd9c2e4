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

/// Panics in place of a derivative that was refused under `DXIR_STRICT=0`.
#[track_caller]
pub fn refused<R>(message: &'static str) -> R {
    fail(message, &[])
}

/// A value of any type, for code that is only there to be type-checked.
pub fn conjure<T>() -> T {
    unreachable!("only the type is needed")
}
