// RUN: dxir-opt %s --dxir-unswitch | FileCheck %s

// The whole nest is versioned on the inner axis. The choice along the outer one stays, and where it
// moves too, all rows are one.
// CHECK-LABEL: @broadcast
// CHECK: %[[HEIGHT:[0-9]+]] = arith.select %[[IS_ONE:[0-9]+]], %{{.*}}, %arg1
// CHECK: %[[WIDTH:[0-9]+]] = arith.select %[[IS_ONE]], %{{.*}}, %arg2
// CHECK: scf.if %arg4
// CHECK: scf.for {{.*}} to %[[HEIGHT]]
// CHECK: arith.select %arg3
// CHECK: scf.for {{.*}} to %[[WIDTH]]
// CHECK-NOT: arith.select
// CHECK: } else {
// CHECK: arith.select %arg4
func.func @broadcast(%x: tensor<?xf64>, %m: index, %n: index, %down: i1, %across: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %sum = scf.for unsigned %i = %c0 to %m step %c1 iter_args(%outer = %zero) -> f64 {
    %row = arith.select %down, %i, %c0 : index
    %start = arith.muli %row, %n : index
    %next = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%inner = %outer) -> f64 {
      %column = arith.select %across, %j, %c0 : index
      %at = arith.addi %start, %column : index
      %entry = tensor.extract %x[%at] : tensor<?xf64>
      %more = arith.addf %inner, %entry : f64
      scf.yield %more : f64
    }
    scf.yield %next : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @changing
// CHECK-NOT: scf.if
func.func @changing(%x: tensor<?xf64>, %n: index, %edge: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %sum = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%old = %zero) -> f64 {
    %moves = arith.cmpi ult, %j, %edge : index
    %at = arith.select %moves, %j, %c0 : index
    %entry = tensor.extract %x[%at] : tensor<?xf64>
    %more = arith.addf %old, %entry : f64
    scf.yield %more : f64
  }
  return %sum : f64
}
