//! One source for both targets.

/// Gives a macro's closure for the CPU and for the GPU, so that it is written once.
macro_rules! for_both {
    ($name:ident!($($arguments:tt)*)) => {
        ($name!($($arguments)*), $name!($($arguments)*, target = gpu))
    };
}
pub(crate) use for_both;
