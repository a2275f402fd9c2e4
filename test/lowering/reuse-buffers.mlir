// RUN: dxir-opt %s --dxir-reuse-buffers | FileCheck %s

// The third buffer takes the place of the first. The second overlaps both.
// CHECK-LABEL: @chain
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: %[[B:.*]] = memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: memref.copy %[[A]], %[[B]]
// CHECK-NEXT: memref.copy %[[B]], %[[A]]
func.func @chain(%x: memref<?xf64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %a = memref.alloc(%n) : memref<?xf64>
    %b = memref.alloc(%n) : memref<?xf64>
    %c = memref.alloc(%n) : memref<?xf64>
    memref.copy %x, %a : memref<?xf64> to memref<?xf64>
    memref.copy %a, %b : memref<?xf64> to memref<?xf64>
    memref.copy %b, %c : memref<?xf64> to memref<?xf64>
    memref.copy %c, %x : memref<?xf64> to memref<?xf64>
  }
  return
}

// A buffer that lives on under another name keeps its place.
// CHECK-LABEL: @chosen
// CHECK-COUNT-2: memref.alloc
func.func @chosen(%x: memref<?xf64>, %n: index, %which: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %a = memref.alloc(%n) : memref<?xf64>
    %b = memref.alloc(%n) : memref<?xf64>
    %either = arith.select %which, %a, %x : memref<?xf64>
    memref.copy %x, %b : memref<?xf64> to memref<?xf64>
    memref.copy %b, %either : memref<?xf64> to memref<?xf64>
  }
  return
}
