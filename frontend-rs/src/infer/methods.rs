//! What a method means, given the types of its operands.

use super::Inference;
use super::containers::{Access, CLONES};
use super::table::{Node, Table, Var};
use crate::items;
use crate::model::{
    AdtId, Class, Expr, ExprKind, Length, Method, Native, Prim, Receiver, Role, RoutineId,
    Standard, Written, nd, tensor,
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
    Nd(nd::Op, nd::Access),
    Tensor(tensor::Op),
    Routine(RoutineId),
}

pub(super) fn marked_id(node: &Node) -> Option<usize> {
    if let AdtId::Marked(id) = node.adt()? { Some(id) } else { None }
}

impl<'a> Inference<'a> {
    pub(super) fn method(&mut self, expr: &Expr, name: &str, args: &[Expr]) -> Result<Var> {
        let (types, span) = (self.exprs(args)?, expr.span);
        if let Some(result) = self.tensor_method(expr, name, args)? {
            return Ok(result);
        }
        if let Some(result) = self.nd_method(expr, name, args)? {
            return Ok(result);
        }
        let (node, library) = (self.table.node(types[0]).clone(), self.parser.library);
        let (marked, is_ours) = (marked_id(&node), self.parser.is_standard(expr));
        // Our definitions call the methods of std's traits, never a type's own.
        if let (Some(id), false) = (marked, is_ours)
            && let Some(function) = library.method(id, name, span)?
        {
            if self.parser.generic_clones.contains(&expr.id) && !function.is_copy() {
                let what =
                    "this `clone` in a generic function, of a type whose `Clone` is not derived";
                return unsupported(
                    span,
                    what,
                    "derive it, or call it by its type, as in `Point::clone(p)`",
                );
            }
            return self.marked(expr, function, &types);
        }
        if let (
            "cmp" | "partial_cmp",
            Node::Tuple(_) | Node::Marked(..) | Node::Array(..) | Node::Option(_),
            &[left, right],
        ) = (name, &node, &types[..])
        {
            return self.ordering(expr, name, [left, right]);
        }
        if let ("max" | "min", Node::Tuple(_) | Node::Marked(..), true) = (name, &node, is_ours) {
            let [first, second] = if name == "max" { ["a", "b"] } else { ["b", "a"] };
            let source = format!("|a, b| if a.cmp(b).is_gt() {{ {first} }} else {{ {second} }}");
            return self.defined(expr, &source, false, &types);
        }
        if marked.is_some_and(|id| name != "clone" || !library.adt(id).derives("Clone")) {
            return Err(Reason::Call(format!("`{name}`")).at(span));
        }
        if let ("sum" | "product", &Node::Iterator(item)) = (name, &node)
            && marked_id(self.table.node(item)).is_some()
        {
            return self.implemented(expr, if name == "sum" { "Sum" } else { "Product" }, &types);
        }
        if name == "__repeat" {
            self.clones.push((types[1], span));
        }
        if CLONES.contains(&name) && !is_ours {
            self.clones.push((types[0], span));
        }
        let number = Method::find(name).filter(|method| method.args.len() + 1 == args.len());
        if let (Some(method), Node::Open(_) | Node::Prim(_)) = (number, &node) {
            self.aim(expr, Callee::Number(method.name), false)?;
            self.numbers.push((method, types[0], span));
            return self.number_method(method, &types, args);
        }
        let fits = |(receiver, _): &(Receiver, _)| match receiver {
            Receiver::Any if name.ends_with("cmp") => matches!(node, Node::Open(_) | Node::Prim(_)),
            Receiver::Any => true,
            Receiver::Ordering => node == Node::Prim(Prim::ORDERING),
            Receiver::Array | Receiver::ArrayMut => {
                matches!(node, Node::Array(..) | Node::Open(Class::ANY))
            }
            Receiver::Iterator | Receiver::IteratorMut => matches!(node, Node::Iterator(_)),
            Receiver::Option => matches!(node, Node::Option(_)),
            Receiver::Result => matches!(node, Node::Result(..)),
        };
        // A capture that nothing else tells about is an `Option` if only that has the method.
        let is_optional = |(receiver, _): &(Receiver, _)| {
            *receiver == Receiver::Option && node == Node::Open(Class::ANY)
        };
        let found =
            Standard::named(name).find(fits).or_else(|| Standard::named(name).find(is_optional));
        let Some((receiver, method)) = found else {
            if node == Node::Open(Class::ANY) {
                return Err(self.unsettled(&args[0]));
            }
            return refuse::method(name, span);
        };
        match receiver {
            Receiver::IteratorMut if args[0].is_place() => return Err(Reason::Resumed.at(span)),
            Receiver::Array | Receiver::ArrayMut => _ = self.element(types[0], span)?,
            Receiver::Option => {
                let option = self.table.written(&Written::Option(Box::new(Written::Open)));
                self.unify(option, types[0], span)?;
            }
            _ => {}
        }
        let mutates = receiver == Receiver::ArrayMut;
        let result = match method {
            Standard::Native(native, arity) if arity + 1 == args.len() => {
                if let (Native::Len | Native::IsEmpty, ExprKind::Capture(id)) =
                    (native, &args[0].kind)
                {
                    self.uses(*id).lengths += 1;
                }
                self.aim(expr, Callee::Native(native), mutates)?;
                self.native(native, &types, span)?
            }
            Standard::Native(..) => return refuse::method(name, span),
            Standard::Defined(source) => self.defined(expr, source, mutates, &types)?,
        };
        if !name.starts_with("__") {
            self.accesses(expr, types[0], Access::Method(name.into()));
        }
        match (name, self.table.node(types[types.len() - 1])) {
            ("__zip", _) => types[1..].iter().for_each(|&ty| self.accesses(expr, ty, Access::Loop)),
            ("zip" | "chain" | "extend", _) => {
                self.accesses(expr, types[types.len() - 1], Access::Loop)
            }
            ("flatten", &Node::Iterator(item)) => self.accesses(expr, item, Access::Loop),
            ("flat_map", Node::Routine(id)) => {
                self.accesses(expr, self.types.signatures[id].result, Access::Loop)
            }
            _ => {}
        }
        Ok(result)
    }

    /// Makes `expr` a call of one of our definitions.
    pub(super) fn defined(
        &mut self,
        expr: &Expr,
        source: &str,
        mutates: bool,
        args: &[Var],
    ) -> Result<Var> {
        let span = if let ExprKind::Index(..) = expr.kind { expr.start } else { expr.span };
        let id = self.parser.standard(source, span)?;
        self.aim(expr, Callee::Routine(id), mutates)?;
        self.call_routine(id, args, expr.span)
    }

    /// Notes what `expr` calls.
    pub(super) fn aim(&mut self, expr: &Expr, callee: Callee, mutates: bool) -> Result {
        if let (true, ExprKind::Method(_, args)) = (mutates, &expr.kind) {
            self.parser.check_writable(&args[0])?;
            self.writes(&args[0])?;
        }
        self.types.targets.insert(expr.id, Target { callee, mutates });
        Ok(())
    }

    pub(super) fn marked(
        &mut self,
        expr: &Expr,
        function: &'a items::Function,
        args: &[Var],
    ) -> Result<Var> {
        let is_mutable = |this: &syn::Receiver| matches!(&*this.ty, syn::Type::Reference(to) if to.mutability.is_some());
        let id = self.parser.marked(function, None, expr.span)?;
        self.aim(expr, Callee::Routine(id), function.sig.receiver().is_some_and(is_mutable))?;
        self.call_routine(id, args, expr.span)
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
            _ => {
                self.nd(items).map_or_else(|| self.element(items, span), |(element, _)| Ok(element))
            }
        }
    }

    fn native(&mut self, method: Native, args: &[Var], span: Span) -> Result<Var> {
        use Native::*;
        if method == Detach {
            return Ok(args[1]);
        }
        if method == ZipFloats {
            return self.zip_floats(args[1], args[2], span);
        }
        if method == Consult {
            return self.call(args[1], &[], span);
        }
        if method == SomeIf {
            let bool = self.table.prim(Prim::Bool);
            return self.unify(bool, args[0], span).map(|()| self.table.add(Node::Option(args[1])));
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
        if let Truncate | GetMut | Windows | Chunks | ChunksExact | Skip | Take | StepBy = method {
            self.unify(usize, last, span)?;
        }
        let item = match method {
            Len => return Ok(usize),
            IsEmpty => return Ok(bool),
            ToVec | Collect => return Ok(self.table.array(item, Some(Length::Vec))),
            Push => return self.coerce(item, last, span).map(|()| self.unit()),
            GetMut => return Ok(self.table.add(Node::Option(item))),
            Truncate | Detach | Consult | MapArray | FromFn | SomeIf | ZipFloats => {
                return Ok(self.unit());
            }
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
