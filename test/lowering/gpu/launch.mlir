// RUN: dxir-opt %s --dxir-gpu-launch | FileCheck %s

// Two loops are one range of points, and a thread moves four floats at once.
// CHECK-LABEL: @elementwise
// CHECK-NOT: scf.for
// CHECK: gpu.launch
// CHECK: scf.for
// CHECK: arith.divui
// CHECK: vector.load %arg0{{.*}} {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
// CHECK: vector.store {{.*}}, %arg1
// CHECK-NOT: gpu.launch
func.func @elementwise(%x: memref<?xf32>, %y: memref<?xf32>, %n: index, %w: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %row = arith.muli %i, %w : index
    scf.for unsigned %j = %0 to %w step %1 {
      %at = arith.addi %row, %j : index
      %v = memref.load %x[%at] : memref<?xf32>
      memref.store %v, %y[%at] : memref<?xf32>
    }
  }
  return
}

// A sum takes two launches and stays on the device, where its consumer negates it.
// CHECK-LABEL: @sum
// CHECK: gpu.launch
// CHECK: nvvm.shfl.sync bfly
// CHECK: gpu.barrier
// CHECK: gpu.launch
// CHECK: nvvm.shfl.sync bfly
// CHECK: memref.store %{{.*}}, %[[CELL:alloc_[0-9]+]][
// CHECK-NOT: download
// CHECK: gpu.launch
// CHECK: %[[SUM:.*]] = memref.load %[[CELL]]
// CHECK: arith.negf %[[SUM]]
func.func @sum(%x: memref<?xf64>, %n: index, %start: f64) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %sum = scf.for unsigned %i = %0 to %n step %1 iter_args(%s = %start) -> f64 {
    %v = memref.load %x[%i] : memref<?xf64>
    %t = arith.addf %s, %v : f64
    scf.yield %t : f64
  }
  %minus = arith.negf %sum : f64
  scf.for unsigned %i = %0 to %n step %1 {
    memref.store %minus, %x[%i] : memref<?xf64>
  }
  return
}

// The lanes of a warp share a row, and the first writes its maximum.
// CHECK-LABEL: @rows
// CHECK: gpu.launch
// CHECK: arith.maxnumf
// CHECK: nvvm.shfl.sync bfly
// CHECK: nvvm.bar.warp.sync
// CHECK: scf.if
// CHECK-NEXT: memref.store %{{.*}}, %arg1
func.func @rows(%x: memref<?xf32>, %y: memref<?xf32>, %n: index, %w: index, %least: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %row = arith.muli %i, %w : index
    %top = scf.for unsigned %j = %0 to %w step %1 iter_args(%m = %least) -> f32 {
      %at = arith.addi %row, %j : index
      %v = memref.load %x[%at] : memref<?xf32>
      %next = arith.maxnumf %m, %v : f32
      scf.yield %next : f32
    }
    memref.store %top, %y[%i] : memref<?xf32>
  }
  return
}

// Each pass reads what the last has written, so one thread runs them.
// CHECK-LABEL: @in_order
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c1{{[_0-9]*}},
// CHECK: scf.if
// CHECK-NEXT: scf.for unsigned %{{.*}} = %c0{{[_0-9]*}} to %arg1 step %c1
func.func @in_order(%x: memref<?xf32>, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %v = memref.load %x[%i] : memref<?xf32>
    %next = arith.addi %i, %1 : index
    memref.store %v, %x[%next] : memref<?xf32>
  }
  return
}

// A loop in order around a parallel one is the host's, which has to fetch its count.
// CHECK-LABEL: @steered
// CHECK: dxir.callback 7 "download"
// CHECK: scf.for
// CHECK: gpu.launch
func.func @steered(%x: memref<?xf32>, %steps: memref<1xindex>, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %count = memref.load %steps[%0] : memref<1xindex>
  scf.for unsigned %t = %0 to %count step %1 {
    scf.for unsigned %i = %0 to %n step %1 {
      %v = memref.load %x[%i] : memref<?xf32>
      %square = arith.mulf %v, %v : f32
      memref.store %square, %x[%i] : memref<?xf32>
    }
  }
  return
}

// Additions that meet at an affine index are a contraction, and at any other a scatter of integers.
// CHECK-LABEL: @additions
// CHECK: gpu.launch
// CHECK: llvm.atomicrmw umax
// CHECK: llvm.atomicrmw add
// CHECK: llvm.atomicrmw xchg
// CHECK-NOT: fadd
// CHECK: dxir.contract_into ["0", "1"] {{\[}}["0", "1"], [], ["1"]] %arg0, %{{.*}} into %arg1
func.func @additions(%x: memref<?xf32>, %bias: memref<?xf32>, %table: memref<?xf32>, %to: memref<?xindex>, %n: index, %w: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %row = arith.muli %i, %w : index
    scf.for unsigned %j = %0 to %w step %1 {
      %at = arith.addi %row, %j : index
      %v = memref.load %x[%at] : memref<?xf32>
      %old = memref.load %bias[%j] : memref<?xf32>
      %new = arith.addf %old, %v : f32
      memref.store %new, %bias[%j] : memref<?xf32>
      %k = memref.load %to[%at] : memref<?xindex>
      %was = memref.load %table[%k] : memref<?xf32>
      %is = arith.addf %was, %v : f32
      memref.store %is, %table[%k] : memref<?xf32>
    }
  }
  return
}

// A short tape is in local memory, and one of unknown length in a buffer that threads share.
// CHECK-LABEL: @tapes
// CHECK: memref.alloc(%{{.*}}) {alignment = 256 : i64} : memref<?xf32>
// CHECK: gpu.launch
// CHECK: memref.alloca() : memref<38xf32>
// CHECK: dxir.assert {{.*}} "a loop on the GPU needs more memory
// CHECK-NOT: dxir.push
func.func @tapes(%x: memref<?xf32>, %n: index, %steps: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %38 = arith.constant 38 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %v = memref.load %x[%i] : memref<?xf32>
    %short = dxir.tape : !dxir.tape<f32>
    %long = dxir.tape : !dxir.tape<f32>
    scf.for unsigned %t = %0 to %38 step %1 {
      dxir.push %v onto %short : !dxir.tape<f32>
    }
    scf.for unsigned %t = %0 to %steps step %1 {
      dxir.push %v onto %long : !dxir.tape<f32>
    }
  } {dxir.batch}
  return
}
