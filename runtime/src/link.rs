//! How a call site reaches a marked item's surroundings, which it cannot name.

use std::sync::LazyLock;

/// Implemented once for each key, on `()`, so that `L` is inferred from the key.
pub trait Linked<L: 'static, const KEY: u128> {
    /// The value whose methods the attribute wrote.
    const LINK: &'static L;
}

/// The value whose methods stand next to the item with this key.
#[inline]
pub const fn link<L: 'static, const KEY: u128>() -> &'static L
where
    (): Linked<L, KEY>,
{
    <() as Linked<L, KEY>>::LINK
}

/// Implemented once for the key of each marked type `T`, on `()`. `A` is a tuple of its arguments.
pub trait Marked<T, const KEY: u128, A> {
    /// `T` itself.
    type Type;
}

/// With `_` for `T`, the marked type with this key.
pub type Named<T, const KEY: u128, A> = <() as Marked<T, KEY, A>>::Type;

/// Stops the build unless both are the address of one function.
///
/// # Safety
///
/// It must be evaluated at compile time, where each function is an allocation of its own and the
/// distance between two of them is an error.
pub const unsafe fn name_hides_the_marked_function([marked, named]: [*const (); 2]) {
    // SAFETY: the pointers are equal, or else the evaluator reports that they are not.
    let distance = unsafe { marked.cast::<u8>().offset_from(named.cast()) };
    assert!(distance == 0, "this name hides a `#[differentiable]` function: rename one of the two");
}

/// Stands in for the macro of an item that is not marked, and hands over nothing.
#[doc(hidden)]
#[macro_export]
macro_rules! __dxir_unmarked {
    ([$($next:tt)*] $($state:tt)*) => { $($next)*! { $($state)* {} } };
}

/// That macro, alone in a module for a glob to import.
pub mod fallback {
    pub use __dxir_unmarked as it;
}

/// A constant or a static whose type the attribute cannot see. Method lookup sorts it into one of a
/// few views, and the view's number then gives a type that a signature can spell.
pub struct Unseen<'a, T>(pub &'a T);

/// What a helper's constant is seen as, unless it is a scalar, or an array or a slice of scalars.
pub struct Unreadable;

/// A value under the view numbered `N`.
pub struct Viewer<'a, const N: usize>(&'a Viewed<N>)
where
    (): View<N>;

impl<'a, const N: usize> Viewer<'a, N>
where
    (): View<N>,
{
    /// The value.
    #[inline]
    pub fn view(self) -> &'a Viewed<N> {
        self.0
    }
}

/// The number of the view that a closure returns. The closure is not called.
pub const fn view_number<'a, const N: usize>(_: &impl Fn() -> Viewer<'a, N>) -> usize
where
    (): View<N>,
{
    N
}

/// Implemented once for each view, on `()`.
pub trait View<const N: usize> {
    /// What the view shows.
    type Type: ?Sized + 'static;
}

/// What the view numbered `N` shows.
pub type Viewed<const N: usize> = <() as View<N>>::Type;

/// The traits that sort an [`Unseen`].
pub mod viewers {
    use super::{Unreadable, Unseen, Viewer};

    /// For the types that have a view.
    pub trait Readable {
        /// A [`Viewer`].
        type Viewer;

        /// The value under its view.
        fn __dxir_viewer(&self) -> Self::Viewer;
    }

    /// For all the others: its method takes one more reference, so it is tried later.
    pub trait Other {
        /// A view of nothing.
        fn __dxir_viewer(&self) -> Viewer<'static, 0> {
            Viewer(&Unreadable)
        }
    }

    impl<T> Other for &Unseen<'_, T> {}
}

impl View<0> for () {
    type Type = Unreadable;
}

macro_rules! view {
    ($number:expr, $shown:ty: $([$($generics:tt)*] $ty:ty),*) => {
        impl View<{ $number }> for () {
            type Type = $shown;
        }

        $(impl<'a, $($generics)*> viewers::Readable for Unseen<'a, $ty> {
            type Viewer = Viewer<'a, { $number }>;

            #[inline]
            fn __dxir_viewer(&self) -> Self::Viewer {
                let shown: &'a $shown = self.0;
                Viewer(shown)
            }
        })*
    };
}

macro_rules! views {
    ($($number:literal $ty:ty),*) => {$(
        view!(2 * $number, $ty: [] $ty, [] LazyLock<$ty>);
        view!(2 * $number + 1, [$ty]: [const N: usize] [$ty; N], [] &'static [$ty], [] LazyLock<Vec<$ty>>);
    )*};
}

views!(1 f32, 2 f64, 3 bool, 4 i8, 5 i16, 6 i32, 7 i64, 8 isize, 9 u8, 10 u16, 11 u32, 12 u64, 13 usize);
