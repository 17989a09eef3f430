#include "runtime/runner/folders.h"

#include "runtime/access.h"
#include "runtime/core/dense_copy.h"
#include "runtime/runner/npy.h"
#include "runtime/runner/numbered_files.h"

namespace whittle::runner {
namespace {

using internal::Access;

void AddLeaves(const Value& value, OutputFolder& folder) {
  const Value::Kind kind = value.kind();
  core::Dims shape;
  if (kind == Value::Kind::kTensor) {
    for (int dim = 0; dim < value.rank(); ++dim)
      shape.Append(value.shape()[dim]);
    folder.Add(value.dtype(), shape, value.raw_data());
  } else if (kind == Value::Kind::kFloat) {
    const double real = value.as_float();
    folder.Add(DType::kFloat64, shape, &real);
  } else if (kind == Value::Kind::kInt || kind == Value::Kind::kBool) {
    const int64_t integer = value.as_int();
    folder.Add(kind == Value::Kind::kInt ? DType::kInt64 : DType::kBool, shape,
               &integer);
  }
  for (int64_t i = 0; i < value.size(); ++i) AddLeaves(value[i], folder);
}

}  // namespace

bool ReadInputs(const char* folder, core::Vector<Value>& inputs,
                core::RunContext& context) {
  const int count = CountInputs(folder, context.status);
  for (int index = 0; index < count; ++index) {
    const core::Value array =
        core::DenseCopy(ReadNpy(NumberedPath(folder, index), context), context);
    if (!context.ok()) break;
    const core::Tensor& read = *array.tensor();
    if (!inputs.Append(Value::Tensor(read.dtype, read.data(),
                                     read.sizes.begin(), read.rank())))
      context.status.OutOfMemory();
  }
  return context.ok();
}

bool WriteOutputs(const char* folder, const Value& result,
                  core::Status& status) {
  OutputFolder files(folder, status);
  AddLeaves(result, files);
  return files.Finish();
}

bool ReadInputs(const char* folder, core::Vector<core::Value>& inputs,
                core::RunContext& context) {
  core::Vector<Value> read;
  ReadInputs(folder, read, context);
  for (const Value& input : read) {
    if (Access::Failed(input) || !inputs.Append(Access::Inner(input)))
      context.status.OutOfMemory();
  }
  return context.ok();
}

bool WriteOutputs(const char* folder, const core::Value& result,
                  core::RunContext& context) {
  const core::Value dense = core::DenseCopy(result, context);
  return context.ok() &&
         WriteOutputs(folder, Access::Wrap(dense), context.status);
}

}  // namespace whittle::runner
