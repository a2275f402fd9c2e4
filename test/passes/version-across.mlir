// RUN: dxir-opt %s --dxir-version-across | FileCheck %s
// RUN: dxir-opt %s --dxir-version-across --dxir-to-linalg | FileCheck %s --check-prefix=LANES

// The row of a point is copied once, behind a test that all rows are there.
// CHECK-LABEL: @rows_by_rows
// CHECK: tensor.dim %arg1
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK: %[[ROW:.*]] = scf.for
// CHECK: tensor.extract %arg1
// CHECK: scf.for
// CHECK: scf.for
// CHECK: tensor.extract %[[ROW]]
// CHECK: } {dxir.across}
// CHECK: } else {
// CHECK-NOT: {{tensor.empty|dxir.across}}

// LANES-LABEL: @rows_by_rows
// LANES: linalg.generic {{.*}}dxir.across
// LANES-NOT: linalg.generic
// LANES: } else {
// LANES: scf.for
// LANES: scf.for
// LANES: linalg.generic
func.func @rows_by_rows(%w: tensor<?xf64>, %x: tensor<?xf64>, %n: index, %m: index, %d: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %point = arith.muli %i, %d : index
    %best = scf.for unsigned %j = %c0 to %m step %c1 iter_args(%most = %zero) -> f64 {
      %row = arith.muli %j, %d : index
      %dot = scf.for unsigned %k = %c0 to %d step %c1 iter_args(%s = %zero) -> f64 {
        %in_w = arith.addi %row, %k : index
        %in_x = arith.addi %point, %k : index
        %a = tensor.extract %w[%in_w] : tensor<?xf64>
        %b = tensor.extract %x[%in_x] : tensor<?xf64>
        %p = arith.mulf %a, %b : f64
        %next = arith.addf %s, %p : f64
        scf.yield %next : f64
      }
      %more = arith.maxnumf %most, %dot : f64
      scf.yield %more : f64
    }
    %total = arith.addf %sum, %best : f64
    scf.yield %total : f64
  }
  return %y : f64
}

// Each element is read once, so the lanes would gather all of them.
// CHECK-LABEL: @nothing_shared
// CHECK-NOT: scf.if
func.func @nothing_shared(%x: tensor<?xf64>, %n: index, %d: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%r = %zero) -> f64 {
    %plane = arith.muli %i, %d : index
    %outer = scf.for unsigned %j = %c0 to %d step %c1 iter_args(%s = %r) -> f64 {
      %number = arith.addi %plane, %j : index
      %row = arith.muli %number, %d : index
      %inner = scf.for unsigned %k = %c0 to %d step %c1 iter_args(%t = %s) -> f64 {
        %at = arith.addi %row, %k : index
        %a = tensor.extract %x[%at] : tensor<?xf64>
        %next = arith.addf %t, %a : f64
        scf.yield %next : f64
      }
      scf.yield %inner : f64
    }
    scf.yield %outer : f64
  }
  return %y : f64
}
