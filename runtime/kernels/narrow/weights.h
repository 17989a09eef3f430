// A matrix of weights that stays narrow in memory. Like a float32 one, it is in
// panels of kPanelWidth output channels, and zeros fill the last. Optimised
// files hold these layouts, so they must never change.
//
// 16-bit floats are [panels, depth, kPanelWidth].
//
// Integers are int32 [panels, words, kPanelWidth], and their depth is padded to
// whole blocks. A word holds neighbours of one channel:
//
//   int8  four signed bytes
//   int4  eight nibbles, each 8 above its value. Byte i has number i in its low
//         nibble, and number 4 + i in its high one
//
// An integer stands for (integer - zero point) * scale. The scales and the
// optional zero points are [panels, groups, kPanelWidth], in float16 or
// float32.

#ifndef WHITTLE_RUNTIME_KERNELS_NARROW_WEIGHTS_H_
#define WHITTLE_RUNTIME_KERNELS_NARROW_WEIGHTS_H_

#include <cstdint>

#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/half.h"

namespace whittle::kernels {

enum class Narrow : uint8_t { kFloat16, kBFloat16, kInt8, kInt4 };

inline constexpr int64_t kNarrowBlock = 32;
// A group of integers that share a scale is a multiple of this.
inline constexpr int64_t kLeastNarrowGroup = 8;
inline constexpr int kNibbleOffset = 8;

constexpr bool HasScales(Narrow form) { return form >= Narrow::kInt8; }
constexpr int BitsOf(Narrow form) {
  return form == Narrow::kInt4 ? 4 : form == Narrow::kInt8 ? 8 : 16;
}

// Where number `index` of a word of integers starts, in bits.
constexpr int ShiftOf(Narrow form, int index) {
  return form == Narrow::kInt4 ? index % 4 * 8 + index / 4 * 4 : index * 8;
}

struct NarrowShape {
  int64_t panels;
  int64_t depth;
  int64_t stored_depth;  // With the padding.
  int64_t group;         // The last may be shorter.
  int64_t groups;
  int32_t scale_bytes;
  int32_t zero_point_bytes;  // 0 if there are none.
};

// The scales or the zero points of a panel, from one group on.
struct GroupValues {
  const char* data;
  int32_t bytes;

  GroupValues After(int64_t groups) const {
    return {data + groups * kPanelWidth * bytes, bytes};
  }
  float At(int64_t lane) const {
    return bytes == 2 ? reinterpret_cast<const Float16*>(data)[lane].ToFloat()
                      : reinterpret_cast<const float*>(data)[lane];
  }
};

// The weights from one panel on.
struct NarrowPanel {
  const NarrowShape* shape;
  int64_t bytes;  // Of one panel.
  const char* weights;
  GroupValues scales;
  GroupValues zero_points;

  NarrowPanel After(int64_t panels) const {
    return {shape, bytes, weights + panels * bytes,
            scales.After(panels * shape->groups),
            zero_points.After(panels * shape->groups)};
  }
};

// The scales and the zero points are in the buffers after that of the weights.
inline NarrowPanel FirstPanel(Narrow form, const NarrowShape& shape,
                              Buffers buffers, int weights) {
  return {&shape,
          shape.stored_depth * (kPanelWidth * BitsOf(form) / 8),
          buffers.at<char>(weights),
          {buffers.at<char>(weights + 1), shape.scale_bytes},
          {buffers.at<char>(weights + 2), shape.zero_point_bytes}};
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NARROW_WEIGHTS_H_
