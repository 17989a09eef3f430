#include "runtime/runner/compiled.h"

#include "runtime/core/dense_copy.h"
#include "runtime/core/tensor.h"
#include "runtime/runner/flags.h"
#include "runtime/runner/folders.h"
#include "runtime/runner/timing.h"

namespace whittle::runner {
namespace {

using core::Value;

void Run(const CompiledModel& model, const Flags& flags, core::Status& status) {
  core::Vector<Value> tensors;
  if (!ReadInputs(flags.inputs, tensors, status)) return;
  if (tensors.size() != model.input_count) {
    status.Fail("the model was given {} inputs, but takes {}", tensors.size(),
                model.input_count);
    return;
  }
  const int count = model.input_count + model.output_count;
  core::Vector<void*> arguments;
  if (tensors.Extend(model.output_count) == nullptr ||
      arguments.Extend(count + 1) == nullptr)
    status.OutOfMemory();
  for (int i = 0; i < count && status.ok(); ++i) {
    const bool is_input = i < model.input_count;
    const WhittleTensorSpec& spec =
        is_input ? model.inputs[i] : model.outputs[i - model.input_count];
    const auto dtype = static_cast<DType>(spec.dtype);
    core::Dims shape;
    for (int dim = 0; dim < spec.rank; ++dim) shape.Append(spec.shape[dim]);
    tensors[i] = is_input ? core::DenseTensor(tensors[i].tensor(), status)
                          : core::NewContiguousTensor(dtype, shape, status);
    if (!status.ok()) return;
    const core::Tensor& tensor = *tensors[i].tensor();
    if (tensor.dtype != dtype || !(tensor.sizes == shape)) {
      status.Fail("input {} is {} {}, but the model was compiled for {} {}", i,
                  tensor.dtype, tensor.sizes, dtype, shape);
    }
    arguments[i] = tensor.data();
  }
  const Value arena =
      core::NewStorage(static_cast<int64_t>(model.arena_bytes), status);
  if (!status.ok()) return;
  arguments[count] = arena.storage()->data;
  const auto run = [&] {
    if (const char* error = model.run(arguments.begin()))
      status.Fail("{}", error);
  };
  run();
  if (status.ok() && WriteLeaves(flags.outputs, &tensors[model.input_count],
                                 model.output_count, status))
    PrintMedianTime(run, flags.iterations, status);
}

}  // namespace

int CompiledMain(const CompiledModel& model, int argc, char** argv) {
  core::Status status;
  Flags flags;
  if (ParseFlags(argc, argv, /*takes_model=*/false, flags, status))
    Run(model, flags, status);
  return Finish(status);
}

}  // namespace whittle::runner
