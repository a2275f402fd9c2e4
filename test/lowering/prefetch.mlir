// RUN: dxir-opt %s --dxir-to-linalg --dxir-vectorize | FileCheck %s

// The next row is fetched if the matrix is large. The weights do not move.
// CHECK-LABEL: @rows
// CHECK: %[[LARGE:.*]] = arith.cmpi ugt, %{{.*}}, %c2097152
// CHECK: scf.if %[[LARGE]]
// CHECK-NOT: memref.prefetch %arg0
// CHECK: memref.prefetch %arg1
// CHECK-NOT: memref.prefetch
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
