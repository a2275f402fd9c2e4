// The DXIR dialect: what upstream's dialects lack for automatic differentiation.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Dxir_Dialect : Dialect {
  let name = "dxir";
  let cppNamespace = "::dxir";
  let summary = "Derivative requests, tangents, saved values and Rust's checks";
  let useDefaultTypePrinterParser = 1;
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

class Dxir_Op<string mnemonic, list<Trait> traits = []> : Op<Dxir_Dialect, mnemonic, traits>;

def Dxir_Float : AnyTypeOf<[F32, F64]>;
def Dxir_Int : AnyTypeOf<[I8, I16, I32, I64, Index]>;
def Dxir_Scalar : AnyTypeOf<[I1, Dxir_Int, Dxir_Float]>;
class Dxir_ScalarOrLanes<list<Type> types> : AnyTypeOf<types # [VectorOfRankAndType<[1], types>]>;
def Dxir_FloatArray : 1DTensorOf<[F32, F64]>;
def Dxir_Differentiable : AnyTypeOf<[F32, F64, Dxir_FloatArray]>;

include "Requests.td"
include "Control.td"
include "Primitives.td"
include "Recurrences.td"
include "Tangents.td"
include "Tapes.td"
include "Tensors.td"
