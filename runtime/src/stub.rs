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

/// What a function returns. Its `map` goes through an `Option` or a `Result`, and [`Certain`] gives
/// one to every other type.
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

/// The result of a function that cannot fail.
pub trait Certain<T>: Sized {
    /// Another result.
    fn map<U>(self, _: impl FnOnce(T) -> U) -> U {
        conjure()
    }
}

impl<T> Certain<T> for Returned<T> {}

/// A result that `vmap!` can give a batch of.
pub trait Batched {
    /// The batch.
    type Batch;
}

/// A batch of a marker's type.
pub fn batched<T: Batched>(_: Marker<T>) -> T::Batch {
    conjure()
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
        tuples!($($rest)*);
    };
}

items! {
    [] bool, [] f32, [] f64, [] i8, [] i16, [] i32, [] i64, [] isize,
    [] u8, [] u16, [] u32, [] u64, [] usize,
    [T] Vec<T>, [T] Option<T>, [T, E] Result<T, E>, [T, const N: usize] [T; N],
}
tuples!(A B C D E F G H I J K L);
