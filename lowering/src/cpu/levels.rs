//! Compiles array code once for each CPU level.
//!
//! `@f` becomes `@f.baseline`, `@f.avx2` and `@f.avx512`, and a dispatcher that the frame steers.
//! Scalar code gains nothing from that, and stays one function for the baseline.

use dxir_dialects::{Builder, Func, Kind, Mapping, Op, Result};
use dxir_runtime::Level;

/// The attribute that names a function's level.
const LEVEL: &str = "dxir.level";

/// The attribute of a dispatcher, which names the function for each level.
pub(super) const VERSIONS: &str = "dxir.versions";

/// The level that `func` is for.
pub(super) fn level(func: Func) -> Level {
    func.0.attr(LEVEL).and_then(|name| Level::named(&name.string()?)).unwrap_or(Level::Baseline)
}

/// The width of a vector register.
pub(super) fn register_bits(level: Level) -> usize {
    128 << level as usize
}

/// LLVM's attributes for a function of this level. The features are those that [`Level`] detects.
fn llvm_attributes(level: Level) -> &'static [[&'static str; 2]] {
    match level {
        Level::Baseline => &[],
        Level::Avx2 => &[["target-features", "+avx2,+fma"]],
        Level::Avx512 => &[
            ["target-features", "+avx2,+fma,+avx512f,+avx512dq,+avx512bw,+avx512vl"],
            ["prefer-vector-width", "512"],
        ],
    }
}

pub(super) fn multiversion(module: Op) -> Result {
    for func in Func::all(module)
        .into_iter()
        .filter(|func| func.0.holds(Kind::Generic) && func.0.attr(LEVEL).is_none())
    {
        let b = Builder::before(func.0);
        let versions = Level::ALL.map(|level| {
            let (version, name) = (
                b.copy(func.0, &mut Mapping::default()),
                format!("{}.{}", func.name(), level.name()),
            );
            let pair = |pair: &[&str; 2]| b.array_attr(&pair.map(|word| b.string_attr(word)));
            // A version that is inlined would make the dispatcher save its registers.
            let attributes =
                llvm_attributes(level).iter().map(pair).chain([b.string_attr("noinline")]);
            version.set_attr("passthrough", b.array_attr(&attributes.collect::<Vec<_>>()));
            version.set_attr("sym_name", b.string_attr(&name));
            version.set_attr("sym_visibility", b.string_attr("private"));
            version.set_attr(LEVEL, b.string_attr(level.name()));
            b.symbol_attr(&name)
        });
        func.block().terminator().set_operands(&[]);
        func.block().body().into_iter().rev().for_each(Op::erase);
        func.0.set_attr(VERSIONS, b.array_attr(&versions));
    }
    Ok(())
}
