// RUN: dxir-opt %s --dxir-spool | FileCheck %s
// RUN: dxir-opt %s --dxir-spool --dxir-to-linalg | FileCheck %s --check-prefix=LANES

// Two tapes become one, and the loops that compute touch neither.
// CHECK-LABEL: @layers
// CHECK: dxir.tape
// CHECK-NOT: {{dxir.tape |dxir.push}}
// CHECK: math.exp
// CHECK-NOT: dxir.push
// CHECK: scf.yield
// CHECK: scf.for
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: dxir.push
// CHECK-NOT: dxir.push
// CHECK: dxir.pop
// CHECK-NOT: dxir.pop

// LANES: linalg.generic
// LANES: math.exp
// LANES: dxir.pop
// LANES: linalg.generic
// LANES: arith.mulf
func.func @layers(%start: tensor<?xf64>, %seed: tensor<?xf64>, %m: index, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %olds = dxir.tape : !dxir.tape<f64>
  %news = dxir.tape : !dxir.tape<f64>
  %end = scf.for unsigned %i = %c0 to %m step %c1 iter_args(%a = %start) -> tensor<?xf64> {
    %swept = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%b = %a) -> tensor<?xf64> {
      %old = tensor.extract %b[%k] : tensor<?xf64>
      dxir.push %old onto %olds : !dxir.tape<f64>
      %new = math.exp %old : f64
      dxir.push %new onto %news : !dxir.tape<f64>
      %next = tensor.insert %new into %b[%k] : tensor<?xf64>
      scf.yield %next : tensor<?xf64>
    }
    scf.yield %swept : tensor<?xf64>
  }
  %last = arith.subi %n, %c1 : index
  %back = scf.for unsigned %i = %c0 to %m step %c1 iter_args(%a = %seed) -> tensor<?xf64> {
    %swept = scf.for unsigned %j = %c0 to %n step %c1 iter_args(%b = %a) -> tensor<?xf64> {
      %k = arith.subi %last, %j : index
      %old = dxir.pop %olds : !dxir.tape<f64>
      %new = dxir.pop %news : !dxir.tape<f64>
      %share = tensor.extract %b[%k] : tensor<?xf64>
      %slope = arith.addf %old, %new : f64
      %scaled = arith.mulf %share, %slope : f64
      %next = tensor.insert %scaled into %b[%k] : tensor<?xf64>
      scf.yield %next : tensor<?xf64>
    }
    scf.yield %swept : tensor<?xf64>
  }
  return %back : tensor<?xf64>
}
