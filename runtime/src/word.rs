//! Scalars as the words that [`Callbacks`](crate::Callbacks) take and give.

/// A scalar that fits in a word.
pub trait Word {
    /// The value in the low bits of `word`.
    fn read(word: u64) -> Self;

    /// A word with the value in its low bits.
    fn write(self) -> u64;
}

macro_rules! words {
    ($($ty:ty),*: |$word:ident| $read:expr, |$value:ident| $write:expr) => {$(
        #[allow(clippy::unnecessary_cast, reason = "one of the types is the word's")]
        impl Word for $ty {
            #[inline]
            fn read($word: u64) -> Self {
                $read
            }

            #[inline]
            fn write(self) -> u64 {
                let $value = self;
                $write
            }
        }
    )*};
}

words!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize: |word| word as Self, |value| value as u64);
words!(f32, f64: |word| Self::from_bits(word as _), |value| value.to_bits() as u64);
words!(bool: |word| word & 1 == 1, |value| value.into());
