// RUN: dxir-opt %s --dxir-to-linalg --dxir-multiversion --dxir-vectorize | FileCheck %s

// CHECK-LABEL: @dot.baseline
// CHECK-NOT: math.fma
// CHECK: vector.load {{.*}} vector<8xf64>
// CHECK-NOT: math.fma
// CHECK-LABEL: @dot.avx2
// CHECK: math.fma {{.*}} : vector<16xf64>
// CHECK: math.fma {{.*}} : vector<4xf64>
// CHECK: vector.maskedload {{.*}} into vector<4xf64>
// CHECK-LABEL: @dot.avx512
// CHECK: math.fma {{.*}} : vector<32xf64>
// CHECK-LABEL: @dot(
// CHECK-SAME: dxir.versions = [@dot.baseline, @dot.avx2, @dot.avx512]
func.func @dot(%a: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = tensor.extract %a[%k] : tensor<?xf64>
    %p = arith.mulf %v, %v : f64
    %next = arith.addf %s, %p : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @branch_masks_memory.avx2
// CHECK: %[[C:.*]] = arith.cmpf ogt
// CHECK: vector.maskedload %arg1[%{{.*}}], %[[C]]
func.func @branch_masks_memory(%a: tensor<?xf64>, %b: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = tensor.extract %a[%k] : tensor<?xf64>
    %c = arith.cmpf ogt, %v, %zero : f64
    %w = scf.if %c -> f64 {
      %u = tensor.extract %b[%k] : tensor<?xf64>
      scf.yield %u : f64
    } else {
      scf.yield %zero : f64
    }
    %next = arith.addf %s, %w : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// Both additions go into one store, and the lane that is shifted out is carried.
// CHECK-LABEL: @stencil.avx2
// CHECK: scf.for {{.*}} iter_args
// CHECK: vector.shuffle
// CHECK: vector.store
// CHECK-NEXT: scf.yield
func.func @stencil(%a: tensor<?xf64>, %d: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %d) -> tensor<?xf64> {
    %v = tensor.extract %a[%k] : tensor<?xf64>
    %next = arith.addi %k, %c1 : index
    %u = dxir.accumulate %v into %t[%k] : tensor<?xf64>
    %w = dxir.accumulate %v into %u[%next] : tensor<?xf64>
    scf.yield %w : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// Pairs are read by whole vectors, and their additions are interleaved.
// CHECK-LABEL: @pairs.avx2
// CHECK-NOT: {{vector.gather|memref.store}}
// CHECK: vector.shuffle
// CHECK-NOT: {{vector.gather|memref.store}}
// CHECK-COUNT-2: vector.store
// CHECK-NEXT: scf.yield
func.func @pairs(%a: tensor<?xf64>, %d: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %d) -> tensor<?xf64> {
    %first = arith.muli %k, %c2 : index
    %second = arith.addi %first, %c1 : index
    %v = tensor.extract %a[%first] : tensor<?xf64>
    %e = math.exp %v : f64
    %u = dxir.accumulate %v into %t[%first] : tensor<?xf64>
    %w = dxir.accumulate %e into %u[%second] : tensor<?xf64>
    scf.yield %w : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// Each lane adds its whole row, and the passes left over go one by one.
// CHECK-LABEL: @picked_rows.avx2
// CHECK-NOT: vector.gather
// CHECK: math.sqrt {{.*}} : vector<4xf64>
// CHECK-COUNT-4: vector.store {{.*}} vector<2xf64>
// CHECK: math.sqrt {{.*}} : vector<1xf64>
// CHECK-NOT: vector.maskedload
// CHECK-LABEL: @picked_rows.avx512
func.func @picked_rows(%a: tensor<?xf64>, %picks: tensor<?xindex>, %d: tensor<?xf64>, %n: index)
    -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%t = %d) -> tensor<?xf64> {
    %first = tensor.extract %picks[%k] : tensor<?xindex>
    %second = arith.addi %first, %c1 : index
    %v = tensor.extract %a[%first] : tensor<?xf64>
    %r = math.sqrt %v : f64
    %u = dxir.accumulate %v into %t[%first] : tensor<?xf64>
    %w = dxir.accumulate %r into %u[%second] : tensor<?xf64>
    scf.yield %w : tensor<?xf64>
  }
  return %out : tensor<?xf64>
}

// CHECK-NOT: @scalar_code_has_one_version.
// CHECK-LABEL: @scalar_code_has_one_version(
// CHECK-NOT: vector
func.func @scalar_code_has_one_version(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = math.sin %s : f64
    %next = arith.addf %x, %v : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @no_array.baseline(
// CHECK: arith.divf {{.*}} : vector<
func.func @no_array(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    %whole = arith.index_castui %k : index to i64
    %t = arith.uitofp %whole : i64 to f64
    %v = arith.divf %x, %t : f64
    %next = arith.addf %s, %v : f64
    scf.yield %next : f64
  }
  return %y : f64
}
