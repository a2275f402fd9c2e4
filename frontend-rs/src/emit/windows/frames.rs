//! Windows that are placed among other axes, that overlap themselves, or that get a margin.

use super::{Axis, Cut, Window, is_one};
use crate::emit::Emitter;
use crate::emit::value::Num;
use crate::model::Comparison::Le;
use crate::model::{BinOp, Ty};
use crate::refusal::Result;
use dxir_dialects::Kind;

impl Window {
    /// Along `target`, and broadcast but for the axes at `positions`, which are its own and have
    /// their extents. Its strides are restated in those, so that it stays known to be contiguous.
    pub fn placed(&self, target: &[Axis], positions: &[usize]) -> Self {
        let own = || self.axes.iter().zip(positions);
        let restated = |&factor: &Num| {
            own().find(|it| it.0.extent == factor).map_or(factor, |it| target[*it.1].extent)
        };
        let mut axes: Vec<_> =
            target.iter().map(|it| Axis::new(it.name.clone(), it.extent)).collect();
        for (axis, &at) in own() {
            let stride = axis.stride.iter().map(restated).filter(|&it| !is_one(it)).collect();
            axes[at] = Axis { stride, extent: target[at].extent, ..axis.clone() };
        }
        Self { axes, ..self.clone() }
    }
}

impl Emitter<'_> {
    /// With one axis counting the runs of `size` entries that start `stride` apart, and a new last one
    /// through each run. The stride is not 0.
    pub(in crate::emit) fn overlapping(
        &mut self,
        window: &Window,
        position: usize,
        size: Num,
        stride: Num,
    ) -> Result<Window> {
        let is_forwards = window.axes[position].is_reversed == Num::bool(false);
        let mut window = if is_forwards { window.clone() } else { self.contiguous(window)? };
        let (axis, one) = (window.axes[position].clone(), Num::usize(1));
        let spare =
            self.fold_or(BinOp::Sub, Kind::SubI, self.extreme(true, axis.extent, size), size);
        let count = self.plus(self.divide(BinOp::Div, spare, stride), one);
        let extent = self.select(self.compare(Le, size, axis.extent), count, Num::usize(0));
        let factors = axis.stride.iter().copied().chain((!is_one(stride)).then_some(stride));
        window.axes[position] = Axis { extent, stride: factors.collect(), ..axis.clone() };
        window.axes.push(Axis { extent: size, ..axis });
        self.checked_size(&window.axes);
        Ok(Window { offset: Some(self.moved(&window, [])), ..window })
    }

    /// With so many zeros before and after it, along each axis.
    pub(in crate::emit) fn padded(
        &mut self,
        window: &Window,
        margins: &[[Num; 2]],
    ) -> Result<Window> {
        let padded = || margins.iter().enumerate().filter(|it| *it.1 != [Num::usize(0); 2]);
        if padded().next().is_none() {
            return Ok(window.clone());
        }
        let mut axes = window.axes.clone();
        for (at, margin) in padded() {
            let add = |sum, &more| self.binary(BinOp::Add, sum, more);
            axes[at].extent = margin.iter().try_fold(axes[at].extent, add)?;
        }
        self.checked_size(&axes);
        let zero = self.zero(&Ty::Prim(window.element)).num();
        let whole = self.blank(&axes, window.element, Some(zero))?;
        let middle = padded().fold(whole.clone(), |part, (at, &[start, _])| {
            let (end, step) = (self.plus(start, window.axes[at].extent), Num::usize(1));
            self.cut(&part, at, Cut { start, end, step, is_reversed: Num::bool(false) })
        });
        self.copy_window(window, &middle)?;
        self.frozen(whole)
    }

    /// With each entry of `updates` added at the index that `target` makes of its own.
    pub(in crate::emit) fn scattered(
        &mut self,
        window: &Window,
        updates: &Window,
        mut target: impl FnMut(&mut Self, &[Num]) -> Result<Vec<Num>>,
    ) -> Result<Window> {
        let sum = self.blank(&window.axes, window.element, None)?;
        self.copy_window(window, &sum)?;
        self.walk(&updates.axes, false, &mut |emitter, at| {
            let place = target(emitter, &at.index).and_then(|index| emitter.entry(&sum, &index))?;
            let (old, update) =
                (emitter.fetch(place.clone())?.num(), emitter.visited(updates, at)?);
            let new = emitter.binary(BinOp::Add, old, update.num())?;
            emitter.write(place, new.into())
        })?;
        self.frozen(sum)
    }
}
