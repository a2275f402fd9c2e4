//! One program at one size, ready to be checked and timed.

use crate::{Error, Result};
use bytemuck::Pod;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// What a program hands its [`Case`] to. The case borrows the program's data, so it is not returned.
pub type Measure<'m> = &'m mut dyn FnMut(Case<'_>) -> Result;

/// One program at one size.
pub struct Case<'a> {
    /// The point to differentiate at, and then the captured data.
    pub inputs: Vec<Array<'a>>,
    /// The counts that the program captures. JAX compiles for them.
    pub counts: Vec<usize>,
    /// One row for each [`Call`].
    pub rows: [Row<'a>; 2],
    /// How far results may differ, as a fraction of their size.
    pub tolerance: f64,
}

/// An input, as JAX is given it.
pub struct Array<'a> {
    /// Rust's name for the type of its elements.
    pub element: &'static str,
    /// Its memory.
    pub bytes: &'a [u8],
}

/// Contenders that do the same work.
pub struct Row<'a> {
    /// That work.
    pub call: Call,
    /// DXIR's code.
    pub dxir: Contender<'a>,
    /// DXIR's code with `coarsen = false`, if that is timed too.
    pub uncoarsened: Option<Contender<'a>>,
    /// The hand-written code.
    pub by_hand: Contender<'a>,
}

/// How the gradient is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    /// The gradient alone.
    Grad,
    /// The value and the gradient.
    GradInto,
}

impl Call {
    /// The name of DXIR's macro.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grad => "grad!",
            Self::GradInto => "grad_into!",
        }
    }
}

/// What one call gave.
pub struct Outcome {
    /// The function's value, or zero where it was not asked for.
    pub value: f64,
    /// The gradient.
    pub gradient: Vec<f64>,
}

/// One way to take a gradient.
pub struct Contender<'a> {
    /// What it gives.
    pub outcome: Outcome,
    repeat: Box<dyn FnMut(u64) + 'a>,
}

impl<'a> Contender<'a> {
    fn new<T: Pod + Into<f64>>(
        point: &'a [T],
        mut call: impl FnMut(&[T], &mut Vec<T>) -> T + 'a,
    ) -> Self {
        let mut gradient = vec![T::zeroed(); point.len()];
        // `call` is named in one place, so that it is inlined as it would be in a user's loop.
        let mut run = move |calls: u64, gradient: &mut Vec<T>| {
            let mut value = T::zeroed();
            for _ in 0..calls {
                value = black_box(call(black_box(point), black_box(&mut *gradient)));
            }
            value
        };
        // The second call finds the buffer dirty, as every timed one will.
        let value = run(2, &mut gradient).into();
        let outcome = Outcome { value, gradient: gradient.iter().map(|&g| g.into()).collect() };
        Self { outcome, repeat: Box::new(move |calls| _ = run(calls, &mut gradient)) }
    }

    /// The contenders of both rows, from one of DXIR's `grad!` and `grad_into!`.
    fn of_dxir<T: Pod + Into<f64>>(
        point: &'a [T],
        grad: impl Fn(&[T], &mut Vec<T>) + 'a,
        grad_into: impl Fn(&[T], &mut [T]) -> T + 'a,
    ) -> [Self; 2] {
        let gradient = Self::new(point, move |x, dx| {
            grad(x, dx);
            T::zeroed()
        });
        [gradient, Self::new(point, move |x, dx| grad_into(x, dx))]
    }

    /// How long this many calls take.
    pub fn time(&mut self, calls: u64) -> Duration {
        let start = Instant::now();
        (self.repeat)(calls);
        start.elapsed()
    }
}

impl<'a> Case<'a> {
    /// A case at `point`. Each function stores the gradient in its second argument.
    ///
    /// The hand-written code comes twice, and the first one's value is dropped: rustc then removes
    /// the work that only the value needs, as `grad!` does.
    pub(crate) fn new<T: Pod + Into<f64>>(
        point: &'a [T],
        grad: impl Fn(&[T], &mut Vec<T>) + 'a,
        grad_into: impl Fn(&[T], &mut [T]) -> T + 'a,
        mut gradient_by_hand: impl FnMut(&[T], &mut [T]) -> T + 'a,
        mut both_by_hand: impl FnMut(&[T], &mut [T]) -> T + 'a,
    ) -> Self {
        let [grad, grad_into] = Contender::of_dxir(point, grad, grad_into);
        let gradient = Row {
            call: Call::Grad,
            dxir: grad,
            uncoarsened: None,
            by_hand: Contender::new(point, move |x, dx| {
                gradient_by_hand(x, dx);
                T::zeroed()
            }),
        };
        let both = Row {
            call: Call::GradInto,
            dxir: grad_into,
            uncoarsened: None,
            by_hand: Contender::new(point, move |x, dx| both_by_hand(x, dx)),
        };
        let tolerance = if size_of::<T>() == 4 { 2e-4 } else { 1e-10 };
        Self { inputs: Vec::new(), counts: Vec::new(), rows: [gradient, both], tolerance }
            .with(point)
    }

    /// Adds DXIR's code with `coarsen = false`.
    pub(crate) fn uncoarsened<T: Pod + Into<f64>>(
        mut self,
        point: &'a [T],
        grad: impl Fn(&[T], &mut Vec<T>) + 'a,
        grad_into: impl Fn(&[T], &mut [T]) -> T + 'a,
    ) -> Self {
        let contenders = Contender::of_dxir(point, grad, grad_into);
        self.rows.iter_mut().zip(contenders).for_each(|(row, off)| row.uncoarsened = Some(off));
        self
    }

    /// Adds a count.
    pub(crate) fn with_count(mut self, count: usize) -> Self {
        self.counts.push(count);
        self
    }

    /// Adds an input.
    pub(crate) fn with<T: Pod>(mut self, data: &'a [T]) -> Self {
        let element = std::any::type_name::<T>();
        self.inputs.push(Array { element, bytes: bytemuck::cast_slice(data) });
        self
    }

    /// Checks that DXIR's results are those of the hand-written code.
    pub fn check(&self) -> Result {
        self.rows.iter().try_for_each(|row| {
            let (name, expected) = (row.call.name(), &row.by_hand.outcome);
            row.dxir.outcome.check(name, expected, self.tolerance)?;
            row.uncoarsened.iter().try_for_each(|off| {
                off.outcome.check(&format!("{name} without coarsening"), expected, self.tolerance)
            })
        })
    }
}

impl Outcome {
    /// Checks the outcome that `who` gave against that of the hand-written code.
    ///
    /// The tolerance has no absolute part, which a gradient of tiny numbers would pass with zeros.
    /// A slope that cancels to nearly nothing is measured against the gradient's mean size.
    pub fn check(&self, who: &str, by_hand: &Self, tolerance: f64) -> Result {
        let compare = |what: &dyn Fn() -> String, found: f64, expected: f64, floor: f64| {
            if (found - expected).abs() <= tolerance * expected.abs().max(floor) {
                return Ok(());
            }
            Err(Error::Disagreement { who: who.into(), what: what(), found, expected })
        };
        let count = by_hand.gradient.len() as f64;
        compare(&|| "the number of slopes".into(), self.gradient.len() as f64, count, 0.0)?;
        compare(&|| "the value".into(), self.value, by_hand.value, 0.0)?;
        let mean = by_hand.gradient.iter().map(|slope| slope.abs()).sum::<f64>() / count;
        let mut slopes = self.gradient.iter().zip(&by_hand.gradient).enumerate();
        slopes.try_for_each(|(i, (&a, &b))| compare(&|| format!("slope {i}"), a, b, mean))
    }
}
