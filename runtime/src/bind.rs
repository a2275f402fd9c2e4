//! How a macro's wrapper reads parameters and captures. The macro infers each type from its use;
//! these bounds make rustc confirm it.

use std::ops::Index;

/// A number or a `bool` of type `T`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "the closure uses this as `{T}`, and it is `{Self}`",
    label = "used as `{T}`",
    note = "a capture is a number, a `bool`, a slice or a tuple of them, or a reference to one",
    note = "if use does not tell its type, begin the closure with `let x: T = x;`"
)]
pub trait Scalar<T> {
    /// The value, where it lies.
    fn get(&self) -> &T;
}

/// An integer of any width, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "the closure uses this as an integer, and it is `{Self}`",
    label = "used as an integer of at most 64 bits"
)]
pub trait Count {
    /// The least and the greatest value of the type.
    const BOUNDS: (i128, i128);

    /// The value.
    fn get(&self) -> i128;
}

/// A container whose indexing is that of a slice.
#[diagnostic::on_unimplemented(
    message = "the closure uses this as a slice, and it is `{Self}`",
    label = "not a slice, an array or a `Vec`, nor a pointer to one",
    note = "borrow a slice of it outside the closure, and capture that"
)]
pub trait Slice {
    /// The type of the elements.
    type Item;

    /// The elements.
    fn items(&self) -> &[Self::Item];
}

/// An array that is an element of a slice.
#[diagnostic::on_unimplemented(
    message = "the closure indexes the rows of this, and they are `{Self}`",
    label = "its rows are not arrays, slices or `Vec`s",
    note = "use rows such as `[f64; 3]`, or one flat slice, as in `v[i * width + j]`"
)]
pub trait Row: Sized {
    /// The type of the row's elements.
    type Item;

    /// The elements of all the rows, if they lie end to end. The code was compiled for `expected`
    /// of them in each.
    #[inline]
    fn flatten(_rows: &[Self], _expected: Option<usize>) -> Option<&[Self::Item]> {
        None
    }
}

/// The type `T` itself.
#[diagnostic::on_unimplemented(
    message = "the closure uses the elements of this as `{T}`, and they are `{Self}`",
    label = "used as `[{T}]`",
    note = "if use does not tell their type, begin the closure with `let v: &[T] = &v;`"
)]
pub trait Element<T>: Sized {
    /// The same slice.
    fn same(elements: &[Self]) -> &[T];
}

/// Finds what `place[i]` indexes: a method call follows pointers just as indexing does.
pub trait Indexed {
    /// The first type behind the receiver that can be indexed.
    #[inline]
    fn __dxir_indexed(&self) -> &Self {
        self
    }
}

impl<T: Index<usize> + ?Sized> Indexed for T {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Scalar<$ty> for $ty {
            #[inline]
            fn get(&self) -> &$ty {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl Element<$ty> for $ty {
            #[inline]
            fn same(elements: &[$ty]) -> &[$ty] {
                elements
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        scalars!($ty);

        #[diagnostic::do_not_recommend]
        impl Count for $ty {
            const BOUNDS: (i128, i128) = (<$ty>::MIN as i128, <$ty>::MAX as i128);

            #[inline]
            fn get(&self) -> i128 {
                *self as i128
            }
        }
    )*};
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, S: Scalar<T>> Scalar<T> for $reference {
            #[inline]
            fn get(&self) -> &T {
                S::get(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S: Count> Count for $reference {
            const BOUNDS: (i128, i128) = S::BOUNDS;

            #[inline]
            fn get(&self) -> i128 {
                S::get(self)
            }
        }
    )*};
}

macro_rules! slices {
    ($($ty:ty $(where $length:ident)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T $(, const $length: usize)?> Slice for $ty {
            type Item = T;

            #[inline]
            fn items(&self) -> &[T] {
                self
            }
        }
    )*};
}

scalars!(bool f32 f64);
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
references!(&S, &mut S);
slices!([T], Vec<T>, [T; N] where N);

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Row for [T; N] {
    type Item = T;

    #[inline]
    #[track_caller]
    fn flatten(rows: &[Self], expected: Option<usize>) -> Option<&[T]> {
        check_length(N, expected);
        Some(rows.as_flattened())
    }
}

macro_rules! scattered {
    ($($ty:ty $(where $length:ident)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T $(, const $length: usize)?> Row for $ty {
            type Item = T;
        }
    )*};
}

scattered!(Vec<T>, Box<[T]>, &[T], &Vec<T>, &[T; N] where N);

/// A scalar, behind any references.
#[inline]
pub fn scalar<T, S: Scalar<T>>(source: &S) -> &T {
    source.get()
}

/// The value of an integer whose width the macro does not know.
#[inline]
#[track_caller]
pub fn count<C: Count>(source: &C) -> i64 {
    source.get().try_into().expect(
        "a captured integer above i64::MAX needs its type: begin the closure with `let n: u64 = n;`",
    )
}

/// The bounds of such an integer's type, as far as an `i64` holds them.
#[inline]
pub fn bounds<C: Count>(_: &C) -> (i64, i64) {
    (C::BOUNDS.0 as i64, C::BOUNDS.1.try_into().unwrap_or(i64::MAX))
}

/// The elements of a container. `reported` is what `len()` gives the closure, and `expected` is
/// the length that the code was compiled for.
#[inline]
#[track_caller]
pub fn slice<S: Slice + ?Sized>(
    source: &S,
    reported: usize,
    expected: Option<usize>,
) -> &[S::Item] {
    let items = source.items();
    assert!(
        reported == items.len(),
        "a capture's `len()` is not that of its slice: borrow the slice outside the closure"
    );
    check_length(items.len(), expected);
    items
}

/// The elements of all the rows, as [`Row::flatten`] gives them.
#[inline]
#[track_caller]
pub fn flatten<R: Row>(rows: Option<&[R]>, expected: Option<usize>) -> Option<&[R::Item]> {
    R::flatten(rows?, expected)
}

/// Something whose `is_empty()` compiled code takes from its `len()`.
#[inline]
#[track_caller]
pub fn agreeing<T: ?Sized>(source: &T, length: usize, is_empty: bool) -> &T {
    assert!(
        is_empty == (length == 0),
        "a capture's `is_empty()` disagrees with its `len()`: call it outside the closure"
    );
    source
}

/// A slice, once rustc agrees on the type of its elements.
#[inline]
pub fn elements<T, E: Element<T>>(slice: &[E]) -> &[T] {
    E::same(slice)
}

/// Panics unless the buffer for the gradient by the parameter `name` is as long as that.
#[inline]
#[track_caller]
pub fn check_buffer(found: usize, length: usize, name: &str) {
    assert!(
        found == length,
        "`{name}` has length {length}, but the buffer for its gradient has length {found}"
    );
}

#[inline]
#[track_caller]
fn check_length(found: usize, expected: Option<usize>) {
    if let Some(expected) = expected {
        assert!(
            found == expected,
            "the closure uses a slice of length {found} as an array of length {expected}"
        );
    }
}
