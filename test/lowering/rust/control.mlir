// RUN: dxir-opt --dxir-print-rust %s -o /dev/null > %t.rs
// RUN: FileCheck %s < %t.rs
// RUN: rustc --crate-type lib --crate-name printed --emit metadata -D warnings %t.rs -o %t.rmeta

// CHECK-LABEL: pub fn nested(x: f64, n: usize) -> f64 {
// CHECK-NEXT:    let mut sum = 0.0_f64;
// CHECK-NEXT:    for i in 0..n {
// CHECK-NEXT:      for _j in 0..i {
// CHECK-NEXT:        let sum_1 = sum + x;
// CHECK-NEXT:        sum = sum_1;
// CHECK-NEXT:      }
// CHECK-NEXT:    } // %0
// CHECK-NEXT:    sum
func.func @nested(%x: f64 loc("x"), %n: index loc("n")) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %0 = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %zero) -> f64 {
    %1 = scf.for unsigned %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
      %2 = arith.addf %b, %x : f64 loc("sum")
      scf.yield %2 : f64
    }
    scf.yield %1 : f64
  }
  return %0 : f64
}

// CHECK-LABEL: pub fn swap(
// CHECK:         for _i in 0..5_usize {
// CHECK-NEXT:      (t1, t2) = (t2, t1);
func.func @swap(%x: f64, %y: f64) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %0:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x, %b = %y) -> (f64, f64) {
    scf.yield %b, %a : f64, f64
  }
  return %0#0, %0#1 : f64, f64
}

// CHECK-LABEL: pub fn stepped(
// CHECK:         for i in (-4..end).step_by(3) {
func.func @stepped(%end: i32 loc("end")) -> i32 {
  %start = arith.constant -4 : i32
  %step = arith.constant 3 : i32
  %0 = scf.for %i = %start to %end step %step iter_args(%a = %start) -> i32 : i32 {
    scf.yield %i : i32
  }
  return %0 : i32
}

// CHECK-LABEL: pub fn branch(c: bool, x: f64) -> (f64, f64) {
// CHECK-NEXT:    let (root, t1) = if c {
// CHECK-NEXT:      let root = x.sqrt();
// CHECK-NEXT:      (root, 1.0_f64)
// CHECK-NEXT:    } else {
// CHECK-NEXT:      (x, 0.0)
// CHECK-NEXT:    }; // %0#0, %0#1
func.func @branch(%c: i1 loc("c"), %x: f64 loc("x")) -> (f64, f64) {
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %0:2 = scf.if %c -> (f64, f64) {
    %1 = math.sqrt %x : f64 loc("root")
    scf.yield %1, %one : f64, f64
  } else {
    scf.yield %x, %zero : f64, f64
  }
  return %0#0, %0#1 : f64, f64
}

// CHECK-LABEL: pub fn tape(
// CHECK-NEXT:    let mut tape = Vec::<f32>::new();
// CHECK-NEXT:    tape.push(x);
// CHECK-NEXT:    let t1 = tape.pop().unwrap();
func.func @tape(%x: f32 loc("x")) -> f32 {
  %tape = dxir.tape : !dxir.tape<f32>
  dxir.push %x onto %tape : !dxir.tape<f32>
  %0 = dxir.pop %tape : !dxir.tape<f32>
  return %0 : f32
}
