//! Loop nests over three arrays at once.

use std::ops::Deref;

/// The most axes of a contraction.
pub(crate) const MAX_AXES: usize = 16;

/// The positions in the left factor, the right factor and the sum.
pub(crate) type Positions = [isize; 3];

/// One axis of a contraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    /// Its length.
    pub extent: usize,
    /// How far a step along it moves in the left factor, in the right one and in the sum.
    pub strides: [isize; 3],
}

impl Axis {
    /// An axis with these strides in the left factor, the right one and the sum. A negative one is
    /// given in two's complement.
    pub fn new(extent: usize, strides: [usize; 3]) -> Self {
        Self { extent, strides: strides.map(usize::cast_signed) }
    }
}

/// Axes, from the outermost. None has the extent 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nest {
    axes: [Axis; MAX_AXES],
    count: usize,
}

impl Deref for Nest {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.axes[..self.count]
    }
}

impl FromIterator<Axis> for Nest {
    fn from_iter<I: IntoIterator<Item = Axis>>(axes: I) -> Self {
        let mut nest = Self::default();
        axes.into_iter().for_each(|axis| nest.push(axis));
        nest
    }
}

impl Nest {
    /// Adds an innermost axis.
    pub fn push(&mut self, axis: Axis) {
        if axis.extent != 1 {
            self.axes[self.count] = axis;
            self.count += 1;
        }
    }

    /// Takes the outermost axis away.
    pub fn peel(&mut self) -> Axis {
        let outermost = self[0];
        *self = self[1..].iter().copied().collect();
        outermost
    }

    /// The number of passes.
    pub fn size(&self) -> usize {
        self.iter().fold(1, |size, axis| size.saturating_mul(axis.extent))
    }

    /// The same passes, in the order of one array's memory.
    pub fn sorted(mut self, array: usize) -> Self {
        let key = |axis: &Axis| std::cmp::Reverse(axis.strides[array].unsigned_abs());
        self.axes[..self.count].sort_unstable_by_key(key);
        self
    }

    /// The same passes in the same order, on as few axes as `arrays` allow.
    pub fn merged(&self, arrays: &[usize]) -> Self {
        let mut merged = Self::default();
        for &axis in self.iter() {
            let span = |array: usize| axis.strides[array].wrapping_mul(axis.extent as isize);
            match merged.axes[..merged.count].last_mut() {
                Some(outer) if arrays.iter().all(|&at| outer.strides[at] == span(at)) => {
                    *outer = Axis { extent: outer.extent * axis.extent, ..axis };
                }
                _ => merged.push(axis),
            }
        }
        merged
    }

    /// The axes that one array varies along, in the order of its memory.
    pub fn within(&self, array: usize) -> Self {
        let own: Self = self.iter().copied().filter(|axis| axis.strides[array] != 0).collect();
        own.sorted(array).merged(&[array])
    }

    /// The one stride by which the passes go through an array, if there is one.
    pub fn stride(&self, array: usize) -> Option<isize> {
        match self.merged(&[array])[..] {
            [] => Some(1),
            [only] => Some(only.strides[array]),
            _ => None,
        }
    }

    /// Whether each pass has an element of the array to itself.
    pub fn is_injective(&self, array: usize) -> bool {
        let mut reach = 0;
        self.sorted(array).iter().rev().all(|axis| {
            let stride = axis.strides[array].unsigned_abs();
            let is_clear = stride > reach;
            reach += stride * (axis.extent - 1);
            is_clear
        })
    }

    /// Whether all passes from `start` on stay within an array of this length.
    pub fn fits(&self, array: usize, start: isize, length: usize) -> bool {
        let moves = self.iter().map(|axis| axis.strides[array] as i128 * (axis.extent as i128 - 1));
        let end = |side: fn(i128, i128) -> i128| {
            moves.clone().fold(start as i128, |end, step| end.saturating_add(side(step, 0)))
        };
        end(i128::min) >= 0 && end(i128::max) < length as i128
    }

    /// Calls `run` with the start of each run along the innermost axis, and that axis.
    pub fn runs(&self, start: Positions, mut run: impl FnMut(Positions, Axis)) {
        let (&inner, outer) =
            self.split_last().unwrap_or((&Axis { extent: 1, strides: [1; 3] }, &[]));
        let (mut counters, mut at) = ([0; MAX_AXES], start);
        'runs: loop {
            run(at, inner);
            for (axis, counter) in outer.iter().zip(&mut counters).rev() {
                *counter = if *counter + 1 < axis.extent { *counter + 1 } else { 0 };
                at = axis.step(at, if *counter > 0 { 1 } else { 1 - axis.extent as isize });
                if *counter > 0 {
                    continue 'runs;
                }
            }
            return;
        }
    }

    /// Calls `pass` with the positions of each pass.
    pub fn passes(&self, start: Positions, mut pass: impl FnMut(Positions)) {
        self.runs(start, |at, axis| {
            (0..axis.extent).for_each(|it| pass(axis.step(at, it as isize)))
        });
    }
}

impl Axis {
    fn step(&self, from: Positions, steps: isize) -> Positions {
        [0, 1, 2].map(|array| from[array].wrapping_add(self.strides[array].wrapping_mul(steps)))
    }
}
