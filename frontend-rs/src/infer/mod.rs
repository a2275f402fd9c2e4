//! Type inference.
//!
//! Operators on primitives relate equal types, so a closure has one typing but for two things: the
//! literals that nothing constrains, which get Rust's defaults here too, and the captures, whose
//! types rustc checks when the wrapper binds them. So these types are rustc's, or the build stops.
//!
//! What a method or an operator means depends on types, so inference asks the parser for those
//! bodies as it meets them.

mod calls;
mod captures;
mod containers;
mod finish;
mod floats;
mod methods;
mod modes;
mod nd;
mod operators;
mod patterns;
mod table;
mod tensor;
mod types;

pub use captures::Binding;
pub use methods::{Callee, Target};
pub use types::Types;

use crate::consts::{Consts, Scope};
use crate::depth::deeper;
use crate::model::{
    BinOp, Build, Class, Constant, Expr, ExprKind, Function, Label, Length, LocalId, Method, Param,
    Prim, Range, RoutineId, Ty, UnOp,
};
use crate::parse::{Assumptions, Parser};
use crate::refusal::{Reason, Result};
use crate::request::Request;
use captures::Uses;
use containers::Access;
use proc_macro2::Span;
use std::collections::HashMap;
use table::{Conflict, Node, Table, Var};

/// Parses the closure of a call site and all that it calls, and finds their types.
pub fn closure(request: &Request) -> Result<(Function, Types, Assumptions)> {
    let mut consts = Consts::default();
    let mut parser = Parser::new(&mut consts, None, &request.library);
    let (params, body) = parser.call_site(request)?;
    function(parser, params, body)
}

/// The same for a constant expression of type `ty`, as a function of no parameters. Its paths are
/// looked up in `scope`, or else where their tokens are.
pub fn constant(
    consts: &mut Consts,
    scope: Option<Scope>,
    ty: &syn::Type,
    value: &syn::Expr,
) -> Result<(Function, Types, Assumptions)> {
    let library = Default::default();
    let mut parser = Parser::new(consts, scope, &library);
    let body = parser.constant(ty, value)?;
    function(parser, Vec::new(), body)
}

fn function(
    parser: Parser,
    params: Vec<Param>,
    body: Expr,
) -> Result<(Function, Types, Assumptions)> {
    let mut inference = Inference {
        parser,
        table: Table::default(),
        types: Types::default(),
        captures: Vec::new(),
        labels: HashMap::new(),
        arrays: Vec::new(),
        callbacks: Vec::new(),
        rules: Vec::new(),
        clones: Vec::new(),
        defaults: Vec::new(),
        accesses: Vec::new(),
        numbers: Vec::new(),
        tuples: Vec::new(),
        guessed: Vec::new(),
        has_lanes_of_many_axes: false,
    };
    for param in &params {
        let ty = inference.table.known(&param.ty);
        inference.pat(&param.pat, ty, param.span)?;
        inference.arrays.push((ty, param.span));
    }
    let result = inference.expr(&body)?;
    while let Some((rule, params, span)) = inference.rules.pop() {
        inference.rule(rule, &params, span)?;
    }
    inference.uncalled();
    // The result is a float, even if it is only a capture's.
    if let Node::Open(class) = *inference.table.node(result)
        && class.meet(Class::FLOAT).is_some()
    {
        inference.restrict(result, Class::FLOAT, body.span)?;
    }

    inference.finish(params, body)
}

struct Inference<'a> {
    parser: Parser<'a>,
    table: Table,
    types: Types,
    captures: Vec<Uses>,
    /// The type of what has left each labelled expression so far.
    labels: HashMap<Label, Var>,
    /// Types that may be arrays, to check once they are known.
    arrays: Vec<(Var, Span)>,
    callbacks: Vec<calls::Unsettled>,
    /// Custom rules and their arguments. They are checked last, since calling their own function is
    /// no recursion.
    rules: Vec<(RoutineId, Vec<Var>, Span)>,
    /// The types that std clones.
    clones: Vec<(Var, Span)>,
    /// The types whose default is taken.
    defaults: Vec<(Var, Span)>,
    /// What is done to arrays, by the variables of their lengths.
    accesses: Vec<(Var, Access, Span)>,
    /// The methods of numbers, with their receivers.
    numbers: Vec<(Method, Var, Span)>,
    /// The tuples in captures whose number of fields is a guess.
    tuples: Vec<Var>,
    /// The elements of the captures that were taken for arrays of `ndarray`.
    guessed: Vec<Var>,
    /// Whether some iterator over lanes would have a shape of several axes in a `Zip`.
    has_lanes_of_many_axes: bool,
}

impl Inference<'_> {
    /// Relates two types in one of the table's ways.
    fn relate<T>(
        &mut self,
        how: fn(&mut Table, Var, Var) -> std::result::Result<T, Conflict>,
        [expected, found]: [Var; 2],
        span: Span,
    ) -> Result<T> {
        how(&mut self.table, expected, found).map_err(|conflict| match conflict {
            Conflict::Lengths => Reason::Lengths.at(span),
            Conflict::Types => self.mismatch(self.table.describe(expected), found, span),
        })
    }

    fn mismatch(
        &self,
        expected: impl Into<String>,
        found: Var,
        span: Span,
    ) -> crate::refusal::Refusal {
        Reason::Mismatch { expected: expected.into(), found: self.table.describe(found) }.at(span)
    }

    fn unify(&mut self, expected: Var, found: Var, span: Span) -> Result {
        self.relate(Table::unify, [expected, found], span)
    }

    fn coerce(&mut self, expected: Var, found: Var, span: Span) -> Result {
        self.relate(Table::coerce, [expected, found], span)
    }

    fn restrict(&mut self, ty: Var, class: Class, span: Span) -> Result<Var> {
        let open = self.table.open(class);
        self.unify(open, ty, span).map(|()| ty)
    }

    fn expect(&mut self, expr: &Expr, expected: Var) -> Result<Var> {
        let found = self.expr(expr)?;
        self.coerce(expected, found, expr.span).map(|()| expected)
    }

    fn expect_prim(&mut self, expr: &Expr, prim: Prim) -> Result<Var> {
        let expected = self.table.prim(prim);
        self.expect(expr, expected)
    }

    fn expect_class(&mut self, expr: &Expr, class: Class) -> Result<Var> {
        let found = self.expr(expr)?;
        self.restrict(found, class, expr.span)
    }

    fn any(&mut self) -> Var {
        self.table.open(Class::ANY)
    }

    fn unit(&mut self) -> Var {
        self.table.add(Node::Tuple(Vec::new()))
    }

    /// The element type of `array`.
    fn element(&mut self, array: Var, span: Span) -> Result<Var> {
        let element = self.any();
        let expected = self.table.array(element, None);
        self.unify(expected, array, span).map(|()| element)
    }

    fn new_array(&mut self, element: Var, length: Length, span: Span) -> Var {
        let array = self.table.array(element, Some(length));
        self.arrays.push((array, span));
        array
    }

    fn local(&mut self, id: LocalId) -> Var {
        *self.types.locals.entry(id).or_insert_with(|| self.table.open(Class::ANY))
    }

    fn uses(&mut self, id: usize) -> &mut Uses {
        let count = self.captures.len().max(id + 1);
        self.captures.resize_with(count, || Uses::new(self.table.open(Class::ANY)));
        &mut self.captures[id]
    }

    fn exprs(&mut self, exprs: &[Expr]) -> Result<Vec<Var>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> Result<Var> {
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
                self.any()
            }
            ExprKind::End => self.any(),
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

    fn range(&mut self, range: &Range, item: Var) -> Result {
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
    fn unsettled(&self, expr: &Expr) -> crate::refusal::Refusal {
        let ExprKind::Capture(id) = expr.root().kind else {
            return Reason::Unsettled.at(expr.span);
        };
        let capture = self.parser.captured(id);
        let axes = usize::from(matches!(expr.kind, ExprKind::Index(..)));
        let (text, annotation) = (capture.text.clone(), capture.annotation(axes));
        Reason::UnsettledCapture { text, annotation }.at(capture.span)
    }
}
