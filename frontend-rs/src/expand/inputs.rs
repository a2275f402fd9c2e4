//! Binds parameters and captures to the arguments of the native function.

use super::{Argument, Site, local, ours, prim};
use crate::interface::{Input, Reading, Root};
use crate::layout::{Slot, Step, slots};
use crate::model::{AdtId, Function, Prim};
use indexmap::IndexMap;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

/// How an array gets to compiled code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// As a slice. Unless it is flat already, it is copied to memory that the thread keeps.
    Flat,
    /// As a field of each element of a slice, with their count and the distance between them.
    Strided,
    /// As an empty slice, since the code does not look at it.
    Unread,
}

/// The statements that define `input0` and the rest, and the arguments that pass them.
pub fn bind(site: Site, function: &Function, passing: &[Passing]) -> (TokenStream, Vec<Argument>) {
    let inputs = &site.interface.inputs;
    let roots = (0..site.interface.wrapper.params.len())
        .map(Root::Param)
        .chain((0..function.captures.len()).map(Root::Capture));
    let mut by_root: IndexMap<_, Vec<_>> = roots.map(|root| (root, Vec::new())).collect();
    inputs.iter().enumerate().for_each(|(at, input)| by_root[&input.root].push(at));
    let statements = by_root.into_iter().map(|(root, mut positions)| {
        let (source, span) = match root {
            Root::Param(at) => (local("param", at).into_token_stream(), Span::call_site()),
            Root::Capture(id) => (function.captures[id].tokens.clone(), function.captures[id].span),
        };
        // Arrays are checked against the lengths.
        positions.sort_by_key(|&at| inputs[at].slot.is_array());
        let names: Vec<_> = positions.iter().map(|&at| local("input", at)).collect();
        let values = positions
            .iter()
            .map(|&at| Reader { site, at, input: &inputs[at], span }.read(passing[at]));
        let copies = positions
            .iter()
            .filter(|&&at| passing[at] == Passing::Flat && may_be_copied(&inputs[at].slot));
        let copies = copies.map(|&at| local("copy", at));
        ours! {
            #(let mut #copies;)*
            #[allow(clippy::unused_unit)]
            let (#(#names,)*) = match &(#source) {
                source => { #(let #names = #values;)* (#(#names,)*) }
            };
        }
    });
    let statements = ours!(use ::dxir::__private::Indexed as _; #(#statements)*);
    (
        statements,
        inputs
            .iter()
            .enumerate()
            .flat_map(|(at, input)| arguments(at, input, passing[at]))
            .collect(),
    )
}

fn may_be_copied(slot: &Slot) -> bool {
    slot.is_array() && slot.split().1.len() > 1
}

fn arguments(at: usize, input: &Input, passing: Passing) -> Vec<Argument> {
    let (name, ty) = (local("input", at), prim(input.prim));
    if !input.slot.is_array() {
        return vec![Argument { ty, value: ours!(#name) }];
    }
    let pointer = Argument { ty: ours!(*const #ty), value: ours!(#name.as_ptr()) };
    let sizes = match passing {
        Passing::Strided => vec![ours!(extent), ours!(len), ours!(stride)],
        _ => Vec::from_iter(input.slot.size().is_none().then(|| ours!(len))),
    };
    let size = |method| Argument { ty: prim(Prim::Usize), value: ours!(#name.#method()) };
    std::iter::once(pointer).chain(sizes.into_iter().map(size)).collect()
}

impl Site<'_> {
    /// The variable that holds the slot at `path` of a parameter or a capture.
    fn input(self, root: Root, path: &[Step]) -> proc_macro2::Ident {
        let is_it = |input: &Input| input.root == root && input.slot.path == path;
        local("input", self.interface.inputs.iter().position(is_it).expect("a slot that is passed"))
    }

    /// The length of the array at `path` in a parameter.
    pub(super) fn input_length(self, param: usize, path: &[Step]) -> TokenStream {
        let layout = slots(&self.interface.wrapper.params[param]);
        super::length(&layout, path, |path| self.input(Root::Param(param), path))
    }
}

/// Reads one input, given `source`, a reference to its root.
#[derive(Clone, Copy)]
struct Reader<'a> {
    site: Site<'a>,
    at: usize,
    input: &'a Input,
    /// Where errors are reported.
    span: Span,
}

impl Reader<'_> {
    fn read(&self, passing: Passing) -> TokenStream {
        let Self { input: Input { slot, .. }, span, .. } = *self;
        let (source, ty) = (ours!(at span => (*source)), prim(slot.prim));
        if !slot.is_array() {
            return self.scalar(source, &slot.path);
        }
        let (before, axes) = slot.split();
        let rows = self.slice(&self.site.project(source.clone(), before), slot.axes()[0]);
        if passing == Passing::Unread {
            return ours!(&[] as &[#ty]);
        }
        if passing == Passing::Strided {
            let field = self.scalar(ours!(at span => (*item)), &axes[1..]);
            return ours!(at span => ::dxir::__private::Strided::new(#rows, |item| &#field));
        }
        if !may_be_copied(slot) {
            return ours!(at span => ::dxir::__private::elements::<#ty, _>(#rows));
        }
        let (copy, gather) = (local("copy", self.at), self.gather(source, 0));
        let copied =
            ours!({ #copy = ::dxir::__private::Staging::<#ty>::new(); #gather &#copy[..] });
        if !slot.is_plain() {
            return copied;
        }
        let flat = slot.axes()[1..axes.len()].iter().map(optional).fold(
            ours!(at span => ::core::option::Option::Some(#rows)),
            |rows, length| ours!(at span => ::dxir::__private::flatten(#rows, #length)),
        );
        ours!(at span => match #flat {
            ::core::option::Option::Some(flat) => ::dxir::__private::elements::<#ty, _>(flat),
            ::core::option::Option::None => #copied,
        })
    }

    /// The scalar that `path` leads to from `place`. That of a variant which is not there is 0.
    fn scalar(&self, place: TokenStream, path: &[Step]) -> TokenStream {
        let (Self { site, input, span, .. }, ty) = (*self, prim(self.input.prim));
        let otherwise = ours!(::core::default::Default::default());
        let Some((step, rest)) = path.split_first() else {
            return match input.reading {
                Reading::Value if input.prim.is_count() => {
                    ours!(at span => ::dxir::__private::count(&#place))
                }
                Reading::Value => ours!(at span => *::dxir::__private::scalar::<#ty, _>(&#place)),
                Reading::Cast => ours!(at span => #place as #ty),
                Reading::Length => ours!(at span => #place.len()),
                Reading::Min => ours!(at span => ::dxir::__private::bounds(&#place).0),
                Reading::Max => ours!(at span => ::dxir::__private::bounds(&#place).1),
            };
        };
        match *step {
            Step::Length => {
                let items = self.slice(&place, None);
                ours!(#items.len())
            }
            // Only a length is read through an array: the first row's is that of all.
            Step::Each(length) => {
                let (items, first) =
                    (self.slice(&place, length), self.scalar(ours!(at self.span => (*row)), rest));
                ours!(#items.first().map_or(0, |row| #first))
            }
            Step::Tag(AdtId::Marked(id)) => {
                let variant = site.library.adt(id).variant(&place);
                if input.prim == Prim::Bool { ours!((#variant == 1)) } else { variant }
            }
            Step::Tag(id) => {
                let second = super::variant(id, 1);
                ours!(at span => ::core::matches!(&#place, #second(_)))
            }
            Step::Variant(AdtId::Marked(id), variant, field) => {
                let (adt, number) = (site.library.adt(id), variant as u32);
                let (found, value) = (adt.variant(&place), adt.field(&place, variant, field));
                let value = self.scalar(value, rest);
                ours!(if #found == #number { #value } else { #otherwise })
            }
            Step::Variant(id, variant, _) => {
                let (name, value) =
                    (super::variant(id, variant), self.scalar(ours!((*inner)), rest));
                ours!(at span => match &#place { #name(inner) => #value, _ => #otherwise })
            }
            _ => self.scalar(site.project(place, &path[..1]), rest),
        }
    }

    /// Statements that copy all the scalars that the path leads to from `place`, which its first
    /// `done` steps have reached.
    fn gather(&self, place: TokenStream, done: usize) -> TokenStream {
        let (path, copy) = (&self.input.slot.path, local("copy", self.at));
        let next = |from: usize| {
            (from..path.len()).find_map(|at| match path[at] {
                Step::Each(length) => Some((at, length)),
                _ => None,
            })
        };
        let Some((axis, length)) = next(done) else { unreachable!("an array is left") };
        let mut items = self.slice(&self.site.project(place, &path[done..axis]), length);
        if done > 0 && length.is_none() {
            let first =
                self.site.input(self.input.root, &[&path[..axis], &[Step::Length]].concat());
            items = ours!(at self.span => ::dxir::__private::even(#items, #first));
        }
        if next(axis + 1).is_some() {
            let inner = self.gather(ours!(at self.span => (*item)), axis + 1);
            return ours!(for item in #items { #inner });
        }
        let scalar = self.scalar(ours!(at self.span => (*item)), &path[axis + 1..]);
        ours!(#copy.extend(#items.iter().map(|item| #scalar));)
    }

    fn slice(&self, place: &TokenStream, length: Option<usize>) -> TokenStream {
        let length = optional(&length);
        ours!(at self.span => ::dxir::__private::slice(#place.__dxir_indexed(), #place.len(), #length))
    }
}

fn optional(length: &Option<usize>) -> TokenStream {
    match length {
        Some(length) => ours!(::core::option::Option::Some(#length)),
        None => ours!(::core::option::Option::None),
    }
}
