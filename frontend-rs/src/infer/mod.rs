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
mod expr;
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
use crate::model::{Class, Expr, Function, Label, Length, LocalId, Method, Param, Prim, RoutineId};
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
        ends: Vec::new(),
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
    inference.settle_ends(body.span)?;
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
    /// The types of the blocks that end in a statement, and may be left before that.
    ends: Vec<Var>,
    /// Whether some iterator over lanes would have a shape of several axes in a `Zip`.
    has_lanes_of_many_axes: bool,
}

impl Inference<'_> {
    /// Gives `()` to each of the [`ends`](Self::ends) that nothing has decided, and that plain Rust has no say in.
    fn settle_ends(&mut self, span: Span) -> Result<()> {
        for end in std::mem::take(&mut self.ends) {
            let captures = self.captures.iter().map(|uses| uses.ty);
            let mut plain = captures.chain(self.callbacks.iter().map(|call| call.result));
            if *self.table.node(end) == Node::Open(Class::ANY)
                && !plain.any(|ty| self.table.contains(ty, end))
            {
                let unit = self.unit();
                self.unify(unit, end, span)?;
            }
        }
        Ok(())
    }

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
}
