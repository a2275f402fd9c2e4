//! A seeded generator of valid closures.
//!
//! The text is generic over the float type: `F` is the type, and `«e»` is the plain `f64` `e` as an
//! `F`. Every index is in bounds for the inputs that `oracle.rs` makes.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// The parameters of every program. It may also read the captures `data`, `order`, `n` and `m`.
pub const PARAMETERS: &str = "x: F, y: F, v: &[F], p: [F; 3]";

/// A number that an index is known to be below.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Fixed(usize),
    N,
    M,
}

#[derive(Clone)]
struct Array {
    name: String,
    length: usize,
    mutable: bool,
}

/// What is in scope.
#[derive(Clone, Default)]
struct Scope {
    floats: Vec<String>,
    variables: Vec<String>,
    arrays: Vec<Array>,
    counters: Vec<(String, Bound)>,
    depth: usize,
}

pub struct Generator {
    random: TestRng,
    names: usize,
    scope: Scope,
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
        let mut this =
            Self { random: TestRng::from_seed(RngAlgorithm::ChaCha, &key), names: 0, scope };
        let start = this.variable();
        let body = this.statements(5);
        let terms = [this.scope.variables.clone(), vec![this.float(2)]].concat().join(" + ");
        let result = if this.chance(0.3) {
            format!("(«1.5_f64» + ({terms}).powi(2)).ln()")
        } else {
            terms
        };
        format!("{{\n{start}{body}{result}\n}}")
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn chance(&mut self, probability: f64) -> bool {
        (self.below(1000) as f64) < 1000.0 * probability
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> Option<T> {
        (!from.is_empty()).then(|| from[self.below(from.len())].clone())
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn scoped(&mut self, build: impl FnOnce(&mut Self) -> String) -> String {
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
        let may_nest = self.scope.depth < 3;
        match self.below(14) {
            0 => {
                let (name, value) = (self.name("t"), self.float(2));
                self.scope.floats.push(name.clone());
                format!("let {name} = {value};\n")
            }
            1 => self.variable(),
            2 => self.array(),
            3 | 4 if may_nest => {
                let (condition, yes) = (self.condition(), self.scoped(|this| this.statements(2)));
                let no = if self.chance(0.5) {
                    self.scoped(|this| this.statements(2))
                } else {
                    String::new()
                };
                format!("if {condition} {{\n{yes}}} else {{\n{no}}}\n")
            }
            5..=8 if may_nest && (self.scope.depth == 0 || self.chance(0.5)) => self.looped(),
            9 | 10 => self.write().unwrap_or_else(|| self.assignment()),
            _ => self.assignment(),
        }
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
        let end = match bound {
            Bound::Fixed(count) => count.to_string(),
            Bound::N => "n".into(),
            Bound::M => "m".into(),
        };
        let outer = self.scope.counters.last().cloned();
        let (range, bound) = match (self.below(8), outer) {
            (0, _) => (format!("1..{end}"), bound),
            (1, _) => (format!("(0..{end}).rev()"), bound),
            (2, Some((counter, bound))) => (format!("0..{counter}"), bound),
            _ => (format!("0..{end}"), bound),
        };
        let counter = self.name("i");
        let body = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), bound));
            // Without state to read, assignments are reductions.
            if this.chance(0.6) {
                let variables = this.scope.variables.clone();
                this.scope.floats.retain(|name| !variables.contains(name));
            }
            this.statements(3)
        });
        format!("for {counter} in {range} {{\n{body}}}\n")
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
        let (index, value) = (self.index(length), self.float(2));
        Some(match self.below(5) {
            0 => format!("{name} = {};\n", self.array_value(length)),
            1 | 2 => format!("{name}[{index}] += «0.1_f64» * {value};\n"),
            _ => format!("{name}[{index}] = ({value}).sin();\n"),
        })
    }

    /// The innermost counter, usually.
    fn counter(&mut self) -> Option<(String, Bound)> {
        if self.chance(0.7) {
            self.scope.counters.last().cloned()
        } else {
            self.pick(&self.scope.counters.clone())
        }
    }

    fn index(&mut self, length: usize) -> String {
        match (self.counter(), self.below(6)) {
            (None, _) | (_, 0) => self.below(length).to_string(),
            (Some((i, Bound::Fixed(count))), 1) if count <= length => {
                format!("{} - {i}", length - 1)
            }
            (Some((i, Bound::Fixed(count))), _) if count <= length => i,
            (Some((i, _)), _) => format!("({i} + {}) % {length}", self.below(3)),
        }
    }

    /// An index of `v` or of `data`.
    fn slice_index(&mut self) -> String {
        let Some((i, _)) = self.counter() else { return self.below(4).to_string() };
        match (self.below(10), self.counter()) {
            (0, _) => format!("{i} + 1"),
            (1, _) => format!("order[{i}]"),
            (2, _) => format!("2 * {i}"),
            (3, _) => format!("v.len() - 1 - {i}"),
            (4, Some((j, _))) => format!("{j} * 2 + {i}"),
            (5, _) => self.below(4).to_string(),
            _ => i,
        }
    }

    fn leaf(&mut self) -> String {
        match self.below(10) {
            0 => format!("«{:?}_f64»", (self.below(40) as f64 - 19.5) / 8.0),
            1..=3 => format!("v[{}]", self.slice_index()),
            4 => format!("(«0.75_f64» * data[{}])", self.slice_index()),
            5 | 6 => {
                let array = self.pick(&self.scope.arrays.clone()).expect("`p` is in scope");
                format!("{}[{}]", array.name, self.index(array.length))
            }
            7 if !self.scope.counters.is_empty() => {
                format!("«0.1_f64 * {} as f64»", self.scope.counters[0].0)
            }
            _ => self.pick(&self.scope.floats.clone()).expect("`x` is in scope"),
        }
    }

    fn float(&mut self, depth: usize) -> String {
        if depth == 0 || self.chance(0.1) {
            return self.leaf();
        }
        let (a, b) = (self.float(depth - 1), self.float(depth - 1));
        match self.below(20) {
            0..=2 => format!("({a} + {b})"),
            3 | 4 => format!("({a} - {b})"),
            5..=8 => format!("({a} * {b})"),
            9 => format!("({a} / («1.25_f64» + {b}.powi(2)))"),
            10 => format!("{a}.sin()"),
            11 => format!("(-{a}.abs()).exp()"),
            12 => format!("(«0.5_f64» + {a}.powi(2)).ln()"),
            13 => format!("{a}.tanh()"),
            14 => format!("{a}.max({b})"),
            15 => format!("{a}.atan()"),
            // The slope of the root is NaN where the branch drops it.
            16 => format!(
                "({{ let c = {a}; let root = c.sqrt(); if c > «0.3_f64» {{ root }} else {{ {b} }} }})"
            ),
            17 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition()),
            _ => a,
        }
    }

    fn condition(&mut self) -> String {
        match (self.below(6), self.counter()) {
            (0, Some((i, _))) => format!("{i} % 3 == 1"),
            (1, Some((i, _))) => format!("{i} > 0 && v[{i} - 1] < {}", self.leaf()),
            (2, _) => format!("m > {}", self.below(4)),
            _ => format!("{} + «0.0123_f64» < {}", self.leaf(), self.leaf()),
        }
    }
}
