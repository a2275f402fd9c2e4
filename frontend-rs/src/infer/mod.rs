//! Type inference.
//!
//! Operators on primitives relate equal types, so a closure has one typing but for two things: the
//! literals that nothing constrains, which get Rust's defaults here too, and the captures, whose
//! types rustc checks when the wrapper binds them. So these types are rustc's, or the build stops.

mod captures;
mod table;

pub use captures::Binding;

use crate::model::{
    BinOp, Class, Constant, Expr, ExprKind, Function, Items, LocalId, Method, Parts, Pat, Prim,
    Role, Ty, UnOp,
};
use crate::refusal::{Reason, Result, unsupported};
use captures::Uses;
use proc_macro2::Span;
use std::collections::HashMap;
use table::{Conflict, Node, Table, Var};

/// The most scalars in an array of fixed length.
const LARGEST: usize = 1 << 32;

/// The types in one function.
pub struct Types {
    table: Table,
    exprs: HashMap<usize, Var>,
    locals: Vec<Var>,
    /// How each capture is passed.
    pub captures: Vec<Binding>,
}

impl Types {
    pub fn of(&self, expr: &Expr) -> Ty {
        self.table.resolve(self.exprs[&expr.id])
    }

    pub fn of_local(&self, id: LocalId) -> Ty {
        self.table.resolve(self.locals[id])
    }
}

pub fn function(function: &Function) -> Result<Types> {
    let mut table = Table::default();
    let locals = function.locals.iter().map(|_| table.open(Class::ANY)).collect();
    let captures = function.captures.iter().map(|_| Uses::new(table.open(Class::ANY))).collect();
    let mut inference =
        Inference { table, exprs: HashMap::new(), locals, captures, arrays: Vec::new() };
    for param in &function.params {
        let ty = inference.table.written(&param.ty, false);
        inference.pat(&param.pat, ty, param.span)?;
        inference.arrays.push((ty, param.span));
    }
    let result = inference.expr(&function.body)?;
    // The result is a float, even if it is only a capture's.
    if let Node::Open(class) = *inference.table.node(result)
        && class.meet(Class::FLOAT).is_some()
    {
        inference.restrict(result, Class::FLOAT, function.body.span)?;
    }

    let Inference { mut table, exprs, locals, captures, arrays } = inference;
    let captures = captures::settle(&mut table, &function.captures, &captures)?;
    arrays.iter().try_for_each(|&(ty, span)| check_arrays(&table.resolve(ty), span))?;
    Ok(Types { table, exprs, locals, captures })
}

/// Refuses the arrays that do not flatten to one axis of scalars.
fn check_arrays(ty: &Ty, span: Span) -> Result {
    match (ty, ty.axes().1) {
        (Ty::Tuple(fields), _) => fields.iter().try_for_each(|field| check_arrays(field, span)),
        (Ty::Array(..), Ty::Tuple(_)) => unsupported(
            span,
            "an array of tuples",
            "use an array of arrays, or one array per field",
        ),
        (Ty::Array(..), Ty::Unknown) => Err(Reason::Unsettled.at(span)),
        (Ty::Array(element, _), _) if ty.size().or(element.size()) > Some(LARGEST) => {
            unsupported(span, "an array of over 2³² numbers", "use a slice")
        }
        _ => Ok(()),
    }
}

struct Inference {
    table: Table,
    exprs: HashMap<usize, Var>,
    locals: Vec<Var>,
    captures: Vec<Uses>,
    /// Types that may hold arrays, to check once they are known.
    arrays: Vec<(Var, Span)>,
}

impl Inference {
    fn unify(&mut self, expected: Var, found: Var, span: Span) -> Result {
        self.table.unify(expected, found).map_err(|conflict| match conflict {
            Conflict::Lengths => Reason::Lengths.at(span),
            Conflict::Types => {
                let [expected, found] = [expected, found].map(|ty| self.table.describe(ty));
                Reason::Mismatch { expected, found }.at(span)
            }
        })
    }

    fn restrict(&mut self, ty: Var, class: Class, span: Span) -> Result<Var> {
        let open = self.table.open(class);
        self.unify(open, ty, span).map(|()| ty)
    }

    fn expect(&mut self, expr: &Expr, expected: Var) -> Result<Var> {
        let found = self.expr(expr)?;
        self.unify(expected, found, expr.span).map(|()| expected)
    }

    fn expect_prim(&mut self, expr: &Expr, prim: Prim) -> Result<Var> {
        let expected = self.table.prim(prim);
        self.expect(expr, expected)
    }

    fn expect_class(&mut self, expr: &Expr, class: Class) -> Result<Var> {
        let found = self.expr(expr)?;
        self.restrict(found, class, expr.span)
    }

    /// The element type of `array`.
    fn element(&mut self, array: Var, length: Option<usize>, span: Span) -> Result<Var> {
        let element = self.table.open(Class::ANY);
        let expected = self.table.array(element, length);
        self.unify(expected, array, span).map(|()| element)
    }

    fn new_array(&mut self, element: Var, length: usize, span: Span) -> Var {
        let array = self.table.array(element, Some(length));
        self.arrays.push((array, span));
        array
    }

    fn unit(&mut self) -> Var {
        self.table.add(Node::Tuple(Vec::new()))
    }

    fn expr(&mut self, expr: &Expr) -> Result<Var> {
        let span = expr.span;
        let ty = match &expr.kind {
            ExprKind::Number(number) => match number.suffix {
                Some(prim) => self.table.prim(prim),
                None => self.table.open(if number.is_float { Class::FLOAT } else { Class::INT }),
            },
            ExprKind::Constant(value) => self.constant(value, span),
            ExprKind::Local(id) => self.locals[*id],
            ExprKind::Capture(id) => self.captures[*id].read(),
            ExprKind::Unary(UnOp::Neg, operand) => self.expect_class(operand, Class::NUMBER)?,
            ExprKind::Unary(UnOp::Not, operand) => self.expect_class(operand, Class::BITS)?,
            ExprKind::Binary(op, lhs, rhs) => self.binary(*op, lhs, rhs, span)?,
            ExprKind::Cast(operand, to) => {
                self.expect_class(operand, Class::SCALAR)?;
                if let ExprKind::Capture(id) = operand.kind {
                    self.captures[id].casts.push(*to);
                }
                self.table.prim(*to)
            }
            ExprKind::Typed(inner, ty) => {
                let expected = self.table.written(ty, true);
                self.expect(inner, expected)?
            }
            ExprKind::Method(method, args) => self.method(*method, args, span)?,
            ExprKind::Tuple(fields) => {
                let fields = fields.iter().map(|field| self.expr(field)).collect::<Result<_>>()?;
                self.table.add(Node::Tuple(fields))
            }
            ExprKind::Array(elements) => {
                let element = self.table.open(Class::ANY);
                elements.iter().try_for_each(|each| self.expect(each, element).map(drop))?;
                self.new_array(element, elements.len(), span)
            }
            ExprKind::Repeat(element, length) => {
                let element = self.expr(element)?;
                self.new_array(element, *length, span)
            }
            ExprKind::Field(base, position) => self.field(base, *position, span)?,
            ExprKind::Index(base, index) => {
                let array = self.expr(base)?;
                self.expect_prim(index, Prim::Usize)?;
                self.arrays.push((array, span));
                self.element(array, None, span)?
            }
            ExprKind::Block(stmts, value) => {
                stmts.iter().try_for_each(|stmt| self.expr(stmt).map(drop))?;
                self.expr(value)?
            }
            ExprKind::Let(pat, value) => {
                let (ty, span) = match value {
                    Some(value) => (self.expr(value)?, value.span),
                    None => (self.table.open(Class::ANY), span),
                };
                self.pat(pat, ty, span)?;
                self.arrays.push((ty, span));
                self.unit()
            }
            ExprKind::Assign(target, op, value) => {
                if let Some(op) = op {
                    self.binary(*op, target, value, span)?;
                } else {
                    let ty = self.expr(target)?;
                    self.expect(value, ty)?;
                }
                self.unit()
            }
            ExprKind::If(branch) => {
                self.expect_prim(&branch.condition, Prim::Bool)?;
                let ty = self.expr(&branch.yes)?;
                self.expect(&branch.no, ty)?
            }
            ExprKind::For(each) => {
                let item = self.items(&each.items)?;
                self.pat(&each.pat, item, span)?;
                let unit = self.unit();
                self.expect(&each.body, unit)?
            }
        };
        self.exprs.insert(expr.id, ty);
        Ok(ty)
    }

    fn constant(&mut self, value: &Constant, span: Span) -> Var {
        match value {
            Constant::Scalar(literal) => self.table.prim(literal.prim()),
            Constant::Array(elements) => {
                let element = self.constant(&elements[0], span);
                self.new_array(element, elements.len(), span)
            }
            Constant::Tuple(fields) => {
                let fields = fields.iter().map(|field| self.constant(field, span)).collect();
                self.table.add(Node::Tuple(fields))
            }
        }
    }

    fn binary(&mut self, op: BinOp, lhs: &Expr, rhs: &Expr, span: Span) -> Result<Var> {
        let (left, right) = (self.expr(lhs)?, self.expr(rhs)?);
        let class = match op {
            BinOp::Shl | BinOp::Shr => {
                self.restrict(right, Class::INT, span)?;
                return self.restrict(left, Class::INT, span);
            }
            BinOp::And | BinOp::Or | BinOp::Xor => Class::BITS,
            BinOp::Compare(_) => Class::SCALAR,
            _ => Class::NUMBER,
        };
        self.unify(left, right, span)?;
        let compares = matches!(op, BinOp::Compare(_));
        if compares && matches!(self.table.node(left), Node::Array(..) | Node::Tuple(_)) {
            return unsupported(span, "a comparison of arrays or tuples", "compare their parts");
        }
        self.restrict(left, class, span)?;
        Ok(if compares { self.table.prim(Prim::Bool) } else { left })
    }

    fn method(&mut self, method: Method, args: &[Expr], span: Span) -> Result<Var> {
        let receiver = self.expr(&args[0])?;
        if method.receiver == Class::COMPOUND {
            self.element(receiver, None, span)?;
            if let ExprKind::Capture(id) = args[0].kind {
                self.captures[id].lengths += 1;
            }
        } else {
            self.restrict(receiver, method.receiver, span)?;
        }
        for (arg, &role) in args[1..].iter().zip(method.args) {
            let expected = self.role(role, receiver, span)?;
            self.expect(arg, expected)?;
        }
        self.role(method.result, receiver, args[0].span)
    }

    fn role(&mut self, role: Role, receiver: Var, span: Span) -> Result<Var> {
        Ok(match (role, self.table.node(receiver)) {
            (Role::Same, _) => receiver,
            (Role::Pair, _) => self.table.add(Node::Tuple(vec![receiver; 2])),
            (Role::Fixed(prim), _) => self.table.prim(prim),
            (Role::Unsigned, &Node::Prim(prim)) => self.table.prim(prim.unsigned()),
            (Role::Unsigned, _) => return Err(Reason::Unsettled.at(span)),
        })
    }

    /// The fields of a tuple that has at least `least`.
    fn fields(&mut self, tuple: Var, least: usize, span: Span) -> Result<Vec<Var>> {
        match self.table.node(tuple) {
            Node::Tuple(fields) if fields.len() >= least => Ok(fields.clone()),
            Node::Open(Class::ANY) => Err(Reason::Unsettled.at(span)),
            _ => {
                let expected = format!("a tuple of at least {least}");
                Err(Reason::Mismatch { expected, found: self.table.describe(tuple) }.at(span))
            }
        }
    }

    fn field(&mut self, base: &Expr, position: usize, span: Span) -> Result<Var> {
        let tuple = self.expr(base)?;
        if let (ExprKind::Index(..), Node::Open(_)) = (&base.kind, self.table.node(tuple)) {
            let tuples = Ty::Array(Box::new(Ty::Tuple(Vec::new())), None);
            check_arrays(&tuples, span)?;
        }
        Ok(self.fields(tuple, position + 1, base.span)?[position])
    }

    fn items(&mut self, items: &Items) -> Result<Var> {
        match items {
            Items::Range { start, end, .. } => {
                let item = self.expect_class(start, Class::INT)?;
                self.expect(end, item)
            }
            Items::Rev(inner) => self.items(inner),
            Items::StepBy(inner, step) => {
                let item = self.items(inner)?;
                self.expect_prim(step, Prim::Usize).map(|_| item)
            }
        }
    }

    fn pat(&mut self, pat: &Pat, ty: Var, span: Span) -> Result {
        match pat {
            Pat::Ignore => Ok(()),
            Pat::Bind(id) => self.unify(self.locals[*id], ty, span),
            Pat::Typed(inner, written) => {
                let expected = self.table.written(written, true);
                self.unify(expected, ty, span)?;
                self.pat(inner, ty, span)
            }
            Pat::Array(Parts { pats, rest, span }) => {
                let element = self.element(ty, rest.is_none().then_some(pats.len()), *span)?;
                pats.iter().try_for_each(|pat| self.pat(pat, element, *span))
            }
            Pat::Tuple(parts @ Parts { pats, rest, span }) => {
                if rest.is_none() {
                    let open = self.table.written(&Ty::Tuple(vec![Ty::Unknown; pats.len()]), true);
                    self.unify(open, ty, *span)?;
                }
                let fields = self.fields(ty, pats.len(), *span)?;
                pats.iter().enumerate().try_for_each(|(at, pat)| {
                    let at = parts.distance_from_end(at).map_or(at, |back| fields.len() - back);
                    self.pat(pat, fields[at], *span)
                })
            }
        }
    }
}
