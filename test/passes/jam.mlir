// RUN: dxir-opt %s --dxir-jam | FileCheck %s

// Four rows share each read of the weights, and the rows left over run one by one.
// CHECK-LABEL: @rows
// CHECK: scf.for
// CHECK: :4 = scf.for
// CHECK-NEXT: tensor.extract %arg0
// CHECK-NOT: tensor.extract %arg0
// CHECK-COUNT-4: math.exp
// CHECK: scf.for
// CHECK: scf.for
// CHECK: math.exp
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
