#include "runtime/runner/folders.h"

#include "runtime/core/dense_copy.h"
#include "runtime/runner/npy.h"
#include "runtime/runner/numbered_files.h"

namespace whittle::runner {
namespace {

using core::Kind;
using core::Value;

void AddLeaves(const Value& value, OutputFolder& folder) {
  if (const core::Tensor* tensor = value.tensor()) {
    folder.Add(tensor->dtype, tensor->sizes, tensor->data());
  } else if (value.is(Kind::kDouble)) {
    const double real = value.real();
    folder.Add(DType::kFloat64, {}, &real);
  } else if (value.is_number()) {
    const int64_t integer = value.integer();
    folder.Add(value.is(Kind::kInt) ? DType::kInt64 : DType::kBool, {},
               &integer);
  } else if (!value.is(Kind::kObject)) {
    const int step = value.is(Kind::kDict) ? 2 : 1;
    for (int64_t i = step - 1; i < value.size(); i += step)
      AddLeaves(value[i], folder);
  }
}

}  // namespace

bool ReadInputs(const char* folder, core::Vector<Value>& inputs,
                core::RunContext& context) {
  const int count = CountInputs(folder, context.status);
  for (int index = 0; index < count && context.ok(); ++index) {
    if (!inputs.Append(ReadNpy(NumberedPath(folder, index).text(), context)))
      context.status.OutOfMemory();
  }
  return context.ok();
}

bool WriteOutputs(const char* folder, const Value& result,
                  core::RunContext& context) {
  const Value dense = core::DenseCopy(result, context);
  if (!context.ok()) return false;
  OutputFolder files(folder, context.status);
  AddLeaves(dense, files);
  return files.Finish();
}

}  // namespace whittle::runner
