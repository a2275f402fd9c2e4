//! One field of each element of a slice, read where it lies.

use crate::Staging;
use std::marker::PhantomData;

/// Scalars at equal distances in memory.
pub struct Strided<'a, T: 'static> {
    start: *const T,
    count: usize,
    stride: usize,
    items: PhantomData<&'a T>,
    /// What `start` points into, if the scalars had to be copied.
    _copy: Option<Staging<T>>,
}

impl<'a, T: Copy> Strided<'a, T> {
    /// The `field` of each of `items`. They are copied only if they lie behind pointers.
    #[inline]
    pub fn new<I>(items: &'a [I], field: impl Fn(&I) -> &T) -> Self {
        let (start, count) = (items.as_ptr(), items.len());
        let offset = |first| std::ptr::from_ref(field(first)).addr().wrapping_sub(start.addr());
        let offset = items.first().map_or(0, offset);
        if offset < size_of::<I>() && size_of::<I>().is_multiple_of(size_of::<T>()) {
            let (start, stride) =
                (start.wrapping_byte_add(offset), size_of::<I>() / size_of::<T>());
            return Self { start: start.cast(), count, stride, items: PhantomData, _copy: None };
        }
        let mut copy = Staging::new();
        copy.extend(items.iter().map(|item| *field(item)));
        Self { start: copy.as_ptr(), count, stride: 1, items: PhantomData, _copy: Some(copy) }
    }

    /// The first scalar.
    #[inline]
    pub fn as_ptr(&self) -> *const T {
        self.start
    }

    /// How many there are.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "an expansion asks it as it asks a slice")]
    pub fn len(&self) -> usize {
        self.count
    }

    /// The distance from one to the next, in scalars.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The length of the memory from the first to the last, in scalars.
    #[inline]
    pub fn extent(&self) -> usize {
        self.count.checked_sub(1).map_or(0, |last| last * self.stride + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_copied_only_from_behind_a_pointer() {
        let items = [(1u8, 2.0f32, &5.0f32), (3, 4.0, &6.0)];
        let (inline, behind) = (Strided::new(&items, |it| &it.1), Strided::new(&items, |it| it.2));
        assert!(std::ptr::eq(inline.as_ptr(), &items[0].1));
        assert!(std::ptr::eq(inline.as_ptr().wrapping_add(inline.extent() - 1), &items[1].1));
        assert_eq!((behind.stride(), behind._copy.as_deref()), (1, Some(&vec![5.0, 6.0])));
    }
}
