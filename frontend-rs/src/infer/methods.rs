//! What a method or an overloaded operator means, given the types of its operands.

use super::Inference;
use super::table::{Node, Table, Var};
use crate::items;
use crate::model::{
    AdtId, Class, Expr, ExprKind, Length, Method, Native, Prim, Receiver, Role, RoutineId,
    Standard, Ty,
};
use crate::parse::refuse;
use crate::refusal::{Reason, Result, unsupported};
use proc_macro2::Span;

#[derive(Clone, Copy)]
pub struct Target {
    pub callee: Callee,
    /// Whether the first operand is borrowed mutably.
    pub mutates: bool,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Number(&'static str),
    Native(Native),
    Routine(RoutineId),
}

fn marked_id(node: &Node) -> Option<usize> {
    let Node::Marked(Ty::Struct(adt) | Ty::Enum(adt)) = node else { return None };
    if let AdtId::Marked(id) = adt.id { Some(id) } else { None }
}

impl<'a> Inference<'a> {
    pub(super) fn method(&mut self, expr: &Expr, name: &str, args: &[Expr]) -> Result<Var> {
        let (types, span) = (self.exprs(args)?, expr.span);
        let (node, library) = (self.table.node(types[0]).clone(), self.parser.library);
        if let Some(id) = marked_id(&node) {
            if let Some(function) = library.method(id, name, span)? {
                return self.marked(expr, function, &types);
            }
            if name != "clone" || !library.adt(id).derives.iter().any(|derived| derived == "Clone")
            {
                return Err(Reason::Call(format!("`{name}`")).at(span));
            }
        }
        let number = Method::find(name).filter(|method| method.args.len() + 1 == args.len());
        if let (Some(method), Node::Open(_) | Node::Prim(_)) = (number, &node) {
            self.aim(expr, Callee::Number(method.name), false)?;
            return self.number_method(method, &types, args);
        }
        let fits = |(receiver, _): &(Receiver, _)| match receiver {
            Receiver::Any => true,
            Receiver::Array | Receiver::ArrayMut => {
                matches!(node, Node::Array(..) | Node::Open(Class::ANY))
            }
            Receiver::Iterator | Receiver::IteratorMut => matches!(node, Node::Iterator(_)),
            Receiver::Option => matches!(node, Node::Option(_)),
            Receiver::Result => matches!(node, Node::Result(..)),
        };
        let Some((receiver, method)) = Standard::named(name).find(fits) else {
            if node == Node::Open(Class::ANY) {
                return Err(self.unsettled(&args[0]));
            }
            return refuse::method(name, span);
        };
        match receiver {
            Receiver::IteratorMut if args[0].is_place() => return Err(Reason::Resumed.at(span)),
            Receiver::Array | Receiver::ArrayMut => _ = self.element(types[0], span)?,
            _ => {}
        }
        let mutates = receiver == Receiver::ArrayMut;
        match method {
            Standard::Native(native, arity) if arity + 1 == args.len() => {
                if let (Native::Len | Native::IsEmpty, ExprKind::Capture(id)) =
                    (native, &args[0].kind)
                {
                    self.uses(*id).lengths += 1;
                }
                self.aim(expr, Callee::Native(native), mutates)?;
                self.native(native, &types, span)
            }
            Standard::Native(..) => refuse::method(name, span),
            Standard::Defined(source) => {
                let id = self.parser.standard(source, span)?;
                self.aim(expr, Callee::Routine(id), mutates)?;
                self.call_routine(id, &types, span)
            }
        }
    }

    /// Notes what `expr` calls.
    fn aim(&mut self, expr: &Expr, callee: Callee, mutates: bool) -> Result {
        if let (true, ExprKind::Method(_, args)) = (mutates, &expr.kind) {
            self.parser.check_writable(&args[0])?;
        }
        self.types.targets.insert(expr.id, Target { callee, mutates });
        Ok(())
    }

    fn marked(&mut self, expr: &Expr, function: &'a items::Function, args: &[Var]) -> Result<Var> {
        let is_mutable = |this: &syn::Receiver| matches!(&*this.ty, syn::Type::Reference(to) if to.mutability.is_some());
        let id = self.parser.marked(function, None, expr.span)?;
        self.aim(expr, Callee::Routine(id), function.sig.receiver().is_some_and(is_mutable))?;
        self.call_routine(id, args, expr.span)
    }

    /// The result of an operator, if one of its operands has a marked type.
    pub(super) fn overloaded(
        &mut self,
        expr: &Expr,
        name: &str,
        args: &[Var],
    ) -> Result<Option<Var>> {
        let marked: Vec<_> = args.iter().filter_map(|&ty| marked_id(self.table.node(ty))).collect();
        if marked.is_empty() {
            return Ok(None);
        }
        let (library, mut found) = (self.parser.library, Vec::<&items::Function>::new());
        for function in marked.into_iter().flat_map(|id| library.operators(id, name)) {
            let params = self.parser.parameter_types(function).unwrap_or_default();
            let fits = |(param, &arg): (&Ty, &Var)| match (param, self.table.node(arg)) {
                (Ty::Prim(prim), Node::Open(class)) => class.meet(prim.class()).is_some(),
                (_, Node::Open(class)) => *class == Class::ANY,
                _ => *param == self.table.resolve(arg),
            };
            let is_new = found.iter().all(|other| other.scope != function.scope);
            if is_new && params.len() == args.len() && params.iter().zip(args).all(fits) {
                found.push(function);
            }
        }
        match found[..] {
            [function] => self.marked(expr, function, args).map(Some),
            [] => {
                let what = format!("this operator, whose `impl {name}` the macro cannot see");
                unsupported(expr.span, what, "put the impl in the marked module of its type")
            }
            _ => {
                let what = format!("this operator, which fits more than one `impl {name}`");
                unsupported(expr.span, what, "annotate the operands, or call a method of the type")
            }
        }
    }

    /// Refuses to compare anything but scalars, and enums that are only a tag.
    pub(super) fn comparable(&mut self, ty: Var, span: Span) -> Result {
        match self.table.node(ty) {
            Node::Open(_) | Node::Prim(_) => self.restrict(ty, Class::SCALAR, span).map(drop),
            node @ Node::Marked(Ty::Enum(adt))
                if adt.variants.iter().all(|variant| variant.fields.is_empty())
                    && marked_id(node).is_some_and(|id| {
                        self.parser.library.adt(id).derives.iter().any(|name| name == "PartialEq")
                    }) =>
            {
                Ok(())
            }
            _ => {
                let what = format!("a comparison of {}", self.table.describe(ty));
                unsupported(span, what, "compare their parts, or use `matches!`")
            }
        }
    }

    fn number_method(&mut self, method: Method, types: &[Var], args: &[Expr]) -> Result<Var> {
        let (receiver, span) = (types[0], args[0].span);
        self.restrict(receiver, method.receiver, span)?;
        for (at, &role) in (1..).zip(method.args) {
            let expected = self.role(role, receiver, span)?;
            self.unify(expected, types[at], args[at].span)?;
        }
        self.role(method.result, receiver, span)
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

    /// The type of what a loop over `items` gets.
    pub(super) fn item(&mut self, items: Var, span: Span) -> Result<Var> {
        match *self.table.node(items) {
            Node::Iterator(item) | Node::Option(item) => Ok(item),
            _ => self.element(items, span),
        }
    }

    fn native(&mut self, method: Native, args: &[Var], span: Span) -> Result<Var> {
        use Native::*;
        if method == Detach {
            return Ok(args[1]);
        }
        if let MapArray | FromFn = method {
            // `from_fn` leaves the length to the use of its result.
            let (item, length) = match *self.table.node(args[0]) {
                Node::Array(element, length) => (element, length),
                _ => (self.table.prim(Prim::Usize), self.any()),
            };
            let element = self.call(args[1], &[item], span)?;
            return Ok(self.table.add(Node::Array(element, length)));
        }
        let (item, last) = (self.item(args[0], span)?, args[args.len() - 1]);
        let [usize, bool] = [Prim::Usize, Prim::Bool].map(|prim| self.table.prim(prim));
        if let Truncate | Windows | Chunks | ChunksExact | Skip | Take | StepBy = method {
            self.unify(usize, last, span)?;
        }
        let item = match method {
            Len => return Ok(usize),
            IsEmpty => return Ok(bool),
            ToVec | Collect => return Ok(self.table.array(item, Some(Length::Vec))),
            Push => return self.coerce(item, last, span).map(|()| self.unit()),
            Truncate | Detach | MapArray | FromFn => return Ok(self.unit()),
            IntoIter | Rev | Skip | Take | StepBy => item,
            Windows | Chunks | ChunksExact => self.table.array(item, Some(Length::Slice)),
            Map => self.call(last, &[item], span)?,
            Filter => {
                let verdict = self.call(last, &[item], span)?;
                self.unify(bool, verdict, span).map(|()| item)?
            }
            FlatMap | MapWhile => {
                let items = self.call(last, &[item], span)?;
                self.item(items, span)?
            }
            Zip => {
                let pair = vec![item, self.item(last, span)?];
                self.table.add(Node::Tuple(pair))
            }
            Chain => {
                let other = self.item(last, span)?;
                self.relate(Table::join, [item, other], span)?
            }
            Enumerate => self.table.add(Node::Tuple(vec![usize, item])),
        };
        Ok(self.table.add(Node::Iterator(item)))
    }
}
