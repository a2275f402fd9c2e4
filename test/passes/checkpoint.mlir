// RUN: dxir-opt %s --dxir-derive --dxir-checkpoint | FileCheck %s

// Without coarsening, so that the loop has a return sweep.
module attributes {dxir.no_coarsening} {
func.func private @f(%x: f64, %n: index) -> f64 {
  %true = arith.constant true
  %go, %y = dxir.while %n (%true, %x) : i1, f64 {
  ^bb0(%k: index, %going: i1, %s: f64):
    %next = math.sin %s : f64 loc("model.rs":7:3)
    %more = arith.cmpf olt, %next, %s : f64
    dxir.continue %more, %next : i1, f64
  }
  return %y : f64
}

// CHECK-LABEL: @long
// CHECK: arith.minui %arg1, %c131072
// CHECK: dxir.while
// CHECK: math.cos
// CHECK: dxir.while
// CHECK-NEXT: ^bb0
// CHECK-NEXT: dxir.push
// CHECK: dxir.while
// CHECK-NOT: {{math.cos|dxir.push}}
// CHECK: scf.if
// CHECK-NEXT: dxir.pop
// CHECK: math.cos
func.func @long(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}

// CHECK-LABEL: @short
// CHECK: dxir.while
// CHECK-NOT: dxir.while
func.func @short(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %few = arith.constant 1000 : index
  %y, %d = dxir.vjp @f(%x, %few) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}
}
