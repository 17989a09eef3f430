#include "compiler/import/onnx/support/windows.h"

#include <utility>

namespace whittle::compiler::onnx {
namespace {

// Small enough for ONNX's shape inference to multiply two of them.
constexpr int64_t kMaxSetting = int64_t{1} << 30;

void CheckRange(std::string_view name, const Ints& items, int64_t least) {
  for (const Int& item : items) {
    const int64_t number = item.number().value_or(least);
    if (number < least || number > kMaxSetting)
      Damaged("its ", name, " cannot be ", number);
  }
}

Ints Setting(const NodeCall& call, std::string_view name, size_t count,
             int64_t least) {
  Ints items = call.Integers(name);
  if (items.empty()) items.assign(count, least);
  if (items.size() != count) Damaged("it needs ", count, " ", name);
  CheckRange(name, items, least);
  return items;
}

}  // namespace

Window::Window(const NodeCall& call, Ints kernel_sizes)
    : kernel(std::move(kernel_sizes)),
      strides(Setting(call, "strides", kernel.size(), 1)),
      dilations(Setting(call, "dilations", kernel.size(), 1)) {
  if (kernel.empty()) Damaged("its kernel has no axes");
  CheckRange("kernel's size", kernel, 1);
  const Ints pads = Setting(call, "pads", 2 * kernel.size(), 0);
  before = Part(pads, 0, kernel.size());
  after = Part(pads, kernel.size());
}

Window Window::Over(const NodeCall& call, const Operand& input, Ints kernel) {
  Window window(call, std::move(kernel));
  if (input.shape && !input.HasRank(window.rank() + 2))
    Misfit("its input must have ", window.rank() + 2, " dimensions");
  const AutoPad mode = AutoPadOf(call);
  for (int axis = 0; mode != AutoPad::kNotSet && axis < window.rank(); ++axis) {
    const Int& stride = window.strides[axis];
    Int total = mode == AutoPad::kValid ? 0 : window.Extent(axis) - 1;
    if (mode != AutoPad::kValid && !stride.Is(1)) {
      const Int size = input.Size(2 + axis);
      total = Max(
          (CeilDiv(size, stride) - 1) * stride + window.Extent(axis) - size, 0);
    }
    const Int half = FloorDiv(total, 2);
    window.before[axis] = mode == AutoPad::kSameUpper ? half : total - half;
    window.after[axis] = total - window.before[axis];
  }
  return window;
}

Ints Window::OutputSizes(const Operand& input) const {
  Ints sizes;
  for (int axis = 0; axis < rank(); ++axis) {
    const Int growth = before[axis] + after[axis] - (Extent(axis) - 1);
    const Int places = input.Size(2 + axis) + growth;
    const bool is_plain =
        places.number() || (growth.Is(0) && strides[axis].Is(1));
    sizes.push_back(is_plain ? CeilDiv(places, strides[axis]) : Int::Unknown());
  }
  return sizes;
}

std::string Window::Operator(std::string_view stem,
                             std::string_view end) const {
  if (rank() > 3) Unsupported("Whittle has it for at most 3 spatial axes");
  return absl::StrCat(stem, rank(), "d", end);
}

AutoPad AutoPadOf(const NodeCall& call) {
  return static_cast<AutoPad>(
      call.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Ints SpatialSizes(const Operand& tensor, int count) {
  Ints sizes;
  for (int axis = 0; axis < count; ++axis)
    sizes.push_back(tensor.Size(2 + axis));
  return sizes;
}

Term Padded(const Term& tensor, const Ints& before, const Ints& after,
            const Argument& value) {
  Ints amounts;  // PyTorch starts with the last axis.
  for (size_t axis = 0; axis < before.size(); ++axis) {
    if (!amounts.empty() || !before[axis].Is(0) || !after[axis].Is(0))
      amounts.insert(amounts.begin(), {before[axis], after[axis]});
  }
  if (amounts.empty()) return tensor;
  return tensor.Call("aten::constant_pad_nd", {amounts, value});
}

Term Unfolded(Term tensor, const Window& window, int first) {
  for (int axis = 0; axis < window.rank(); ++axis) {
    tensor = tensor.Call("aten::unfold", {first + axis, window.Extent(axis),
                                          window.strides[axis]});
    if (window.dilations[axis].Is(1)) continue;
    tensor = tensor.Call("aten::slice.Tensor", {-1, std::nullopt, std::nullopt,
                                                window.dilations[axis]});
  }
  return tensor;
}

}  // namespace whittle::compiler::onnx
