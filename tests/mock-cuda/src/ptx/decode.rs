//! Turns the statements of a kernel, and of all that it calls, into one list of instructions.

use super::opcode::Opcode;
use super::parse::{self, Module, Operand, Result, Space, Statement};
use super::{
    Defined, Initial, Instruction, Kernel, Map, Op, Order, Place, Register, VARIABLE_SPACING,
    Variable, arithmetic, collective, each, floats,
};
use crate::memory::BLOCK_WINDOW;
use std::collections::HashMap;

/// The row of zeros, which stands for each input that an instruction does not have.
const ZERO: Register = 0;
/// The row for results that nothing reads.
const SINK: Register = 1;
/// The carry flag.
const CARRY: Register = 2;

pub fn kernel<'a>(
    module: &'a Module,
    globals: &HashMap<&'a str, u64>,
    name: &'a str,
) -> Result<Kernel> {
    let function = &module.functions[name];
    let mut decoder = Decoder {
        module,
        kernel: Kernel {
            name: name.into(),
            params: Vec::new(),
            max_threads: function.max_threads,
            required_threads: function.required_threads,
            code: Vec::new(),
            registers: vec![Initial::Constant(0), Initial::Undefined, Initial::Undefined],
            variables: Vec::new(),
        },
        globals: globals.clone(),
        initial: HashMap::new(),
        registers: HashMap::new(),
        variables: HashMap::new(),
        labels: Vec::new(),
        scope: Scope::default(),
        callers: Vec::new(),
    };
    let mut end: usize = 0;
    let mut params = Vec::new();
    for param in &function.params {
        let (offset, size) = (end.next_multiple_of(param.alignment), param.size.unwrap_or(0));
        decoder.kernel.params.push((offset, size));
        end = offset + size;
        params.push(decoder.variable(name, param));
    }
    decoder.inline(name, &params)?;
    decoder.push(Op::Exit);
    let Decoder { mut kernel, labels, .. } = decoder;
    for instruction in &mut kernel.code {
        if let Op::Branch { targets, .. } = &mut instruction.op {
            targets.iter_mut().for_each(|target| *target = labels[*target]);
        }
    }
    // The limits of the ISA and of ptxas.
    match (end, kernel.shared_bytes()) {
        (4097.., _) => Err(format!("`{name}` has {end} bytes of parameters, above 4 KiB")),
        (_, bytes @ 49153..) => {
            Err(format!("`{name}` has {bytes} bytes of shared data, above 48 KiB"))
        }
        _ => Ok(kernel),
    }
}

struct Decoder<'a> {
    module: &'a Module<'a>,
    kernel: Kernel,
    globals: HashMap<&'a str, u64>,
    initial: HashMap<Initial, Register>,
    /// By function and name. No function is active twice, so its copies share these.
    registers: HashMap<(&'a str, &'a str), Register>,
    variables: HashMap<(&'a str, &'a str, Option<usize>), u64>,
    /// Where each label is in the code.
    labels: Vec<usize>,
    scope: Scope<'a>,
    callers: Vec<Scope<'a>>,
}

/// What names mean in one copy of a function.
#[derive(Default)]
struct Scope<'a> {
    function: &'a str,
    addresses: HashMap<&'a str, u64>,
    registers: Vec<&'a str>,
    labels: HashMap<&'a str, usize>,
    tables: HashMap<&'a str, &'a [Operand<'a>]>,
    end: usize,
    /// Those of the instruction at hand.
    guard: Option<(Register, bool)>,
    line: usize,
}

impl<'a> Decoder<'a> {
    /// Adds the body of a function whose results and then parameters are at `addresses`.
    fn inline(&mut self, name: &'a str, addresses: &[u64]) -> Result<()> {
        let function = self.module.functions.get(name).ok_or(format!("`{name}` is not defined"))?;
        let formals = function.results.iter().chain(&function.params).map(|formal| formal.name);
        let addresses = formals.zip(addresses.iter().copied()).collect();
        let scope = Scope { function: name, addresses, end: self.label(), ..Scope::default() };
        self.callers.push(std::mem::replace(&mut self.scope, scope));
        if self.callers.iter().any(|caller| caller.function == name) {
            return Err(format!("`{name}` is recursive"));
        }
        for statement in &function.body {
            if let Statement::Label(label) = statement {
                let number = self.label();
                self.scope.labels.insert(label, number);
            }
        }
        for statement in &function.body {
            match statement {
                Statement::Label(label) => {
                    self.labels[self.scope.labels[label]] = self.kernel.code.len()
                }
                Statement::Registers(prefix) => self.scope.registers.push(prefix),
                Statement::Targets(table, labels) => drop(self.scope.tables.insert(table, labels)),
                Statement::Variable(variable) => {
                    let address = self.variable(name, variable);
                    self.scope.addresses.insert(variable.name, address);
                }
                Statement::Instruction(instruction) => self.instruction(instruction)?,
            }
        }
        self.labels[self.scope.end] = self.kernel.code.len();
        self.scope = self.callers.pop().expect("it was pushed");
        Ok(())
    }

    fn label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn variable(&mut self, owner: &'a str, variable: &'a parse::Variable) -> u64 {
        let parse::Variable { name, space, size, alignment, .. } = *variable;
        // All arrays of dynamic shared memory are the same one.
        let key = if size.is_some() { (owner, name, size) } else { ("", "", None) };
        *self.variables.entry(key).or_insert_with(|| {
            self.kernel.variables.push(Variable { name: name.into(), space, size, alignment });
            self.kernel.variables.len() as u64 * VARIABLE_SPACING
        })
    }

    fn new_register(&mut self, initial: Initial) -> Register {
        self.kernel.registers.push(initial);
        self.kernel.registers.len() - 1
    }

    fn fixed(&mut self, initial: Initial) -> Register {
        if !self.initial.contains_key(&initial) {
            let register = self.new_register(initial);
            self.initial.insert(initial, register);
        }
        self.initial[&initial]
    }

    fn address(&mut self, name: &str) -> Option<u64> {
        let known = self.scope.addresses.get(name).or(self.globals.get(name)).copied();
        known.or_else(|| {
            Some(self.variable("", self.module.variables.iter().find(|it| it.name == name)?))
        })
    }

    fn output(&mut self, operand: &Operand<'a>) -> Option<Register> {
        let &Operand::Name(name) = operand else { return None };
        let prefix = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if !self.scope.registers.iter().any(|&declared| declared == prefix || declared == name) {
            return (name == "_").then_some(SINK);
        }
        let key = (self.scope.function, name);
        if !self.registers.contains_key(&key) {
            let register = self.new_register(Initial::Undefined);
            self.registers.insert(key, register);
        }
        Some(self.registers[&key])
    }

    fn input(&mut self, operand: &Operand<'a>) -> Option<Register> {
        let initial = match *operand {
            Operand::Number(value) => Initial::Constant(value),
            Operand::Name("%laneid") => Initial::Lane,
            Operand::Name("WARP_SZ") => Initial::Constant(32),
            Operand::Name(name) => {
                match name.split_once('.').map(|(name, axis)| (name, "xyz".find(axis))) {
                    Some(("%tid", axis)) => Initial::Thread(axis?),
                    Some(("%ntid", axis)) => Initial::Threads(axis?),
                    Some(("%ctaid", axis)) => Initial::Block(axis?),
                    Some(("%nctaid", axis)) => Initial::Blocks(axis?),
                    _ => match self.output(operand) {
                        Some(register) => return Some(register),
                        None => Initial::Constant(self.address(name)?),
                    },
                }
            }
            _ => return None,
        };
        Some(self.fixed(initial))
    }

    fn inputs<const N: usize>(&mut self, operands: &[Operand<'a>]) -> Option<[Register; N]> {
        let mut inputs = [ZERO; N];
        for (at, operand) in operands.iter().enumerate() {
            *inputs.get_mut(at)? = self.input(operand)?;
        }
        Some(inputs)
    }

    fn push(&mut self, op: Op) {
        self.kernel.code.push(Instruction { guard: self.scope.guard, op, line: self.scope.line });
    }

    fn map(&mut self, output: Register, inputs: [Register; 4], map: Map) {
        self.push(Op::Map { output, inputs, map, defined: Defined::All });
    }

    fn instruction(&mut self, instruction: &'a parse::Instruction) -> Result<()> {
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
