// The passes for one target refuse what those for the other have made.

// RUN: not dxir-opt %s --dxir-raise --dxir-gpu-launch 2>&1 | FileCheck %s --check-prefix=RAISED
// RUN: not dxir-opt %s --dxir-gpu-launch --dxir-to-llvm 2>&1 | FileCheck %s --check-prefix=LAUNCHED

// RAISED: `dxir-gpu-launch` takes loops
// LAUNCHED: run `dxir-gpu-outline` before `dxir-lower-abi`
func.func @fill(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %i = %c0 to %n step %c1 {
    %y = math.exp %x : f32
    memref.store %y, %a[%i] : memref<?xf32>
  }
  return
}
