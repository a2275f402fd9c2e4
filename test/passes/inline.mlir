// RUN: dxir-opt %s --dxir-inline --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @outer
// CHECK-NEXT: %[[A:.*]] = math.exp %arg0
// CHECK-NEXT: %[[B:.*]] = math.exp %[[A]]
// CHECK-NEXT: return %[[B]]
func.func @outer(%x: f64) -> f64 {
  %y = call @twice(%x) : (f64) -> f64
  return %y : f64
}

func.func private @twice(%x: f64) -> f64 {
  %a = call @once(%x) : (f64) -> f64
  %b = call @once(%a) : (f64) -> f64
  return %b : f64
}

func.func private @once(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

// -----

func.func @forever(%x: f64) -> f64 {
  // expected-error @+1 {{cannot expand `forever`, which is recursive}}
  %y = call @forever(%x) : (f64) -> f64
  return %y : f64
}
