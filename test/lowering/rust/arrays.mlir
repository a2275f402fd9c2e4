// RUN: dxir-opt --dxir-print-rust %s -o /dev/null > %t.rs
// RUN: FileCheck %s < %t.rs
// RUN: rustc --crate-type lib --crate-name printed --emit metadata -D warnings %t.rs -o %t.rmeta

// A gradient is built in its buffer, through loops and branches.
// CHECK-LABEL: pub fn in_place(xs: &[f64], c: bool, out0: &mut [f64]) {
// CHECK-NEXT:    let xs_len = xs.len();
// CHECK-NEXT:    assert_eq!(out0.len(), xs_len);
// CHECK-NEXT:    out0.fill(0.0_f64);
// CHECK-NEXT:    for i in 0..xs_len {
// CHECK-NEXT:      if !c {
// CHECK-NEXT:        let t1 = xs[i];
// CHECK-NEXT:        out0[i] += t1;
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @in_place(%xs: tensor<?xf64> loc("xs"), %c: i1 loc("c")) -> tensor<?xf64>
    attributes {dxir.buffers = array<i64: 0>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %xs, %c0 : tensor<?xf64>
  %zeros = tensor.splat %zero[%n] : tensor<?xf64>
  %0 = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %zeros) -> tensor<?xf64> {
    %1 = scf.if %c -> tensor<?xf64> {
      scf.yield %a : tensor<?xf64>
    } else {
      %x = tensor.extract %xs[%i] : tensor<?xf64>
      %2 = dxir.accumulate %x into %a[%i] : tensor<?xf64>
      scf.yield %2 : tensor<?xf64>
    }
    scf.yield %1 : tensor<?xf64>
  }
  return %0 : tensor<?xf64>
}

// A parameter is copied once. An old version is copied if it is read, but not for its length.
// CHECK-LABEL: pub fn copies(
// CHECK-NEXT:    let mut xs_1 = xs.to_vec();
// CHECK-NEXT:    xs_1[0] = x;
// CHECK-NEXT:    let xs_1_len = xs_1.len();
// CHECK-NEXT:    xs_1[1] = x;
// CHECK-NEXT:    let mut xs_1_1 = xs_1.to_vec();
// CHECK-NEXT:    xs_1_1[0] = 0.0;
// CHECK-NEXT:    let t1 = xs_1[0];
// CHECK-NEXT:    (xs_1_1, t1, xs_1_len)
func.func @copies(%xs: tensor<?xf64> loc("xs"), %x: f64 loc("x")) -> (tensor<?xf64>, f64, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %0 = tensor.insert %x into %xs[%c0] : tensor<?xf64>
  %1 = tensor.insert %x into %0[%c1] : tensor<?xf64>
  %2 = tensor.insert %zero into %1[%c0] : tensor<?xf64>
  %old = tensor.extract %1[%c0] : tensor<?xf64>
  %n = tensor.dim %0, %c0 : tensor<?xf64>
  return %2, %old, %n : tensor<?xf64>, f64, index
}

// Two arrays that change places are moved, and so cannot live in a buffer.
// CHECK-LABEL: pub fn ping_pong(
// CHECK:         for _i in 0..n {
// CHECK-NEXT:      t1_1[0] = 1.0;
// CHECK-NEXT:      (t1_1, t1) = (t1, t1_1);
// CHECK-NEXT:    }
// CHECK-NEXT:    out0.copy_from_slice(t1_1.as_slice());
func.func @ping_pong(%n: index loc("n")) -> tensor<?xf64> attributes {dxir.buffers = array<i64: 0>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %ones = tensor.splat %one[%n] : tensor<?xf64>
  %0:2 = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%a = %ones, %b = %ones)
      -> (tensor<?xf64>, tensor<?xf64>) {
    %1 = tensor.insert %one into %a[%c0] : tensor<?xf64>
    scf.yield %b, %1 : tensor<?xf64>, tensor<?xf64>
  }
  return %0#0 : tensor<?xf64>
}

// A choice between arrays that live on copies neither.
// CHECK-LABEL: pub fn choose(
// CHECK-NEXT:    let t1 = [1.5_f32, -2.0];
// CHECK-NEXT:    let t2 = if c { a } else { &t1 };
func.func @choose(%c: i1 loc("c"), %a: tensor<2xf32> loc("a"), %i: index) -> (f32, tensor<2xf32>) {
  %table = arith.constant dense<[1.5, -2.0]> : tensor<2xf32>
  %0 = arith.select %c, %a, %table : tensor<2xf32>
  %1 = tensor.extract %0[%i] : tensor<2xf32>
  return %1, %table : f32, tensor<2xf32>
}

// CHECK-LABEL: pub fn flags(flags: &[bool], i: usize)
// CHECK-NEXT:    let t1 = i8::from(flags[i]);
// CHECK-NEXT:    let mut flags_1 = flags.to_vec();
// CHECK-NEXT:    flags_1[0] = t1 != 0;
func.func @flags(%a: tensor<?xi8> {dxir.rust = "bool"} loc("flags"), %i: index loc("i"))
    -> tensor<?xi8> {
  %c0 = arith.constant 0 : index
  %0 = tensor.extract %a[%i] : tensor<?xi8>
  %1 = tensor.insert %0 into %a[%c0] : tensor<?xi8>
  return %1 : tensor<?xi8>
}
