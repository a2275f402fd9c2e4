//! The types of captures, from their use.

use super::table::{Node, Table, Var};
use crate::model::{Capture, Class, Prim, Ty};
use crate::refusal::{Reason, Result};

/// What the wrapper passes for a capture.
pub enum Binding {
    Value(Ty),
    /// Only these casts of it, which is all that the closure reads.
    Casts(Vec<Prim>),
    /// Only its length, which is all that the closure reads.
    Length,
}

/// How the closure reads a capture.
pub struct Uses {
    pub ty: Var,
    reads: usize,
    /// The target of each read that is a cast.
    pub casts: Vec<Prim>,
    /// How many reads are of the length.
    pub lengths: usize,
}

impl Uses {
    pub fn new(ty: Var) -> Self {
        Self { ty, reads: 0, casts: Vec::new(), lengths: 0 }
    }

    pub fn read(&mut self) -> Var {
        self.reads += 1;
        self.ty
    }
}

/// Decides every type that is still open.
pub fn settle(table: &mut Table, captures: &[Capture], uses: &[Uses]) -> Result<Vec<Binding>> {
    let mut counts = 0;
    uses.iter().for_each(|uses| settle_counts(table, uses.ty, &mut counts));
    // Checked before the defaults, which would take a slice of any integers for one of `i32`.
    for (capture, uses) in captures.iter().zip(uses) {
        if ![uses.casts.len(), uses.lengths].contains(&uses.reads)
            && !is_settled(table, uses.ty, false)
        {
            let annotation = capture.annotation(table.resolve(uses.ty).axes().0.len());
            return Err(Reason::UnsettledCapture { text: capture.text.clone(), annotation }
                .at(capture.span));
        }
    }
    table.apply_defaults();
    let binding = |uses: &Uses| match uses.reads {
        reads if reads > 0 && reads == uses.lengths => Binding::Length,
        reads if reads == uses.casts.len() => {
            let mut casts = uses.casts.clone();
            casts.sort_by_key(|prim| prim.name());
            casts.dedup();
            Binding::Casts(casts)
        }
        _ => Binding::Value(table.resolve(uses.ty)),
    };
    Ok(uses.iter().map(binding).collect())
}

/// Makes a type of its own for each captured integer of open width.
fn settle_counts(table: &mut Table, ty: Var, counts: &mut usize) {
    match table.node(ty).clone() {
        Node::Open(Class::INT) => {
            table.settle(ty, Prim::Count(*counts));
            *counts += 1;
        }
        Node::Tuple(fields) => {
            fields.into_iter().for_each(|field| settle_counts(table, field, counts))
        }
        _ => {}
    }
}

/// Whether enough is known to bind a value of this type. A float of open width is taken for an
/// `f64`, and a part that is never looked into is not bound.
fn is_settled(table: &Table, ty: Var, is_element: bool) -> bool {
    match table.node(ty) {
        Node::Open(Class::ANY) | Node::Prim(Prim::Count(_)) => !is_element,
        Node::Open(class) => *class == Class::FLOAT,
        Node::Array(element, _) => is_settled(table, *element, true),
        Node::Tuple(fields) => fields.iter().all(|&field| {
            *table.node(field) == Node::Open(Class::ANY) || is_settled(table, field, is_element)
        }),
        Node::Option(some) if *table.node(*some) == Node::Open(Class::ANY) => !is_element,
        Node::Option(some) => is_settled(table, *some, true),
        Node::Result(..) | Node::Iterator(_) | Node::Routine(_) => false,
        Node::Marked(_, parts) => parts.iter().all(|&part| is_settled(table, part, true)),
        Node::Prim(_) | Node::Length(_) | Node::Foreign => true,
    }
}
