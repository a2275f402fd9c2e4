//! The checks of DXIR's ops that their definitions in `ods/` cannot state.

use crate::ir::ffi;
use crate::{Attr, Contraction, Func, Kind, Loop, Op, Request, Routine, Scalar, Type, Value};

/// Reports what is wrong with `op` as a diagnostic, and says whether it is valid.
#[unsafe(no_mangle)]
extern "C" fn dxirVerify(op: Op) -> bool {
    let checked = match op.kind() {
        Kind::Absent => absent(op),
        Kind::Assert => assert(op),
        Kind::Contract | Kind::ContractInto => contraction(op),
        Kind::Routine | Kind::RoutineInto => routine(op),
        Kind::Tape => tape(op),
        Kind::While => stopping_loop(Loop(op)),
        Kind::Vmap => batch(Request(op)),
        _ => request(Request(op)),
    };
    checked.map_err(|problem| emit(op.loc(), &format!("'{}' op {problem}", op.name()))).is_ok()
}

/// Sends an error to the context's diagnostic handlers.
pub(crate) fn emit(loc: crate::Loc, message: &str) {
    let message = std::ffi::CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    ffi!(mlirEmitError(loc.0, message.as_ptr()));
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn absent(op: Op) -> Result<(), String> {
    let dynamic =
        op.value().ty().primal().is_some_and(|ty| ty.is_tensor() && ty.length().is_none());
    require(dynamic == (op.operand_count() == 1), "takes a length exactly when its type lacks one")
}

fn assert(op: Op) -> Result<(), String> {
    let details = op.operand_count() - 1;
    let holes =
        op.attr("message").and_then(Attr::string).map_or(0, |text| text.matches("{}").count());
    require(details <= 2, "takes at most two details")?;
    require(details == 0 || holes == details, "needs one `{}` in its message for each detail")
}

fn contraction(op: Op) -> Result<(), String> {
    let (axes, windows) = Contraction::names(op);
    require(windows.len() == 3, "needs the axes of three windows")?;
    let most = Contraction::MAX_AXES;
    require(axes.len() <= most, &format!("takes at most {most} axes"))?;
    for names in windows.iter().chain([&axes]) {
        for (at, name) in names.iter().enumerate() {
            require(axes.contains(name), &format!("has no extent for the axis `{name}`"))?;
            require(!names[..at].contains(name), &format!("lists the axis `{name}` twice"))?;
        }
    }
    let sizes = axes.len() + windows.iter().map(|names| 1 + names.len()).sum::<usize>();
    let given = op.attr("operandSegmentSizes").map_or(0, |sizes| sizes.ints()[3]);
    require(given == sizes as i64, &format!("needs {sizes} extents, offsets and strides"))?;

    let parts = Contraction::of(op);
    let [lhs, rhs, sum] = parts.windows().map(|window| window.array.ty());
    let element = |ty: Type| ty.primal().unwrap_or(ty).element();
    require(
        element(lhs) == element(rhs) && element(rhs) == element(sum),
        "needs one type of float",
    )?;
    let is_square = parts.lhs == parts.rhs && parts.present.is_none();
    require(element(lhs).holds_floats() || is_square, "takes one window of marks as both factors")?;
    let is_linear = lhs.is_linear();
    require(
        sum.is_linear() == is_linear && !rhs.is_linear(),
        "is linear only in `lhs` and `sum` together",
    )?;
    let is_mask = |ty: Type| {
        ty.rank() == Some(1)
            && ty.is_buffer() == lhs.is_buffer()
            && ty.element().scalar() == Some(Scalar::I8)
    };
    require(
        parts.present.is_none_or(|present| is_mask(present.ty()) && !is_linear),
        "takes an array of `i8` to say which floats are present",
    )
}

fn routine(op: Op) -> Result<(), String> {
    let routine = Routine::of(op).ok_or("names no routine")?;
    let (matrix, target) = (op.operand(0).ty(), op.operand(1).ty());
    require(
        matrix.element() == target.primal().unwrap_or(target).element(),
        "needs one type of float",
    )?;
    require(!target.is_linear() || routine.transposed().is_some(), "is linear only if it solves")
}

fn tape(op: Op) -> Result<(), String> {
    let mut users = op.value().uses().into_iter().map(|at| at.op.kind());
    require(
        users.all(|kind| matches!(kind, Kind::Push | Kind::Pop | Kind::Height)),
        "may only be pushed to and popped from",
    )
}

fn request(request: Request) -> Result<(), String> {
    let callee = Func::called_by(request.0).ok_or("must name a function that has a body")?;
    let (inputs, results) = callee.signature();
    expect("arguments", &request.args(), &inputs)?;

    let wrt = request.wrt();
    require(wrt.is_sorted_by(|a, b| a < b), "needs the positions in `wrt` in rising order")?;
    let differentiated = (wrt.iter())
        .map(|&at| inputs.get(at).copied().filter(|ty| ty.holds_floats()))
        .collect::<Option<Vec<_>>>()
        .ok_or("can only differentiate by arguments that hold floats")?;
    let float_results: Vec<_> = results.iter().copied().filter(|ty| ty.holds_floats()).collect();

    require(
        differentiated.iter().chain(&float_results).all(is_scalar_or_array),
        "takes only scalars and tensors of one axis",
    )?;

    let (seeds, derivatives) = match request.0.kind() {
        Kind::Vjp => {
            let seeded = float_results.len().min(request.seeds().len().max(1));
            (float_results[..seeded].to_vec(), differentiated)
        }
        _ => (differentiated, float_results),
    };
    expect("seeds", &request.seeds(), &seeds)?;
    expect("results", &request.0.results(), &[results, derivatives].concat())
}

fn stopping_loop(looped: Loop) -> Result<(), String> {
    let types: Vec<_> = looped.inits().iter().map(|init| init.ty()).collect();
    require(
        types.first().and_then(|ty| ty.scalar()) == Some(Scalar::Bool),
        "must carry an i1 first",
    )?;
    expect("arguments", &looped.block().args(), &[&[looped.count().ty()], &types[..]].concat())?;
    let end = looped.block().ops().pop().filter(|end| end.kind() == Kind::Continue);
    expect("yields", &end.ok_or("must end in `dxir.continue`")?.operands(), &types)
}

fn batch(request: Request) -> Result<(), String> {
    let callee = Func::called_by(request.0).ok_or("must name a function that has a body")?;
    let ((mut inputs, results), over) = (callee.signature(), request.wrt());
    require(
        over.is_sorted_by(|a, b| a < b) && over.iter().all(|&at| at < inputs.len()),
        "needs the positions of arguments in `over`, in rising order",
    )?;
    let items: Vec<_> = over.iter().map(|&at| inputs[at]).chain(results.iter().copied()).collect();
    require(items.iter().all(is_scalar_or_array), "takes only scalars and tensors of one axis")?;
    let unsized_rows = items.iter().filter(|ty| ty.is_tensor() && ty.length().is_none()).count();
    require(
        request.seeds().len() == 1 + unsized_rows,
        "needs a width for each row whose type lacks it",
    )?;
    over.into_iter().for_each(|at| inputs[at] = inputs[at].batched());
    expect("arguments", &request.args(), &inputs)?;
    expect(
        "results",
        &request.0.results(),
        &results.into_iter().map(Type::batched).collect::<Vec<_>>(),
    )
}

fn is_scalar_or_array(ty: &Type) -> bool {
    ty.scalar().is_some() || ty.is_tensor() && ty.rank() == Some(1)
}

fn expect(what: &str, values: &[Value], types: &[Type]) -> Result<(), String> {
    let found: Vec<_> = values.iter().map(|value| value.ty()).collect();
    require(found == types, &format!("expects {what} of types {types:?}, not {found:?}"))
}
