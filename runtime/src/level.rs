//! Which instruction set compiled array code uses.

use std::sync::OnceLock;

/// An instruction set that array code is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Level {
    /// x86-64 as first defined, with SSE2.
    Baseline,
    /// AVX2 and FMA.
    Avx2,
    /// Those, and AVX-512 F, DQ, BW and VL.
    Avx512,
}

impl Level {
    /// All levels, from the lowest.
    pub const ALL: [Self; 3] = [Self::Baseline, Self::Avx2, Self::Avx512];

    /// The level's name in `DXIR_CPU`.
    pub fn name(self) -> &'static str {
        ["baseline", "avx2", "avx512"][self as usize]
    }

    /// The level of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }

    /// The best level that this processor has.
    pub fn detected() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") {
                let wide =
                    has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
                return if wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }

    /// The level in use: the processor's best, capped by the variable `DXIR_CPU`. It is chosen once.
    ///
    /// # Panics
    ///
    /// If `DXIR_CPU` names no level.
    #[inline]
    pub fn current() -> Self {
        static CURRENT: OnceLock<Level> = OnceLock::new();
        *CURRENT.get_or_init(|| {
            let Some(cap) = std::env::var_os("DXIR_CPU").filter(|cap| !cap.is_empty()) else {
                return Self::detected();
            };
            match cap.to_str().and_then(Self::named) {
                Some(cap) => cap.min(Self::detected()),
                None => panic!("DXIR_CPU is {cap:?}; use baseline, avx2 or avx512"),
            }
        })
    }
}
