// RUN: dxir-opt %s --dxir-simplify --split-input-file | FileCheck %s

// A quotient by a count becomes a product, and the reciprocal leaves the loop.
// CHECK-LABEL: @invariant_divisor
// CHECK: %[[SHARE:.*]] = arith.divf
// CHECK-NEXT: scf.for
// CHECK-NOT: arith.divf
// CHECK: arith.mulf {{.*}}%[[SHARE]]
func.func @invariant_divisor(%v: tensor<?xf64>, %n: index, %count: i32) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %divisor = arith.uitofp %count : i32 to f64
  %mean = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %x = tensor.extract %v[%i] : tensor<?xf64>
    %term = arith.divf %x, %divisor : f64
    %next = arith.addf %sum, %term : f64
    scf.yield %next : f64
  }
  return %mean : f64
}

// Rounding 1 + c would lose most of c in every pass.
// CHECK-LABEL: @slow_growth
// CHECK: scf.for
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
func.func @slow_growth(%start: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rate = arith.constant 1.0e-7 : f32
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%x = %start) -> f32 {
    %gain = arith.mulf %x, %rate : f32
    %next = arith.addf %x, %gain : f32
    scf.yield %next : f32
  }
  return %end : f32
}

// What a comparison sees keeps its bits, also by way of a tape. The rest need not.
// CHECK-LABEL: @compared
// CHECK-COUNT-2: arith.mulf
// CHECK: dxir.push
// CHECK: arith.mulf %arg1
// CHECK-NEXT: return
func.func @compared(%x: f64, %y: f64) -> (i1, f64) {
  %c = arith.constant 0.1 : f64
  %tape = dxir.tape : !dxir.tape<f64>
  %0 = arith.mulf %x, %c : f64
  %1 = arith.mulf %0, %c : f64
  dxir.push %1 onto %tape : !dxir.tape<f64>
  %2 = dxir.pop %tape : !dxir.tape<f64>
  %is_tie = arith.cmpf oeq, %2, %c : f64
  %3 = arith.mulf %y, %c : f64
  %4 = arith.mulf %3, %c : f64
  return %is_tie, %4 : i1, f64
}

// -----

// While a derivative is still to be taken, the kink of |x| at 0 stays.
// CHECK-LABEL: @kink
// CHECK: math.absf
func.func @kink(%x: f64) -> f64 {
  %root = math.sqrt %x : f64
  %size = math.absf %root : f64
  return %size : f64
}

func.func @slope(%x: f64, %seed: f64) -> f64 {
  %y, %dx = dxir.vjp @kink(%x) wrt [0] seeds(%seed : f64) : (f64) -> (f64, f64)
  return %dx : f64
}
