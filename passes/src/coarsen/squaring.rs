//! The closed form of a loop whose count or coefficients only the running program knows.
//!
//! ```text
//! input:   s = for _ in 0..n with s = p { A·s + B·u }
//! output:  H = the map of n/2 passes, unless n is too small for that to pay
//!          s = H(H(p)), unless a guard fails
//!          and the loop for the passes that are left: none, one or all
//! ```
//!
//! Half the power is applied twice because aⁿ may overflow or underflow where aⁿ·p does not.

use super::affine::Domain;
use super::guards::{
    MAX_CANCELLATION, NEAR_ONE, all, factor_limit, growth, is_within, most_growth,
};
use super::matrix::Matrix;
use super::system::System;
use super::wide::{Precision, Term, Wide};
use dxir_dialects::analysis::recompute;
use dxir_dialects::{Builder, FloatCmp, IntCmp, Kind, Mapping, Op, Scalar, Sign, Value};

/// The most products in one squaring that is done at run time.
const MAX_PRODUCTS: usize = 128;

/// The fewest passes for which squaring is quicker than the loop.
pub(super) fn least_count(
    system: &System,
    step: &Matrix,
    is_count_known: bool,
) -> Result<usize, String> {
    let is_constant = step.is_known() && is_count_known;
    if step.products() > MAX_PRODUCTS && !is_constant {
        return Err(format!("a squaring would take more than {MAX_PRODUCTS} products"));
    }
    // A zero in the place of an entry that is not there would bring back a value that was dropped.
    let lasting = if is_constant { Some(1) } else { step.lasting().map(|it| it.0) };
    let lasting = lasting.ok_or("its values take turns")?;
    // In instructions, roughly.
    let product = if system.scalar() == Scalar::F64 { 8 } else { 3 };
    let squaring = if is_constant { 0 } else { product * step.products() };
    let entry = if system.domain == Domain::Sums { 12 } else { 80 };
    let rest = 16 + entry * step.entries().count();
    let pays = |bits: &u32| *bits as usize * squaring + rest <= system.cost().max(1) << bits;
    let least = (2 * lasting).max(1 << (2..32).find(pays).unwrap_or(32));
    match system.looped.count().as_int() {
        Some(count) if (count as usize) < least => Err(format!("it pays from {least} passes on")),
        _ => Ok(least),
    }
}

/// The state after the loop, by squaring where that pays and is safe.
pub(super) fn build(p: Precision, system: &System, rows: &[usize], least: usize) -> Vec<Value> {
    let (b, looped) = (p.b, system.looped);
    let (count, inits) = (looped.count(), system.pick(looped.inits()));
    let power = |b: Builder, count: Value| {
        let half = || {
            count.as_int().map_or_else(|| b.div(count, b.index(2)), |it| b.index(it as usize / 2))
        };
        system
            .matrix(p.at(b))
            .power(p.at(b), if system.domain == Domain::Sums { half() } else { count })
    };
    let is_long = |b: Builder| b.cmpi(IntCmp::Uge, count, b.index(least));

    // One power serves all passes of the loops around it that change neither the count nor a factor.
    let around = || looped.0.ancestors().skip(1).filter(|op| op.kind().is_loop());
    let inputs = [system.factors(), vec![count]].concat();
    let is_fixed_in = |outer: &Op| inputs.iter().all(|it| !it.is_inside(*outer));
    let shared = around().take_while(is_fixed_in).last().map(|outer| {
        let b = Builder::before(outer).with_loc(b.loc());
        power(
            b,
            if count.constant().is_some() {
                count
            } else {
                b.select(is_long(b), count, b.index(2))
            },
        )
    });

    let shortcut = |b: Builder| -> Vec<Value> {
        let (p, columns) = (p.at(b), system.columns(b));
        let wide: Vec<_> = columns.iter().map(|&it| p.widen(it).high.value(b)).collect();
        let map = shared.unwrap_or_else(|| power(b, count));
        let (state, is_sound, left) = if system.domain == Domain::Sums {
            let (state, is_sound) = twice(p, &map, &wide, rows);
            (state, is_sound, b.and(count, b.index(1)))
        } else {
            let (state, is_sound) = raise(p, &map, &wide);
            (state, is_sound, b.index(0))
        };
        let state: Vec<_> =
            state.iter().map(|&it| b.cast(it, Sign::Signed, system.scalar())).collect();
        let mut guards = vec![is_sound];
        guards.extend(state.iter().map(|&value| is_within(b, value, 0.0, f64::INFINITY)));
        let limit = factor_limit(system);
        for factor in system.factors().into_iter().filter(|it| it.ty().holds_floats()) {
            let factor = p.widen(factor).high.value(b);
            let is_zero = b.cmpf(FloatCmp::Oeq, factor, b.zero(factor.ty()));
            guards.push(b.or(is_zero, is_within(b, factor, 1.0 / limit, limit)));
        }
        let is_sound = all(b, guards);
        let pairs = state.into_iter().chain([left]).zip(inits.iter().copied().chain([count]));
        pairs.map(|(closed, start)| b.select(is_sound, closed, start)).collect()
    };
    let (args, yields) = (system.args(), system.pick(looped.yields()));
    // From a state, and the passes that are left after it.
    let finish = |b: Builder, start: &[Value]| {
        b.repeat(start[args.len()], &start[..args.len()], |b, _, state| {
            args.iter()
                .zip(state)
                .for_each(|(old, new)| _ = old.loc().name().map(|it| new.set_name(&it)));
            recompute(b, looped.0, &yields, Mapping::of(&args, state))
        })
    };

    // A loop in a branch is replayed for its return sweep, as all is in another loop. There, a short
    // loop of its own keeps one count for all lanes.
    let all_passes = [&inits[..], &[count]].concat();
    if around().next().is_some() {
        return b.if_else(is_long(b), |b| finish(b, &shortcut(b)), |b| finish(b, &all_passes));
    }
    finish(b, &b.if_else(is_long(b), shortcut, |_| all_passes))
}

/// The state after `map` twice, and whether the states at `rows` are free of magnified cancellation.
fn twice(p: Precision, map: &Matrix, columns: &[Value], rows: &[usize]) -> (Vec<Value>, Value) {
    let (b, states) = (p.b, map.0.len());
    let apply = |multiply: &dyn Fn(usize, usize, Wide, Value) -> [Option<Value>; 2],
                 columns: &[Value]| {
        let row = |row: usize| {
            let entries = map.entries().filter(|entry| entry.0 == row);
            let terms = entries.map(|(_, at, entry)| multiply(row, at, entry, columns[at]));
            let (small, own): (Vec<_>, Vec<_>) = terms.map(|[small, own]| (small, own)).unzip();
            small.into_iter().chain(own).flatten().reduce(|sum, term| b.add(sum, term))
        };
        let state = (0..states).map(|at| row(at).expect("a state is made of something"));
        state.chain(columns[states..].iter().copied()).collect::<Vec<_>>()
    };
    let signed = |row: usize, at: usize, entry: Wide, column: Value| {
        let high = entry.high.value(b);
        if entry == Wide::ONE {
            return [None, Some(column)];
        } else if row != at || !p.is_paired {
            return [Some(b.mul(high, column)), None];
        }
        let number = |number: f64| b.float(high.ty(), number);
        let is_near = b.and(
            b.cmpf(FloatCmp::Oge, high, number(*NEAR_ONE.start())),
            b.cmpf(FloatCmp::Ole, high, number(*NEAR_ONE.end())),
        );
        let whole = b.select(is_near, number(1.0), number(0.0));
        let increment = b.add(b.sub(high, whole), entry.low.value(b));
        [Some(b.mul(increment, column)), Some(b.select(is_near, column, number(0.0)))]
    };
    let size = |value: Value| b.apply(Kind::Abs, &[value]);
    let unsigned =
        |_, _, entry: Wide, column| [Some(b.mul(size(entry.high.value(b)), size(column))), None];

    let mut state = apply(&signed, &apply(&signed, columns));
    state.truncate(states);
    let bounds = apply(&unsigned, &apply(&unsigned, columns));
    let at_most = |value: Value, most: Value| b.cmpf(FloatCmp::Ole, value, most);
    let number = |number: f64| Term::Known(number).value(b);
    let holds =
        |&row: &usize| at_most(bounds[row], b.mul(size(state[row]), number(MAX_CANCELLATION)));
    let is_calm = at_most(growth(p, map).value(b), number(most_growth(map)));
    let is_sound = b.or(is_calm, all(b, rows.iter().map(holds).collect()));
    (state, is_sound)
}

/// The products of the columns to the powers in `map`, and whether every part of them is in range.
fn raise(p: Precision, map: &Matrix, columns: &[Value]) -> (Vec<Value>, Value) {
    let b = p.b;
    let zero = b.zero(columns[0].ty());
    let mut guards: Vec<_> = columns.iter().map(|&it| b.cmpf(FloatCmp::Ogt, it, zero)).collect();
    let mut in_range = |value: Value| {
        guards.push(is_within(b, value, f64::MIN_POSITIVE, f64::INFINITY));
        value
    };
    let mut row = |entries: &Vec<Option<Wide>>| {
        let (mut product, mut missed) = (Term::Known(1.0), Term::Known(0.0));
        for (entry, &column) in
            entries.iter().zip(columns).filter_map(|(it, at)| Some(((*it)?, at)))
        {
            let power = in_range(b.apply(Kind::PowF, &[column, entry.high.value(b)]));
            product = Term::Computed(in_range(p.mul(product, Term::Computed(power)).value(b)));
            if entry.low != Term::Known(0.0) {
                missed =
                    p.add(missed, p.mul(entry.low, Term::Computed(b.apply(Kind::Ln, &[column]))));
            }
        }
        // The low part of an exponent is too small for `powf`: xᵉ ≈ 1 + e·ln x.
        p.mul(product, p.add(Term::Known(1.0), missed)).value(b)
    };
    let state = map.0.iter().map(&mut row).collect();
    (state, all(b, guards))
}
