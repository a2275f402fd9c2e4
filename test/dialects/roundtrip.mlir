// RUN: dxir-opt %s | dxir-opt | FileCheck %s
// RUN: dxir-opt %s --mlir-print-op-generic | dxir-opt | FileCheck %s
// RUN: dxir-opt %s --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LOC

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

// CHECK-LABEL: @requests
func.func @requests(%x: f64, %n: index) {
  // CHECK: dxir.vjp @f(%arg0, %arg1) wrt [0] seeds(%arg0 : f64) : (f64, index) -> (f64, f64)
  %y, %dx = dxir.vjp @f(%x, %n) wrt [0] seeds(%x : f64) : (f64, index) -> (f64, f64)
  // CHECK: dxir.jvp @f(%arg0, %arg1) wrt [0] seeds(%arg0 : f64) : (f64, index) -> (f64, f64)
  %z, %dz = dxir.jvp @f(%x, %n) wrt [0] seeds(%x : f64) : (f64, index) -> (f64, f64)
  // CHECK: dxir.custom %arg0 inputs(%{{.*}}) slopes(%{{.*}}) : f64
  // LOC: dxir.custom {{.*}} loc("best"("model.rs":3:9))
  %s = dxir.custom %x inputs(%y) slopes(%z) : f64 loc("best"("model.rs":3:9))
  return
}

// CHECK-LABEL: @primitives
func.func @primitives(%x: f32, %i: index, %a: tensor<?xf32>) {
  // CHECK: dxir.fits signed mul %arg1, %arg1 : index
  %ok = dxir.fits signed mul %i, %i : index
  // CHECK: dxir.assert %{{.*}}, "{} is too large"(%arg1)
  dxir.assert %ok, "{} is too large"(%i)
  // CHECK: dxir.to_int %arg0 : f32 to i8
  %n = dxir.to_int %x : f32 to i8
  // CHECK: dxir.hypot %arg0, %arg0 : f32
  %h = dxir.hypot %x, %x : f32
  // CHECK: dxir.accumulate %arg0 into %arg2[%arg1] : tensor<?xf32>
  %b = dxir.accumulate %x into %a[%i] : tensor<?xf32>
  return
}

// CHECK-LABEL: @tapes
func.func @tapes(%x: f32) {
  // CHECK: dxir.tape : !dxir.tape<f32>
  %tape = dxir.tape : !dxir.tape<f32>
  // CHECK: dxir.push %arg0 onto %0 : !dxir.tape<f32>
  dxir.push %x onto %tape : !dxir.tape<f32>
  // CHECK: dxir.pop %0 : !dxir.tape<f32>
  %y = dxir.pop %tape : !dxir.tape<f32>
  return
}

// CHECK-LABEL: @tangents
func.func @tangents(%x: f64, %i: index) {
  // CHECK: dxir.seed %arg0 : !dxir.tangent<f64>
  %t = dxir.seed %x : !dxir.tangent<f64>
  // CHECK: dxir.scale %0 by %arg0
  %s = dxir.scale %t by %x : !dxir.tangent<f64>
  // CHECK: dxir.divide %1 by %arg0
  %d = dxir.divide %s by %x : !dxir.tangent<f64>
  // CHECK: dxir.negate %2
  %n = dxir.negate %d : !dxir.tangent<f64>
  // CHECK: dxir.add %3, %0
  %a = dxir.add %n, %t : !dxir.tangent<f64>
  // CHECK: dxir.convert %4 : !dxir.tangent<f64> to !dxir.tangent<f32>
  %c = dxir.convert %a : !dxir.tangent<f64> to !dxir.tangent<f32>
  // CHECK: dxir.absent[%arg1] : !dxir.tangent<tensor<?xf64>>
  %z = dxir.absent[%i] : !dxir.tangent<tensor<?xf64>>
  // CHECK: dxir.write %0 into %6[%arg1]
  %w = dxir.write %t into %z[%i] : !dxir.tangent<tensor<?xf64>>
  // CHECK: dxir.add_at %0 into %7[%arg1]
  %u = dxir.add_at %t into %w[%i] : !dxir.tangent<tensor<?xf64>>
  // CHECK: dxir.read %8[%arg1]
  %r = dxir.read %u[%i] : !dxir.tangent<tensor<?xf64>>
  // CHECK: dxir.is_present %9
  %p = dxir.is_present %r : !dxir.tangent<f64>
  // CHECK: dxir.materialize %8
  %m = dxir.materialize %u : !dxir.tangent<tensor<?xf64>>
  return
}
