#include "runtime/runner/npy.h"

#include <cstring>

#include "runtime/loader/bools.h"
#include "runtime/loader/file.h"
#include "runtime/runner/npy_format.h"

namespace whittle::runner {
namespace {

using core::Dims;
using core::Value;

Dims ColumnMajorStrides(const Dims& shape) {
  Dims strides;
  for (int dim = 0; dim < shape.rank(); ++dim)
    strides.Append(shape.Product(0, dim));
  return strides;
}

}  // namespace

Value ParseNpy(loader::Bytes file, core::RunContext& context) {
  NpyHeader header;
  if (!ParseNpyHeader(file, header, context.status)) return {};
  Value tensor = core::NewTensor(nullptr, header.dtype, header.shape,
                                 header.column_major
                                     ? ColumnMajorStrides(header.shape)
                                     : core::ContiguousStrides(header.shape),
                                 0, context);
  if (!context.ok()) return {};
  const core::Storage& storage = *tensor.tensor()->storage;
  if (!file.Has(header.size, storage.size)) {
    FailCutOff(header, context.status);
    return {};
  }
  std::memcpy(storage.data, file.data + header.size, storage.size);
  return loader::CheckBools(tensor, context.status);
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
