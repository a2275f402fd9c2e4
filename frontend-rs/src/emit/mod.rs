//! From the model to IR.
//!
//! The emitter interprets the closure. A variable holds a tree of values that are either known now
//! or computed by the IR. A known value becomes an op only where one needs it, so a `const`, a `let`
//! of a literal and the literal itself give the same IR.

mod arrays;
mod control;
mod entry;
mod floats;
mod integers;
mod lint;
mod modes;
mod scalars;
mod value;

pub use entry::{Emitted, module};

use crate::infer::Types;
use crate::interface::Interface;
use crate::model::{
    BinOp, Class, Comparison, Expr, ExprKind, Function, Literal, LocalId, Method, Pat, Prim,
};
use crate::refusal::{Reason, Result};
use dxir_dialects::{Block, Builder, Kind, Position, Value};
use proc_macro2::Span;
use std::collections::HashMap;
use value::{Num, Val};

struct Emitter<'a> {
    function: &'a Function,
    types: &'a Types,
    interface: &'a mut Interface,
    /// The body of the function.
    entry: Block,
    /// Where ops go now, with the location of `span`.
    b: Builder,
    span: Span,
    spans: HashMap<Position, Span>,
    locals: Vec<Val>,
    captures: Vec<Val>,
    /// The comparisons of floats that the user wrote, for the lints.
    comparisons: HashMap<Value, (Comparison, Span)>,
}

/// A step from a value to one of its parts.
enum Step {
    Field(usize),
    /// With where a failed bounds check is reported.
    Index(Num, Span),
}

impl Emitter<'_> {
    /// Gives the ops that follow the location of `span`.
    fn at(&mut self, span: Span) {
        let source = span.unwrap();
        let position = Position {
            file: source.file(),
            line: source.line() as u32,
            column: source.column() as u32,
        };
        self.b = self.b.with_loc(self.b.loc().at(&position));
        self.span = span;
        self.spans.entry(position).or_insert(span);
    }

    fn expr(&mut self, expr: &Expr) -> Result<Val> {
        Ok(match &expr.kind {
            ExprKind::Number(number) => {
                let value = self.types.of(expr).prim().and_then(|prim| number.value(prim));
                Num::Known(value.ok_or_else(|| Reason::TooLarge.at(expr.span))?).into()
            }
            ExprKind::Constant(value) => value.into(),
            ExprKind::Local(id) => self.locals[*id].clone(),
            ExprKind::Capture(id) => self.capture(*id)?,
            ExprKind::Unary(op, operand) => {
                let operand = self.num(operand)?;
                self.at(expr.span);
                self.unary(*op, operand)?.into()
            }
            ExprKind::Binary(op, lhs, rhs) => {
                let (lhs, rhs) = (self.num(lhs)?, self.num(rhs)?);
                self.operator(expr, *op, lhs, rhs)?.into()
            }
            ExprKind::Cast(operand, to) => self.cast_expr(operand, *to, expr.span)?.into(),
            ExprKind::Typed(inner, _) => self.expr(inner)?,
            ExprKind::Method(method, args) => self.method(*method, args, expr.span)?,
            ExprKind::Tuple(fields) => Val::Tuple(self.exprs(fields)?),
            ExprKind::Array(elements) => {
                let elements = self.exprs(elements)?;
                self.at(expr.span);
                self.list(elements, &self.types.of(expr))?
            }
            ExprKind::Repeat(element, _) => {
                let element = self.expr(element)?;
                self.at(expr.span);
                self.repeated(&element, &self.types.of(expr))?
            }
            ExprKind::Field(..) | ExprKind::Index(..) => {
                // A variable is read after its indices are, and anything else before.
                let root = expr.root();
                let early = (!matches!(root.kind, ExprKind::Local(_)))
                    .then(|| self.expr(root))
                    .transpose()?;
                let steps = self.steps(expr)?;
                let whole = early.map_or_else(|| self.expr(root), Ok)?;
                self.read(whole, &steps)
            }
            ExprKind::Block(stmts, value) => {
                stmts.iter().try_for_each(|stmt| self.expr(stmt).map(drop))?;
                self.expr(value)?
            }
            ExprKind::Let(pat, value) => {
                let value = value.as_ref().map(|value| self.expr(value)).transpose()?;
                self.at(expr.span);
                self.bind(pat, value);
                Val::UNIT
            }
            ExprKind::Assign(target, op, value) => self.assign(expr, target, *op, value)?,
            ExprKind::If(branch) => self.branch(branch, expr)?,
            ExprKind::For(each) => self.for_each(each, expr.span)?,
        })
    }

    fn exprs(&mut self, exprs: &[Expr]) -> Result<Vec<Val>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn num(&mut self, expr: &Expr) -> Result<Num> {
        Ok(self.expr(expr)?.num())
    }

    fn capture(&self, id: usize) -> Result<Val> {
        let capture = &self.function.captures[id];
        if capture.is_call
            && self.b.block().ops().iter().any(|op| !op.find(Kind::Assert).is_empty())
        {
            return Err(Reason::MisplacedCall(capture.text.clone()).at(capture.span));
        }
        Ok(self.captures[id].clone())
    }

    fn operator(&mut self, expr: &Expr, op: BinOp, lhs: Num, rhs: Num) -> Result<Num> {
        // Rust reports a panic at the start of the operation, and only integers can panic.
        self.at(if lhs.prim().is_float() { expr.span } else { expr.start });
        self.span = expr.span;
        let result = self.binary(op, lhs, rhs)?;
        if let (BinOp::Compare(how), Num::Ir(value, _)) = (op, result) {
            self.comparisons.insert(value, (how, expr.span));
        }
        Ok(result)
    }

    fn cast_expr(&mut self, operand: &Expr, to: Prim, span: Span) -> Result<Num> {
        if let ExprKind::Capture(id) = operand.kind
            && let Some(input) = self.interface.cast(id, to)
        {
            return self.capture(id).map(|_| Num::Ir(self.argument(input), to));
        }
        let operand = self.num(operand)?;
        self.at(span);
        Ok(self.cast(operand, to))
    }

    fn method(&mut self, method: Method, args: &[Expr], span: Span) -> Result<Val> {
        let args = self.exprs(args)?;
        self.at(span);
        if method.receiver == Class::COMPOUND {
            let length = args[0].length();
            let is_empty = || self.compare(Comparison::Eq, length, Num::usize(0));
            return Ok(if method.name == "len" { length } else { is_empty() }.into());
        }
        let args: Vec<_> = args.iter().map(Val::num).collect();
        if args[0].prim().is_float() {
            return Ok(self.float_method(method.name, &args));
        }
        self.integer_method(method.name, &args).map(Val::from)
    }

    /// The steps from [`Expr::root`] to `place`.
    fn steps(&mut self, place: &Expr) -> Result<Vec<Step>> {
        let (ExprKind::Field(base, _) | ExprKind::Index(base, _)) = &place.kind else {
            return Ok(Vec::new());
        };
        let mut steps = self.steps(base)?;
        match &place.kind {
            ExprKind::Index(_, index) => steps.push(Step::Index(self.num(index)?, place.start)),
            ExprKind::Field(_, position) => steps.push(Step::Field(*position)),
            _ => {}
        }
        Ok(steps)
    }

    fn read(&mut self, whole: Val, steps: &[Step]) -> Val {
        steps.iter().fold(whole, |whole, step| match *step {
            Step::Field(position) => whole.into_fields().swap_remove(position),
            Step::Index(index, span) => {
                self.at(span);
                self.element(&whole, index)
            }
        })
    }

    fn assign(
        &mut self,
        expr: &Expr,
        target: &Expr,
        op: Option<BinOp>,
        value: &Expr,
    ) -> Result<Val> {
        let ExprKind::Local(id) = target.root().kind else { unreachable!("the parser checks it") };
        let (value, steps) = (self.expr(value)?, self.steps(target)?);
        self.at(expr.span);
        let mut whole = self.locals[id].clone();
        let mut part = &mut whole;
        let mut indices = Vec::new();
        // No array holds tuples, so the fields come first.
        for step in steps {
            match (step, part) {
                (Step::Field(position), Val::Tuple(fields)) => part = &mut fields[position],
                (Step::Index(index, span), array) => {
                    indices.push((index, span));
                    part = array;
                }
                _ => unreachable!("only a tuple has fields"),
            }
        }
        *part = match op {
            None if indices.is_empty() => value,
            Some(op) if indices.is_empty() => {
                self.operator(expr, op, part.num(), value.num())?.into()
            }
            _ => self.update(part, &indices, |emitter, old| match op {
                Some(op) => {
                    let old = emitter.load(old).num();
                    emitter.operator(expr, op, old, value.num()).map(Val::from)
                }
                None => Ok(value),
            })?,
        };
        self.set_local(id, whole);
        Ok(Val::UNIT)
    }

    /// Binds a pattern. Without a value its variables get zeros, which rustc lets nothing read.
    fn bind(&mut self, pat: &Pat, value: Option<Val>) {
        match pat {
            Pat::Ignore => {}
            Pat::Bind(id) => {
                let value = value.unwrap_or_else(|| self.zero(&self.types.of_local(*id)));
                self.set_local(*id, value);
            }
            Pat::Typed(inner, _) => self.bind(inner, value),
            Pat::Tuple(parts) | Pat::Array(parts) => {
                for (at, part) in parts.pats.iter().enumerate() {
                    let back = parts.distance_from_end(at);
                    let piece = value.as_ref().map(|whole| match whole {
                        Val::Tuple(fields) => {
                            fields[back.map_or(at, |back| fields.len() - back)].clone()
                        }
                        array => self.matched_element(array, at, back),
                    });
                    self.bind(part, piece);
                }
            }
        }
    }

    fn set_local(&mut self, id: LocalId, value: Val) {
        let value = self.stored(value);
        if let Some(name) = &self.function.locals[id] {
            value.suggest_name(name);
        }
        self.locals[id] = value;
    }

    /// Panics with `message` unless `condition` holds.
    fn require(&self, condition: Num, message: &str) {
        if condition != Num::Known(Literal::bool(true)) {
            self.b.assert(self.ir(condition), message, &[]);
        }
    }
}
