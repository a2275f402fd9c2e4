//! Answers derivative requests.
//!
//! Forward mode is [`linearize`]. Reverse mode linearizes too, then [`split`]s the result into a
//! primal and a linear part, and [`transpose`]s the linear one, after Radul et al., "You Only
//! Linearize Once" (POPL 2023). Both leave linear ops, which [`lower_tangents`] makes arithmetic.

mod activity;
mod algebra;
mod batch;
mod contraction;
mod extremum;
mod linearize;
mod masks;
mod routine;
mod rules;
mod split;
mod sweep;
mod transpose;
mod whole;

pub(crate) use masks::lower_tangents;

use crate::{coarsen, inline, loops};
use dxir_dialects::{Builder, Func, Kind, Mapping, Op, Request, Result, Value};
use linearize::Linearizer;

/// Replaces each request of this kind in `func` by the code that it asks for.
pub(crate) fn answer(func: Func, kind: Kind) -> Result {
    // A function that is differentiated in its turn is optimised first.
    let is_inner = !func.is_public() && func.0.holds(kind);
    answer_all(func, &[kind], &[func])?;
    if is_inner { loops::fuse(func) } else { Ok(()) }
}

fn answer_all(func: Func, kinds: &[Kind], callers: &[Func]) -> Result {
    let requests: Vec<_> =
        func.0.walk().into_iter().filter(|op| kinds.contains(&op.kind())).collect();
    for &op in &requests {
        let callee = Func::called_by(op).ok_or_else(|| op.error("the callee has no body"))?;
        if callers.contains(&callee) {
            return Err(op.error(format!("`{}` asks for a derivative of itself", callee.name())));
        }
        inline::inline_calls(callee)?;
        let primal =
            Scratch(Func(Builder::before(callee.0).copy(callee.0, &mut Mapping::default())));
        primal.0.0.set_attr("sym_name", Builder::before(op).string_attr(""));
        prepare(primal.0, &[callers, &[callee]].concat())?;

        if op.kind() != Kind::Vmap {
            extremum::expose(primal.0);
        }
        if op.attr(coarsen::COARSE).is_some() {
            whole::carry_slopes(primal.0, &Request(op).wrt())?;
        }
        op.replace_with(&match op.kind() {
            Kind::Jvp => forward(Request(op), primal.0)?,
            Kind::Vjp => reverse(Request(op), primal.0)?,
            _ => batch::expand(Request(op), primal.0),
        });
    }
    if requests.is_empty() { Ok(()) } else { lower_tangents(func) }
}

/// A function that is in the module only while a request is being answered.
struct Scratch(Func);

impl Drop for Scratch {
    fn drop(&mut self) {
        self.0.0.erase();
    }
}

/// Makes a copy of a callee fit to differentiate: it is left with no requests.
fn prepare(func: Func, callers: &[Func]) -> Result {
    if func.0.walk().iter().any(|op| op.kind().is_request()) {
        answer_all(func, &[Kind::Jvp, Kind::Vjp, Kind::Vmap], callers)?;

        loops::fuse(func)?;
    }
    lower_tangents(func)?;
    func.0.find(Kind::TensorCast).into_iter().for_each(copy_instead);
    Ok(())
}

/// Upstream gives an array of constant length a type that says so, and casts it back. A copy has
/// the same value, and a derivative.
fn copy_instead(cast: Op) {
    let (b, source) = (Builder::before(cast), cast.operand(0));
    let copy = b.generate(cast.value().ty(), b.length(source), |b, at| b.extract(source, at));
    cast.replace_with(&[copy]);
}

fn forward(request: Request, primal: Func) -> Result<Vec<Value>> {
    let b = Builder::before(request.0);
    let seeds: Vec<_> = request.seeds().into_iter().map(|seed| b.seed(seed)).collect();
    let (results, tangents) =
        Linearizer::new(primal, &request.wrt()).run(b, &request.args(), &seeds)?;
    Ok(results
        .into_iter()
        .chain(tangents.into_iter().map(|tangent| b.materialize(tangent)))
        .collect())
}

fn reverse(request: Request, primal: Func) -> Result<Vec<Value>> {
    let (b, wrt) = (Builder::before(request.0), request.wrt());

    // The linearized function takes the arguments and then their tangents.
    let linear = Scratch(Builder::before(primal.0).func("", false, b.detached().return_(&[])));
    let body = linear.0.block();
    let args: Vec<_> =
        primal.block().args().iter().map(|arg| body.add_arg(arg.ty(), arg.loc())).collect();
    let inputs: Vec<_> =
        wrt.iter().map(|&at| body.add_arg(args[at].ty().tangent(), args[at].loc())).collect();
    let mut linearizer = Linearizer::new(primal, &wrt);
    let (results, outputs) = linearizer.run(Builder::before(body.terminator()), &args, &inputs)?;

    let plan = split::Plan::new(body, linearizer.lengths);
    let mut sweeper = sweep::Sweeper::new(&plan, Mapping::of(&args, &request.args()));
    sweeper.sweep_function(b, body);
    let results = sweeper.primals.get_all(&results);

    let seeds: Vec<_> = request.seeds().into_iter().map(|seed| b.seed(seed)).collect();
    let gradients = transpose::transpose(b, sweeper, body, &outputs, &seeds, &inputs);
    Ok(results
        .into_iter()
        .chain(gradients.into_iter().map(|gradient| b.materialize(gradient)))
        .collect())
}
