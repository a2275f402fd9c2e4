//! Shares the work of a plan among threads.

use super::plan::{PARALLEL, Plan};
use crate::{parallel, threads};
use std::ops::Range;

/// Some passes of each nest of a plan.
pub(super) struct Share {
    pub outer: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub depth: Range<usize>,
    /// Which of the depth's parts that is.
    pub part: usize,
}

/// One of `count` even pieces of `0..length`, cut at multiples of `unit`.
pub(super) fn piece(length: usize, unit: usize, count: usize, at: usize) -> Range<usize> {
    if count == 1 {
        return 0..length;
    }
    let units = length.div_ceil(unit);
    let start = |at: usize| length.min((units / count * at + (units % count).min(at)) * unit);
    start(at)..start(at + 1)
}

impl Plan {
    /// Calls `work` with shares that cover the plan, and of which no two write one element. Columns are cut
    /// at multiples of `panel`.
    pub fn share(&self, panel: usize, work: &(dyn Fn(Share) + Sync)) {
        let (outer, rows, columns) = (self.outer.size(), self.rows.size(), self.columns.size());
        let [outers, bands, strips] = self.cuts(panel);
        let share = |outer_at, band, strip, part| Share {
            outer: piece(outer, 1, outers, outer_at),
            rows: piece(rows, self.rows_apart.unwrap_or(1), bands, band),
            columns: piece(columns, panel, strips, strip),
            depth: piece(self.depth.size(), 16, self.parts, part),
            part,
        };
        match self.parts * outers * bands * strips {
            1 => work(share(0, 0, 0, 0)),
            tasks => parallel(tasks, &|task| {
                let (rest, strip) = (task / strips, task % strips);
                let (rest, band) = (rest / bands, rest % bands);
                work(share(rest % outers, band, strip, rest / outers))
            }),
        }
    }

    /// Into how many pieces the outer passes, the rows and the columns are cut.
    fn cuts(&self, panel: usize) -> [usize; 3] {
        if self.cycles < PARALLEL || !self.is_outer_apart && self.rows_apart.is_none() {
            return [1; 3];
        }
        let threads = threads().min((2.0 * self.cycles / PARALLEL) as usize);
        if threads == 1 {
            return [1; 3];
        }
        // Several tasks to a thread even out their speeds, but each packs for itself.
        let each = ((self.cycles / threads as f64 / (8.0 * PARALLEL)) as usize).clamp(1, 8);
        let outers = if self.is_outer_apart { self.outer.size().min(8 * threads) } else { 1 };
        let Some(group) = self.rows_apart.filter(|_| outers < 4 * threads) else {
            return [outers, 1, 1];
        };
        let (rows, panels) = (self.rows.size(), self.columns.size().div_ceil(panel));
        let whole = outers * self.parts;
        let wanted = (threads * each).div_ceil(whole);
        let time = |&[_, bands, strips]: &[usize; 3]| {
            let rounds = (whole * bands * strips).div_ceil(threads);
            rounds * (rows.div_ceil(bands) + 16) * (8 * panels.div_ceil(strips) + 1)
        };
        let most_bands = rows.div_ceil(group.max(8));
        let most_strips = if self.is_apart { panels.min(wanted) } else { 1 };
        let cut = |strips: usize| [outers, wanted.div_ceil(strips).min(most_bands), strips];
        (1..=most_strips).map(cut).min_by_key(time).unwrap_or([1; 3])
    }
}
