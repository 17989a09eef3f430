#include "compiler/import/onnx/support/packed_integers.h"

#include <cstdint>

#include "compiler/graph/constants.h"
#include "runtime/core/tensor.h"

namespace whittle::compiler::onnx {

core::Value UnpackIntegers(std::string_view bytes, int bits, DType dtype,
                           const core::Dims& sizes) {
  core::Value tensor = graph::TensorOf(dtype, sizes, {});
  char* const elements = tensor.tensor()->data();
  const int sign = dtype == DType::kInt8 ? 1 << (bits - 1) : 0;
  for (int64_t i = 0, count = sizes.Product(); i < count; ++i) {
    const int field =
        static_cast<uint8_t>(bytes[i * bits / 8]) >> (i * bits % 8) &
        ((1 << bits) - 1);
    elements[i] = static_cast<char>((field ^ sign) - sign);
  }
  return tensor;
}

}  // namespace whittle::compiler::onnx
