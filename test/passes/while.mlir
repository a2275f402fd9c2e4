// RUN: dxir-opt %s --dxir-derive | dxir-opt | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-to-llvm | mlir-translate --mlir-to-llvmir -o %t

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

// The return sweep is counted, by the passes that the forward sweep made.
// CHECK-LABEL: @counts_its_passes
// CHECK: %[[R:.*]]:3 = dxir.while
// CHECK: dxir.push
// CHECK: scf.for unsigned %{{.*}} = %c0 to %[[R]]#2
// CHECK-NEXT: dxir.pop
func.func @counts_its_passes(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}
}
