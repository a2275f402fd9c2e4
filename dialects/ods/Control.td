// Control flow that upstream's ops do not give a derivative enough to work with.

def Dxir_WhileOp : Dxir_Op<"while", [RecursiveMemoryEffects, AllTypesMatch<["inits", "results"]>]> {
  let summary = "a counted loop that may stop early";
  let description = [{
    Runs at most `count` passes, and only while the first carried value, an `i1`, is true. The body
    takes the number of the pass and the carried values. Unlike `scf.while` it has one body and a
    counter, so that every pass on loops treats it as it treats `scf.for`.

    ```mlir
    %done, %y = dxir.while %most (%true, %x) : i1, f64 {
    ^bb0(%k: index, %go: i1, %s: f64):
      dxir.continue %more, %next : i1, f64
    }
    ```
  }];
  let arguments = (ins Index:$count, Variadic<AnyType>:$inits);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$count ` ` `(` $inits `)` `:` type($results) $body attr-dict";
  let hasRegionVerifier = 1;
}

def Dxir_ContinueOp : Dxir_Op<"continue", [Pure, Terminator, HasParent<"WhileOp">]> {
  let summary = "ends a pass of a `dxir.while`";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Dxir_CallbackOp : Dxir_Op<"callback", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "a call of plain Rust, which has no derivative";
  let description = [{
    It runs once and in its order, and a derivative saves its results. `number` says which of the
    caller's functions it is, and `name` is for people.

    ```mlir
    %noise = dxir.callback 0 "sample"(%i) : (index) -> f64
    ```
  }];
  let arguments = (ins I32Attr:$number, StrAttr:$name, Variadic<Dxir_Scalar>:$args);
  let results = (outs Variadic<Dxir_Scalar>:$outputs);
  let assemblyFormat = "$number $name `(` $args `)` attr-dict `:` functional-type($args, $outputs)";
}

def Dxir_OutputOp : Dxir_Op<"output", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "the caller's memory for a result whose length only the callee knows";
  let description = [{
    `request` is the argument that stands for the result. It is used once in a call.

    ```mlir
    %ys = dxir.output %request (%length) : memref<i64> to memref<?xf64>
    ```
  }];
  let arguments = (ins AnyMemRef:$request, Index:$length);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$request ` ` `(` $length `)` attr-dict `:` type($request) `to` type($result)";
}

def Dxir_StopUnlessOp : Dxir_Op<"stop_unless", [MemoryEffects<[MemWrite]>]> {
  let summary = "keeps the condition of a `dxir.while` while it is bufferized as an `scf.for`";
  let description = [{ It exists only within `--dxir-to-linalg`. }];
  let arguments = (ins I1:$go, Index:$counter);
  let assemblyFormat = "$go `,` $counter attr-dict";
}
