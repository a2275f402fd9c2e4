//! The instructions on integers, bits and predicates that give one result from the lane's own inputs.

use super::opcode::{Opcode, Type};
use super::{Defined, Map, each, floats};

/// An instruction's meaning, and how many inputs it has.
pub fn decode(opcode: &mut Opcode) -> Option<(Map, usize, Defined)> {
    let ty = opcode.ty()?;
    let defined = match (opcode.name, ty.class) {
        ("selp", _) => Defined::Chosen,
        ("and" | "or", b'p') => Defined::Absorbing(opcode.name == "or"),
        ("prmt" | "bfi", _) => Defined::Either,
        _ => Defined::All,
    };
    let (map, inputs) = match opcode.name {
        "mov" => (each(|a, _, _, _| a), 1),
        "selp" => (each(|a, b, c, _| if c & 1 == 1 { a } else { b }), 3),
        "cvt" => (convert(ty, opcode.ty()?, opcode)?, 1),
        _ if ty.is_float() => floats::decode(ty, opcode)?,
        _ => integer(ty, opcode).or_else(|| bits(ty, opcode))?,
    };
    Some((map, inputs, defined))
}

fn convert(to: Type, from: Type, opcode: &mut Opcode) -> Option<Map> {
    Some(if to.is_float() || from.is_float() {
        floats::convert(to, from, opcode)?
    } else if opcode.has("sat") {
        each(move |a, _, _, _| to.saturate(from.value(a)))
    } else {
        each(move |a, _, _, _| to.extend(from.extend(a)))
    })
}

fn binary(scalar: impl Fn(u64, u64) -> u64 + Send + Sync + 'static) -> (Map, usize) {
    (each(move |a, b, _, _| scalar(a, b)), 2)
}

fn unary(scalar: impl Fn(u64) -> u64 + Send + Sync + 'static) -> (Map, usize) {
    (each(move |a, _, _, _| scalar(a)), 1)
}

pub fn integer(ty: Type, opcode: &mut Opcode) -> Option<(Map, usize)> {
    // With the sign flipped, signed words compare as unsigned ones.
    let key = move |word| ty.unsigned(word) ^ u64::from(ty.is_signed()) << (ty.bits - 1);
    Some(match opcode.name {
        "add" => binary(u64::wrapping_add),
        "sub" => binary(u64::wrapping_sub),
        "neg" => unary(u64::wrapping_neg),
        "abs" => unary(move |a| ty.value(a).unsigned_abs() as u64),
        "min" => binary(move |a, b| if key(a) < key(b) { a } else { b }),
        "max" => binary(move |a, b| if key(a) > key(b) { a } else { b }),
        // A division by zero gives "an unspecified, machine-specific value", and does not trap.
        "div" => binary(move |a, b| ty.value(a).checked_div(ty.value(b)).unwrap_or(-1) as u64),
        "rem" => binary(move |a, b| ty.value(a).checked_rem(ty.value(b)).unwrap_or(-1) as u64),
        "mul" | "mad" => {
            // An input that is not there is 0.
            let map = match opcode.one_of("lo wide hi")? {
                "hi" => each(move |a, b, c, _| {
                    c.wrapping_add((ty.value(a).wrapping_mul(ty.value(b)) >> ty.bits) as u64)
                }),
                _ => {
                    each(move |a, b, c, _| c.wrapping_add(ty.extend(a).wrapping_mul(ty.extend(b))))
                }
            };
            (map, if opcode.name == "mul" { 2 } else { 3 })
        }
        "setp" => match opcode.one_of("eq ne lt le gt ge lo ls hi hs")? {
            "eq" => binary(move |a, b| (key(a) == key(b)).into()),
            "ne" => binary(move |a, b| (key(a) != key(b)).into()),
            "lt" | "lo" => binary(move |a, b| (key(a) < key(b)).into()),
            "le" | "ls" => binary(move |a, b| (key(a) <= key(b)).into()),
            "gt" | "hi" => binary(move |a, b| (key(a) > key(b)).into()),
            _ => binary(move |a, b| (key(a) >= key(b)).into()),
        },
        _ => return None,
    })
}

pub fn bits(ty: Type, opcode: &mut Opcode) -> Option<(Map, usize)> {
    let low = |count: u64| 1u64.unbounded_shl(count as u32).wrapping_sub(1);
    Some(match opcode.name {
        "and" => binary(|a, b| a & b),
        "or" => binary(|a, b| a | b),
        "xor" => binary(|a, b| a ^ b),
        "not" => unary(|a| !a),
        "popc" => unary(move |a| ty.unsigned(a).count_ones().into()),
        "clz" => unary(move |a| (ty.unsigned(a).leading_zeros() + ty.bits - 64).into()),
        "brev" => unary(move |a| a.reverse_bits() >> (64 - ty.bits)),
        // A shift by more than the width is one by the width.
        "shl" => binary(|a, b| a.unbounded_shl(b as u32)),
        "shr" if ty.is_signed() => {
            binary(move |a, b| (ty.extend(a) as i64).unbounded_shr(b as u32) as u64)
        }
        "shr" => binary(move |a, b| ty.unsigned(a).unbounded_shr(b as u32)),
        "shf" => {
            let (is_left, wraps) =
                (opcode.one_of("l r")? == "l", opcode.one_of("wrap clamp")? == "wrap");
            let funnel = move |a, b: u64, c: u64, _| {
                let count = if wraps { c as u32 % 32 } else { (c as u32).min(32) };
                let both = b << 32 | ty.unsigned(a);
                if is_left { both << count >> 32 } else { both >> count }
            };
            (each(funnel), 3)
        }
        "bfe" => {
            let extract = move |a, start: u64, length: u64, _| match (length & 0xff) as u32 {
                0 => 0,
                bits => Type { bits: bits.min(ty.bits), ..ty }
                    .extend((ty.value(a) >> (start & 0xff).min(64)) as u64),
            };
            (each(extract), 3)
        }
        "bfi" => {
            let insert = move |a: u64, b: u64, start: u64, length: u64| {
                let field = low(length & 0xff).unbounded_shl(start as u32 & 0xff);
                b & !field | a.unbounded_shl(start as u32 & 0xff) & field
            };
            (each(insert), 4)
        }
        "prmt" => {
            let permute = move |a, b: u64, selector: u64, _| {
                let bytes = (b << 32 | ty.unsigned(a)).to_le_bytes();
                let pick = |at: u64| {
                    let nibble = selector >> (4 * at);
                    let byte = bytes[nibble as usize & 7];
                    if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
                };
                u32::from_le_bytes([0, 1, 2, 3].map(pick)).into()
            };
            (each(permute), 3)
        }
        _ => return None,
    })
}
