//! Compiles array code once for each CPU level.
//!
//! `@f` becomes `@f.baseline`, `@f.avx2` and `@f.avx512`, and a dispatcher that the frame steers.
//! Scalar code gains nothing from that, and stays one function for the baseline.
//!
//! The versions and their unrolled loops are most of a build's time, so [very long](FRUGAL) array code
//! gets fewer.

use dxir_dialects::{Attr, Builder, Callees, Func, Kind, Mapping, Op, Result, Type};
use dxir_runtime::Level;
use indexmap::IndexSet;

/// The attribute that names a function's level.
pub(crate) const LEVEL: &str = "dxir.level";

/// The attribute of a dispatcher, which names the function for each level.
pub(super) const VERSIONS: &str = "dxir.versions";

/// The attribute of a function that is to have a version for the level of this name alone.
pub const ONLY_LEVEL: &str = "dxir.only_level";

/// The attribute of a module with so much array code that it has no version for AVX-512, no unrolled
/// loops, no vectors at the baseline, and only the cheap passes of LLVM.
pub(crate) const FRUGAL: &str = "dxir.frugal";

/// Whether `module` would be [`FRUGAL`] as array code. The largest benchmark has under 5,000 ops.
pub(super) fn is_very_long(module: Op) -> bool {
    module.walk().len() > 12_000
}

fn named_by(func: Func, attribute: &str) -> Option<Level> {
    Level::named(&func.0.attr(attribute)?.string()?)
}

/// The level that `func` is for.
pub(super) fn level(func: Func) -> Level {
    named_by(func, LEVEL).unwrap_or(Level::Baseline)
}

pub(crate) fn only_level(func: Func) -> Option<Level> {
    named_by(func, ONLY_LEVEL)
}

/// Whether `func` is array code for one level.
pub(super) fn is_version(func: Func) -> bool {
    func.0.attr(LEVEL).is_some()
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
            // Only with a frame pointer does LLVM align spills, which else straddle cache lines.
            ["frame-pointer", "all"],
        ],
    }
}

pub(super) fn set_level(func: Func, level: Level) {
    let b = Builder::before(func.0);
    let pair = |pair: &[&str; 2]| b.array_attr(&pair.map(|word| b.string_attr(word)));
    // A version that is inlined would make the dispatcher save its registers.
    let attributes = llvm_attributes(level).iter().map(pair).chain([b.string_attr("noinline")]);
    func.0.set_attr("passthrough", b.array_attr(&attributes.collect::<Vec<_>>()));
    func.0.set_attr(LEVEL, b.string_attr(level.name()));
}

/// Has `part` compiled as `whole` is, and never inlined.
pub(super) fn keep_apart(part: Func, whole: Func) {
    let b = Builder::before(part.0);
    match is_version(whole) {
        true => set_level(part, level(whole)),
        false => part.0.set_attr("passthrough", b.array_attr(&[b.string_attr("noinline")])),
    }
}

/// Whether `func` has vector loops, or else takes a slice and calls in a loop a function of which
/// the C library's is much slower than the inline one.
fn is_array_code(func: Func) -> bool {
    let is_slice = |ty: Type| ty.rank() == Some(1) && ty.length().is_none();
    let is_slow = |op: Op| {
        matches!(op.kind(), Kind::Tanh | Kind::ExpM1)
            && op.ancestors().any(|op| op.kind().is_loop())
    };
    func.0.holds(Kind::Generic)
        || func.signature().0.into_iter().any(is_slice) && func.0.walk().into_iter().any(is_slow)
}

pub(super) fn multiversion(module: Op) -> Result {
    let (callees, is_frugal) = (Callees::of(module), is_very_long(module));
    for func in Func::all(module).into_iter().filter(|func| func.is_public()).collect::<Vec<_>>() {
        let calls = func.0.find(Kind::Call).into_iter();
        let tasks: IndexSet<_> = calls.filter_map(|call| Some(callees.get(call)?.0)).collect();
        let family: Vec<_> = tasks.into_iter().map(Func).chain([func]).collect();
        if !family.iter().copied().any(is_array_code) || is_version(func) {
            continue;
        }
        let mut levels = Vec::from(Level::ALL);
        if is_frugal {
            module.set_attr(FRUGAL, Builder::before(func.0).unit_attr());
            levels.retain(|&level| level != Level::Avx512);
        }
        let levels = only_level(func).map_or(levels, |only| vec![only]);
        for &level in &levels {
            family.iter().for_each(|&member| add_version(member, level));
        }
        func.block().body().into_iter().rev().for_each(Op::erase);
        family.iter().filter(|&&member| member != func).for_each(|task| task.0.erase());
        let b = Builder::before(func.0);
        let symbol = |&level| b.symbol_attr(&versioned(&func.name(), level));
        func.0.set_attr(VERSIONS, b.array_attr(&levels.iter().map(symbol).collect::<Vec<_>>()));
    }
    Ok(())
}

fn versioned(name: &str, level: Level) -> String {
    format!("{name}.{}", level.name())
}

/// Adds a copy of `func` for one level, which calls the tasks of that level.
fn add_version(func: Func, level: Level) {
    let b = Builder::before(func.0);
    let version = b.copy(func.0, &mut Mapping::default());
    version.set_attr("sym_name", b.string_attr(&versioned(&func.name(), level)));
    version.set_attr("sym_visibility", b.string_attr("private"));
    set_level(Func(version), level);
    for call in version.find(Kind::Call) {
        let callee = call.attr("callee").and_then(Attr::string).unwrap_or_default();
        call.set_attr("callee", b.symbol_attr(&versioned(&callee, level)));
    }
}
