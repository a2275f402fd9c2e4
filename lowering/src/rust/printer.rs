//! The printer's state: variables, and the lines of the block being printed.
//!
//! Several IR values may live in one variable, one after another. A function is printed twice: the
//! first time finds how each variable is used, and the second declares it to suit.

use super::liveness::Liveness;
use super::names::{Names, identifier};
use super::signs::Signs;
use super::syntax::{self, Expr, INDENT, Prim, WIDTH};
use dxir_dialects::{Arithmetic, Block, Func, Kind, Op, Result, Routine, Sign, Use, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// What a variable may be used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A scalar that never changes, or a tape.
    Fixed,
    /// An array, or a scalar that a loop carries. It can be overwritten once its value is dead.
    Owned,
    /// A shared reference to an array.
    Borrowed,
    /// One of the caller's output buffers.
    Buffer,
}

/// How a variable is used.
#[derive(Clone, Default)]
pub struct Usage {
    pub read: bool,
    pub written: bool,
    /// Whether it is made by one statement and then changes only element by element, as a buffer
    /// can.
    pub stays: bool,
    /// The first of the user's names for the values in it.
    pub name: Option<String>,
    /// The position in the signature of the buffer that it could be.
    pub buffer: Option<usize>,
}

/// A variable of the printed function.
pub struct Variable {
    pub name: String,
    pub storage: Storage,
    pub usage: Usage,
}

/// One printing of one function. A variable is known by the first value in it.
pub struct Printer<'a> {
    pub signs: &'a mut Signs,
    pub spellings: &'a HashMap<Value, String>,
    /// The variables of the first printing, during the second.
    pub draft: HashMap<Value, Variable>,
    pub variables: HashMap<Value, Variable>,
    /// The variable of each value but the scalar constants.
    pub homes: HashMap<Value, Value>,
    pub liveness: Liveness,
    pub names: Names,
    /// The names of the output buffers.
    pub buffers: Vec<String>,
    /// The parameter for each callback, by its number.
    pub callbacks: BTreeMap<i64, String>,
    /// The integer operations that a block has checked so far.
    pub checked: HashSet<(Block, Arithmetic, Sign, [Value; 2])>,
    /// The lints that the function has to allow.
    pub allowed: BTreeSet<&'static str>,
    pub lines: Vec<String>,
    /// How many blocks are around `lines`.
    pub depth: usize,
}

/// The user's name for a value, as an identifier.
pub fn user_name(value: Value) -> Option<String> {
    identifier(&value.loc().name()?)
}

impl<'a> Printer<'a> {
    /// A printer that has printed nothing.
    pub fn new(
        func: Func,
        signs: &'a mut Signs,
        spellings: &'a HashMap<Value, String>,
        draft: HashMap<Value, Variable>,
    ) -> Self {
        Self {
            signs,
            spellings,
            draft,
            variables: HashMap::new(),
            homes: HashMap::new(),
            liveness: Liveness::of(func),
            names: Names::default(),
            buffers: Vec::new(),
            callbacks: BTreeMap::new(),
            checked: HashSet::new(),
            allowed: BTreeSet::new(),
            lines: Vec::new(),
            depth: 1,
        }
    }

    /// Prints the ops of a block but for its terminator.
    pub fn statements(&mut self, block: Block) -> Result {
        self.lengths(&block.args());
        for op in block.body() {
            self.statement(op)?;
            self.lengths(&op.results());
        }
        Ok(())
    }

    fn statement(&mut self, op: Op) -> Result {
        let makes_array = op.results().first().is_some_and(|result| result.ty().is_tensor());
        match op.kind() {
            Kind::For | Kind::While => self.for_loop(op)?,
            Kind::Callback => self.callback(op),
            Kind::Contract => self.contraction(op),
            Kind::Routine => self.routine(op, Routine::of(op).expect("a verified routine")),
            Kind::If => self.branch(op)?,
            Kind::Assert => self.assert(op),
            Kind::Tape | Kind::Push | Kind::Pop | Kind::Height => self.tape(op),
            _ if makes_array => self.array(op)?,
            Kind::Constant | Kind::Dim => {}
            Kind::Select => self.select(op),
            _ => {
                let expr = self.scalar(op)?;
                self.bind(op.value(), None, Storage::Fixed, &expr.to_string());
            }
        }
        Ok(())
    }

    /// The columns left for a line of the current block.
    pub fn room(&self) -> usize {
        WIDTH.saturating_sub(self.depth * INDENT.len())
    }

    /// A trailing comment that names `values` as the IR's text does.
    pub fn comment(&self, values: &[Value]) -> String {
        let names: Vec<_> =
            values.iter().filter_map(|value| Some(self.spellings.get(value)?.as_str())).collect();
        if names.is_empty() { String::new() } else { format!(" // {}", names.join(", ")) }
    }

    /// Adds the lines of a statement that gives `values`.
    pub fn emit(&mut self, lines: impl IntoIterator<Item = String>, values: &[Value]) {
        self.lines.extend(lines);
        let comment = self.comment(values);
        if let Some(last) = self.lines.last_mut() {
            *last += &comment;
        }
    }

    /// Adds a call of a panicking macro.
    pub fn check(&mut self, name: &str, arguments: &[String]) {
        let mut lines = syntax::list(&format!("{name}!("), arguments, ");", self.room(), false);
        if let [.., last_argument, _] = lines.as_mut_slice() {
            last_argument.pop();
        }
        self.lines.extend(lines);
    }

    /// Makes a variable for `value`, and gives the pattern that declares it. It has the user's
    /// name, or else `stem`.
    pub fn declare(&mut self, value: Value, stem: Option<String>, storage: Storage) -> String {
        let usage = self.draft.get(&value).map(|draft| draft.usage.clone()).unwrap_or_default();
        let name = match usage.name.or(stem) {
            Some(stem) => self.names.take(&stem),
            None => self.names.temporary(),
        };
        let pattern = match (usage.read, usage.written) {
            (true, false) => name.clone(),
            (false, false) => format!("_{name}"),
            (read, true) => {
                self.allowed.extend((!read).then_some("unused"));
                format!("mut {name}")
            }
        };
        self.variables.insert(value, Variable { name, storage, usage: Usage::default() });
        self.store(value, value);
        pattern
    }

    /// Declares a variable for `value` with a `let`.
    pub fn bind(&mut self, value: Value, stem: Option<String>, storage: Storage, expr: &str) {
        let pattern = self.declare(value, stem, storage);
        self.emit([format!("let {pattern} = {expr};")], &[value]);
    }

    /// Puts `value` in the variable that holds `former`.
    pub fn store(&mut self, value: Value, former: Value) {
        self.homes.insert(value, self.homes.get(&former).copied().unwrap_or(former));
        // The results of a loop or a branch share a location, so its name is not that of each.
        if value.def().is_none_or(|op| op.result_count() == 1) {
            let usage = &mut self.variable(value).usage;
            usage.name = usage.name.take().or_else(|| user_name(value));
        }
    }

    /// The variable that holds a value.
    pub fn variable(&mut self, value: Value) -> &mut Variable {
        self.variables.get_mut(&self.homes[&value]).expect("a home is a variable")
    }

    /// The name of a value's variable, to read it.
    pub fn read(&mut self, value: Value) -> String {
        let variable = self.variable(value);
        variable.usage.read = true;
        variable.name.clone()
    }

    /// The name of a value's variable, to change it.
    pub fn write(&mut self, value: Value) -> String {
        let variable = self.variable(value);
        variable.usage.written = true;
        variable.name.clone()
    }

    /// A scalar as a `prim`. If it is a constant, `suffixed` says whether it must show its type.
    pub fn operand(&mut self, value: Value, prim: Prim, suffixed: bool) -> Expr {
        match value.constant() {
            Some(constant) => prim.literal(constant, suffixed),
            None => Expr::atom(self.read(value)).convert(self.signs.of(value), prim),
        }
    }

    /// Whether the op may take over the variable of this operand.
    pub fn can_take(&mut self, operand: Use) -> bool {
        let value = operand.op.operand(operand.operand);
        self.homes.contains_key(&value)
            && matches!(self.variable(value).storage, Storage::Owned | Storage::Buffer)
            && self.liveness.is_last(operand)
    }

    /// An operand as the whole of what `target` gets. An array is moved if `may_move` and it is
    /// dead, and else copied.
    pub fn hand_over(
        &mut self,
        operand: Use,
        target: Value,
        may_move: bool,
        suffixed: bool,
    ) -> String {
        let value = operand.op.operand(operand.operand);
        if !value.ty().is_tensor() {
            let prim = self.signs.of(target);
            self.operand(value, prim, suffixed).to_string()
        } else if may_move && self.can_take(operand) {
            self.variable(value).usage.stays = false;
            self.read(value)
        } else {
            self.copy(value)
        }
    }
}
