// RUN: dxir-opt %s --dxir-batch --symbol-dce --dxir-share | FileCheck %s

func.func private @item(%x: f64, %a: tensor<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : tensor<?xf64>
  %sum = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    %entry = tensor.extract %a[%j] : tensor<?xf64>
    %common = math.exp %entry : f64
    %product = arith.mulf %common, %s : f64
    %own = math.sin %product : f64
    scf.yield %own : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @batch
// CHECK: scf.if %[[PAYS:[0-9]+]] {
// CHECK-NOT: math.sin
// CHECK: math.exp
// CHECK-NEXT: dxir.push
// CHECK-NOT: math.sin
// CHECK: %[[TABLE:.*]] = scf.for
// CHECK-NEXT: dxir.pop
// CHECK: scf.if %[[PAYS]] -> (f64)
// CHECK-NEXT: tensor.extract %[[TABLE]]
// CHECK: } else {
// CHECK-NEXT: math.exp
// CHECK: math.sin
func.func @batch(%xs: tensor<?xf64>, %a: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %ys = dxir.vmap @item(%xs, %a) over [0] count %n widths() : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
  return %ys : tensor<?xf64>
}
