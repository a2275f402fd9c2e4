// Registers the dialect that `ods/` defines. Its hand-written verifiers are in `src/verify.rs`.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

#define GET_TYPEDEF_CLASSES
#define GET_OP_CLASSES
#include "dialect-decls.inc"
#include "enum-decls.inc"
#include "typedef-decls.inc"
#include "op-decls.inc"

#define GET_TYPEDEF_CLASSES
#define GET_OP_CLASSES
#include "dialect-defs.inc"
#include "enum-defs.inc"
#include "typedef-defs.inc"
#include "op-defs.inc"

using namespace mlir;
using namespace dxir;

void DxirDialect::initialize() {
  addTypes<TangentType, TapeType>();
  addOperations<
#define GET_OP_LIST
#include "op-defs.inc"
      >();
}

extern "C" bool dxirVerify(MlirOperation op);
static LogicalResult verifyInRust(Operation *op) { return success(dxirVerify(wrap(op))); }

LogicalResult AbsentOp::verify() { return verifyInRust(*this); }
LogicalResult AssertOp::verify() { return verifyInRust(*this); }
LogicalResult ContractOp::verify() { return verifyInRust(*this); }
LogicalResult ContractIntoOp::verify() { return verifyInRust(*this); }
LogicalResult RoutineOp::verify() { return verifyInRust(*this); }
LogicalResult RoutineIntoOp::verify() { return verifyInRust(*this); }
LogicalResult TapeOp::verify() { return verifyInRust(*this); }
LogicalResult WhileOp::verifyRegions() { return verifyInRust(*this); }
LogicalResult VmapOp::verifySymbolUses(SymbolTableCollection &) { return verifyInRust(*this); }
LogicalResult JvpOp::verifySymbolUses(SymbolTableCollection &) { return verifyInRust(*this); }
LogicalResult VjpOp::verifySymbolUses(SymbolTableCollection &) { return verifyInRust(*this); }

extern "C" {
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Dxir, dxir, DxirDialect)

MlirType dxirTangentType(MlirType primal) {
  return wrap(TangentType::get(unwrap(primal).getContext(), unwrap(primal)));
}

MlirType dxirTapeType(MlirType element) {
  return wrap(TapeType::get(unwrap(element).getContext(), unwrap(element)));
}

// These two give a null type for a type of another kind.
MlirType dxirTangentPrimal(MlirType type) {
  auto tangent = dyn_cast<TangentType>(unwrap(type));
  return wrap(tangent ? tangent.getPrimal() : Type());
}

MlirType dxirTapeElement(MlirType type) {
  auto tape = dyn_cast<TapeType>(unwrap(type));
  return wrap(tape ? tape.getElement() : Type());
}
}
