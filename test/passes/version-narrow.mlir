// RUN: dxir-opt %s --dxir-version-narrow | FileCheck %s
// RUN: dxir-opt %s --dxir-version-narrow --dxir-to-linalg | FileCheck %s --check-prefix=LANES

// CHECK-LABEL: @rows
// CHECK: %[[IS_NARROW:.*]] = arith.cmpi ule, %arg3
// CHECK: %[[WIDTH:.*]] = arith.minui %arg3
// CHECK: scf.if %[[IS_NARROW]]
// CHECK: scf.for {{.*}} to %[[WIDTH]]
// CHECK: } else {
// CHECK: scf.for {{.*}} to %arg3

// The lanes go across narrow rows, and along wide ones.
// LANES: linalg.generic
// LANES: scf.for
// LANES: } else {
// LANES: scf.for
// LANES: linalg.generic
func.func @rows(%w: tensor<?xf64>, %x: tensor<?xf64>, %n: index, %d: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %row = arith.muli %i, %d : index
    %dot = scf.for unsigned %j = %c0 to %d step %c1 iter_args(%s = %zero) -> f64 {
      %weight = tensor.extract %w[%j] : tensor<?xf64>
      %at = arith.addi %row, %j : index
      %v = tensor.extract %x[%at] : tensor<?xf64>
      %p = arith.mulf %weight, %v : f64
      %next = arith.addf %s, %p : f64
      scf.yield %next : f64
    }
    %e = math.exp %dot : f64
    %more = arith.addf %sum, %e : f64
    scf.yield %more : f64
  }
  return %y : f64
}

// A sum over whole rows has a single loop for when they have one element.
// CHECK-LABEL: @loss
// CHECK: arith.cmpi eq, %arg3, %c1
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: else
// CHECK-COUNT-2: scf.for
func.func @loss(%x: tensor<?xf64>, %bias: tensor<?xf64>, %h: index, %w: index, %first: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for unsigned %i = %c0 to %h step %c1 iter_args(%total = %first) -> f64 {
    %start = arith.muli %i, %w : index
    %row = scf.for unsigned %j = %c0 to %w step %c1 iter_args(%s = %total) -> f64 {
      %at = arith.addi %start, %j : index
      %v = tensor.extract %x[%at] : tensor<?xf64>
      %b = tensor.extract %bias[%j] : tensor<?xf64>
      %term = arith.mulf %v, %b : f64
      %next = arith.addf %s, %term : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}
