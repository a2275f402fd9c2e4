// RUN: dxir-opt %s --dxir-simplify | FileCheck %s

// Sums are factored, and products regrouped, where nothing can overflow for it.

// a*x-a*sin(y)
// CHECK-LABEL: @common_factor(
// CHECK-NEXT: %0 = math.sin %arg1
// CHECK-NEXT: %1 = arith.subf %arg0, %0
// CHECK-NEXT: %2 = arith.mulf %arg2, %1
// CHECK-NEXT: return %2
func.func @common_factor(%x: f64, %y: f64, %a: f64) -> f64 {
  %0 = arith.mulf %a, %x : f64
  %1 = math.sin %y : f64
  %2 = arith.mulf %a, %1 : f64
  %3 = arith.subf %0, %2 : f64
  return %3 : f64
}

// a*x+a*y
// CHECK-LABEL: @no_factor_of_any_sum(
// CHECK: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @no_factor_of_any_sum(%x: f64, %y: f64, %a: f64) -> f64 {
  %0 = arith.mulf %a, %x : f64
  %1 = arith.mulf %a, %y : f64
  %2 = arith.addf %0, %1 : f64
  return %2 : f64
}

// x/a+sin(y)/a
// CHECK-LABEL: @common_divisor(
// CHECK-NEXT: %0 = math.sin %arg1
// CHECK-NEXT: %1 = arith.addf %arg0, %0
// CHECK-NEXT: %2 = arith.divf %1, %arg2
// CHECK-NEXT: return %2
func.func @common_divisor(%x: f64, %y: f64, %a: f64) -> f64 {
  %0 = arith.divf %x, %a : f64
  %1 = math.sin %y : f64
  %2 = arith.divf %1, %a : f64
  %3 = arith.addf %0, %2 : f64
  return %3 : f64
}

// z+sin(a)*x+sin(a)*sin(y)
// CHECK-LABEL: @factor_past_term(
// CHECK-NEXT: %0 = math.sin %arg3
// CHECK-NEXT: %1 = math.sin %arg1
// CHECK-NEXT: %2 = arith.addf %arg0, %1
// CHECK-NEXT: %3 = arith.mulf %0, %2
// CHECK-NEXT: %4 = arith.addf %arg2, %3
// CHECK-NEXT: return %4
func.func @factor_past_term(%x: f64, %y: f64, %z: f64, %a: f64) -> f64 {
  %0 = math.sin %a : f64
  %1 = arith.mulf %0, %x : f64
  %2 = arith.addf %z, %1 : f64
  %3 = math.sin %y : f64
  %4 = arith.mulf %0, %3 : f64
  %5 = arith.addf %2, %4 : f64
  return %5 : f64
}

// z-sin(a)*x+sin(a)*sin(y)
// CHECK-LABEL: @factor_past_minuend(
// CHECK-NEXT: %0 = math.sin %arg3
// CHECK-NEXT: %1 = math.sin %arg1
// CHECK-NEXT: %2 = arith.subf %arg0, %1
// CHECK-NEXT: %3 = arith.mulf %0, %2
// CHECK-NEXT: %4 = arith.subf %arg2, %3
// CHECK-NEXT: return %4
func.func @factor_past_minuend(%x: f64, %y: f64, %z: f64, %a: f64) -> f64 {
  %0 = math.sin %a : f64
  %1 = arith.mulf %0, %x : f64
  %2 = arith.subf %z, %1 : f64
  %3 = math.sin %y : f64
  %4 = arith.mulf %0, %3 : f64
  %5 = arith.addf %2, %4 : f64
  return %5 : f64
}

// sin(a)*x-z+sin(a)*sin(y)
// CHECK-LABEL: @factor_past_subtrahend(
// CHECK-NEXT: %0 = math.sin %arg3
// CHECK-NEXT: %1 = math.sin %arg1
// CHECK-NEXT: %2 = arith.addf %arg0, %1
// CHECK-NEXT: %3 = arith.mulf %0, %2
// CHECK-NEXT: %4 = arith.subf %3, %arg2
// CHECK-NEXT: return %4
func.func @factor_past_subtrahend(%x: f64, %y: f64, %z: f64, %a: f64) -> f64 {
  %0 = math.sin %a : f64
  %1 = arith.mulf %0, %x : f64
  %2 = arith.subf %1, %z : f64
  %3 = math.sin %y : f64
  %4 = arith.mulf %0, %3 : f64
  %5 = arith.addf %2, %4 : f64
  return %5 : f64
}

// (x*3+1)*5
// CHECK-LABEL: @affine(
// CHECK-NEXT: %cst = arith.constant 1.500000e+01
// CHECK-NEXT: %cst_0 = arith.constant 5.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: %1 = arith.addf %0, %cst_0
// CHECK-NEXT: return %1
func.func @affine(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 1.0 : f64
  %3 = arith.addf %1, %2 : f64
  %4 = arith.constant 5.0 : f64
  %5 = arith.mulf %3, %4 : f64
  return %5 : f64
}

// abs(exp(x))
// CHECK-LABEL: @own_size(
// CHECK-NEXT: %0 = math.exp %arg0
// CHECK-NEXT: return %0
func.func @own_size(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = math.absf %0 : f64
  return %1 : f64
}

// x*sin(a)*sin(b), x*sin(b)
// CHECK-LABEL: @swap(
// CHECK-NEXT: %0 = math.sin %arg1
// CHECK-NEXT: %1 = math.sin %arg2
// CHECK-NEXT: %2 = arith.mulf %arg0, %1
// CHECK-NEXT: %3 = arith.mulf %0, %2
// CHECK-NEXT: return %3, %2
func.func @swap(%x: f64, %a: f64, %b: f64) -> (f64, f64) {
  %0 = math.sin %a : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = math.sin %b : f64
  %3 = arith.mulf %1, %2 : f64
  %4 = arith.mulf %x, %2 : f64
  return %3, %4 : f64, f64
}

// x*(sin(a)*sin(b)), x*sin(a)
// CHECK-LABEL: @in_turn(
// CHECK-NEXT: %0 = math.sin %arg1
// CHECK-NEXT: %1 = math.sin %arg2
// CHECK-NEXT: %2 = arith.mulf %0, %arg0
// CHECK-NEXT: %3 = arith.mulf %1, %2
// CHECK-NEXT: return %3, %2
func.func @in_turn(%x: f64, %a: f64, %b: f64) -> (f64, f64) {
  %0 = math.sin %a : f64
  %1 = math.sin %b : f64
  %2 = arith.mulf %0, %1 : f64
  %3 = arith.mulf %x, %2 : f64
  %4 = arith.mulf %x, %0 : f64
  return %3, %4 : f64, f64
}

// x*a*b, x*b
// CHECK-LABEL: @no_swap_of_any_factors(
// CHECK: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @no_swap_of_any_factors(%x: f64, %a: f64, %b: f64) -> (f64, f64) {
  %0 = arith.mulf %x, %a : f64
  %1 = arith.mulf %0, %b : f64
  %2 = arith.mulf %x, %b : f64
  return %1, %2 : f64, f64
}

// x*3*y*0.5
// CHECK-LABEL: @factors_apart(
// CHECK-NEXT: %cst = arith.constant 1.500000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg1
// CHECK-NEXT: %1 = arith.mulf %0, %cst
// CHECK-NEXT: return %1
func.func @factors_apart(%x: f64, %y: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.mulf %1, %y : f64
  %3 = arith.constant 0.5 : f64
  %4 = arith.mulf %2, %3 : f64
  return %4 : f64
}

// (x*0.5)*(y*6)
// CHECK-LABEL: @factors_across(
// CHECK-NEXT: %cst = arith.constant 3.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg1
// CHECK-NEXT: %1 = arith.mulf %0, %cst
// CHECK-NEXT: return %1
func.func @factors_across(%x: f64, %y: f64) -> f64 {
  %0 = arith.constant 0.5 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 6.0 : f64
  %3 = arith.mulf %y, %2 : f64
  %4 = arith.mulf %1, %3 : f64
  return %4 : f64
}

// x/(a*a+1), y/(a*a+1)
// CHECK-LABEL: @reciprocal(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg2, %arg2
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: %2 = arith.divf %cst, %1
// CHECK-NEXT: %3 = arith.mulf %arg0, %2
// CHECK-NEXT: %4 = arith.mulf %2, %arg1
// CHECK-NEXT: return %3, %4
func.func @reciprocal(%x: f64, %y: f64, %a: f64) -> (f64, f64) {
  %0 = arith.mulf %a, %a : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.divf %x, %2 : f64
  %4 = arith.divf %y, %2 : f64
  return %3, %4 : f64, f64
}

// x/(a*a+1)
// CHECK-LABEL: @no_reciprocal_for_one(
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.divf
// CHECK-NEXT: return
func.func @no_reciprocal_for_one(%x: f64, %a: f64) -> f64 {
  %0 = arith.mulf %a, %a : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.divf %x, %2 : f64
  return %3 : f64
}

// x/a, y/a, z/a
// CHECK-LABEL: @no_plain_reciprocal_of_any(
// CHECK: arith.divf
// CHECK-NEXT: arith.divf
// CHECK-NEXT: arith.divf
// CHECK-NEXT: return
func.func @no_plain_reciprocal_of_any(%x: f64, %y: f64, %z: f64, %a: f64) -> (f64, f64, f64) {
  %0 = arith.divf %x, %a : f64
  %1 = arith.divf %y, %a : f64
  %2 = arith.divf %z, %a : f64
  return %0, %1, %2 : f64, f64, f64
}

// x/a, y/a, z/a, b/a
// CHECK-LABEL: @lifted_reciprocal(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %cst_0 = arith.constant 1.8446744073709552E+19
// CHECK-NEXT: %cst_1 = arith.constant 5.4210108624275222E-20
// CHECK-NEXT: %0 = math.absf %arg3
// CHECK-NEXT: %1 = arith.cmpf olt, %0, %cst_1
// CHECK-NEXT: %2 = arith.select %1, %cst_0, %cst
// CHECK-NEXT: %3 = arith.mulf %arg0, %2
// CHECK-NEXT: %4 = arith.mulf %arg3, %2
// CHECK-NEXT: %5 = arith.divf %cst, %4
// CHECK-NEXT: %6 = arith.mulf %3, %5
// CHECK-NEXT: %7 = arith.mulf %2, %arg1
// CHECK-NEXT: %8 = arith.mulf %5, %7
// CHECK-NEXT: %9 = arith.mulf %2, %arg2
// CHECK-NEXT: %10 = arith.mulf %5, %9
// CHECK-NEXT: %11 = arith.mulf %2, %arg4
// CHECK-NEXT: %12 = arith.mulf %5, %11
// CHECK-NEXT: return %6, %8, %10, %12
func.func @lifted_reciprocal(%x: f64, %y: f64, %z: f64, %a: f64, %b: f64) -> (f64, f64, f64, f64) {
  %0 = arith.divf %x, %a : f64
  %1 = arith.divf %y, %a : f64
  %2 = arith.divf %z, %a : f64
  %3 = arith.divf %b, %a : f64
  return %0, %1, %2, %3 : f64, f64, f64, f64
}
