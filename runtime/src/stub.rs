//! The types that the macros give, worked out by rustc for code that is checked and never run.

use std::marker::PhantomData;

/// A type, without a value.
pub type Marker<T> = PhantomData<fn() -> T>;

/// A value of any type.
pub fn conjure<T>() -> T {
    unreachable!("only the type is needed")
}

/// A value of a marker's type.
pub fn sample<T>(_: Marker<T>) -> T {
    conjure()
}

/// Two values of one type.
pub fn pair<T>(_: T) -> (T, T) {
    conjure()
}

/// The type that a closure returns. The closure is not called.
pub fn result_of<R>(_: impl FnOnce() -> R) -> Marker<R> {
    PhantomData
}

/// What a function returns. Its `map` goes through an `Option` or a `Result`, and its `batch` into
/// a tuple. [`Plain`] gives those methods to every other type.
pub struct Returned<R>(pub Marker<R>);

impl<T> Returned<Option<T>> {
    /// The same with another success.
    pub fn map<U>(self, _: impl FnOnce(T) -> U) -> Option<U> {
        conjure()
    }
}

impl<T, E> Returned<Result<T, E>> {
    /// The same with another success.
    pub fn map<U>(self, _: impl FnOnce(T) -> U) -> Result<U, E> {
        conjure()
    }
}

/// A result that is not looked into.
pub trait Plain<T>: Sized {
    /// Another result.
    fn map<U>(self, _: impl FnOnce(T) -> U) -> U {
        conjure()
    }

    /// A batch of it.
    fn batch(self) -> Vec<T> {
        conjure()
    }
}

impl<T> Plain<T> for Returned<T> {}

/// A field of a tuple that `vmap!` gives a batch of.
#[diagnostic::on_unimplemented(
    message = "a `vmap!` inside a closure cannot return `{Self}` in a tuple",
    note = "return it alone, or return its fields"
)]
pub trait Batched {
    /// The batch.
    type Batch;
}

macro_rules! items {
    ($([$($generics:tt)*] $ty:ty,)*) => {$(
        impl<$($generics)*> Batched for $ty {
            type Batch = Vec<Self>;
        }
    )*};
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Batched, $($rest: Batched),*> Batched for ($first, $($rest,)*) {
            type Batch = ($first::Batch, $($rest::Batch,)*);
        }

        impl<$first, $($rest),*> Returned<($first, $($rest,)*)> {
            /// A batch of each field.
            pub fn batch(self) -> <($first, $($rest,)*) as Batched>::Batch
            where
                ($first, $($rest,)*): Batched,
            {
                conjure()
            }
        }

        tuples!($($rest)*);
    };
}

items! {
    [] bool, [] f32, [] f64, [] i8, [] i16, [] i32, [] i64, [] isize,
    [] u8, [] u16, [] u32, [] u64, [] usize,
    [T] Vec<T>, [T] Option<T>, [T, E] Result<T, E>, [T, const N: usize] [T; N],
}
tuples!(A B C D E F G H I J K L);
