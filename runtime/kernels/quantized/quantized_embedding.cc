#include "runtime/kernels/quantized/quantized_embedding.h"

#include <cstring>

#include "runtime/kernels/support/half.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

int64_t IntegerAt(const void* integers, int bytes, int64_t index) {
  return bytes == 4 ? static_cast<const int32_t*>(integers)[index]
                    : static_cast<const int64_t*>(integers)[index];
}

// An element stands for integer * scale + bias.
struct RowScaling {
  float scale;
  float bias;
};

RowScaling ScalingOf(const QuantizedEmbeddingParams& params, Buffers buffers,
                     int64_t row) {
  const uint8_t* const end =
      buffers.at<uint8_t>(1) + (row + 1) * params.row_bytes;
  RowScaling scaling;
  Float16 halves[2];
  if (params.scheme.vectors != ChannelScheme::kNone) {
    scaling.scale = params.scheme.ScaleAt(buffers.at<void>(3), row);
    scaling.bias =
        -params.scheme.ZeroPointAt(buffers.at<void>(4), row) * scaling.scale;
    // PyTorch packs them into the rows, and so rounds them.
    halves[0] = Float16::From(scaling.scale);
    halves[1] = Float16::From(scaling.bias);
  } else if (params.bits == 8) {
    std::memcpy(&scaling, end - sizeof(scaling), sizeof(scaling));
  } else {
    std::memcpy(halves, end - sizeof(halves), sizeof(halves));
  }
  if (params.bits == 8) return scaling;
  return {halves[0].ToFloat(), halves[1].ToFloat()};
}

void AddRow(const uint8_t* row, int64_t width, int bits, float scale,
            float bias, float* sums) {
  if (bits == 8) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < width; ++i)
      sums[i] += static_cast<float>(row[i]) * scale + bias;
    return;
  }
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < width; ++i) {
    const int64_t bit = i * bits;
    const int integer = row[bit >> 3] >> (bit & 7) & ((1 << bits) - 1);
    sums[i] += static_cast<float>(integer) * scale + bias;
  }
}

bool SumBags(const QuantizedEmbeddingParams& params, Buffers buffers) {
  const void* const offsets = buffers.at<void>(5);
  const float* const weights = buffers.at<float>(6);
  const int32_t* const mapping = buffers.at<int32_t>(7);
  const auto start_of = [&](int64_t bag) {
    if (offsets == nullptr) return bag * params.bag_size;
    return bag < params.offset_count
               ? IntegerAt(offsets, params.offset_bytes, bag)
               : params.index_count;
  };
  float* sums = buffers.at<float>(0);
  std::memset(sums, 0, params.bags * params.width * sizeof(float));
  for (int64_t bag = 0; bag < params.bags; ++bag, sums += params.width) {
    const int64_t begin = start_of(bag);
    const int64_t end = start_of(bag + 1);
    if (begin < 0 || end < begin || end > params.index_count) return false;
    for (int64_t i = begin; i < end; ++i) {
      int64_t row = IntegerAt(buffers.at<void>(2), params.index_bytes, i);
      if (mapping != nullptr) {
        if (row < 0 || row >= params.mapping_count) return false;
        row = mapping[row];
        if (row == -1) continue;
      }
      if (row < 0 || row >= params.rows) return false;
      const auto [scale, bias] = ScalingOf(params, buffers, row);
      const float weight = weights != nullptr ? weights[i] : 1;
      AddRow(buffers.at<uint8_t>(1) + row * params.row_bytes, params.width,
             params.bits, scale * weight, bias * weight, sums);
    }
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(quantized_embedding, WHITTLE_UNTYPED, SumBags)

}  // namespace whittle::kernels
