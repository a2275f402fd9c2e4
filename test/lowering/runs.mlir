// RUN: dxir-opt %s --dxir-to-linalg | FileCheck %s

// A long run of updates works on one buffer, through branches and loops. An argument is copied first.
// CHECK-LABEL: @argument
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[OWN]]
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: scf.if %{{.*}} {
// CHECK-NEXT: memref.load %[[OWN]]
// CHECK-NEXT: memref.store %{{.*}}, %[[OWN]]
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: return
func.func @argument(%first: tensor<4xf64>, %x: f64, %i: index, %j: index, %c: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = tensor.insert %x into %first[%i] : tensor<4xf64>
  %a1 = tensor.insert %x into %a0[%j] : tensor<4xf64>
  %a2 = tensor.insert %x into %a1[%i] : tensor<4xf64>
  %a3 = tensor.insert %x into %a2[%j] : tensor<4xf64>
  %a4 = tensor.insert %x into %a3[%i] : tensor<4xf64>
  %a5 = tensor.insert %x into %a4[%j] : tensor<4xf64>
  %b = scf.if %c -> tensor<4xf64> {
    %y = tensor.extract %a5[%i] : tensor<4xf64>
    %u = tensor.insert %y into %a5[%j] : tensor<4xf64>
    scf.yield %u : tensor<4xf64>
  } else {
    scf.yield %a5 : tensor<4xf64>
  }
  %last = scf.for unsigned %k = %c0 to %i step %c1 iter_args(%t = %b) -> tensor<4xf64> {
    %y = tensor.extract %t[%j] : tensor<4xf64>
    %u = tensor.insert %y into %t[%k] : tensor<4xf64>
    scf.yield %u : tensor<4xf64>
  }
  %z = tensor.extract %last[%j] : tensor<4xf64>
  return %z : f64
}

// CHECK-LABEL: @temporary
// CHECK: memref.alloc
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: return
func.func @temporary(%x: f64, %w: f64, %i: index, %j: index, %c: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = tensor.from_elements %w, %x, %w, %w : tensor<4xf64>
  %a0 = tensor.insert %x into %first[%i] : tensor<4xf64>
  %a1 = tensor.insert %x into %a0[%j] : tensor<4xf64>
  %a2 = tensor.insert %x into %a1[%i] : tensor<4xf64>
  %a3 = tensor.insert %x into %a2[%j] : tensor<4xf64>
  %a4 = tensor.insert %x into %a3[%i] : tensor<4xf64>
  %a5 = tensor.insert %x into %a4[%j] : tensor<4xf64>
  %b = scf.if %c -> tensor<4xf64> {
    %y = tensor.extract %a5[%i] : tensor<4xf64>
    %u = tensor.insert %y into %a5[%j] : tensor<4xf64>
    scf.yield %u : tensor<4xf64>
  } else {
    scf.yield %a5 : tensor<4xf64>
  }
  %last = scf.for unsigned %k = %c0 to %i step %c1 iter_args(%t = %b) -> tensor<4xf64> {
    %y = tensor.extract %t[%j] : tensor<4xf64>
    %u = tensor.insert %y into %t[%k] : tensor<4xf64>
    scf.yield %u : tensor<4xf64>
  }
  %z = tensor.extract %last[%j] : tensor<4xf64>
  return %z : f64
}
