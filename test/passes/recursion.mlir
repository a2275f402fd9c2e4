// RUN: dxir-opt %s --dxir-inline --split-input-file | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-checkpoint --split-input-file | FileCheck %s --check-prefix=CUT

// An array that each call updates and gives back is carried once.
// CHECK-LABEL: @mark
// CHECK: dxir.while {{.*}} : i1, i8, index, tensor<?xf64>, index {
// CHECK-NOT: tensor.empty
// CHECK: dxir.continue
func.func @mark(%n: index, %a: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f64
  %is_root = arith.cmpi eq, %n, %c0 : index
  %y = scf.if %is_root -> tensor<?xf64> {
    scf.yield %a : tensor<?xf64>
  } else {
    %parent = arith.divui %n, %c2 : index
    %begun = tensor.insert %one into %a[%parent] : tensor<?xf64>
    %above = func.call @mark(%parent, %begun) : (index, tensor<?xf64>) -> tensor<?xf64>
    %all = tensor.insert %one into %above[%n] : tensor<?xf64>
    scf.yield %all : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}

// -----

// A tree of height 4 has a version without calls.
// CHECK-LABEL: @tree
// CHECK: dxir.while
// CHECK: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK: arith.cmpi eq, %{{.*}}, %[[FOUR]]
// CHECK-NOT: dxir.push
// CHECK-COUNT-15: math.sin
func.func private @tree(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_leaf = arith.cmpi eq, %n, %c0 : index
  %y = scf.if %is_leaf -> f64 {
    scf.yield %x : f64
  } else {
    %below = arith.subi %n, %c1 : index
    %left = func.call @tree(%x, %below) : (f64, index) -> f64
    %turned = math.sin %left : f64
    %right = func.call @tree(%turned, %below) : (f64, index) -> f64
    scf.yield %right : f64
  }
  return %y : f64
}

// The stacks are part of what a chunk starts from.
// CUT-LABEL: @slope
// CUT: dxir.height
func.func @slope(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %dx = dxir.vjp @tree(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %dx : f64
}
