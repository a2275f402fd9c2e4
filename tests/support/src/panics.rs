//! Panics as values.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a panic said, and where.
#[allow(missing_docs, reason = "as in `std::panic::Location`")]
#[derive(Debug, PartialEq)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

thread_local! {
    /// Where a panic goes, while this thread expects one.
    static CAUGHT: RefCell<Option<Vec<Panic>>> = const { RefCell::new(None) };
}

/// Runs `work`, and catches its panic without printing it.
pub fn outcome<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: std::sync::Once = std::sync::Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            let (payload, at) = (info.payload(), info.location().unwrap());
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap().into();
            let panic =
                Panic { message, file: at.file().into(), line: at.line(), column: at.column() };
            CAUGHT.with_borrow_mut(|caught| {
                caught.as_mut().map_or_else(|| usual(info), |list| list.push(panic))
            });
        }));
    });
    let outer = CAUGHT.replace(Some(Vec::new()));
    let result = catch_unwind(AssertUnwindSafe(work));
    let mut caught = CAUGHT.replace(outer).unwrap();
    result.map_err(|_| caught.remove(0))
}

/// The message that `work` panics with.
#[track_caller]
pub fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    outcome(work).err().expect("it should panic").message
}
