// RUN: dxir-opt %s --dxir-collapse --split-input-file | FileCheck %s

// CHECK-LABEL: @rows
// CHECK: %[[ALL:.*]] = arith.muli %arg1, %arg2
// CHECK: scf.for unsigned %{{.*}} to %[[ALL]]
// CHECK-NOT: scf.for
func.func @rows(%x: tensor<?xf64>, %h: index, %w: index, %first: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for unsigned %i = %c0 to %h step %c1 iter_args(%total = %first) -> f64 {
    %start = arith.muli %i, %w : index
    %row = scf.for unsigned %j = %c0 to %w step %c1 iter_args(%s = %zero) -> f64 {
      %at = arith.addi %start, %j : index
      %v = tensor.extract %x[%at] : tensor<?xf64>
      %next = arith.addf %s, %v : f64
      scf.yield %next : f64
    }
    %sum = arith.addf %total, %row : f64
    scf.yield %sum : f64
  }
  return %r : f64
}

// -----

// One index starts again in each row.
// CHECK-LABEL: @weighted
// CHECK-COUNT-2: scf.for
func.func @weighted(%x: tensor<?xf64>, %h: index, %w: index, %first: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for unsigned %i = %c0 to %h step %c1 iter_args(%total = %first) -> f64 {
    %start = arith.muli %i, %w : index
    %row = scf.for unsigned %j = %c0 to %w step %c1 iter_args(%s = %total) -> f64 {
      %at = arith.addi %start, %j : index
      %v = tensor.extract %x[%at] : tensor<?xf64>
      %weight = tensor.extract %x[%j] : tensor<?xf64>
      %term = arith.mulf %v, %weight : f64
      %next = arith.addf %s, %term : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}
