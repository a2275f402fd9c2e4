// RUN: dxir-opt %s --dxir-derive | dxir-opt | FileCheck %s
// RUN: dxir-opt %s --dxir-derive --dxir-to-linalg | FileCheck %s --check-prefix=BUFFERS
// RUN: dxir-opt %s --dxir-derive --dxir-to-llvm | mlir-translate --mlir-to-llvmir -o %t
// RUN: dxir-opt %s --dxir-derive --dxir-print-rust | FileCheck %s --check-prefix=RUST

func.func private @product(%a: tensor<?xf64>, %x: tensor<?xf64>, %n: index, %k: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %zeros = tensor.splat %zero[%n] : tensor<?xf64>
  %y = dxir.contract ["row", "inner"] [["row", "inner"], ["inner"], ["row"]] %a, %x into %zeros
      [%n, %k, %c0, %k, %c1, %c0, %c1, %c0, %c1] : tensor<?xf64>, tensor<?xf64>, tensor<?xf64>
  return %y : tensor<?xf64>
}

// The slope by the matrix is an outer product, and that by the vector takes the matrix transposed.
// Nothing is masked, since the cotangent is present everywhere.
// CHECK-LABEL: @transposed
// CHECK-DAG: {{\[\[}}"row"], ["row", "inner"], ["inner"]] %arg4, %arg0 into
// CHECK-DAG: {{\[\[}}"row"], ["inner"], ["row", "inner"]] %arg4, %arg1 into
// CHECK-NOT: dxir.contract

// BUFFERS-NOT: linalg.fill
// BUFFERS-COUNT-2: dxir.contract_into {{.*}} {fresh}
// BUFFERS-NOT: memref.copy

// RUST: dxir::kernels::Axis::new(
// RUST-COUNT-2: dxir::kernels::contract(
func.func @transposed(%a: tensor<?xf64>, %x: tensor<?xf64>, %n: index, %k: index, %c: tensor<?xf64>)
    -> (tensor<?xf64>, tensor<?xf64>) {
  %r:3 = dxir.vjp @product(%a, %x, %n, %k) wrt [0, 1] seeds(%c : tensor<?xf64>)
      : (tensor<?xf64>, tensor<?xf64>, index, index) -> (tensor<?xf64>, tensor<?xf64>, tensor<?xf64>)
  return %r#1, %r#2 : tensor<?xf64>, tensor<?xf64>
}
