//! Reads PTX as LLVM prints it.

use std::collections::HashMap;

pub type Result<T> = std::result::Result<T, String>;

#[derive(Default)]
pub struct Module<'a> {
    /// The version of PTX, as in 80 for 8.0.
    pub version: u32,
    /// The least compute capability, likewise.
    pub target: u32,
    pub variables: Vec<Variable<'a>>,
    pub functions: HashMap<&'a str, Function<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    /// In bytes. That of dynamic shared memory is told at the launch.
    pub size: Option<usize>,
    pub alignment: usize,
    pub initial: Vec<u8>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub params: Vec<Variable<'a>>,
    pub max_threads: Option<u64>,
    pub required_threads: Option<[u32; 3]>,
    pub body: Vec<Statement<'a>>,
}

pub enum Statement<'a> {
    Label(&'a str),
    /// A register, or the prefix of some numbered ones.
    Registers(&'a str),
    Variable(Variable<'a>),
    Targets(&'a str, Vec<Operand<'a>>),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    /// A predicate, and the value at which it lets the instruction run.
    pub guard: Option<(&'a str, bool)>,
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    pub line: usize,
}

#[derive(Debug)]
pub enum Operand<'a> {
    Name(&'a str),
    Number(u64),
    Address(Box<Operand<'a>>, u64),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand<'a>>),
}

pub fn parse(text: &str) -> Result<Module<'_>> {
    let mut parser = Parser { tokens: tokens(text), at: 0 };
    parser.module().map_err(|error| format!("line {}: {error}", parser.line()))
}

/// Words and marks, each with its line.
fn tokens(text: &str) -> Vec<(&str, usize)> {
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.split("//").next().unwrap_or_default().trim();
        while let Some(first) = rest.chars().next() {
            let ends_word = |&(at, letter): &(usize, char)| match letter {
                ':' => !rest[at..].starts_with("::") && !rest[..at].ends_with(':'),
                _ => !letter.is_ascii_alphanumeric() && !"_$%.".contains(letter),
            };
            let end = rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at);
            let (token, tail) = rest.split_at(end.max(first.len_utf8()));
            tokens.push((token, number));
            rest = tail.trim_start();
        }
    }
    tokens
}

fn number(word: &str) -> Option<u64> {
    let word = word.trim_end_matches('U');
    match word.get(..2) {
        Some("0x" | "0f" | "0d") => u64::from_str_radix(&word[2..], 16).ok(),
        _ => word.parse().ok(),
    }
}

struct Parser<'a> {
    tokens: Vec<(&'a str, usize)>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn line(&self) -> usize {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(0, |token| token.1)
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.0)
    }

    fn next(&mut self) -> Result<&'a str> {
        self.at += 1;
        Ok(self.tokens.get(self.at - 1).ok_or("the text ends early")?.0)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.eat(token)
            .then_some(())
            .ok_or_else(|| format!("expected `{token}` at `{}`", self.peek()))
    }

    fn number(&mut self) -> Result<u64> {
        let (is_negative, word) = (self.eat("-"), self.next()?);
        let value = number(word).ok_or_else(|| format!("expected a number at `{word}`"))?;
        Ok(if is_negative { value.wrapping_neg() } else { value })
    }

    /// Items between commas, up to `end`.
    fn list<T>(&mut self, end: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        let digits = |word: &str| {
            let digits: String = word.chars().filter(char::is_ascii_digit).collect();
            digits.parse().map_err(|_| format!("`{word}` is no version"))
        };
        self.expect(".version")?;
        module.version = digits(self.next()?)?;
        self.expect(".target")?;
        module.target = digits(self.next()?)?;
        self.expect(".address_size")?;
        self.expect("64")?;
        while !self.peek().is_empty() {
            let is_external = self.eat(".extern");
            let _ = self.eat(".visible") || self.eat(".weak");
            if let ".entry" | ".func" = self.peek() {
                let (name, function) = self.function()?;
                if is_external {
                    return Err(format!("unresolved extern function `{name}`"));
                }
                module.functions.extend(function.map(|function| (name, function)));
            } else {
                module.variables.push(self.variable()?);
                self.expect(";")?;
            }
        }
        Ok(module)
    }

    /// A definition, or only a declaration.
    fn function(&mut self) -> Result<(&'a str, Option<Function<'a>>)> {
        let mut function = Function { is_kernel: self.next()? == ".entry", ..Function::default() };
        if self.eat("(") {
            function.results = self.list(")", Self::variable)?;
        }
        let name = self.next()?;
        if self.eat("(") {
            function.params = self.list(")", Self::variable)?;
        }
        loop {
            match self.next()? {
                ";" => return Ok((name, None)),
                "{" => break,
                ".maxntid" => {
                    function.max_threads = Some(self.extents()?.map(u64::from).iter().product());
                }
                ".reqntid" => function.required_threads = Some(self.extents()?),
                ".minnctapersm" | ".maxnreg" => drop(self.number()?),
                ".noreturn" => {}
                other => return Err(format!("unknown directive `{other}`")),
            }
        }
        let mut depth = 1;
        while depth > 0 {
            if self.eat("{") {
                depth += 1;
            } else if self.eat("}") {
                depth -= 1;
            } else {
                self.statement(&mut function.body)?;
            }
        }
        Ok((name, Some(function)))
    }

    fn extents(&mut self) -> Result<[u32; 3]> {
        let mut extents = [1; 3];
        for extent in &mut extents {
            *extent = self.number()? as u32;
            if !self.eat(",") {
                break;
            }
        }
        Ok(extents)
    }

    fn variable(&mut self) -> Result<Variable<'a>> {
        let word = self.next()?;
        let space = word.strip_prefix('.').and_then(Space::named);
        let space = space.ok_or_else(|| format!("unknown directive `{word}`"))?;
        let (mut width, mut alignment) = (0, 1);
        while let Some(word) = self.peek().strip_prefix('.') {
            self.at += 1;
            match word {
                // After the type, it is that of what a pointer points to.
                "align" if width > 0 => drop(self.number()?),
                "align" => alignment = self.number()? as usize,
                _ if word == "ptr" || Space::named(word).is_some() => {}
                _ => {
                    let bits = word.get(1..).and_then(|bits| bits.parse::<usize>().ok());
                    width = bits.ok_or_else(|| format!("unknown type `{word}`"))? / 8;
                }
            }
        }
        let name = self.next()?;
        let count = if self.eat("[") { self.list("]", Self::number)?.pop() } else { Some(1) };
        let values = match self.eat("=") {
            true if self.eat("{") => self.list("}", Self::number)?,
            true => vec![self.number()?],
            false => Vec::new(),
        };
        let initial = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width));
        let size = count.map(|count| count as usize * width);
        Ok(Variable {
            name,
            space,
            size,
            alignment: alignment.max(width),
            initial: initial.collect(),
        })
    }

    fn statement(&mut self, body: &mut Vec<Statement<'a>>) -> Result<()> {
        let line = self.line();
        if self.eat(".pragma") {
            while self.next()? != ";" {}
        } else if self.eat(".reg") {
            self.next()?;
            body.extend(self.list(";", |parser| {
                let name = parser.next()?;
                if parser.eat("<") {
                    parser.list(">", Self::number)?;
                }
                Ok(Statement::Registers(name))
            })?);
        } else if self.peek().starts_with('.') {
            body.push(Statement::Variable(self.variable()?));
            self.expect(";")?;
        } else {
            let guard = self.eat("@").then(|| (!self.eat("!"), self.peek()));
            self.at += usize::from(guard.is_some());
            let word = self.next()?;
            body.push(match self.eat(":") {
                true if self.eat(".branchtargets") => {
                    Statement::Targets(word, self.list(";", Self::operand)?)
                }
                true => Statement::Label(word),
                false => Statement::Instruction(Instruction {
                    guard: guard.map(|(value, name)| (name, value)),
                    opcode: word,
                    operands: self.list(";", Self::operand)?,
                    line,
                }),
            });
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        if self.peek().starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
            return self.number().map(Operand::Number);
        }
        Ok(match self.next()? {
            "{" => Operand::List(self.list("}", Self::operand)?),
            "(" => Operand::List(self.list(")", Self::operand)?),
            "[" => {
                let base = Box::new(self.operand()?);
                let offset = if self.eat("+") || self.peek() == "-" { self.number()? } else { 0 };
                self.expect("]")?;
                Operand::Address(base, offset)
            }
            name if self.eat("|") => Operand::List(vec![Operand::Name(name), self.operand()?]),
            name => Operand::Name(name),
        })
    }
}
