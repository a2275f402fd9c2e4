//! What rustc is asked about the user's types, in code that is checked and never run.

use crate::bind::Slice;
use crate::stub::{Marker, conjure};
use std::marker::PhantomData;
use std::ops::{Deref, Index};

/// The marker of a type.
pub fn marker<T: ?Sized>() -> Marker<T> {
    PhantomData
}

/// The marker of a value's type.
pub fn marker_of<T>(_: T) -> Marker<T> {
    PhantomData
}

/// The marker of an array, whose element and length are left to inference.
pub fn any_array<T, const N: usize>() -> Marker<[T; N]> {
    PhantomData
}

/// A place of a marker's type.
pub fn place<'a, T: ?Sized>(_: Marker<T>) -> &'a mut T {
    conjure()
}

/// A slice, an array or a `Vec`, behind nothing but the pointers of std.
#[diagnostic::on_unimplemented(
    message = "the closure loops over this as over a slice, and `{Self}` has an iterator of its own",
    label = "not a slice, an array or a `Vec`",
    note = "borrow a slice of it outside the closure, and capture that"
)]
pub trait Unwrapped {}

macro_rules! unwrapped {
    ($([$($generics:tt)*] $ty:ty,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Unwrapped for $ty {}
    )*};
}

unwrapped! {
    [T] [T], [T] Vec<T>, [T, const N: usize] [T; N],
    [S: Unwrapped + ?Sized] &S, [S: Unwrapped + ?Sized] &mut S, [S: Unwrapped + ?Sized] Box<S>,
    [S: Unwrapped + ?Sized] std::rc::Rc<S>, [S: Unwrapped + ?Sized] std::sync::Arc<S>,
    [S: Unwrapped + ToOwned + ?Sized] std::borrow::Cow<'_, S>,
    [S: Unwrapped, F] std::sync::LazyLock<S, F>, [S: Unwrapped, F] std::cell::LazyCell<S, F>,
    [S: Unwrapped + ?Sized] std::cell::Ref<'_, S>, [S: Unwrapped + ?Sized] std::cell::RefMut<'_, S>,
    [S: Unwrapped + ?Sized] std::sync::MutexGuard<'_, S>,
    [S: Unwrapped + ?Sized] std::sync::RwLockReadGuard<'_, S>,
    [S: Unwrapped + ?Sized] std::sync::RwLockWriteGuard<'_, S>,
}

/// Compiles only for what loops as a slice does.
pub fn unwrapped<S: Unwrapped + ?Sized>(_: &S) {}

/// The type of a capture that is used as a slice.
pub struct Capture<T: ?Sized>(Marker<T>);

impl<T: ?Sized> Capture<T> {
    /// That of a place.
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

/// A pointer to a slice that has no methods.
pub struct NoWrapper;

impl Deref for NoWrapper {
    type Target = [()];

    fn deref(&self) -> &[()] {
        &[]
    }
}

/// For a capture that has no wrapper of the user's.
pub trait Direct {
    /// What stands for its wrapper.
    fn __dxir_wrapper(&self) -> NoWrapper {
        NoWrapper
    }
}

impl<T: Unwrapped + ?Sized> Direct for Capture<T> {}

/// For all the others: its method takes one more reference, so it is tried later.
pub trait Wrapped<T> {
    /// A value of the capture's type.
    fn __dxir_wrapper(&self) -> T {
        conjure()
    }
}

impl<T> Wrapped<T> for &Capture<T> {}

/// What a method gives that no wrapper hides.
pub struct MethodOfTheSlice;

/// Finds what `place[a..b]` indexes, as [`Indexed`](crate::bind::Indexed) does for `place[i]`.
pub trait Cut<I> {
    /// The first type behind the receiver that has any index.
    fn __dxir_cut(&self, _: I) -> &Self {
        self
    }
}

impl<T: Index<I> + ?Sized, I> Cut<I> for T {}

/// Compiles only for a slice, an array or a `Vec`.
pub fn is_slice<S: Slice + ?Sized>(_: &S) {}

/// A tuple of `N` fields, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "the closure takes a part of this for a tuple of {N} fields, and that is `{Self}`",
    label = "its use does not tell its type",
    note = "begin the closure with `let v: &[T] = &v;`, where `T` is the type of its elements"
)]
pub trait Tuple<const N: usize> {}

macro_rules! tuples {
    ($($count:literal: $($field:ident)*,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($field),*> Tuple<$count> for ($($field),*) {}
    )*};
}

tuples!(2: A B, 3: A B C, 4: A B C D, 5: A B C D E, 6: A B C D E F,);

#[diagnostic::do_not_recommend]
impl<T: Tuple<N>, const N: usize> Tuple<N> for &T {}

/// Compiles only for a tuple of `N` fields.
pub fn is_tuple<const N: usize>(_: &impl Tuple<N>) {}

/// A `bool` that a type holds.
pub struct Answer<const YES: bool>;

/// The answer that a closure gives. The closure is not called.
pub const fn answer<const YES: bool>(_: &impl Fn() -> Answer<YES>) -> bool {
    YES
}

/// Tells whether `L` implements an operator with `R`. A method of its own comes first where the
/// bound may hold, and otherwise that of [`Lacks`] is found.
pub struct Operands<L: ?Sized, R: ?Sized = ()>(Marker<L>, Marker<R>);

macro_rules! operators {
    ($($name:ident $(<$right:ident>)? in $module:ident,)*) => {
        /// The answer for the operators that are not implemented.
        #[allow(non_snake_case, missing_docs, reason = "each is named after its trait")]
        pub trait Lacks: Sized {
            $(fn $name(self) -> Answer<false> { Answer })*
        }

        $(
            #[allow(non_snake_case, missing_docs, drop_bounds, reason = "it is named after its trait")]
            impl<L: std::$module::$name$(<$right>)? + ?Sized, R> Operands<L, R> {
                pub fn $name(self) -> Answer<true> { Answer }
            }
        )*
    };
}

operators! {
    Add<R> in ops, Sub<R> in ops, Mul<R> in ops, Div<R> in ops, Rem<R> in ops, Neg in ops, Not in ops,
    AddAssign<R> in ops, SubAssign<R> in ops, MulAssign<R> in ops, DivAssign<R> in ops,
    RemAssign<R> in ops, Index<R> in ops, IndexMut<R> in ops, Drop in ops, Deref in ops,
    PartialEq<R> in cmp, PartialOrd<R> in cmp, Sum<R> in iter, Product<R> in iter, From<R> in convert,
}

impl<L: ?Sized, R: ?Sized> Lacks for Operands<L, R> {}

/// A marked type with a `clone` or a `to_owned` that is written by hand, or a reference to one.
pub trait OwnClone {}

impl<T: OwnClone + ?Sized> OwnClone for &T {}
impl<T: OwnClone + ?Sized> OwnClone for &mut T {}

/// What [`DereferenceBeforeCloning`] gives. Nothing can be done with it.
pub struct CopyOfTheReference;

/// Stops a call that copies a reference, where a derivative would run the type's own method.
#[allow(missing_docs, clippy::wrong_self_convention, reason = "they stand in for std's")]
pub trait DereferenceBeforeCloning: Sized {
    fn clone(self) -> CopyOfTheReference {
        CopyOfTheReference
    }

    fn to_owned(self) -> CopyOfTheReference {
        CopyOfTheReference
    }
}

impl<T: OwnClone + ?Sized> DereferenceBeforeCloning for &&T {}
impl<T: OwnClone + ?Sized> DereferenceBeforeCloning for &&mut T {}
