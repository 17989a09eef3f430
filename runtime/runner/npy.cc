#include "runtime/runner/npy.h"

#include <cstring>

#include "runtime/loader/bools.h"
#include "runtime/loader/file.h"
#include "runtime/runner/npy_format.h"

namespace whittle::runner {
namespace {

using core::Dims;
using core::Value;

Dims StridesOf(const NpyHeader& header) {
  Dims strides;
  for (int dim = 0; dim < header.shape.rank(); ++dim)
    strides.Append(header.shape.Product(header.column_major ? 0 : dim + 1,
                                        header.column_major ? dim : kMaxRank));
  return strides;
}

}  // namespace

Value ParseNpy(loader::Bytes file, core::RunContext& context) {
  NpyHeader header;
  ParseNpyHeader(file, header, context.status);
  Value tensor = context.ok()
                     ? core::NewTensor(nullptr, header.dtype, header.shape,
                                       StridesOf(header), 0, context)
                     : Value();
  if (const core::Tensor* const made = tensor.tensor()) {
    const core::Storage& storage = *made->storage;
    if (file.Has(header.size, storage.size)) {
      std::memcpy(storage.data, file.data + header.size, storage.size);
      loader::CheckBools(tensor, context.status);
    } else {
      FailCutOff(header, context.status);
      tensor.Clear();
    }
  }
  return tensor;
}

Value ReadNpy(const char* path, core::RunContext& context) {
  const Value file = loader::MapFile(path, context);
  if (file.is_none()) return {};
  Value tensor =
      ParseNpy({file.storage()->data, file.storage()->size}, context);
  if (!context.ok()) context.status.AddContext(path);
  return tensor;
}

}  // namespace whittle::runner
