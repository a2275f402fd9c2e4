// RUN: dxir-opt %s --dxir-gpu-reshape | FileCheck %s

// CHECK-LABEL: @checked_index
// CHECK: dxir.assert
// CHECK: %[[LABEL:.*]] = memref.load %arg0
// CHECK: arith.minui %[[LABEL]], %arg3 {dxir.below}
// CHECK: arith.negf
func.func @checked_index(%labels: memref<?xindex>, %y: memref<?xf32>, %n: index, %w: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %label = memref.load %labels[%i] : memref<?xindex>
    %fits = arith.cmpi ult, %label, %w : index
    dxir.assert %fits, "out of bounds"
  }
  scf.for unsigned %i = %0 to %n step %1 {
    %label = memref.load %labels[%i] : memref<?xindex>
    %row = arith.muli %i, %w : index
    %at = arith.addi %row, %label : index
    %old = memref.load %y[%at] : memref<?xf32>
    %new = arith.subf %old, %x : f32
    memref.store %new, %y[%at] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @overwritten_since
// CHECK-NOT: dxir.below
func.func @overwritten_since(%labels: memref<?xindex>, %y: memref<?xf32>, %n: index, %w: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %label = memref.load %labels[%i] : memref<?xindex>
    %fits = arith.cmpi ult, %label, %w : index
    dxir.assert %fits, "out of bounds"
  }
  memref.store %w, %labels[%0] : memref<?xindex>
  scf.for unsigned %i = %0 to %n step %1 {
    %label = memref.load %labels[%i] : memref<?xindex>
    %row = arith.muli %i, %w : index
    %at = arith.addi %row, %label : index
    memref.store %x, %y[%at] : memref<?xf32>
  }
  return
}

// The first two inner loops go over the same rows. The third does not, and gets an outer loop of its own.
// CHECK-LABEL: @joined_and_split
// CHECK: scf.for {{.*}} to %arg3
// CHECK: scf.for {{.*}} to %arg4
// CHECK: memref.store %arg6, %arg0
// CHECK-NOT: to %arg4
// CHECK: memref.store %arg6, %arg1
// CHECK: scf.for {{.*}} to %arg3
// CHECK: scf.for {{.*}} to %arg5
// CHECK: memref.store %arg6, %arg2
func.func @joined_and_split(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>, %n: index, %h: index, %w: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    %first = arith.muli %i, %h : index
    scf.for unsigned %j = %0 to %h step %1 {
      %row = arith.addi %first, %j : index
      %start = arith.muli %row, %w : index
      scf.for unsigned %k = %0 to %w step %1 {
        %at = arith.addi %start, %k : index
        memref.store %x, %a[%at] : memref<?xf32>
      }
    }
    scf.for unsigned %j = %0 to %h step %1 {
      %row = arith.addi %first, %j : index
      memref.store %x, %b[%row] : memref<?xf32>
    }
    %start = arith.muli %i, %w : index
    scf.for unsigned %k = %0 to %w step %1 {
      %at = arith.addi %start, %k : index
      memref.store %x, %c[%at] : memref<?xf32>
    }
  }
  return
}

// Each column has a state of its own, so its loop goes outside.
// CHECK-LABEL: @interchanged
// CHECK: scf.for {{.*}} to %arg2
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.constant
// CHECK-NEXT: scf.for {{.*}} to %arg1
func.func @interchanged(%state: memref<?xf32>, %steps: index, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %t = %0 to %steps step %1 {
    scf.for unsigned %j = %0 to %n step %1 {
      %old = memref.load %state[%j] : memref<?xf32>
      %new = arith.mulf %old, %old : f32
      memref.store %new, %state[%j] : memref<?xf32>
    }
  }
  return
}
