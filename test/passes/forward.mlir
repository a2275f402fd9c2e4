// RUN: dxir-opt %s --dxir-forward --symbol-dce --dxir-fold --split-input-file | FileCheck %s

func.func private @f(%x: f64, %y: f64) -> f64 {
  %s = math.sin %x : f64
  %r = math.sqrt %y : f64
  %z = arith.addf %s, %r : f64
  return %z : f64
}

// The tangent of y is absent, so the root's slope is never computed.
// CHECK-LABEL: @by_one_argument
// CHECK-NEXT: %[[C:.*]] = math.cos %arg0
// CHECK-NEXT: %[[T:.*]] = arith.mulf %arg2, %[[C]]
// CHECK-NEXT: return %[[T]]
func.func @by_one_argument(%x: f64, %y: f64, %t: f64) -> f64 {
  %z, %dz = dxir.jvp @f(%x, %y) wrt [0] seeds(%t : f64) : (f64, f64) -> (f64, f64)
  return %dz : f64
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    %next = math.sin %s : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @carries_the_tangent
// CHECK-NOT: dxir.tape
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %arg0, %{{.*}} = %arg2) -> (f64, f64)
// CHECK-NOT: select
func.func @carries_the_tangent(%x: f64, %n: index, %t: f64) -> f64 {
  %y, %dy = dxir.jvp @f(%x, %n) wrt [0] seeds(%t : f64) : (f64, index) -> (f64, f64)
  return %dy : f64
}

// -----

func.func private @f(%x: f64) -> f64 {
  %y = math.sin %x : f64
  return %y : f64
}

func.func private @slope(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %dx = dxir.vjp @f(%x) wrt [0] seeds(%one : f64) : (f64) -> (f64, f64)
  return %dx : f64
}

// CHECK-LABEL: @over_reverse
// CHECK-NEXT: %[[S:.*]] = math.sin %arg0
// CHECK-NEXT: %[[P:.*]] = arith.mulf %arg1, %[[S]]
// CHECK-NEXT: %[[N:.*]] = arith.negf %[[P]]
// CHECK-NEXT: return %[[N]]
func.func @over_reverse(%x: f64, %t: f64) -> f64 {
  %y, %dy = dxir.jvp @slope(%x) wrt [0] seeds(%t : f64) : (f64) -> (f64, f64)
  return %dy : f64
}
