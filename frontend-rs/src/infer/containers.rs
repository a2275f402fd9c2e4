//! What std's containers leave to the user's types: the `Clone` of their elements, and the methods
//! of a wrapper that dereferences to one.

use super::Inference;
use super::methods::marked_id;
use super::table::{Node, Var};
use crate::claims;
use crate::expand::ours;
use crate::items::Library;
use crate::model::{AdtId, Class, Ty, Written};
use crate::refusal::{Result, unsupported};
use proc_macro2::{Ident, Span, TokenStream};
use syn::spanned::Spanned;

/// The most fields that a tuple is guessed to have.
const MOST_GUESSED: usize = 6;

/// The methods that clone what their receiver holds.
pub const CLONES: [&str; 9] = [
    "concat",
    "clone",
    "cloned",
    "to_vec",
    "to_owned",
    "fill",
    "resize",
    "extend_from_slice",
    "clone_from_slice",
];

/// Something done to an array that a wrapper could do in its own way.
#[derive(PartialEq)]
pub enum Access {
    Method(String),
    Loop,
    Range,
}

impl Inference<'_> {
    /// Notes an access by the user's code to something that may be an array.
    pub(super) fn accesses(&mut self, expr: &crate::model::Expr, ty: Var, access: Access) {
        if let (&Node::Array(_, length), false) =
            (self.table.node(ty), self.parser.is_standard(expr))
        {
            self.accesses.push((length, access, expr.span));
        }
    }

    /// Refuses to clone a value by copying it, unless that is what its `Clone` does.
    pub(super) fn check_clone(&mut self, ty: Var, span: Span) -> Result {
        let node = self.table.node(ty).clone();
        let Some(id) = marked_id(&node) else {
            return node.parts().into_iter().try_for_each(|part| self.check_clone(part, span));
        };
        let (library, adt) = (self.parser.library, self.parser.library.adt(id));
        if library.operators(id, "Clone").iter().any(|function| function.is_copy()) {
            return Ok(());
        }
        if !adt.derives("Clone") {
            let what = format!("this copy of a `{}`, whose `Clone` is not derived", adt.name);
            return unsupported(span, what, "derive it, or call `clone` on each value by itself");
        }
        let fields =
            self.table.known(&Ty::Tuple(self.table.resolve(ty).parts().unwrap_or_default()));
        self.check_clone(fields, span)
    }

    /// Refuses `Default::default()` unless it gives zeros, `None` and empty vectors.
    pub(super) fn check_default(library: &Library, ty: &Ty, span: Span) -> Result {
        let is_zero = match ty {
            Ty::Struct(adt) => {
                matches!(adt.id, AdtId::Marked(id) if library.adt(id).derives("Default"))
            }
            Ty::Enum(adt) if adt.id == AdtId::Option => return Ok(()),
            Ty::Array(element, Some(_)) => return Self::check_default(library, element, span),
            Ty::Enum(_) | Ty::Unknown => false,
            _ => true,
        };
        if !is_zero {
            return unsupported(
                span,
                format!("the default of `{ty}`"),
                "write the value out, or derive `Default`",
            );
        }
        ty.parts().iter().flatten().try_for_each(|part| Self::check_default(library, part, span))
    }

    /// Takes a part of a capture that nothing is known of for a tuple: a pair, unless a later field is
    /// named anywhere. [`check_wrappers`](Self::check_wrappers) has rustc confirm that.
    pub(super) fn guess_tuple(&mut self, ty: Var, span: Span) -> Result {
        let count = self.parser.last_position.max(1) + 1;
        if *self.table.node(ty) != Node::Open(Class::ANY)
            || count > MOST_GUESSED
            || !self.captures.iter().any(|uses| self.is_within(ty, uses.ty))
        {
            return Ok(());
        }
        self.tuples.push(ty);
        let tuple = self.table.written(&Written::Tuple(vec![Written::Open; count]));
        self.unify(tuple, ty, span)
    }

    /// Whether arrays, tuples and `Option`s lead from `whole` to `part`.
    fn is_within(&self, part: Var, whole: Var) -> bool {
        let node = self.table.node(whole);
        self.table.is_same(part, whole)
            || matches!(node, Node::Array(..) | Node::Tuple(_) | Node::Option(_))
                && node.parts().into_iter().any(|inner| self.is_within(part, inner))
    }

    /// Statements that compile only if each array in `place`, a capture or a part of one, is
    /// accessed as a slice is. An array shares the variable of its length with its aliases.
    pub(super) fn check_wrappers(&self, place: &TokenStream, ty: Var) -> TokenStream {
        match *self.table.node(ty) {
            Node::Array(element, length) => {
                let (mut seen, mut checks) = (Vec::new(), TokenStream::new());
                for (_, access, span) in
                    self.accesses.iter().filter(|it| self.table.is_same(it.0, length))
                {
                    if !seen.contains(&access) {
                        seen.push(access);
                        checks.extend(check(place, access, *span));
                    }
                }
                checks.extend(self.check_wrappers(
                    &ours!(#place[::dxir::__private::conjure::<::core::primitive::usize>()]),
                    element,
                ));
                checks
            }
            Node::Tuple(ref fields) => {
                let field = |(at, &ty)| {
                    let at = syn::Index::from(at);
                    self.check_wrappers(&ours!(#place.#at), ty)
                };
                let (count, span) = (fields.len(), place.span());
                let is_guessed = self.tuples.iter().any(|&it| self.table.is_same(it, ty));
                let guess = is_guessed
                    .then(|| ours!(at span => ::dxir::__private::is_tuple::<#count>(&#place);));
                fields.iter().enumerate().map(field).chain(guess).collect()
            }
            Node::Option(some) => self
                .check_wrappers(&ours!((*::core::option::Option::as_ref(&#place).unwrap())), some),
            _ => TokenStream::new(),
        }
    }

    /// Whether `is_empty` is called on a capture of this type.
    pub(super) fn is_tested_for_items(&self, ty: Var) -> bool {
        let &Node::Array(_, length) = self.table.node(ty) else { return false };
        let is_test =
            |access: &Access| matches!(access, Access::Method(name) if name == "is_empty");
        self.accesses.iter().any(|it| self.table.is_same(it.0, length) && is_test(&it.1))
    }
}

fn check(place: &TokenStream, access: &Access, span: Span) -> TokenStream {
    match access {
        // The wrapper compares what `len` gives with the slice's length.
        Access::Method(name) if name == "len" => TokenStream::new(),
        Access::Method(name) => claims::not_of_wrapper(place, &Ident::new(name, span)),
        Access::Loop => ours!(at span => ::dxir::__private::unwrapped(&#place);),
        Access::Range => ours! {at span => {
            use ::dxir::__private::Cut as _;
            ::dxir::__private::is_slice(#place.__dxir_cut(0usize..0usize));
        }},
    }
}
