// RUN: dxir-opt %s --split-input-file --dxir-coarsen | FileCheck %s

// d ← a·d + b is aⁿ·p + b·Σ aⁱ
// CHECK: closed as an affine recurrence, with constant coefficients
// CHECK-LABEL: @affine
// CHECK-DAG: %[[POWER:.*]] = arith.constant 6.250000e-02
// CHECK-DAG: %[[SERIES:.*]] = arith.constant 1.875000e+00
// CHECK-DAG: %[[P:.*]] = arith.mulf %arg0, %[[POWER]]
// CHECK-DAG: %[[B:.*]] = arith.mulf %arg1, %[[SERIES]]
// CHECK: %[[D:.*]] = arith.addf %[[P]], %[[B]]
// CHECK-NEXT: return %[[D]]
func.func @affine(%p: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 4 : index
  %a = arith.constant 0.5 : f64
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %ad = arith.mulf %a, %d : f64
    %next = arith.addf %ad, %b : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// -----

// d ← a·d is aⁿ·p. Near 1, the power is applied as an increment.
// CHECK: closed as a geometric recurrence
// CHECK-LABEL: @geometric
// CHECK: %[[E:.*]] = arith.constant 9.53674771E-7
// CHECK: %[[STEP:.*]] = arith.mulf %arg0, %[[E]]
// CHECK: arith.addf %[[STEP]], %arg0
// CHECK-NOT: scf.for
func.func @geometric(%p: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %e = arith.constant 0x30800000 : f32
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f32 {
    %ed = arith.mulf %e, %d : f32
    %next = arith.addf %d, %ed : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// -----

// Coupled state is a matrix: x after 100 passes of v += g, x += v is x + 100·v + 5050·g.
// CHECK: closed as a coupled affine recurrence
// CHECK-LABEL: @coupled
// CHECK-DAG: arith.constant 1.000000e+02
// CHECK-DAG: arith.constant 5.050000e+03
// CHECK-NOT: scf.for
func.func @coupled(%x0: f64, %v0: f64, %g: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 100 : index
  %r:2 = scf.for %k = %c0 to %n step %c1 iter_args(%x = %x0, %v = %v0) -> (f64, f64) {
    %v1 = arith.addf %v, %g : f64
    %x1 = arith.addf %x, %v1 : f64
    scf.yield %x1, %v1 : f64, f64
  }
  return %r#0 : f64
}

// -----

// With a count and a factor that are not known: a loop over the count's bits, on pairs of floats,
// and then the loop itself for the passes that are left.
// CHECK: by repeated squaring
// CHECK-LABEL: @run_time
// CHECK: %[[START:.*]]:2 = scf.if
// CHECK: math.ctlz
// CHECK: scf.for
// CHECK: dxir.wide_fma
// CHECK-NOT: arith.divf
// CHECK: scf.for unsigned %{{.*}} to %[[START]]#1 {{.*}} = %[[START]]#0
func.func @run_time(%p: f64, %a: f64, %b: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for unsigned %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %next = math.fma %a, %d, %b : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// -----

// d ← a·dᵇ is a^(1 + b + … + bⁿ⁻¹)·p^(bⁿ), for a and p above 0. Here bⁿ is 2⁻⁶⁴.
// CHECK: closed as a power recurrence
// CHECK-LABEL: @power
// CHECK-DAG: %[[TINY:.*]] = arith.constant 5.42101086242752{{[0-9]*}}E-20
// CHECK-DAG: arith.cmpf ogt, %arg0
// CHECK-DAG: arith.cmpf ogt, %arg1
// CHECK-DAG: math.powf %arg0, %[[TINY]]
func.func @power(%p: f64, %a: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  %b = arith.constant 0.5 : f64
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
    %raised = math.powf %d, %b : f64
    %next = arith.mulf %a, %raised : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// -----

// Only part closes: d leaves the loop, and t no longer is carried.
// CHECK: `math.sin` at {{.*}} is not affine
// CHECK-SAME: closed as a geometric recurrence
// CHECK-SAME: closed as an arithmetic progression
// CHECK-LABEL: @part
// CHECK: scf.for {{.*}} iter_args(%{{[a-z0-9]*}} = %arg0) -> (f64)
// CHECK: arith.sitofp
// CHECK: math.sin
func.func @part(%p: f64, %h: f64) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 100 : index
  %a = arith.constant 0.9 : f64
  %r:3 = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p, %y = %p, %t = %p) -> (f64, f64, f64) {
    %d1 = arith.mulf %d, %a : f64
    %phase = arith.addf %y, %t : f64
    %y1 = math.sin %phase : f64
    %t1 = arith.addf %t, %h : f64
    scf.yield %d1, %y1, %t1 : f64, f64, f64
  }
  return %r#0, %r#1 : f64, f64
}

// -----

// CHECK: coarsening is off
// CHECK-LABEL: @off
// CHECK: scf.for
module attributes {dxir.no_coarsening} {
  func.func @off(%p: f64) -> f64 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.constant 100 : index
    %r = scf.for %k = %c0 to %n step %c1 iter_args(%d = %p) -> f64 {
      %next = arith.addf %d, %p : f64
      scf.yield %next : f64
    }
    return %r : f64
  }
}
