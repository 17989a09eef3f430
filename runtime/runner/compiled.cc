#include "runtime/runner/compiled.h"

#include <cstdio>

#include "runtime/runner/flags.h"
#include "runtime/runner/npy_format.h"
#include "runtime/runner/numbered_files.h"
#include "runtime/runner/timing.h"

namespace whittle::runner {
namespace {

core::Dims ShapeOf(const WhittleTensorSpec& spec) {
  core::Dims shape;
  for (int dim = 0; dim < spec.rank; ++dim) shape.Append(spec.shape[dim]);
  return shape;
}

void ReadElements(std::FILE* file, const WhittleTensorSpec& spec,
                  char* elements, core::Status& status) {
  char start[kMaxNpyHeader];
  const auto length =
      static_cast<int64_t>(std::fread(start, 1, sizeof(start), file));
  NpyHeader header;
  if (!ParseNpyHeader({start, length}, header, status)) return;
  const auto dtype = static_cast<DType>(spec.dtype);
  const core::Dims shape = ShapeOf(spec);
  if (header.dtype != dtype || !(header.shape == shape)) {
    status.Fail("it is {} {}, but the model was compiled for {} {}",
                header.dtype, header.shape, dtype, shape);
    return;
  }
  std::fseek(file, header.size, SEEK_SET);
  // Columns are put in their places an element at a time.
  const size_t piece = header.column_major ? ElementSize(dtype) : spec.bytes;
  for (size_t done = 0; done < spec.bytes && status.ok(); done += piece) {
    size_t place = 0;
    for (size_t rest = done / piece; const int64_t size : shape) {
      place = place * size + rest % size;
      rest /= size;
    }
    if (std::fread(elements + place * piece, piece, 1, file) != 1)
      FailCutOff(header, status);
  }
  for (size_t i = 0; dtype == DType::kBool && i < spec.bytes; ++i)
    elements[i] = static_cast<char>(elements[i] != 0);
}

void ReadInput(const char* path, const WhittleTensorSpec& spec, void* elements,
               core::Status& status) {
  std::FILE* const file = std::fopen(path, "rb");
  if (file == nullptr) {
    FailReading(path, status);
    return;
  }
  ReadElements(file, spec, static_cast<char*>(elements), status);
  std::fclose(file);
  if (!status.ok()) status.AddContext(path);
}

void Run(const CompiledModel& model, const Flags& flags, core::Status& status) {
  const int given = CountInputs(flags.inputs, status);
  if (given != model.input_count)
    status.Fail("the model was given {} inputs, but takes {}", given,
                model.input_count);
  for (int i = 0; i < model.input_count && status.ok(); ++i)
    ReadInput(NumberedPath(flags.inputs, i), model.inputs[i],
              model.arguments[i], status);
  const auto run = [&] {
    if (const char* error = model.run()) status.Fail("{}", error);
  };
  if (status.ok()) run();
  if (!status.ok()) return;
  OutputFolder folder(flags.outputs, status);
  for (int i = 0; i < model.output_count; ++i) {
    const WhittleTensorSpec& spec = model.outputs[i];
    folder.Add(static_cast<DType>(spec.dtype), ShapeOf(spec),
               model.arguments[model.input_count + i]);
  }
  if (folder.Finish()) PrintMedianTime(run, flags.iterations, status);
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
