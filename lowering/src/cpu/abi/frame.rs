//! The run-time [`Frame`](dxir_runtime::Frame), as compiled code uses it.

use super::pointers::{self, pointer_type, word};
use dxir_dialects::{Builder, Kind, Op, Scalar, Type, Value};
use dxir_runtime::Frame as Layout;

/// The pointer to the frame.
#[derive(Clone, Copy)]
pub(super) struct Frame(pub Value);

/// Asks an [`Output`](dxir_runtime::Output) for memory. It holds its service as a frame does.
pub(super) fn reserve(b: Builder, output: Value, length: Value) -> Value {
    let service = dxir_runtime::Output::<u8>::RESERVE;
    Frame(output).call(b, service, &[word(b, length)], &[pointer_type(b)]).value()
}

impl Frame {
    fn field(self, b: Builder, offset: usize) -> Value {
        pointers::element_at(b, b.ty(Scalar::I8), self.0, b.index(offset))
    }

    fn call(self, b: Builder, service: usize, args: &[Value], results: &[Type]) -> Op {
        let operands =
            [&[pointers::load(b, pointer_type(b), self.field(b, service)), self.0], args].concat();
        b.op(Kind::LlvmCall, &operands)
            .segments(&[operands.len(), 0])
            .attr("op_bundle_sizes", b.i32s_attr(&[]))
            .build(results)
    }

    /// The CPU level, as an `i32`.
    pub fn level(self, b: Builder) -> Value {
        pointers::load(b, b.ty(Scalar::I32), self.field(b, Layout::LEVEL))
    }

    /// Leaves one detail of a failed check.
    pub fn report(self, b: Builder, position: usize, detail: Value) {
        pointers::store(b, detail, self.field(b, Layout::DETAILS + position * size_of::<u64>()));
    }

    pub fn allocate(self, b: Builder, bytes: Value) -> Value {
        self.call(b, Layout::ALLOCATE, &[word(b, bytes)], &[pointer_type(b)]).value()
    }

    pub fn release(self, b: Builder, start: Value) {
        self.call(b, Layout::RELEASE, &[start], &[]);
    }

    pub fn call_back(self, b: Builder, number: Value, words: Value, count: usize) {
        self.call(b, Layout::CALL_BACK, &[number, words, word(b, b.index(count))], &[]);
    }

    /// Runs the kernel that these words describe.
    pub fn kernel(self, b: Builder, words: Value, count: usize) {
        self.call(b, Layout::KERNEL, &[words, word(b, b.index(count))], &[]);
    }

    /// Runs the loop that these words describe as tasks, and gives its status.
    pub fn split(self, b: Builder, words: Value) -> Value {
        self.call(b, Layout::SPLIT, &[words], &[b.ty(Scalar::I32)]).value()
    }

    /// Moves a stack to where `extra` more elements fit, and gives its new start and capacity.
    pub fn grow(
        self,
        b: Builder,
        start: Value,
        length: Value,
        extra: Value,
        element: Type,
    ) -> (Value, Value) {
        let [length, extra, size] =
            [length, extra, b.index(pointers::size_of(element))].map(|index| word(b, index));
        let room = self
            .call(
                b,
                Layout::GROW,
                &[start, length, extra, size],
                &[b.parse_type("!llvm.struct<(ptr, i64)>")],
            )
            .value();
        (pointers::field(b, start.ty(), room, 0), pointers::field(b, length.ty(), room, 1))
    }
}
