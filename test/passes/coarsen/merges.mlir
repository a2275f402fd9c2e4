// RUN: dxir-opt %s --split-input-file --dxir-coarsen | FileCheck %s

// f(φ(a, b)) = φ(f(a), f(b)), and so into nested merges.
// CHECK-LABEL: @sunk
// CHECK: %[[R:.*]] = scf.if %arg1
// CHECK-NEXT: math.exp
// CHECK-NEXT: math.sin
// CHECK: } else {
// CHECK-NEXT: scf.if %arg2
// CHECK-NEXT: math.log
// CHECK-NEXT: math.sin
// CHECK: } else {
// CHECK-NEXT: math.sin %arg0
// CHECK: return %[[R]]
func.func @sunk(%x: f64, %c: i1, %d: i1) -> f64 {
  %merged = scf.if %c -> f64 {
    %e = math.exp %x : f64
    scf.yield %e : f64
  } else {
    %inner = scf.if %d -> f64 {
      %l = math.log %x : f64
      scf.yield %l : f64
    } else {
      scf.yield %x : f64
    }
    scf.yield %inner : f64
  }
  %y = math.sin %merged : f64
  return %y : f64
}

// -----

// loop φ(f, g) = φ(loop f, loop g), and both close.
// CHECK: split on a condition
// CHECK-LABEL: @unswitched
// CHECK-NOT: scf.for
// CHECK: arith.select %arg1
// CHECK-NOT: scf.for
func.func @unswitched(%p: f64, %c: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 101 : index
  %a = arith.constant 0.9 : f64
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %scaled = arith.mulf %d, %a : f64
    %flipped = arith.negf %d : f64
    %next = arith.select %c, %scaled, %flipped : f64
    scf.yield %next : f64
  }
  return %r : f64
}
