//! The methods of std that a closure may call, and their signatures.

use super::{Class, Prim};
use Role::*;

/// A method of a number or a slice.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub name: &'static str,
    /// The receiver. [`Class::COMPOUND`] stands for an array or a slice.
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
    (Class::NUMBER, &[Same], Same, "max min div_euclid rem_euclid"),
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
    (Class::INT, &[], Same, "wrapping_neg"),
    (Class::INT, &[], Unsigned, "unsigned_abs"),
    (Class::INT, &[], BOOL, "is_positive is_negative is_power_of_two"),
    (Class::INT, &[Same], Same, "div_ceil wrapping_add wrapping_sub wrapping_mul"),
    (Class::INT, &[Same], Same, "saturating_add saturating_sub saturating_mul"),
    (Class::INT, &[Same], Unsigned, "abs_diff"),
    (Class::INT, &[Same], BOOL, "is_multiple_of"),
    (Class::INT, &[Fixed(Prim::U32)], Same, "pow"),
    (Class::COMPOUND, &[], Fixed(Prim::Usize), "len"),
    (Class::COMPOUND, &[], BOOL, "is_empty"),
];

impl Method {
    /// The method of this name that takes `arity` arguments after its receiver.
    pub fn find(name: &str, arity: usize) -> Option<Self> {
        SIGNATURES.iter().filter(|row| row.1.len() == arity).find_map(|row| {
            let &(receiver, args, result, names) = row;
            let name = names.split(' ').find(|known| *known == name)?;
            Some(Self { name, receiver, args, result })
        })
    }
}
