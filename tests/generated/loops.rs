//! Loops that coarsening may close, wholly or in part, and loops over small or filled arrays.
//!
//! Each template is a block that adds to the variable `S`. Coefficients keep the state moderate for
//! hundreds of passes.

use crate::expressions::fill;
use crate::program::{Array, Bound, Generator};

/// One pass on `d`, `e` and the integer `k`. `A` is a factor of about 1 at most, `H` is small, `B` is
/// any float, and `P` and `Q` lie between 0.2 and 1. None changes from pass to pass.
const AFFINE: [&str; 24] = [
    "d = A * d + B;",
    "d = B - d * A;",
    "d = (d + B) * A;",
    "d += H * d;",
    "d -= (B + P * d) * H;",
    "d = (d + B) / («1.0_f64» + P);",
    "d *= A;",
    "d /= «1.0_f64» + H;",
    "d += H;",
    "d += H * «0.1_f64 * i as f64»;",
    "k += 2; d += H * «0.1_f64 * k as f64»;",
    "d = A * d + v[i % 7];",
    "d = A * d + B * data[i % 5];",
    "d = v[i % 3].sin() * d + B;",
    "d += H * e; e -= H * d;",
    "(d, e) = (d + H * e, e - H * d);",
    "(d, e) = (e, A * d + B);",
    "e -= (B + P * e) * «0.025_f64»; d += e * «0.025_f64»;",
    "(d, e) = («0.5_f64» * (A * d + P * e), «0.5_f64» * (Q * d - e) + B);",
    "e += H * d; d *= A;",
    "e = d; d = A * d + B;",
    "if m > 1 { d = A * d + B; } else { d += H; }",
    "if i % 2 == 0 { d = A * d; } else { d += B; }",
    "if d > B { d = P * d; } else { d += Q; }",
];

/// These need a positive `d`.
const POWERS: [&str; 6] = [
    "d = P * d.powf(Q);",
    "d = P * d.sqrt();",
    "d = d.powf(«0.75_f64»);",
    "d = P * d * d;",
    "d = Q * d.powi(3);",
    "d = P / d;",
];

/// What shares a loop with a recurrence, and may have no closed form.
const COMPANIONS: [&str; 5] = [
    "g = («0.5_f64» * g + d).sin();",
    "g = P * g.tanh() + B;",
    "g += H * d * d;",
    "g += H * d * v[i % 9];",
    "g = g.max(d);",
];

const EXITS: [&str; 4] = [
    "if d > B + «0.0123_f64» { break; }",
    "if d.abs() < «0.0123_f64» { break; }",
    "if i == m { break; }",
    "if data[i % 11] > «1.5_f64» { break; }",
];

impl Generator {
    fn count(&mut self) -> &'static str {
        let counts = ["0", "1", "2", "5", "38", "m", "n", "steps", "steps", "steps + 1", "257"];
        self.one_of(&counts[..if self.scope.counters.len() < 2 { counts.len() } else { 7 }])
    }

    /// Makes a block of a template, whose coefficients are named or written out.
    fn instance(&mut self, template: &str) -> String {
        let leaves = [(); 4].map(|()| self.leaf());
        let [a, h, p, q] = leaves.map(|leaf| format!("{leaf}.sin()"));
        let factors = [
            format!("(«0.9_f64» * {a})"),
            format!("(«1.0_f64» - «0.01_f64» * {a})"),
            format!("(«1.0_f64» + «1e-13_f64» * {a})"),
            format!("«{}_f64»", self.one_of(&["0.0", "1.0", "-1.0", "0.5", "0.994", "1.01"])),
        ];
        let unit = |sine| format!("(«0.6_f64» + «0.39_f64» * {sine})");
        let mut parts = vec![
            ('A', self.one_of(&factors)),
            ('B', self.leaf()),
            ('H', self.one_of(&[format!("(«0.01_f64» * {h})"), "«0.006_f64»".into()])),
            ('P', unit(p)),
            ('Q', self.one_of(&[unit(q), "«0.24_f64»".into()])),
        ];
        let mut names = String::new();
        for (letter, text) in &mut parts {
            if template.matches(*letter).count() > usize::from(self.chance(0.5)) {
                let name = self.name("c");
                names += &format!("let {name} = {}; ", std::mem::replace(text, name.clone()));
            }
        }
        let target = self.one_of(&self.scope.variables.clone());
        parts.extend([('S', target), ('X', self.leaf()), ('Y', self.leaf())]);
        parts.push(('N', self.count().into()));
        format!("{{ {names}\n{}\n}}\n", fill(template, &parts))
    }

    pub fn recurrence(&mut self) -> String {
        let (start, step) = match self.chance(0.2) {
            true => ("«0.6_f64» + «0.39_f64» * X.sin()", self.one_of(&POWERS)),
            false => ("X", self.one_of(&AFFINE)),
        };
        let mut pass = vec![step];
        for (extras, probability) in [(&COMPANIONS[..], 0.25), (&EXITS[..], 0.2)] {
            if self.chance(probability) {
                pass.insert(self.below(pass.len() + 1), self.one_of(extras));
            }
        }
        let pass = pass.join(" ");
        let looped = match self.below(8) {
            0 => format!("let mut i: usize = 0; while i < N {{ {pass} i += 1; }}"),
            1 => format!("for i in (0_usize..N).rev() {{ {pass} }}"),
            2 => format!("for i in 2_usize..N {{ {pass} }}"),
            3 => format!("for _ in 0..3 {{ for i in 0..m {{ {pass} }} }}"),
            _ => format!("for i in 0_usize..N {{ {pass} }}"),
        };
        let result =
            self.one_of(&["d + e + g", "d * e.sin() + g", "d.sin() + g", "d + «k as f64»"]);
        self.instance(&format!(
            "let (mut d, mut e, mut g) = ({start}, Y, y); let mut k: usize = 0;\n\
             {looped}\nS += «0.1_f64» * ({result});"
        ))
    }

    /// An outer loop, whose inner sum over data is a polynomial in its state.
    pub fn descent(&mut self) -> String {
        let term = self.one_of(&[
            "data[j] * (v[j] - data[j] * w)",
            "v[j] * B - w",
            "(v[j] - data[j] * w - u) * data[j]",
            "«0.1_f64» * (v[j] - data[j] * w).powi(2) - w",
            "data[j] * v[j] - «0.1_f64» * w * w * w",
            "(v[j] * w).sin() - w",
        ]);
        let exit = self.one_of(&["", "if g.abs() < «0.001_f64» { break; }", "if g < H { break; }"]);
        let other = self.one_of(&["", "", "u += H * g;"]);
        self.instance(&format!(
            "let (mut w, mut u) = (X.sin(), y);\n\
             for _ in 0_usize..N {{\n\
             let mut g = «0.0_f64»; for j in 0..n {{ g += {term}; }} g /= «(n + 1) as f64»;\n\
             {exit} w += «0.1_f64» * P * g; {other}\n}}\nS += w + u;"
        ))
    }

    pub fn small_loops(&mut self) -> String {
        let template = self.one_of(&[
            "let mut d = X; for i in (0..3).rev() { d = d * Y + p[i]; } S += «0.1_f64» * d;",
            "let mut r = [«0.0_f64»; 3];\n\
             for i in 0..3 { for j in 0..3 { r[i] += v[3 * i + j] * p[j]; } } S += r[0] * r[2].sin();",
            "let mut r = [X, Y, B]; for i in 1..3 { r[i] = r[i - 1] * P + r[i].sin(); } S += r[2];",
            "let mut r = [X, Y]; for _ in 0_usize..N { r = [A * r[1], r[0] + H]; } S += r[0];",
            "let mut r = p;\n\
             for _ in 0_usize..N { for i in 0..3 { r[i] += H * r[(i + 1) % 3]; } } S += «0.1_f64» * r[1];",
            "let mut d = «0.0_f64»;\n\
             for i in 0..3 { for j in 0..i { d += (p[i] - p[j] * X).powi(2); } } S += (d + P).sqrt();",
            "let mut d = X; for i in 0..3 { if p[i] > d { break; } d = d * P + p[i]; } S += d;",
        ]);
        self.instance(template)
    }

    /// Fills an array with a constant, writes some of it in a loop, and touches constant places.
    pub fn filled_array(&mut self) -> String {
        let (name, counter) = (self.name("a"), self.name("i"));
        let length = self.one_of(&[1, 2, 3, 4, 11, 16]);
        let constant = self.one_of(&["0.0", "0.0", "1.0", "-0.25"]);
        let fixed = self.one_of(&[length, length, length - 1, 1, length + 2]);
        let counts = [Bound::Fixed(fixed), Bound::Fixed(fixed), Bound::N, Bound::M];
        let bound = self.one_of(&counts);
        let mut text = format!("let mut {name} = [«{constant}_f64»; {length}];\n");
        self.scope.arrays.push(Array { name: name.clone(), length, mutable: true });
        let update = |this: &mut Self, index: String, depth| {
            let (operator, value) = (this.one_of(&["=", "+=", "+="]), this.float(depth));
            format!("{name}[{index}] {operator} {value}.sin();\n")
        };
        let body = self.scoped(|this| {
            this.scope.counters.push((counter.clone(), bound));
            let index = this.index(length);
            let write = update(this, index, 1);
            if this.chance(0.2) { format!("if {} {{ {write} }}", this.condition()) } else { write }
        });
        text += &format!("for {counter} in 0..{bound} {{ {body} }}\n");
        // Now and then a long run, which is bufferized in a way of its own.
        for _ in 0..self.one_of(&[0, 1, 1, 2, 2, 9]) {
            let place = self.below(length).to_string();
            let place =
                self.one_of(&[place.clone(), place.clone(), format!("(m + {place}) % {length}")]);
            let write = update(self, place, 0);
            text += &if self.chance(0.2) {
                format!("if {} {{ {write} }}", self.condition())
            } else {
                write
            };
        }
        let [first, second] = [(); 2].map(|()| self.below(length));
        text + &format!(
            "{} += {name}[{first}] * {name}[{second}].sin();\n",
            self.scope.variables[0]
        )
    }
}
