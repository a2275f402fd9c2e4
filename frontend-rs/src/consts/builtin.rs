//! The numeric constants of std.

use crate::model::{Literal, Prim};

/// The constant at a path such as `f32::MAX` or `std::f64::consts::PI`.
pub fn value(path: &[String]) -> Option<Literal> {
    let path: Vec<_> = path.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    match path[..] {
        ["std" | "core", ty, "consts", name] => mathematical(Prim::named(ty)?, name),
        ["std" | "core", ty, name] | [ty, name] => associated(Prim::named(ty)?, name),
        _ => None,
    }
}

/// Matches `$name` against the names listed, and gives that constant of `$f32` or `$f64`.
macro_rules! by_name {
    ($prim:ident, $name:ident, $f32:ident, $f64:ident: $($constant:ident)*) => {
        match ($prim, $name) {
            $((Prim::F32, stringify!($constant)) => Some($f32::$constant.into()),
            (Prim::F64, stringify!($constant)) => Some($f64::$constant.into()),)*
            _ => None,
        }
    };
}

fn mathematical(prim: Prim, name: &str) -> Option<Literal> {
    use std::{f32::consts as single, f64::consts as double};
    by_name!(prim, name, single, double:
        PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2
        FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
        FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_1_SQRT_2
    )
    .map(|value| Literal::Float(prim, value))
}

fn associated(prim: Prim, name: &str) -> Option<Literal> {
    if prim.is_float() {
        let float =
            by_name!(prim, name, f32, f64: EPSILON MIN MAX MIN_POSITIVE INFINITY NEG_INFINITY NAN);
        let digits = by_name!(prim, name, f32, f64: RADIX MANTISSA_DIGITS DIGITS);
        let exponent = by_name!(prim, name, f32, f64: MIN_EXP MAX_EXP MIN_10_EXP MAX_10_EXP);
        return (float.map(|value| Literal::Float(prim, value)))
            .or(digits.map(|value| Literal::Int(Prim::U32, value)))
            .or(exponent.map(|value| Literal::Int(Prim::I32, value)));
    }
    match name {
        _ if prim == Prim::Bool => None,
        "MIN" => Some(Literal::Int(prim, prim.min())),
        "MAX" => Some(Literal::Int(prim, prim.max())),
        "BITS" => Some(Literal::Int(Prim::U32, prim.bits().into())),
        _ => None,
    }
}
