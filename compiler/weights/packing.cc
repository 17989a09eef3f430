#include "compiler/weights/packing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <numeric>
#include <span>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "runtime/kernels/narrow/weights.h"

namespace whittle::compiler {
namespace {

using core::Tensor;
using core::Value;
using kernels::BFloat16;
using kernels::DivideUp;
using kernels::Float16;
using kernels::kNarrowBlock;
using kernels::kPanelWidth;

constexpr float kMostFloat16 = 65504;
// Below this, float16 is too coarse for a scale.
constexpr float kLeastFloat16Scale = 0x1p-18F;

Value Zeros(DType dtype, const core::Dims& sizes) {
  core::RunContext context;
  Value tensor = core::NewContiguousTensor(dtype, sizes, context);
  if (!context.ok()) throw std::bad_alloc();
  std::memset(tensor.tensor()->data(), 0, tensor.tensor()->storage->size);
  return tensor;
}

template <typename T>
std::span<T> ElementsIn(const Value& tensor) {
  return {reinterpret_cast<T*>(tensor.tensor()->data()),
          static_cast<size_t>(tensor.tensor()->numel())};
}

template <typename T>
void ReadRowOf(const Tensor& matrix, int64_t row, std::span<float> out) {
  const T* const first =
      reinterpret_cast<const T*>(matrix.data()) + row * matrix.strides[0];
  const int64_t step = matrix.strides[1];
  for (int64_t k = 0, depth = matrix.sizes[1]; k < depth; ++k) {
    if constexpr (std::is_arithmetic_v<T>) {
      out[k] = first[k * step];
    } else {
      out[k] = first[k * step].ToFloat();
    }
  }
}

void ReadRow(const Tensor& matrix, int64_t row, std::span<float> out) {
  switch (matrix.dtype) {
    case DType::kFloat16:
      return ReadRowOf<Float16>(matrix, row, out);
    case DType::kBFloat16:
      return ReadRowOf<BFloat16>(matrix, row, out);
    case DType::kInt8:
      return ReadRowOf<int8_t>(matrix, row, out);
    case DType::kUInt8:
      return ReadRowOf<uint8_t>(matrix, row, out);
    default:
      return ReadRowOf<float>(matrix, row, out);
  }
}

// In float16 if that loses nothing.
Value Narrowest(const Value& floats) {
  Value halves = Zeros(DType::kFloat16, floats.tensor()->sizes);
  for (auto half = ElementsIn<Float16>(halves).begin();
       const float value : ElementsIn<float>(floats)) {
    *half = Float16::From(value);
    if (half++->ToFloat() != value) return floats;
  }
  return halves;
}

class PanelWriter {
 public:
  PanelWriter(WeightFormat format, const core::Dims& matrix, int64_t layers,
              int64_t group)
      : part_(matrix[0] / layers),
        stored_depth_(DivideUp(matrix[1], kNarrowBlock) * kNarrowBlock),
        result_{.format = format,
                .outputs = Place(matrix[0] - 1) + 1,
                .depth = matrix[1],
                .group = group} {
    const int64_t panels = DivideUp(result_.outputs, kPanelWidth);
    if (group == 0) {
      result_.weight = Zeros(
          format == WeightFormat::kFloat16 ? DType::kFloat16 : DType::kBFloat16,
          {panels, matrix[1], kPanelWidth});
      return;
    }
    result_.weight =
        Zeros(DType::kInt32, {panels, stored_depth_ / in_word(), kPanelWidth});
    result_.scales = Zeros(DType::kFloat32, {panels, groups(), kPanelWidth});
  }

  int64_t stored_depth() const { return stored_depth_; }
  int64_t groups() const { return DivideUp(stored_depth_, result_.group); }

  void SetHalves(int64_t row, std::span<const float> values) {
    uint16_t* const first = Lane<uint16_t>(result_.weight, row);
    const bool is_float16 = result_.format == WeightFormat::kFloat16;
    for (int64_t k = 0; k < result_.depth; ++k) {
      first[k * kPanelWidth] = is_float16 ? Float16::From(values[k]).bits
                                          : BFloat16::From(values[k]).bits;
    }
  }

  // They have the stored depth.
  void SetIntegers(int64_t row, std::span<const float> integers) {
    const kernels::Narrow form = result_.format == WeightFormat::kInt4
                                     ? kernels::Narrow::kInt4
                                     : kernels::Narrow::kInt8;
    const int offset =
        form == kernels::Narrow::kInt4 ? kernels::kNibbleOffset : 0;
    uint32_t* word = Lane<uint32_t>(result_.weight, row);
    for (int64_t k = 0; k < stored_depth_; word += kPanelWidth) {
      for (int i = 0; i < in_word(); ++i) {
        *word |=
            (static_cast<uint32_t>(static_cast<int>(integers[k++]) + offset) &
             255)
            << ShiftOf(form, i);
      }
    }
  }

  void SetGroup(int64_t row, int64_t group, float scale, float zero_point) {
    Lane<float>(result_.scales, row)[group * kPanelWidth] = scale;
    if (zero_point == 0) return;
    if (result_.zero_points.is_none())
      result_.zero_points =
          Zeros(DType::kFloat32, result_.scales.tensor()->sizes);
    Lane<float>(result_.zero_points, row)[group * kPanelWidth] = zero_point;
  }

  NarrowWeight Finish() {
    for (Value* values : {&result_.scales, &result_.zero_points}) {
      if (!values->is_none()) *values = Narrowest(*values);
    }
    return result_;
  }

 private:
  int in_word() const { return result_.format == WeightFormat::kInt4 ? 8 : 4; }

  int64_t Place(int64_t row) const {
    return row / part_ * DivideUp(part_, kPanelWidth) * kPanelWidth +
           row % part_;
  }

  template <typename T>
  T* Lane(const Value& panels, int64_t row) const {
    const int64_t place = Place(row);
    return ElementsIn<T>(panels).data() +
           place / kPanelWidth * panels.tensor()->strides[0] +
           place % kPanelWidth;
  }

  const int64_t part_;
  const int64_t stored_depth_;
  NarrowWeight result_;
};

// Ties go to even. Unlike nearbyint, this vectorises on every CPU.
float RoundWithin(float value, float least, float greatest) {
  constexpr float kNoFraction = 0x1.8p23F;
  return std::min(std::max(value, least), greatest) + kNoFraction - kNoFraction;
}

void RoundGroup(std::span<float> values, float scale, float least,
                float greatest) {
  const float inverse = scale != 0 ? 1 / scale : 0;
  for (float& value : values)
    value = RoundWithin(value * inverse, least, greatest);
}

float LargestOf(std::span<const float> values) {
  return *std::ranges::max_element(values, {},
                                   [](float value) { return std::abs(value); });
}

// The weight of largest magnitude becomes about -8, so that all 16 integers are
// used. Of a few such scales, each fitted by least squares, this takes the
// best. An error counts by the size of its weight, since large weights matter
// most.
float FitInt4Scale(std::span<const float, kNarrowBlock> block) {
  const float largest = LargestOf(block);
  if (std::abs(largest) < 1e-30F) return 0;
  float best_scale = 0;
  float best_gain = -1;
  for (const float steps :
       {8.0F, 7.0F, 7.25F, 7.5F, 7.75F, 8.25F, 8.5F, 9.0F}) {
    constexpr int kLanes = 8;
    float products[kLanes] = {};
    float squares[kLanes] = {};
    for (int first = 0; first < kNarrowBlock; first += kLanes) {
      for (int i = 0; i < kLanes; ++i) {
        const float share = block[first + i] * (1 / largest);
        const float integer = RoundWithin(-steps * share, -8, 7);
        products[i] += std::abs(share) * integer * share;
        squares[i] += std::abs(share) * integer * integer;
      }
    }
    const float product = std::accumulate(products, products + kLanes, 0.0F);
    const float scale =
        product / std::accumulate(squares, squares + kLanes, 0.0F);
    if (scale * product <= best_gain) continue;
    best_gain = scale * product;
    best_scale = scale * largest;
  }
  return best_scale;
}

// The first position in the row at which either changes, folded into `group`.
int64_t CommonGroup(int64_t group, std::span<const float> scales,
                    std::span<const float> zero_points) {
  for (int64_t k = 1; k < std::ssize(scales); ++k) {
    if (scales[k] != scales[k - 1] || zero_points[k] != zero_points[k - 1])
      group = std::gcd(group, k);
  }
  return group;
}

}  // namespace

std::string NarrowWeight::Overload(std::string_view name) const {
  return absl::StrCat(name, ".", NameOf(format));
}

std::vector<Value> NarrowWeight::Arguments() const {
  return {weight, scales, zero_points, graph::IntListOf({outputs, depth}),
          group};
}

int64_t NarrowWeight::bytes() const {
  int64_t total = 0;
  for (const Value* part : {&weight, &scales, &zero_points})
    total += part->is_none() ? 0 : part->tensor()->storage->size;
  return total;
}

bool NarrowWeight::SuitsRoundedInputs() const {
  return group != 0 && zero_points.is_none() &&
         (format == WeightFormat::kInt8 ? scales.tensor()->sizes[1] == 1
                                        : group % kNarrowBlock == 0);
}

Value NarrowWeight::Widened() const {
  std::vector<Value> arguments = Arguments();
  const Value& indices =
      arguments.emplace_back(Zeros(DType::kInt64, {outputs}));
  std::iota(ElementsIn<int64_t>(indices).begin(),
            ElementsIn<int64_t>(indices).end(), 0);
  return graph::TransformWeights(Overload("whittle::narrow_embedding"),
                                 arguments);
}

std::optional<NarrowWeight> Quantize(const Tensor& matrix, WeightFormat format,
                                     int64_t layers) {
  const int64_t padded = DivideUp(matrix.sizes[1], kNarrowBlock) * kNarrowBlock;
  const int64_t group = format == WeightFormat::kInt4   ? kNarrowBlock
                        : format == WeightFormat::kInt8 ? padded
                                                        : 0;
  PanelWriter writer(format, matrix.sizes, layers, group);
  std::vector<float> values(padded);
  float largest_scale = 0;
  for (int64_t row = 0; row < matrix.sizes[0]; ++row) {
    ReadRow(matrix, row, values);
    const bool is_kept =
        matrix.dtype == (format == WeightFormat::kFloat16 ? DType::kFloat16
                                                          : DType::kBFloat16) &&
        group == 0;
    // Masks of infinities and the like are no weights.
    if (!is_kept && !std::ranges::all_of(values, [](float value) {
          return std::abs(value) <= kMostFloat16;
        }))
      return std::nullopt;
    if (group == 0) {
      writer.SetHalves(row, values);
      continue;
    }
    for (int64_t first = 0; first < padded; first += group) {
      const std::span<float> part = std::span(values).subspan(first, group);
      float scale = 0;
      if (format == WeightFormat::kInt8) {
        scale = std::max(std::abs(LargestOf(part)) / INT8_MAX, 1e-37F);
        RoundGroup(part, scale, -INT8_MAX, INT8_MAX);
      } else {
        scale = FitInt4Scale(part.first<kNarrowBlock>());
        largest_scale = std::max(largest_scale, std::abs(scale));
        scale = Float16::From(scale).ToFloat();
        RoundGroup(part, scale, -8, 7);
      }
      writer.SetGroup(row, first / group, scale, 0);
    }
    writer.SetIntegers(row, values);
  }
  if (largest_scale > 0 && largest_scale < kLeastFloat16Scale)
    return std::nullopt;
  return writer.Finish();
}

std::optional<NarrowWeight> PackIntegers(const Tensor& integers,
                                         const Tensor& scales,
                                         const Tensor& zero_points,
                                         int64_t layers) {
  const int64_t depth = integers.sizes[1];
  std::vector<float> values(depth);
  std::vector<float> row_scales(depth);
  std::vector<float> row_zeros(depth);
  int64_t group = 0;
  float least = HUGE_VALF;
  float greatest = -HUGE_VALF;
  for (int64_t row = 0; row < integers.sizes[0]; ++row) {
    ReadRow(integers, row, values);
    ReadRow(scales, row, row_scales);
    ReadRow(zero_points, row, row_zeros);
    group = CommonGroup(group, row_scales, row_zeros);
    const auto [min, max] = std::ranges::minmax(values);
    least = std::min(least, min);
    greatest = std::max(greatest, max);
  }
  const int64_t padded = DivideUp(depth, kNarrowBlock) * kNarrowBlock;
  if (group == 0) group = padded;
  if (group % kernels::kLeastNarrowGroup != 0) return std::nullopt;

  // Unsigned integers are moved to the middle of the signed range.
  const bool is_nibble =
      (least >= -8 && greatest < 8) || (least >= 0 && greatest < 16);
  const float shift = is_nibble                         ? (greatest < 8 ? 0 : 8)
                      : integers.dtype == DType::kUInt8 ? 128
                                                        : 0;
  PanelWriter writer(is_nibble ? WeightFormat::kInt4 : WeightFormat::kInt8,
                     integers.sizes, layers, group);
  values.resize(padded);
  for (int64_t row = 0; row < integers.sizes[0]; ++row) {
    ReadRow(integers, row, values);
    ReadRow(scales, row, row_scales);
    ReadRow(zero_points, row, row_zeros);
    for (int64_t k = 0; k < depth; ++k) values[k] -= shift;
    writer.SetIntegers(row, values);
    for (int64_t first = 0; first < depth; first += group)
      writer.SetGroup(row, first / group, row_scales[first],
                      row_zeros[first] - shift);
  }
  return writer.Finish();
}

}  // namespace whittle::compiler
