//! The methods of std that a closure may call.

use super::{Class, Prim};
use Role::*;

mod standard;

pub use standard::{Free, Native, Receiver, Standard};

/// A method of a number.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub name: &'static str,
    pub receiver: Class,
    pub args: &'static [Role],
    pub result: Role,
}

/// The type of an argument or a result.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// The receiver's.
    Same,
    /// Two of the receiver's.
    Pair,
    /// The unsigned integer as wide as the receiver.
    Unsigned,
    Fixed(Prim),
}

const BOOL: Role = Fixed(Prim::Bool);

const SIGNATURES: &[(Class, &[Role], Role, &str)] = &[
    (Class::NUMBER, &[], Same, "abs signum"),
    (Class::SCALAR, &[Same], Same, "max min"),
    (Class::NUMBER, &[Same], Same, "div_euclid rem_euclid"),
    (Class::NUMBER, &[Same, Same], Same, "clamp"),
    (Class::FLOAT, &[], Same, "floor ceil round round_ties_even trunc fract next_up next_down"),
    (Class::FLOAT, &[], Same, "recip sqrt cbrt exp exp2 exp_m1 ln log2 log10 ln_1p"),
    (Class::FLOAT, &[], Same, "sin cos tan asin acos atan to_degrees to_radians"),
    (Class::FLOAT, &[], Same, "sinh cosh tanh asinh acosh atanh"),
    (Class::FLOAT, &[], Pair, "sin_cos"),
    (Class::FLOAT, &[], BOOL, "is_nan is_infinite is_finite is_normal is_subnormal"),
    (Class::FLOAT, &[], BOOL, "is_sign_positive is_sign_negative"),
    (Class::FLOAT, &[Same], Same, "powf log hypot atan2 copysign abs_sub midpoint"),
    (Class::FLOAT, &[Fixed(Prim::I32)], Same, "powi"),
    (Class::FLOAT, &[Same, Same], Same, "mul_add"),
    (Class::FLOAT, &[Same], Fixed(Prim::ORDERING), "total_cmp"),
    (Class::INT, &[], Same, "wrapping_neg"),
    (Class::INT, &[], Unsigned, "unsigned_abs"),
    (Class::INT, &[], BOOL, "is_positive is_negative is_power_of_two"),
    (Class::INT, &[Same], Same, "div_ceil wrapping_add wrapping_sub wrapping_mul"),
    (Class::INT, &[Same], Same, "saturating_add saturating_sub saturating_mul"),
    (Class::INT, &[Same], Unsigned, "abs_diff"),
    (Class::INT, &[Same], BOOL, "is_multiple_of"),
    (Class::INT, &[Fixed(Prim::U32)], Same, "pow"),
];

impl Method {
    /// Whether std has it for a type. One that it lacks can only be that of some trait.
    pub fn is_of(self, prim: Prim) -> bool {
        let lacking: &[&str] = match prim {
            Prim::F32 | Prim::F64 | Prim::Count(_) => &[],
            _ if prim.is_signed() => &["div_ceil", "is_power_of_two", "is_multiple_of"],
            _ => &["abs", "signum", "unsigned_abs", "is_positive", "is_negative"],
        };
        self.receiver.meet(prim.class()).is_some() && !lacking.contains(&self.name)
    }

    /// Whether it gives a number, whatever references it is called on.
    pub fn is_arithmetic(self) -> bool {
        matches!(self.result, Same) && !["max", "min", "clamp"].contains(&self.name)
    }
    pub fn find(name: &str) -> Option<Self> {
        SIGNATURES.iter().find_map(|&(receiver, args, result, names)| {
            let name = names.split(' ').find(|known| *known == name)?;
            Some(Self { name, receiver, args, result })
        })
    }
}
