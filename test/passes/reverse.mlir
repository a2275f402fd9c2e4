// RUN: dxir-opt %s --dxir-reverse --symbol-dce --dxir-fold --split-input-file --verify-diagnostics | FileCheck %s

func.func private @f(%x: f64, %w: f64) -> f64 {
  %e = math.exp %x : f64
  %y = arith.mulf %e, %w : f64
  return %y : f64
}

// CHECK-LABEL: @product
// CHECK-NEXT: %[[E:.*]] = math.exp %arg0
// CHECK-NEXT: %[[D:.*]] = arith.mulf %arg1, %[[E]]
// CHECK-NEXT: return %[[D]]
func.func @product(%x: f64, %w: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %w) wrt [0] seeds(%one : f64) : (f64, f64) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: f64, %c: i1) -> f64 {
  %zero = arith.constant 0.0 : f64
  %r = math.sqrt %x : f64
  %y = arith.select %c, %r, %zero : f64
  return %y : f64
}

// The slope of the root may be infinite, so it is masked after the division.
// CHECK-LABEL: @dropped_value
// CHECK: arith.divf
// CHECK-NEXT: %[[Q:.*]] = arith.mulf
// CHECK-NEXT: %[[D:.*]] = arith.select %arg1, %[[Q]],
// CHECK-NEXT: return %[[D]]
func.func @dropped_value(%x: f64, %c: i1) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %c) wrt [0] seeds(%one : f64) : (f64, i1) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %v = tensor.extract %x[%k] : tensor<?xf64>
    %e = math.exp %v : f64
    %next = arith.addf %s, %e : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @sum_saves_nothing
// CHECK-NOT: dxir.tape
// CHECK: scf.for {{.*}} -> (tensor<?xf64>)
// CHECK: %[[E:.*]] = math.exp
// CHECK-NEXT: dxir.accumulate %[[E]]
// CHECK-NOT: scf.for
func.func @sum_saves_nothing(%x: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (tensor<?xf64>, index) -> (f64, tensor<?xf64>)
  return %d : tensor<?xf64>
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%s = %x) -> f64 {
    %next = math.sin %s : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @recurrence_saves_one_value
// CHECK: %[[T:.*]] = dxir.tape
// CHECK-NEXT: scf.for
// CHECK: %[[C:.*]] = math.cos
// CHECK-NEXT: dxir.push %[[C]] onto %[[T]]
// CHECK: scf.for
// CHECK-NEXT: dxir.pop %[[T]]
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.yield
func.func @recurrence_saves_one_value(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %end = scf.for unsigned %k = %c0 to %i step %c1 iter_args(%s = %x) -> f64 {
      %next = arith.mulf %s, %s : f64
      scf.yield %next : f64
    }
    %more = arith.addf %sum, %end : f64
    scf.yield %more : f64
  }
  return %y : f64
}

// CHECK-LABEL: @inner_tape_lasts_one_pass
// CHECK-NOT: dxir.tape
// CHECK: scf.for
// CHECK: dxir.tape
// CHECK: dxir.push
// CHECK: dxir.pop
func.func @inner_tape_lasts_one_pass(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.splat %x : tensor<100xf64>
  %end = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%a = %start) -> tensor<100xf64> {
    %v = tensor.extract %a[%k] : tensor<100xf64>
    %square = arith.mulf %v, %v : f64
    %next = tensor.insert %square into %a[%c0] : tensor<100xf64>
    scf.yield %next : tensor<100xf64>
  }
  %y = tensor.extract %end[%c0] : tensor<100xf64>
  return %y : f64
}

// CHECK-LABEL: @overwrite_saves_an_element
// CHECK: dxir.tape : !dxir.tape<f64>
// CHECK-NOT: dxir.tape :
// CHECK: %[[V:.*]] = tensor.extract
// CHECK-NEXT: dxir.push %[[V]]
func.func @overwrite_saves_an_element(%x: f64, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%m = %zero) -> f64 {
    %v = tensor.extract %x[%k] : tensor<?xf64>
    %next = arith.maxnumf %m, %v : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// CHECK-LABEL: @maximum_saves_nothing
// CHECK-NOT: dxir.tape
// CHECK: arith.maxnumf
// CHECK: arith.cmpf oeq
// CHECK: dxir.accumulate
func.func @maximum_saves_nothing(%x: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (tensor<?xf64>, index) -> (f64, tensor<?xf64>)
  return %d : tensor<?xf64>
}

// -----

func.func private @f(%x: f64, %c: i1) -> f64 {
  %zero = arith.constant 0.0 : f64
  %y = scf.if %c -> f64 {
    %e = math.exp %x : f64
    scf.yield %e : f64
  } else {
    scf.yield %zero : f64
  }
  return %y : f64
}

// CHECK-LABEL: @branch
// CHECK: %[[D:.*]] = scf.if %arg1 -> (f64)
// CHECK-NEXT: math.exp
// CHECK: return %[[D]]
func.func @branch(%x: f64, %c: i1) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x, %c) wrt [0] seeds(%one : f64) : (f64, i1) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @f(%x: f64) -> f64 {
  // expected-error @+1 {{cannot differentiate `math.erf`, which has no rule}}
  %y = math.erf %x : f64
  return %y : f64
}

// An op without a rule stops the pass.
func.func @no_rule(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @f(%x) wrt [0] seeds(%one : f64) : (f64) -> (f64, f64)
  return %d : f64
}

// -----

func.func private @with_extra(%x: f64) -> (f64, f64) {
  %root = math.sqrt %x : f64
  return %x, %root : f64, f64
}

// A result without a seed has no cotangent, not even a zero.
// CHECK-LABEL: @extra
// CHECK-NEXT: %[[ROOT:.*]] = math.sqrt %arg0
// CHECK-NEXT: return %[[ROOT]], %arg1
func.func @extra(%x: f64, %seed: f64) -> (f64, f64) {
  %y, %root, %dx = dxir.vjp @with_extra(%x) wrt [0] seeds(%seed : f64) : (f64) -> (f64, f64, f64)
  return %root, %dx : f64, f64
}

// -----

func.func private @layers(%w: f64, %first: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %last = scf.for %layer = %c0 to %n step %c1 iter_args(%h = %first) -> tensor<?xf64> {
    %room = tensor.splat %zero[%n] : tensor<?xf64>
    %next = scf.for %i = %c0 to %n step %c1 iter_args(%out = %room) -> tensor<?xf64> {
      %sum = scf.for %j = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
        %x = tensor.extract %h[%j] : tensor<?xf64>
        %term = arith.mulf %w, %x : f64
        %more = arith.addf %s, %term : f64
        scf.yield %more : f64
      }
      %set = tensor.insert %sum into %out[%i] : tensor<?xf64>
      scf.yield %set : tensor<?xf64>
    }
    scf.yield %next : tensor<?xf64>
  }
  %y = tensor.extract %last[%c0] : tensor<?xf64>
  return %y : f64
}

// A carried array that a nest rereads is saved once in each pass, and not at each read.
// CHECK-LABEL: @reread
// CHECK: dxir.push {{.*}}f64
// CHECK-NOT: dxir.push {{.*}}f64
// CHECK: arith.mulf
// CHECK-NOT: dxir.push
// CHECK: dxir.pop
// CHECK: tensor.insert
func.func @reread(%w: f64, %h: tensor<?xf64>, %n: index) -> f64 {
  %one = arith.constant 1.0 : f64
  %y, %d = dxir.vjp @layers(%w, %h, %n) wrt [0] seeds(%one : f64) : (f64, tensor<?xf64>, index) -> (f64, f64)
  return %d : f64
}

func.func private @nearest(%c: tensor<?xf64>, %m: index, %d: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %far = arith.constant 1.0e9 : f64
  %y = scf.for %j = %c0 to %m step %c1 iter_args(%least = %far) -> f64 {
    %row = arith.muli %j, %d : index
    %square = scf.for %k = %c0 to %d step %c1 iter_args(%s = %zero) -> f64 {
      %at = arith.addi %row, %k : index
      %x = tensor.extract %c[%at] : tensor<?xf64>
      %term = arith.mulf %x, %x : f64
      %more = arith.addf %s, %term : f64
      scf.yield %more : f64
    }
    %next = arith.minnumf %least, %square : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// A candidate that is a sum is saved, and only one that was chosen has a return sweep.
// CHECK-LABEL: @chosen
// CHECK-COUNT-2: dxir.push
// CHECK-COUNT-2: dxir.pop
// CHECK-NOT: scf.for
// CHECK: scf.if
// CHECK: scf.for
func.func @chosen(%c: tensor<?xf64>, %m: index, %d: index) -> tensor<?xf64> {
  %one = arith.constant 1.0 : f64
  %y, %dc = dxir.vjp @nearest(%c, %m, %d) wrt [0] seeds(%one : f64) : (tensor<?xf64>, index, index) -> (f64, tensor<?xf64>)
  return %dc : tensor<?xf64>
}
