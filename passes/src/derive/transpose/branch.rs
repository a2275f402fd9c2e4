//! The transpose of a branch.
//!
//! ```text
//! input:         dy = if c { f'(dx) } else { g'(dx) }
//! return sweep:  cx += if c { replay f; f'ᵀ(cy) } else { replay g; g'ᵀ(cy) }
//! ```

use super::{Transposer, is_array};
use dxir_dialects::{Builder, Op, Value};

impl Transposer<'_> {
    pub(super) fn branch(&mut self, b: Builder, op: Op) {
        let seeds: Vec<_> = op.results().into_iter().map(|result| self.remove(result)).collect();
        let free = self.free_tangents(op);
        // An array's cotangent passes through the arms, which add to it in place. One that the arms
        // only read needs somewhere to add to; one that they consume gets its successor's.
        let is_consumed = |array: Value| {
            array.uses().iter().any(|at| op.contains(at.op) && !at.op.only_reads(at.operand))
        };
        let before: Vec<_> = (free.iter())
            .map(|&tangent| match self.cotangents.remove(&tangent) {
                None if is_array(tangent) && !is_consumed(tangent) => Some(self.absent(b, tangent)),
                sum => sum,
            })
            .collect();

        let mut arms = Vec::new();
        for arm in op.blocks() {
            let inner = b.detached();
            for (&tangent, &sum) in
                free.iter().zip(&before).filter(|(tangent, _)| is_array(**tangent))
            {
                self.cotangents.extend(sum.map(|sum| (tangent, sum)));
            }
            self.sweeper.replay(inner, arm);
            for (yielded, seed) in arm.yields().into_iter().zip(&seeds) {
                seed.inspect(|&seed| self.contribute(inner, yielded, seed));
            }
            self.block(inner, arm);
            arms.push(inner.yield_(
                &free.iter().map(|&tangent| self.take(inner, tangent)).collect::<Vec<_>>(),
            ));
        }
        if arms.len() == 1 {
            let other = b.detached();
            let unchanged = free.iter().zip(&before).map(|(&tangent, sum)| {
                sum.filter(|_| is_array(tangent)).unwrap_or_else(|| self.absent(other, tangent))
            });
            arms.push(other.yield_(&unchanged.collect::<Vec<_>>()));
        }

        let shares = b.branch(self.primal(op.operand(0)), &arms).0.results();
        for ((tangent, sum), share) in free.into_iter().zip(before).zip(shares) {
            self.cotangents.extend(sum.filter(|_| !is_array(tangent)).map(|sum| (tangent, sum)));
            self.contribute(b, tangent, share);
        }
    }
}
