// RUN: dxir-opt %s --dxir-lower-tangents --dxir-fold --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @present_needs_no_mask
// CHECK-NEXT: %[[P:.*]] = arith.mulf %arg0, %arg1
// CHECK-NEXT: return %[[P]]
func.func @present_needs_no_mask(%x: f64, %w: f64) -> f64 {
  %t = dxir.seed %x : !dxir.tangent<f64>
  %s = dxir.scale %t by %w : !dxir.tangent<f64>
  %y = dxir.materialize %s : !dxir.tangent<f64>
  return %y : f64
}

// CHECK-LABEL: @absent_ignores_its_factor
// CHECK-NEXT: %[[Z:.*]] = arith.constant 0.0
// CHECK-NEXT: return %[[Z]]
func.func @absent_ignores_its_factor(%w: f64) -> f64 {
  %t = dxir.absent : !dxir.tangent<f64>
  %s = dxir.scale %t by %w : !dxir.tangent<f64>
  %y = dxir.materialize %s : !dxir.tangent<f64>
  return %y : f64
}

// CHECK-LABEL: @one_mask_for_a_chain
// CHECK: arith.mulf %arg0, %arg1
// CHECK-NEXT: %[[Q:.*]] = arith.divf
// CHECK-NEXT: arith.select %arg2, %[[Q]]
// CHECK-NEXT: return
func.func @one_mask_for_a_chain(%x: f64, %w: f64, %c: i1) -> f64 {
  %t = dxir.seed %x : !dxir.tangent<f64>
  %none = dxir.absent : !dxir.tangent<f64>
  %g = arith.select %c, %t, %none : !dxir.tangent<f64>
  %s = dxir.scale %g by %w : !dxir.tangent<f64>
  %d = dxir.divide %s by %w : !dxir.tangent<f64>
  %y = dxir.materialize %d : !dxir.tangent<f64>
  return %y : f64
}

// CHECK-LABEL: @a_mask_for_each_element
// CHECK: tensor.extract {{.*}} : tensor<?xi8>
// CHECK: arith.select
func.func @a_mask_for_each_element(%x: f64, %n: index, %i: index, %j: index) -> f64 {
  %t = dxir.seed %x : !dxir.tangent<f64>
  %none = dxir.absent[%n] : !dxir.tangent<tensor<?xf64>>
  %a = dxir.add_at %t into %none[%i] : !dxir.tangent<tensor<?xf64>>
  %r = dxir.read %a[%j] : !dxir.tangent<tensor<?xf64>>
  %s = dxir.scale %r by %x : !dxir.tangent<f64>
  %y = dxir.materialize %s : !dxir.tangent<f64>
  return %y : f64
}

// -----

// expected-error @+1 {{a function cannot take or return a tangent}}
func.func @escapes(%t: !dxir.tangent<f64>) {
  return
}
