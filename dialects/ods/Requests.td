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
    `seeds` holds a cotangent for each result of the callee that holds floats. The outputs are the
    callee's results, then a gradient for each argument in `wrt`.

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

def Dxir_SurrogateOp : Dxir_Op<"surrogate", [Pure, AllTypesMatch<["value", "like", "result"]>]> {
  let summary = "one value, with the derivative of another";
  let arguments = (ins Dxir_Float:$value, Dxir_Float:$like);
  let results = (outs Dxir_Float:$result);
  let assemblyFormat = "$value `like` $like attr-dict `:` type($result)";
}
