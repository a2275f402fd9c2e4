//! Rust's spelling of types, literals, expressions and lists.

use dxir_dialects::{Attr, Scalar, Sign};
use std::fmt;

/// The width of a line of the printed file.
pub const WIDTH: usize = 100;
/// One level of indentation.
pub const INDENT: &str = "    ";

/// A primitive type of Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prim {
    pub scalar: Scalar,
    pub sign: Sign,
}

impl Prim {
    pub const BOOL: Self = Self { scalar: Scalar::Bool, sign: Sign::Unsigned };
    pub const U32: Self = Self { scalar: Scalar::I32, sign: Sign::Unsigned };
    pub const USIZE: Self = Self { scalar: Scalar::Index, sign: Sign::Unsigned };

    /// The type for `scalar` with this sign, where Rust has one of each.
    pub fn new(scalar: Scalar, sign: Sign) -> Self {
        match scalar {
            Scalar::Bool => Self::BOOL,
            Scalar::F32 | Scalar::F64 => Self { scalar, sign: Sign::Signed },
            _ => Self { scalar, sign },
        }
    }

    /// The type for `scalar` when nothing says how to read it.
    pub fn usual(scalar: Scalar) -> Self {
        if scalar == Scalar::Index { Self::USIZE } else { Self::new(scalar, Sign::Signed) }
    }

    /// The type of this name.
    pub fn named(name: &str) -> Option<Self> {
        use Scalar::*;
        ([Bool, I8, I16, I32, I64, Index, F32, F64].into_iter())
            .flat_map(|scalar| [Sign::Signed, Sign::Unsigned].map(|sign| Self::new(scalar, sign)))
            .find(|prim| prim.to_string() == name)
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let count = 1 << self.scalar.bits();
        self.sign.pick((-count / 2, count / 2 - 1), (0, count - 1))
    }

    /// The number that sign-extended `bits` stand for in this type.
    pub fn number(self, bits: i64) -> i128 {
        self.sign.pick(bits.into(), i128::from(bits) & self.limits().1)
    }

    /// The shortest literal for a constant. With `suffixed`, it has this type in any context.
    pub fn literal(self, constant: Attr, suffixed: bool) -> Expr {
        let suffix = if suffixed { format!("_{self}") } else { String::new() };
        let bits = constant.int().unwrap_or(0);
        let text = match constant.float() {
            Some(x) if x.is_nan() && x.is_sign_negative() => format!("-{self}::NAN"),
            Some(x) if x.is_nan() => format!("{self}::NAN"),
            Some(f64::INFINITY) => format!("{self}::INFINITY"),
            Some(f64::NEG_INFINITY) => format!("{self}::NEG_INFINITY"),
            Some(x) if self.scalar == Scalar::F32 => format!("{:?}{suffix}", x as f32),
            Some(x) => format!("{x:?}{suffix}"),
            None if self == Self::BOOL => (bits != 0).to_string(),
            None => match self.number(bits) {
                n if n > 255 && n == self.limits().1 => format!("{self}::MAX"),
                n if n < -128 && n == self.limits().0 => format!("{self}::MIN"),
                n => format!("{n}{suffix}"),
            },
        };
        Expr { binds: if text.starts_with('-') { Binds::Prefix } else { Binds::Atom }, text }
    }
}

impl fmt::Display for Prim {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (letter, bits) = (self.sign.pick('i', 'u'), self.scalar.bits());
        match self.scalar {
            Scalar::Bool => write!(formatter, "bool"),
            Scalar::F32 | Scalar::F64 => write!(formatter, "f{bits}"),
            Scalar::Index => write!(formatter, "{letter}size"),
            _ => write!(formatter, "{letter}{bits}"),
        }
    }
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binds {
    Infix,
    Prefix,
    Atom,
}

/// An expression, which gets parentheses only where it needs them.
#[derive(Clone)]
pub struct Expr {
    text: String,
    binds: Binds,
}

impl Expr {
    /// A name, a call or an element.
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), binds: Binds::Atom }
    }

    fn at_least(&self, binds: Binds) -> String {
        if self.binds < binds { format!("({})", self.text) } else { self.text.clone() }
    }

    /// `operator self`.
    pub fn prefix(&self, operator: &str) -> Self {
        Self { text: format!("{operator}{}", self.at_least(Binds::Atom)), binds: Binds::Prefix }
    }

    /// `self operator rhs`.
    pub fn infix(&self, operator: &str, rhs: &Self) -> Self {
        let [lhs, rhs] = [self, rhs].map(|side| side.at_least(Binds::Prefix));
        Self { text: format!("{lhs} {operator} {rhs}"), binds: Binds::Infix }
    }

    /// `self..end`.
    pub fn range(&self, end: &Self) -> Self {
        Self { text: format!("{self}..{end}"), binds: Binds::Infix }
    }

    /// `self.method(args)`.
    pub fn call(&self, method: &str, args: &[Self]) -> Self {
        let args: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        Self::atom(format!("{}.{method}({})", self.at_least(Binds::Atom), args.join(", ")))
    }

    /// This value of type `from` as a `to`. A `bool` is 0 or 1.
    pub fn convert(self, from: Prim, to: Prim) -> Self {
        match () {
            _ if from == to => self,
            _ if to == Prim::BOOL => self.infix("!=", &Self::atom("0")),
            _ if from == Prim::BOOL => Self::atom(format!("{to}::from({self})")),
            _ => self.infix("as", &Self::atom(to.to_string())),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// One item as it is, and any other number of them as a tuple.
pub fn group(items: &[String]) -> String {
    match items {
        [item] => item.clone(),
        _ => format!("({})", items.join(", ")),
    }
}

/// The lines of `open item, item close`: one if that fits in `room` columns, and else a block.
/// With `pack`, the block has as many items to a line as fit.
pub fn list(open: &str, items: &[String], close: &str, room: usize, pack: bool) -> Vec<String> {
    let whole = format!("{open}{}{close}", items.join(", "));
    if whole.len() <= room {
        return vec![whole];
    }
    let mut rows = Vec::<String>::new();
    for item in items {
        match rows.last_mut() {
            Some(row) if pack && row.len() + item.len() + 2 < room => *row += &format!(" {item},"),
            _ => rows.push(format!("{INDENT}{item},")),
        }
    }
    [vec![open.to_owned()], rows, vec![close.to_owned()]].concat()
}

/// The arguments of a panicking macro that show `message`, with `details` for its first `{}`s.
/// They mean the same in every edition.
pub fn panic_arguments(message: &str, details: Vec<String>) -> Vec<String> {
    if details.is_empty() {
        let format = message.contains(['{', '}']).then(|| r#""{}""#.to_owned());
        return format.into_iter().chain([format!("{message:?}")]).collect();
    }
    let pieces: Vec<_> = (message.splitn(details.len() + 1, "{}"))
        .map(|piece| piece.replace('{', "{{").replace('}', "}}"))
        .collect();
    let shown = details.into_iter().take(pieces.len() - 1);
    [format!("{:?}", pieces.join("{}"))].into_iter().chain(shown).collect()
}
