//! All that follows from the axes of a contraction alone: its plan, and whether that goes through a temporary
//! sum. A thread keeps its latest routes, as finding one takes longer than a small product.

use super::absent::Witnesses;
use super::library;
use super::nest::{Axis, LHS, MAX_AXES, Nest, RHS, SUM};
use super::plan::{Method, PARALLEL, Plan};

pub(super) struct Route {
    axes: [Axis; MAX_AXES],
    count: usize,
    lanes: usize,
    /// The lowest and the highest offset in each array.
    pub reach: [[isize; 2]; 3],
    pub plan: Plan,
    pub detour: Option<Detour>,
    pub witnesses: Witnesses,
}

/// A temporary array, which the plan has in the place of the sum.
pub(super) struct Detour {
    pub length: usize,
    /// The plan that adds it to the sum.
    pub onward: Plan,
}

#[derive(Default)]
pub(super) struct Routes {
    hashes: Vec<usize>,
    routes: Vec<Route>,
    oldest: usize,
}

impl Routes {
    const ROOM: usize = 64;

    /// The route for axes of which none is empty, on vectors of `lanes`.
    pub fn get(&mut self, axes: &[Axis], lanes: usize) -> &Route {
        let hash = axes.iter().fold(lanes, |hash, Axis { extent, strides: [lhs, rhs, sum] }| {
            let strides = (lhs ^ rhs.rotate_left(11) ^ sum.rotate_left(22)).cast_unsigned();
            (hash ^ strides).wrapping_mul(0x9e37_79b1).wrapping_add(*extent)
        });
        let is_it = |route: &Route| route.lanes == lanes && route.axes[..route.count] == *axes;
        let mut known = self.hashes.iter().zip(&self.routes);
        let at = known.position(|(&other, route)| other == hash && is_it(route));
        let at = at.unwrap_or_else(|| self.insert(hash, axes, lanes));
        &self.routes[at]
    }

    #[cold]
    #[inline(never)]
    fn insert(&mut self, hash: usize, axes: &[Axis], lanes: usize) -> usize {
        let (at, route) = (self.oldest, Route::new(axes, lanes));
        self.oldest = (at + 1) % Self::ROOM;
        if at < self.routes.len() {
            (self.hashes[at], self.routes[at]) = (hash, route);
        } else {
            self.hashes.reserve_exact(Self::ROOM - at);
            self.routes.reserve_exact(Self::ROOM - at);
            self.hashes.push(hash);
            self.routes.push(route);
        }
        at
    }
}

impl Route {
    fn new(axes: &[Axis], lanes: usize) -> Self {
        let nest: Nest = axes.iter().copied().collect();
        let reach = [LHS, RHS, SUM].map(|array| nest.reach(array));
        let is_sane = |offset: &isize| offset.unsigned_abs() < isize::MAX as usize / 4;
        assert!(reach.as_flattened().iter().all(is_sane), "a contraction reaches out of bounds");
        let library = cfg!(unoptimized).then(|| library::plan(&nest)).flatten();
        let direct = library.unwrap_or_else(|| Plan::best(&nest, lanes));
        let detour = || in_parts(&direct, lanes).or_else(|| interleaved(&nest, &direct, lanes));
        let detour = library.is_none().then(detour).flatten();
        Self {
            axes: std::array::from_fn(|at| axes.get(at).copied().unwrap_or_default()),
            count: axes.len(),
            lanes,
            reach,
            plan: detour.as_ref().map_or(direct, |it| it.0),
            detour: detour.map(|it| it.1),
            witnesses: Witnesses::of(&nest, lanes),
        }
    }
}

/// Cuts a long depth into parts, each with a dense sum of its own, where the sum is too small for threads to
/// share. The gradient of a weight is like that.
fn in_parts(plan: &Plan, lanes: usize) -> Option<(Plan, Detour)> {
    const MOST: usize = 16;
    const SHORTEST: usize = 1024;
    const LARGEST_SUM: usize = 1 << 15;
    let size = plan.rows.size().saturating_mul(plan.columns.size());
    let parts = MOST.min(plan.depth.size() / SHORTEST).min((2.0 * plan.cycles / PARALLEL) as usize);
    let is_small = size <= LARGEST_SUM && plan.outer.is_empty() && plan.is_apart;
    if parts < 2 || !is_small || !matches!(plan.method, Method::Tiles { .. }) {
        return None;
    }
    let parts = 1 << parts.ilog2();
    let each = Nest::of(Axis { extent: parts, strides: [0, size as isize, 0] });
    let onward = Plan::copy(each, plan.rows, plan.columns, lanes);
    let (mut plan, mut dense) = (Plan { parts, ..*plan }, 1);
    for side in [&mut plan.columns, &mut plan.rows] {
        let densely = |&Axis { extent, strides: [lhs, rhs, _] }: &Axis| {
            let axis = Axis { extent, strides: [lhs, rhs, dense] };
            dense *= extent as isize;
            axis
        };
        *side = side.reversed().iter().map(densely).collect::<Nest>().reversed();
    }
    plan.tile(lanes);
    Some((plan, Detour { length: parts * size, onward }))
}

/// Where windows of the sum overlap, as in the gradient of a convolution's image, moves the last axis along
/// which they do not, the channel, innermost. Tiles can then add whole vectors.
fn interleaved(nest: &Nest, direct: &Plan, lanes: usize) -> Option<(Plan, Detour)> {
    let written: Nest = nest.iter().copied().filter(|axis| axis.strides[SUM] != 0).collect();
    let (written, separating) = (written.sorted(SUM), written.separating(SUM));
    let (apart, overlapping) = written.split_at(separating);
    let (channel, images) = apart.split_last()?;
    if overlapping.is_empty() || written.iter().any(|axis| axis.strides[SUM] < 0) {
        return None;
    }
    let (step, channels) = (channel.strides[SUM], channel.extent as isize);
    let moved = |&Axis { extent, strides: [lhs, rhs, sum] }: &Axis| {
        let sum = if sum == step {
            1
        } else if sum < step {
            sum * channels
        } else {
            sum
        };
        Axis { extent, strides: [lhs, rhs, sum] }
    };
    let nest: Nest = nest.iter().map(moved).collect();
    let plane = overlapping.iter().copied().collect::<Nest>().reach(SUM)[1] as usize + 1;
    let alike = |axis: &Axis| Axis { strides: [0, axis.strides[SUM], axis.strides[SUM]], ..*axis };
    let (images, plane) = (images.iter().map(alike).collect(), Axis::new(plane, [0, 0, 1]));
    let onward = Plan::copy(images, Nest::of(plane), Nest::of(*channel), lanes);
    let (plan, length) = (Plan::best(&nest, lanes), nest.reach(SUM)[1] as usize + 1);
    let cost = plan.cost() + onward.cycles + 2.0 * length.div_ceil(lanes) as f64 + 300.0;
    (cost < direct.cost()).then_some((plan, Detour { length, onward }))
}
