#include "catalog/quantized_forms.h"

#include <algorithm>

namespace whittle::catalog {

ops::QuantizedForm QuantizedFormOf(const Operator& op) {
  const auto is_tensor = [](const Argument& argument) {
    return argument.element_type() == "Tensor";
  };
  // Lists and dicts hold tensors without looking at them.
  if (op.declaration->dtype_rule == ops::DTypeRule::kQuantized ||
      std::ranges::none_of(op.schema.arguments, is_tensor) ||
      op.schema.arguments[0].type.starts_with("Dict(")) {
    return ops::QuantizedForm::kAsIs;
  }
  if (op.out_count() > 0 || !is_tensor(op.schema.arguments[0]))
    return ops::QuantizedForm::kRefused;
  return op.declaration->traits.quantized;
}

}  // namespace whittle::catalog
