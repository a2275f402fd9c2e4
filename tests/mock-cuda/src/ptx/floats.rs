//! The instructions on floats. Those marked `approx` round correctly here, which a card's do not.

use super::opcode::{Opcode, Type};
use super::{Map, each};
use num_traits::Float;

trait Word: Float + Send + Sync + 'static {
    fn read(word: u64) -> Self;
    fn write(self) -> u64;
}

impl Word for f32 {
    fn read(word: u64) -> Self {
        Self::from_bits(word as u32)
    }

    /// Single precision has one NaN among its results.
    fn write(self) -> u64 {
        if self.is_nan() { 0x7fff_ffff } else { self.to_bits().into() }
    }
}

impl Word for f64 {
    fn read(word: u64) -> Self {
        Self::from_bits(word)
    }

    fn write(self) -> u64 {
        self.to_bits()
    }
}

/// An instruction's meaning, and how many inputs it has.
pub fn decode(ty: Type, opcode: &mut Opcode) -> Option<(Map, usize)> {
    let flushes = opcode.has("ftz");
    let (map, inputs) = if ty.bits == 32 { of::<f32>(opcode)? } else { of::<f64>(opcode)? };
    let gives_float = !matches!(opcode.name, "setp" | "testp");
    Some((if flushes { flushing(map, ty, gives_float) } else { map }, inputs))
}

/// `map`, with zeros in the place of subnormal numbers.
pub fn flushing(map: Map, ty: Type, gives_float: bool) -> Map {
    let (sign, least): (u64, u64) =
        if ty.bits == 32 { (1 << 31, 1 << 23) } else { (1 << 63, 1 << 52) };
    let flush = move |word: u64| if word & (sign - 1) < least { word & sign } else { word };
    Box::new(move |inputs| {
        let result = map(inputs.map(|row| row.map(flush)).each_ref());
        if gives_float { result.map(flush) } else { result }
    })
}

fn of<F: Word>(opcode: &mut Opcode) -> Option<(Map, usize)> {
    fn lift<F: Word>(
        inputs: usize,
        scalar: impl Fn(F, F, F) -> F + Send + Sync + 'static,
    ) -> (Map, usize) {
        (each(move |a, b, c, _| scalar(F::read(a), F::read(b), F::read(c)).write()), inputs)
    }
    let sign = 1u64 << (8 * size_of::<F>() - 1);
    // The other roundings are left over, and so unknown.
    opcode.one_of("rn approx full");
    Some(match opcode.name {
        "add" => lift(2, |a: F, b, _| a + b),
        "sub" => lift(2, |a: F, b, _| a - b),
        "mul" => lift(2, |a: F, b, _| a * b),
        "div" => lift(2, |a: F, b, _| a / b),
        "fma" | "mad" => lift(3, F::mul_add),
        "neg" => lift(1, |a: F, _, _| -a),
        "abs" => lift(1, |a: F, _, _| a.abs()),
        "rcp" => lift(1, |a: F, _, _| a.recip()),
        "sqrt" => lift(1, |a: F, _, _| a.sqrt()),
        "rsqrt" => lift(1, |a: F, _, _| a.sqrt().recip()),
        "ex2" => lift(1, |a: F, _, _| a.exp2()),
        "lg2" => lift(1, |a: F, _, _| a.log2()),
        "sin" => lift(1, |a: F, _, _| a.sin()),
        "cos" => lift(1, |a: F, _, _| a.cos()),
        "tanh" => lift(1, |a: F, _, _| a.tanh()),
        // The sign comes from the first input.
        "copysign" => (each(move |a, b, _, _| a & sign | b & !sign), 2),
        "min" | "max" => {
            let (is_min, keeps_nan) = (opcode.name == "min", opcode.has("NaN"));
            lift(2, move |a: F, b, _| match (a.is_nan(), b.is_nan()) {
                (true, _) | (_, true) if keeps_nan => F::nan(),
                (true, _) => b,
                (_, true) => a,
                _ if (a < b || a == b && a.is_sign_negative()) == is_min => a,
                _ => b,
            })
        }
        "setp" => {
            let test = opcode.one_of("eq ne lt le gt ge equ neu ltu leu gtu geu num nan")?;
            let [less, equal, greater] = ["lt le ne nu", "eq le ge nu", "gt ge ne nu"]
                .map(|tests| tests.split(' ').any(|it| test.starts_with(it)));
            let unordered = test.ends_with('u') || test == "nan";
            let compare = move |a, b, _, _| {
                let (a, b) = (F::read(a), F::read(b));
                let ordered = less & (a < b) | equal & (a == b) | greater & (a > b);
                (ordered | unordered & (a.is_nan() | b.is_nan())).into()
            };
            (each(compare), 2)
        }
        "testp" => {
            let test: fn(F) -> bool = match opcode.one_of("finite infinite number notanumber")? {
                "finite" => F::is_finite,
                "infinite" => F::is_infinite,
                "number" => |a| !a.is_nan(),
                _ => F::is_nan,
            };
            (each(move |a, _, _, _| test(F::read(a)).into()), 1)
        }
        _ => return None,
    })
}

/// `cvt`, where one of the types is a float.
pub fn convert(to: Type, from: Type, opcode: &mut Opcode) -> Option<Map> {
    if !from.is_float() {
        opcode.one_of("rn")?;
        return Some(match to.bits {
            32 => each(move |a, _, _, _| (from.value(a) as f32).write()),
            _ => each(move |a, _, _, _| (from.value(a) as f64).write()),
        });
    }
    let round: fn(f64) -> f64 = match opcode.one_of("rni rzi rmi rpi rn") {
        Some("rni") => f64::round_ties_even,
        Some("rzi") => f64::trunc,
        Some("rmi") => f64::floor,
        Some("rpi") => f64::ceil,
        _ if to.is_float() => |a| a,
        _ => return None,
    };
    let convert = move |a, _, _, _| {
        let value = round(if from.bits == 32 { f32::read(a).into() } else { f64::read(a) });
        match (to.is_float(), to.bits) {
            (true, 32) => (value as f32).write(),
            (true, _) => value.write(),
            // Only from single precision to at most 32 bits does a NaN become 0.
            _ if value.is_nan() && (from.bits == 64 || to.bits == 64) => {
                to.extend(1 << (to.bits - 1))
            }
            _ => to.saturate(value as i128),
        }
    };
    Some(each(convert))
}
