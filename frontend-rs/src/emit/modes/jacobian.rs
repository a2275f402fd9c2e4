//! Jacobians. A function's floats are laid end to end, so that it maps one array to another:
//!
//! ```text
//! column j = jvp by t of g(x with x[j] moved by t)
//! row i    = vjp by x of g(x)[i]
//! ```
//!
//! No other entry then has a tangent or a cotangent, not even a zero, so an infinite slope spoils
//! only its own entry. The rows or the columns are one batch.

use super::callee::{Callee, Results, Tracer};
use super::floats;
use crate::refusal::{Reason, Result};
use crate::request::{Direction, Macro, Mode};
use dxir_dialects::{Arithmetic, Builder, IntCmp, Loop, Sign, Type, Value};

/// A function of one array, at a point.
struct Flat<'a> {
    g: &'a dyn Fn(Builder, Value) -> Value,
    x: Value,
    /// The length of its result.
    rows: Value,
}

impl Tracer {
    /// The Jacobian of `f`, whose value is a gradient if `mode` is `hessian!`.
    pub(super) fn jacobian(
        self,
        mode: &Mode,
        f: &Callee,
        args: &[Vec<Value>],
        direction: Option<Direction>,
    ) -> Result<Results> {
        if let Some(call) = f.callback {
            return Err(Reason::Repeats(mode.kind.name()).at(call));
        }
        let (b, at) = (self.b, mode.wrt[0]);
        let (x, primal) = (join(b, &floats(&args[at])), f.call(b, args));
        let g = |b: Builder, x: Value| {
            let mut args = args.to_vec();
            args[at] = split(b, x, &args[at]);
            join(b, &floats(&f.call(b, &args).value))
        };
        let (columns, is_hessian) = (b.length(x), mode.kind == Macro::Hessian);
        let rows = if is_hessian { columns } else { total(b, &floats(&primal.value)) };
        let flat = Flat { g: &g, x, rows };

        let known = match (columns.as_int(), rows.as_int()) {
            (Some(columns), Some(rows)) => Some(columns <= rows),
            (Some(1), _) => Some(true),
            (_, Some(1)) => Some(false),
            _ => None,
        };
        let entries = match direction.map(|direction| direction == Direction::Forward).or(known) {
            Some(true) => self.columns(&flat)?,
            Some(false) => self.rows(&flat)?,
            None => {
                let [tall, wide] = [(); 2].map(|()| self.at(b.detached()));
                let arms =
                    [tall.b.yield_(&[tall.columns(&flat)?]), wide.b.yield_(&[wide.rows(&flat)?])];
                b.branch(b.cmpi(IntCmp::Ule, columns, rows), &arms).0.value()
            }
        };
        Ok(Results { value: vec![entries, b.length(entries), rows, columns], ..primal })
    }

    fn columns(self, &Flat { g, x, rows }: &Flat) -> Result<Value> {
        let float = x.ty().element();
        let columns = self.b.length(x);
        self.matrix(
            float,
            [columns, rows],
            |b, j, i| position(b, i, columns, j),
            |t, j| {
                let (along, captured) = t.function("along", &[float], |t, step| {
                    let (b, entry, one) = (t.b, t.b.extract(x, j), t.b.float(float, 1.0));
                    // The entry keeps its own slope, for a derivative that is taken further out.
                    let moved = b.custom(entry, &[entry, step[0]], &[one, one]);
                    Ok(vec![g(b, b.insert(moved, x, j))])
                })?;
                let args = [vec![t.b.zero(float)], captured].concat();
                Ok(t.b.jvp(along, &args, &[0], &[t.b.float(float, 1.0)])[1])
            },
        )
    }

    fn rows(self, &Flat { g, x, rows }: &Flat) -> Result<Value> {
        let columns = self.b.length(x);
        self.matrix(
            x.ty().element(),
            [rows, columns],
            |b, i, j| position(b, i, columns, j),
            |t, i| {
                let (entry, captured) =
                    t.function("entry", &[x.ty()], |t, x| Ok(vec![t.b.extract(g(t.b, x[0]), i)]))?;
                let one = t.b.float(x.ty().element(), 1.0);
                Ok(t.b.vjp(entry, &[vec![x], captured].concat(), &[0], &[one])[1])
            },
        )
    }

    /// A batch of `count` lines of a matrix, each of `width` entries. `line` makes one of its number,
    /// and `place` says where an entry of it goes.
    fn matrix(
        self,
        float: Type,
        [count, width]: [Value; 2],
        place: impl Fn(Builder, Value, Value) -> Value,
        line: impl FnOnce(Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let (b, body) = (self.b, self.b.loop_body());
        let blank = b.empty(
            float.tensor(&[None]),
            Some(b.checked(Arithmetic::Mul, Sign::Unsigned, count, width)),
        );
        let (number, matrix) = (body.block().arg(0), body.block().add_arg(blank.ty(), b.loc()));
        let line = line(self.at(body), number)?;
        let filled = body.repeat(width, &[matrix], |b, at, matrix| {
            vec![b.insert(b.extract(line, at), matrix[0], place(b, number, at))]
        });
        let batch = b.counted(count, &[blank], body.yield_(&filled)).0;
        batch.set_attr(Loop::BATCH, b.unit_attr());
        Ok(batch.value())
    }
}

fn position(b: Builder, row: Value, columns: Value, column: Value) -> Value {
    add(b, b.exact(Arithmetic::Mul, Sign::Unsigned, row, columns), column)
}

fn add(b: Builder, lhs: Value, rhs: Value) -> Value {
    match (lhs.as_int(), rhs.as_int()) {
        (Some(0), _) => rhs,
        (Some(lhs), Some(rhs)) => b.index((lhs + rhs) as usize),
        _ => b.exact(Arithmetic::Add, Sign::Unsigned, lhs, rhs),
    }
}

fn size(b: Builder, part: Value) -> Value {
    if part.ty().is_tensor() { b.length(part) } else { b.index(1) }
}

fn total(b: Builder, parts: &[Value]) -> Value {
    parts.iter().fold(b.index(0), |sum, &part| add(b, sum, size(b, part)))
}

/// Scalars and arrays, end to end.
fn join(b: Builder, parts: &[Value]) -> Value {
    let element = parts[0].ty().element();
    match parts {
        [only] if only.ty().is_tensor() => return *only,
        _ if parts.iter().all(|part| !part.ty().is_tensor()) => return b.array(element, parts),
        _ => {}
    }
    let length = total(b, parts);
    let fixed = length.as_int().map(|length| length as usize);
    let mut whole = b.empty(element.tensor(&[fixed]), fixed.is_none().then_some(length));
    let mut start = b.index(0);
    for &part in parts {
        let copy = |b: Builder, at, whole: &[Value]| {
            vec![b.insert(b.extract(part, at), whole[0], add(b, start, at))]
        };
        whole = match part.ty().is_tensor() {
            true => b.repeat(b.length(part), &[whole], copy)[0],
            false => b.insert(part, whole, start),
        };
        start = add(b, start, size(b, part));
    }
    whole
}

/// The slots of `model`, with its floats taken from `whole`.
fn split(b: Builder, whole: Value, model: &[Value]) -> Vec<Value> {
    let (is_sole, mut next) = (floats(model).len() == 1, b.index(0));
    let part = |&old: &Value| {
        if !old.ty().holds_floats() {
            return old;
        }
        let start = next;
        next = add(b, start, size(b, old));
        match old.ty().is_tensor() {
            true if is_sole => whole,
            true => b.generate(old.ty(), size(b, old), |b, at| b.extract(whole, add(b, start, at))),
            false => b.extract(whole, start),
        }
    };
    model.iter().map(part).collect()
}
