//! The closure that `target = gpu` gives. It hands the runtime its values on the device, and the native
//! function asks for their columns itself.

use super::{Code, Kernels, Passing, Site, dispatch, inputs, local, ours};
use crate::device::{Resident, Role};
use crate::model::Function;
use proc_macro2::TokenStream;

/// Its parameters.
pub fn parameters(site: Site) -> TokenStream {
    let (chain, residents) = (&site.interface.chain, site.interface.residents());
    let resident = |role| residents.iter().find(|it| it.role == role);
    let device = |at: usize, it: &Resident| match chain.params[at]
        .ty
        .as_ref()
        .map(|_| chain.params[at].gradient_type())
    {
        Some(ty) => ours!(::dxir::gpu::Device<#ty>),
        None => device_type(site, it),
    };
    let params = chain.params.iter().enumerate().map(|(at, param)| {
        let (name, ty) = (local("param", at), site.lent(&site.interface.wrapper.params[at]));
        match resident(Role::Param(at)).map(|it| device(at, it)) {
            Some(ty) if param.is_output() => ours!(#name: &mut #ty,),
            Some(ty) => ours!(#name: &#ty,),
            None => ours!(#name: #ty,),
        }
    });
    let buffers = chain.buffers().iter().map(|&at| {
        let (name, ty) = (local("buffer", at), resident(Role::Buffer(at)).map(|it| device(at, it)));
        ours!(#name: &mut #ty,)
    });
    params.chain(buffers).collect()
}

fn device_type(site: Site, resident: &Resident) -> TokenStream {
    let ty = site.rust_type(&resident.ty, true);
    ours!(::dxir::gpu::Device<#ty>)
}

/// The native module, and the closure's body. The call is sound for the reasons that it is on the CPU,
/// and since each value has the type whose columns the code was compiled for.
pub fn body(
    site: Site,
    function: &Function,
    code: &Code,
    Kernels { ptx, names, may_fail }: &Kernels,
    passing: &[Passing],
) -> (TokenStream, TokenStream) {
    let (bind, arguments) = inputs::bind(site, function, passing, &dispatch::uneven());
    let (module, residents) = (site.module(), site.interface.residents());
    let bound = residents.iter().enumerate().map(|(at, it)| {
        let (name, count) = (local("result", at), it.columns().len());
        match it.role {
            Role::Result => ours!(gpu::Bound::New(&mut #name, #count)),
            Role::Param(at) | Role::Buffer(at) => {
                let name = local(if it.role == Role::Param(at) { "param" } else { "buffer" }, at);
                match it.output {
                    Some(_) => ours!(gpu::Bound::Mut(gpu::columns_mut(#name))),
                    None => ours!(gpu::Bound::Ref(gpu::columns(#name))),
                }
            }
        }
    });
    let results = || residents.iter().enumerate().filter(|it| it.1.role == Role::Result);
    let mut values = results().map(|(at, it)| {
        let (name, ty) = (local("result", at), site.rust_type(&it.ty, true));
        ours!(unsafe { ::dxir::__private::gpu::assemble::<#ty>(#name) })
    });
    let result = site
        .interface
        .map_result(&mut |_| values.next().unwrap_or_default(), &|fields| ours!((#(#fields,)*)));
    let result = results().next().map(|_| result);
    let (empty, panics) =
        (results().map(|(at, _)| local("result", at)), dispatch::panics(code, None));
    let values = arguments.iter().map(|argument| &argument.value);
    let body = ours! {
        #bind
        #(let mut #empty = ::dxir::__private::gpu::Value::default();)*
        {
            use ::dxir::__private::gpu;
            static PROGRAM: gpu::Program = gpu::Program::new(#ptx, &[#(#names),*], |failure| #panics, #may_fail);
            gpu::call(&PROGRAM, &mut [#(#bound),*], |frame| unsafe { #module::derivative(frame, #(#values),*) });
        }
        #result
    };
    (dispatch::native(site, code, &arguments), body)
}
