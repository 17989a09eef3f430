#include "compiler/graph/constants.h"

#include <cstring>
#include <new>
#include <set>
#include <utility>

#include "runtime/ops/support/elements.h"

namespace whittle::graph {
namespace {

using core::Value;

Value Allocated(Value value) {
  if (value.is_none()) throw std::bad_alloc();
  return value;
}

}  // namespace

Value StringOf(std::string_view text) {
  core::RunContext context;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it has the size.
  return Allocated(core::NewString(text.data(), std::ssize(text), context));
}

Value SequenceOf(core::Kind kind, std::vector<Value> items,
                 std::string_view type) {
  core::RunContext context;
  Value sequence = Allocated(
      core::NewSequence(kind, items.data(), std::ssize(items), context));
  if (!type.empty()) sequence.sequence()->type = StringOf(type);
  return sequence;
}

Value IntListOf(const std::vector<int64_t>& items) {
  return SequenceOf(core::Kind::kList, {items.begin(), items.end()},
                    "List[int]");
}

void AppendTo(const Value& sequence, Value item) {
  core::RunContext context;
  if (!core::Append(sequence, std::move(item), context)) throw std::bad_alloc();
}

std::vector<double> ElementsOf(const core::Tensor& tensor) {
  const DType dtype = PartType(tensor.dtype);
  const int width = ElementSize(tensor.dtype);
  const int part_width = ElementSize(dtype);
  const int64_t count = tensor.numel();
  std::vector<double> elements;
  elements.reserve(count * (width / part_width));
  const char* const data = tensor.data();
  const bool contiguous = core::IsContiguous(&tensor);
  for (int64_t i = 0; i < count; ++i) {
    const char* const element =
        data + width * (contiguous ? i : core::OffsetOfElement(&tensor, i));
    // A complex element gives two: its real part, then its imaginary one.
    for (const char* part = element; part < element + width;
         part += part_width) {
      elements.push_back(dtype == DType::kFloat32
                             ? *reinterpret_cast<const float*>(part)
                             : ops::LoadElement(part, dtype).real());
    }
  }
  return elements;
}

Value TensorOf(DType dtype, const core::Dims& sizes,
               const std::vector<double>& elements) {
  core::RunContext context;
  Value tensor = Allocated(core::NewContiguousTensor(dtype, sizes, context));
  char* data = tensor.tensor()->data();
  const int width = ElementSize(dtype);
  for (const double element : elements) {
    if (dtype == DType::kFloat32) {
      *reinterpret_cast<float*>(data) = static_cast<float>(element);
    } else {
      ops::StoreElement(element, dtype, data);
    }
    data += width;
  }
  return tensor;
}

void ForEachValue(const Value& value,
                  const std::function<bool(const Value&)>& visit) {
  std::set<const core::Cell*> seen;
  std::vector<Value> pending = {value};
  while (!pending.empty()) {
    const Value next = std::move(pending.back());
    pending.pop_back();
    if (next.cell() != nullptr && !seen.insert(next.cell()).second) continue;
    if (!visit(next)) continue;
    for (int64_t i = next.size() - 1; i >= 0; --i) pending.push_back(next[i]);
  }
}

}  // namespace whittle::graph
