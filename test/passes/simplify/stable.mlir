// RUN: dxir-opt %s --dxir-simplify | FileCheck %s

// Textbook formulas become their stable forms.

// exp(x)/(1+exp(x))
// CHECK-LABEL: @logistic(
// CHECK-NEXT: %0 = dxir.sigmoid %arg0
// CHECK-NEXT: return %0
func.func @logistic(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %1, %0 : f64
  %3 = arith.divf %0, %2 : f64
  return %3 : f64
}

// 1/(1+exp(-x))
// CHECK-LABEL: @logistic_of_negative(
// CHECK-NEXT: %0 = dxir.sigmoid %arg0
// CHECK-NEXT: return %0
func.func @logistic_of_negative(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.negf %x : f64
  %2 = math.exp %1 : f64
  %3 = arith.addf %0, %2 : f64
  %4 = arith.divf %0, %3 : f64
  return %4 : f64
}

// a*exp(x)/(1+exp(x))
// CHECK-LABEL: @scaled_logistic(
// CHECK-NEXT: %0 = dxir.sigmoid %arg0
// CHECK-NEXT: %1 = arith.mulf %arg1, %0
// CHECK-NEXT: return %1
func.func @scaled_logistic(%x: f64, %a: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = arith.mulf %a, %0 : f64
  %2 = arith.constant 1.0 : f64
  %3 = arith.addf %2, %0 : f64
  %4 = arith.divf %1, %3 : f64
  return %4 : f64
}

// a/(1+exp(x))
// CHECK-LABEL: @over_logistic(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: %1 = dxir.sigmoid %0
// CHECK-NEXT: %2 = arith.mulf %arg1, %1
// CHECK-NEXT: return %2
func.func @over_logistic(%x: f64, %a: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = math.exp %x : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.divf %a, %2 : f64
  return %3 : f64
}

// 1-sigmoid(x)
// CHECK-LABEL: @complement(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: %1 = dxir.sigmoid %0
// CHECK-NEXT: return %1
func.func @complement(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = dxir.sigmoid %x : f64
  %2 = arith.subf %0, %1 : f64
  return %2 : f64
}

// ln(1+exp(x))
// CHECK-LABEL: @softplus(
// CHECK-NEXT: %0 = dxir.softplus %arg0
// CHECK-NEXT: return %0
func.func @softplus(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = math.exp %x : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.log %2 : f64
  return %3 : f64
}

// ln_1p(exp(x))
// CHECK-LABEL: @softplus_by_ln_1p(
// CHECK-NEXT: %0 = dxir.softplus %arg0
// CHECK-NEXT: return %0
func.func @softplus_by_ln_1p(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = math.log1p %0 : f64
  return %1 : f64
}

// max(x, 0)+ln_1p(exp(-abs(x)))
// CHECK-LABEL: @softplus_in_halves(
// CHECK-NEXT: %0 = dxir.softplus %arg0
// CHECK-NEXT: return %0
func.func @softplus_in_halves(%x: f64) -> f64 {
  %0 = arith.constant 0.0 : f64
  %1 = arith.maxnumf %x, %0 : f64
  %2 = math.absf %x : f64
  %3 = arith.negf %2 : f64
  %4 = math.exp %3 : f64
  %5 = math.log1p %4 : f64
  %6 = arith.addf %1, %5 : f64
  return %6 : f64
}

// max(-x, 0)+ln_1p(exp(-abs(-x)))
// CHECK-LABEL: @softplus_of_negative(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: %1 = dxir.softplus %0
// CHECK-NEXT: return %1
func.func @softplus_of_negative(%x: f64) -> f64 {
  %0 = arith.negf %x : f64
  %1 = arith.constant 0.0 : f64
  %2 = arith.maxnumf %0, %1 : f64
  %3 = math.absf %0 : f64
  %4 = arith.negf %3 : f64
  %5 = math.exp %4 : f64
  %6 = math.log1p %5 : f64
  %7 = arith.addf %2, %6 : f64
  return %7 : f64
}

// ln(1/(1+exp(-x)))
// CHECK-LABEL: @log_logistic(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: %1 = dxir.softplus %0
// CHECK-NEXT: %2 = arith.negf %1
// CHECK-NEXT: return %2
func.func @log_logistic(%x: f64) -> f64 {
  %0 = arith.constant 1.0 : f64
  %1 = arith.negf %x : f64
  %2 = math.exp %1 : f64
  %3 = arith.addf %0, %2 : f64
  %4 = arith.divf %0, %3 : f64
  %5 = math.log %4 : f64
  return %5 : f64
}

// min(x, 0)-ln_1p(exp(-abs(x)))
// CHECK-LABEL: @log_logistic_in_halves(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: %1 = dxir.softplus %0
// CHECK-NEXT: %2 = arith.negf %1
// CHECK-NEXT: return %2
func.func @log_logistic_in_halves(%x: f64) -> f64 {
  %0 = arith.constant 0.0 : f64
  %1 = arith.minnumf %x, %0 : f64
  %2 = math.absf %x : f64
  %3 = arith.negf %2 : f64
  %4 = math.exp %3 : f64
  %5 = math.log1p %4 : f64
  %6 = arith.subf %1, %5 : f64
  return %6 : f64
}

// ln(exp(x)+exp(y))
// CHECK-LABEL: @log_add_exp(
// CHECK-NOT: math.exp
// CHECK: dxir.softplus
// CHECK-NOT: math.log
func.func @log_add_exp(%x: f64, %y: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = math.exp %y : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.log %2 : f64
  return %3 : f64
}

// ln(exp(x)+exp(y)+exp(z))
// CHECK-LABEL: @log_add_exp_of_three(
// CHECK-NOT: math.exp
// CHECK: dxir.softplus
// CHECK: dxir.softplus
// CHECK-NOT: math.log
func.func @log_add_exp_of_three(%x: f64, %y: f64, %z: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = math.exp %y : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.exp %z : f64
  %4 = arith.addf %2, %3 : f64
  %5 = math.log %4 : f64
  return %5 : f64
}

// ln(exp(x))
// CHECK-LABEL: @log_of_exp(
// CHECK-NEXT: return %arg0
func.func @log_of_exp(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = math.log %0 : f64
  return %1 : f64
}

// exp(ln(x*x))
// CHECK-LABEL: @exp_of_log(
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: return %0
func.func @exp_of_log(%x: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = math.log %0 : f64
  %2 = math.exp %1 : f64
  return %2 : f64
}

// exp(ln(x))
// CHECK-LABEL: @no_exp_of_any_log(
// CHECK: math.log
// CHECK-NEXT: math.exp
// CHECK-NEXT: return
func.func @no_exp_of_any_log(%x: f64) -> f64 {
  %0 = math.log %x : f64
  %1 = math.exp %0 : f64
  return %1 : f64
}

// sqrt(x*x+1)*sqrt(x*x+1)
// CHECK-LABEL: @squared_root(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: return %1
func.func @squared_root(%x: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.sqrt %2 : f64
  %4 = arith.mulf %3, %3 : f64
  return %4 : f64
}

// a*sqrt(x*x+1)*sqrt(x*x+1)
// CHECK-LABEL: @root_times_root(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: %2 = arith.mulf %arg1, %1
// CHECK-NEXT: return %2
func.func @root_times_root(%x: f64, %a: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.sqrt %2 : f64
  %4 = arith.mulf %a, %3 : f64
  %5 = arith.mulf %4, %3 : f64
  return %5 : f64
}

// sqrt(x)*sqrt(x)
// CHECK-LABEL: @squared_any_root(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %cst_0 = arith.constant 0x7FF8000000000000
// CHECK-NEXT: %cst_1 = arith.constant 0.000000e+00
// CHECK-NEXT: %0 = arith.cmpf olt, %arg0, %cst_1
// CHECK-NEXT: %1 = arith.select %0, %cst_0, %cst
// CHECK-NEXT: %2 = arith.mulf %arg0, %1
// CHECK-NEXT: return %2
func.func @squared_any_root(%x: f64) -> f64 {
  %0 = math.sqrt %x : f64
  %1 = arith.mulf %0, %0 : f64
  return %1 : f64
}

// sqrt(x*x+1)/a*sqrt(x*x+1)
// CHECK-LABEL: @root_over_root(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: %2 = arith.divf %1, %arg1
// CHECK-NEXT: return %2
func.func @root_over_root(%x: f64, %a: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.sqrt %2 : f64
  %4 = arith.divf %3, %a : f64
  %5 = arith.mulf %4, %3 : f64
  return %5 : f64
}

// (a*sqrt(x*x+1))*(a*sqrt(x*x+1))
// CHECK-LABEL: @squared_multiple(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: %2 = arith.mulf %1, %arg1
// CHECK-NEXT: %3 = arith.mulf %2, %arg1
// CHECK-NEXT: return %3
func.func @squared_multiple(%x: f64, %a: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.sqrt %2 : f64
  %4 = arith.mulf %a, %3 : f64
  %5 = arith.mulf %4, %4 : f64
  return %5 : f64
}

// (sqrt(x*x+1)/a)*(sqrt(x*x+1)/a)
// CHECK-LABEL: @squared_ratio(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.addf %0, %cst
// CHECK-NEXT: %2 = arith.divf %1, %arg1
// CHECK-NEXT: %3 = arith.divf %2, %arg1
// CHECK-NEXT: return %3
func.func @squared_ratio(%x: f64, %a: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = math.sqrt %2 : f64
  %4 = arith.divf %3, %a : f64
  %5 = arith.mulf %4, %4 : f64
  return %5 : f64
}

// exp(x)/((1+exp(x))*(1+exp(x)))
// CHECK-LABEL: @logistic_density(
// CHECK-NEXT: %0 = dxir.sigmoid %arg0
// CHECK-NEXT: %1 = arith.negf %arg0
// CHECK-NEXT: %2 = dxir.sigmoid %1
// CHECK-NEXT: %3 = arith.mulf %0, %2
// CHECK-NEXT: return %3
func.func @logistic_density(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = arith.constant 1.0 : f64
  %2 = arith.addf %1, %0 : f64
  %3 = arith.mulf %2, %2 : f64
  %4 = arith.divf %0, %3 : f64
  return %4 : f64
}

// hypot(x, y)*hypot(x, y)
// CHECK-LABEL: @squared_hypot(
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.mulf %arg1, %arg1
// CHECK-NEXT: %2 = arith.addf %0, %1
// CHECK-NEXT: return %2
func.func @squared_hypot(%x: f64, %y: f64) -> f64 {
  %0 = dxir.hypot %x, %y : f64
  %1 = arith.mulf %0, %0 : f64
  return %1 : f64
}

// abs(x)*abs(x)
// CHECK-LABEL: @squared_size(
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: return %0
func.func @squared_size(%x: f64) -> f64 {
  %0 = math.absf %x : f64
  %1 = arith.mulf %0, %0 : f64
  return %1 : f64
}

// phi(lt(x*x+exp(y), 0), x, y)
// CHECK-LABEL: @never_negative(
// CHECK-NEXT: return %arg1
func.func @never_negative(%x: f64, %y: f64) -> f64 {
  %0 = arith.mulf %x, %x : f64
  %1 = math.exp %y : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.constant 0.0 : f64
  %4 = arith.cmpf olt, %2, %3 : f64
  %5 = arith.select %4, %x, %y : f64
  return %5 : f64
}
