//! Binds parameters and captures to the arguments of the native function.

use super::{Argument, Site, local, ours, prim};
use crate::interface::{Input, Reading, Root};
use crate::layout::{Nd, Slot, Step};
use crate::model::{AdtId, Function, Prim};
use indexmap::IndexMap;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

/// How an array gets to compiled code.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    /// As a slice. Unless it is flat already, it is copied to memory that the thread keeps.
    Flat,
    /// As a field of each element of a slice, with their count and the distance between them.
    Strided,
    /// As an empty slice, since the code does not look at it.
    Unread,
    /// As a slice that the code overwrites with its new value.
    InPlace,
    /// Not at all, since it is a part of a value on the GPU, which the code asks the runtime for.
    Device,
}

/// The statements that define `input0` and the rest, and the arguments that pass them. They run
/// `uneven`, which does not return, if they find rows that the layout cannot hold.
pub fn bind(
    site: Site,
    function: &Function,
    passing: &[Passing],
    uneven: &TokenStream,
) -> (TokenStream, Vec<Argument>) {
    let inputs = &site.interface.inputs;
    let roots = (0..site.interface.wrapper.params.len())
        .map(Root::Param)
        .chain((0..function.captures.len()).map(Root::Capture));
    let mut by_root: IndexMap<_, Vec<_>> = roots.map(|root| (root, Vec::new())).collect();
    let (written, read): (Vec<_>, Vec<_>) = (0..inputs.len())
        .filter(|&at| passing[at] != Passing::Device)
        .partition(|&at| passing[at] == Passing::InPlace);
    read.into_iter().for_each(|at| by_root[&inputs[at].root].push(at));
    // These come first, and as pointers, since the rest of their parameters stays borrowed.
    let written = written.into_iter().map(|at| {
        let (name, slot, ty) = (local("input", at), &inputs[at].slot, prim(inputs[at].prim));
        let (start, flat) = super::flat_mut(site.overwritten(at), slot, local("copy", at));
        ours!(#start let #name: *mut [#ty] = #flat;)
    });
    // No plain Rust runs until the rows are known to be even.
    by_root.sort_by_cached_key(|&root, _| root.is_call(function));
    let statements = by_root.into_iter().map(|(root, mut positions)| {
        let (source, span) = match root {
            Root::Param(at) => (local("param", at).into_token_stream(), Span::call_site()),
            Root::Capture(id) => (function.captures[id].tokens.clone(), function.captures[id].span),
        };
        // Arrays are checked against the lengths.
        positions.sort_by_key(|&at| inputs[at].slot.is_array());
        let reader = |at: usize| Reader { site, at, input: &inputs[at], span, uneven };
        let names: Vec<_> = positions.iter().map(|&at| local("input", at)).collect();
        let values = positions.iter().map(|&at| reader(at).read(passing[at]));
        // Rows that are read have been checked on the way.
        let read = || positions.iter().filter(|&&at| passing[at] != Passing::Unread);
        let is_unchecked = |&&at: &&usize| {
            let is_in_rows =
                |slot: &Slot| slot.is_array() && slot.path.starts_with(inputs[at].slot.owner());
            inputs[at].slot.is_width() && !read().any(|&other| is_in_rows(&inputs[other].slot))
        };
        let checks = read().filter(is_unchecked).map(|&at| reader(at).check_width());
        let copies = positions
            .iter()
            .filter(|&&at| passing[at] == Passing::Flat && may_be_copied(&inputs[at].slot));
        let copies = copies.map(|&at| local("copy", at));
        ours! {
            #(let mut #copies;)*
            #[allow(clippy::unused_unit)]
            let (#(#names,)*) = match &(#source) {
                source => { #(let #names = #values;)* #(#checks)* (#(#names,)*) }
            };
        }
    });
    let statements = ours!(use ::dxir::__private::Indexed as _; #(#written)* #(#statements)*);
    (
        statements,
        inputs
            .iter()
            .enumerate()
            .filter(|&(at, _)| passing[at] != Passing::Device)
            .flat_map(|(at, input)| arguments(at, input, passing[at]))
            .collect(),
    )
}

fn may_be_copied(slot: &Slot) -> bool {
    slot.is_entries() || slot.is_array() && slot.split().1.len() > 1
}

fn arguments(at: usize, input: &Input, passing: Passing) -> Vec<Argument> {
    let (name, ty) = (local("input", at), prim(input.prim));
    if !input.slot.is_array() {
        return vec![Argument { ty, value: ours!(#name) }];
    }
    let pointer = match passing {
        Passing::InPlace => Argument { ty: ours!(*mut #ty), value: ours!(#name.cast()) },
        _ => Argument { ty: ours!(*const #ty), value: ours!(#name.as_ptr()) },
    };
    let sizes = match passing {
        Passing::Strided => vec![ours!(extent), ours!(len), ours!(stride)],
        _ => Vec::from_iter(input.slot.size().is_none().then(|| ours!(len))),
    };
    let size = |method| Argument { ty: prim(Prim::Usize), value: ours!(#name.#method()) };
    std::iter::once(pointer).chain(sizes.into_iter().map(size)).collect()
}

impl Site<'_> {
    /// The position of the input for the slot at `path` of a root, if there is one.
    fn input(self, root: Root, path: &[Step]) -> Option<usize> {
        let is_it = |input: &Input| input.root == root && input.slot.path == path;
        self.interface.inputs.iter().position(is_it)
    }

    /// The length of the array at `path` in a parameter. For ragged rows it is that of the next one,
    /// from one of the [`cursors`](Self::cursors).
    pub(super) fn input_length(self, param: usize, path: &[Step]) -> TokenStream {
        let root = Root::Param(param);
        if let Some(at) = self.input(root, &[path, &[Step::Lengths]].concat()) {
            let cursor = local("cursor", at);
            return ours!(#cursor.next().map_or(0, |length| *length));
        }
        let slots = self.interface.layout.slots(&self.interface.wrapper.params[param]);
        let name = |path: &[Step]| local("input", self.input(root, path).expect("it is passed"));
        super::length(&slots, path, name)
    }

    /// The array whose scalars are an input that the code overwrites.
    pub(super) fn overwritten(self, input: usize) -> TokenStream {
        let Input { root, slot, .. } = &self.interface.inputs[input];
        let Root::Param(at) = root else { unreachable!("it is a part of a parameter") };
        let param = local("param", *at);
        self.project_mut(ours!((*#param)), slot.place())
    }

    /// The extent at `path` in a parameter. Inside an array it is the next one, as that length is.
    pub(super) fn input_extent(self, param: usize, path: &[Step]) -> TokenStream {
        let at = self.input(Root::Param(param), path).expect("it is passed");
        let (cursor, input) = (local("cursor", at), local("input", at));
        match self.interface.inputs[at].slot.is_array() {
            true => ours!(#cursor.next().map_or(0, |extent| *extent)),
            false => ours!(#input),
        }
    }

    /// Statements that start an iterator over each array of lengths or extents in a parameter.
    pub(super) fn cursors(self, param: usize) -> TokenStream {
        let inputs = self.interface.inputs_of(Root::Param(param)).into_iter();
        let cursor = |at| {
            let (cursor, input) = (local("cursor", at), local("input", at));
            ours!(let mut #cursor = #input.iter();)
        };
        let is_listed = |slot: &Slot| slot.is_lengths() || slot.is_extent() && slot.is_array();
        inputs.filter(|&at| is_listed(&self.interface.inputs[at].slot)).map(cursor).collect()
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
    uneven: &'a TokenStream,
}

impl Reader<'_> {
    fn read(&self, passing: Passing) -> TokenStream {
        let Self { input: Input { slot, .. }, span, .. } = *self;
        let (source, ty) = (ours!(at span => (*source)), prim(slot.prim));
        if !slot.is_array() {
            return self.scalar(source, &slot.path);
        }
        let (before, axes) = slot.split();
        if let [owner @ .., Step::Entries(nd)] = before {
            let (array, copy) =
                (self.array(&self.site.project(source, owner), *nd), local("copy", self.at));
            return ours!({
            #copy = ::core::option::Option::None;
            ::dxir::__private::nd::entries(#array, &mut #copy)
            });
        }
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
        let copy = local("copy", self.at);
        let gather = self.visit(source, 0, &|items, scalar| match slot.path[..] {
            [.., Step::Entries(_), Step::Each(_)] => {
                ours!(::dxir::__private::nd::append(&mut #copy, #items);)
            }
            _ => ours!(#copy.extend(#items.iter().map(|item| #scalar));),
        });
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
            Step::Length | Step::Lengths => {
                let items = self.slice(&place, None);
                ours!(#items.len())
            }
            // Only their length is read so.
            Step::Entries(nd) => {
                let array = self.array(&place, nd);
                ours!(#array.len())
            }
            Step::Extent(nd, axis) => {
                let array = self.array(&place, nd);
                ours!(#array.shape()[#axis])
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

    /// Statements that check all the rows against the input, which is the length of the first.
    fn check_width(&self) -> TokenStream {
        let (width, uneven) = (local("input", self.at), self.uneven);
        self.visit(
            ours!(at self.span => (*source)),
            0,
            &|items, length| ours!(if #items.iter().any(|item| #length != #width) { #uneven }),
        )
    }

    /// Statements that visit all the scalars that the path leads to from `place`, which its first
    /// `done` steps have reached. `last` gets each innermost array, and the scalar of an `item` of it.
    fn visit(
        &self,
        place: TokenStream,
        done: usize,
        last: &dyn Fn(TokenStream, TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (path, uneven) = (&self.input.slot.path, self.uneven);
        let next = |from: usize| {
            (from..path.len()).find_map(|at| match path[at] {
                Step::Each(length) => Some((at, length)),
                _ => None,
            })
        };
        let Some((axis, length)) = next(done) else { unreachable!("an array is left") };
        let items = match &path[done..axis] {
            [owner @ .., Step::Entries(nd)] => self.array(&self.site.project(place, owner), *nd),
            fields => self.slice(&self.site.project(place, fields), length),
        };
        let item = ours!(at self.span => (*item));
        let visit = match next(axis + 1) {
            Some(_) => {
                let inner = self.visit(item, axis + 1, last);
                ours!(for item in items { #inner })
            }
            None => last(ours!(items), self.scalar(item, &path[axis + 1..])),
        };
        let width = self.site.input(self.input.root, &[&path[..axis], &[Step::Length]].concat());
        let check = width.filter(|_| done > 0).map(|at| {
            let width = local("input", at);
            ours!(if items.len() != #width { #uneven })
        });
        ours!({ let items = #items; #check #visit })
    }

    fn array(&self, place: &TokenStream, Nd { element, rank }: Nd) -> TokenStream {
        let (element, dimension) = (prim(element), super::dimension(rank));
        ours!(at self.span => ::dxir::__private::nd::array::<#element, #dimension, _>(&#place))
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
