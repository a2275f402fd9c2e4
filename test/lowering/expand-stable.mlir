// RUN: dxir-opt %s --dxir-expand-stable --cse | FileCheck %s

// Both functions, of x and of -x, share one exponential and one division.
// CHECK-LABEL: @shared
// CHECK: math.absf %arg0
// CHECK: math.exp
// CHECK: arith.divf
// CHECK-NOT: {{math.exp|arith.divf|dxir}}
func.func @shared(%x: f32) -> (f32, f32, f32) {
  %minus = arith.negf %x : f32
  %rising = dxir.sigmoid %x : f32
  %falling = dxir.sigmoid %minus : f32
  %softplus = dxir.softplus %x : f32
  return %rising, %falling, %softplus : f32, f32, f32
}

// CHECK-LABEL: @slope
// CHECK-NOT: arith.select
// CHECK: return
func.func @slope(%x: f64) -> f64 {
  %minus = arith.negf %x : f64
  %rising = dxir.sigmoid %x : f64
  %falling = dxir.sigmoid %minus : f64
  %slope = arith.mulf %falling, %rising : f64
  return %slope : f64
}
