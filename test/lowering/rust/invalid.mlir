// RUN: dxir-opt --dxir-print-rust --split-input-file --verify-diagnostics %s

func.func @unknown_op(%x: f64) -> f64 {
  // expected-error @+1 {{cannot print `math.erf` as Rust}}
  %0 = math.erf %x : f64
  return %0 : f64
}

// -----

func.func @tangent(%x: f64) -> f64 {
  // expected-error @+1 {{cannot print a value of type `!dxir.tangent<f64>` as Rust}}
  %0 = dxir.seed %x : !dxir.tangent<f64>
  %1 = dxir.materialize %0 : !dxir.tangent<f64>
  return %1 : f64
}

// -----

// expected-error @+1 {{the Rust signature does not fit the function}}
func.func @signature(%x: f64 {dxir.rust = "String"}) {
  return
}
