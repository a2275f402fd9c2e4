// RUN: dxir-opt %s --dxir-gpu-launches --dxir-gpu-outline | FileCheck %s --check-prefix=OUTLINED
// RUN: dxir-opt %s --dxir-gpu-launches --dxir-gpu-outline --dxir-gpu-expand-math | FileCheck %s --check-prefix=MATH
// RUN: dxir-opt %s --dxir-gpu-launches --dxir-gpu-kernels | FileCheck %s --check-prefix=NVVM
// RUN: dxir-opt %s --dxir-gpu-launches --dxir-gpu-kernels --dxir-gpu-bind | FileCheck %s --check-prefix=BOUND
// RUN: dxir-opt %s --dxir-to-nvptx | FileCheck %s --implicit-check-not=__nv_ --implicit-check-not=unrealized

// OUTLINED: dxir.callback 5 "launch"
// OUTLINED: gpu.func @kernel_0(%arg0: !llvm.ptr, %arg1: i64,
// OUTLINED-SAME: !llvm.ptr {llvm.noalias, llvm.readonly}
// OUTLINED: math.powf

// MATH: gpu.func
// MATH-NOT: math.{{powf|sin|exp|log}}
// MATH: gpu.return

// A kernel first looks at the failure record, and a check that fails sets it.
// NVVM: llvm.func @kernel_0
// NVVM-SAME: nvvm.kernel
// NVVM: llvm.load volatile %arg0
// NVVM: nvvm.exit
// NVVM: llvm.cmpxchg %arg0
// NVVM: nvvm.exit

// BOUND: func.func @f(%arg0: f32)
// BOUND-COUNT-2: dxir.callback 0 "input"
// BOUND: dxir.callback 2 "output"
// BOUND: dxir.callback 5 "launch"

// CHECK: llvm.func @f(%arg0: !llvm.ptr {llvm.noalias}, %arg1: f32) -> i32
// CHECK: gpu.module @kernels
func.func @f(%x: tensor<?xf32>, %at: tensor<?xindex>, %power: f32) -> tensor<?xf32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %n = tensor.dim %at, %0 : tensor<?xindex>
  %length = tensor.dim %x, %0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %y = scf.for unsigned %i = %0 to %n step %1 iter_args(%all = %empty) -> tensor<?xf32> {
    %k = tensor.extract %at[%i] : tensor<?xindex>
    %fits = arith.cmpi ult, %k, %length : index
    dxir.assert %fits, "out of bounds"
    %v = tensor.extract %x[%k] : tensor<?xf32>
    %sine = math.sin %v : f32
    %root = math.sqrt %sine : f32
    %raised = math.powf %root, %power : f32
    %next = tensor.insert %raised into %all[%i] : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
