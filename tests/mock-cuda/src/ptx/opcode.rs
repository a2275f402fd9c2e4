//! The dotted name of an instruction. A decoder takes the parts that it knows, and none may be left.

use super::parse::Space;

pub struct Opcode<'a> {
    pub name: &'a str,
    modifiers: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    /// `b`, `u`, `s`, `f`, or `p` for a predicate.
    pub class: u8,
    pub bits: u32,
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        let (class, bits) = name.split_at_checked(1)?;
        let bits = match (class, bits) {
            ("p", "red") => 1,
            ("b" | "u" | "s", "8" | "16") | ("b" | "u" | "s" | "f", "32" | "64") => {
                bits.parse().ok()?
            }
            _ => return None,
        };
        Some(Self { class: class.as_bytes()[0], bits })
    }

    pub fn is_float(self) -> bool {
        self.class == b'f'
    }

    pub fn is_signed(self) -> bool {
        self.class == b's'
    }

    pub fn unsigned(self, word: u64) -> u64 {
        word & u64::MAX >> (64 - self.bits)
    }

    /// The low bits of a word, extended as the type says.
    pub fn extend(self, word: u64) -> u64 {
        let sign = u64::from(self.is_signed()) << (self.bits - 1);
        (self.unsigned(word) ^ sign).wrapping_sub(sign)
    }

    /// The integer in the low bits of a word.
    pub fn value(self, word: u64) -> i128 {
        if self.is_signed() {
            (self.extend(word) as i64).into()
        } else {
            self.unsigned(word).into()
        }
    }

    pub fn saturate(self, value: i128) -> u64 {
        let least = -(i128::from(self.is_signed()) << (self.bits - 1));
        value.clamp(least, least + (1 << self.bits) - 1) as u64
    }
}

impl<'a> Opcode<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        Self { name: parts.next().unwrap_or_default(), modifiers: parts.collect() }
    }

    /// Takes the first modifier that means something to `read`.
    fn find<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let at = self.modifiers.iter().position(|modifier| read(modifier).is_some())?;
        read(self.modifiers.remove(at))
    }

    /// Takes one of the modifiers that `choices` lists between spaces.
    pub fn one_of(&mut self, choices: &str) -> Option<&'a str> {
        self.find(|modifier| choices.split(' ').any(|it| it == modifier).then_some(modifier))
    }

    pub fn has(&mut self, choices: &str) -> bool {
        self.one_of(choices).is_some()
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.find(Type::named)
    }

    pub fn space(&mut self) -> Space {
        self.find(Space::named).unwrap_or(Space::Generic)
    }

    pub fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}
