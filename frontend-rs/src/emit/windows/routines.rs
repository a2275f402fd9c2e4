//! Factorisations and solves of a window that is a square matrix.

use super::Window;
use crate::emit::Emitter;
use crate::emit::places::Located;
use crate::emit::value::{Array, Column, Num, Val};
use crate::model::nd::Routine as Wanted;
use crate::refusal::{Reason, Result};
use dxir_dialects::{Routine, Value};

impl Emitter<'_> {
    /// What a routine gives for `matrix`, and for right-hand sides if it solves.
    pub(in crate::emit) fn routine_on(
        &mut self,
        wanted: Wanted,
        matrix: &Window,
        sides: Option<&Window>,
    ) -> Result<Val> {
        if self.interface.is_on_gpu {
            return Err(Reason::Factorisation.at(self.span));
        }
        let [order, columns] = [0, 1].map(|axis| matrix.axes[axis].extent);
        if let Some(rows) = sides.map(|sides| sides.axes[0].extent) {
            let message = "a matrix of {} rows has right-hand sides of {}";
            self.require_with(self.agree(order, rows), message, &[order, rows]);
        }
        let message = "a matrix of {} rows and {} columns is not square";
        self.require_with(self.agree(order, columns), message, &[order, columns]);

        let routine = match wanted {
            Wanted::Cholesky => Routine::Cholesky,
            Wanted::LogDeterminant => Routine::LogDeterminant,
            Wanted::Solve => Routine::Solve,
            Wanted::SolveLower => Routine::SolveLower,
            Wanted::SolveUpper => Routine::SolveUpper,
        };
        let (entries, targets) = (self.alone(matrix)?, sides.map(|it| self.alone(it)).transpose()?);
        let data = self.b.routine(routine, entries, self.ir(order), targets);
        let column = Column::Scalars(data, matrix.element);
        if wanted == Wanted::LogDeterminant {
            return Ok(self.load(&column, Num::usize(0)));
        }
        let axes = &sides.unwrap_or(matrix).axes;
        let array = Array { length: self.size(axes), offset: None, column };
        self.over(Located::Value(Val::Array(array)), axes).and_then(|window| self.held(window))
    }

    /// A tensor of the window's entries in row-major order, and of nothing else.
    fn alone(&mut self, window: &Window) -> Result<Value> {
        let copy =
            self.mapped(std::slice::from_ref(window), window.element, |_, it| Ok(it[0].num()))?;
        let entries = self.fetch(copy.entries)?;
        Ok(self.array(&entries)?.column.tensors()[0])
    }
}
