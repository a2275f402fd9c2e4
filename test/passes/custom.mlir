// RUN: dxir-opt %s --dxir-derive | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-to-llvm | mlir-translate --mlir-to-llvmir -o %t
// RUN: dxir-opt %s --dxir-derive --dxir-print-rust | FileCheck %s --check-prefix=RUST

// Without coarsening, so that the loop has a return sweep.
module attributes {dxir.no_coarsening} {
func.func private @f(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    %value, %slope = dxir.callback 0 "table"(%s) : (f64) -> (f64, f64)
    %next = dxir.custom %value inputs(%s) slopes(%slope) : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// Plain Rust runs once, and what it gave is saved.
// CHECK-LABEL: @foreign_rule
// CHECK: %[[R:.*]]:2 = dxir.callback
// CHECK-NEXT: dxir.push %[[R]]#1
// CHECK-NOT: {{dxir.callback|dxir.custom}}
// RUST: mut table: impl FnMut(f64) -> (f64, f64)
// RUST: = table(
func.func @foreign_rule(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}
}
