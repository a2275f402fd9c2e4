// What closed recurrences compute with.

def Dxir_WideFmaOp : Dxir_Op<"wide_fma", [Pure]> {
  let summary = "a·b + c on numbers of twice the precision of `f64`";
  let description = [{
    Each number is the sum of a high and a low part. The high result has the derivative of
    `a·b + c` on the high parts, and the low one has none. As one op, it is safe from rewrites that
    would cancel its rounding errors away.

    ```mlir
    %high, %low = dxir.wide_fma %a, %a_low, %b, %b_low, %c, %c_low
    ```
  }];
  let arguments = (ins F64:$a, F64:$a_low, F64:$b, F64:$b_low, F64:$c, F64:$c_low);
  let results = (outs F64:$high, F64:$low);
  let assemblyFormat = "operands attr-dict";
}
