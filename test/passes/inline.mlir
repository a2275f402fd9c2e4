// RUN: dxir-opt %s --dxir-inline --split-input-file | FileCheck %s

// CHECK-LABEL: @outer
// CHECK-NEXT: %[[A:.*]] = math.exp %arg0
// CHECK-NEXT: %[[B:.*]] = math.exp %[[A]]
// CHECK-NEXT: return %[[B]]
func.func @outer(%x: f64) -> f64 {
  %y = call @twice(%x) : (f64) -> f64
  return %y : f64
}

func.func private @twice(%x: f64) -> f64 {
  %a = call @once(%x) : (f64) -> f64
  %b = call @once(%a) : (f64) -> f64
  return %b : f64
}

func.func private @once(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

// -----

// The array is passed on as it is, and there is one place to return to, so only the factor is saved.
// CHECK-LABEL: @product
// CHECK-NOT: call
// CHECK: dxir.while
// CHECK: dxir.push
// CHECK-NOT: {{call |dxir.push}}
func.func @product(%a: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %is_empty = arith.cmpi eq, %n, %c0 : index
  %y = scf.if %is_empty -> f64 {
    scf.yield %one : f64
  } else {
    %last = arith.subi %n, %c1 : index
    %factor = tensor.extract %a[%last] : tensor<?xf64>
    %rest = func.call @product(%a, %last) : (tensor<?xf64>, index) -> f64
    %all = arith.mulf %rest, %factor : f64
    scf.yield %all : f64
  }
  return %y : f64
}
