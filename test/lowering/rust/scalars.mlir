// RUN: dxir-opt --dxir-print-rust %s -o /dev/null > %t.rs
// RUN: FileCheck %s < %t.rs
// RUN: rustc --crate-type lib --crate-name printed --emit metadata -D warnings %t.rs -o %t.rmeta

// CHECK-LABEL: pub fn floats(x: f64, y: f64) -> f64 {
// CHECK-NEXT:    let t1 = x * 0.1; // %0
// CHECK-NEXT:    let t2 = t1.exp(); // %1
// CHECK-NEXT:    let t3 = (-2.5_f64).atan2(t2); // %2
// CHECK-NEXT:    let t4 = -t3; // %3
// CHECK-NEXT:    let t5 = t4.mul_add(y, 1e-300); // %4
// CHECK-NEXT:    let t6 = t5.powi(-3); // %5
// CHECK-NEXT:    t6
func.func @floats(%x: f64 loc("x"), %y: f64 loc("y")) -> f64 {
  %tenth = arith.constant 0.1 : f64
  %low = arith.constant -2.5 : f64
  %tiny = arith.constant 1.0e-300 : f64
  %n = arith.constant -3 : i32
  %0 = arith.mulf %x, %tenth : f64
  %1 = math.exp %0 : f64
  %2 = math.atan2 %low, %1 : f64
  %3 = arith.negf %2 : f64
  %4 = math.fma %3, %y, %tiny : f64
  %5 = math.fpowi %4, %n : f64, i32
  return %5 : f64
}

// CHECK-LABEL: pub fn constants() -> (f32, f32, f64, f64, f64, i64, bool) {
// CHECK-NEXT:    (0.1, f32::NEG_INFINITY, -0.0, f64::NAN, 5e-324, i64::MIN, true)
func.func @constants() -> (f32, f32, f64, f64, f64, i64, i1) {
  %0 = arith.constant 0.1 : f32
  %1 = arith.constant 0xFF800000 : f32
  %2 = arith.constant -0.0 : f64
  %3 = arith.constant 0x7FF8000000000000 : f64
  %4 = arith.constant 0x0000000000000001 : f64
  %5 = arith.constant -9223372036854775808 : i64
  %6 = arith.constant true
  return %0, %1, %2, %3, %4, %5, %6 : f32, f32, f64, f64, f64, i64, i1
}

// CHECK-LABEL: pub fn names(type_: f64, x: f64, _x_1: f64) -> f64 {
// CHECK-NEXT:    let x_2 = type_ + x;
// CHECK-NEXT:    let self_rate = x_2 + x;
// CHECK-NEXT:    let None_ = self_rate + x;
// CHECK-NEXT:    let v0 = None_ + x;
// CHECK-NEXT:    let _t1 = v0 + x;
func.func @names(%a: f64 loc("r#type"), %b: f64 loc("x"), %c: f64 loc("x")) -> f64 {
  %0 = arith.addf %a, %b : f64 loc("x")
  %1 = arith.addf %0, %b : f64 loc("self.rate")
  %2 = arith.addf %1, %b : f64 loc("None")
  %3 = arith.addf %2, %b : f64 loc("0")
  %4 = arith.addf %3, %b : f64 loc("_")
  return %3 : f64
}

// CHECK-LABEL: pub fn comparisons(
// CHECK-NEXT:    = x <= y;
// CHECK-NEXT:    = !(x <= y);
// CHECK-NEXT:    = (x < y) || (x > y);
// CHECK-NEXT:    = !x.is_nan();
// CHECK-NEXT:    = if t1 { 1.0_f32 } else { 0.0 };
func.func @comparisons(%x: f64 loc("x"), %y: f64 loc("y")) -> (i1, i1, i1, f32) {
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0.0 : f32
  %0 = arith.cmpf ole, %x, %y : f64
  %1 = arith.cmpf ugt, %x, %y : f64
  %2 = arith.cmpf one, %x, %y : f64
  %3 = arith.cmpf ord, %x, %x : f64
  %4 = arith.select %0, %one, %zero : f32
  return %1, %2, %3, %4 : i1, i1, i1, f32
}

// Only an assertion shows that an op does not wrap: one with a flag may have been hoisted.
// CHECK-LABEL: pub fn overflow(n: u8) -> (u8, u8) {
// CHECK-NEXT:    let t1 = n.wrapping_sub(200);
// CHECK-NEXT:    let t2 = n.checked_add(200).is_some();
// CHECK-NEXT:    assert!(t2, "attempt to add with overflow");
// CHECK-NEXT:    let t3 = n + 200;
func.func @overflow(%n: i8 {dxir.rust = "u8"} loc("n")) -> (i8, i8) {
  %c = arith.constant 200 : i8
  %0 = arith.subi %n, %c overflow<nuw> : i8
  %1 = dxir.fits add %n, %c : i8
  dxir.assert %1, "attempt to add with overflow"
  %2 = arith.addi %n, %c overflow<nuw> : i8
  return %0, %2 : i8, i8
}

// CHECK-LABEL: pub fn signs(n: u32, x: f32, flag: bool)
// CHECK-NEXT:    let t1 = ((n as i32) / 3) as u32;
// CHECK-NEXT:    let t2 = t1 as usize;
// CHECK-NEXT:    let t3 = x as u16;
// CHECK-NEXT:    let t4 = f64::from(flag);
// CHECK-NEXT:    let t5 = !flag;
// CHECK-NEXT:    let t6 = n.wrapping_shl(n);
func.func @signs(%n: i32 {dxir.rust = "u32"} loc("n"), %x: f32 loc("x"), %flag: i1 loc("flag"))
    -> (index, i16, f64, i1, i32) {
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %0 = arith.divsi %n, %three : i32
  %1 = arith.index_castui %0 : i32 to index
  %2 = dxir.to_int %x : f32 to i16
  %3 = arith.uitofp %flag : i1 to f64
  %4 = arith.xori %flag, %true : i1
  %5 = arith.shli %n, %n : i32
  return %1, %2, %3, %4, %5 : index, i16, f64, i1, i32
}

// CHECK-LABEL: pub fn messages(
// CHECK-NEXT:    assert!(ok, "{}", "a \"quote\", a \\, {braces}\n*/");
// CHECK-NEXT:    assert!(ok, "{} of {{[{][{]}}n}}", n);
func.func @messages(%ok: i1 loc("ok"), %n: index loc("n")) {
  dxir.assert %ok, "a \"quote\", a \\, {braces}\n*/"
  dxir.assert %ok, "{} of {n}" (%n)
  return
}

// A program that trips a lint of rustc's still compiles, and no other allows the lint.
// CHECK:      #[allow(invalid_nan_comparisons)]
// CHECK-NEXT: #[allow(unconditional_panic)]
// CHECK-NEXT: #[allow(unused_comparisons)]
// CHECK-NEXT: pub fn lints(
func.func @lints(%n: index, %x: f64) -> (i1, i1, index) {
  %zero = arith.constant 0 : index
  %nan = arith.constant 0x7FF8000000000000 : f64
  %0 = arith.cmpi uge, %n, %zero : index
  %1 = arith.cmpf oeq, %x, %nan : f64
  %2 = arith.divui %n, %zero : index
  return %0, %1, %2 : i1, i1, index
}
