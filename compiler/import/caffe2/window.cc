#include "compiler/import/caffe2/window.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace whittle::compiler::caffe2 {
namespace {

// The values of the argument legacy_pad.
enum LegacyPadding { kNotSet, kValid, kSame, kCaffePooling };

bool AllAtLeast(const Ints& values, int64_t least) {
  return std::ranges::all_of(values,
                             [least](int64_t value) { return value >= least; });
}

void ApplyLegacyPadding(int64_t padding, Window& window) {
  window.rounds_up = padding == kCaffePooling;
  window.pads_by_size =
      padding == kSame && window.stride != Ints(window.rank(), 1);
  for (int i = 0; i < window.rank() && padding != kNotSet; ++i) {
    const int64_t overlap = window.kernel[i] - 1;
    if (window.rounds_up) {
      // A last window that would start after the image is dropped.
      window.tail[i] = std::min(window.head[i] + window.stride[i] - 1, overlap);
    } else {
      const int64_t total =
          padding == kSame && !window.pads_by_size ? overlap : 0;
      window.head[i] = total / 2;
      window.tail[i] = total - total / 2;
    }
  }
}

}  // namespace

std::string Window::OperatorName(std::string_view stem) const {
  return absl::StrCat("aten::", stem, rank(), "d");
}

Ints SpatialArgument(Call& call, const std::string& name) {
  if (call.Has(name)) return Ints(2, call.Int(name, 0));
  if (call.Has(name + "_h") && call.Has(name + "_w"))
    return {call.Int(name + "_h", 0), call.Int(name + "_w", 0)};
  return call.IntList(name + "s");
}

Ints PaddingArgument(Call& call) {
  if (call.Has("pad")) return Ints(4, call.Int("pad", 0));
  Ints sides;
  for (const char* side : {"pad_t", "pad_l", "pad_b", "pad_r"}) {
    if (!call.Has(side)) return call.IntList("pads");
    sides.push_back(call.Int(side, 0));
  }
  return sides;
}

std::optional<Window> ReadWindow(Call& call) {
  Window window = {SpatialArgument(call, "kernel"),
                   SpatialArgument(call, "stride"),
                   SpatialArgument(call, "dilation")};
  const size_t rank = window.kernel.size();
  Ints padding = PaddingArgument(call);
  if (window.stride.empty()) window.stride.assign(rank, 1);
  if (window.dilation.empty()) window.dilation.assign(rank, 1);
  if (padding.empty()) padding.assign(2 * rank, 0);
  int64_t legacy = call.Int("legacy_pad", kNotSet);
  // A transposed convolution takes "SAME" to mean no padding too.
  if (legacy == kSame && call.op().type().ends_with("Transpose"))
    legacy = kValid;

  if (rank == 0 || rank > 3)
    call.Fail("it needs a kernel of one to three dimensions");
  if (window.stride.size() != rank || window.dilation.size() != rank ||
      padding.size() != 2 * rank)
    call.Fail("its kernel, strides, dilations and pads differ in dimensions");
  if (!AllAtLeast(window.kernel, 1) || !AllAtLeast(window.stride, 1) ||
      !AllAtLeast(window.dilation, 1) || !AllAtLeast(padding, 0))
    call.Fail("a size of its kernel, strides, dilations or pads is too small");
  if (legacy < kNotSet || legacy > kCaffePooling ||
      (legacy >= kSame && window.dilation != Ints(rank, 1)))
    call.Fail("its legacy_pad is unknown, or does not allow a dilation");
  if (!call.status().ok()) return std::nullopt;
  window.head.assign(padding.begin(), padding.begin() + window.rank());
  window.tail.assign(padding.begin() + window.rank(), padding.end());
  ApplyLegacyPadding(legacy, window);
  return window;
}

Var* PaddingList(Call& call, const Window& window, Var* image) {
  std::vector<Operand> sides;
  for (int i = window.rank() - 1; i >= 0; --i) {
    if (!window.pads_by_size) {
      sides.insert(sides.end(), {window.head[i], window.tail[i]});
      continue;
    }
    // The last window starts at the last multiple of the stride in the image.
    Var* const last = call.Emit("aten::sub.int", {call.Size(image, 2 + i), 1});
    Var* const total =
        call.Emit("aten::sub.int",
                  {window.kernel[i] - 1,
                   call.Emit("aten::remainder.int", {last, window.stride[i]})});
    Var* const head =
        call.Emit("aten::__round_to_zero_floordiv.int", {total, 2});
    sides.insert(sides.end(),
                 {head, call.Emit("aten::sub.int", {total, head})});
  }
  return call.List("List[int]", sides);
}

}  // namespace whittle::compiler::caffe2
