//! Turns the statements of a kernel, and of all that it calls, into one list of instructions.

mod instruction;

use super::parse::{self, Module, Operand, Result, Statement};
use super::{Defined, Initial, Instruction, Kernel, Map, Op, Register, VARIABLE_SPACING, Variable};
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
}
