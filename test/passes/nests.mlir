// RUN: dxir-opt %s --dxir-fuse --split-input-file | FileCheck %s

// Each pass has an element of its own, so the zeros and the clearing write go.
// CHECK-LABEL: @tidied
// CHECK-NOT: tensor.splat
// CHECK: tensor.empty
// CHECK: scf.for
// CHECK: scf.for
// CHECK: tensor.insert
// CHECK-NOT: tensor.insert
// CHECK-NOT: dxir.accumulate
func.func @tidied(%c: tensor<?xf64>, %h: index, %w: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = arith.muli %w, %h : index
  %zeros = tensor.splat %zero[%n] : tensor<?xf64>
  %r:2 = scf.for unsigned %i = %c0 to %h step %c1 iter_args(%a = %zeros, %b = %c) -> (tensor<?xf64>, tensor<?xf64>) {
    %row = arith.muli %i, %w : index
    %s:2 = scf.for unsigned %j = %c0 to %w step %c1 iter_args(%p = %a, %q = %b) -> (tensor<?xf64>, tensor<?xf64>) {
      %at = arith.addi %row, %j : index
      %x = tensor.extract %q[%at] : tensor<?xf64>
      %cleared = tensor.insert %zero into %q[%at] : tensor<?xf64>
      %added = dxir.accumulate %x into %p[%at] : tensor<?xf64>
      scf.yield %added, %cleared : tensor<?xf64>, tensor<?xf64>
    }
    scf.yield %s#0, %s#1 : tensor<?xf64>, tensor<?xf64>
  }
  return %r#0 : tensor<?xf64>
}

// -----

// Rows of `w` elements that are `pitch` apart may overlap, and then a later pass reads a cleared one.
// CHECK-LABEL: @overlapping
// CHECK: tensor.splat
// CHECK: tensor.insert
// CHECK: dxir.accumulate
func.func @overlapping(%c: tensor<?xf64>, %h: index, %w: index, %pitch: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = arith.muli %w, %h : index
  %zeros = tensor.splat %zero[%n] : tensor<?xf64>
  %r:2 = scf.for unsigned %i = %c0 to %h step %c1 iter_args(%a = %zeros, %b = %c) -> (tensor<?xf64>, tensor<?xf64>) {
    %row = arith.muli %i, %pitch : index
    %s:2 = scf.for unsigned %j = %c0 to %w step %c1 iter_args(%p = %a, %q = %b) -> (tensor<?xf64>, tensor<?xf64>) {
      %at = arith.addi %row, %j : index
      %x = tensor.extract %q[%at] : tensor<?xf64>
      %cleared = tensor.insert %zero into %q[%at] : tensor<?xf64>
      %added = dxir.accumulate %x into %p[%at] : tensor<?xf64>
      scf.yield %added, %cleared : tensor<?xf64>, tensor<?xf64>
    }
    scf.yield %s#0, %s#1 : tensor<?xf64>, tensor<?xf64>
  }
  return %r#0 : tensor<?xf64>
}

// -----

// The index is `i`, but is spelled with a counter that does not exist as the pass begins.
// CHECK-LABEL: @cancelled
// CHECK: tensor.splat
func.func @cancelled(%x: f64, %n: index, %from: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %filled = tensor.splat %x[%n] : tensor<?xf64>
  %r = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %filled) -> tensor<?xf64> {
    %is_late = arith.cmpi ugt, %i, %from : index
    %s = scf.if %is_late -> tensor<?xf64> {
      %t = scf.for unsigned %k = %c0 to %i step %c1 iter_args(%p = %a) -> tensor<?xf64> {
        %start = arith.addi %k, %from : index
        %end = arith.addi %i, %k : index
        %moved = arith.addi %end, %from : index
        %at = arith.subi %moved, %start : index
        %old = tensor.extract %p[%at] : tensor<?xf64>
        %new = math.sin %old : f64
        %q = tensor.insert %new into %p[%at] : tensor<?xf64>
        scf.yield %q : tensor<?xf64>
      }
      scf.yield %t : tensor<?xf64>
    } else {
      scf.yield %a : tensor<?xf64>
    }
    scf.yield %s : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
