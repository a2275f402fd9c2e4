//! The instructions by which the lanes of a warp exchange values.

use super::opcode::Opcode;
use super::{Lanes, Map, Row, arithmetic, lanes, truth};

pub enum Kind {
    /// `bar.warp.sync`, which alone orders memory too.
    Barrier,
    Up,
    Down,
    Butterfly,
    Index,
    All,
    Any,
    Ballot,
    Match(u32),
    Reduce(Map),
}

/// What a lane gets.
pub struct Share {
    pub value: u64,
    /// For a shuffle, whether its source was in range.
    pub predicate: bool,
    /// The lanes whose first input it depends on.
    pub sources: Lanes,
}

impl Kind {
    /// The instruction, and how many inputs come before its members.
    pub fn decode(opcode: &mut Opcode) -> Option<(Self, usize)> {
        opcode.one_of("sync")?;
        let ty = opcode.ty()?;
        let mode = opcode.one_of("up down bfly idx all any ballot add min max and or xor")?;
        Some(match (opcode.name, mode) {
            ("shfl", "up") => (Self::Up, 3),
            ("shfl", "down") => (Self::Down, 3),
            ("shfl", "bfly") => (Self::Butterfly, 3),
            ("shfl", "idx") => (Self::Index, 3),
            ("vote", "all") => (Self::All, 1),
            ("vote", "any") => (Self::Any, 1),
            ("vote", "ballot") => (Self::Ballot, 1),
            ("match", "any") => (Self::Match(ty.bits), 1),
            ("redux", _) if !ty.is_float() => {
                let step = &mut Opcode::new(mode);
                let (step, _) =
                    arithmetic::integer(ty, step).or_else(|| arithmetic::bits(ty, step))?;
                (Self::Reduce(step), 1)
            }
            _ => return None,
        })
    }

    /// What `lane` gets, where `members` take part.
    pub fn share(&self, lane: usize, members: Lanes, [a, b, c]: [&Row; 3]) -> Share {
        let from_all = |value: u64| Share { value, predicate: true, sources: members };
        let (me, offset) = (lane as i64, b[lane] as i64 & 31);
        let (clamp, segment) = (c[lane] as i64 & 31, c[lane] as i64 >> 8 & 31);
        let (first, last) = (me & segment, me & segment | clamp & !segment);
        let within = |source| (source, source <= last);
        let (source, predicate) = match self {
            Self::Barrier => return from_all(0),
            Self::All => return from_all((truth(a) & members == members).into()),
            Self::Any => return from_all((truth(a) & members != 0).into()),
            Self::Ballot => return from_all((truth(a) & members).into()),
            Self::Match(bits) => {
                let same = lanes(members).filter(|&other| (a[other] ^ a[lane]) << (64 - bits) == 0);
                return from_all(same.map(|other| 1 << other).sum());
            }
            Self::Reduce(step) => {
                let step = |x, y| step([&[x; 32], &[y; 32], a, a])[0];
                return from_all(lanes(members).map(|other| a[other]).reduce(step).unwrap_or(0));
            }
            Self::Up => (me - offset, me - offset >= last),
            Self::Down => within(me + offset),
            Self::Butterfly => within(me ^ offset),
            Self::Index => within(first | offset & !segment),
        };
        let source = if predicate { source as usize } else { lane };
        Share { value: a[source], predicate, sources: 1 << source }
    }
}
