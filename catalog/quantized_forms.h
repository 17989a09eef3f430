// Which operators accept quantized tensors, and how.

#ifndef WHITTLE_CATALOG_QUANTIZED_FORMS_H_
#define WHITTLE_CATALOG_QUANTIZED_FORMS_H_

#include <string_view>

#include "catalog/catalog.h"
#include "runtime/ops/support/quantized_form.h"

namespace whittle::catalog {

// Sets of dtypes have a bit for each quantized type too, at PyTorch's number.
constexpr DTypeSet QuantizedSetOf(core::QuantizedType type) {
  return DTypeSet{1} << static_cast<int>(type);
}
inline constexpr DTypeSet kQuantizedDTypes =
    QuantizedSetOf(core::QuantizedType::kInt8) |
    QuantizedSetOf(core::QuantizedType::kUInt8) |
    QuantizedSetOf(core::QuantizedType::kInt32) |
    QuantizedSetOf(core::QuantizedType::kUInt4x2);

// It dequantizes the results of methods, so a runtime has quantized tensors
// exactly if it links this operator.
inline constexpr std::string_view kDequantizeResults = "aten::dequantize.any";

ops::QuantizedForm QuantizedFormOf(const Operator& op);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_QUANTIZED_FORMS_H_
