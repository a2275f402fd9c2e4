//! What the language has of `dxir::Tensor`: its type, how names line up, and its methods. A few of
//! those are built into the emitter, and the rest are written here in terms of them.

use super::{Adt, AdtId, Prim, Template, Ty, Variant, Written};
use Op::*;
use std::ops::Range;
use std::rc::Rc;

impl Ty {
    /// A struct around [an array](Self::nd) that has as many axes as the tuple `axes`.
    pub fn tensor(element: Ty, axes: Ty) -> Self {
        let rank = if let Self::Tuple(axes) = &axes { axes.len() } else { 0 };
        let fields = vec![("__dxir_array".into(), Self::nd(element.clone(), rank))];
        let (name, arguments) = (String::from("Tensor"), vec![element, axes]);
        let variants = vec![Variant { name: name.clone(), fields }];
        Self::Struct(Rc::new(Adt { id: AdtId::Tensor, name, variants, arguments }))
    }

    /// The element of a tensor. One that is still unknown is never looked at.
    pub fn tensor_element(&self) -> Prim {
        let element = if let Self::Struct(adt) = self { adt.arguments[0].prim() } else { None };
        element.unwrap_or(Prim::F64)
    }

    /// The axes of a tensor, or of a tuple of them.
    pub fn axis_list(&self) -> Option<&[Ty]> {
        match self {
            Self::Struct(adt) if adt.id == AdtId::Tensor => adt.arguments[1].axis_list(),
            Self::Tuple(axes) => Some(axes),
            _ => None,
        }
    }

    /// Their names.
    pub fn names(&self) -> Names {
        let name = |axis: &Ty| match axis {
            Self::Struct(adt) => adt.name.clone(),
            _ => "Unnamed".into(),
        };
        Names(self.axis_list().unwrap_or_default().iter().map(name).collect())
    }

    /// Where the axis is that a value of the type `selector` means, if it means just one.
    pub fn position_of(&self, selector: &Ty) -> Option<usize> {
        let axes = self.axis_list()?;
        let mut named = (0..axes.len()).filter(|&at| axes[at] == *selector);
        let position = match (selector, named.next(), named.next()) {
            (Self::Tuple(units), ..) => units.len(),
            (_, Some(only), None) => only,
            (Self::Struct(adt), None, _) => adt.name.strip_prefix("Axis")?.parse().ok()?,
            _ => return None,
        };
        (position < axes.len()).then_some(position)
    }
}

impl Written {
    /// As [`Ty::tensor`]. Its field follows from its arguments.
    pub fn tensor(element: Self, axes: Self) -> Self {
        let shape = Ty::tensor(Ty::Unknown, Ty::Unknown);
        let template = Template { shape, parameters: vec![(0, false); 2], fields: Vec::new() };
        Self::Instance(Rc::new(template), vec![element, axes])
    }
}

/// The names of some axes. The rules here are those that `dxir` applies to plain Rust.
pub struct Names(pub Vec<String>);

impl Names {
    /// Where each axis of `part` is: at our end if they are our last ones, and else by name.
    pub fn broadcast(&self, part: &Self) -> Result<Vec<usize>, String> {
        if self.0.ends_with(&part.0) {
            return Ok((self.0.len() - part.0.len()..self.0.len()).collect());
        }
        self.find(part).ok_or_else(|| {
            format!(
                "cannot broadcast {part} to {self}: each axis on the right must be on the left, once"
            )
        })
    }

    /// Where each axis of `to` is.
    pub fn permutation(&self, to: &Self) -> Result<Vec<usize>, String> {
        self.find(to).filter(|found| found.len() == self.0.len()).ok_or_else(|| {
            format!("cannot transpose {self} to {to}: both must have the same axes, each once")
        })
    }

    /// Checks that each axis is in at least two of the lists, and at most once in any.
    pub fn contraction(&self, right: &Self, result: &Self) -> Result<(), String> {
        let lists = [self, right, result];
        for name in lists.iter().flat_map(|list| &list.0) {
            let why = match lists.map(|list| list.count(name)) {
                [0, 0, 1] => "is on neither side",
                [1, 0, 0] | [0, 1, 0] => "is on one side only, so the result must keep it",
                [0 | 1, 0 | 1, 0 | 1] => continue,
                _ => "is there twice, so rename one",
            };
            return Err(format!("cannot contract {self} with {right} to {result}: `{name}` {why}"));
        }
        Ok(())
    }

    fn count(&self, name: &str) -> usize {
        self.0.iter().filter(|own| *own == name).count()
    }

    /// Where each axis of `part` is, if each of them is once in both.
    fn find(&self, part: &Self) -> Option<Vec<usize>> {
        let only = |name: &String| {
            let is_once = self.count(name) == 1 && part.count(name) == 1;
            self.0.iter().position(|own| own == name).filter(|_| is_once)
        };
        part.0.iter().map(only).collect()
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`({}{})`", self.0.join(", "), if self.0.len() == 1 { "," } else { "" })
    }
}

/// The methods that the emitter has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    FromArray,
    AsArray,
    AsArrayMut,
    Entry,
    /// It takes any number of tensors that are broadcast, and then a closure.
    Map,
    Dot,
    Contract,
    Convolve,
    WithAxes,
    Transpose,
    Reshape,
    Broadcast,

    // The first argument of each of these is one of the receiver's axes.
    LenOf,
    ZipAlong,
    FoldAxis,
    MapLanes,
    Rename,
    Slice,
    IndexAxis,
    Concat,
    Pad,
    Windows,
    Gather,
    ScatterAdd,
    Pick,
}

impl Op {
    /// Whether its first argument is one of the receiver's axes.
    pub fn is_along_axis(self) -> bool {
        self as usize >= LenOf as usize
    }
}

#[derive(Clone, Copy)]
pub enum Body {
    /// With how many arguments follow the receiver.
    Native(Op, usize),
    /// A closure whose first parameter is the receiver.
    Defined(&'static str),
}

const NATIVE: &[(&str, Op, usize)] = &[
    ("__tensor_from_array", FromArray, 1),
    ("as_array", AsArray, 0),
    ("into_array", AsArray, 0),
    ("as_array_mut", AsArrayMut, 0),
    ("map", Map, 1),
    ("zip_map", Map, 2),
    ("__zip_map3", Map, 3),
    ("dot", Dot, 1),
    ("contract", Contract, 2),
    ("conv2d", Convolve, 3),
    ("with_axes", WithAxes, 1),
    ("transpose", Transpose, 1),
    ("reshape", Reshape, 2),
    ("broadcast", Broadcast, 2),
    ("len_of", LenOf, 1),
    ("zip_along", ZipAlong, 3),
    ("fold_axis", FoldAxis, 3),
    ("__map_lanes", MapLanes, 2),
    ("rename", Rename, 2),
    ("slice", Slice, 2),
    ("index_axis", IndexAxis, 2),
    ("concat", Concat, 2),
    ("pad", Pad, 3),
    ("windows", Windows, 4),
    ("gather", Gather, 2),
    ("scatter_add", ScatterAdd, 3),
    ("pick", Pick, 2),
];

/// The receiver of a constructor is its tuple of axes.
const DEFINED: &[(&str, &str)] = &[
    ("len", "|x| x.as_array().len()"),
    ("is_empty", "|x| x.len() == 0"),
    ("shape", "|x| x.as_array().shape()"),
    ("to_vec", "|x| x.as_array().to_vec()"),
    ("sum", "|x| x.as_array().sum()"),
    ("select", "|x, mask, y| x.__zip_map3(mask, y, |x, is_own, y| if is_own { x } else { y })"),
    ("__select_or", "|x, mask, y| x.zip_map(mask, |x, is_own| if is_own { x } else { y })"),
    (
        "argmax",
        "|x, axis| x.__map_lanes(axis, |lane| {
            let (mut top, mut best) = (T::of(-1.0 / 0.0), 0);
            for (at, x) in lane.indexed_iter() { if x > top { (top, best) = (x, at); } }
            best
        })",
    ),
    ("__tensor_zeros", "|axes, shape| axes.__tensor_from_elem(shape, 0.0)"),
    (
        "__tensor_from_elem",
        "|axes, shape, x| axes.__tensor_from_array(().__nd_from_elem(shape, x))",
    ),
    (
        "__tensor_from_vec",
        "|axes, shape, v| (Unnamed,).__tensor_from_array(().__nd_from_vec(v)).reshape(axes, shape)",
    ),
];

/// These are the bodies of the plain methods too, so rustc must accept them. `T` is the element.
const SHARED: &[(&str, &str)] = &[
    ("mean", "|x| x.sum() / T::of(x.len() as f64)"),
    ("sum_axis", "|x, axis| x.fold_axis(axis, T::of(0.0), |sum, x| sum + x)"),
    ("mean_axis", "|x, axis| x.sum_axis(axis) / T::of(x.len_of(axis) as f64)"),
    ("max_axis", "|x, axis| x.fold_axis(axis, T::of(-1.0 / 0.0), |top, x| top.max(x))"),
    ("min_axis", "|x, axis| x.fold_axis(axis, T::of(1.0 / 0.0), |least, x| least.min(x))"),
    // Any shift gives the same results, so it needs no derivative.
    (
        "__shift",
        "|x, axis| x.max_axis(axis)
            .map(|top| ::dxir::stop_gradient(if top.is_finite() { top } else { T::of(0.0) }))",
    ),
    // The branch keeps the slope of a logit of -∞ out, which may be infinite too.
    (
        "__exp_minus",
        "|x, axis, shift| x.zip_along(axis, shift, |x, shift| {
            if x <= T::of(-1.0 / 0.0) { T::of(0.0) } else { (x - shift).exp() }
        })",
    ),
    ("__log_sum", "|x, axis, shift| x.__exp_minus(axis, shift).sum_axis(axis).map(|sum| sum.ln())"),
    ("log_sum_exp", "|x, axis| { let shift = x.__shift(axis); x.__log_sum(axis, &shift) + &shift }"),
    (
        "softmax",
        "|x, axis| {
            let powers = x.__exp_minus(axis, &x.__shift(axis));
            let scale = powers.sum_axis(axis).map(|sum| T::of(1.0) / sum);
            powers.zip_along(axis, &scale, |power, scale| power * scale)
        }",
    ),
    (
        "log_softmax",
        "|x, axis| {
            let shift = x.__shift(axis);
            let total = x.__log_sum(axis, &shift);
            x.zip_along(axis, &shift, |x, shift| x - shift).zip_along(axis, &total, |x, total| x - total)
        }",
    ),
    (
        "cross_entropy",
        "|x, axis, labels| {
            let shift = x.__shift(axis);
            &shift - x.pick(axis, labels) + x.__log_sum(axis, &shift)
        }",
    ),
    (
        "layer_norm",
        "|x, axis, epsilon| {
            let centred = x.zip_along(axis, &x.mean_axis(axis), |x, mean| x - mean);
            let variance = centred.map(|x| x * x).mean_axis(axis);
            let scale = variance.map(|variance| T::of(1.0) / (variance + epsilon).sqrt());
            centred.zip_along(axis, &scale, |x, scale| x * scale)
        }",
    ),
    (
        "max_pool2d",
        "|x, size, stride| {
            let rows = x.windows(Axis2, Unnamed, size, stride).max_axis(Axis4);
            rows.windows(Axis3, Unnamed, size, stride).max_axis(Axis4)
        }",
    ),
    (
        "mean_pool2d",
        "|x, size, stride| {
            let rows = x.windows(Axis2, Unnamed, size, stride).sum_axis(Axis4);
            rows.windows(Axis3, Unnamed, size, stride).sum_axis(Axis4) / T::of(size as f64 * size as f64)
        }",
    ),
];

/// The functions of the type, and their arities.
const CONSTRUCTORS: [(&str, usize); 5] =
    [("from_array", 2), ("zeros", 2), ("from_elem", 3), ("from_vec", 3), ("from_fn", 3)];

/// The arity of a function such as `Tensor::zeros`.
pub fn constructor(name: &str) -> Option<usize> {
    CONSTRUCTORS.iter().find(|row| row.0 == name).map(|row| row.1)
}

pub fn method(name: &str) -> Option<Body> {
    let native = NATIVE.iter().find(|row| row.0 == name).map(|row| Body::Native(row.1, row.2));
    let defined = DEFINED.iter().chain(SHARED).find(|row| row.0 == name);
    native.or(defined.map(|row| Body::Defined(row.1)))
}

/// Which arguments are axes or tuples of them, if a method with so many may be a tensor's.
pub fn axis_arguments(name: &str, count: usize) -> Range<usize> {
    match method(name) {
        Some(Body::Native(op, arity)) if arity == count => match op {
            Contract => 1..2,
            Rename | Windows => 0..2,
            WithAxes | Transpose | Reshape | Broadcast => 0..1,
            _ => 0..usize::from(op.is_along_axis()),
        },
        Some(Body::Defined(source)) => 0..count.min(usize::from(source.starts_with("|x, axis"))),
        _ => 0..0,
    }
}

/// The definition that serves a plain method too.
pub fn shared(name: &str) -> Option<&'static str> {
    SHARED.iter().find(|row| row.0 == name).map(|row| row.1)
}

/// A definition without the names that only `dxir` has in scope. `Unnamed` becomes `()`, and the axis
/// at a position a tuple of so many of those.
pub fn self_contained(source: &str) -> String {
    let position = |source: String, at| {
        source.replace(&format!("Axis{at}"), &format!("({})", "(),".repeat(at)))
    };
    (0..super::nd::MOST_AXES).fold(source.replace("Unnamed", "()"), position)
}
