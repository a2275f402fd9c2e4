//! The memory that the native function writes its results to, and the values made of them.

use super::{Argument, Site, local, ours, prim, variant};
use crate::interface::Home;
use crate::layout::{self, Slot, Step};
use crate::model::{AdtId, Prim, Ty};
use crate::signature;
use proc_macro2::{Ident, TokenStream};

pub struct Outputs<'a> {
    site: Site<'a>,
    results: Vec<(Slot, Home)>,
    /// Those, and the lengths that they imply.
    layout: Vec<Slot>,
}

/// A part of [`Interface::outputs`](crate::interface::Interface::outputs).
#[derive(Clone)]
struct Part {
    ty: Ty,
    path: Vec<Step>,
    /// Inside arrays, its position among all the elements.
    index: Option<TokenStream>,
}

impl Part {
    fn parts(&self) -> Vec<Self> {
        let part = |(step, _, ty)| Self {
            ty,
            path: [&self.path[..], &[step]].concat(),
            index: self.index.clone(),
        };
        layout::parts(&self.ty).into_iter().map(part).collect()
    }

    fn last_step(&self) -> &[Step] {
        &self.path[self.path.len() - 1..]
    }
}

/// The elements of an array.
struct Elements {
    /// Statements that find where they are, for the other fields to use.
    find: TokenStream,
    length: TokenStream,
    /// The variable for a position among them, and the element there.
    position: Ident,
    element: Part,
    /// All of them, if they are scalars.
    slice: Option<TokenStream>,
}

impl<'a> Outputs<'a> {
    pub fn new(site: Site<'a>) -> Self {
        let interface = site.interface;
        let (results, layout) = (interface.results(), interface.layout.slots(&interface.outputs));
        Self { site, results, layout }
    }

    /// The statements for before the call, and the arguments that follow the inputs.
    pub fn prepare(&self) -> (TokenStream, Vec<Argument>) {
        let (mut statements, mut arguments) = (TokenStream::new(), Vec::new());
        for (param, gradient, buffer) in self.buffers() {
            statements.extend(self.site.cursors(param));
            statements.extend(self.check(param, gradient.path.len(), &gradient, buffer));
        }
        for (at, (slot, home)) in self.results.iter().enumerate() {
            let (name, request, ty) = (local("output", at), local("request", at), prim(slot.prim));
            let fixed = |axes: &[Option<usize>]| {
                axes.iter().flatten().rfold(ty.clone(), |row, length| ours!([#row; #length]))
            };
            let mut pass = |ty, value| arguments.push(Argument { ty, value });
            let (rows, width) = match home {
                Home::Variable => {
                    let whole = if slot.is_array() { fixed(&slot.axes()) } else { ty.clone() };
                    statements.extend(
                        ours!(let mut #name = ::core::mem::MaybeUninit::<#whole>::uninit();),
                    );
                    pass(ours!(*mut #ty), ours!(#name.as_mut_ptr().cast()));
                    continue;
                }
                Home::Buffer => {
                    let (start, flat) =
                        super::flat_mut(self.buffer(slot), slot, local("staged", at));
                    statements.extend(ours! {
                        #start
                        let #name: &mut [#ty] = #flat;
                        let #name = (#name.as_mut_ptr(), #name.len());
                    });
                    pass(ours!(*mut #ty), ours!(#name.0));
                    slot.size().is_none().then(|| pass(prim(Prim::Usize), ours!(#name.1)));
                    continue;
                }
                Home::Input(_) => continue,
                Home::Vec => {
                    let row = fixed(&slot.axes()[1..]);
                    (ours!(::std::vec::Vec::<#row>::new()), slot.row_size().unwrap_or(1))
                }
                Home::Staging => (ours!(::dxir::__private::Staging::<#ty>::new()), 1),
            };
            statements.extend(ours! {
                let mut #name = #rows;
                let mut #request = ::dxir::__private::Output::new(&mut #name, #width);
            });
            pass(ours!(*mut ::core::ffi::c_void), ours!((&raw mut #request).cast()));
        }
        (statements, arguments)
    }

    /// Statements that fill the buffers with NaN, for a call that failed.
    pub fn spoil(&self) -> TokenStream {
        self.buffers().map(|(_, part, place)| self.store(&part, place, true)).collect()
    }

    /// The same for the arrays of several axes that the code updates in place.
    pub fn spoil_inputs(&self) -> TokenStream {
        let spoil = |&(input, at): &(usize, usize)| {
            self.store(&self.part(self.results[at].0.split().0), self.site.overwritten(input), true)
        };
        self.site
            .interface
            .in_place
            .iter()
            .filter(|it| self.results[it.1].0.is_entries())
            .map(spoil)
            .collect()
    }

    /// The end of the wrapper, after a call that passed its checks and so wrote every output.
    pub fn finish(&self) -> TokenStream {
        let interface = self.site.interface;
        let written = self.results.iter().enumerate().map(|(at, (slot, home))| {
            let (name, request) = (local("output", at), local("request", at));
            match home {
                Home::Variable => ours!(let #name = unsafe { #name.assume_init() };),
                Home::Staging if slot.is_lengths() => {

ours!(unsafe { #request.finish() }; ::dxir::__private::lengths_to_ends(&mut #name);)
}
Home::Vec | Home::Staging => ours!(unsafe { #request.finish() };),
                Home::Buffer | Home::Input(_) => TokenStream::new(),
            }
        });
        let mut parts = self.part(&[]).parts().into_iter();
        let result = parts.next().filter(|result| result.ty != Ty::Tuple(Vec::new()));
        let result = result.map(|result| self.build(&result));
        let params = interface.chain.params.iter().enumerate().filter(|(_, it)| it.is_output());
        let params = params.map(|(at, _)| local("param", at));
        let mut stores: TokenStream = params
            .zip(parts)
            .map(|(name, part)| self.store(&part, ours!((*#name)), false))
            .collect();
        let mut buffers: TokenStream =
            self.buffers().map(|(_, part, place)| self.store(&part, place, false)).collect();
        if let Some((Step::Variant(id, success, _), _)) =
            signature::success_step(&interface.wrapper.result)
        {
            let (tag, success) = (self.name(&[Step::Field(0), Step::Tag(id)]), success == 1);
            let spoil = self.spoil();
            // The closure, when it is run for its error, does its own writing.
            let own = interface.reruns.then(|| std::mem::take(&mut stores));
            buffers = ours!(if #tag == #success { #own #buffers } else { #spoil });
        }
        ours!(#(#written)* #stores #buffers #result)
    }

    fn part(&self, path: &[Step]) -> Part {
        let whole = Part { ty: self.site.interface.outputs.clone(), path: Vec::new(), index: None };
        path.iter().fold(whole, |part, step| {
            part.parts().into_iter().find(|it| it.last_step()[0] == *step).expect("a valid path")
        })
    }

    /// For each buffer: its parameter, the gradient, and its place.
    fn buffers(&self) -> impl Iterator<Item = (usize, Part, TokenStream)> {
        self.site.interface.buffers().into_iter().map(|(param, path)| {
            let name = local("buffer", param);
            (param, self.part(&path), ours!((*#name)))
        })
    }

    /// The part of a buffer that a slot is built in.
    fn buffer(&self, slot: &Slot) -> TokenStream {
        let owner = self.buffers().find(|(_, part, _)| slot.path.starts_with(&part.path));
        let (_, part, buffer) = owner.expect("the slot's home is a buffer");
        self.site.project_mut(buffer, &slot.place()[part.path.len()..])
    }

    /// Statements that panic unless a buffer has the lengths of its parameter. The path of `part`
    /// from `start` on is that within both.
    fn check(&self, param: usize, start: usize, part: &Part, place: TokenStream) -> TokenStream {
        if !layout::has_open_length(&part.ty) {
            return TokenStream::new();
        }
        if part.ty.as_nd().is_some() {
            let extent = |extent: &Part| self.site.input_extent(param, &extent.path[start..]);
            let shape: Vec<_> = part.parts()[1..].iter().map(extent).collect();
            let name = &self.site.interface.chain.params[param].label;
            return ours!(::dxir::__private::nd::check_buffer(#place.shape(), &[#(#shape),*], #name););
        }
        let Some((_, fixed)) = part.ty.element() else {
            let field = |field: Part| {
                self.check(
                    param,
                    start,
                    &field,
                    self.site.project(place.clone(), field.last_step()),
                )
            };
            return part.parts().into_iter().map(field).collect();
        };
        let own = fixed.is_none().then(|| {
            let length = self.site.input_length(param, &part.path[start..]);
            let name = &self.site.interface.chain.params[param].label;
            ours!(::dxir::__private::check_buffer(#place.len(), #length, #name);)
        });
        let rows = self.check(param, start, &part.parts()[0], ours!((*row)));
        let rows = (!rows.is_empty()).then(|| ours!(for row in #place.iter() { #rows }));
        ours!(#own #rows)
    }

    /// The variable that holds the slot at `path`.
    fn name(&self, path: &[Step]) -> Ident {
        local("output", self.position(path).expect("a slot that is passed"))
    }

    fn position(&self, path: &[Step]) -> Option<usize> {
        self.results.iter().position(|(slot, _)| slot.path == path)
    }

    fn length(&self, array: &Part) -> TokenStream {
        match array.ty.element() {
            Some((_, Some(fixed))) => ours!(#fixed),
            _ => super::length(&self.layout, &array.path, |path| self.name(path)),
        }
    }

    /// If compiled code has built an array in its final form, its variable and where that is.
    fn ready(&self, array: &Part) -> Option<(Ident, Home)> {
        let is_it = |(slot, home): &&(Slot, Home)| {
            slot.is_array() && slot.split().0 == array.path && *home != Home::Staging
        };
        self.results.iter().find(is_it).map(|(slot, home)| (self.name(&slot.path), *home))
    }

    /// The value of a part.
    fn build(&self, part: &Part) -> TokenStream {
        let (interface, parts) = (self.site.interface, part.parts());
        let built = |parts: &[Part]| parts.iter().map(|it| self.build(it)).collect::<Vec<_>>();
        match &part.ty {
            _ if part.path == interface.success() && !interface.chain.buffers().is_empty() => {
                self.build(&parts[0])
            }
            _ if interface.reruns
                && part.path == [Step::Field(0), Step::Variant(AdtId::Result, 1, 0)] =>
            {
                let args = (0..interface.closure.params.len()).map(|at| local("param", at));
                ours!(::dxir::__private::error(closure(#(#args),*)))
            }
            Ty::Prim(_) => {
                let (name, index) = (self.name(&part.path), part.index.iter());
                ours!(#name #([#index])*)
            }
            Ty::Unknown => ours!(::dxir::__private::blank()),
            Ty::Tuple(_) => {
                let fields = built(&parts);
                ours!((#(#fields,)*))
            }
            Ty::Struct(adt) => match adt.id {
                AdtId::Marked(id) => self.site.library.adt(id).build(0, &built(&parts)),
                AdtId::Tensor => {
                    let (ty, array) = (self.site.rust_type(&part.ty, true), self.build(&parts[0]));
                    ours!(<#ty as ::core::convert::From<_>>::from(#array))
                }
                _ => {
                    let (entries, shape) = (self.build(&parts[0]), built(&parts[1..]));
                    ours!(::dxir::__private::nd::owned([#(#shape),*], #entries))
                }
            },
            Ty::Enum(adt) => {
                let arms = (0..adt.variants.len()).map(|number| {
                    let is_own = |it: &&Part| matches!(it.last_step(), [Step::Variant(_, n, _)] if *n == number);
                    let fields = built(&parts.iter().filter(is_own).cloned().collect::<Vec<_>>());
                    let value = match (adt.id, variant(adt.id, number)) {
                        (AdtId::Marked(id), _) => self.site.library.adt(id).build(number, &fields),
                        (_, name) if fields.is_empty() => name,
                        (_, name) => ours!(#name(#(#fields),*)),
                    };
                    ours!(#number => #value,)
                });
                let tag = self.build(&parts[0]);
                ours!(match #tag as ::core::primitive::usize { #(#arms)* _ => ::core::unreachable!() })
            }
            Ty::Array(..) | Ty::Vec(_) => {
                if let Some((name, _)) = self.ready(part) {
                    return ours!(#name);
                }
                let elements = self.elements(part);
                let (find, length, each) = (&elements.find, &elements.length, self.each(&elements));
                match (part.ty.element(), &elements.slice) {
                    (Some((_, Some(_))), _) => {
                        ours!({ #find ::core::array::from_fn::<_, #length, _>(#each) })
                    }
                    (_, Some(slice)) => ours!({ #find #slice.to_vec() }),
                    _ => ours!({ #find (0..#length).map(#each).collect::<::std::vec::Vec<_>>() }),
                }
            }
        }
    }

    fn elements(&self, array: &Part) -> Elements {
        let [start, position] = ["start", "position"].map(|role| local(role, array.path.len()));
        let lengths = [&array.path[..], &[Step::Lengths]].concat();
        let (find, length) = match (&array.index, self.position(&lengths)) {
            (Some(row), Some(at)) => {
                let (ends, length) = (local("output", at), local("length", array.path.len()));
                (
                    ours!(let (#start, #length) = ::dxir::__private::row_span(&#ends, #row);),
                    ours!(#length),
                )
            }
            (Some(row), None) => {
                let length = self.length(array);
                (ours!(let #start = #row * #length;), length)
            }
            (None, _) => (ours!(let #start = 0;), self.length(array)),
        };
        let element = Part { index: Some(ours!((#start + #position))), ..array.parts().remove(0) };
        let slice = matches!(element.ty, Ty::Prim(_)).then(|| {
            let name = self.name(&element.path);
            ours!(#name[#start..][..#length])
        });
        Elements { find, length, position, element, slice }
    }

    /// A closure that gives the element at a position.
    fn each(&self, Elements { position, element, .. }: &Elements) -> TokenStream {
        let element = self.build(element);
        ours!(|#position: ::core::primitive::usize| #element)
    }

    /// As [`store`](Self::store), for an array of several axes.
    fn store_entries(&self, array: &Part, place: TokenStream, spoils: bool) -> TokenStream {
        let parts = array.parts();
        if spoils {
            return self.store(&parts[0], place, spoils);
        }
        let at = self.position(&parts[0].parts()[0].path).expect("the entries are passed");
        let copy = match self.results[at].1 {
            Home::Buffer => Some(local("staged", at)),
            Home::Input(input) => Some(local("copy", input)),
            _ => None,
        };
        if let Some(copy) = copy {
            return ours!(::dxir::__private::nd::unstage(&mut #place, &#copy););
        }
        let Elements { find, slice, .. } = self.elements(&parts[0]);
        let shape = parts[1..].iter().map(|extent| self.build(extent));
        ours!(#find ::dxir::__private::nd::replace(&mut #place, [#(#shape),*], &#slice);)
    }

    /// Statements that write a part to `place`, or else NaN to its floats.
    fn store(&self, part: &Part, place: TokenStream, spoils: bool) -> TokenStream {
        let is_buffer = part.path[0] == Step::Field(0);
        match (&part.ty, self.ready(part).filter(|_| !spoils)) {
            (Ty::Prim(float), _) if spoils && float.is_float() => {
                let ty = prim(*float);
                ours!(#place = <#ty>::NAN;)
            }
            (Ty::Prim(_), _) if spoils => TokenStream::new(),
            (ty, _) if ty.as_nd().is_some() => self.store_entries(part, place, spoils),
            (_, Some((_, Home::Buffer | Home::Input(_)))) => TokenStream::new(),
            (Ty::Prim(_) | Ty::Enum(_), _) | (_, Some(_)) => {
                let value = self.build(part);
                ours!(#place = #value;)
            }
            (Ty::Array(..) | Ty::Vec(_), _) if spoils => {
                let store = self.store(&part.parts()[0], ours!((*item)), spoils);
                ours!(for item in #place.iter_mut() { #store })
            }
            // The elements that stay keep their memory.
            (Ty::Vec(element), _) if !is_buffer && layout::has_open_length(element) => {
                let elements = self.elements(part);
                let Elements { find, length, position, element, .. } = &elements;
                let (store, each) =
                    (self.store(element, ours!((*item)), spoils), self.each(&elements));
                ours! {
                #find
                #place.truncate(#length);
                for (#position, item) in #place.iter_mut().enumerate() { #store }
                let kept = #place.len();
                #place.extend((kept..#length).map(#each));
                }
            }
            (Ty::Vec(_), _) if !is_buffer => {
                let elements = self.elements(part);
                let (find, length, each) = (&elements.find, &elements.length, self.each(&elements));
                ours!(#find #place.clear(); #place.extend((0..#length).map(#each));)
            }
            (Ty::Array(..) | Ty::Vec(_), _) => match self.elements(part) {
                Elements { find, slice: Some(slice), .. } => {
                    ours!(#find #place.copy_from_slice(&#slice);)
                }
                Elements { find, position, element, .. } => {
                    let store = self.store(&element, ours!((*item)), spoils);
                    ours!(#find for (#position, item) in #place.iter_mut().enumerate() { #store })
                }
            },
            _ => {
                let field = |field: Part| {
                    self.store(
                        &field,
                        self.site.project_mut(place.clone(), field.last_step()),
                        spoils,
                    )
                };
                part.parts().into_iter().map(field).collect()
            }
        }
    }
}
