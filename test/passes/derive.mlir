// RUN: dxir-opt %s --dxir-derive | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-to-linalg | not grep -E "memref.(alloc\(|copy)"

func.func private @f(%x: tensor<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %ninf = arith.constant 0xFFF0000000000000 : f64
  %z = arith.constant 0.0 : f64
  %m = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %ninf) -> f64 {
    %v = tensor.extract %x[%i] : tensor<?xf64>
    %r = arith.maxnumf %a, %v : f64
    scf.yield %r : f64
  }
  %s = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %z) -> f64 {
    %v = tensor.extract %x[%i] : tensor<?xf64>
    %d = arith.subf %v, %m : f64
    %e = math.exp %d : f64
    %r = arith.addf %a, %e : f64
    scf.yield %r : f64
  }
  %l = math.log %s : f64
  %y = arith.addf %m, %l : f64
  return %y : f64
}

// Three passes and one exponential: the maximum; the sum with its unscaled gradient; the scaling.
// The branch repeats the second pass for a tiny sum.
// CHECK-LABEL: @log_sum_exp
// CHECK-NOT: {{dxir.tape|xi8}}
// CHECK: scf.for
// CHECK: arith.maxnumf
// CHECK: scf.for
// CHECK: %[[E:.*]] = math.exp
// CHECK: tensor.insert %[[E]]
// CHECK: scf.if
// CHECK: } else {
// CHECK: scf.for
// CHECK-NOT: {{scf.for|math.exp}}
// CHECK: return
func.func @log_sum_exp(%x: tensor<?xf64>) -> (f64, tensor<?xf64>) {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x) wrt [0] seeds(%one : f64) : (tensor<?xf64>) -> (f64, tensor<?xf64>)
  return %y, %d : f64, tensor<?xf64>
}
