// Valid IR that a pass is not made for is refused.

// RUN: dxir-opt %s --dxir-derive --dxir-check-finite --dxir-gpu-bind --split-input-file --verify-diagnostics

// The slope is 1, and must not come out as 0.
func.func private @narrow(%x: f64) -> f64 {
  // expected-error @+1 {{DXIR's passes do not take `f16`}}
  %half = arith.truncf %x : f64 to f16
  %y = arith.extf %half : f16 to f64
  return %y : f64
}

func.func @slope(%x: f64, %seed: f64) -> f64 {
  %y, %dx = dxir.vjp @narrow(%x) wrt [0] seeds(%seed : f64) : (f64) -> (f64, f64)
  return %dx : f64
}

// -----

// expected-error @+1 {{do not take `ui8`}}
func.func @unsigned(%x: ui8) { return }

// -----

// expected-error @+1 {{do not take `tensor<f64>`}}
func.func @no_axis(%x: tensor<f64>) { return }

// -----

// expected-error @+1 {{do not take `tensor<2x2xf64>`}}
func.func @two_axes(%x: tensor<2x2xf64>) { return }

// -----

// expected-error @+1 {{do not take `tensor<*xf64>`}}
func.func @unranked(%x: tensor<*xf64>) { return }

// -----

// expected-error @+1 {{`dxir-inline` takes scalars and tensors, not `vector<4xf64>`}}
func.func @lanes(%x: vector<4xf64>) { return }

// -----

// A pass of a loop that `dxir-checkpoint` runs again would store twice.
// expected-error @+1 {{`dxir-inline` takes scalars and tensors, not `memref<?xf64>`}}
func.func @buffer(%x: memref<?xf64>) { return }

// -----

func.func @outer() { return }

// expected-error @+1 {{do not look into a nested module}}
module {
  func.func @inner() { return }
}

// -----

// expected-error @+1 {{defined above its uses}}
%itself = arith.negf %itself : f64

// -----

%condition = arith.constant true
%outer = scf.if %condition -> f64 {
  // expected-error @+1 {{defined above its uses}}
  scf.yield %outer : f64
} else {
  scf.yield %outer : f64
}

// -----

func.func @unreached() {
  return
^first:
  // expected-error @+1 {{defined above its uses}}
  %a = arith.negf %b : f64
  cf.br ^second
^second:
  %b = arith.negf %a : f64
  cf.br ^first
}

// -----

// expected-error @+1 {{run `dxir-gpu-bufferize` before `dxir-gpu-bind`}}
func.func @tensors(%x: tensor<?xf64>) { return }

// -----

func.func @results(%x: i64) -> i64 {
  // expected-error @+1 {{run `dxir-gpu-bufferize` before `dxir-gpu-bind`}}
  return %x : i64
}

// -----

// expected-error @+1 {{`dxir.in_place` lists what the function does not have}}
func.func @positions(%x: tensor<?xf64>) -> tensor<?xf64> attributes {dxir.in_place = array<i64: 1, 0>} {
  return %x : tensor<?xf64>
}

// -----

// expected-error @+1 {{`dxir.in_place` must pair tensors of the same type, each once}}
func.func @wider(%x: tensor<?xf32>, %y: tensor<?xf64>) -> tensor<?xf64> attributes {dxir.in_place = array<i64: 0, 0>} {
  return %y : tensor<?xf64>
}

// -----

// expected-error @+1 {{must pair tensors}}
func.func @scalar(%x: f64) -> f64 attributes {dxir.in_place = array<i64: 0, 0>} {
  return %x : f64
}

// -----

// expected-error @+1 {{must pair tensors}}
func.func @shared(%x: tensor<?xf64>, %y: tensor<?xf64>) -> (tensor<?xf64>, tensor<?xf64>)
    attributes {dxir.in_place = array<i64: 0, 0, 0, 1>} {
  return %x, %y : tensor<?xf64>, tensor<?xf64>
}

// -----

func.func @axis(%x: tensor<?xf64>) -> index {
  %last = arith.constant -1 : index
  // expected-error @+1 {{the array has no such axis}}
  %length = tensor.dim %x, %last : tensor<?xf64>
  return %length : index
}
