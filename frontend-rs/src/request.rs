//! What a call site asks for: the macro, the closure and the options. All of this is known from
//! syntax alone, so it is there even when the closure's body is refused.

use crate::fragments;
use crate::model::Prim;
use crate::refusal::{Reason, Result};
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, Ident, Pat, Token, Type, parse_quote};

/// A macro that gives a derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    Grad,
    ValueAndGrad,
    GradInto,
}

impl Macro {
    const ALL: [Self; 3] = [Self::Grad, Self::ValueAndGrad, Self::GradInto];

    pub fn name(self) -> &'static str {
        ["grad", "value_and_grad", "grad_into"][self as usize]
    }

    /// Whether the closure's own result is wanted.
    pub fn gives_value(self) -> bool {
        self != Self::Grad
    }
}

pub struct Request {
    pub kind: Macro,
    /// Whether the macro is inside `source!`.
    pub wants_source: bool,
    pub closure: ExprClosure,
    /// The type of each parameter.
    pub types: Vec<Type>,
    /// The differentiated parameters, in the order of their gradients.
    pub wrt: Vec<usize>,
    /// The call site's tokens.
    pub tokens: TokenStream,
    /// The marked items that it names.
    #[allow(dead_code, reason = "the parser does not look names up yet")]
    pub library: crate::items::Library,
}

impl Request {
    /// Reads the input of the macro `kind`, or with no kind that of `source!`.
    pub fn parse(kind: Option<Macro>, tokens: TokenStream) -> Result<Self> {
        let wants_source = kind.is_none();
        let (kind, tokens) =
            kind.map_or_else(|| inner_macro(&tokens), |kind| Ok((kind, tokens.clone())))?;
        let (function, options) = arguments.parse2(fragments::open_lets(tokens.clone()))?;
        let Expr::Closure(closure) = bare(&function) else {
            return Err(Reason::NotAClosure.at(function.span()));
        };
        let mut closure = closure.clone();
        fragments::parenthesize(&mut closure);
        let typed = |input: &Pat| match input {
            Pat::Type(typed) => Ok((*typed.ty).clone()),
            _ => Err(Reason::Untyped.at(input.span())),
        };
        let types: Vec<_> = closure.inputs.iter().map(typed).collect::<Result<_>>()?;
        let wrt = (0..types.len()).filter(|&at| may_hold_floats(&types[at])).collect();
        let library = Default::default();
        let mut request = Self { kind, wants_source, closure, types, wrt, tokens, library };
        for (position, (name, value)) in options.iter().enumerate() {
            match bare(value) {
                Expr::Array(list) if name == "wrt" && position == 0 => {
                    request.select(&list.elems)?
                }
                _ => return Err(Reason::Option(name.to_string()).at(name.span())),
            }
        }
        if request.wrt.is_empty() {
            return Err(Reason::NothingToDifferentiate.at(request.closure.or1_token.span));
        }
        Ok(request)
    }

    /// The name of a parameter that is not taken apart by a pattern.
    pub fn name(&self, position: usize) -> Option<&Ident> {
        let Pat::Type(typed) = &self.closure.inputs[position] else { return None };
        let pat = if let Pat::Reference(inner) = &*typed.pat { &inner.pat } else { &typed.pat };
        if let Pat::Ident(binding) = &**pat { Some(&binding.ident) } else { None }
    }

    fn select(&mut self, names: &Punctuated<Expr, Token![,]>) -> Result {
        self.wrt.clear();
        for item in names {
            let refuse = |why| Err(Reason::Wrt(crate::parse::spelling(item), why).at(item.span()));
            let name = if let Expr::Path(path) = bare(item) { path.path.get_ident() } else { None };
            let mut named: Vec<_> = (0..self.types.len())
                .filter_map(|at| Some((at, self.name(at)?)))
                .filter(|(_, param)| name.is_some_and(|name| name.unraw() == param.unraw()))
                .collect();
            if named.len() > 1 {
                let mark = crate::hygiene::Mark::of;
                named.retain(|(_, param)| mark(param.span()) == mark(name.span()));
            }
            match named[..] {
                [(at, _)] if self.wrt.contains(&at) => return refuse("it is listed twice"),
                [(at, _)] if may_hold_floats(&self.types[at]) => self.wrt.push(at),
                [_] => return refuse("integers and bools have no derivative"),
                _ => return refuse("no parameter has that name"),
            }
        }
        Ok(())
    }

    /// Whether a parameter is not a reference.
    pub fn is_by_value(&self, position: usize) -> bool {
        let mut ty = &self.types[position];
        while let Type::Group(group) = ty {
            ty = &group.elem;
        }
        !matches!(ty, Type::Reference(_))
    }

    /// The type of a parameter's gradient.
    pub fn gradient_type(&self, position: usize) -> Type {
        owned(&self.types[position])
    }

    /// The parameters whose gradients go to buffers.
    pub fn buffers(&self) -> impl Iterator<Item = usize> {
        self.wrt.iter().copied().filter(|_| self.kind == Macro::GradInto)
    }

    /// What `grad_into!` takes a `&mut` of for a parameter's gradient.
    pub fn buffer_type(&self, position: usize) -> Type {
        match referent(&self.types[position]) {
            slice @ Type::Slice(_) => slice.clone(),
            other => owned(other),
        }
    }
}

fn inner_macro(tokens: &TokenStream) -> Result<(Macro, TokenStream)> {
    let parsed = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens.clone())?;
    if let (1, Some(Expr::Macro(inner))) = (parsed.len(), parsed.first().map(bare))
        && let Some(last) = inner.mac.path.segments.last()
        && let Some(kind) = Macro::ALL.into_iter().find(|kind| last.ident == kind.name())
    {
        return Ok((kind, inner.mac.tokens.clone()));
    }
    Err(Reason::NotADerivative.at(tokens.span()))
}

fn arguments(input: ParseStream) -> syn::Result<(Expr, Vec<(Ident, Expr)>)> {
    let (function, mut options) = (input.parse()?, Vec::new());
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if !input.is_empty() {
            let name = input.parse()?;
            input.parse::<Token![=]>()?;
            options.push((name, input.parse()?));
        }
    }
    Ok((function, options))
}

/// An expression without the parentheses around it, visible or not.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

/// A type without the parentheses and references around it.
fn referent(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => referent(&group.elem),
        Type::Paren(paren) => referent(&paren.elem),
        Type::Reference(reference) => referent(&reference.elem),
        _ => ty,
    }
}

fn may_hold_floats(ty: &Type) -> bool {
    match referent(ty) {
        Type::Array(array) => may_hold_floats(&array.elem),
        Type::Slice(slice) => may_hold_floats(&slice.elem),
        Type::Tuple(tuple) => tuple.elems.iter().any(may_hold_floats),
        other => crate::parse::prim(other).is_none_or(Prim::is_float),
    }
}

fn owned(ty: &Type) -> Type {
    match referent(ty) {
        Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(::std::vec::Vec<#elem>),
        Type::Tuple(tuple) => {
            let fields = tuple.elems.iter().map(owned);
            parse_quote!((#(#fields,)*))
        }
        other => other.clone(),
    }
}
