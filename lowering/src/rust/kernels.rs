//! Calls of the kernels that compiled code calls too.

use super::printer::Printer;
use super::syntax::{Prim, list};
use dxir_dialects::{Contraction, Op, Use, Value};

impl Printer<'_> {
    /// Prints a `dxir.contract`.
    pub fn contraction(&mut self, op: Op) {
        let (parts, result) = (Contraction::of(op), op.value());
        let factors = [parts.lhs.array, parts.rhs.array];
        let source = Use { op, operand: Contraction::SUM };
        match factors.contains(&parts.sum.array) {
            true => self.copy_as(result, parts.sum.array),
            false => self.take_or_copy(result, source),
        }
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
        let name = parts.present.map_or("contract", |_| "contract_present");
        let call = list(&format!("dxir::kernels::{name}("), &arguments, ");", self.room(), false);
        self.emit(call, &[result]);
    }
}
