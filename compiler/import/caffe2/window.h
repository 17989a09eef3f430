// The kernel, strides and padding of a convolution or a pooling.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_WINDOW_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_WINDOW_H_

#include <optional>
#include <string>
#include <string_view>

#include "compiler/import/caffe2/call.h"

namespace whittle::compiler::caffe2 {

// Each list has an item for each spatial dimension.
struct Window {
  Ints kernel;
  Ints stride;
  Ints dilation;
  Ints head;  // The padding before the image.
  Ints tail;
  // Whether the padding is "SAME" and follows from the image's size. `head` and
  // `tail` are then zeros.
  bool pads_by_size = false;
  // Whether `tail` stands for Caffe's pooling, which is PyTorch's ceil_mode.
  bool rounds_up = false;

  int rank() const { return static_cast<int>(kernel.size()); }
  bool is_symmetric() const { return !pads_by_size && head == tail; }
  // Such as "aten::conv2d" for "conv".
  std::string OperatorName(std::string_view stem) const;
};

// The argument `name` for both dimensions, or NAME_h and NAME_w, or the list
// NAMEs. It is empty if the operator has none of them.
Ints SpatialArgument(Call& call, const std::string& name);
// The padding before the image in each dimension, and then that after it.
Ints PaddingArgument(Call& call);

// Fails the call if it returns nothing.
std::optional<Window> ReadWindow(Call& call);

// PyTorch's list for `pad`, which starts at the last dimension.
Var* PaddingList(Call& call, const Window& window, Var* image);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_WINDOW_H_
