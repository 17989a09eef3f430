// The sliding windows of convolutions and pools.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_WINDOWS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_WINDOWS_H_

#include <string>
#include <string_view>

#include "compiler/import/onnx/support/node_call.h"

namespace whittle::compiler::onnx {

// Each list has an item for each spatial axis.
struct Window {
  // From the attributes strides, dilations and pads.
  Window(const NodeCall& call, Ints kernel_sizes);
  // Also follows auto_pad, for an input with a batch and channels.
  static Window Over(const NodeCall& call, const Operand& input, Ints kernel);

  int rank() const { return static_cast<int>(kernel.size()); }
  // How much of the input the kernel spans.
  Int Extent(int axis) const {
    return (kernel[axis] - 1) * dilations[axis] + 1;
  }
  // How many windows fit along each axis. It may be left to be measured.
  Ints OutputSizes(const Operand& input) const;
  bool is_symmetric() const { return AreSame(before, after); }
  // Such as "aten::conv2d" for "aten::conv".
  std::string Operator(std::string_view stem, std::string_view end = "") const;

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;  // The padding.
  Ints after;
};

enum class AutoPad { kNotSet, kValid, kSameUpper, kSameLower };
AutoPad AutoPadOf(const NodeCall& call);

// The sizes after the first two.
Ints SpatialSizes(const Operand& tensor, int count);

// Pads the last axes, or crops them where the amounts are negative.
Term Padded(const Term& tensor, const Ints& before, const Ints& after,
            const Argument& value = 0);

// A view with the axes [..., positions..., kernel...] of a tensor that is
// padded already, and whose spatial axes start at `first`.
Term Unfolded(Term tensor, const Window& window, int first);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_WINDOWS_H_
