//! Powers of an affine map, by repeated squaring: no division, so nothing is special at a = 1.

use super::wide::{Precision, Term, Wide};
use dxir_dialects::{Builder, IntCmp, Kind, Scalar, Sign, Value};

/// A row for each state, and a column for each state and then for each addend. An entry that no
/// path of the program leads to is `None`, and not zero, so that it never meets an infinity.
#[derive(Clone)]
pub(super) struct Matrix(pub Vec<Vec<Option<Wide>>>);

impl Matrix {
    /// The entries that are there, with their row and column.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, Wide)> {
        (self.0.iter().enumerate()).flat_map(|(row, entries)| {
            entries.iter().enumerate().filter_map(move |(column, it)| Some((row, column, (*it)?)))
        })
    }

    pub fn is_known(&self) -> bool {
        self.entries().all(|(.., entry)| entry.known().is_some())
    }

    /// `first`, and then this map.
    fn after(&self, p: Precision, first: &Self) -> Self {
        let states = self.0.len();
        let entry = |row: &[Option<Wide>], column: usize| {
            let pairs = (0..states).filter_map(|via| row[via].zip(first.0[via][column]));
            let addend = row[column].filter(|_| column >= states);
            pairs.fold(addend, |sum, (x, y)| Some(p.fma(x, y, sum.unwrap_or(Wide::ZERO))))
        };
        Self(self.0.iter().map(|row| (0..row.len()).map(|it| entry(row, it)).collect()).collect())
    }

    /// This map, which is known, `count` times over. `count` is at least 1.
    pub fn known_power(&self, p: Precision, count: u64) -> Self {
        (0..count.ilog2()).rev().fold(self.clone(), |power, bit| {
            let square = power.after(p, &power);
            if count >> bit & 1 == 1 { square.after(p, self) } else { square }
        })
    }

    /// Whether each entry is there.
    fn pattern(&self) -> Vec<Vec<bool>> {
        self.0.iter().map(|row| row.iter().map(Option::is_some).collect()).collect()
    }

    /// The least power from which on the same entries are there, and whether each is. There is
    /// none if states take turns, as those of a swap do.
    pub fn lasting(&self) -> Option<(usize, Vec<Vec<bool>>)> {
        let (step, states) = (self.pattern(), self.0.len());
        let mut power = step.clone();
        // Wielandt's bound, for a pattern that does settle.
        for passes in 1..=states * states {
            let entry = |row: &[bool], column: usize| {
                column >= states && row[column] || (0..states).any(|at| row[at] && step[at][column])
            };
            let next: Vec<Vec<_>> =
                power.iter().map(|row| (0..row.len()).map(|at| entry(row, at)).collect()).collect();
            if next == power {
                return Some((passes, power));
            }
            power = next;
        }
        None
    }

    /// Whether each entry is there in some power.
    fn reach(&self) -> Vec<Vec<bool>> {
        let mut reach = self.pattern();
        for via in 0..reach.len() {
            let onward = reach[via].clone();
            for row in reach.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&onward).for_each(|(entry, &is_reached)| *entry |= is_reached);
            }
        }
        reach
    }

    /// The entries that differ from power to power. The others are 1 on the diagonal, or not there.
    fn changing(&self) -> Vec<(usize, usize)> {
        let reach = self.reach();
        let stays_one = |at: usize| {
            let is_in_cycle = (0..reach.len()).any(|it| it != at && reach[at][it] && reach[it][at]);
            self.0[at][at] == Some(Wide::ONE) && !is_in_cycle
        };
        let all = (0..reach.len()).flat_map(|row| (0..reach[row].len()).map(move |it| (row, it)));
        all.filter(|&(row, it)| reach[row][it] && !(row == it && stays_one(row))).collect()
    }

    /// The products in one squaring of a power.
    pub fn products(&self) -> usize {
        let reach = self.reach();
        let paths = |(row, column): (usize, usize)| {
            (0..reach.len()).filter(|&via| reach[row][via] && reach[via][column]).count()
        };
        self.changing().into_iter().map(paths).sum()
    }

    /// This map `count` times over, in a loop over the bits of `count`. A `count` that is not known
    /// is at least the power that [lasts](Self::lasting).
    pub fn power(&self, p: Precision, count: Value) -> Self {
        if let Some(count) = count.as_int().filter(|_| self.is_known()) {
            return self.known_power(p, count as u64);
        }
        let (b, changing) = (p.b, self.changing());
        let parts = 1 + usize::from(p.is_paired);
        let flatten = |b: Builder, matrix: &Self| -> Vec<Value> {
            let entries = changing.iter().map(|&(row, it)| matrix.0[row][it].unwrap_or(Wide::ZERO));
            entries
                .flat_map(|it| [it.high, it.low].into_iter().take(parts))
                .map(|it| it.value(b))
                .collect()
        };
        let rebuild = |values: &[Value]| {
            let mut matrix = self.clone();
            for (&(row, column), parts) in changing.iter().zip(values.chunks(parts)) {
                let low = parts.get(1).map_or(Term::Known(0.0), |&low| Term::Computed(low));
                matrix.0[row][column] = Some(Wide { high: Term::Computed(parts[0]), low });
            }
            matrix
        };

        let zeros = b.apply(Kind::LeadingZeros, &[b.cast(count, Sign::Unsigned, Scalar::I64)]);
        let zeros = b.cast(zeros, Sign::Unsigned, Scalar::Index);
        // The bits below the highest, moved to the top.
        let bits = b.apply(Kind::Shl, &[b.apply(Kind::Shl, &[count, zeros]), b.index(1)]);
        let mut power =
            rebuild(&b.repeat(b.sub(b.index(63), zeros), &flatten(b, self), |b, done, power| {
                let power = rebuild(power);
                let square = power.after(p.at(b), &power);
                let is_set = b.cmpi(IntCmp::Slt, b.apply(Kind::Shl, &[bits, done]), b.index(0));
                b.if_else(
                    is_set,
                    |b| flatten(b, &square.after(p.at(b), self)),
                    |b| flatten(b, &square),
                )
            }));
        let (_, lasts) = self.lasting().expect("a map whose entries last");
        let entries = power.0.iter_mut().flatten().zip(lasts.into_iter().flatten());
        entries.filter(|(_, lasts)| !lasts).for_each(|(entry, _)| *entry = None);
        power
    }
}
