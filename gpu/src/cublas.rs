//! Large matrix products by cuBLAS, where that is installed.
//!
//! `cudarc` looks only for the cuBLAS of the toolkit that it was configured for, and this takes any.

use crate::context::Gpu;
use crate::error::{Error, Result};
use crate::pool::Buffer;
use cudarc::driver::sys::CUstream;
use libloading::Library;
use std::ffi::{OsStr, c_void};

/// The fewest multiplications that are worth a call. Below that, loading the library costs more time
/// than it is likely to save.
const LARGE: u64 = 1 << 22;
/// The bytes of workspace that its manual recommends for Hopper. With its own, a graph would allocate.
const WORKSPACE: usize = 32 << 20;
/// `CUBLAS_PEDANTIC_MATH`: all arithmetic is in the precision of the operands.
const PEDANTIC: u32 = 2;

type Handle = *mut c_void;
/// `cublas<t>gemmStridedBatched`.
#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    Handle, u32, u32, i32, i32, i32, &T, u64, i32, i64, u64, i32, i64, &T, u64, i32, i64, i32,
) -> u32;

pub(crate) struct Cublas {
    handle: Handle,
    single: Gemm<f32>,
    double: Gemm<f64>,
    _kept: (Library, Buffer),
}

/// `C += A·B`, or `C = A·B`, in the terms of cuBLAS.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Product {
    is_double: bool,
    is_fresh: bool,
    /// The batch, m, n and k.
    extents: [i32; 4],
    matrices: [Matrix; 3],
}

/// A matrix whose columns are contiguous, or the transpose of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Matrix {
    address: u64,
    is_transposed: bool,
    leading: i32,
    batch_stride: i64,
}

impl Matrix {
    /// From its address, and the strides of its batch, its rows and its columns.
    fn new([address, batch, down, across]: [u64; 4], rows: u64, columns: u64) -> Option<Self> {
        // Along an axis of one entry, any stride will do.
        let lies = |is_transposed, (fast, length), (slow, lines)| {
            let leading = if lines == 1 { length } else { slow };
            let leading = i32::try_from(leading)
                .ok()
                .filter(|_| (fast == 1 || length == 1) && leading >= length)?;
            Some(Self { address, is_transposed, leading, batch_stride: batch.try_into().ok()? })
        };
        lies(false, (down, rows), (across, columns))
            .or_else(|| lies(true, (across, columns), (down, rows)))
    }
}

impl Product {
    /// From the words of `Service::Gemm`, if it is large and its strides suit cuBLAS.
    pub fn new(words: &[u64]) -> Option<Self> {
        let (&[size, fresh, batch, m, n, k], matrices) = words.split_first_chunk()?;
        let &[a, b, c, ..] = matrices.as_chunks::<4>().0 else { return None };
        if [batch, m, n, k].into_iter().fold(1, u64::saturating_mul) < LARGE
            || batch > 1 && c[1] == 0
        {
            return None;
        }
        let by_columns = |[a, b, c]: [[u64; 4]; 3], m, n| {
            let c = Matrix::new(c, m, n).filter(|c| !c.is_transposed)?;
            let [batch, rows, columns, inner] =
                [batch, m, n, k].map(|extent| i32::try_from(extent).ok());
            Some(Self {
                is_double: size == 8,
                is_fresh: fresh != 0,
                extents: [batch?, rows?, columns?, inner?],
                matrices: [Matrix::new(a, m, k)?, Matrix::new(b, k, n)?, c],
            })
        };
        // A result by rows is Cᵀ = BᵀAᵀ by columns.
        let transposed =
            [b, a, c].map(|[address, batch, down, across]| [address, batch, across, down]);
        by_columns([a, b, c], m, n).or_else(|| by_columns(transposed, n, m))
    }
}

impl Cublas {
    pub fn multiply(&self, product: &Product) -> Result {
        let status = if product.is_double {
            self.call(self.double, product)
        } else {
            self.call(self.single, product)
        };
        let error = || Error::Driver {
            action: "multiply matrices",
            reason: format!("cuBLAS status {status}"),
        };
        (status == 0).then_some(()).ok_or_else(error)
    }

    fn call<T: From<u8>>(&self, gemm: Gemm<T>, product: &Product) -> u32 {
        let Product { is_fresh, extents: [batch, m, n, k], matrices: [a, b, c], .. } = *product;
        // With a β of 0, C is not read.
        let (alpha, beta) = (T::from(1), T::from(u8::from(!is_fresh)));
        // SAFETY: the handle is valid, and reads the two scalars on the host before it returns.
        unsafe {
            gemm(
                self.handle,
                a.is_transposed.into(),
                b.is_transposed.into(),
                m,
                n,
                k,
                &alpha,
                a.address,
                a.leading,
                a.batch_stride,
                b.address,
                b.leading,
                b.batch_stride,
                &beta,
                c.address,
                c.leading,
                c.batch_stride,
                batch,
            )
        }
    }

    /// # Safety
    ///
    /// If the library has the names of cuBLAS, they must be its functions.
    unsafe fn start(library: Library, gpu: &mut Gpu) -> Option<Self> {
        type Create = unsafe extern "C" fn(&mut Handle) -> u32;
        type SetStream = unsafe extern "C" fn(Handle, CUstream) -> u32;
        type SetWorkspace = unsafe extern "C" fn(Handle, u64, usize) -> u32;
        type SetMode = unsafe extern "C" fn(Handle, u32) -> u32;
        let (mut handle, passes) = (std::ptr::null_mut(), |status| (status == 0).then_some(()));
        // SAFETY: these are the types in `cublas_api.h`. The library and the workspace are kept.
        unsafe {
            let single = *library.get::<Gemm<f32>>("cublasSgemmStridedBatched").ok()?;
            let double = *library.get::<Gemm<f64>>("cublasDgemmStridedBatched").ok()?;
            passes(library.get::<Create>("cublasCreate_v2").ok()?(&mut handle))?;
            passes(library.get::<SetMode>("cublasSetMathMode").ok()?(handle, PEDANTIC))?;
            // Setting the stream resets the workspace, so it comes first.
            passes(library.get::<SetStream>("cublasSetStream_v2").ok()?(
                handle,
                gpu.stream.handle,
            ))?;
            let workspace = gpu.allocate(WORKSPACE).ok()?;
            passes(library.get::<SetWorkspace>("cublasSetWorkspace_v2").ok()?(
                handle,
                workspace.address,
                WORKSPACE,
            ))?;
            Some(Self { handle, single, double, _kept: (library, workspace) })
        }
    }
}

impl Gpu {
    /// Starts the cuBLAS that `DXIR_CUBLAS` names, which must work. With no such setting, it is any that
    /// the process has already, or finds on its path.
    fn find_cublas(&mut self) -> Result<Option<Cublas>> {
        // SAFETY: it is cuBLAS, or a library that the user vouches for.
        let open = |name: &OsStr| unsafe { Library::new(name) }.ok();
        // SAFETY: nothing else has the names of cuBLAS.
        let mut start = |library| unsafe { Cublas::start(library, self) };
        let Some(name) = std::env::var_os("DXIR_CUBLAS") else {
            #[cfg(unix)]
            let own = Some(libloading::os::unix::Library::this().into());
            #[cfg(not(unix))]
            let own = None;
            let others = ["libcublas.so.13", "libcublas.so.12"].map(OsStr::new).into_iter();
            return Ok(own.into_iter().chain(others.filter_map(open)).find_map(start));
        };
        if name == "0" {
            return Ok(None);
        }
        let reason = format!("DXIR_CUBLAS is {name:?}, which does not load or does not start");
        open(&name)
            .and_then(&mut start)
            .map(Some)
            .ok_or(Error::Driver { action: "start cuBLAS", reason })
    }

    pub fn has_cublas(&mut self) -> Result<bool> {
        if self.cublas.is_none() {
            self.cublas = Some(self.find_cublas()?);
        }
        Ok(matches!(self.cublas, Some(Some(_))))
    }
}
