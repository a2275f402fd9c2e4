//! What inference finds.

use super::calls::Signature;
use super::table::{Node, Table, Var};
use super::{Binding, Target};
use crate::model::{Callback, Expr, Length, LocalId, RoutineId, Ty};
use std::collections::HashMap;

/// The types in one function and in what it calls.
#[derive(Default)]
pub struct Types {
    pub(super) table: Table,
    pub(super) exprs: HashMap<usize, Var>,
    pub(super) locals: HashMap<LocalId, Var>,
    pub(super) signatures: HashMap<RoutineId, Signature>,
    /// By expression: what a method or an overloaded operator is.
    pub(super) targets: HashMap<usize, Target>,
    /// By expression: the position of a named field, or of a callback.
    pub(super) positions: HashMap<usize, usize>,
    /// How each capture is passed.
    pub captures: Vec<Binding>,
    pub callbacks: Vec<Callback>,
}

impl Types {
    pub fn of(&self, expr: &Expr) -> Ty {
        self.table.resolve(self.exprs[&expr.id])
    }

    /// The type of a variable that holds `expr`. It owns any array whose sort is open.
    pub fn held(&self, expr: &Expr) -> Ty {
        self.table.resolve_with(self.exprs[&expr.id], Length::Vec)
    }

    pub fn of_local(&self, id: LocalId) -> Ty {
        self.table.resolve_with(self.locals[&id], Length::Vec)
    }

    pub fn position(&self, expr: &Expr) -> usize {
        self.positions[&expr.id]
    }

    pub fn target(&self, expr: &Expr) -> Option<Target> {
        self.targets.get(&expr.id).copied()
    }

    /// The closure or function that `expr` is.
    pub fn routine(&self, expr: &Expr) -> Option<RoutineId> {
        if let Node::Routine(id) = self.table.node(self.exprs[&expr.id]) { Some(*id) } else { None }
    }

    /// The value of a const parameter.
    pub fn generic(&self, id: usize) -> Option<usize> {
        self.table.generic_length(id)
    }

    /// The types of a routine's parameters and of its result.
    pub fn signature(&self, id: RoutineId) -> (Vec<Ty>, Ty) {
        let Signature { params, result, .. } = &self.signatures[&id];
        (params.iter().map(|&ty| self.table.resolve(ty)).collect(), self.table.resolve(*result))
    }

    /// Whether a routine may call itself. Each cycle of calls holds one of which this is true.
    pub fn is_recursive(&self, id: RoutineId) -> bool {
        self.signatures[&id].is_recursive
    }
}
