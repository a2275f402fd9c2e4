//! Branches and loops. Each gives new values to only the variables that it assigns.

use super::Emitter;
use super::value::{Num, Val, rebuild};
use crate::model::{Comparison, Expr, For, If, Items, Literal, LocalId, Prim};
use crate::refusal::Result;
use dxir_dialects::{Arithmetic, Block, Builder, Kind, Value};
use proc_macro2::Span;

/// Items that are counted before the loop, and computed from its counter.
struct Sequence {
    count: Num,
    item: Item,
}

enum Item {
    /// From this integer up.
    From(Num),
    Reversed(Box<Sequence>),
    Every(Num, Box<Item>),
}

impl Emitter<'_> {
    /// Builds a detached block, which yields what `build` gives.
    fn block(
        &mut self,
        inner: Builder,
        build: impl FnOnce(&mut Self) -> Result<Vec<Value>>,
    ) -> Result<Block> {
        let outer = (std::mem::replace(&mut self.b, inner), self.span);
        let yields = build(self)?;
        (self.b, self.span) = outer;
        Ok(inner.yield_(&yields))
    }

    /// A counted loop. `body` gets the counter and the carried values, and gives the next ones.
    pub(super) fn repeat(
        &mut self,
        count: Num,
        inits: &[Value],
        body: impl FnOnce(&mut Self, Num, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let inner = self.b.loop_body();
        let args: Vec<_> =
            inits.iter().map(|init| inner.block().add_arg(init.ty(), inner.loc())).collect();
        let counter = Num::Ir(inner.block().arg(0), Prim::Usize);
        let block = self.block(inner, |emitter| body(emitter, counter, &args))?;
        Ok(self.b.counted(self.ir(count), inits, block).0.results())
    }

    fn save(&mut self, locals: &[LocalId]) -> Vec<Value> {
        let mut values = Vec::new();
        for &id in locals {
            self.flatten(&self.locals[id].clone(), &self.types.of_local(id), &mut values);
        }
        values
    }

    fn restore(&mut self, locals: &[LocalId], values: &mut impl Iterator<Item = Value>) {
        for &id in locals {
            self.set_local(id, rebuild(&self.types.of_local(id), values));
        }
    }

    pub(super) fn branch(&mut self, branch: &If, expr: &Expr) -> Result<Val> {
        let If { condition, yes, no, assigned } = branch;
        let condition = match self.num(condition)? {
            Num::Known(known) => {
                return self.expr(if known == Literal::bool(true) { yes } else { no });
            }
            Num::Ir(value, _) => value,
        };
        self.at(expr.span);
        let (ty, mut arms) = (self.types.of(expr), Vec::new());
        let before: Vec<_> = assigned.iter().map(|&id| self.locals[id].clone()).collect();
        for arm in [yes, no] {
            assigned.iter().zip(&before).for_each(|(&id, value)| self.locals[id] = value.clone());
            arms.push(self.block(self.b.detached(), |emitter| {
                let value = emitter.expr(arm)?;
                let mut yields = emitter.save(assigned);
                emitter.flatten(&value, &ty, &mut yields);
                Ok(yields)
            })?);
        }
        let mut results = self.b.branch(condition, &arms).0.results().into_iter();
        self.restore(assigned, &mut results);
        Ok(rebuild(&ty, &mut results))
    }

    pub(super) fn for_each(&mut self, each: &For, span: Span) -> Result<Val> {
        let For { pat, items, body, assigned } = each;
        let sequence = self.sequence(items, span)?;
        self.at(span);
        let inits = self.save(assigned);
        let results = self.repeat(sequence.count, &inits, |emitter, counter, carried| {
            emitter.restore(assigned, &mut carried.iter().copied());
            emitter.bind(pat, Some(emitter.item(&sequence.item, counter).into()));
            emitter.expr(body)?;
            Ok(emitter.save(assigned))
        })?;
        self.restore(assigned, &mut results.into_iter());
        Ok(Val::UNIT)
    }

    fn sequence(&mut self, items: &Items, span: Span) -> Result<Sequence> {
        Ok(match items {
            Items::Range { start, end, inclusive } => {
                let (start, end) = (self.num(start)?, self.num(end)?);
                self.at(span);
                Sequence {
                    count: self.range_length(start, end, *inclusive),
                    item: Item::From(start),
                }
            }
            Items::Rev(inner) => {
                let inner = self.sequence(inner, span)?;
                Sequence { count: inner.count, item: Item::Reversed(Box::new(inner)) }
            }
            Items::StepBy(inner, step_expr) => {
                let (inner, step) = (self.sequence(inner, span)?, self.num(step_expr)?);
                self.at(step_expr.start);
                self.require(
                    self.compare(Comparison::Ne, step, step.like(0)),
                    "assertion failed: step != 0",
                );
                Sequence {
                    count: self.divide_up(inner.count, step),
                    item: Item::Every(step, Box::new(inner.item)),
                }
            }
        })
    }

    fn range_length(&mut self, start: Num, end: Num, inclusive: bool) -> Num {
        let prim = start.prim();
        let is_least = start.as_int() == Some(prim.min());
        let last = if is_least { end } else { self.extreme(true, start, end) };
        let length = self.cast(self.distance(start, last), Prim::Usize);
        if !inclusive {
            return length;
        }
        let holds_end = if is_least {
            Num::Known(Literal::bool(true))
        } else {
            self.compare(Comparison::Le, start, end)
        };
        let extra = self.cast(holds_end, Prim::Usize);
        if prim.bits() < 64 || start.as_int() > Some(prim.min()) {
            return self.exact(Arithmetic::Add, length, extra);
        }
        self.checked(Arithmetic::Add, length, extra, "the range has more than usize::MAX items")
    }

    fn item(&self, item: &Item, position: Num) -> Num {
        match item {
            Item::From(start) => {
                let offset = self.cast(position, start.prim());
                if start.prim().is_signed() && start.as_int() < Some(0) {
                    // From below zero, the offset may pass the type's maximum, and wraps back.
                    return self.apply(Kind::AddI, &[*start, offset]);
                }
                self.exact(Arithmetic::Add, *start, offset)
            }
            Item::Reversed(inner) => {
                let rest = self.exact(Arithmetic::Sub, inner.count, position);
                self.item(&inner.item, self.exact(Arithmetic::Sub, rest, rest.like(1)))
            }
            Item::Every(step, inner) => {
                self.item(inner, self.exact(Arithmetic::Mul, position, *step))
            }
        }
    }
}
