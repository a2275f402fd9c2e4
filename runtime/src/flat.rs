//! A value's floats as one list.

use std::marker::PhantomData;

/// The floats in a value, in the order of its fields and elements, as an optimiser wants them.
///
/// Every `#[differentiable]` struct or enum has this; its methods panic if one of its fields does
/// not. Integers, `bool` and text hold no floats. An `f32` is widened on the way out, and rounded on
/// the way in.
pub trait Flat {
    /// Shows each float to `visit`.
    fn for_each_float(&self, visit: &mut dyn FnMut(f64));

    /// Lets `visit` change each float.
    fn for_each_float_mut(&mut self, visit: &mut dyn FnMut(&mut f64));

    /// How many floats there are.
    fn flat_len(&self) -> usize {
        let mut length = 0;
        self.for_each_float(&mut |_| length += 1);
        length
    }

    /// The floats.
    fn to_flat(&self) -> Vec<f64> {
        let mut flat = Vec::new();
        self.for_each_float(&mut |float| flat.push(float));
        flat
    }

    /// Writes the floats to `flat`.
    ///
    /// # Panics
    ///
    /// If its length is not [`flat_len`](Self::flat_len). Nothing is written then.
    #[track_caller]
    fn copy_to_flat(&self, flat: &mut [f64]) {
        check_length(self.flat_len(), flat.len());
        let mut places = flat.iter_mut();
        self.for_each_float(&mut |float| {
            places.next().into_iter().for_each(|place| *place = float)
        });
    }

    /// Takes its floats from `flat`, and keeps its shape and all else.
    ///
    /// # Panics
    ///
    /// If its length is not [`flat_len`](Self::flat_len). Nothing is written then.
    #[track_caller]
    fn copy_from_flat(&mut self, flat: &[f64]) {
        check_length(self.flat_len(), flat.len());
        let mut floats = flat.iter();
        self.for_each_float_mut(&mut |place| *place = *floats.next().unwrap_or(place));
    }
}

#[track_caller]
fn check_length(floats: usize, found: usize) {
    assert!(floats == found, "the value holds {floats} floats, but the slice has length {found}");
}

/// The type of a field, which method lookup sorts into [`FlatPart`] or else [`OtherPart`].
pub struct Part<T>(PhantomData<T>);

impl<T> Part<T> {
    /// That of a field.
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

/// For a field that is [`Flat`].
pub trait FlatPart<T: Flat> {
    /// [`Flat::for_each_float`].
    fn __dxir_read(&self, field: &T, visit: &mut dyn FnMut(f64)) {
        field.for_each_float(visit);
    }

    /// [`Flat::for_each_float_mut`].
    fn __dxir_write(&self, field: &mut T, visit: &mut dyn FnMut(&mut f64)) {
        field.for_each_float_mut(visit);
    }
}

/// For any other field. It may hold floats, so to pass over it could lose some.
pub trait OtherPart<T> {
    /// Panics.
    fn __dxir_read(&self, _: &T, _: &mut dyn FnMut(f64)) {
        let name = std::any::type_name::<T>();
        panic!("a field of type `{name}` has no flat form: mark the type, or implement `Flat`");
    }

    /// Panics.
    fn __dxir_write(&self, field: &mut T, _: &mut dyn FnMut(&mut f64)) {
        self.__dxir_read(field, &mut |_| {});
    }
}

impl<T: Flat> FlatPart<T> for Part<T> {}
impl<T> OtherPart<T> for &Part<T> {}

impl Flat for f64 {
    fn for_each_float(&self, visit: &mut dyn FnMut(f64)) {
        visit(*self);
    }

    fn for_each_float_mut(&mut self, visit: &mut dyn FnMut(&mut f64)) {
        visit(self);
    }
}

impl Flat for f32 {
    fn for_each_float(&self, visit: &mut dyn FnMut(f64)) {
        visit(f64::from(*self));
    }

    fn for_each_float_mut(&mut self, visit: &mut dyn FnMut(&mut f64)) {
        let mut wide = f64::from(*self);
        visit(&mut wide);
        *self = wide as f32;
    }
}

macro_rules! without_floats {
    ($($ty:ty),*) => {$(
        impl Flat for $ty {
            fn for_each_float(&self, _: &mut dyn FnMut(f64)) {}
            fn for_each_float_mut(&mut self, _: &mut dyn FnMut(&mut f64)) {}
        }
    )*};
}

macro_rules! collections {
    ($($ty:ty $(where $length:ident)?),*) => {$(
        impl<T: Flat $(, const $length: usize)?> Flat for $ty {
            fn for_each_float(&self, visit: &mut dyn FnMut(f64)) {
                self.iter().for_each(|item| item.for_each_float(visit));
            }

            fn for_each_float_mut(&mut self, visit: &mut dyn FnMut(&mut f64)) {
                self.iter_mut().for_each(|item| item.for_each_float_mut(visit));
            }
        }
    )*};
}

macro_rules! tuples {
    ($(($($ty:ident $at:tt)*))*) => {$(
        impl<$($ty: Flat),*> Flat for ($($ty,)*) {
            fn for_each_float(&self, visit: &mut dyn FnMut(f64)) {
                $(self.$at.for_each_float(visit);)*
            }

            fn for_each_float_mut(&mut self, visit: &mut dyn FnMut(&mut f64)) {
                $(self.$at.for_each_float_mut(visit);)*
            }
        }
    )*};
}

without_floats!((), bool, char, String, &str, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
collections!([T], Box<[T]>, Vec<T>, Option<T>, [T; N] where N);
tuples!((A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
