// RUN: dxir-opt %s --dxir-to-linalg --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sum(%arg0: memref<?xf64>, %arg1: index, %arg2: memref<f64>)
// CHECK: linalg.generic {{.*}} ["reduction"]} ins(%subview : {{.*}}) outs(%alloca : memref<f64>)
func.func @sum(%a: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = tensor.extract %a[%k] : tensor<?xf64>
    %next = arith.addf %s, %v : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @map_into_the_output
// CHECK-NOT: memref.alloc
// CHECK: memref.subview %arg2
// CHECK: linalg.generic {{.*}} ["parallel"]
// CHECK-NOT: memref.copy
func.func @map_into_the_output(%a: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.empty(%n) : tensor<?xf64>
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %start) -> tensor<?xf64> {
    %v = tensor.extract %a[%k] : tensor<?xf64>
    %e = math.exp %v : f64
    %u = tensor.insert %e into %t[%k] : tensor<?xf64>
    scf.yield %u : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// CHECK-LABEL: @scatter_behind_its_check
// CHECK: linalg.fill
// CHECK: linalg.generic
// CHECK: dxir.assert
// CHECK: memref.atomic_rmw addf
func.func @scatter_behind_its_check(%at: tensor<?xindex>, %x: f64, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %start = tensor.splat %zero[%n] : tensor<?xf64>
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %start) -> tensor<?xf64> {
    %i = tensor.extract %at[%k] : tensor<?xindex>
    %ok = arith.cmpi ult, %i, %n : index
    dxir.assert %ok, "bounds"
    %e = math.exp %x : f64
    %u = dxir.accumulate %e into %t[%i] : tensor<?xf64>
    scf.yield %u : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// The argument is copied once, and never written.
// CHECK-LABEL: @dependent_passes_stay_a_loop
// CHECK: memref.copy %arg0, %arg2
// CHECK-NEXT: scf.for
// CHECK-NOT: {{linalg|copy}}
// CHECK: return
func.func @dependent_passes_stay_a_loop(%a: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %a) -> tensor<?xf64> {
    %v = tensor.extract %t[%k] : tensor<?xf64>
    %i = arith.addi %k, %c1 : index
    %u = tensor.insert %v into %t[%i] : tensor<?xf64>
    scf.yield %u : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// CHECK-LABEL: @small_state_has_one_home
// CHECK-NOT: iter_args
// CHECK: return
func.func @small_state_has_one_home(%a: tensor<2xf64>, %i: index, %n: index) -> tensor<2xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %a) -> tensor<2xf64> {
    %x = tensor.extract %t[%c0] : tensor<2xf64>
    %y = tensor.extract %t[%i] : tensor<2xf64>
    %u = tensor.from_elements %y, %x : tensor<2xf64>
    scf.yield %u : tensor<2xf64>
  }
  return %out : tensor<2xf64>
}

// -----

func.func @underived(%x: f64) -> f64 {
  // expected-error @+1 {{cannot lower `func.call`; run `--dxir-derive` first}}
  %y = call @underived(%x) : (f64) -> f64
  return %y : f64
}

// -----

// A result whose length the caller does not know is built in the memory that it asks for.
// CHECK-LABEL: @asked(%arg0: f64, %arg1: index, %arg2: memref<i64>)
// CHECK-NOT: memref.alloc
// CHECK: %[[OUT:.*]] = dxir.output %arg2 (%arg1) : memref<i64> to memref<?xf64>
// CHECK-NOT: memref.copy
func.func @asked(%x: f64, %n: index) -> tensor<?xf64> attributes {dxir.unsized = array<i64: 0>} {
  %all = tensor.splat %x[%n] : tensor<?xf64>
  return %all : tensor<?xf64>
}

// -----

// Rows of different lengths do not go across lanes, and a gather alone pays for none.
// CHECK-LABEL: @adjacency
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @adjacency(%lengths: tensor<?xindex>, %starts: tensor<?xindex>, %to: tensor<?xindex>, %v: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %total = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %start = tensor.extract %starts[%i] : tensor<?xindex>
    %length = tensor.extract %lengths[%i] : tensor<?xindex>
    %row = scf.for unsigned %k = %c0 to %length step %c1 iter_args(%t = %zero) -> f64 {
      %at = arith.addi %start, %k : index
      %j = tensor.extract %to[%at] : tensor<?xindex>
      %x = tensor.extract %v[%j] : tensor<?xf64>
      %more = arith.addf %t, %x : f64
      scf.yield %more : f64
    }
    %next = arith.addf %s, %row : f64
    scf.yield %next : f64
  }
  return %total : f64
}
