//! What a gradient holds where its struct has a field that DXIR cannot see into.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::{marker::PhantomData, path::PathBuf};

/// A type whose default holds no number, and so cannot be taken for a slope.
#[diagnostic::on_unimplemented(
    message = "a gradient cannot hold a field of type `{Self}`",
    note = "mark the type `#[differentiable]`, or keep it out of the differentiated struct"
)]
pub trait Blank: Default {}

macro_rules! blank {
    ($(<$($param:ident),*> $ty:ty),*) => {$(impl<$($param),*> Blank for $ty {})*};
}

blank!(
    <> String, <> &str, <> Box<str>, <> PathBuf, <> char, <> i128, <> u128,
    <T> PhantomData<T>, <T> Option<T>, <T> Vec<T>, <T> Box<[T]>, <T> VecDeque<T>,
    <T> HashSet<T>, <T> BTreeSet<T>, <K, V> HashMap<K, V>, <K, V> BTreeMap<K, V>
);

/// The empty value of a type.
pub fn blank<T: Blank>() -> T {
    T::default()
}
