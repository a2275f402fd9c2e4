//! Strings across the C API.

use melior::StringRef;
use mlir_sys::{MlirStringCallback, MlirStringRef};
use std::ffi::c_void;

/// Lends a string to MLIR for one call.
pub(crate) fn lend(text: &str) -> MlirStringRef {
    StringRef::new(text).to_raw()
}

/// The bytes of a string that MLIR owns. The caller picks a lifetime that MLIR keeps it for.
pub(crate) fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        return &[];
    }
    // SAFETY: a string reference that is not empty points to `length` bytes.
    unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }
}

/// A copy of a string that MLIR owns.
pub(crate) fn copied(text: MlirStringRef) -> String {
    String::from_utf8_lossy(bytes(text)).into_owned()
}

/// What one of MLIR's printing functions writes.
pub(crate) fn printed(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    unsafe extern "C" fn append(piece: MlirStringRef, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, which nothing else uses during the call.
        unsafe { &mut *buffer.cast::<Vec<u8>>() }.extend(bytes(piece));
    }
    let mut buffer = Vec::<u8>::new();
    print(Some(append), (&raw mut buffer).cast());
    String::from_utf8_lossy(&buffer).into_owned()
}
