//! Keeps the memory of erased ops until the pass ends.
//!
//! Handles compare by address. If a new op could take the place of an erased one, it would inherit all that
//! a pass's tables say of that.

use super::Op;
use mlir_sys::MlirOperation;
use std::cell::RefCell;

unsafe extern "C" {
    safe fn dxirUnlink(op: MlirOperation);
}

thread_local! {
    /// Those of the innermost pass that is running.
    static KEPT: RefCell<Option<Vec<Op>>> = const { RefCell::new(None) };
}

pub(super) fn erase(op: Op) {
    dxirUnlink(op.0);
    KEPT.with_borrow_mut(|kept| kept.as_mut().map_or_else(|| free(op), |kept| kept.push(op)));
}

/// Runs a pass, which must not unwind.
pub(crate) fn keep_during<T>(pass: impl FnOnce() -> T) -> T {
    let outer = KEPT.replace(Some(Vec::new()));
    let result = pass();
    KEPT.replace(outer).into_iter().flatten().for_each(free);
    result
}

/// Frees at once. This is for a whole module, which must not outlive its context, and may end with its thread.
pub(crate) fn free(op: Op) {
    ffi!(mlirOperationDestroy(op.0));
}

#[cfg(test)]
mod tests {
    use crate::Module;
    use std::collections::HashSet;

    #[test]
    fn no_value_of_a_pass_is_taken_for_an_earlier_one() {
        let module = Module::new();
        let b = module.builder();
        let one = b.index(1);
        let short_lived = |_| {
            let sum = b.add(one, one);
            sum.def().unwrap().erase();
            assert!(!one.is_used());
            sum
        };
        let values: HashSet<_> = super::keep_during(|| (0..100).map(short_lived).collect());
        assert_eq!(values.len(), 100);
    }

    #[test]
    fn a_module_may_end_inside_a_pass_or_with_its_thread() {
        thread_local!(static MODULE: Module = Module::new());
        let pass = || {
            drop(Module::new());
            super::KEPT.with_borrow(|kept| kept.as_ref().map(Vec::len))
        };
        let thread = std::thread::spawn(move || MODULE.with(|_| super::keep_during(pass)));
        assert_eq!(thread.join().unwrap(), Some(0));
    }
}
