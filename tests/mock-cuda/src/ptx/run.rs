//! Runs a launch: block after block, and in each, warp after warp from one barrier to the next.

use super::access::Memories;
use super::collective::Kind;
use super::opcode::Type;
use super::{Defined, Initial, Kernel, Lanes, Op, Order, Register, Row, lanes, truth};
use crate::fault::{Code, Fault, Result, require};
use crate::memory::Heap;
use crate::race::Clock;

/// The most branches that a warp may take. A kernel that needs more is taken to hang.
const BRANCHES: u64 = 1 << 28;

#[derive(Clone)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
    pub params: Vec<u8>,
}

impl Launch {
    pub fn threads(&self) -> usize {
        self.block.iter().map(|&extent| extent as usize).product()
    }
}

pub fn run(kernel: &Kernel, launch: &Launch, heap: &mut Heap, clock: &mut Clock) -> Result {
    clock.launch = clock.tick();
    // The order of blocks and warps differs from launch to launch, as on a card.
    let mut random = fastrand::Rng::with_seed(clock.launch);
    let mut memories = Memories::new(kernel, launch, heap, clock);
    let mut warps: Vec<_> =
        (0..launch.threads()).step_by(32).map(|first| Warp::new(kernel, launch, first)).collect();
    let mut blocks: Vec<_> =
        (0..launch.grid.iter().map(|&extent| extent as usize).product()).collect();
    random.shuffle(&mut blocks);
    let mut has_fenced = false;
    for block in blocks {
        let index = coordinates(block, launch.grid);
        let locate = |Fault { code, message }, warp: &Warp| {
            let (name, line, thread) =
                (&kernel.name, kernel.code[warp.at].line, warp.first + warp.lane);
            code.because(format!(
                "{message} (kernel `{name}`, PTX line {line}, block {index:?}, thread {thread})"
            ))
        };
        memories.begin_block();
        warps.iter_mut().for_each(|warp| warp.begin(kernel, index));
        loop {
            memories.clock.barrier = memories.clock.tick();
            random.shuffle(&mut warps);
            let mut barriers = Vec::new();
            for warp in &mut warps {
                let barrier = warp.run(kernel, &mut memories, &mut has_fenced);
                barriers.push(barrier.map_err(|fault| locate(fault, warp))?);
            }
            let Some(first) = barriers.iter().position(Option::is_some) else { break };
            let is_aligned = barriers[first]
                .is_some_and(|at| matches!(kernel.code[at].op, Op::Barrier { is_aligned: true }));
            if is_aligned && warps.iter().any(|warp| warp.alive != warp.all) {
                let fault = Code::LaunchFailed
                    .because("a divergent barrier: it is aligned, and threads have exited");
                return Err(locate(fault, &warps[first]));
            }
            if barriers.iter().any(|barrier| barrier.is_some() && *barrier != barriers[first]) {
                let fault =
                    Code::LaunchFailed.because("a divergent barrier: warps wait at different ones");
                return Err(locate(fault, &warps[first]));
            }
        }
    }
    Ok(())
}

fn coordinates(number: usize, extents: [u32; 3]) -> [u64; 3] {
    let ([x, y, _], number) = (extents.map(u64::from), number as u64);
    [number % x, number / x % y, number / x / y]
}

struct Warp {
    /// The number of its first thread.
    first: usize,
    /// The lanes that are threads, and those that have not exited.
    all: Lanes,
    alive: Lanes,
    rows: Vec<Row>,
    defined: Vec<Lanes>,
    /// Lanes that are at one instruction, and can go on or are waiting for others.
    ready: Vec<(usize, Lanes)>,
    waiting: Vec<(usize, Lanes)>,
    branches: u64,
    /// The instruction and the lane at hand, for a fault's message.
    at: usize,
    lane: usize,
}

/// Takes the lanes at an instruction out of a list.
fn take(groups: &mut Vec<(usize, Lanes)>, at: usize) -> Lanes {
    groups.extract_if(.., |group| group.0 == at).fold(0, |set, group| set | group.1)
}

impl Warp {
    fn new(kernel: &Kernel, launch: &Launch, first: usize) -> Self {
        let row = |initial: &Initial| match *initial {
            Initial::Undefined | Initial::Block(_) => [0; 32],
            Initial::Constant(value) => [value; 32],
            Initial::Thread(axis) => {
                std::array::from_fn(|lane| coordinates(first + lane, launch.block)[axis])
            }
            Initial::Threads(axis) => [launch.block[axis].into(); 32],
            Initial::Blocks(axis) => [launch.grid[axis].into(); 32],
            Initial::Param(at) => {
                [u64::from_le_bytes(std::array::from_fn(|byte| launch.params[at + byte])); 32]
            }
            Initial::Lane => std::array::from_fn(|lane| lane as u64),
        };
        Self {
            first,
            all: Lanes::MAX >> (first + 32).saturating_sub(launch.threads()),
            alive: 0,
            rows: kernel.registers.iter().map(row).collect(),
            defined: vec![0; kernel.registers.len()],
            ready: Vec::new(),
            waiting: Vec::new(),
            branches: 0,
            at: 0,
            lane: 0,
        }
    }

    fn begin(&mut self, kernel: &Kernel, block: [u64; 3]) {
        for (register, initial) in kernel.registers.iter().enumerate() {
            self.defined[register] = if *initial == Initial::Undefined { 0 } else { Lanes::MAX };
            if let Initial::Block(axis) = *initial {
                self.rows[register] = [block[axis]; 32];
            }
        }
        (self.alive, self.branches) = (self.all, 0);
        self.ready.push((0, self.all));
    }

    /// Runs to the next barrier, and says which that is, or to the end.
    fn run(
        &mut self,
        kernel: &Kernel,
        memories: &mut Memories,
        has_fenced: &mut bool,
    ) -> Result<Option<usize>> {
        memories.clock.warp_barrier = 0;
        // The lanes that are furthest behind go first, so that they catch up with the others.
        while let Some(at) = self.ready.iter().map(|group| group.0).min() {
            let mut active = take(&mut self.ready, at);
            let others = self.ready.iter().map(|group| group.0).min().unwrap_or(usize::MAX);
            self.at = at;
            while active != 0 && self.at < others {
                let instruction = &kernel.code[self.at];
                let mut chosen = active;
                if let Some((guard, value)) = instruction.guard {
                    self.need(guard, active, "a branch")?;
                    chosen &=
                        if value { truth(&self.rows[guard]) } else { !truth(&self.rows[guard]) };
                }
                let groups = self.ready.len();
                if chosen != 0 {
                    *has_fenced |= matches!(instruction.op, Op::Fence);
                    active = active & !chosen
                        | self.step(&instruction.op, chosen, memories, *has_fenced)?;
                }
                self.at += 1;
                if self.ready.len() != groups {
                    break;
                }
            }
            self.ready.extend((active != 0).then_some((self.at, active)));
        }
        let Some(&(at, _)) = self.waiting.first() else { return Ok(None) };
        let arrived = take(&mut self.waiting, at);
        (self.at, self.lane) = (at, arrived.trailing_zeros() as usize);
        require!(
            matches!(kernel.code[at].op, Op::Barrier { .. }),
            LaunchFailed,
            "a divergent shuffle: its members do not all reach it"
        );
        require!(
            arrived == self.alive,
            LaunchFailed,
            "a divergent barrier: of a warp, only lanes {arrived:#010x} reach it"
        );
        self.ready.push((at + 1, arrived));
        Ok(Some(at))
    }

    fn need(&mut self, register: Register, active: Lanes, user: &str) -> Result {
        let undefined = active & !self.defined[register];
        self.lane = if undefined == 0 { active } else { undefined }.trailing_zeros() as usize;
        require!(undefined == 0, LaunchFailed, "{user} depends on an uninitialised value");
        Ok(())
    }

    fn set(&mut self, register: Register, lane: usize, value: u64, is_defined: bool) {
        self.rows[register][lane] = value;
        self.defined[register] =
            self.defined[register] & !(1 << lane) | Lanes::from(is_defined) << lane;
    }

    fn get(&self, register: Register, lane: usize) -> (u64, bool) {
        (self.rows[register][lane], self.defined[register] >> lane & 1 == 1)
    }

    /// Runs an instruction in some lanes, and gives those that go on to the next one.
    #[inline(always)]
    fn step(
        &mut self,
        op: &Op,
        active: Lanes,
        memories: &mut Memories,
        has_fenced: bool,
    ) -> Result<Lanes> {
        if let Op::Load { place, .. } | Op::Store { place, .. } | Op::Atomic { place, .. } = op {
            self.need(place.base, active, "an address")?;
            memories.clock.has_acquired |= has_fenced && place.order == Order::Strong;
        }
        match op {
            Op::Map { output, inputs, map, defined } => {
                let (rows, [a, b, c, d]) =
                    (inputs.map(|it| &self.rows[it]), inputs.map(|it| self.defined[it]));
                let (result, defined) = (
                    map(rows),
                    match *defined {
                        _ if a & b & c & d & active == active => active,
                        Defined::All => a & b & c & d,
                        Defined::Either => a | b,
                        Defined::Chosen => c & (truth(rows[2]) & a | !truth(rows[2]) & b),
                        Defined::Absorbing(true) => a & b | a & truth(rows[0]) | b & truth(rows[1]),
                        Defined::Absorbing(false) => {
                            a & b | a & !truth(rows[0]) | b & !truth(rows[1])
                        }
                    },
                );
                self.defined[*output] = self.defined[*output] & !active | defined & active;
                let row = &mut self.rows[*output];
                if active == self.alive {
                    *row = result;
                } else {
                    lanes(active).for_each(|lane| row[lane] = result[lane]);
                }
            }
            Op::Load { place, outputs, is_signed } => {
                let ty = Type {
                    class: if *is_signed { b's' } else { b'u' },
                    bits: 8 * place.width as u32,
                };
                for lane in lanes(active) {
                    self.lane = lane;
                    let (base, thread) = (self.rows[place.base][lane], self.first + lane);
                    memories.load(
                        place,
                        base,
                        outputs.len(),
                        thread,
                        |at, value, is_defined| {
                            self.set(outputs[at], lane, ty.extend(value), is_defined);
                        },
                    )?;
                }
            }
            Op::Store { place, inputs } => {
                for lane in lanes(active) {
                    self.lane = lane;
                    let (base, thread) = (self.rows[place.base][lane], self.first + lane);
                    memories.store(place, base, inputs.len(), thread, |at| {
                        self.get(inputs[at], lane)
                    })?;
                }
            }
            Op::Atomic { place, output, inputs, update } => {
                inputs.iter().try_for_each(|&input| self.need(input, active, "an atomic"))?;
                for lane in lanes(active) {
                    self.lane = lane;
                    let (base, thread, mut old) =
                        (self.rows[place.base][lane], self.first + lane, (0, false));
                    memories.load(place, base, 1, thread, |_, value, is_defined| {
                        old = (value, is_defined)
                    })?;
                    let [b, c] = inputs.map(|input| &self.rows[input]);
                    let new = update([&[old.0; 32], b, c, c])[lane];
                    memories.store(place, base, 1, thread, |_| (new, old.1))?;
                    self.set(*output, lane, old.0, old.1);
                }
            }
            Op::Collective { members, outputs, inputs, kind } => {
                self.need(*members, active, "a shuffle")?;
                let here = active | take(&mut self.waiting, self.at);
                let members = self.rows[*members].map(|members| members as Lanes & self.alive);
                if lanes(here).any(|lane| members[lane] & !here != 0) {
                    self.waiting.push((self.at, here));
                    return Ok(0);
                }
                let (rows, [a, b, c]) =
                    (inputs.map(|it| self.rows[it]), inputs.map(|it| self.defined[it]));
                for lane in lanes(here) {
                    self.lane = lane;
                    require!(
                        members[lane] >> lane & 1 == 1,
                        LaunchFailed,
                        "a lane is no member of its own shuffle"
                    );
                    let share = kind.share(lane, members[lane], rows.each_ref());
                    let is_sound = (b & c) >> lane & 1 == 1;
                    self.set(
                        outputs[0],
                        lane,
                        share.value,
                        is_sound && share.sources & !(a & members[lane]) == 0,
                    );
                    self.set(outputs[1], lane, share.predicate.into(), is_sound);
                }
                if let Kind::Barrier = kind {
                    memories.clock.warp_barrier = memories.clock.tick();
                }
                return Ok(here);
            }
            Op::Branch { index, targets } => {
                self.branches += 1;
                require!(self.branches < BRANCHES, LaunchTimeout, "the kernel does not end");
                self.need(*index, active, "a branch")?;
                if let [target] = targets[..] {
                    self.ready.push((target, active));
                    return Ok(0);
                }
                for lane in lanes(active) {
                    let target = targets.get(self.rows[*index][lane] as u32 as usize);
                    let target = target.ok_or_else(|| {
                        Code::LaunchFailed.because("a branch past the end of its table")
                    })?;
                    self.ready.push((*target, 1 << lane));
                }
                return Ok(0);
            }
            Op::Barrier { .. } => {
                self.waiting.push((self.at, active));
                return Ok(0);
            }
            Op::Fence => {}
            Op::Trap => return Err(Code::LaunchFailed.because("a trap")),
            Op::Exit => {
                self.alive &= !active;
                // A shuffle does not wait for lanes that have exited.
                self.ready.append(&mut self.waiting);
                return Ok(0);
            }
        }
        Ok(active)
    }
}
