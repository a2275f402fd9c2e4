//! Expressions that only compute.

use super::{Parser, refuse, spelling};
use crate::model::{BinOp, Comparison, Constant, Expr, ExprKind, Literal, Number, Prim, Ty, UnOp};
use crate::refusal::{Result, unsupported};
use crate::request::bare;
use syn::spanned::Spanned;

impl Parser<'_> {
    pub(super) fn expr(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        use syn::Expr as E;
        match syntax {
            E::Group(group) => return self.expr(&group.expr),
            E::Paren(paren) => {
                let (inner, open) = (self.expr(&paren.expr)?, paren.paren_token.span.open());
                // With the hygiene of the user's tokens, also where a fragment got these parentheses.
                return Ok(Expr { start: inner.start.located_at(open), ..inner });
            }
            _ => {}
        }
        if let Some(capture) = self.outer_place(syntax)? {
            return Ok(capture);
        }
        match syntax {
            E::Lit(literal) => self.literal(&literal.lit),
            E::Path(path) => Ok(self.path(syntax, path)),
            E::Unary(unary) => self.unary(unary),
            E::Binary(binary) => self.binary(binary),
            E::Cast(cast) => self.cast(cast),
            E::Reference(reference) if reference.mutability.is_none() => self.expr(&reference.expr),
            E::MethodCall(call) => self.method_call(call),
            E::Call(call) => self.call(call),
            E::Tuple(tuple) => {
                let fields = self.exprs(&tuple.elems)?;
                Ok(self.node(ExprKind::Tuple(fields), tuple.paren_token.span.join()))
            }
            E::Array(array) => {
                let elements = self.exprs(&array.elems)?;
                Ok(self.node(ExprKind::Array(elements), array.bracket_token.span.join()))
            }
            E::Repeat(repeat) => {
                let kind = ExprKind::Repeat(self.boxed(&repeat.expr)?, self.length(&repeat.len)?);
                Ok(self.node(kind, repeat.bracket_token.span.join()))
            }
            E::Field(field) => self.field(field),
            E::Index(index) => self.index(index),
            E::Block(block) if block.label.is_none() => self.block(&block.block),
            E::Assign(assign) => self.assign(assign),
            E::If(branch) => self.branch(branch),
            E::ForLoop(for_loop) => self.for_loop(for_loop),
            other => refuse::expr(other),
        }
    }

    pub(super) fn boxed(&mut self, syntax: &syn::Expr) -> Result<Box<Expr>> {
        self.expr(syntax).map(Box::new)
    }

    pub(super) fn exprs<'s>(
        &mut self,
        list: impl IntoIterator<Item = &'s syn::Expr>,
    ) -> Result<Vec<Expr>> {
        list.into_iter().map(|syntax| self.expr(syntax)).collect()
    }

    pub(super) fn bool(&mut self, value: bool, span: proc_macro2::Span) -> Expr {
        self.node(ExprKind::Constant(Constant::Scalar(Literal::bool(value))), span)
    }

    fn literal(&mut self, literal: &syn::Lit) -> Result<Expr> {
        let span = literal.span();
        let (digits, is_float) = match literal {
            syn::Lit::Bool(value) => return Ok(self.bool(value.value, span)),
            syn::Lit::Int(int) => (int.base10_digits(), false),
            syn::Lit::Float(float) => (float.base10_digits(), true),
            _ => return unsupported(span, "text", "use numbers and `bool`"),
        };
        let suffix = Prim::named(literal.suffix());
        if suffix.is_none() && !literal.suffix().is_empty() {
            return refuse::ty(literal.suffix(), span);
        }
        let is_float = is_float || suffix.is_some_and(Prim::is_float);
        Ok(self.node(ExprKind::Number(Number { digits: digits.into(), is_float, suffix }), span))
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Expr> {
        let (mut operand, span) = (self.expr(&unary.expr)?, unary.op.span());
        let op = match (&unary.op, &mut operand.kind) {
            // The digits of `-128i8` alone are out of range.
            (syn::UnOp::Neg(_), ExprKind::Number(number)) if !number.digits.starts_with('-') => {
                number.digits.insert(0, '-');
                return Ok(Expr { start: span, ..operand });
            }
            (syn::UnOp::Neg(_), _) => UnOp::Neg,
            (syn::UnOp::Not(_), _) => UnOp::Not,
            _ => return Ok(Expr { start: span, ..self.sealed(operand) }),
        };
        Ok(self.node(ExprKind::Unary(op, Box::new(operand)), span))
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let span = binary.op.span();
        if let syn::BinOp::And(_) | syn::BinOp::Or(_) = binary.op {
            return self.short_circuit(binary);
        }
        let Some((op, assigns)) = operator(binary.op) else {
            return unsupported(span, "this operator", "use the arithmetic operators");
        };
        let (lhs, rhs) = (self.boxed(&binary.left)?, self.boxed(&binary.right)?);
        if assigns {
            return self.assignment(*lhs, Some(op), *rhs, span);
        }
        Ok(self.node_from(lhs.start, ExprKind::Binary(op, lhs, rhs), span))
    }

    fn cast(&mut self, cast: &syn::ExprCast) -> Result<Expr> {
        let mut operand = self.boxed(&cast.expr)?;
        let Ty::Prim(to) = self.ty(&cast.ty)? else {
            return unsupported(cast.ty.span(), "this cast", "name a number type after `as`");
        };
        if let Some(number) = cast_literal(&mut operand)
            && number.is_float == to.is_float()
        {
            number.suffix.get_or_insert(to);
        }
        Ok(self.node_from(operand.start, ExprKind::Cast(operand, to), cast.as_token.span))
    }

    /// The same value, where a cast around it cannot reach a literal inside.
    pub(super) fn sealed(&mut self, mut expr: Expr) -> Expr {
        if cast_literal(&mut expr).is_some() { self.typed(expr, Ty::Unknown) } else { expr }
    }

    fn field(&mut self, field: &syn::ExprField) -> Result<Expr> {
        let base = self.boxed(&field.base)?;
        match &field.member {
            syn::Member::Unnamed(at) => {
                Ok(self.node_from(base.start, ExprKind::Field(base, at.index as usize), at.span))
            }
            syn::Member::Named(name) => unsupported(
                name.span(),
                format!("the field `{}` of a struct in a local or a slice", spelling(name)),
                "read it straight from a capture, as in `model.rate`, or keep one slice per field",
            ),
        }
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Result<Expr> {
        let (base, span) = (self.expr(&index.expr)?, index.bracket_token.span.join());
        match bare(&index.index) {
            syn::Expr::Range(syn::ExprRange { start: None, end: None, .. }) => {
                Ok(self.typed(base, Ty::Array(Box::new(Ty::Unknown), None)))
            }
            syn::Expr::Range(_) => {
                unsupported(span, "a sub-slice", "index the whole, as in `v[start + i]`")
            }
            position => {
                let position = self.boxed(position)?;
                Ok(self.node_from(base.start, ExprKind::Index(Box::new(base), position), span))
            }
        }
    }
}

/// The literal that takes its type from a cast of `operand`, as in `-0.1 as f32`.
fn cast_literal(operand: &mut Expr) -> Option<&mut Number> {
    match &mut operand.kind {
        ExprKind::Number(number) => Some(number),
        ExprKind::Unary(_, inner) | ExprKind::Block(_, inner) => cast_literal(inner),
        _ => None,
    }
}

/// The operation, and whether it assigns.
fn operator(op: syn::BinOp) -> Option<(BinOp, bool)> {
    use syn::BinOp as S;
    let compare = |how| (BinOp::Compare(how), false);
    Some(match op {
        S::Add(_) => (BinOp::Add, false),
        S::Sub(_) => (BinOp::Sub, false),
        S::Mul(_) => (BinOp::Mul, false),
        S::Div(_) => (BinOp::Div, false),
        S::Rem(_) => (BinOp::Rem, false),
        S::BitAnd(_) => (BinOp::And, false),
        S::BitOr(_) => (BinOp::Or, false),
        S::BitXor(_) => (BinOp::Xor, false),
        S::Shl(_) => (BinOp::Shl, false),
        S::Shr(_) => (BinOp::Shr, false),
        S::AddAssign(_) => (BinOp::Add, true),
        S::SubAssign(_) => (BinOp::Sub, true),
        S::MulAssign(_) => (BinOp::Mul, true),
        S::DivAssign(_) => (BinOp::Div, true),
        S::RemAssign(_) => (BinOp::Rem, true),
        S::BitAndAssign(_) => (BinOp::And, true),
        S::BitOrAssign(_) => (BinOp::Or, true),
        S::BitXorAssign(_) => (BinOp::Xor, true),
        S::ShlAssign(_) => (BinOp::Shl, true),
        S::ShrAssign(_) => (BinOp::Shr, true),
        S::Eq(_) => compare(Comparison::Eq),
        S::Ne(_) => compare(Comparison::Ne),
        S::Lt(_) => compare(Comparison::Lt),
        S::Le(_) => compare(Comparison::Le),
        S::Gt(_) => compare(Comparison::Gt),
        S::Ge(_) => compare(Comparison::Ge),
        _ => return None,
    })
}
