// RUN: dxir-opt %s --dxir-coarsen | FileCheck %s

// The division that only the last pass needs comes after the loop, and the state is not chosen.
// CHECK-LABEL: @landing
// CHECK: dxir.while
// CHECK-NOT: {{arith.divf|arith.select}}
// CHECK: dxir.continue
// CHECK: arith.divf
// CHECK: arith.select
func.func @landing(%x: f64, %n: index) -> f64 {
  %true = arith.constant true
  %go, %end, %y = dxir.while %n (%true, %x, %x) : i1, f64, f64 {
  ^bb0(%k: index, %going: i1, %s: f64, %r: f64):
    %next = math.sin %s : f64
    %stop = arith.cmpf oge, %next, %s : f64
    %more = arith.xori %stop, %true : i1
    %ratio = arith.divf %x, %s : f64
    %state = arith.select %stop, %s, %next : f64
    %result = arith.select %stop, %ratio, %r : f64
    dxir.continue %more, %state, %result : i1, f64, f64
  }
  return %y : f64
}

// A branch that chooses an array and a place in it gives the element. One that chooses only the place
// stays as it is.
// CHECK-LABEL: @rows
// CHECK: scf.if {{.*}} -> (f64)
// CHECK: %[[PLACE:.*]] = scf.if {{.*}} -> (index)
// CHECK: tensor.extract %arg1[%[[PLACE]]]
func.func @rows(%a: tensor<?xf64>, %b: tensor<?xf64>, %picks: tensor<?xindex>, %n: index, %c: i1, %d: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %array, %at = scf.if %c -> (tensor<?xf64>, index) {
      %pick = tensor.extract %picks[%k] : tensor<?xindex>
      scf.yield %a, %pick : tensor<?xf64>, index
    } else {
      %changed = tensor.insert %s into %b[%k] : tensor<?xf64>
      scf.yield %changed, %c1 : tensor<?xf64>, index
    }
    %first = tensor.extract %array[%at] : tensor<?xf64>
    %place = scf.if %d -> index {
      %pick = tensor.extract %picks[%k] : tensor<?xindex>
      scf.yield %pick : index
    } else {
      scf.yield %k : index
    }
    %second = tensor.extract %b[%place] : tensor<?xf64>
    %next = arith.mulf %first, %second : f64
    scf.yield %next : f64
  }
  return %y : f64
}
