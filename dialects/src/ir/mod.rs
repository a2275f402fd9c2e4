//! Handles to IR.
//!
//! A handle is a `Copy` pointer, as in MLIR's C++ and in melior, and has the same rule: it must not
//! be used once its op is erased or its [`Module`](crate::Module) is dropped. In a pass, it may still be a key.

/// Calls MLIR's C API on handles.
macro_rules! ffi {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: handles are live by the rule above, strings and slices outlive the call, and the
        // caller has checked any kind or index that the function expects.
        unsafe { mlir_sys::$function($($argument),*) }
    };
}
pub(crate) use ffi;

/// Defines a handle that compares and hashes by address.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident), $print:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(pub(crate) mlir_sys::$raw);

        impl $name {
            #[allow(dead_code, reason = "not every handle can be null")]
            pub(crate) fn non_null(raw: mlir_sys::$raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.ptr == other.0.ptr
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(&$crate::ir::text::printed(|callback, data| {
                    $crate::ir::ffi!($print(self.0, callback, data))
                }))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}

mod attr;
mod block;
mod contraction;
pub(crate) mod erased;
mod kind;
mod loc;
mod op;
mod routine;
pub(crate) mod text;
mod types;
mod value;
mod views;

pub use attr::Attr;
pub use block::Block;
pub use contraction::{Contraction, Window};
pub use kind::Kind;
pub use loc::{Loc, Position};
pub use op::Op;
pub use routine::Routine;
pub use types::{Scalar, Type};
pub use value::{Use, Value};
pub use views::{Branch, Callees, Func, Loop, Request};
