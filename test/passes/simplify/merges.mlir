// RUN: dxir-opt %s --dxir-simplify | FileCheck %s

// The identities of a merge.

// phi(p, x+x, x*2)
// CHECK-LABEL: @same_arms(
// CHECK-NEXT: %0 = arith.addf %arg1, %arg1
// CHECK-NEXT: return %0
func.func @same_arms(%p: i1, %x: f64) -> f64 {
  %0 = arith.addf %x, %x : f64
  %1 = arith.constant 2.0 : f64
  %2 = arith.mulf %x, %1 : f64
  %3 = arith.select %p, %0, %2 : f64
  return %3 : f64
}

// phi(not(p), x, y)
// CHECK-LABEL: @inverted(
// CHECK-NEXT: %0 = arith.select %arg0, %arg2, %arg1
// CHECK-NEXT: return %0
func.func @inverted(%p: i1, %x: f64, %y: f64) -> f64 {
  %0 = arith.constant true
  %1 = arith.xori %p, %0 : i1
  %2 = arith.select %1, %x, %y : f64
  return %2 : f64
}

// phi(p, phi(p, x, y), z)
// CHECK-LABEL: @decided_yes(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg3
// CHECK-NEXT: return %0
func.func @decided_yes(%p: i1, %x: f64, %y: f64, %z: f64) -> f64 {
  %0 = arith.select %p, %x, %y : f64
  %1 = arith.select %p, %0, %z : f64
  return %1 : f64
}

// phi(p, x, phi(p, y, z))
// CHECK-LABEL: @decided_no(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg3
// CHECK-NEXT: return %0
func.func @decided_no(%p: i1, %x: f64, %y: f64, %z: f64) -> f64 {
  %0 = arith.select %p, %y, %z : f64
  %1 = arith.select %p, %x, %0 : f64
  return %1 : f64
}

// phi(p, phi(q, x, y), phi(q, x, z))
// CHECK-LABEL: @exchange(
// CHECK-NEXT: %0 = arith.select %arg0, %arg3, %arg4
// CHECK-NEXT: %1 = arith.select %arg1, %arg2, %0
// CHECK-NEXT: return %1
func.func @exchange(%p: i1, %q: i1, %x: f64, %y: f64, %z: f64) -> f64 {
  %0 = arith.select %q, %x, %y : f64
  %1 = arith.select %q, %x, %z : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2 : f64
}

// phi(p, sin(x), sin(y))
// CHECK-LABEL: @out_of_arms(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %1 = math.sin %0
// CHECK-NEXT: return %1
func.func @out_of_arms(%p: i1, %x: f64, %y: f64) -> f64 {
  %0 = math.sin %x : f64
  %1 = math.sin %y : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2 : f64
}

// sqrt(phi(p, 4, 9))
// CHECK-LABEL: @into_arms(
// CHECK-NEXT: %cst = arith.constant 2.000000e+00
// CHECK-NEXT: %cst_0 = arith.constant 3.000000e+00
// CHECK-NEXT: %0 = arith.select %arg0, %cst, %cst_0
// CHECK-NEXT: return %0
func.func @into_arms(%p: i1) -> f64 {
  %0 = arith.constant 4.0 : f64
  %1 = arith.constant 9.0 : f64
  %2 = arith.select %p, %0, %1 : f64
  %3 = math.sqrt %2 : f64
  return %3 : f64
}

// phi(p, z*x, y*z)
// CHECK-LABEL: @same_left(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %1 = arith.mulf %arg3, %0
// CHECK-NEXT: return %1
func.func @same_left(%p: i1, %x: f64, %y: f64, %z: f64) -> f64 {
  %0 = arith.mulf %z, %x : f64
  %1 = arith.mulf %y, %z : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2 : f64
}

// phi(p, x-z, y-z)
// CHECK-LABEL: @same_right(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %1 = arith.subf %0, %arg3
// CHECK-NEXT: return %1
func.func @same_right(%p: i1, %x: f64, %y: f64, %z: f64) -> f64 {
  %0 = arith.subf %x, %z : f64
  %1 = arith.subf %y, %z : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2 : f64
}

// phi(p, x*3, 0)*5
// CHECK-LABEL: @constant_right(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00
// CHECK-NEXT: %cst_0 = arith.constant 1.500000e+01
// CHECK-NEXT: %0 = arith.mulf %arg1, %cst_0
// CHECK-NEXT: %1 = arith.select %arg0, %0, %cst
// CHECK-NEXT: return %1
func.func @constant_right(%p: i1, %x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 0.0 : f64
  %3 = arith.select %p, %1, %2 : f64
  %4 = arith.constant 5.0 : f64
  %5 = arith.mulf %3, %4 : f64
  return %5 : f64
}

// 1/phi(p, 2, 4)
// CHECK-LABEL: @constant_left(
// CHECK-NEXT: %cst = arith.constant 2.500000e-01
// CHECK-NEXT: %cst_0 = arith.constant 5.000000e-01
// CHECK-NEXT: %0 = arith.select %arg0, %cst_0, %cst
// CHECK-NEXT: return %0
func.func @constant_left(%p: i1) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.constant 2.0 : f64
  %2 = arith.constant 4.0 : f64
  %3 = arith.select %p, %1, %2 : f64
  %4 = arith.divf %0, %3 : f64
  return %4 : f64
}

// phi(p, x, 0)+phi(p, 0, y)
// CHECK-LABEL: @same_condition(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %0
func.func @same_condition(%p: i1, %x: f64, %y: f64) -> f64 {
  %0 = arith.constant 0.0 : f64
  %1 = arith.select %p, %x, %0 : f64
  %2 = arith.select %p, %0, %y : f64
  %3 = arith.addf %1, %2 : f64
  return %3 : f64
}

// phi(p, x/y, a/b)
// CHECK-LABEL: @one_division(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg3
// CHECK-NEXT: %1 = arith.select %arg0, %arg2, %arg4
// CHECK-NEXT: %2 = arith.divf %0, %1
// CHECK-NEXT: return %2
func.func @one_division(%p: i1, %x: f64, %y: f64, %a: f64, %b: f64) -> f64 {
  %0 = arith.divf %x, %y : f64
  %1 = arith.divf %a, %b : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2 : f64
}

// phi(p, sin(x), sin(y)), sin(x), sin(y)
// CHECK-LABEL: @no_gain_from_shared_arms(
// CHECK: math.sin
// CHECK-NEXT: math.sin
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @no_gain_from_shared_arms(%p: i1, %x: f64, %y: f64) -> (f64, f64, f64) {
  %0 = math.sin %x : f64
  %1 = math.sin %y : f64
  %2 = arith.select %p, %0, %1 : f64
  return %2, %0, %1 : f64, f64, f64
}
