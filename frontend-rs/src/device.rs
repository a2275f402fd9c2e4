//! With `target = gpu`: which parameters and results are values on the device, and how their slots are
//! the *columns* of those.
//!
//! Columns come in the order of the type, with the length of an array ahead of its elements, and
//! every row has a length of its own.

use crate::interface::{Input, Interface, Root};
use crate::layout::{self, Step};
use crate::model::{Function, Ty};
use crate::refusal::{Reason, Result};
use crate::signature;

/// A value on the device that a call can name.
pub struct Resident {
    pub role: Role,
    pub ty: Ty,
    /// The path to its new contents in [`Interface::outputs`].
    pub output: Option<Vec<Step>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Param(usize),
    /// The buffer for the gradient by this parameter.
    Buffer(usize),
    /// The result, or a part of it if that is a tuple.
    Result,
}

impl Resident {
    /// The path of each column.
    pub fn columns(&self) -> Vec<Vec<Step>> {
        fn add(ty: &Ty, path: &[Step], columns: &mut Vec<Vec<Step>>) {
            let is_row = path.iter().any(|step| matches!(step, Step::Each(_)));
            match ty {
                Ty::Prim(_) => columns.push(path.into()),
                _ if matches!(ty.element(), Some((_, None))) => {
                    columns.push(
                        [path, &[if is_row { Step::Lengths } else { Step::Length }]].concat(),
                    );
                }
                _ => {}
            }
            for (step, _, part) in layout::parts(ty) {
                add(&part, &[path, &[step]].concat(), columns);
            }
        }
        let mut columns = Vec::new();
        add(&self.ty, &[], &mut columns);
        columns
    }
}

impl Interface {
    /// Refuses what cannot cross to the device, and a layout that its values do not have.
    pub fn check_for_gpu(&self, function: &Function) -> Result {
        for Input { root, slot, .. } in &self.inputs {
            if let (Root::Capture(id), true) = (*root, slot.is_extent()) {
                let instead = "make it a parameter, so that it is copied to the device only once";
                return Err(Reason::NotOnGpu(
                    "a closure that captures a tensor or an array of `ndarray`",
                    instead,
                )
                .at(function.captures[id].span));
            }
        }
        let (span, can_fail) =
            (function.body.span, signature::success_step(&self.wrapper.result).is_some());
        if self.reruns || can_fail && !self.buffers().is_empty() {
            return Err(Reason::NotOnGpu(
                "a function with this kind of error",
                "return a flag beside the value",
            )
            .at(span));
        }
        match self.inputs.iter().any(|input| input.slot.is_width()) {
            true => Err(Reason::Ragged.at(span)),
            false => Ok(()),
        }
    }

    /// The values of a call, by their numbers. A number that is passed by value stays on the host.
    pub fn residents(&self) -> Vec<Resident> {
        let (mut residents, mut outputs) = (Vec::new(), 1..);
        for (at, (param, ty)) in self.chain.params.iter().zip(&self.wrapper.params).enumerate() {
            if !(param.is_by_value() && matches!(ty, Ty::Prim(_))) {
                let output =
                    param.is_output().then(|| Vec::from_iter(outputs.next().map(Step::Field)));
                residents.push(Resident { role: Role::Param(at), ty: ty.clone(), output });
            }
        }
        for (at, path) in self.buffers() {
            residents.push(self.resident(Role::Buffer(at), path));
        }
        self.map_result(&mut |path| residents.push(self.resident(Role::Result, path)), &|_| ());
        residents
    }

    /// Goes through the tuples of the result. `value` gets the path to each of the others.
    pub fn map_result<T>(
        &self,
        value: &mut dyn FnMut(Vec<Step>) -> T,
        tuple: &dyn Fn(Vec<T>) -> T,
    ) -> T {
        fn visit<T>(
            ty: &Ty,
            path: Vec<Step>,
            value: &mut dyn FnMut(Vec<Step>) -> T,
            tuple: &dyn Fn(Vec<T>) -> T,
        ) -> T {
            let Ty::Tuple(fields) = ty else { return value(path) };
            let field =
                |(at, ty)| visit(ty, [&path[..], &[Step::Field(at)]].concat(), value, tuple);
            tuple(fields.iter().enumerate().map(field).collect())
        }
        let path = vec![Step::Field(0); if self.buffers().is_empty() { 1 } else { 2 }];
        visit(&self.output_at(&path), path, value, tuple)
    }

    fn resident(&self, role: Role, path: Vec<Step>) -> Resident {
        Resident { role, ty: self.output_at(&path), output: Some(path) }
    }

    fn output_at(&self, path: &[Step]) -> Ty {
        path.iter().fold(self.outputs.clone(), |ty, step| {
            layout::parts(&ty).into_iter().find(|part| part.0 == *step).expect("a valid path").2
        })
    }
}
