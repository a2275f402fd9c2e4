// RUN: dxir-opt %s --dxir-peel | FileCheck %s

// One pass at each end keeps its branches. The passes between have none.
// CHECK-LABEL: @both_ends
// CHECK: %[[ENDS:.*]] = arith.minsi %arg1, %c2
// CHECK: %[[BETWEEN:.*]] = arith.subi %arg1, %[[ENDS]]
// CHECK: scf.for {{.*}} to %[[ENDS]]
// CHECK: scf.if
// CHECK: scf.for {{.*}} to %[[BETWEEN]]
// CHECK-NOT: {{scf.if|arith.select}}
// CHECK: return
func.func @both_ends(%x: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %has_left = arith.cmpi ugt, %i, %c0 : index
    %left = scf.if %has_left -> f64 {
      %before = arith.subi %i, %c1 : index
      %v = tensor.extract %x[%before] : tensor<?xf64>
      scf.yield %v : f64
    } else {
      scf.yield %zero : f64
    }
    %after = arith.addi %i, %c1 : index
    %is_last = arith.cmpi eq, %after, %n : index
    %term = arith.select %is_last, %zero, %left : f64
    %next = arith.addf %sum, %term : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @a_test_for_another_pass_stays
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @a_test_for_another_pass_stays(%x: f64, %n: index, %k: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %is_chosen = arith.cmpi eq, %i, %k : index
    %term = arith.select %is_chosen, %zero, %x : f64
    %next = arith.addf %sum, %term : f64
    scf.yield %next : f64
  }
  return %y : f64
}
