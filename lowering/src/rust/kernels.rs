//! Calls of the kernels that compiled code calls too.

use super::printer::Printer;
use super::syntax::{Prim, list};
use dxir_dialects::{Contraction, Op, Routine, Use, Value};

impl Printer<'_> {
    /// Gives the result of `op` a variable that starts as this operand, and that no other borrows.
    fn target(&mut self, op: Op, operand: usize) {
        match op.operands()[..operand].contains(&op.operand(operand)) {
            true => self.copy_as(op.value(), op.operand(operand)),
            false => self.take_or_copy(op.value(), Use { op, operand }),
        }
    }

    /// Prints a `dxir.routine`.
    pub fn routine(&mut self, op: Op, routine: Routine) {
        self.target(op, 1);
        let arguments = [
            self.operand(op.operand(2), Prim::USIZE, false).to_string(),
            self.lend(op.operand(0)),
            format!("&mut {}[..]", self.write(op.value())),
        ];
        let call = format!("dxir::kernels::Routine::{routine:?}.run(");
        self.emit(list(&call, &arguments, ");", self.room(), false), &[op.value()]);
    }

    /// Prints a `dxir.contract`.
    pub fn contraction(&mut self, op: Op) {
        let (parts, result) = (Contraction::of(op), op.value());
        let factors = [parts.lhs.array, parts.rhs.array];
        self.target(op, Contraction::SUM);
        let mut size = |size: Option<Value>| {
            size.map_or("0".into(), |size| self.operand(size, Prim::USIZE, false).to_string())
        };
        let axes: Vec<_> = (parts.axes.iter())
            .map(|(name, extent)| {
                let strides = parts.windows().map(|window| size(window.stride(name)));
                format!(
                    "dxir::kernels::Axis::new({}, [{}])",
                    size(Some(*extent)),
                    strides.join(", ")
                )
            })
            .collect();
        let [lhs, rhs, sum] = parts.windows().map(|window| size(Some(window.offset)));
        let axes_name = self.names.take("axes");
        self.lines.extend(list(&format!("let {axes_name} = ["), &axes, "];", self.room(), false));

        let mut arguments = vec![
            format!("&{axes_name}"),
            format!("({}, {lhs})", self.lend(factors[0])),
            format!("({}, {rhs})", self.lend(factors[1])),
            format!("(&mut {}[..], {sum})", self.write(result)),
        ];
        arguments.extend(parts.present.map(|present| self.lend(present)));
        let mut name = parts.present.map_or("contract", |_| "contract_present");
        if !result.ty().holds_floats() {
            name = "spread";
            arguments.remove(2);
        }
        let call = list(&format!("dxir::kernels::{name}("), &arguments, ");", self.room(), false);
        self.emit(call, &[result]);
    }
}
