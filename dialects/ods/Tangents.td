// Linear code. A value of tangent type is touched only by these ops, `arith.select`, `scf.if`,
// `scf.for` and tapes, so the linear part of a program can be told from the rest by type alone.

def Dxir_Tangent : TypeDef<Dxir_Dialect, "Tangent"> {
  let mnemonic = "tangent";
  let summary = "a tangent or cotangent, in which each float may be absent";
  let description = [{
    Absent differs from zero: an absent tangent times infinity is absent.
  }];
  let parameters = (ins Dxir_Differentiable:$primal);
  let assemblyFormat = "`<` $primal `>`";
}

defvar primalOfSelf = "::llvm::cast<::dxir::TangentType>($_self).getPrimal()";

class Dxir_TangentOf<Type primal>
    : Type<And<[Dxir_Tangent.predicate, SubstLeaves<"$_self", primalOfSelf, primal.predicate>]>,
           "tangent of " # primal.summary, "::dxir::TangentType">;

def Dxir_ScalarTangent : Dxir_TangentOf<Dxir_Float>;
def Dxir_ArrayTangent : Dxir_TangentOf<Dxir_FloatArray>;

class Dxir_PrimalOf<string tangent, string primal>
    : TypesMatchWith<primal # " has the primal type of " # tangent, tangent, primal, primalOfSelf>;

class Dxir_ElementOf<string array, string element>
    : TypesMatchWith<element # " is an element of " # array, array, element,
                     !strconcat("::dxir::TangentType::get($_self.getContext(), "
                                "::llvm::cast<::mlir::ShapedType>(", primalOfSelf,
                                ").getElementType())")>;

def Dxir_AbsentOp : Dxir_Op<"absent", [Pure]> {
  let summary = "a tangent that is absent everywhere";
  let description = [{ An array whose size is not in its type takes its length. }];
  let arguments = (ins Optional<Index>:$length);
  let results = (outs Dxir_Tangent:$result);
  let assemblyFormat = "(`[` $length^ `]`)? attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Dxir_SeedOp : Dxir_Op<"seed", [Pure, Dxir_PrimalOf<"result", "value">]> {
  let summary = "a tangent that is present everywhere";
  let arguments = (ins Dxir_Differentiable:$value);
  let results = (outs Dxir_Tangent:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
}

def Dxir_MaterializeOp : Dxir_Op<"materialize", [Pure, Dxir_PrimalOf<"tangent", "result">]> {
  let summary = "a tangent as plain floats, with zero where it is absent";
  let arguments = (ins Dxir_Tangent:$tangent);
  let results = (outs Dxir_Differentiable:$result);
  let assemblyFormat = "$tangent attr-dict `:` qualified(type($tangent))";
}

def Dxir_IsPresentOp : Dxir_Op<"is_present", [Pure]> {
  let summary = "whether a tangent is present";
  let arguments = (ins Dxir_ScalarTangent:$tangent);
  let results = (outs I1:$result);
  let assemblyFormat = "$tangent attr-dict `:` qualified(type($tangent))";
}

def Dxir_AddOp : Dxir_Op<"add", [Pure, SameOperandsAndResultType]> {
  let summary = "the sum of two tangents, absent where both are";
  let arguments = (ins Dxir_ScalarTangent:$lhs, Dxir_ScalarTangent:$rhs);
  let results = (outs Dxir_ScalarTangent:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($result))";
}

def Dxir_NegateOp : Dxir_Op<"negate", [Pure, SameOperandsAndResultType]> {
  let summary = "the negative of a tangent";
  let arguments = (ins Dxir_ScalarTangent:$tangent);
  let results = (outs Dxir_ScalarTangent:$result);
  let assemblyFormat = "$tangent attr-dict `:` qualified(type($result))";
}

class Dxir_ScalingOp<string mnemonic> : Dxir_Op<mnemonic, [
  Pure, AllTypesMatch<["tangent", "result"]>, Dxir_PrimalOf<"tangent", "factor">
]> {
  let arguments = (ins Dxir_ScalarTangent:$tangent, Dxir_Float:$factor);
  let results = (outs Dxir_ScalarTangent:$result);
  let assemblyFormat = "$tangent `by` $factor attr-dict `:` qualified(type($tangent))";
}

def Dxir_ScaleOp : Dxir_ScalingOp<"scale"> {
  let summary = "a tangent times a float";
}

def Dxir_DivideOp : Dxir_ScalingOp<"divide"> {
  let summary = "a tangent over a float";
}

def Dxir_ConvertOp : Dxir_Op<"convert", [Pure]> {
  let summary = "a tangent in another precision";
  let arguments = (ins Dxir_ScalarTangent:$tangent);
  let results = (outs Dxir_ScalarTangent:$result);
  let assemblyFormat = "$tangent attr-dict `:` qualified(type($tangent)) `to` qualified(type($result))";
}

def Dxir_ReadOp : Dxir_Op<"read", [Pure, Dxir_ElementOf<"array", "result">]> {
  let summary = "one element of an array's tangent";
  let arguments = (ins Dxir_ArrayTangent:$array, Index:$index);
  let results = (outs Dxir_ScalarTangent:$result);
  let assemblyFormat = "$array `[` $index `]` attr-dict `:` qualified(type($array))";
}

class Dxir_UpdateOp<string mnemonic> : Dxir_Op<mnemonic, [
  Pure, AllTypesMatch<["array", "result"]>, Dxir_ElementOf<"array", "element">
]> {
  let arguments = (ins Dxir_ScalarTangent:$element, Dxir_ArrayTangent:$array, Index:$index);
  let results = (outs Dxir_ArrayTangent:$result);
  let assemblyFormat = "$element `into` $array `[` $index `]` attr-dict `:` qualified(type($array))";
}

def Dxir_WriteOp : Dxir_UpdateOp<"write"> {
  let summary = "replaces one element of an array's tangent";
}

def Dxir_AddAtOp : Dxir_UpdateOp<"add_at"> {
  let summary = "adds to one element of an array's tangent";
}
