// RUN: dxir-opt %s --dxir-to-llvm | FileCheck %s
// RUN: dxir-opt %s --dxir-to-llvm | mlir-translate --mlir-to-llvmir | opt -passes=verify -disable-output

// The frame, a slice, an array, a scalar; then a scalar and a slice to write to.
// CHECK-LABEL: @signature(%arg0: !llvm.ptr {{[^,]*}}, %arg1: !llvm.ptr {{[^,]*}}, %arg2: i64, %arg3: !llvm.ptr {{[^,]*}}, %arg4: i8,
// CHECK-SAME: %arg5: !llvm.ptr {{[^,]*}}, %arg6: !llvm.ptr {{[^,]*}}, %arg7: i64) -> i32
func.func @signature(%a: tensor<?xf64>, %b: tensor<3xf32>, %n: i8) -> (i8, tensor<?xf64>) {
  return %n, %a : i8, tensor<?xf64>
}

// CHECK-LABEL: @check_returns_its_site
// CHECK: %[[STATUS:.*]] = llvm.mlir.constant(7 : i32)
// CHECK: llvm.cond_br {{.*}}(%[[STATUS]] : i32)
func.func @check_returns_its_site(%x: i32) {
  %ok = dxir.fits signed mul %x, %x : i32
  dxir.assert %ok, "overflow" {dxir.site = 6 : i32}
  return
}

// CHECK-LABEL: @functions
// CHECK: llvm.call @expm1f
// CHECK: llvm.fptoui.sat
func.func @functions(%x: f32) -> (f32, index) {
  %y = math.expm1 %x : f32
  %n = dxir.to_int %x : f32 to index
  return %y, %n : f32, index
}

// CHECK-LABEL: @short_tape_is_on_the_stack
// CHECK-NOT: llvm.call
// CHECK: llvm.return
func.func @short_tape_is_on_the_stack(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %tape = dxir.tape : !dxir.tape<f64>
  scf.for unsigned %k = %c0 to %c2 step %c1 {
    dxir.push %x onto %tape : !dxir.tape<f64>
  }
  %y = dxir.pop %tape : !dxir.tape<f64>
  return %y : f64
}

// CHECK-LABEL: @long_tape_grows_once
// CHECK: llvm.call %{{.*}} -> !llvm.struct<(ptr, i64)>
// CHECK-NOT: llvm.call
// CHECK: llvm.return
func.func @long_tape_grows_once(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tape = dxir.tape : !dxir.tape<f64>
  scf.for unsigned %k = %c0 to %n step %c1 {
    dxir.push %x onto %tape : !dxir.tape<f64>
  }
  %y = dxir.pop %tape : !dxir.tape<f64>
  return %y : f64
}
