//! The expressions of a generated program.

use crate::program::{Bound, Generator};

/// Puts each text in the place of its capital letter.
pub fn fill(template: &str, parts: &[(char, String)]) -> String {
    let text = |letter| parts.iter().find(|part| part.0 == letter).map(|part| part.1.clone());
    template.chars().map(|letter| text(letter).unwrap_or(letter.into())).collect()
}

impl Generator {
    /// The innermost counter, usually.
    pub fn counter(&mut self) -> Option<(String, Bound)> {
        if self.chance(0.7) {
            self.scope.counters.last().cloned()
        } else {
            self.pick(&self.scope.counters.clone())
        }
    }

    pub fn index(&mut self, length: usize) -> String {
        match (self.counter(), self.below(6)) {
            (None, _) | (_, 0) => self.below(length).to_string(),
            (Some((i, Bound::Fixed(count))), 1) if count <= length => {
                format!("{} - {i}", length - 1)
            }
            (Some((i, Bound::Fixed(count))), 2 | 3) if count < length => {
                format!("{i} + {}", 1 + self.below(length - count))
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
            (6, _) => format!("({i} * 100) as u8 as usize / 3"),
            _ => i,
        }
    }

    pub fn leaf(&mut self) -> String {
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

    pub fn float(&mut self, depth: usize) -> String {
        if depth == 0 || self.chance(0.1) {
            return self.leaf();
        }
        let (a, b) = (self.float(depth - 1), self.float(depth - 1));
        match self.below(24) {
            20..=23 => self.identity(),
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
            18 if self.scope.counters.len() < 2 => self.reduction(),
            _ => self
                .pick(&self.scope.functions.clone())
                .map_or(a.clone(), |function| format!("{function}({a}, {b})")),
        }
    }

    /// A formula that has a shorter or a stabler equal.
    fn identity(&mut self) -> String {
        const FORMULAS: [&str; 27] = [
            "A * C / C",
            "A * B + A * C",
            "A * B - B * C",
            "A / C + B / C",
            "(A * C) / (C * D)",
            "A / C * (C * B)",
            "A / C / D + B / (D * C)",
            "A + B - A",
            "A / (I / C)",
            "C.sqrt().powi(2) * A",
            "C.sqrt() * A * C.sqrt()",
            "(A * A + B * B).sqrt().powi(2)",
            "A / C.sqrt() + C.sqrt()",
            "C.powf(A.sin()) / C",
            "(C * D).ln() - D.ln()",
            "A.exp().ln() + C.ln().exp()",
            "A.sin().exp() * B.sin().exp() / C",
            "(A.exp() + B.exp()).ln()",
            "(A.exp() + B.exp() + C).ln()",
            "A.max(B) + (-(A - B).abs()).exp().ln_1p()",
            "(I + A.exp()).ln()",
            "A.exp().ln_1p() - A",
            "A.max(«0.0_f64») + (-A.abs()).exp().ln_1p()",
            "I / (I + (-A).exp())",
            "A.exp() / (A.exp() + I)",
            "B / (I + (-A).exp())",
            "A.exp() / (A.exp() + B.exp())",
        ];
        let formula = self.one_of(&FORMULAS);
        let [a, b, c, d] = [(); 4].map(|()| self.leaf());
        let (c, d) = (format!("(«1.25_f64» + {c}.powi(2))"), format!("(«2.5_f64» + {d}.sin())"));
        let parts = [('A', a), ('B', b), ('C', c), ('D', d), ('I', "«1.0_f64»".into())];
        format!("({})", fill(formula, &parts))
    }

    /// A chain of iterators.
    fn reduction(&mut self) -> String {
        let pairs = [
            "v[..n].iter().copied().zip(data.iter().copied())",
            "v.windows(2).take(n).map(|w| (w[0], w[1]))",
            "v[1..2 * n + 1].chunks(2).rev().map(|w| (w[1], w[0]))",
            "v.iter().skip(m).step_by(3).take(n).enumerate().map(|(at, &e)| (e, v[at]))",
            "v[..n].iter().filter(|&&e| e > y).map(|&e| (e, x))",
            "(0..m).flat_map(|row| (0..3).map(move |column| (v[row], p[column])))",
        ][self.below(6)];
        let term = self.scoped(|this| {
            this.scope.floats = ["first", "second", "x"].map(String::from).into();
            this.float(1)
        });
        let terms = format!("{pairs}.map(|(first, second)| first * second.sin() + {term})");
        match self.below(4) {
            0 => format!("{terms}.fold(y, |best, e| best.max(e))"),
            1 => format!("{terms}.map(|e| «1.0_f64» + «0.1_f64» * e.sin()).product::<Φ>()"),
            _ => format!("(«0.1_f64» * {terms}.sum::<Φ>())"),
        }
    }

    pub fn condition(&mut self) -> String {
        match (self.below(6), self.counter()) {
            (0, Some((i, _))) => format!("{i} % 3 == 1"),
            (1, Some((i, _))) => format!("{i} > 0 && v[{i} - 1] < {}", self.leaf()),
            (2, _) => format!("m > {}", self.below(4)),
            _ => format!("{} + «0.0123_f64» < {}", self.leaf(), self.leaf()),
        }
    }
}
