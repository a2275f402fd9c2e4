//! What the printed Rust calls where it stands in for native code, behind the same signature.
//! Prebuilt derivatives name these functions, so each stays as it is.

pub use crate::{Failure, Word};
use crate::{Frame, Output};
use std::ffi::c_void;

/// Leaves the details of a failed check in the frame, and gives the status.
///
/// # Safety
///
/// `frame` must be that of the running call.
pub unsafe fn report(frame: *mut Frame, failure: Failure) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { (*frame).fail(failure) }
}

/// Runs the [callback](crate::Callbacks) with this number.
///
/// # Safety
///
/// As for [`report`].
pub unsafe fn call_back(frame: *mut Frame, number: u32, words: &mut [u64]) {
    // SAFETY: the caller's promise.
    unsafe { ((*frame).callbacks)(number, words) }
}

/// Copies a result to the memory that an [`Output`] gives.
///
/// # Safety
///
/// `output` must be an unused one, for scalars that are laid out as `T` is.
pub unsafe fn give<T: Copy>(output: *mut c_void, result: &[T]) {
    type Reserve<T> = extern "C-unwind" fn(*mut c_void, usize) -> *mut T;
    // SAFETY: the field is such a function but for what its pointers point to, whatever the rows are,
    // and it makes room for so many scalars.
    unsafe {
        let reserve = output.byte_add(Output::<T>::RESERVE).cast::<Reserve<T>>().read();
        reserve(output, result.len()).copy_from_nonoverlapping(result.as_ptr(), result.len());
    }
}
