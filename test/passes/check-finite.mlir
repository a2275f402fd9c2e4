// RUN: dxir-opt %s --dxir-derive --dxir-check-finite --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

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

// CHECK-LABEL: @checked_on_failure
// CHECK-NOT: dxir.assert
// CHECK: scf.if
// CHECK: dxir.assert {{.*}} "this input is NaN"
// CHECK: math.sin
// CHECK: dxir.assert {{.*}} is here, in pass {} of its loop"(%{{.*}}) loc("model.rs":7:3)
func.func @checked_on_failure(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}
