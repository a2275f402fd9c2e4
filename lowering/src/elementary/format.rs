//! All that differs between `f32` and `f64`.
//!
//! The polynomials are minimax fits, lowest coefficient first, by Remez exchange. Each coefficient
//! was rounded to the format before the higher ones were fitted again. Each error is that of the
//! whole function, relative, with these coefficients and exact arithmetic.

use dxir_dialects::Scalar;

/// The layout and the constants of one precision.
pub struct Format {
    pub float: Scalar,
    /// The integer of the same width.
    pub integer: Scalar,
    /// The number of stored bits of the mantissa.
    pub mantissa: i64,
    /// The exponent field of 1.
    pub bias: i64,
    /// An x whose eˣ rounds to 0.
    pub exp_underflow: f64,
    /// An x whose eˣ overflows, with x / ln 2 still nearest to `bias + 1`.
    pub exp_overflow: f64,
    /// ln 2 as two positive pieces. The first times any exponent is exact.
    pub ln_2: [f64; 2],
    /// π/2 for a fused multiply-add.
    fused: Period,
    /// π/2 in pieces that, but for the last, are short enough to multiply exactly.
    unfused: Period,
    /// P in eʳ − 1 ≈ r + r²·P(r).
    pub exp: &'static [f64],
    /// P in 2 atanh s ≈ 2s + s³·P(s²).
    pub ln: &'static [f64],
    /// P in sin r ≈ r + r³·P(r²).
    pub sin: &'static [f64],
    /// P in cos r ≈ 1 − r²/2 + r⁴·P(r²).
    pub cos: &'static [f64],
}

/// A period as a sum of floats.
pub struct Period {
    pub pieces: &'static [f64],
    /// The largest argument that they reduce accurately.
    pub reach: f64,
}

impl Format {
    pub fn of(scalar: Scalar) -> Option<&'static Self> {
        [&SINGLE, &DOUBLE].into_iter().find(|format| format.float == scalar)
    }

    pub fn sign_position(&self) -> i64 {
        i64::from(self.float.bits()) - 1
    }

    pub fn half_pi(&self, fma: bool) -> &Period {
        if fma { &self.fused } else { &self.unfused }
    }
}

/// 2^`exponent`, which must be a normal `f64`.
pub fn power(exponent: i64) -> f64 {
    f64::from_bits(((DOUBLE.bias + exponent) << DOUBLE.mantissa) as u64)
}

static SINGLE: Format = Format {
    float: Scalar::F32,
    integer: Scalar::I32,
    mantissa: 23,
    bias: 127,
    exp_underflow: -105.0,
    exp_overflow: 89.0,
    ln_2: [0.69314575, 1.4286068e-6],
    fused: Period {
        pieces: &[std::f32::consts::FRAC_PI_2 as f64, -4.371139e-8, -1.7151245e-15],
        reach: 65536.0,
    },
    unfused: Period {
        pieces: &[1.5703125, 0.0004837513, 7.5495336e-8, 2.563344e-12],
        reach: 8192.0,
    },
    // |r| ≤ 0.3466, error 2^-26.1.
    exp: &[0.49999997, 0.16666546, 0.041667443, 0.008366257, 0.0013869816],
    // |s| ≤ 0.1716, error 2^-30.2.
    ln: &[0.66666776, 0.39977583, 0.2987083],
    // |r| ≤ 0.79, error 2^-27.8.
    sin: &[-0.16666654, 0.008332106, -0.00019507883],
    // |r| ≤ 0.79, error 2^-32.9.
    cos: &[0.041666646, -0.0013887304, 2.4431201e-5],
};

static DOUBLE: Format = Format {
    float: Scalar::F64,
    integer: Scalar::I64,
    mantissa: 52,
    bias: 1023,
    exp_underflow: -746.0,
    exp_overflow: 710.0,
    ln_2: [0.6931471805598903, 5.497923018708371e-14],
    fused: Period {
        pieces: &[std::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
        reach: 1e9,
    },
    unfused: Period {
        pieces: &[
            1.5707963276654482,
            -8.705516307827565e-10,
            6.12323399409214e-17,
            1.6446256936324258e-26,
        ],
        reach: 1e7,
    },
    // |r| ≤ 0.3466, error 2^-55.6.
    exp: &[
        0.5000000000000006,
        0.1666666666666665,
        0.041666666666576306,
        0.008333333333360416,
        0.0013888888931374258,
        0.0001984126976948495,
        2.480150563255844e-5,
        2.755737023492787e-6,
        2.7625878601338355e-7,
        2.506378384672827e-8,
    ],
    // |s| ≤ 0.1716, error 2^-59.5.
    ln: &[
        0.6666666666666734,
        0.39999999999416685,
        0.2857142874202622,
        0.22222198603709667,
        0.18183563018597843,
        0.15314077870501533,
        0.14795730819034889,
    ],
    // |r| ≤ 0.7855, error 2^-57.9.
    sin: &[
        -0.1666666666666663,
        0.00833333333332184,
        -0.00019841269829358547,
        2.7557313538526524e-6,
        -2.5050734391888133e-8,
        1.589543347427299e-10,
    ],
    // |r| ≤ 0.7855, error 2^-63.9.
    cos: &[
        0.041666666666666595,
        -0.0013888888888873338,
        2.480158728899747e-5,
        -2.755731421529319e-7,
        2.087570511383618e-9,
        -1.1358732700337875e-11,
    ],
};
