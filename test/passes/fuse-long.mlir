// Long loops fuse only if that saves work. Each line with an `_I` stands for 1,500, where `_P` is the one before.

// RUN: awk '!/^ +%%.*_I/ { print; next } { for (i = 1; i <= 1500; i++) { s = $0; gsub(/_I/, i, s); gsub(/_P/, i - 1, s); print s } }' %s \
// RUN:   | dxir-opt --dxir-fuse | FileCheck %s

// CHECK-LABEL: @repeated
// CHECK: scf.for
// CHECK-COUNT-1500: math.sin
// CHECK-NOT: {{scf.for|math.sin}}
func.func @repeated(%a: tensor<?xf64>, %n: index) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %first = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v0 = tensor.extract %a[%k] : tensor<?xf64>
    %v_I = math.sin %v_P : f64
    %next = arith.addf %s, %v1500 : f64
    scf.yield %next : f64
  }
  %second = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v0 = tensor.extract %a[%k] : tensor<?xf64>
    %v_I = math.sin %v_P : f64
    %term = arith.mulf %v0, %v1500 : f64
    %next = arith.addf %s, %term : f64
    scf.yield %next : f64
  }
  return %first, %second : f64, f64
}

// CHECK-LABEL: @on_other_data
// CHECK-COUNT-2: scf.for
func.func @on_other_data(%a: tensor<?xf64>, %b: tensor<?xf64>, %n: index) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %first = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v0 = tensor.extract %a[%k] : tensor<?xf64>
    %v_I = math.sin %v_P : f64
    %next = arith.addf %s, %v1500 : f64
    scf.yield %next : f64
  }
  %second = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v0 = tensor.extract %b[%k] : tensor<?xf64>
    %v_I = math.sin %v_P : f64
    %next = arith.addf %s, %v1500 : f64
    scf.yield %next : f64
  }
  return %first, %second : f64, f64
}
