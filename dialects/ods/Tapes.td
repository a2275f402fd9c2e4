// Values that a forward sweep saves for its return sweep.

def Dxir_Tape : TypeDef<Dxir_Dialect, "Tape"> {
  let mnemonic = "tape";
  let summary = "a stack of scalars";
  let parameters = (ins AnyTypeOf<[Dxir_Scalar, AnyVectorOfNonZeroRank, Dxir_ScalarTangent]>:$element);
  let assemblyFormat = "`<` $element `>`";
}

class Dxir_Holds<string value>
    : TypesMatchWith<"the tape holds values of this type", "tape", value,
                     "::llvm::cast<::dxir::TapeType>($_self).getElement()">;

def Dxir_TapeOp : Dxir_Op<"tape"> {
  let summary = "a new, empty tape";
  let description = [{
    A tape is used only by `dxir.push`, `dxir.pop` and `dxir.height`, and what is pushed is popped.
    Where one loop holds all the pushes and a later loop of its block all the pops, each pass of the
    second pops what one pass of the first pushed.
  }];
  let results = (outs Res<Dxir_Tape, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Dxir_PushOp : Dxir_Op<"push", [Dxir_Holds<"value">]> {
  let summary = "saves a value";
  let arguments = (ins AnyType:$value, Arg<Dxir_Tape, "", [MemRead, MemWrite]>:$tape);
  let assemblyFormat = "$value `onto` $tape attr-dict `:` qualified(type($tape))";
}

def Dxir_PopOp : Dxir_Op<"pop", [Dxir_Holds<"result">]> {
  let summary = "takes back the value that was saved last";
  let description = [{ Popping an empty tape is undefined. }];
  let arguments = (ins Arg<Dxir_Tape, "", [MemRead, MemWrite]>:$tape);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$tape attr-dict `:` qualified(type($tape))";
}

def Dxir_HeightOp : Dxir_Op<"height"> {
  let summary = "how many values a tape holds";
  let arguments = (ins Arg<Dxir_Tape, "", [MemRead]>:$tape);
  let results = (outs Index:$result);
  let assemblyFormat = "$tape attr-dict `:` qualified(type($tape))";
}
