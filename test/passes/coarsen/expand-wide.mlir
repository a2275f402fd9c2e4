// RUN: dxir-opt %s --dxir-expand-wide | FileCheck %s

// Parts that are zero cost nothing: this is a product and its rounding error.
// CHECK-LABEL: @product
// CHECK: %[[P:.*]] = arith.mulf %arg0, %arg1
// CHECK: %[[N:.*]] = arith.negf %[[P]]
// CHECK: %[[E:.*]] = math.fma %arg0, %arg1, %[[N]]
// CHECK: %[[HIGH:.*]] = arith.addf %[[P]], %[[E]]
// CHECK: %[[TAKEN:.*]] = arith.subf %[[HIGH]], %[[P]]
// CHECK: %[[LOW:.*]] = arith.subf %[[E]], %[[TAKEN]]
// CHECK: return %[[HIGH]], %[[LOW]]
func.func @product(%a: f64, %b: f64) -> (f64, f64) {
  %zero = arith.constant 0.0 : f64
  %high, %low = dxir.wide_fma %a, %zero, %b, %zero, %zero, %zero
  return %high, %low : f64, f64
}
