// RUN: dxir-opt %s --dxir-to-linalg | FileCheck %s

// CHECK-LABEL: @updated
// CHECK-NOT: {{memref.alloc|memref.copy}}
// CHECK: memref.store %arg2, %arg0
// CHECK-NEXT: return
func.func @updated(%x: tensor<?xf64>, %at: index, %y: f64) -> tensor<?xf64>
    attributes {dxir.in_place = array<i64: 0, 0>} {
  %new = tensor.insert %y into %x[%at] : tensor<?xf64>
  return %new : tensor<?xf64>
}

// Both are set aside before either is overwritten.
// CHECK-LABEL: @swapped
// CHECK: memref.copy %arg1, %[[FIRST:.*]] :
// CHECK: memref.copy %arg0, %[[SECOND:.*]] :
// CHECK: memref.copy %[[FIRST]], %arg0
// CHECK: memref.copy %[[SECOND]], %arg1
func.func @swapped(%x: tensor<?xf64>, %y: tensor<?xf64>) -> (tensor<?xf64>, tensor<?xf64>)
    attributes {dxir.in_place = array<i64: 0, 0, 1, 1>} {
  return %y, %x : tensor<?xf64>, tensor<?xf64>
}
