// RUN: dxir-opt %s --dxir-unmask | FileCheck %s

// CHECK-LABEL: @linear
// CHECK-NOT: {{dxir.mask|arith.select}}
// CHECK: %[[FAST:.*]] = scf.for
// CHECK-NOT: {{dxir.mask|arith.select}}
// CHECK: %[[FAILED:.*]] = arith.cmpf uno, %[[FAST]], %[[FAST]]
// CHECK: scf.if %[[FAILED]]
// CHECK: dxir.mask
// CHECK: arith.select
// CHECK: } else {
// CHECK-NEXT: scf.yield %[[FAST]]
func.func @linear(%t: tensor<?xf64>, %mask: tensor<?xi8>, %w: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %absent = arith.constant 0 : i8
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%r = %zero) -> f64 {
    %slope = tensor.extract %w[%i] : tensor<?xf64>
    %inner = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%s = %r) -> f64 {
      %byte = tensor.extract %mask[%j] {dxir.mask} : tensor<?xi8>
      %is_present = arith.cmpi ne, %byte, %absent : i8
      %tangent = tensor.extract %t[%j] : tensor<?xf64>
      %raw = arith.mulf %tangent, %slope : f64
      %share = arith.select %is_present, %raw, %zero : f64
      %next = arith.addf %s, %share : f64
      scf.yield %next : f64
    }
    scf.yield %inner : f64
  }
  return %y : f64
}

// A maximum would swallow the NaN.
// CHECK-LABEL: @swallowed
// CHECK: dxir.mask
// CHECK-NOT: scf.if
func.func @swallowed(%t: tensor<?xf64>, %mask: tensor<?xi8>, %w: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %absent = arith.constant 0 : i8
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%r = %zero) -> f64 {
    %slope = tensor.extract %w[%i] : tensor<?xf64>
    %inner = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%s = %r) -> f64 {
      %byte = tensor.extract %mask[%j] {dxir.mask} : tensor<?xi8>
      %is_present = arith.cmpi ne, %byte, %absent : i8
      %tangent = tensor.extract %t[%j] : tensor<?xf64>
      %raw = arith.mulf %tangent, %slope : f64
      %share = arith.select %is_present, %raw, %zero : f64
      %next = arith.maxnumf %s, %share : f64
      scf.yield %next : f64
    }
    scf.yield %inner : f64
  }
  return %y : f64
}
