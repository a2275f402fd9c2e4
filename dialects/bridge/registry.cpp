// What MLIR's C API lacks: its global registry of passes, and the driver behind `mlir-opt`.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

extern "C" {
void dxirRegisterPass(MlirPass (*create)(const void *), const void *definition) {
  registerPass([=] { return std::unique_ptr<Pass>(unwrap(create(definition))); });
}

void dxirRegisterPipeline(MlirStringRef name, MlirStringRef summary, MlirStringRef passes) {
  PassPipelineRegistration<>(unwrap(name), unwrap(summary), [=](OpPassManager &manager) {
    if (failed(parsePassPipeline(unwrap(passes), manager)))
      llvm::report_fatal_error("a registered pipeline does not parse");
  });
}

bool dxirOptMain(int argc, char **argv, MlirDialectRegistry registry) {
  return succeeded(MlirOptMain(argc, argv, "DXIR optimizer driver\n", *unwrap(registry)));
}
}
