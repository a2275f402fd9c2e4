// What MLIR's C API lacks: its global registry of passes, the driver behind `mlir-opt`, and a way to
// take an op out of all use lists.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

extern "C" {
void dxirUnlink(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  unwrap(op)->remove();
}

void dxirRegisterPass(MlirPass (*create)(const void *), const void *definition) {
  registerPass([=] { return std::unique_ptr<Pass>(unwrap(create(definition))); });
}

void dxirRegisterPipeline(MlirStringRef name, MlirStringRef summary, MlirStringRef passes) {
  PassPipelineRegistration<>(unwrap(name), unwrap(summary), [=](OpPassManager &manager) {
    if (failed(parsePassPipeline(unwrap(passes), manager)))
      llvm::report_fatal_error("a registered pipeline does not parse");
  });
}

// As upstream's MlirOptMain, but `read` gives the input. If it gives null, it has said why.
bool dxirOptMain(int argc, char **argv, MlirDialectRegistry dialects,
                 MlirStringRef (*read)(MlirStringRef path, void *), void *reader) {
  DialectRegistry &registry = *unwrap(dialects);
  auto [from, to] = registerAndParseCLIOptions(argc, argv, "DXIR optimizer driver\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return succeeded(MlirOptMain(argc, argv, from, to, registry));

  llvm::InitLLVM crashHandlers(argc, argv);
  MlirStringRef text = read(wrap(StringRef(from)), reader);
  if (!text.data)
    return false;
  std::string problem;
  auto output = openOutputFile(to, &problem);
  if (!output) {
    llvm::errs() << problem << "\n";
    return false;
  }
  auto input = llvm::MemoryBuffer::getMemBufferCopy(unwrap(text), from == "-" ? "<stdin>" : from);
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return false;
  output->keep();
  return true;
}
}
