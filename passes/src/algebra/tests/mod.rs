//! Holds every rule of the tables to their law, and every range to the values that it stands for.

mod oracle;
mod programs;

use super::range::Range;
use super::rules::{EXACT, FINAL, INEXACT, STABLE, Table};
use super::term::{Guard, Head, Rule, Var, Var::*, add, div, mul, rule, sub};
use dxir_dialects::Kind::*;
use oracle::{apply, big, in_floats, in_reals, round};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const ULPS: f64 = 5.0;

/// At how many points of each precision a rule must fire. `DXIR_POINTS` asks for more.
fn points() -> usize {
    std::env::var("DXIR_POINTS").map_or(300, |count| count.parse().unwrap())
}

struct Floats {
    rng: TestRng,
    single: bool,
}

impl Floats {
    fn both() -> [Self; 2] {
        [true, false]
            .map(|single| Self { rng: TestRng::deterministic_rng(RngAlgorithm::ChaCha), single })
    }

    /// Epsilon, the least normal number and the greatest.
    fn limits(&self) -> [f64; 3] {
        match self.single {
            true => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
            false => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
        }
    }

    fn ulp(&self, value: f64) -> f64 {
        let [epsilon, least, max] = self.limits();
        f64::from_bits(value.abs().min(max).to_bits() >> 52 << 52).max(least) * epsilon
    }

    fn pick(&mut self, values: &[f64]) -> f64 {
        values[self.rng.next_u32() as usize % values.len()]
    }

    /// A float of any sort. Some nearly cancel with those drawn `before`, or with their products.
    fn next(&mut self, before: &[f64]) -> f64 {
        let [epsilon, least, max] = self.limits();
        let (bits, sign) = (self.rng.next_u64(), self.pick(&[1.0, -1.0]));
        let unit = (bits >> 11) as f64 / 2f64.powi(53);
        let size = match self.rng.next_u32() % 10 {
            0 => self.pick(&[0.0, 1.0, 1.0, f64::INFINITY, f64::NAN]),
            1 => self.pick(&[least * epsilon, least * unit, least, max * unit, max]),
            2 if self.single => f32::from_bits(bits as u32).into(),
            2 => f64::from_bits(bits),
            3 => unit * max.ln() * 1.2,
            4 => (unit * 24.0).round() / 4.0,
            5 | 6 if !before.is_empty() => {
                let factor = if bits & 1 == 0 { 1.0 } else { self.pick(before) };
                self.pick(before) * factor * (1.0 + epsilon * self.pick(&[0.0, 1.0, 100.0]))
            }
            7 => unit,
            _ => unit * 4.0,
        };
        round(sign * size, self.single)
    }

    /// Values for the variables, at which the guard of `rule` holds in a loop or outside one.
    fn point(&mut self, rule: &Rule) -> [f64; Var::COUNT] {
        let used = rule.from.reduce(&|var| vec![var], &mut |_, lists: &[Vec<_>]| lists.concat());
        for _ in 0..10_000 {
            let (mut point, mut drawn) = ([0.0; Var::COUNT], Vec::new());
            for &var in &used {
                point[var as usize] =
                    if var == p || var == q { self.pick(&[0.0, 1.0]) } else { self.next(&drawn) };
                drawn.push(point[var as usize]);
            }
            let range = |var| Range::point(point[var as usize], self.single);
            let holds = |guard: &Guard| {
                [true, false].iter().any(|&in_loop| guard.holds(&range, self.single, in_loop))
            };
            if rule.guard.as_ref().is_none_or(holds) {
                return point;
            }
        }
        panic!("the guard of `{}` never holds", rule.name)
    }

    /// Says how `rule` breaks the law at `point`, if it does.
    fn fault(&self, rule: &Rule, point: &[f64]) -> Option<String> {
        let [old, new] = [&rule.from, &rule.to].map(|side| in_floats(side, point, self.single));
        if is_same(old, new) || (old - new).abs() <= self.ulp(old.abs().min(new.abs())) {
            return None;
        }
        // Infinite inputs stand for limits.
        let [_, least, max] = self.limits();
        let near: Vec<_> = point.iter().map(|value| value.clamp(-max, max)).collect();
        let truth = in_reals(&rule.from, &near).or_else(|| {
            let has_exponential = rule.from.reduce(&|_| false, &mut |head, inner: &[bool]| {
                matches!(head, Head::Op(Exp | Sigmoid)) || inner.contains(&true)
            });
            in_reals(&rule.to, &near).filter(|_| has_exponential)
        });
        let is_lawful = match &truth {
            _ if !new.is_finite() && old.is_nan() => true,
            // hypot(∞, NaN) is ∞.
            _ if new.is_nan() && old.is_infinite() && point.iter().any(|value| value.is_nan()) => {
                true
            }
            None => false,
            Some(truth) => {
                let error = |value| {
                    big(value).map_or(f64::INFINITY, |value| (value - truth).to_f64().value().abs())
                };
                let rounded = truth.to_f64().value();
                let lift = |value: &f64| if value.abs() < least { least } else { *value };
                let lifted: Vec<_> = point.iter().map(lift).collect();
                let scale = rule.scale.as_ref().map_or(0.0, |term| in_floats(term, &lifted, false));
                let slack = ULPS * self.ulp(rounded).max(self.ulp(scale));
                let overflows = new.is_infinite() && rounded * new.signum() >= max - slack;
                overflows || error(new) <= slack + if old.is_finite() { error(old) } else { 0.0 }
            }
        };
        let truth = truth.map(|truth| truth.to_f64().value());
        (!is_lawful)
            .then(|| format!("{}: {old:e} became {new:e}, not {truth:?}, at {point:?}", rule.name))
    }

    fn first_fault(&mut self, rule: &Rule, count: usize) -> Option<String> {
        (0..count).find_map(|_| {
            let point = self.point(rule);
            self.fault(rule, &point)
        })
    }
}

fn is_same(one: f64, other: f64) -> bool {
    one.to_bits() == other.to_bits() || one.is_nan() && other.is_nan()
}

fn rules(table: &Table) -> impl Iterator<Item = &Rule> {
    table.0.values().flatten()
}

fn assert_lawful(table: &Table) {
    let mut faults = Vec::new();
    for mut floats in Floats::both() {
        faults.extend(rules(table).filter_map(|rule| floats.first_fault(rule, points())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn stable_forms_keep_the_law() {
    assert_lawful(&STABLE);
}

#[test]
fn inexact_rules_keep_the_law() {
    assert_lawful(&INEXACT);
    assert_lawful(&FINAL);
}

#[test]
fn exact_rules_keep_every_bit() {
    for mut floats in Floats::both() {
        for rule in rules(&EXACT).flat_map(|rule| std::iter::repeat_n(rule, points())) {
            let point = floats.point(rule);
            let [old, new] =
                [&rule.from, &rule.to].map(|side| in_floats(side, &point, floats.single));
            assert!(is_same(old, new), "{}: {old} became {new} at {point:?}", rule.name);
        }
    }
}

#[test]
fn rules_without_their_guards_are_caught() {
    let unsound = [
        rule!(reciprocal: div(x, y) => mul(x, div(1, y))),
        rule!(minus_itself: sub(x, x) => 0),
        rule!(over_itself: div(x, x) => 1),
        rule!(common_factor: add(mul(a, x), mul(a, y)) => mul(a, add(x, y))),
        rule!(regroup: add(add(x, y), z) => add(x, add(y, z))),
        rule!(swap: mul(mul(x, a), b) => mul(mul(x, b), a)),
    ];
    for mut floats in Floats::both() {
        for rule in &unsound {
            assert!(floats.first_fault(rule, 20_000).is_some(), "{}", rule.name);
        }
    }
}

/// Grows random programs, and follows one value through the range of each op.
#[test]
fn ranges_hold_their_values() {
    let kinds = [
        AddF, SubF, MulF, DivF, NegF, Abs, MaxF, MinF, CopySign, Sqrt, Hypot, Exp, Exp2, Sigmoid,
        Softplus, Cosh, Tanh, Sin, Cos, Atan,
    ];
    for mut floats in Floats::both() {
        let single = floats.single;
        for _ in 0..10 * points() {
            let mut known: Vec<(f64, Range)> = Vec::new();
            for others in 0..3 {
                let value = floats.next(&[]);
                let points = (0..others).map(|_| Range::point(floats.next(&[value]), single));
                known.push((value, points.fold(Range::point(value, single), Range::hull)));
            }
            for _ in 0..8 {
                let mut below = |count: usize| floats.rng.next_u32() as usize % count;
                let head = Head::Op(kinds[below(kinds.len())]);
                let [left, right] = [(); 2].map(|()| known[below(known.len())]);
                let value = apply(head, &[left.0, right.0], single);
                let range = Range::of(head, &[left.1, right.1], single);
                let is_inside = (range.low..=range.high).contains(&value)
                    && (value == 0.0 || value.abs() >= range.least);
                assert!(
                    is_inside || value.is_nan() && range.may_be_nan,
                    "{head:?} of {left:?} and {right:?} is {value:e}, not in {range:?}"
                );
                known.push((value, range));
            }
        }
    }
}
