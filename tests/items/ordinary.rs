//! A marked module may hold anything, so long as no derivative reaches it.

use std::collections::HashMap;

type Scores = HashMap<String, f64>;

fn plot(x: f64) -> String {
    format!("{x:.1}")
}

macro_rules! declare {
    ($name:ident) => {
        let $name = 1.0;
    };
}

#[dxir::differentiable]
mod mixed {
    use super::*;
    use std::fmt::{self, Debug, Display};
    use std::sync::atomic::{AtomicUsize, Ordering};

    static REPORTS: AtomicUsize = AtomicUsize::new(0);
    const TITLE: &str = "fit";

    #[derive(Debug, Default)]
    pub struct Run<'a> {
        pub scores: Scores,
        pub labels: &'a [&'a str],
        pub earlier: Vec<Run<'a>>,
    }

    pub struct Pair<T>(pub T, pub T);

    pub struct Tree(pub f64, pub Vec<Tree>, pub Option<Box<dyn Fn() -> f64>>);

    pub enum Never {}

    impl Display for Run<'_> {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            write!(f, "{TITLE} {:?} {}", self.labels, self.earlier.len())
        }
    }

    pub fn report(run: &mut Run, x: f64) -> String {
        REPORTS.fetch_add(1, Ordering::Relaxed);
        run.scores.insert(plot(x), std::cmp::max(1, 2) as f64);
        declare!(one);
        format!("{run} {}", plot(x + one))
    }

    pub fn describe<T: Debug>(Pair(a, b): Pair<T>) -> impl Display {
        format!("{a:?} {b:?}")
    }

    pub fn height(tree: &Tree, never: Option<Never>) -> f64 {
        let own = tree.2.as_ref().map_or(tree.0, |f| f());
        own + tree.1.len() as f64 + never.map_or(0.0, |never| match never {})
    }

    #[cfg(not(test))]
    pub fn version() -> u32 {
        absent::number()
    }

    #[cfg(test)]
    pub fn version() -> u32 {
        2
    }

    pub fn square(x: f64) -> f64 {
        x * x
    }

    #[test]
    fn a_call_site_may_be_inside() {
        assert_eq!(dxir::grad!(square)(3.0), 6.0);
    }
}

#[test]
fn what_cannot_be_compiled_still_runs() {
    let mut run = mixed::Run { labels: &["a"], ..Default::default() };
    assert_eq!(mixed::report(&mut run, 0.5), "fit [\"a\"] 0 1.5");
    assert_eq!(mixed::describe(mixed::Pair(1, 2)).to_string(), "1 2");
    assert_eq!(mixed::height(&mixed::Tree(1.0, Vec::new(), None), None), 1.0);
    assert_eq!((mixed::version(), dxir::grad!(mixed::square)(1.0)), (2, 2.0));
}

/// What a marked module may hold that the checks of its names must let pass.
#[dxir::differentiable]
#[allow(dead_code, reason = "it only has to compile")]
mod bystanders {
    use std::fmt::Debug;
    use std::ops::{Index, Mul};

    #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Table<'a> {
        names: Vec<&'a str>,
    }

    pub struct Borrowed<'a, T: ?Sized + Debug>(&'a T);

    pub struct Pair<T>(T, T);

    impl Index<&str> for Table<'_> {
        type Output = bool;

        fn index(&self, name: &str) -> &bool {
            if self.names.contains(&name) { &true } else { &false }
        }
    }

    impl<'a, T> Mul for &'a Pair<T>
    where
        &'a T: Mul<Output = T>,
    {
        type Output = Pair<T>;

        fn mul(self, other: Self) -> Pair<T> {
            Pair(&self.0 * &other.0, &self.1 * &other.1)
        }
    }

    impl From<super::neighbours::Meters> for Pair<f64> {
        fn from(meters: super::neighbours::Meters) -> Self {
            Self(meters.0, 0.0)
        }
    }

    pub fn read(text: &str) -> std::io::Result<usize> {
        use std::io::Read;
        let mut all = String::new();
        text.as_bytes().take(4).chain(&b"!"[..]).read_to_string(&mut all)?;
        Ok(all.chars().rev().position(|c| c.is_ascii()).unwrap_or_default().max(all.len()))
    }
}

#[dxir::differentiable]
mod neighbours {
    pub struct Meters(pub f64);

    impl From<super::bystanders::Pair<f64>> for Meters {
        fn from(_: super::bystanders::Pair<f64>) -> Self {
            Self(0.0)
        }
    }
}

/// Names that only an inner block knows are no business of the checks for hidden names.
#[dxir::differentiable]
mod inner_names {
    pub enum Level {
        None,
        Some(u8),
    }

    pub fn larger(mut a: u8, mut b: u8) -> u8 {
        if a < b {
            use std::mem;
            mem::swap(&mut a, &mut b);
        }
        a
    }

    impl Iterator for Level {
        type Item = u8;

        fn next(&mut self) -> Option<u8> {
            None
        }

        fn count(self) -> usize {
            0
        }
    }

    pub fn length(level: Level) -> usize {
        level.count()
    }

    pub fn number(level: Level) -> u8 {
        use Level::*;
        match level {
            None => 0,
            Some(number) => number,
        }
    }
}

#[test]
fn a_block_may_import_names_that_look_like_stds() {
    use inner_names::*;
    assert_eq!(larger(number(Level::None), number(Level::Some(3))), 3);
    assert_eq!(length(Level::None), 0);
}
