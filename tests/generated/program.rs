//! A seeded generator of valid closures.
//!
//! The text is generic over the float type: `Φ` is the type, and `«e»` is the plain `f64` `e` as a
//! `Φ`. Every index is in bounds for the inputs that `harness.rs` makes.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fmt;

/// The parameters of every program. It may also read the captures `data`, `order`, `n`, `m` and
/// `steps`.
pub const PARAMETERS: &str = "x: Φ, y: Φ, v: &[Φ], p: [Φ; 3]";

/// The most statements after a program's first compound one, and the most compound ones in all. Small
/// programs find more for their cost, and large ones find what only crowded code shows.
const SIZES: [(usize, usize); 5] = [(1, 1), (1, 1), (1, 1), (2, 1), (2, 2)];
const LARGE: (usize, usize) = (5, 6);

/// A number that an index is known to be below.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Fixed(usize),
    N,
    M,
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(count) => write!(formatter, "{count}_usize"),
            Self::N => formatter.write_str("n"),
            Self::M => formatter.write_str("m"),
        }
    }
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub length: usize,
    pub mutable: bool,
}

/// What is in scope.
#[derive(Clone, Default)]
pub struct Scope {
    pub floats: Vec<String>,
    pub variables: Vec<String>,
    pub arrays: Vec<Array>,
    pub counters: Vec<(String, Bound)>,
    /// Closures of two floats.
    pub functions: Vec<String>,
    /// The labels of the loops around.
    labels: Vec<String>,
    depth: usize,
}

pub struct Generator {
    random: TestRng,
    names: usize,
    /// How many more statements may hold others.
    compounds: usize,
    pub scope: Scope,
}

impl Generator {
    /// The body of the program with this number.
    pub fn program(seed: u64) -> String {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let scope = Scope {
            floats: vec!["x".into(), "y".into()],
            arrays: vec![Array { name: "p".into(), length: 3, mutable: false }],
            ..Scope::default()
        };
        let mut this = Self {
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &key),
            names: 0,
            compounds: 0,
            scope,
        };
        let (most, compounds) = if this.chance(0.08) { LARGE } else { this.one_of(&SIZES) };
        this.compounds = compounds;
        let start = this.variable();
        let body = this.compound() + &this.statements(most);
        let mut terms = this.scope.variables.clone();
        for Array { name, length, .. } in this.scope.arrays.split_off(1) {
            terms.push(format!("{name}[{}]", this.index(length)));
        }
        let terms = terms.join(" + ") + " * " + &this.leaf();
        let result = if this.chance(0.3) {
            format!("(«1.5_f64» + ({terms}).powi(2)).ln()")
        } else {
            terms
        };
        format!("{{\n{start}{body}{result}\n}}")
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        (self.below(1000) as f64) < 1000.0 * probability
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> Option<T> {
        (!from.is_empty()).then(|| self.one_of(from))
    }

    pub fn one_of<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())].clone()
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn scoped(&mut self, build: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let text = build(self);
        self.scope = outer;
        text
    }

    fn statements(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| self.statement()).collect()
    }

    fn statement(&mut self) -> String {
        if self.compounds > 0 && self.scope.depth < 3 && self.chance(0.5) {
            return self.compound();
        }
        match self.below(12) {
            0 => {
                let (name, value) = (self.name("t"), self.float(2));
                self.scope.floats.push(name.clone());
                format!("let {name} = {value};\n")
            }
            1 => self.variable(),
            2 => self.array(),
            3 | 4 => self.exit(),
            5 => self.function(),
            6..=8 => self.write().unwrap_or_else(|| self.assignment()),
            _ => self.assignment(),
        }
    }

    /// A loop or a branch, with what it needs before and after.
    fn compound(&mut self) -> String {
        self.compounds -= 1;
        match self.below(28) {
            0..=2 => self.looped(),
            3 => self.array() + &self.looped(),
            4 => self.while_loop(),
            5 => self.vector(),
            6 => self.choice(),
            7 => self.pipeline(),
            8 | 9 => self.branch(),
            10 | 11 => self.filled_array(),
            12 => self.small_loops(),
            13..=15 if self.scope.counters.len() < 2 => self.descent(),
            _ => self.recurrence(),
        }
    }

    fn branch(&mut self) -> String {
        let (condition, yes) = (self.condition(), self.scoped(|this| this.statements(2)));
        let no =
            if self.chance(0.5) { self.scoped(|this| this.statements(2)) } else { String::new() };
        format!("if {condition} {{\n{yes}}} else {{\n{no}}}\n")
    }

    fn variable(&mut self) -> String {
        let (name, value) = (self.name("s"), self.float(1));
        self.scope.floats.push(name.clone());
        self.scope.variables.push(name.clone());
        format!("let mut {name} = {value};\n")
    }

    fn array(&mut self) -> String {
        let (name, length) = (self.name("a"), [2, 3, 11, 16][self.below(4)]);
        let value = self.array_value(length);
        self.scope.arrays.push(Array { name: name.clone(), length, mutable: true });
        format!("let mut {name} = {value};\n")
    }

    fn array_value(&mut self, length: usize) -> String {
        let same: Vec<_> =
            self.scope.arrays.iter().filter(|array| array.length == length).cloned().collect();
        match self.pick(&same) {
            Some(other) if self.chance(0.4) => other.name,
            _ if length <= 3 => {
                format!("[{}]", (0..length).map(|_| self.float(1)).collect::<Vec<_>>().join(", "))
            }
            _ => format!("[{}; {length}]", self.float(0)),
        }
    }

    fn looped(&mut self) -> String {
        let bound =
            [Bound::N, Bound::N, Bound::M, Bound::Fixed(3), Bound::Fixed(11), Bound::Fixed(16)]
                [self.below(6)];
        let outer = self.scope.counters.last().cloned();
        let (range, bound) = match (self.below(8), outer) {
            (0, _) => (format!("1..{bound}"), bound),
            (1, _) => (format!("(0..{bound}).rev()"), bound),
            (2, Some((counter, bound))) => (format!("0..{counter}"), bound),
            _ => (format!("0..{bound}"), bound),
        };
        let counter = self.name("i");
        let body = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), bound));
            this.scope.labels.push(counter.clone());
            // Without state to read, assignments are reductions.
            if this.chance(0.6) {
                let variables = this.scope.variables.clone();
                this.scope.floats.retain(|name| !variables.contains(name));
            }
            this.statements(2) + &this.write().unwrap_or_else(|| this.assignment())
        });
        format!("'{counter}: for {counter} in {range} {{\n{body}}}\n")
    }

    fn while_loop(&mut self) -> String {
        let (counter, condition) = (self.name("k"), self.condition());
        let body = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), Bound::M));
            this.scope.labels.push(counter.clone());
            this.statements(2) + &this.assignment()
        });
        format!(
            "let mut {counter}: usize = 0;\n'{counter}: while {counter} < m && ({counter} < 2 || {condition}) {{\n{counter} += 1;\n{body}}}\n"
        )
    }

    fn exit(&mut self) -> String {
        let exit = match (self.pick(&self.scope.labels.clone()), self.below(5)) {
            (Some(label), 0 | 1) => format!("break '{label}"),
            (Some(label), 2 | 3) => format!("continue '{label}"),
            _ => format!("return {}", self.float(1)),
        };
        format!("if ({}) && ({}) {{ {exit}; }}\n", self.condition(), self.condition())
    }

    /// A closure that borrows nothing that changes, or a recursive function.
    fn function(&mut self) -> String {
        let name = self.name("f");
        let text = if self.chance(0.25) {
            let inner = self.name("descend");
            format!(
                "fn {inner}(a: Φ, b: Φ, depth: usize) -> Φ {{ if depth == 0 {{ a }} else {{ {inner}(b.sin(), a, depth - 1) * b.tanh() + «0.5_f64» * a }} }}\n\
             let {name} = |a: Φ, b: Φ| {inner}(a, b, m);\n"
            )
        } else {
            let body = self.scoped(|this| {
                this.scope.floats = ["a", "b", "x"].map(String::from).into();
                this.scope.arrays.truncate(1);
                this.scope.counters.clear();
                this.float(2)
            });
            format!("let {name} = |a: Φ, b: Φ| {body};\n")
        };
        self.scope.functions.push(name);
        text
    }

    /// Builds a `Vec`, changes it, and adds it up.
    fn vector(&mut self) -> String {
        let (name, counter, condition) = (self.name("w"), self.name("i"), self.condition());
        let element = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), Bound::N));
            this.float(2)
        });
        let made = match self.below(3) {
            0 => {
                format!("let mut {name}: Vec<Φ> = (0..n + 1).map(|{counter}| {element}).collect();")
            }
            1 => format!(
                "let mut {name} = vec![x; n + 1]; for {counter} in 0..n {{ {name}[{counter} + 1] = {name}[{counter}].sin() + {element}; }}"
            ),
            _ => format!(
                "let mut {name} = vec![y]; for {counter} in 0..n {{ if {counter} % 2 == 0 || {condition} {{ {name}.push({element}); }} }}"
            ),
        };
        let changed = match self.below(3) {
            0 => format!("for e in {name}.iter_mut() {{ *e = e.tanh() * y; }}"),
            1 => format!("let last = {name}.len() - 1; {name}.swap(0, last);"),
            _ => String::new(),
        };
        let target = &self.scope.variables[0];
        format!(
            "{made}\n{changed}\n{target} += {name}.iter().zip(v).map(|(&a, &b)| «0.1_f64» * a * b).sum::<Φ>();\n"
        )
    }

    /// Computes a new array in one loop, which the next then reads.
    fn pipeline(&mut self) -> String {
        let (name, counter) = (self.name("a"), self.name("i"));
        let element = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), Bound::Fixed(16)));
            this.float(2)
        });
        self.scope.arrays.push(Array { name: name.clone(), length: 16, mutable: true });
        let (count, target) = ([11, 16][self.below(2)], self.scope.variables[0].clone());
        let reader = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), Bound::Fixed(count)));
            this.scope.floats.retain(|name| *name != target);
            let term = format!(
                "{name}[{}] + {name}[{}] * {}",
                this.index(16),
                this.index(16),
                this.leaf()
            );
            match this.below(3) {
                0 => format!("{target} = {target}.max({term});"),
                1 => format!("{target} += «0.1_f64» * ({term});"),
                _ => this.statements(2),
            }
        });
        format!(
            "let mut {name} = [x; 16];\nfor {counter} in 0..16 {{ {name}[{counter}] = {element}; }}\nfor {counter} in 0..{count} {{ {reader} }}\n"
        )
    }

    fn choice(&mut self) -> String {
        let [first, second] = [(); 2].map(|()| self.scoped(|this| this.statements(2)));
        let selector = self.counter().map_or("m".into(), |counter| counter.0);
        if self.chance(0.5) {
            return format!(
                "match {selector} % 4 {{\n0 | 3 => {{\n{first}}}\n1 => {{\n{second}}}\n_ => {{}}\n}}\n"
            );
        }
        let (condition, value, target) =
            (self.condition(), self.float(1), self.scope.variables[0].clone());
        format!(
            "if let Some(found) = (if {condition} {{ Some({value}) }} else {{ None }}) {{\n{target} += found.sin();\n{first}}} else {{\n{second}}}\n"
        )
    }

    fn assignment(&mut self) -> String {
        let target =
            self.pick(&self.scope.variables.clone()).expect("a program starts with a variable");
        let value = self.float(2);
        match self.below(10) {
            0 => format!("{target} = {target}.max({value});\n"),
            1 => format!("{{ let c = {value}; if c < {target} {{ {target} = c; }} }}\n"),
            2 => format!("{target} = ({value}).sin();\n"),
            3 => format!("{target} = «0.5_f64» * {target} + ({value}).tanh();\n"),
            4 => format!("{target} -= «0.1_f64» * {value};\n"),
            _ => format!("{target} += «0.1_f64» * {value};\n"),
        }
    }

    fn write(&mut self) -> Option<String> {
        let mutable: Vec<_> =
            self.scope.arrays.iter().filter(|array| array.mutable).cloned().collect();
        let Array { name, length, .. } = self.pick(&mutable)?;
        let (index, value) = (self.index(length), self.float(1));
        Some(match self.below(5) {
            0 => format!("{name} = {};\n", self.array_value(length)),
            1 | 2 => format!("{name}[{index}] += «0.1_f64» * {value};\n"),
            _ => format!("{name}[{index}] = ({value}).sin();\n"),
        })
    }
}
