// Integers of fewer than 8 bits, which ONNX packs from a byte's low end.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_PACKED_INTEGERS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_PACKED_INTEGERS_H_

#include <string_view>

#include "runtime/base/dtype.h"
#include "runtime/core/dims.h"
#include "runtime/core/value.h"

namespace whittle::compiler::onnx {

// A tensor of int8 or uint8. `bytes` must be enough for all its elements.
core::Value UnpackIntegers(std::string_view bytes, int bits, DType dtype,
                           const core::Dims& sizes);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_PACKED_INTEGERS_H_
