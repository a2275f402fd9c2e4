//! The type of each kind of expression.

use super::containers::Access;
use super::table::{Node, Table, Var};
use super::{Inference, methods};
use crate::depth::deeper;
use crate::model::{
    BinOp, Build, Class, Constant, Expr, ExprKind, Label, Length, Literal, Prim, Range, Ty, UnOp,
};
use crate::refusal::{Reason, Result};
use proc_macro2::Span;

impl Inference<'_> {
    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Result<Vec<Var>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Var> {
        let ty = deeper(|| self.kind(expr))?;
        if self.table.spend(ty, Ty::MOST_PARTS).is_none() {
            return Err(Reason::LargeType.at(expr.span));
        }
        self.types.exprs.insert(expr.id, ty);
        Ok(ty)
    }

    fn kind(&mut self, expr: &Expr) -> Result<Var> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Number(number) => match number.suffix {
                Some(prim) => self.table.prim(prim),
                None => self.table.open(number.class),
            },
            ExprKind::Constant(value) => self.constant(value, span),
            ExprKind::Generic(_) => self.table.prim(Prim::Usize),
            ExprKind::Default(written) => {
                let ty = self.table.written(written);
                self.defaults.push((ty, span));
                ty
            }
            ExprKind::Foreign => self.table.add(Node::Foreign),
            ExprKind::Local(id) => self.local(*id),
            ExprKind::Capture(id) => self.uses(*id).read(),
            ExprKind::Unary(op, operand) => self.unary(expr, *op, operand)?,
            ExprKind::Binary(op, lhs, rhs) => self.binary(expr, *op, [lhs, rhs])?,
            ExprKind::Cast(operand, to) => {
                self.expect_class(operand, Class::SCALAR)?;
                if let (ExprKind::Capture(id), Ty::Prim(to)) = (&operand.kind, to.ty()) {
                    self.uses(*id).casts.push(to);
                }
                self.table.written(to)
            }
            ExprKind::Typed(inner, written) => {
                let found = self.expr(inner)?;
                self.ascribe(written, found, inner.span)?
            }
            ExprKind::Tuple(fields) => {
                let fields = self.exprs(fields)?;
                self.table.add(Node::Tuple(fields))
            }
            ExprKind::Array(elements) => {
                let element = self.any();
                elements.iter().try_for_each(|each| self.expect(each, element).map(drop))?;
                self.new_array(element, Length::Fixed(elements.len()), span)
            }
            ExprKind::Repeat(element, length) => {
                let element = self.expr(element)?;
                self.new_array(element, *length, span)
            }
            ExprKind::Filled(element, length) => {
                let (element, _) = (self.expr(element)?, self.expect_prim(length, Prim::Usize)?);
                self.clones.push((element, span));
                self.new_array(element, Length::Vec, span)
            }
            ExprKind::Reserve(capacity) => {
                let (element, _) = (self.any(), self.expect_prim(capacity, Prim::Usize)?);
                self.new_array(element, Length::Vec, span)
            }
            ExprKind::Build(build) => self.build(build)?,
            ExprKind::Range(range) => {
                let item = self.table.open(Class::INT);
                self.range(range, item)?;
                self.table.add(Node::Iterator(item))
            }
            ExprKind::Field(base, position) => self.field(expr, base, &position.to_string())?,
            ExprKind::Named(base, name) => self.field(expr, base, name)?,
            ExprKind::Index(base, index) => {
                self.expr(base).and_then(|_| self.expr(index))?;
                self.index(expr, false)?
            }
            ExprKind::Slice(base, range) => {
                let (array, usize) = (self.expr(base)?, self.table.prim(Prim::Usize));
                self.range(range, usize)?;
                let element = self.element(array, span)?;
                self.accesses(expr, array, Access::Range);
                self.table.array(element, Some(Length::Slice))
            }
            ExprKind::Deref(inner) => {
                let ty = self.expr(inner)?;
                if let (Some(id), false) =
                    (methods::marked_id(self.table.node(ty)), self.parser.is_standard(expr))
                {
                    self.parser.assume_no_deref(id, inner);
                }
                ty
            }
            ExprKind::Shared(inner) | ExprKind::StopGradient(inner) | ExprKind::Repeated(inner) => {
                self.expr(inner)?
            }
            ExprKind::Borrow(place) => match self.expr(place)? {
                ty if matches!(self.table.node(ty), Node::Iterator(_)) => {
                    return Err(Reason::Resumed.at(span));
                }
                ty => self.writes(place).map(|()| ty)?,
            },
            ExprKind::Assign(target, op, value) => {
                if let Some(op) = op {
                    self.binary(expr, *op, [target, value])?;
                } else {
                    let ty = self.expr(target)?;
                    self.expect(value, ty)?;
                }
                self.writes(target)?;
                self.unit()
            }
            ExprKind::Block(stmts, value) => {
                self.exprs(stmts)?;
                self.expr(value)?
            }
            ExprKind::Let(pat, value) => {
                let (ty, span) = match value {
                    Some(value) => (self.expr(value)?, value.span),
                    None => (self.any(), span),
                };
                let ty = self.pat(pat, ty, span)?;
                self.arrays.push((ty, span));
                self.unit()
            }
            ExprKind::Is(pat, value) => {
                let ty = self.expr(value)?;
                self.pat(pat, ty, span)?;
                self.table.prim(Prim::Bool)
            }
            ExprKind::If(branch) => {
                self.expect_prim(&branch.condition, Prim::Bool)?;
                let arms = [self.expr(&branch.yes)?, self.expr(&branch.no)?];
                self.relate(Table::join, arms, branch.no.span)?
            }
            ExprKind::For(each) => {
                let items = self.expr(&each.items)?;
                let (item, unit) = (self.item(items, each.items.span)?, self.unit());
                self.accesses(&each.items, items, Access::Loop);
                self.pat(&each.pat, item, span)?;
                self.expect(&each.body, unit)?
            }
            ExprKind::Loop(body) => {
                self.expr(body)?;
                self.any()
            }
            ExprKind::Labelled(label, body) => self.leave(*label, body)?,
            ExprKind::Leave(label, value) => {
                self.leave(*label, value)?;
                self.any()
            }
            ExprKind::Assert(condition, _, details) => {
                self.expect_prim(condition, Prim::Bool)?;
                self.exprs(details)?;
                match condition.kind {
                    // A `panic!`, which stands for a value of any type.
                    ExprKind::Constant(Constant::Scalar(Literal::Int(_, 0))) => self.any(),
                    _ => self.unit(),
                }
            }
            ExprKind::End => {
                let ty = self.any();
                self.ends.push(ty);
                ty
            }
            ExprKind::Derived(derived) => self.derived(derived, span)?,
            ExprKind::Routine(id) => self.table.add(Node::Routine(*id)),
            ExprKind::Member(id, named) => {
                if let Some(owner) = &self.parser.routine(*id).owner {
                    let [owner, named] = [owner, named].map(|ty| self.table.written(ty));
                    self.unify(owner, named, span)?;
                }
                self.table.add(Node::Routine(*id))
            }
            ExprKind::Call(callee, args) => {
                let (callee, types) = (self.expr(callee)?, self.exprs(args)?);
                self.guess_tensors(args)?;
                self.call(callee, &types, span)?
            }
            ExprKind::Method(name, args) => self.method(expr, name, args)?,
            ExprKind::Callback(callback, args) => self.callback(expr, callback, args)?,
        })
    }

    /// Notes a value of a labelled expression, and gives the type of all so far.
    fn leave(&mut self, label: Label, value: &Expr) -> Result<Var> {
        let mut ty = self.expr(value)?;
        if let Some(&earlier) = self.labels.get(&label) {
            ty = self.relate(Table::join, [earlier, ty], value.span)?;
        }
        self.labels.insert(label, ty);
        Ok(ty)
    }

    fn constant(&mut self, value: &Constant, span: Span) -> Var {
        match value {
            Constant::Scalar(literal) => self.table.prim(literal.prim()),
            Constant::Array(elements) => {
                let element = self.constant(&elements[0], span);
                self.new_array(element, Length::Fixed(elements.len()), span)
            }
            Constant::Tuple(fields) => {
                let fields = fields.iter().map(|field| self.constant(field, span)).collect();
                self.table.add(Node::Tuple(fields))
            }
        }
    }

    pub(super) fn range(&mut self, range: &Range, item: Var) -> Result {
        range.start.iter().chain(&range.end).try_for_each(|end| self.expect(end, item).map(drop))
    }

    fn build(&mut self, build: &Build) -> Result<Var> {
        let ty = self.table.written(&build.ty);
        let fields = self.variant_fields(ty, build.variant);
        for (at, value) in &build.fields {
            self.expect(value, fields[*at])?;
        }
        build.rest.as_ref().map_or(Ok(ty), |rest| self.expect(rest, ty))
    }

    fn unary(&mut self, expr: &Expr, op: UnOp, operand: &Expr) -> Result<Var> {
        let (name, class) =
            if op == UnOp::Neg { ("Neg", Class::NUMBER) } else { ("Not", Class::BITS) };
        let ty = self.expr(operand)?;
        if let Some(negated) = self.negated_tensor(expr, operand)? {
            return Ok(negated);
        }
        if self.nd(ty).is_some() {
            let source = if op == UnOp::Neg { "|a| a.mapv(|x| -x)" } else { "|a| a.mapv(|x| !x)" };
            return self.defined(expr, source, false, &[ty]);
        }
        self.overloaded(expr, name, &[ty])?
            .map_or_else(|| self.restrict(ty, class, operand.span), Ok)
    }

    fn binary(&mut self, expr: &Expr, op: BinOp, operands: [&Expr; 2]) -> Result<Var> {
        let (left, right, span) = (self.expr(operands[0])?, self.expr(operands[1])?, expr.span);
        if let BinOp::Compare(how) = op {
            return self.comparison(expr, how, [left, right]);
        }
        let (prefix, class) = match op {
            BinOp::And | BinOp::Or | BinOp::Xor => ("Bit", Class::BITS),
            BinOp::Shl | BinOp::Shr => ("", Class::INT),
            _ => ("", Class::NUMBER),
        };
        let suffix = if let ExprKind::Assign(..) = expr.kind { "Assign" } else { "" };
        let name = format!("{prefix}{op:?}{suffix}");
        if let Some(result) = self.overloaded(expr, &name, &[left, right])? {
            return Ok(result);
        }
        if let Some(result) = self.tensor_operator(expr, op, operands)? {
            return Ok(result);
        }
        if let Some(result) = self.nd_operator(expr, op, operands)? {
            return Ok(result);
        }
        if class == Class::INT {
            self.restrict(right, class, span)?;
        } else {
            self.unify(left, right, span)?;
        }
        self.restrict(left, class, span)
    }

    fn field(&mut self, expr: &Expr, base: &Expr, name: &str) -> Result<Var> {
        let whole = self.expr(base)?;
        if let ExprKind::Field(..) = expr.kind {
            self.guess_tuple(whole, base.span)?;
        }
        let found = match self.table.node(whole).clone() {
            Node::Open(Class::ANY) => return Err(self.unsettled(base)),
            Node::Tuple(fields) => name.parse().ok().and_then(|at| Some((at, *fields.get(at)?))),
            Node::Marked(Ty::Struct(adt), _) => {
                let found = adt.variants[0].fields.iter().position(|field| field.0 == name);
                found.map(|at| (at, self.variant_fields(whole, 0)[at]))
            }
            _ => None,
        };
        let expected = || format!("something with a field `{name}`");
        let (position, ty) = found.ok_or_else(|| self.mismatch(expected(), whole, base.span))?;
        self.types.positions.insert(expr.id, position);
        Ok(ty)
    }

    /// The refusal for a value whose type is needed, and still open.
    pub(super) fn unsettled(&self, expr: &Expr) -> crate::refusal::Refusal {
        let ExprKind::Capture(id) = expr.root().kind else {
            return Reason::Unsettled.at(expr.span);
        };
        let capture = self.parser.captured(id);
        let axes = usize::from(matches!(expr.kind, ExprKind::Index(..)));
        let (text, annotation) = (capture.text.clone(), capture.annotation(axes));
        Reason::UnsettledCapture { text, annotation }.at(capture.span)
    }
}
