// RUN: dxir-opt %s --dxir-version-narrow | FileCheck %s
// RUN: dxir-opt %s --dxir-version-narrow --dxir-to-linalg | FileCheck %s --check-prefix=LANES

// CHECK-LABEL: @rows
// CHECK: %[[IS_NARROW:.*]] = arith.cmpi ule, %arg3
// CHECK: scf.if %[[IS_NARROW]]
// CHECK: %[[WIDTH:.*]] = arith.minui %arg3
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
