//! These look like std's to the macro, and mean something else to rustc.

use dxir::{differentiable, grad};
use std::ops::{Add, Deref, Index, Mul, Range};

mod own_names {
    use super::*;

    type Vec<T> = [T; 1];
    fn Some(x: f64) -> Option<f64> { Option::Some(-x) }
    const one: usize = 1;
    mod mem { pub fn swap(_: &mut f64, _: &mut f64) {} }

    #[differentiable]
    fn helper(v: &[f64]) -> f64 {
        let (mut a, mut b) = (v[0], v[1]);
        mem::swap(&mut a, &mut b); // hidden
        if let (one, _) = (v.len(), 0) { a } else { b } // hidden
    }

    fn sites() {
        grad!(|x: f64| Some(x).unwrap()); // hidden
        grad!(|x: f64| { let v: Vec<f64> = Default::default(); x * v[0] }); // hidden
        grad!(|x: f64| Option::Some(x).unwrap());
    }
}

mod own_methods {
    use super::*;

    trait Backwards { fn first(&self) -> Option<&f64>; }
    impl Backwards for Vec<f64> { fn first(&self) -> Option<&f64> { self.last() } }
    trait Shorter { fn len(&self) -> usize { 1 } }
    impl Shorter for [f64; 2] {}
    trait Signed { fn abs(&self) -> f64 { 1.0 } }
    impl Signed for f64 {}
    trait Never: Sized { fn any(self, _: impl Fn(usize) -> bool) -> bool { false } }
    impl Never for Range<usize> {}
    trait Twice { fn unwrap_or(&self, x: f64) -> f64 { 2.0 * x } }
    impl Twice for Option<f64> {}
    trait Norm: Sized { fn norm(self) -> f64 { 0.0 } }
    impl Norm for marked::V {}
    trait Floor { fn div_ceil(self, _: i32) -> i32; }
    impl Floor for i32 { fn div_ceil(self, by: i32) -> i32 { self / by } }

    #[differentiable]
    fn helper(v: &[f64]) -> f64 {
        v.iter().map(|x| x.abs()).sum() // hidden
    }

    fn sites() {
        grad!(|v: &[f64]| *v.to_vec().first().unwrap()); // hidden
        grad!(|v: [f64; 2]| v[v.len() - 1]); // hidden
        grad!(|x: f64| if (0..2usize).any(|i| i == 1) { x } else { -x }); // hidden
        grad!(|x: f64| (&Some(x)).unwrap_or(x)); // hidden
        grad!(|x: f64| marked::V(x).norm()); // hidden
        grad!(|x: f64, n: i32| x * n.div_ceil(2) as f64); // hidden
        grad!(|x: f64, v: &[f64]| { let y = x - 1.0; x.abs() + y.abs() + v[0].abs() + (x * y).abs() });
        grad!(|v: &[f64]| { let first = v[0]; v.iter().map(|&x| x.abs()).sum::<f64>() * first.abs() });
    }

    #[differentiable]
    mod fields {
        use super::Signed;
        pub struct Body { mass: f64, path: Vec<[f64; 2]>, seen: &'static f64 }
        impl Body {
            fn size(&self, other: &Self) -> f64 { self.mass.abs() + other.path[0][1].abs() }
            fn seen(&self) -> f64 { self.seen.abs() } // hidden
        }
    }

    #[differentiable]
    fn far(outer: &marked::Outer) -> f64 { outer.1.norm() } // hidden

    pub trait Area: Sized { fn area(self) -> f64 { 0.0 } fn side(&self) -> f64 { 0.0 } }
    impl Area for V {}
    impl Area for &V {}
}

#[differentiable]
fn imports(v: V) -> f64 { use self::own_methods::Area; v.side() } // hidden

#[differentiable]
fn imports_nothing(v: V) -> f64 { v.side() + v.norm() }

#[differentiable]
fn twice(h: &Halving) -> f64 { (&h).clone().0 } // hidden

#[differentiable]
fn generic<T: Clone>(value: &T) -> T { value.clone() } // hidden

fn traits_of_marked_types() {
    use {marked::Shape, own_methods::Area};
    grad!(|x: f64| V(x).area()); // hidden
    grad!(|x: f64| (&&V(x)).side()); // hidden
}

struct Plain(Vec<f64>);
struct Own(Vec<f64>);

impl Deref for Plain { type Target = [f64]; fn deref(&self) -> &[f64] { &self.0 } }
impl Deref for Own { type Target = Vec<f64>; fn deref(&self) -> &Vec<f64> { &self.0 } }
impl Own { fn iter(&self) -> std::slice::Iter<'_, f64> { self.0[1..].iter() } }
impl Index<Range<usize>> for Own { type Output = [f64]; fn index(&self, _: Range<usize>) -> &[f64] { &self.0 } }
impl<'a> IntoIterator for &'a Own {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;
    fn into_iter(self) -> Self::IntoIter { self.iter() }
}

fn wrappers(plain: &Plain, own: &Own, shared: std::rc::Rc<Vec<f64>>) {
    grad!(|x: f64| own.iter().fold(x, |a, b| a * b)); // hidden
    grad!(|x: f64| { let alias = &own; alias.iter().fold(x, |a, b| a * b) }); // hidden
    grad!(|x: f64| x * own[1..2][0]); // hidden
    grad!(|mut x: f64| { for k in own { x *= k; } x }); // hidden
    grad!(|v: &[f64]| v.iter().zip(own).map(|(a, b)| a * b).sum::<f64>()); // hidden
    grad!(|v: &[f64]| v.iter().sum::<f64>() * own.first().unwrap());
    grad!(|x: f64| plain.iter().chain(shared.iter()).fold(x * plain[1..][0], |a, b| a * b));
}

#[differentiable]
mod marked {
    #[derive(Clone, Copy)]
    pub struct V(pub f64);
    #[derive(Clone)]
    pub struct Holder(pub Halving);
    pub struct Halving(pub f64);
    pub struct Outer(pub f64, pub V);
    pub struct Guard<'a>(pub &'a mut f64); // hidden
    #[derive(Clone)]
    pub struct Cloned(pub f64); // hidden

    impl V { pub fn norm(&self) -> f64 { self.0 } pub fn side(&self) -> f64 { self.0 } }
    pub trait Shape { fn area(&self) -> f64; }
    impl Shape for V { fn area(&self) -> f64 { self.0 } }
    impl Clone for Halving { fn clone(&self) -> Self { Self(self.0 / 2.0) } }
    impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 = 0.0; } }
    impl super::Add for V { type Output = V; fn add(self, other: V) -> V { V(self.0 + other.0) } }
    impl super::Mul<f32> for V { type Output = V; fn mul(self, _: f32) -> V { self } }
    impl std::ops::Neg for V { type Output = V; fn neg(self) -> V { V(-self.0) } }
    impl std::ops::Neg for &V { type Output = V; fn neg(self) -> V { V(self.0) } }
}
use marked::{Halving, Holder, V};

impl Add for &V { type Output = V; fn add(self, other: &V) -> V { V(self.0 * other.0) } }
impl Mul<f64> for V { type Output = V; fn mul(self, k: f64) -> V { V(self.0 * k) } }
impl Deref for marked::Outer { type Target = V; fn deref(&self) -> &V { &self.1 } }
impl marked::Cloned { fn clone(&self) -> Self { Self(0.0) } }

fn main() {
    grad!(|x: f64| (&V(x) + &V(x)).0); // hidden
    grad!(|x: f64| { let v: V = V(x) * 2.0; v.0 }); // hidden
    grad!(|x: f64| (-&V(x)).0); // hidden

    grad!(|x: f64| (*marked::Outer(x, V(-x))).0); // hidden
    grad!(|p: &marked::Outer| (*p).0);

    grad!(|x: f64| Halving(x).clone().0);
    grad!(|x: f64| (&&Halving(x)).clone().0); // hidden
    grad!(|x: f64| generic(&&Halving(x)).0);
    grad!(|x: f64| vec![Halving(x)][0].0);
    grad!(|x: f64| [Halving(x)].to_vec()[0].0); // hidden
    grad!(|x: f64| [Halving(x)].iter().cloned().map(|it| it.0).sum::<f64>()); // hidden
    grad!(|x: f64| vec![Halving(x); 2][0].0); // hidden
    grad!(|x: f64| Holder(Halving(x)).clone().0.0); // hidden

    grad!(|mut x: f64| match (0, 0) { (0, _) | (_, 0) if { x *= 2.0; false } => 0.0, _ => x }); // hidden
    grad!(|mut x: f64| { [2, 1].sort_by(|a: &u8, b| { x *= 2.0; a.cmp(b) }); x }); // hidden
    grad!(|x: f64, n: u8| match n { 0 | 1 if x > 0.0 => x, _ => -x });
    grad!(|v: &[f64]| { let (mut w, mut i) = ([0.0; 2], 0); w[{ i += 1; 0 }] += if i > 0 { &v[0] } else { &v[1] }; w[0] }); // hidden
}
