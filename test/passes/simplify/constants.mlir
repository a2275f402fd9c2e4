// RUN: dxir-opt %s --dxir-simplify | FileCheck %s

// Constants merge, and equals cancel.

// x*5*0.2
// CHECK-LABEL: @times_one(
// CHECK-NEXT: return %arg0
func.func @times_one(%x: f64) -> f64 {
  %0 = arith.constant 5.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 0.2 : f64
  %3 = arith.mulf %1, %2 : f64
  return %3 : f64
}

// (x+x)*3
// CHECK-LABEL: @double(
// CHECK-NEXT: %cst = arith.constant 6.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @double(%x: f64) -> f64 {
  %0 = arith.addf %x, %x : f64
  %1 = arith.constant 3.0 : f64
  %2 = arith.mulf %0, %1 : f64
  return %2 : f64
}

// x+0
// CHECK-LABEL: @plus_zero(
// CHECK-NEXT: return %arg0
func.func @plus_zero(%x: f64) -> f64 {
  %0 = arith.constant 0.0 : f64
  %1 = arith.addf %x, %0 : f64
  return %1 : f64
}

// float(n)-float(n)
// CHECK-LABEL: @minus_itself(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00
// CHECK-NEXT: return %cst
func.func @minus_itself(%n: i32) -> f64 {
  %0 = arith.uitofp %n : i32 to f64
  %1 = arith.subf %0, %0 : f64
  return %1 : f64
}

// x-x
// CHECK-LABEL: @no_difference_of_any(
// CHECK: arith.subf
// CHECK-NEXT: return
func.func @no_difference_of_any(%x: f64) -> f64 {
  %0 = arith.subf %x, %x : f64
  return %0 : f64
}

// (float(n)+1)/(float(n)+1)
// CHECK-LABEL: @over_itself(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: return %cst
func.func @over_itself(%n: i32) -> f64 {
  %0 = arith.uitofp %n : i32 to f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.divf %2, %2 : f64
  return %3 : f64
}

// x/x
// CHECK-LABEL: @no_quotient_of_any(
// CHECK: arith.divf
// CHECK-NEXT: return
func.func @no_quotient_of_any(%x: f64) -> f64 {
  %0 = arith.divf %x, %x : f64
  return %0 : f64
}

// x*(float(n)+1)/(float(n)+1)
// CHECK-LABEL: @times_then_over(
// CHECK-NEXT: return %arg1
func.func @times_then_over(%n: i32, %x: f64) -> f64 {
  %0 = arith.uitofp %n : i32 to f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.mulf %x, %2 : f64
  %4 = arith.divf %3, %2 : f64
  return %4 : f64
}

// x/(float(n)+1)*(float(n)+1)
// CHECK-LABEL: @over_then_times(
// CHECK-NEXT: return %arg1
func.func @over_then_times(%n: i32, %x: f64) -> f64 {
  %0 = arith.uitofp %n : i32 to f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.divf %x, %2 : f64
  %4 = arith.mulf %3, %2 : f64
  return %4 : f64
}

// x*3*5*7*9*11*13*15*17
// CHECK-LABEL: @two_factors(
// CHECK-NEXT: %cst = arith.constant 0x41806E7908000000
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @two_factors(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 5.0 : f64
  %3 = arith.mulf %1, %2 : f64
  %4 = arith.constant 7.0 : f64
  %5 = arith.mulf %3, %4 : f64
  %6 = arith.constant 9.0 : f64
  %7 = arith.mulf %5, %6 : f64
  %8 = arith.constant 11.0 : f64
  %9 = arith.mulf %7, %8 : f64
  %10 = arith.constant 13.0 : f64
  %11 = arith.mulf %9, %10 : f64
  %12 = arith.constant 15.0 : f64
  %13 = arith.mulf %11, %12 : f64
  %14 = arith.constant 17.0 : f64
  %15 = arith.mulf %13, %14 : f64
  return %15 : f64
}

// x*1e200*1e200
// CHECK-LABEL: @no_product_that_overflows(
// CHECK: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @no_product_that_overflows(%x: f64) -> f64 {
  %0 = arith.constant 1.0e+200 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.mulf %1, %0 : f64
  return %2 : f64
}

// x*9/3
// CHECK-LABEL: @factor_divisor(
// CHECK-NEXT: %cst = arith.constant 3.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @factor_divisor(%x: f64) -> f64 {
  %0 = arith.constant 9.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 3.0 : f64
  %3 = arith.divf %1, %2 : f64
  return %3 : f64
}

// x/3*9
// CHECK-LABEL: @divisor_factor(
// CHECK-NEXT: %cst = arith.constant 3.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @divisor_factor(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.divf %x, %0 : f64
  %2 = arith.constant 9.0 : f64
  %3 = arith.mulf %1, %2 : f64
  return %3 : f64
}

// x/3/5
// CHECK-LABEL: @two_divisors(
// CHECK-NEXT: %cst = arith.constant 1.500000e+01
// CHECK-NEXT: %0 = arith.divf %arg0, %cst
// CHECK-NEXT: return %0
func.func @two_divisors(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.divf %x, %0 : f64
  %2 = arith.constant 5.0 : f64
  %3 = arith.divf %1, %2 : f64
  return %3 : f64
}

// x+1-5
// CHECK-LABEL: @two_terms(
// CHECK-NEXT: %cst = arith.constant 4.000000e+00
// CHECK-NEXT: %0 = arith.subf %arg0, %cst
// CHECK-NEXT: return %0
func.func @two_terms(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.addf %x, %0 : f64
  %2 = arith.constant 5.0 : f64
  %3 = arith.subf %1, %2 : f64
  return %3 : f64
}

// 1-x+2
// CHECK-LABEL: @two_terms_around(
// CHECK-NEXT: %cst = arith.constant 3.000000e+00
// CHECK-NEXT: %0 = arith.subf %cst, %arg0
// CHECK-NEXT: return %0
func.func @two_terms_around(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.subf %0, %x : f64
  %2 = arith.constant 2.0 : f64
  %3 = arith.addf %1, %2 : f64
  return %3 : f64
}

// x+1+0.1
// CHECK-LABEL: @no_sum_that_rounds(
// CHECK: arith.addf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @no_sum_that_rounds(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.addf %x, %0 : f64
  %2 = arith.constant 0.1 : f64
  %3 = arith.addf %1, %2 : f64
  return %3 : f64
}

// x*y+1+0.1
// CHECK-LABEL: @two_terms_of_product(
// CHECK-NEXT: %cst = arith.constant 1.100000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg1
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: return %1
func.func @two_terms_of_product(%x: f64, %y: f64) -> f64 {
  %0 = arith.mulf %x, %y : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.constant 0.1 : f64
  %4 = arith.addf %2, %3 : f64
  return %4 : f64
}

// x+6755399441055744-6755399441055744
// CHECK-LABEL: @no_loss_of_a_rounding(
// CHECK: arith.addf
// CHECK-NEXT: arith.subf
// CHECK-NEXT: return
func.func @no_loss_of_a_rounding(%x: f64) -> f64 {
  %0 = arith.constant 6755399441055744.0 : f64
  %1 = arith.addf %x, %0 : f64
  %2 = arith.subf %1, %0 : f64
  return %2 : f64
}

// x*3+x*5
// CHECK-LABEL: @like_terms(
// CHECK-NEXT: %cst = arith.constant 8.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @like_terms(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 5.0 : f64
  %3 = arith.mulf %x, %2 : f64
  %4 = arith.addf %1, %3 : f64
  return %4 : f64
}

// x*3-x*10
// CHECK-LABEL: @unlike_terms(
// CHECK-NEXT: %cst = arith.constant -7.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @unlike_terms(%x: f64) -> f64 {
  %0 = arith.constant 3.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.constant 10.0 : f64
  %3 = arith.mulf %x, %2 : f64
  %4 = arith.subf %1, %3 : f64
  return %4 : f64
}

// x+x*0.5
// CHECK-LABEL: @growth(
// CHECK-NEXT: %cst = arith.constant 1.500000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @growth(%x: f64) -> f64 {
  %0 = arith.constant 0.5 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.addf %x, %1 : f64
  return %2 : f64
}

// x-x*0.25
// CHECK-LABEL: @decay(
// CHECK-NEXT: %cst = arith.constant 7.500000e-01
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @decay(%x: f64) -> f64 {
  %0 = arith.constant 0.25 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.subf %x, %1 : f64
  return %2 : f64
}

// x*5-x
// CHECK-LABEL: @excess(
// CHECK-NEXT: %cst = arith.constant 4.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst
// CHECK-NEXT: return %0
func.func @excess(%x: f64) -> f64 {
  %0 = arith.constant 5.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.subf %1, %x : f64
  return %2 : f64
}

// x*134217729-(x*134217729-x)
// CHECK-LABEL: @no_loss_of_a_split(
// CHECK: arith.mulf
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.subf
// CHECK-NEXT: return
func.func @no_loss_of_a_split(%x: f64) -> f64 {
  %0 = arith.constant 134217729.0 : f64
  %1 = arith.mulf %x, %0 : f64
  %2 = arith.subf %1, %x : f64
  %3 = arith.subf %1, %2 : f64
  return %3 : f64
}
