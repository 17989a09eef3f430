// Runtime values for host code. A lack of memory throws std::bad_alloc, as it
// does everywhere else on the host.

#ifndef WHITTLE_COMPILER_GRAPH_CONSTANTS_H_
#define WHITTLE_COMPILER_GRAPH_CONSTANTS_H_

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/core/value.h"

namespace whittle::graph {

core::Value StringOf(std::string_view text);
// `type` is a list's, such as "List[int]", or an object's class.
core::Value SequenceOf(core::Kind kind, std::vector<core::Value> items,
                       std::string_view type = "");
core::Value IntListOf(const std::vector<int64_t>& items);
void AppendTo(const core::Value& sequence, core::Value item);

// The elements in row-major order.
std::vector<double> ElementsOf(const core::Tensor& tensor);
// A contiguous tensor.
core::Value TensorOf(DType dtype, const core::Dims& sizes,
                     const std::vector<double>& elements);

// Visits the value and all that it holds, each cell once. It does not look
// inside a value for which `visit` returns false.
void ForEachValue(const core::Value& value,
                  const std::function<bool(const core::Value&)>& visit);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_CONSTANTS_H_
