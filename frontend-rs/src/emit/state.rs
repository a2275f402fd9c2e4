//! The values of variables.
//!
//! Each region that is being built has a frame with what was assigned in it. A branch compares the
//! frames of its arms. A loop gives a variable that may change its own arguments when the body first
//! reads it, and drops them afterwards if the body left them alone. So nothing has to know in advance
//! what a call, a closure or a mutable reference writes.

use super::Emitter;
use super::control::Pending;
use super::value::Val;
use crate::model::Ty;
use crate::refusal::Result;
use dxir_dialects::Builder;
use indexmap::IndexMap;

/// One run of a `let`, a parameter or a temporary. Later ones have greater numbers.
pub type Slot = usize;

pub struct Variable {
    pub ty: Ty,
    pub name: Option<String>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Fixed,
    Mutable,
    /// It changes only on the way out of a region, so each pass of a loop finds it as the first did.
    Exit,
    /// Nothing will read it again.
    Dead,
}

pub struct Frame {
    /// The slots below this were declared outside.
    pub first: Slot,
    pub values: IndexMap<Slot, Val>,
    pub region: Region,
}

pub enum Region {
    Plain,
    Loop(Carrier),
    /// An arm that stays open for the code after its branch, since the other arm leaves.
    Rest(Box<Pending>),
}

/// What a loop carries.
pub struct Carrier {
    pub outer: Builder,
    pub body: Builder,
    /// The value before the loop and at the start of a pass, in the order of the body's arguments.
    pub carried: IndexMap<Slot, [Val; 2]>,
}

impl Frame {
    pub fn new(first: Slot, region: Region) -> Self {
        Self { first, values: IndexMap::new(), region }
    }

    fn get(&self, slot: Slot) -> Option<&Val> {
        self.values.get(&slot).or_else(|| match &self.region {
            Region::Loop(carrier) => carrier.carried.get(&slot).map(|[_, current]| current),
            _ => None,
        })
    }

    /// The slots from outside that were assigned.
    pub fn assigned(&self) -> impl Iterator<Item = Slot> {
        self.values.keys().copied().filter(|&slot| slot < self.first)
    }
}

impl Emitter<'_> {
    pub(super) fn declare(&mut self, variable: Variable, value: Val) -> Slot {
        self.variables.push(variable);
        self.set(self.variables.len() - 1, value);
        self.variables.len() - 1
    }

    pub(super) fn temporary(&mut self, role: Role, ty: Ty, value: Val) -> Slot {
        self.declare(Variable { ty, name: None, role }, value)
    }

    pub(super) fn set(&mut self, slot: Slot, value: Val) {
        if let Some(name) = &self.variables[slot].name {
            value.suggest_name(name);
        }
        self.frames.last_mut().expect("the function's frame").values.insert(slot, value);
    }

    /// Whether a variable was declared in a region that is still open.
    pub(super) fn is_in_scope(&self, slot: Slot) -> bool {
        self.frames.iter().any(|frame| frame.get(slot).is_some())
    }

    pub(super) fn get(&mut self, slot: Slot) -> Result<Val> {
        let found = self
            .frames
            .iter()
            .enumerate()
            .rev()
            .find_map(|(depth, frame)| frame.get(slot).map(|value| (depth, value.clone())));
        let (depth, mut value) = found.expect("a variable is used inside its region");
        if self.variables[slot].role == Role::Mutable {
            for inner in depth + 1..self.frames.len() {
                if let Region::Loop(carrier) = &self.frames[inner].region {
                    let pair = self.carry([carrier.outer, carrier.body], slot, &value)?;
                    value = pair[1].clone();
                    if let Region::Loop(carrier) = &mut self.frames[inner].region {
                        carrier.carried.insert(slot, pair);
                    }
                }
            }
        }
        Ok(value)
    }

    /// Adds arguments for a variable to a loop's body. Gives its value before the loop, and in it.
    pub(super) fn carry(
        &mut self,
        [outer, body]: [Builder; 2],
        slot: Slot,
        value: &Val,
    ) -> Result<[Val; 2]> {
        let ty = self.variables[slot].ty.clone();
        let init = self.within(outer, |emitter| emitter.conformed(value, &ty))?;
        let current = init.map(&mut |leaf| body.block().add_arg(leaf.ty(), body.loc()));
        if let Some(name) = &self.variables[slot].name {
            current.suggest_name(name);
        }
        Ok([init, current])
    }
}
