// RUN: dxir-opt %s --dxir-batch --symbol-dce | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-to-linalg --dxir-vectorize | FileCheck %s --check-prefix=LANES
// RUN: dxir-opt %s --dxir-derive --dxir-to-llvm | mlir-translate --mlir-to-llvmir -o %t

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

func.func private @slope(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}

// CHECK-LABEL: @slopes
// CHECK: scf.for
// CHECK-NEXT: tensor.extract %arg0
// CHECK: } {dxir.batch}

// The items stop at different passes, so the loop goes on while any lane does.
// LANES-LABEL: @slopes
// LANES: dxir.while
// LANES: math.sin {{.*}} : vector<2xf64>
// LANES: vector.reduction <or>
func.func @slopes(%xs: tensor<?xf64>, %count: index, %n: index) -> tensor<?xf64> {
  %ys = dxir.vmap @slope(%xs, %n) over [0] count %count widths() : (tensor<?xf64>, index) -> tensor<?xf64>
  return %ys : tensor<?xf64>
}
