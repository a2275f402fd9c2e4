//! The types of `zip_floats`, and of the bound `Floats`.

use super::Inference;
use super::table::{Node, Var};
use crate::model::{AdtId, Class, Ty};
use crate::refusal::{Reason, Result, unsupported};
use proc_macro2::Span;

impl Inference<'_> {
    /// A call on a tuple of values, and a closure that takes a tuple of as many floats.
    pub(super) fn zip_floats(&mut self, values: Var, visit: Var, span: Span) -> Result<Var> {
        let values = match self.table.node(values) {
            Node::Tuple(values) if !values.is_empty() => values.clone(),
            _ => return Err(self.mismatch("a tuple of references", values, span)),
        };
        values.iter().try_for_each(|&value| self.unify(values[0], value, span))?;
        let float = self.table.open(Class::FLOAT);
        self.holds_only(values[0], float, span)?;
        let floats = self.table.add(Node::Tuple(vec![float; values.len()]));
        self.call(visit, &[floats], span)?;
        Ok(self.unit())
    }

    /// Makes `float` the type of each float in `value`.
    pub(super) fn holds_only(&mut self, value: Var, float: Var, span: Span) -> Result {
        let node = self.table.node(value).clone();
        let parts = match node {
            Node::Prim(prim) if prim.is_float() => return self.unify(float, value, span),
            Node::Open(Class::FLOAT) => return self.unify(float, value, span),
            Node::Prim(_) | Node::Open(Class::INT | Class::BITS) => Vec::new(),
            Node::Open(_) => return Err(Reason::Unsettled.at(span)),
            Node::Array(element, _) => vec![element],
            Node::Marked(_, ref parts) if node.adt() == Some(AdtId::Tensor) => vec![parts[0]],
            Node::Marked(Ty::Struct(adt) | Ty::Enum(adt), _) => {
                (0..adt.variants.len()).flat_map(|at| self.variant_fields(value, at)).collect()
            }
            Node::Tuple(_) | Node::Option(_) | Node::Result(..) => node.parts(),
            // It may hold floats, which the compiled code would pass over.
            _ => {
                let what = "the floats of a value that holds text, or a type outside the language";
                return unsupported(span, what, "keep that part outside the value");
            }
        };
        parts.into_iter().try_for_each(|part| self.holds_only(part, float, span))
    }
}
