// Requests for derivatives. The passes replace each by the code that it asks for.

class Dxir_RequestOp<string mnemonic>
    : Dxir_Op<mnemonic, [AttrSizedOperandSegments,
                         DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, DenseI64ArrayAttr:$wrt,
                       Variadic<AnyType>:$args, Variadic<Dxir_Differentiable>:$seeds);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $callee `(` $args `)` `wrt` $wrt `seeds` `(` ($seeds^ `:` type($seeds))? `)` attr-dict
    `:` functional-type($args, $outputs)
  }];
}

def Dxir_VjpOp : Dxir_RequestOp<"vjp"> {
  let summary = "a call, and its reverse-mode derivative";
  let description = [{
    `seeds` holds a cotangent for each result of the callee that holds floats, or for the first few:
    those of the rest are absent. The outputs are the callee's results, then a gradient for each
    argument in `wrt`.

    ```mlir
    %y, %dx = dxir.vjp @f(%x, %n) wrt [0] seeds(%one : f64) : (f64, index) -> (f64, f64)
    ```
  }];
}

def Dxir_JvpOp : Dxir_RequestOp<"jvp"> {
  let summary = "a call, and its forward-mode derivative";
  let description = [{
    `seeds` holds a tangent for each argument in `wrt`. The outputs are the callee's results, then
    a tangent for each of them that holds floats.
  }];
}

def Dxir_VmapOp : Dxir_Op<"vmap", [AttrSizedOperandSegments,
                                   DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "a call for each item of a batch";
  let description = [{
    Each argument in `over`, and each output, holds `count` items one after the other: scalars, or
    rows of equal length. `widths` gives the length of each row whose type lacks it, first for the
    arguments and then for the outputs.

    ```mlir
    %ys = dxir.vmap @f(%xs, %w) over [0] count %n widths() : (tensor<?xf64>, f64) -> tensor<?xf64>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, DenseI64ArrayAttr:$over,
                       Variadic<AnyType>:$args, Index:$count, Variadic<Index>:$widths);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $callee `(` $args `)` `over` $over `count` $count `widths` `(` $widths `)` attr-dict
    `:` functional-type($args, $outputs)
  }];
}

def Dxir_CustomOp : Dxir_Op<"custom", [Pure, SameOperandsAndResultType, SameVariadicOperandSize]> {
  let summary = "a value with a derivative of its own";
  let description = [{
    The result is `value`, and its tangent is the sum of each input's tangent times its slope. With
    no inputs it has none. The slopes are differentiated in their turn for higher derivatives.

    ```mlir
    %y = dxir.custom %sine inputs(%x) slopes(%cosine) : f64
    ```
  }];
  let arguments = (ins Dxir_Float:$value, Variadic<Dxir_Float>:$inputs, Variadic<Dxir_Float>:$slopes);
  let results = (outs Dxir_Float:$result);
  let assemblyFormat = [{
    $value `inputs` `(` $inputs `)` `slopes` `(` $slopes `)` attr-dict `:` type($result)
  }];
}
