#include <cstring>

#include "runtime/access.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/extra_files.h"
#include "runtime/whittle.h"

namespace whittle {
namespace {

core::Value FindExtraFile(const core::Program& program, const char* name,
                          core::RunContext& context) {
  context.status.BeginStage(ErrorCode::kInvalidFile);
  const core::Value files = loader::ReadExtraFiles(program, context);
  if (!context.ok()) return {};
  for (int64_t i = 0; i < files.size(); i += 2) {
    if (std::strcmp(files[i].text(), name) != 0) continue;
    core::Storage* const bytes = files[i + 1].storage();
    return core::NewTensor(bytes, DType::kUInt8, {bytes->size}, {1}, 0,
                           context);
  }
  context.Fail<ErrorCode::kInvalidArgument>("the model has no extra file {}",
                                            name);
  for (int64_t i = 0; i < files.size(); i += 2)
    context.status.Append("{}{}", i == 0 ? "; it has " : ", ", files[i].text());
  return {};
}

}  // namespace

Result<Value> Model::ExtraFile(const char* name) const {
  core::RunContext context;
  Result<Value> bytes = internal::Access::NewResult<Value>();
  if (program_ == nullptr) {
    context.Fail("the model is not loaded; check the result of Model::Load");
  } else {
    internal::Access::Inner(*bytes) =
        FindExtraFile(*static_cast<const core::Program*>(program_),
                      name != nullptr ? name : "", context);
  }
  internal::Access::SetStatus(bytes, context.status);
  return bytes;
}

}  // namespace whittle
