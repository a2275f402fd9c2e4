// RUN: dxir-opt %s --dxir-hoist --dxir-fold | FileCheck %s

// CHECK-LABEL: @counter_as_index
// CHECK-NEXT: %[[OK:.*]] = arith.cmpi ule, %arg0, %arg1
// CHECK-NEXT: dxir.assert %[[OK]], {{.*}}(%arg1, %arg1)
// CHECK-NEXT: return
func.func @counter_as_index(%n: index, %len: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %ok = arith.cmpi ult, %k, %len : index
    dxir.assert %ok, "the len is {} but the index is {}"(%len, %k)
  }
  return
}

// CHECK-LABEL: @row_major_nest
// CHECK-NOT: scf.for
// CHECK: "bounds"
// CHECK-NEXT: return
func.func @row_major_nest(%n: index, %d: index, %len: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    scf.for unsigned %j = %c0 to %d step %c1 {
      %row_fits = dxir.fits mul %k, %d : index
      dxir.assert %row_fits, "overflow"
      %row = arith.muli %k, %d overflow<nuw> : index
      %at_fits = dxir.fits add %row, %j : index
      dxir.assert %at_fits, "overflow"
      %at = arith.addi %row, %j overflow<nuw> : index
      %ok = arith.cmpi ult, %at, %len : index
      dxir.assert %ok, "bounds"
    }
  }
  return
}

// CHECK-LABEL: @wrapping_index_stays
// CHECK: scf.for
// CHECK: dxir.assert
func.func @wrapping_index_stays(%n: index, %d: index, %len: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %at = arith.muli %k, %d : index
    %ok = arith.cmpi ult, %at, %len : index
    dxir.assert %ok, "bounds"
  }
  return
}

// CHECK-LABEL: @conditional_check_stays
// CHECK: scf.if
// CHECK: dxir.assert
func.func @conditional_check_stays(%n: index, %m: index, %len: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %k = %c0 to %n step %c1 {
    %is_early = arith.cmpi ult, %k, %m : index
    scf.if %is_early {
      %ok = arith.cmpi ult, %k, %len : index
      dxir.assert %ok, "bounds"
    }
  }
  return
}

// CHECK-LABEL: @invariant_read_guards_itself
// CHECK: %[[IN:.*]] = arith.cmpi ugt, %dim, %c2
// CHECK-NEXT: scf.if %[[IN]]
// CHECK-NEXT: tensor.extract
// CHECK: scf.for
// CHECK-NEXT: arith.addf
func.func @invariant_read_guards_itself(%a: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = tensor.extract %a[%c2] : tensor<?xf64>
    %next = arith.addf %s, %v : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// A quotient leaves the loop, with a divisor that cannot trap where the loop would not have run.
// CHECK-LABEL: @quotient
// CHECK: %[[SAFE:.*]] = arith.maxui %arg1
// CHECK-NEXT: arith.divui %arg0, %[[SAFE]]
// CHECK-NEXT: scf.for
func.func @quotient(%a: index, %b: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %c0) -> index {
    %q = arith.divui %a, %b : index
    %next = arith.addi %s, %q : index
    scf.yield %next : index
  }
  return %y : index
}
