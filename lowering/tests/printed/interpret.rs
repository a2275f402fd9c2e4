//! The meaning of the generated IR, computed on wide integers, with a new array for each update.

use crate::generate::LENGTH;
use dxir_dialects::{Block, Func, Kind, Loop, Op, Scalar, Value};
use std::cmp::Ordering;
use std::collections::HashMap;

/// The bits of a scalar, or of each element of an array.
pub type Datum = Vec<u64>;

/// The results of a function.
pub fn run(func: Func, args: Vec<Datum>) -> Vec<Datum> {
    block(func.block(), args, &mut HashMap::new())
}

fn block(body: Block, args: Vec<Datum>, known: &mut HashMap<Value, Datum>) -> Vec<Datum> {
    known.extend(body.args().into_iter().zip(args));
    for op in body.body() {
        let mut data: Vec<_> = op.operands().iter().map(|value| known[value].clone()).collect();
        let results = match op.kind() {
            Kind::For => (0..data[1][0]).fold(data.split_off(3), |state, counter| {
                block(Loop(op).block(), [vec![vec![counter]], state].concat(), known)
            }),
            Kind::If => block(op.blocks()[1 - data[0][0] as usize], Vec::new(), known),
            Kind::Select => vec![data[2 - data[0][0] as usize].clone()],
            Kind::TensorCast => data,
            Kind::Splat => vec![vec![data[0][0]; LENGTH]],
            Kind::FromElements => vec![data.concat()],
            Kind::Dim => vec![vec![LENGTH as u64]],
            Kind::Extract => vec![vec![data[0][data[1][0] as usize]]],
            Kind::Insert => {
                let mut array = data[1].clone();
                array[data[2][0] as usize] = data[0][0];
                vec![array]
            }
            _ => vec![vec![scalar(op, &data.concat()) as u64 & !0 >> (64 - bits(op.value()))]],
        };
        known.extend(op.results().into_iter().zip(results));
    }
    body.yields().iter().map(|value| known[value].clone()).collect()
}

fn bits(value: Value) -> u32 {
    value.ty().scalar().map(Scalar::bits).unwrap()
}

/// The result of an op on scalars, before it is cut to its width.
fn scalar(op: Op, operands: &[u64]) -> i128 {
    use Kind::*;
    let number = |name| op.attr(name).and_then(|attr| attr.int());
    if op.kind() == Constant {
        return op
            .value()
            .as_float()
            .map_or_else(|| number("value").unwrap().into(), |x| x.to_bits().into());
    }
    let predicate = number("predicate").unwrap_or(0);
    let signed = op.attr("is_signed").is_some()
        || (2..=5).contains(&predicate)
        || [DivSi, RemSi, MaxSi, MinSi, ShrSi, ExtSi, IndexCast, SiToFp].contains(&op.kind());
    let limits = |bits: u32| {
        if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1i128 << bits) - 1) }
    };
    let (width, raw) = (bits(op.operand(0)), [operands[0], operands[operands.len() - 1]]);
    let (least, greatest) = limits(width);
    let [x, y] = raw.map(i128::from).map(|n| if n > greatest { n - (1 << width) } else { n });
    let floats = raw.map(f64::from_bits);
    match op.kind() {
        AddI => x + y,
        SubI => x - y,
        MulI => x.wrapping_mul(y),
        DivSi | DivUi => x / y,
        RemSi | RemUi => x % y,
        MaxSi | MaxUi => x.max(y),
        MinSi | MinUi => x.min(y),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << y,
        ShrSi | ShrUi => x >> y,
        ExtSi | ExtUi | TruncI | IndexCast | IndexCastUi => x,
        SiToFp | UiToFp => (x as f64).to_bits().into(),
        ToInt => (floats[0] as i128).clamp(limits(bits(op.value())).0, limits(bits(op.value())).1),
        Fits => {
            let exact = [x + y, x - y, x.saturating_mul(y)][number("kind").unwrap() as usize];
            (least..=greatest).contains(&exact).into()
        }
        CmpI if predicate < 2 => [x == y, x != y][predicate as usize].into(),
        CmpI => [x < y, x <= y, x > y, x >= y][(predicate as usize - 2) % 4].into(),
        CmpF => {
            // MLIR's predicates in order, each as the outcomes that it holds for.
            let outcomes = " = > >= < <= <> <=> ?= ?> ?>= ?< ?<= ?<> ? ?<=>";
            let outcome = match floats[0].partial_cmp(&floats[1]) {
                Some(Ordering::Less) => '<',
                Some(Ordering::Equal) => '=',
                Some(Ordering::Greater) => '>',
                None => '?',
            };
            outcomes.split(' ').nth(predicate as usize).unwrap().contains(outcome).into()
        }
        kind => unreachable!("{kind:?} is not generated"),
    }
}
