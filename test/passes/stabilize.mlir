// RUN: dxir-opt %s --dxir-stabilize --dxir-simplify | FileCheck %s
// RUN: dxir-opt %s --dxir-derive | FileCheck %s --check-prefix=SPELLED

// CHECK-LABEL: @textbook
// CHECK-NOT: math.exp
// CHECK: dxir.sigmoid %arg0
// CHECK-NEXT: dxir.softplus %arg0
// SPELLED: math.absf
// SPELLED-COUNT-1: math.exp
// SPELLED-NOT: math.exp
func.func @textbook(%x: f32) -> (f32, f32, f32) {
  %one = arith.constant 1.0 : f32
  %minus = arith.negf %x : f32
  %decay = math.exp %minus : f32
  %below = arith.addf %one, %decay : f32
  %first = arith.divf %one, %below : f32
  %growth = math.exp %x : f32
  %sum = arith.addf %one, %growth : f32
  %second = arith.divf %growth, %sum : f32
  %softplus = math.log %sum : f32
  return %first, %second, %softplus : f32, f32, f32
}
