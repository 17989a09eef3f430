#include "runtime/kernels/narrow/layers.h"

#include <cstring>

#include "runtime/kernels/narrow/routines.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

// The rows that share one widening of the weights.
constexpr int64_t kMostBlockRows = platform::ForStack(216, 24);
// A weight that comes from memory takes as long as so many multiplications.
constexpr int64_t kCostOfReading = 8;

struct Job {
  const NarrowLinearParams& params;
  Buffers buffers;
  NarrowPanel first;
  RowRoutine multiply_row;
  WidenRoutine widen;
  PanelFunction multiply;
  int64_t panels_at_once;

  int64_t shares() const {
    return DivideUp(params.weights.panels, panels_at_once);
  }
  int64_t blocks() const { return DivideUp(params.rows, kMostBlockRows); }
};

// Copies the rows to the scratch memory, as a RowRoutine takes them.
void PadRows(const NarrowLinearParams& params, Buffers buffers) {
  const NarrowShape& shape = params.weights;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < params.rows; ++row) {
    float* const to =
        buffers.at<float>(kLinearScratch) + row * params.padded_row_size();
    float* sums = to + shape.stored_depth;
    std::memcpy(to, buffers.at<float>(kLinearInput) + row * shape.depth,
                shape.depth * sizeof(float));
    std::memset(to + shape.depth, 0,
                (shape.stored_depth - shape.depth) * sizeof(float));
    if (shape.scale_bytes == 0) continue;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < shape.stored_depth;) {
      using Four [[gnu::vector_size(4 * sizeof(float))]] = float;
      Four sum = {};
      WHITTLE_SCALAR_LOOP
      for (const int64_t end = k + RunOf(shape); k != end; k += 4) {
        Four part;
        std::memcpy(&part, to + k, sizeof(part));
        sum += part;
      }
      *sums++ = (sum[0] + sum[1]) + (sum[2] + sum[3]);
    }
  }
}

void MultiplyFewRows(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  const NarrowLinearParams& params = job.params;
  for (int64_t panel = begin; panel < end; ++panel) {
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < params.rows; ++row) {
      float sums[kPanelWidth];
      job.multiply_row(job.first.After(panel),
                       job.buffers.at<float>(kLinearScratch) +
                           row * params.padded_row_size(),
                       sums);
      FinishSums(params, job.buffers, sums, row, panel * kPanelWidth,
                 kPanelWidth);
    }
  }
}

// An item is a few panels, for one block of rows.
void MultiplyManyRows(const void* context, int64_t begin, int64_t end,
                      int thread) {
  const Job& job = *static_cast<const Job*>(context);
  const NarrowLinearParams& params = job.params;
  const int64_t depth = params.weights.depth;
  const int64_t block_rows = 6 * DivideUp(params.rows, 6 * job.blocks());
  const float* const all_biases = job.buffers.at<float>(kLinearBias);
  float* const wide = job.buffers.at<float>(kLinearScratch) +
                      thread * params.wide_panels_size();
  const float* rows[kMostBlockRows];
  float bias[kMostPanels * kPanelWidth] = {};
  PanelProduct product = {.rows = rows,
                          .run = depth,
                          .panel = wide,
                          .panel_step = depth * kPanelWidth,
                          .bias = bias,
                          .out_stride = params.outputs,
                          .range = params.range};
  for (int64_t item = begin; item < end; ++item) {
    const int64_t first_row = item / job.shares() * block_rows;
    const int64_t panel = item % job.shares() * job.panels_at_once;
    const int64_t channel = panel * kPanelWidth;
    product.row_count = Least(block_rows, params.rows - first_row);
    product.columns =
        Least(job.panels_at_once * kPanelWidth, params.outputs - channel);
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < product.row_count; ++i)
      rows[i] = job.buffers.at<float>(kLinearInput) + (first_row + i) * depth;
    NarrowPanel next = job.first.After(panel);
    WHITTLE_SCALAR_LOOP
    for (int64_t done = 0; done < product.columns; done += kPanelWidth) {
      job.widen(next, wide + done * depth);
      next = next.After(1);
    }
    if (all_biases != nullptr)
      std::memcpy(bias, all_biases + channel, product.columns * sizeof(float));
    product.later = reinterpret_cast<const float*>(next.weights);
    product.out = job.buffers.at<float>(kLinearOut) +
                  first_row * params.outputs + channel;
    job.multiply(product);
  }
}

WHITTLE_SMALL_FUNCTION void Multiply(const NarrowLinearParams& params,
                                     Buffers buffers, Narrow form,
                                     RowRoutine multiply_row,
                                     WidenRoutine widen, PanelFunction multiply,
                                     int64_t panels_at_once) {
  if (params.rows == 0) return;
  const Job job = {params,
                   buffers,
                   FirstPanel(form, params.weights, buffers, kLinearWeights),
                   multiply_row,
                   widen,
                   multiply,
                   panels_at_once};
  const int64_t cost = Greatest(params.rows, kCostOfReading) * params.outputs *
                       params.weights.depth;
  if (params.rows > NarrowLinearParams::kFewRows) {
    return ParallelFor(buffers.threads(), job.blocks() * job.shares(), cost,
                       MultiplyManyRows, &job);
  }
  PadRows(params, buffers);
  ParallelFor(buffers.threads(), params.weights.panels, cost, MultiplyFewRows,
              &job);
}

[[gnu::noinline]] void WidenPanels(const NarrowShape& shape, Buffers buffers,
                                   Narrow form, WidenRoutine widen) {
  const NarrowPanel first = FirstPanel(form, shape, buffers, 1);
  const int64_t size = shape.depth * kPanelWidth;
  ForEachRange(
      buffers.threads(), shape.panels, kCostOfReading * shape.panels * size,
      [&](int64_t begin, int64_t end) {
        for (int64_t panel = begin; panel < end; ++panel)
          widen(first.After(panel), buffers.at<float>(0) + panel * size);
      });
}

template <typename Half>
void ReadHalves(const NarrowPanel& panel, int64_t lane, float* out) {
  const Half* const halves = reinterpret_cast<const Half*>(panel.weights);
  WHITTLE_SCALAR_LOOP
  for (int64_t k = 0; k < panel.shape->depth; ++k)
    out[k] = halves[k * kPanelWidth + lane].ToFloat();
}

template <Narrow kForm>
void ReadIntegers(const NarrowPanel& panel, int64_t lane, float* out) {
  constexpr size_t kInWord = 32 / BitsOf(kForm);
  const NarrowShape& shape = *panel.shape;
  const auto* const words = reinterpret_cast<const int32_t*>(panel.weights);
  for (int64_t group = 0, k = 0; k < shape.depth; ++group) {
    const float scale = panel.scales.After(group).At(lane);
    const float zero_point = shape.zero_point_bytes != 0
                                 ? panel.zero_points.After(group).At(lane)
                                 : 0;
    WHITTLE_SCALAR_LOOP
    for (const int64_t end = Least(k + shape.group, shape.depth); k < end;
         ++k) {
      const int32_t bits = words[k / kInWord * kPanelWidth + lane] >>
                           ShiftOf(kForm, k % kInWord);
      const int integer = kForm == Narrow::kInt8 ? ((bits & 255) ^ 128) - 128
                                                 : (bits & 15) - kNibbleOffset;
      out[k] = (static_cast<float>(integer) - zero_point) * scale;
    }
  }
}

template <Narrow kForm, auto kRead>
bool ReadRows(const NarrowRowsParams& params, Buffers buffers) {
  const NarrowPanel first = FirstPanel(kForm, params.weights, buffers, 2);
  for (int64_t i = 0; i < params.count; ++i) {
    const int64_t index = params.index_bytes == 8 ? buffers.at<int64_t>(1)[i]
                                                  : buffers.at<int32_t>(1)[i];
    if (index < 0 || index >= params.outputs) return false;
    kRead(first.After(index / kPanelWidth), index % kPanelWidth,
          buffers.at<float>(0) + i * params.weights.depth);
  }
  return true;
}

}  // namespace

void FinishSums(const NarrowLinearParams& params, Buffers buffers,
                const float* sums, int64_t row, int64_t first, int64_t count) {
  static constexpr float kNoBias[kMostPanels * kPanelWidth] = {};
  const float* bias = buffers.at<float>(kLinearBias);
  bias = bias != nullptr ? bias + first : kNoBias;
  float* const out =
      buffers.at<float>(kLinearOut) + row * params.outputs + first;
  const auto [min, max] = params.range;
  count = Least(count, params.outputs - first);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const float sum = sums[i] + bias[i];
    const float raised = sum < min ? min : sum;  // NaN stays.
    out[i] = raised > max ? max : raised;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WHITTLE_NARROW_KERNELS(name, form, read)                         \
  WHITTLE_KERNEL_WITH_VARIANTS(name##_linear, WHITTLE_UNTYPED,           \
                               WHITTLE_VECTOR_CPUS, Multiply, form,      \
                               NarrowRoutines<form, kCpu>::MultiplyRow,  \
                               NarrowRoutines<form, kCpu>::Widen,        \
                               MultiplyPanel<kCpu>, kPanelsAtOnce<kCpu>) \
  WHITTLE_KERNEL_WITH_VARIANTS(widen_##name##_panels, WHITTLE_UNTYPED,   \
                               WHITTLE_VECTOR_CPUS, WidenPanels, form,   \
                               NarrowRoutines<form, kCpu>::Widen)        \
  WHITTLE_KERNEL(name##_rows, WHITTLE_UNTYPED, ReadRows<form, read>)
// NOLINTEND(bugprone-macro-parentheses)
WHITTLE_NARROW_KERNELS(float16, Narrow::kFloat16, ReadHalves<Float16>)
WHITTLE_NARROW_KERNELS(bfloat16, Narrow::kBFloat16, ReadHalves<BFloat16>)
WHITTLE_NARROW_KERNELS(int8, Narrow::kInt8, ReadIntegers<Narrow::kInt8>)
WHITTLE_NARROW_KERNELS(int4, Narrow::kInt4, ReadIntegers<Narrow::kInt4>)

}  // namespace whittle::kernels
