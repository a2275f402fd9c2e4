//! The entry points of the driver, after `cuda.h`: only those that DXIR calls.

/// Exports functions that give a `CUresult`. The body has the driver, and a context is current in
/// it if the mark is `current`.
macro_rules! exports {
    ($($needs:ident fn $name:ident($driver:pat $(, $param:ident: $ty:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($param: $ty),*) -> u32 {
            $crate::driver::enter(stringify!($name), $crate::driver::Needs::$needs, |$driver| $body)
        }
    )*};
}

mod cublas;
mod device;
mod graph;
mod module;
mod stream;

use crate::Counts;
use crate::fault::{Code, Fault, Result, require};
use crate::{memory::Heap, ptx::Kernel, race::Clock};
use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{CString, c_char};
use std::sync::{Arc, LazyLock, Mutex};

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);

thread_local! {
    static COUNTS: Cell<Counts> = Cell::default();
    /// How often the context is on the thread's stack.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static MESSAGE: Cell<*const c_char> = const { Cell::new(c"no error".as_ptr()) };
}

/// The handles of the one context and the one stream.
const CONTEXT: usize = 0xc0;
const STREAM: usize = 0x50;

#[derive(Default)]
struct Driver {
    is_initialised: bool,
    /// The fault of a kernel, which every later call gives too.
    sticky: Option<Fault>,
    heap: Heap,
    clock: Clock,
    /// The addresses of page-locked host memory.
    pinned: Vec<std::ops::Range<usize>>,
    /// What the stream has still to do, after `done` things.
    queue: VecDeque<stream::Work>,
    done: usize,
    /// For each event, how many things come before it.
    events: Table<usize>,
    modules: Table<Vec<(String, usize)>>,
    kernels: Table<Arc<Kernel>>,
    capture: Option<graph::Capture>,
    graphs: Table<Vec<stream::Work>>,
    executables: Table<graph::Executable>,
    cublas: cublas::Handle,
}

/// Objects by their handles, which are never 0 and never used again.
struct Table<T>(Vec<Option<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(vec![None])
    }
}

impl<T> Table<T> {
    fn add(&mut self, object: T) -> usize {
        self.0.push(Some(object));
        self.0.len() - 1
    }

    fn get(&mut self, handle: usize) -> Result<&mut T> {
        let object = self.0.get_mut(handle).and_then(Option::as_mut);
        object.ok_or_else(|| Code::InvalidHandle.because("a handle is not valid"))
    }

    fn remove(&mut self, handle: usize) -> Result {
        self.get(handle)?;
        self.0[handle] = None;
        Ok(())
    }
}

#[allow(non_camel_case_types, reason = "they are the marks of `exports!`")]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Needs {
    always,
    initialised,
    current,
}

fn enter(name: &str, needs: Needs, body: impl FnOnce(&mut Driver) -> Result) -> u32 {
    let run = |driver: &mut Driver| {
        require!(needs == Needs::always || driver.is_initialised, NotInitialized, "no cuInit yet");
        if needs == Needs::current {
            require!(DEPTH.get() > 0, InvalidContext, "no context is current");
            driver.sticky.clone().map_or(Ok(()), Err)?;
        }
        body(driver)
    };
    let Err(fault) = run(&mut DRIVER.lock().expect("a panic here aborts")) else { return 0 };
    // The caller may keep it for ever.
    MESSAGE.set(CString::new(format!("{name}: {}", fault.message)).unwrap_or_default().into_raw());
    fault.code as u32
}

fn count(field: fn(&mut Counts) -> &mut usize) {
    let mut counts = COUNTS.get();
    *field(&mut counts) += 1;
    COUNTS.set(counts);
}

fn setting(name: &str, default: usize) -> usize {
    let value = std::env::var(format!("MOCK_CUDA_{name}"));
    value.map_or(default, |value| value.parse().expect("a setting of the mock is a number"))
}

/// Where a function puts a result.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(self, value: T) -> Result {
        require!(!self.0.is_null(), InvalidValue, "a pointer is null");
        // SAFETY: the API has the caller pass a place for a `T`.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn mock_cuda_counts() -> Counts {
    COUNTS.take()
}
