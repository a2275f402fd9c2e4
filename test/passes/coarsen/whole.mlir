// RUN: dxir-opt %s --split-input-file --dxir-coarsen --dxir-reverse --symbol-dce --dxir-drop-rules --dxir-fold | FileCheck %s

// d ← a·d + bᵢ is aⁿ·p + Σ aⁱ·bₙ₋₁₋ᵢ. Its slopes by p and a are two more such sums, in one loop.
// CHECK: differentiated as a whole
// CHECK-LABEL: @by_horner
// CHECK-NOT: dxir.tape
// CHECK: scf.for {{.*}} -> (f64, f64, f64
// CHECK-NOT: scf.for
func.func private @horner(%p: f64, %a: f64, %b: tensor<100xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 100 : index
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %bk = tensor.extract %b[%k] : tensor<100xf64>
    %next = math.fma %a, %d, %bk : f64
    scf.yield %next : f64
  }
  return %r : f64
}
func.func @by_horner(%p: f64, %a: f64, %b: tensor<100xf64>, %c: f64) -> (f64, f64) {
  %r:3 = dxir.vjp @horner(%p, %a, %b) wrt [0, 1] seeds(%c : f64) : (f64, f64, tensor<100xf64>) -> (f64, f64, f64)
  return %r#1, %r#2 : f64, f64
}

// -----

// d ← aᵢ·d + bᵢ is p·Π aᵢ + Σ bₖ·Π aⱼ. Of its slope by p, only the product is left.
// CHECK-LABEL: @product
// CHECK: scf.for {{.*}} -> (f64)
// CHECK-NEXT: tensor.extract %arg1
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.yield
// CHECK-NOT: scf.for
func.func private @varying(%p: f64, %a: tensor<100xf64>, %b: tensor<100xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 100 : index
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %ak = tensor.extract %a[%k] : tensor<100xf64>
    %bk = tensor.extract %b[%k] : tensor<100xf64>
    %next = math.fma %ak, %d, %bk : f64
    scf.yield %next : f64
  }
  return %r : f64
}
func.func @product(%p: f64, %a: tensor<100xf64>, %b: tensor<100xf64>, %c: f64) -> f64 {
  %r:2 = dxir.vjp @varying(%p, %a, %b) wrt [0] seeds(%c : f64) : (f64, tensor<100xf64>, tensor<100xf64>) -> (f64, f64)
  return %r#1 : f64
}

// -----

// The slope of a pair of floats is that of its high part.
// CHECK-LABEL: @by_high_part
// CHECK: %[[SLOPE:.*]] = arith.mulf %arg2, %arg1
// CHECK: return %[[SLOPE]]
func.func private @wide(%a: f64, %b: f64) -> f64 {
  %high, %low = dxir.wide_fma %a, %a, %b, %a, %b, %a
  return %high : f64
}
func.func @by_high_part(%a: f64, %b: f64, %c: f64) -> f64 {
  %r:2 = dxir.vjp @wide(%a, %b) wrt [0] seeds(%c : f64) : (f64, f64) -> (f64, f64)
  return %r#1 : f64
}
