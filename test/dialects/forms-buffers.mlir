// The same, for the passes on buffers.

// RUN: dxir-opt %s --dxir-raise --dxir-multiversion --split-input-file --verify-diagnostics

func.func @results(%x: f64) -> f64 {
  // expected-error @+1 {{run `dxir-bufferize` before `dxir-multiversion`}}
  return %x : f64
}

// -----

func.func @no_index(%x: f64, %out: memref<f64>, %first: index, %n: index, %step: index) {
  scf.for %i = %first to %n step %step {
    // expected-error @+1 {{in a loop, `dxir-raise` takes only buffers of one axis}}
    memref.store %x, %out[] : memref<f64>
  }
  return
}

// -----

func.func @two_indices(%a: memref<4x4xf64>, %first: index, %n: index, %step: index) {
  scf.for %i = %first to %n step %step {
    // expected-error @+1 {{in a loop, `dxir-raise` takes only buffers of one axis}}
    %x = memref.load %a[%i, %first] : memref<4x4xf64>
  }
  return
}
