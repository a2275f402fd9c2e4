// RUN: dxir-opt %s --dxir-gpu-contract | FileCheck %s

// CHECK-LABEL: @product
// CHECK: %[[PLAN:.*]]:23 = dxir.callback 9 "contract"
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %[[PLAN]]#0,
// CHECK: math.fma
// CHECK: dxir.callback 4 "release"
// CHECK: gpu.module @kernels
// CHECK: gpu.func @direct_0
// CHECK: gpu.func @tiled_1
// CHECK: memref<4160xf32, 3>
// CHECK: gpu.barrier
// CHECK-COUNT-256: math.fma
// CHECK-NEXT: gpu.barrier
func.func @product(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  dxir.contract_into ["i", "k", "j"] [["i", "k"], ["k", "j"], ["i", "j"]] %a, %b into %c
      [%n, %n, %n, %0, %n, %1, %0, %n, %1, %0, %n, %1] : memref<?xf32>, memref<?xf32>, memref<?xf32>
  return
}
