// RUN: dxir-opt %s --dxir-gpu-launch --dxir-gpu-schedule | FileCheck %s --check-prefix=SORTED
// RUN: dxir-opt %s --dxir-gpu-launch --dxir-gpu-schedule --dxir-gpu-merge | FileCheck %s --check-prefix=MERGED

// The third loop depends on neither of the others, and joins the first.
// SORTED-LABEL: @chain
// SORTED: memref.store %arg3, %arg0
// SORTED: {dxir.wave = 0 : i64}
// SORTED: memref.store %arg3, %arg2
// SORTED: {dxir.wave = 0 : i64}
// SORTED: memref.load %arg0
// SORTED: {dxir.wave = 1 : i64}
// MERGED-LABEL: @chain
// MERGED-COUNT-2: gpu.launch
// MERGED-NOT: gpu.launch
func.func @chain(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>, %x: f32, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for unsigned %i = %0 to %n step %1 {
    memref.store %x, %a[%i] : memref<?xf32>
  }
  scf.for unsigned %i = %0 to %n step %1 {
    %v = memref.load %a[%i] : memref<?xf32>
    memref.store %v, %b[%i] : memref<?xf32>
  }
  scf.for unsigned %i = %0 to %n step %1 {
    memref.store %x, %c[%i] : memref<?xf32>
  }
  return
}

// The second loop relies on the check of the first, though it reads nothing that the first writes.
// SORTED-LABEL: @guarded
// MERGED-LABEL: @guarded
// MERGED: dxir.assert
// MERGED: gpu.launch
// MERGED: memref.store
func.func @guarded(%at: memref<?xindex>, %marks: memref<?xi8>, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %mark = arith.constant 1 : i8
  scf.for unsigned %i = %0 to %n step %1 {
    %k = memref.load %at[%i] : memref<?xindex>
    %fits = arith.cmpi ult, %k, %n : index
    dxir.assert %fits, "out of bounds"
  }
  scf.for unsigned %i = %0 to %n step %1 {
    %k = memref.load %at[%i] : memref<?xindex>
    memref.store %mark, %marks[%k] : memref<?xi8>
  }
  return
}
