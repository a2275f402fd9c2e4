// RUN: dxir-opt --dxir-pin-rounding %s | FileCheck %s

// CHECK-LABEL: @inverse_hyperbolic
// CHECK-NOT:     math.a{{sinh|cosh|tanh}}
// CHECK:         dxir.hypot
// CHECK-NOT:     math.a{{sinh|cosh|tanh}}
// CHECK:         return
func.func @inverse_hyperbolic(%x: f32) -> (f32, f32, f32) {
  %0 = math.asinh %x : f32
  %1 = math.acosh %x : f32
  %2 = math.atanh %x : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @powers(
// CHECK-SAME:      %[[X:.*]]: f64
// CHECK:         arith.mulf %[[X]], %[[X]]
// CHECK:         %[[THREE:.*]] = arith.constant 3.0
// CHECK:         %[[POWER:.*]] = arith.mulf %[[X]], %[[THREE]]
// CHECK:         math.exp2 %[[POWER]]
// CHECK:         math.powf %[[X]]
func.func @powers(%x: f64) -> (f64, f64, f64) {
  %two = arith.constant 2.0 : f64
  %eight = arith.constant 8.0 : f64
  %0 = math.powf %x, %two : f64
  %1 = math.powf %eight, %x : f64
  %2 = math.powf %x, %eight : f64
  return %0, %1, %2 : f64, f64, f64
}

// CHECK-LABEL: @beside_zero(
// CHECK-SAME:      %[[X:.*]]: f64
// CHECK:         %[[ABOVE:.*]] = arith.cmpf ogt, %[[X]], %[[ZERO:.*]] :
// CHECK:         arith.select %[[ABOVE]], %[[X]], %[[ZERO]]
// CHECK:         arith.minnumf
func.func @beside_zero(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %0 = arith.maxnumf %zero, %x : f64
  %1 = arith.minnumf %0, %x : f64
  return %1 : f64
}
