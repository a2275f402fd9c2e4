//! Patterns, and types as they are written.

use super::{Class, Expr, LocalId, Range, Ty};
use proc_macro2::Span;
use std::rc::Rc;

pub enum Pat {
    Ignore,
    Bind(LocalId),
    /// `name @ pattern`.
    Both(LocalId, Box<Pat>),
    Typed(Box<Pat>, Written),
    /// `&pattern` or `&mut pattern`.
    Deref(Box<Pat>),
    Tuple(Parts),
    /// With the pattern for what the `..` stands for.
    Array(Parts, Box<Pat>),
    /// A struct or a variant of an enum, with the positions of its fields.
    Variant(Written, usize, Vec<(usize, Pat)>),
    Equal(Box<Expr>),
    Within(Box<Range>),
    /// None of them binds anything.
    Or(Vec<Pat>),
}

impl Pat {
    /// Whether it holds a `|`.
    pub fn has_cases(&self) -> bool {
        match self {
            Self::Or(_) => true,
            Self::Both(_, inner) | Self::Typed(inner, _) | Self::Deref(inner) => inner.has_cases(),
            Self::Tuple(parts) | Self::Array(parts, _) => parts.pats.iter().any(Self::has_cases),
            Self::Variant(.., fields) => fields.iter().any(|field| field.1.has_cases()),
            Self::Ignore | Self::Bind(_) | Self::Equal(_) | Self::Within(_) => false,
        }
    }
}

/// The patterns between a pair of brackets.
pub struct Parts {
    pub pats: Vec<Pat>,
    /// How many of them come before a `..`, if there is one.
    pub rest: Option<usize>,
    pub span: Span,
}

impl Parts {
    /// For a pattern behind the `..`, how far from the end it is. The last is at 1.
    pub fn distance_from_end(&self, position: usize) -> Option<usize> {
        self.rest.filter(|&rest| position >= rest).map(|_| self.pats.len() - position)
    }

    /// Which of `count` parts a pattern is for.
    pub fn position(&self, position: usize, count: usize) -> usize {
        self.distance_from_end(position).map_or(position, |back| count - back)
    }
}

/// A type that may leave something to inference.
#[derive(Clone)]
pub enum Written {
    /// `_`.
    Open,
    /// In this, [`Ty::Unknown`] is a type outside the language.
    Known(Ty),
    /// A type parameter of a generic function.
    Generic(usize, Class),
    /// `&T`.
    Shared(Box<Written>),
    Array(Box<Written>, Length),
    Tuple(Vec<Written>),
    Option(Box<Written>),
    Result(Box<[Written; 2]>),
    Iterator(Box<Written>),
    /// A generic struct or enum, with its arguments.
    Instance(Rc<Template>, Vec<Written>),
    /// Anything that can be called with these parameters, and gives this result.
    Function(Vec<Written>, Box<Written>),
}

/// A generic struct or enum.
pub struct Template {
    /// Any [instance](Ty::instance) of it.
    pub shape: Ty,
    /// The number of each parameter, and whether it is a constant.
    pub parameters: Vec<(usize, bool)>,
    /// Those of all its variants.
    pub fields: Vec<Written>,
}

/// The sort of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(usize),
    /// A const parameter.
    Generic(usize),
    Slice,
    Vec,
}

impl Length {
    pub fn of(self, element: Ty) -> Ty {
        match self {
            Self::Fixed(length) => Ty::Array(Box::new(element), Some(length)),
            Self::Generic(_) | Self::Slice => Ty::Array(Box::new(element), None),
            Self::Vec => Ty::Vec(Box::new(element)),
        }
    }
}

impl Written {
    /// Whether a value of this type may be one of many closures or iterators.
    pub fn is_open(&self) -> bool {
        match self {
            Self::Function(..) | Self::Iterator(_) => true,
            Self::Shared(inner) | Self::Array(inner, _) | Self::Option(inner) => inner.is_open(),
            Self::Tuple(fields) => fields.iter().any(Self::is_open),
            _ => false,
        }
    }

    /// As much of the type as is written.
    pub fn ty(&self) -> Ty {
        self.given(&[])
    }

    /// The same, given the arguments for some generic parameters.
    fn given(&self, known: &[(usize, Ty)]) -> Ty {
        let (inner, argument) =
            (|ty: &Self| ty.given(known), |id| known.iter().find(|it| it.0 == id).map(|it| &it.1));
        match self {
            Self::Known(ty) => ty.clone(),
            Self::Shared(target) => inner(target),
            &Self::Array(ref element, Length::Generic(id)) => Ty::Array(
                Box::new(inner(element)),
                argument(id).and_then(|length| length.element()?.1),
            ),
            Self::Array(element, length) => length.of(inner(element)),
            Self::Tuple(fields) => Ty::Tuple(fields.iter().map(inner).collect()),
            Self::Option(some) => Ty::option(inner(some)),
            Self::Result(sides) => Ty::result(inner(&sides[0]), inner(&sides[1])),
            Self::Generic(id, _) => argument(*id).cloned().unwrap_or(Ty::Unknown),
            Self::Instance(template, arguments) => {
                let known: Vec<_> = template
                    .parameters
                    .iter()
                    .map(|it| it.0)
                    .zip(arguments.iter().map(inner))
                    .collect();
                let fields = template.fields.iter().map(|field| field.given(&known));
                template.shape.instance(known.iter().map(|it| it.1.clone()).chain(fields))
            }
            Self::Open | Self::Iterator(_) | Self::Function(..) => Ty::Unknown,
        }
    }
}
