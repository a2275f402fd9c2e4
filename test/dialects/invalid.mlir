// RUN: dxir-opt %s --split-input-file --verify-diagnostics

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{must name a function that has a body}}
  %y:2 = dxir.vjp @missing(%x) wrt [0] seeds(%x : f64) : (f64) -> (f64, f64)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{expects arguments of types [f64, index], not [f64]}}
  %y:2 = dxir.vjp @f(%x) wrt [0] seeds(%x : f64) : (f64) -> (f64, f64)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{can only differentiate by arguments that hold floats}}
  %y:2 = dxir.vjp @f(%x, %n) wrt [1] seeds(%x : f64) : (f64, index) -> (f64, index)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{can only differentiate by arguments that hold floats}}
  %y:2 = dxir.jvp @f(%x, %n) wrt [-1] seeds(%x : f64) : (f64, index) -> (f64, f64)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{in rising order}}
  %y:3 = dxir.vjp @f(%x, %n) wrt [0, 0] seeds(%x : f64) : (f64, index) -> (f64, f64, f64)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{expects seeds of types [f64], not []}}
  %y:2 = dxir.vjp @f(%x, %n) wrt [0] seeds() : (f64, index) -> (f64, f64)
  return
}

// -----

func.func private @f(%x: f64, %n: index) -> f64 {
  return %x : f64
}

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{expects results of types [f64, f64], not [f64]}}
  %y = dxir.jvp @f(%x, %n) wrt [0] seeds(%x : f64) : (f64, index) -> (f64)
  return
}

// -----

func.func @g(%ok: i1, %n: index) {
  // expected-error @+1 {{for each detail}}
  dxir.assert %ok, "no hole"(%n)
  return
}

// -----

func.func @g(%ok: i1, %n: index) {
  // expected-error @+1 {{at most two details}}
  dxir.assert %ok, "{} {} {}"(%n, %n, %n)
  return
}

// -----

func.func @g() {
  // expected-error @+1 {{takes a length exactly when its type lacks one}}
  %t = dxir.absent : !dxir.tangent<tensor<?xf64>>
  return
}

// -----

func.func @g(%n: index) {
  // expected-error @+1 {{failed to verify 'primal'}}
  %t = dxir.absent : !dxir.tangent<index>
  return
}

// -----

func.func @g(%t: !dxir.tangent<f64>, %x: f32) {
  // expected-error @+1 {{factor has the primal type of tangent}}
  %s = "dxir.scale"(%t, %x) : (!dxir.tangent<f64>, f32) -> !dxir.tangent<f64>
  return
}

// -----

func.func @g(%t: !dxir.tangent<tensor<3xf64>>) {
  // expected-error @+1 {{must be tangent of}}
  %s = dxir.negate %t : !dxir.tangent<tensor<3xf64>>
  return
}

// -----

func.func @g(%x: f64) {
  // expected-error @+1 {{operand #0 must be}}
  %ok = dxir.fits add %x, %x : f64
  return
}

// -----

func.func @g(%c: i1) {
  // expected-error @+1 {{may only be pushed to and popped from}}
  %t = dxir.tape : !dxir.tape<f64>
  %u = arith.select %c, %t, %t : !dxir.tape<f64>
  return
}

// -----

func.func @g(%x: f64, %n: index) {
  // expected-error @+1 {{must carry an i1 first}}
  %y = dxir.while %n (%x) : f64 {
  ^bb0(%k: index, %s: f64):
    dxir.continue %s : f64
  }
  return
}

// -----

func.func @g(%go: i1, %n: index) {
  // expected-error @+1 {{expects yields of types [i1], not [index]}}
  %y = dxir.while %n (%go) : i1 {
  ^bb0(%k: index, %going: i1):
    dxir.continue %k : index
  }
  return
}

// -----

func.func private @f(%row: tensor<?xf64>) {
  return
}

func.func @g(%rows: tensor<?xf64>, %n: index) {
  // expected-error @+1 {{needs a width for each row whose type lacks it}}
  dxir.vmap @f(%rows) over [0] count %n widths() : (tensor<?xf64>) -> ()
  return
}

// -----

func.func @unknown_axis(%a: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  // expected-error @+1 {{has no extent for the axis `hidden`}}
  %y = dxir.contract ["batch"] [["batch"], ["hidden"], []] %a, %a into %a [%n, %n, %n, %n, %n, %n]
      : tensor<?xf64>, tensor<?xf64>, tensor<?xf64>
  return %y : tensor<?xf64>
}

// -----

func.func @missing_stride(%a: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  // expected-error @+1 {{needs 6 extents, offsets and strides}}
  %y = dxir.contract ["batch"] [["batch"], ["batch"], []] %a, %a into %a [%n, %n, %n, %n, %n]
      : tensor<?xf64>, tensor<?xf64>, tensor<?xf64>
  return %y : tensor<?xf64>
}

// -----

func.func @mixed_floats(%a: tensor<?xf64>, %b: tensor<?xf32>, %n: index) -> tensor<?xf64> {
  // expected-error @+1 {{needs one type of float}}
  %y = dxir.contract [] [[], [], []] %a, %b into %a [%n, %n, %n] : tensor<?xf64>, tensor<?xf32>, tensor<?xf64>
  return %y : tensor<?xf64>
}
