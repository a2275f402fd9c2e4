// RUN: dxir-opt %s --dxir-place-buffers --split-input-file | FileCheck %s

// CHECK-LABEL: @by_size
// CHECK-DAG: memref.alloca() : memref<4xf64>
// CHECK-DAG: memref.alloc() : memref<4000xf64>
// CHECK: scf.for
// CHECK-NOT: memref.alloc
func.func @by_size(%x: f64, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %small = memref.alloc() : memref<4xf64>
    %large = memref.alloc() : memref<4000xf64>
    memref.store %x, %small[%k] : memref<4xf64>
    memref.store %x, %large[%k] : memref<4000xf64>
  }
  return
}

// -----

// A pass reads what the one before made, so the two must not share memory.
// CHECK-LABEL: @handed_on
// CHECK: scf.for
// CHECK: memref.alloc()
// CHECK: memref.dealloc
func.func @handed_on(%start: memref<?xf64>, %i: index, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%old = %start) -> memref<?xf64> {
    %new = memref.alloc() : memref<2xf64>
    %x = memref.load %old[%i] : memref<?xf64>
    memref.store %x, %new[%k] : memref<2xf64>
    %any = memref.cast %new : memref<2xf64> to memref<?xf64>
    scf.yield %any : memref<?xf64>
  }
  %y = memref.load %end[%i] : memref<?xf64>
  return %y : f64
}

// -----

// Either of two buffers may be the other, and the tables that tell take no scratch memory.
// CHECK-LABEL: @swapped
// CHECK: memref.alloca() : memref<2xindex>
// CHECK: scf.for
// CHECK-NOT: memref.alloc() :
// CHECK: scf.yield {{.*}} memref<?xf64>, memref<?xf64>, i1, i1
func.func @swapped(%start: memref<?xf64>, %c: i1, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end:2 = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%a = %start, %b = %start) -> (memref<?xf64>, memref<?xf64>) {
    %new = memref.alloc(%k) : memref<?xf64>
    %next:2 = scf.if %c -> (memref<?xf64>, memref<?xf64>) {
      memref.copy %a, %new : memref<?xf64> to memref<?xf64>
      scf.yield %b, %new : memref<?xf64>, memref<?xf64>
    } else {
      scf.yield %new, %a : memref<?xf64>, memref<?xf64>
    }
    scf.yield %next#0, %next#1 : memref<?xf64>, memref<?xf64>
  }
  %y = memref.load %end#0[%c0] : memref<?xf64>
  return %y : f64
}
