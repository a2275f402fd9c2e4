//! Decodes one instruction, whose operands the [`Decoder`] resolves.

use super::{CARRY, Decoder, SINK, Scope, ZERO};
use crate::memory::BLOCK_WINDOW;
use crate::ptx::opcode::Opcode;
use crate::ptx::parse::{self, Operand, Result, Space};
use crate::ptx::{
    Defined, Initial, Op, Order, Place, VARIABLE_SPACING, arithmetic, collective, each, floats,
};

impl<'a> Decoder<'a> {
    pub(super) fn instruction(&mut self, instruction: &'a parse::Instruction) -> Result<()> {
        let parse::Instruction { guard, opcode: text, ref operands, line } = *instruction;
        let unknown = || format!("line {line}: unknown instruction `{text}` on {operands:?}");
        let guard = guard.map(|(name, value)| Some((self.output(&Operand::Name(name))?, value)));
        (self.scope.guard, self.scope.line) =
            (guard.map(|it| it.ok_or_else(unknown)).transpose()?, line);
        if let ("call" | "call.uni", None) = (text, guard) {
            let (name, addresses) = self.callee(operands).ok_or_else(unknown)?;
            return self.inline(name, &addresses);
        }
        let mut opcode = Opcode::new(text);
        let decoded = match opcode.name {
            "ld" | "ldu" | "st" | "atom" | "red" => self.access(&mut opcode, operands),
            "shfl" | "vote" | "match" | "redux" => self.collective(&mut opcode, operands),
            "bra" | "brx" | "ret" | "exit" | "trap" | "bar" | "barrier" | "fence" | "membar" => {
                self.control(&mut opcode, operands)
            }
            _ => self.compute(&mut opcode, operands),
        };
        decoded.filter(|()| opcode.is_spent()).ok_or_else(unknown)
    }

    fn callee(&mut self, operands: &[Operand<'a>]) -> Option<(&'a str, Vec<u64>)> {
        let name = |operand: &Operand<'a>| {
            if let Operand::Name(name) = *operand { Some(name) } else { None }
        };
        let lists = operands.iter().filter(|operand| name(operand).is_none()).flat_map(items);
        let addresses: Option<_> = lists.map(|operand| self.address(name(operand)?)).collect();
        operands.iter().find_map(name).zip(addresses)
    }

    fn control(&mut self, opcode: &mut Opcode, operands: &[Operand<'a>]) -> Option<()> {
        let label = |scope: &Scope, label: &Operand| match label {
            Operand::Name(label) => scope.labels.get(label).copied(),
            _ => None,
        };
        opcode.one_of("uni cta");
        let op = match (opcode.name, operands) {
            ("bra", [target]) => {
                Op::Branch { index: ZERO, targets: vec![label(&self.scope, target)?] }
            }
            ("ret", []) => Op::Branch { index: ZERO, targets: vec![self.scope.end] },
            ("brx", [index, Operand::Name(table)]) if opcode.has("idx") => {
                let targets = self.scope.tables.get(table)?.iter().map(|it| label(&self.scope, it));
                let targets = targets.collect::<Option<_>>()?;
                Op::Branch { index: self.input(index)?, targets }
            }
            ("exit", []) => Op::Exit,
            ("trap", []) => Op::Trap,
            ("bar", [members]) if opcode.has("warp") && opcode.has("sync") => Op::Collective {
                members: self.input(members)?,
                outputs: [SINK; 2],
                inputs: [ZERO; 3],
                kind: collective::Kind::Barrier,
            },
            ("bar" | "barrier", [Operand::Number(0)]) if opcode.has("sync") => {
                Op::Barrier { is_aligned: opcode.has("aligned") || opcode.name == "bar" }
            }
            ("fence" | "membar", []) => {
                opcode.one_of("sc acq_rel acquire release");
                opcode.one_of("gl gpu sys")?;
                Op::Fence
            }
            _ => return None,
        };
        self.push(op);
        Some(())
    }

    fn collective(&mut self, opcode: &mut Opcode, operands: &[Operand<'a>]) -> Option<()> {
        let (kind, count) = collective::Kind::decode(opcode)?;
        let [results, inputs @ .., members] = operands else { return None };
        let mut outputs = [SINK; 2];
        for (output, result) in outputs.iter_mut().zip(items(results)) {
            *output = self.output(result)?;
        }
        let inputs = self.inputs(inputs).filter(|_| inputs.len() == count)?;
        let members = self.input(members)?;
        self.push(Op::Collective { members, outputs, inputs, kind });
        Some(())
    }

    fn access(&mut self, opcode: &mut Opcode, operands: &[Operand<'a>]) -> Option<()> {
        let (space, ty) = (opcode.space(), opcode.ty()?);
        let semantics = opcode.one_of("nc volatile relaxed acquire release acq_rel");
        let order = match (opcode.name, semantics) {
            ("ldu", _) | (_, Some("nc")) => Order::NonCoherent,
            ("ld" | "st", None) => Order::Weak,
            _ => Order::Strong,
        };
        opcode.one_of("cta gpu sys");
        opcode.one_of("v2 v4");
        let at = usize::from(!matches!(opcode.name, "st" | "red"));
        let Operand::Address(base, offset) = operands.get(at)? else { return None };
        let place = Place {
            space,
            base: self.input(base)?,
            offset: *offset,
            width: ty.bits as usize / 8,
            order,
        };
        if let Some("release" | "acq_rel") = semantics {
            self.push(Op::Fence);
        }
        let op = match (opcode.name, operands) {
            // A short kernel spends much of its time on these, so they skip the checks.
            ("ld", [result @ Operand::Name(_), _]) if self.whole_param(&place).is_some() => {
                let inputs = [self.fixed(self.whole_param(&place)?), ZERO, ZERO, ZERO];
                Op::Map {
                    output: self.output(result)?,
                    inputs,
                    map: each(|a, _, _, _| a),
                    defined: Defined::All,
                }
            }
            ("ld" | "ldu", [results, _]) => {
                let outputs =
                    items(results).iter().map(|it| self.output(it)).collect::<Option<_>>()?;
                Op::Load { place, outputs, is_signed: ty.is_signed() }
            }
            ("st", [_, values]) => {
                let inputs =
                    items(values).iter().map(|it| self.input(it)).collect::<Option<_>>()?;
                Op::Store { place, inputs }
            }
            ("atom" | "red", _) => {
                let step = &mut Opcode::new(opcode.one_of("add min max and or xor exch cas inc")?);
                let update = match step.name {
                    "exch" => each(|_, new, _, _| new),
                    "cas" => each(
                        move |old, expected, new, _| {
                            if old == ty.unsigned(expected) { new } else { old }
                        },
                    ),
                    "inc" => each(
                        move |old, last, _, _| if old >= ty.unsigned(last) { 0 } else { old + 1 },
                    ),
                    // In global memory, an atomic sum in single precision flushes.
                    "add" if ty.is_float() && ty.bits == 32 && space != Space::Shared => {
                        floats::flushing(floats::decode(ty, step)?.0, ty, true)
                    }
                    _ if ty.is_float() => floats::decode(ty, step)?.0,
                    _ => arithmetic::integer(ty, step).or_else(|| arithmetic::bits(ty, step))?.0,
                };
                let output = if at == 1 { self.output(&operands[0])? } else { SINK };
                Op::Atomic { place, output, inputs: self.inputs(&operands[at + 1..])?, update }
            }
            _ => return None,
        };
        self.push(op);
        Some(())
    }

    /// The kernel's parameter of one word, if that is what a place is.
    fn whole_param(&self, place: &Place) -> Option<Initial> {
        let Initial::Constant(address) = self.kernel.registers[place.base] else { return None };
        let &(offset, size) =
            self.kernel.params.get(((address / VARIABLE_SPACING) as usize).checked_sub(1)?)?;
        ((place.space, place.offset, place.width, size) == (Space::Param, 0, 8, 8))
            .then_some(Initial::Param(offset))
    }

    fn compute(&mut self, opcode: &mut Opcode, operands: &[Operand<'a>]) -> Option<()> {
        let (result, sources) = operands.split_first()?;
        let sets_carry = opcode.has("cc");
        match (opcode.name, result, sources) {
            ("mov", Operand::List(parts), [whole]) => {
                let (bits, whole) = (opcode.ty()?.bits as usize / parts.len(), self.input(whole)?);
                for (at, part) in parts.iter().enumerate() {
                    let output = self.output(part)?;
                    self.map(
                        output,
                        [whole, ZERO, ZERO, ZERO],
                        each(move |a, _, _, _| a >> (at * bits)),
                    );
                }
            }
            ("mov", _, [Operand::List(parts)]) => {
                let bits = opcode.ty()?.bits as usize / parts.len();
                let pack = move |a, b, c, d| {
                    [d, c, b, a]
                        .iter()
                        .fold(0, |whole, part: &u64| whole << bits | part & ((1 << bits) - 1))
                };
                let (output, inputs) = (self.output(result)?, self.inputs(parts)?);
                self.push(Op::Map { output, inputs, map: each(pack), defined: Defined::Either });
            }
            ("cvta", _, [_]) => {
                opcode.ty().filter(|ty| ty.bits == 64)?;
                let window = if let Space::Global | Space::Const = opcode.space() {
                    0
                } else {
                    BLOCK_WINDOW
                };
                let shift = if opcode.has("to") { window.wrapping_neg() } else { window };
                let (output, inputs) = (self.output(result)?, self.inputs(sources)?);
                self.map(output, inputs, each(move |a, _, _, _| a.wrapping_add(shift)));
            }
            (name @ ("add" | "sub" | "addc" | "subc"), _, [_, _])
                if sets_carry || name.ends_with('c') =>
            {
                let (ty, sign) = (opcode.ty()?, if name.starts_with("add") { 1 } else { -1 });
                let wide = move |a, b, carry: u64| {
                    i128::from(ty.unsigned(a))
                        + sign * (i128::from(ty.unsigned(b)) + i128::from(carry & 1))
                };
                let [a, b] = self.inputs(sources)?;
                let inputs = [a, b, if name.ends_with('c') { CARRY } else { ZERO }, ZERO];
                // The result may overwrite an input that the carry needs.
                self.map(SINK, inputs, each(move |a, b, c, _| wide(a, b, c) as u64));
                if sets_carry {
                    self.map(
                        CARRY,
                        inputs,
                        each(move |a, b, c, _| (wide(a, b, c) >> ty.bits) as u64),
                    );
                }
                let output = self.output(result)?;
                self.map(output, [SINK, ZERO, ZERO, ZERO], each(|a, _, _, _| a));
            }
            _ => {
                let (map, count, defined) = arithmetic::decode(opcode).filter(|_| !sets_carry)?;
                let inputs = self.inputs(sources).filter(|_| sources.len() == count)?;
                let output = self.output(result)?;
                self.push(Op::Map { output, inputs, map, defined });
            }
        }
        Some(())
    }
}

/// The items of a list, or else the operand alone.
fn items<'o, 'a>(operand: &'o Operand<'a>) -> &'o [Operand<'a>] {
    if let Operand::List(items) = operand { items } else { std::slice::from_ref(operand) }
}
