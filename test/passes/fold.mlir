// RUN: dxir-opt %s --dxir-fold --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @signs_sink_into_sums
// CHECK-NEXT: %[[P:.*]] = arith.mulf %arg0, %arg1
// CHECK-NEXT: %[[S:.*]] = arith.subf %arg1, %[[P]]
// CHECK-NEXT: return %[[S]]
func.func @signs_sink_into_sums(%x: f64, %y: f64) -> f64 {
  %n = arith.negf %x : f64
  %p = arith.mulf %n, %y : f64
  %s = arith.addf %p, %y : f64
  return %s : f64
}

// CHECK-LABEL: @only_exact_reciprocals
// CHECK: arith.mulf %arg0
// CHECK-NEXT: arith.divf
// CHECK-NEXT: arith.divf
func.func @only_exact_reciprocals(%x: f32) -> (f32, f32, f32) {
  %four = arith.constant 4.0 : f32
  %three = arith.constant 3.0 : f32
  %denormal = arith.constant 0x00000001 : f32
  %a = arith.divf %x, %four : f32
  %b = arith.divf %x, %three : f32
  %c = arith.divf %x, %denormal : f32
  return %a, %b, %c : f32, f32, f32
}

// Neither holds for an infinity.
// CHECK-LABEL: @assumes_nothing_finite
// CHECK: arith.mulf
// CHECK-NEXT: arith.subf
func.func @assumes_nothing_finite(%x: f64) -> (f64, f64) {
  %zero = arith.constant 0.0 : f64
  %a = arith.mulf %x, %zero : f64
  %b = arith.subf %x, %x : f64
  return %a, %b : f64, f64
}

// CHECK-LABEL: @reads_past_other_updates
// CHECK-NEXT: return %arg1
func.func @reads_past_other_updates(%a: tensor<2xf64>, %x: f64, %y: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.insert %x into %a[%c0] : tensor<2xf64>
  %c = dxir.accumulate %y into %b[%c1] : tensor<2xf64>
  %v = tensor.extract %c[%c0] : tensor<2xf64>
  return %v : f64
}

// CHECK-LABEL: @checks
// CHECK: dxir.assert %arg0, "first"
// CHECK-NEXT: dxir.assert %false, "overflows"
// CHECK-NEXT: return
func.func @checks(%ok: i1) {
  %c100 = arith.constant 100 : i8
  dxir.assert %ok, "first"
  dxir.assert %ok, "again"
  %unsigned = dxir.fits add %c100, %c100 : i8
  dxir.assert %unsigned, "fits"
  %signed = dxir.fits signed add %c100, %c100 : i8
  dxir.assert %signed, "overflows"
  return
}

// CHECK-LABEL: @dead_cycle_and_dead_tape
// CHECK-NEXT: return %arg0
func.func @dead_cycle_and_dead_tape(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tape = dxir.tape : !dxir.tape<f64>
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    dxir.push %s onto %tape : !dxir.tape<f64>
    %next = math.sin %s : f64
    scf.yield %next : f64
  }
  %unused = dxir.pop %tape : !dxir.tape<f64>
  return %x : f64
}

// CHECK-LABEL: @flattens_only_safe_branches
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.select
// CHECK-NEXT: scf.if
func.func @flattens_only_safe_branches(%c: i1, %d: i1, %x: f64, %a: tensor<?xf64>, %i: index) -> f64 {
  %y = scf.if %c -> f64 {
    %square = arith.mulf %x, %x : f64
    scf.yield %square : f64
  } else {
    scf.yield %x : f64
  }
  %z = scf.if %d -> f64 {
    %v = tensor.extract %a[%i] : tensor<?xf64>
    scf.yield %v : f64
  } else {
    scf.yield %y : f64
  }
  return %z : f64
}

// CHECK-LABEL: @counts_loops
// CHECK: scf.for unsigned %{{.*}} = %c0 to %c3 step %c1
func.func @counts_loops(%x: f64) -> f64 {
  %start = arith.constant -4 : i32
  %end = arith.constant 4 : i32
  %step = arith.constant 3 : i32
  %y = scf.for %k = %start to %end step %step iter_args(%s = %x) -> f64 : i32 {
    %next = math.sin %s : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// -----

// expected-error @+1 {{structured control flow}}
func.func @jumps() {
  cf.br ^next
^next:
  return
}

// -----

// The `or` in the branch does not come before the one after it.
// CHECK-LABEL: @unions
// CHECK: %[[AB:.*]] = arith.ori %arg0, %arg1
// CHECK-NEXT: %[[ABC:.*]] = arith.ori %[[AB]], %arg2
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.ori %arg0, %arg2
// CHECK: %[[AC:.*]] = arith.ori %arg2, %arg0
// CHECK-NEXT: return %[[ABC]], %[[ABC]], %[[ABC]], %[[AC]]
func.func @unions(%a: i1, %b: i1, %c: i1) -> (i1, i1, i1, i1) {
  %ab = arith.ori %a, %b : i1
  %abc = arith.ori %ab, %c : i1
  %bc = arith.ori %b, %c : i1
  %bca = arith.ori %bc, %a : i1
  %again = arith.ori %bca, %ab : i1
  scf.if %b {
    %inner = arith.ori %a, %c : i1
    dxir.assert %inner, "neither"
  }
  %ac = arith.ori %c, %a : i1
  return %abc, %bca, %again, %ac : i1, i1, i1, i1
}
