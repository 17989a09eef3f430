// Winograd's F(4x4, 3x3): a tile of 6x6 inputs gives 4x4 outputs with 36
// multiplications for each pair of channels, where the direct way takes 144.
//
// Transformed weights would be four times the size, in the file and on the way
// from memory. So they stay packed as for the direct kernel, and are
// transformed in the first-level cache just before use. To make that cheap, the
// transform's fractions are moved to the inputs'.

#include "runtime/kernels/conv/packed.h"
#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/conv/winograd.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

#ifndef WHITTLE_WINOGRAD_ONCE
#define WHITTLE_WINOGRAD_ONCE
namespace whittle::kernels {
namespace {

// The polynomials are taken at 0, infinity, and plus and minus these. They
// round half as much as the textbook's 1 and 2.
constexpr float kNear = 0.625f;
constexpr float kFar = 1.5f;
constexpr float kNear2 = kNear * kNear;
constexpr float kFar2 = kFar * kFar;

constexpr int kPoints = 36;
constexpr int64_t kMostTiles = 54;  // In a block.
constexpr int64_t kLeastOwnTiles = 24;
constexpr int64_t kChunk = 64;  // Input channels at a time.
// Keeps the 36 points of a tile out of one cache set.
constexpr int64_t kSkew = 16;
constexpr int64_t kWeightsStep = kChunk * kPanelWidth + kSkew;
// The output channels that are worked on together, where a vector is a panel.
constexpr int64_t kMostColumns = 2 * kPanelWidth;

// A block of tiles. Its transformed inputs are [chunk][point][tile][kChunk].
// Each thread has sums, [point][tile][columns], and six points' weights for
// each of those columns' panels.
struct Block {
  const PackedParams& params;
  int64_t threads;
  int64_t tile_rows = DivideUp(params.height.output, 4);
  int64_t tile_columns = DivideUp(params.width.output, 4);
  int64_t all_tiles = params.batch * tile_rows * tile_columns;
  // With tiles enough, each thread does whole blocks, whose inputs then stay in
  // its own cache. Otherwise the threads share each block's panels.
  int64_t owners = all_tiles >= kLeastOwnTiles * threads ? threads : 1;
  int64_t block_count =
      owners * Greatest(1, DivideUp(all_tiles, kMostTiles* owners));
  int64_t capacity = DivideUp(all_tiles, block_count);
  int64_t inputs_step = capacity * kChunk + kSkew;
  Frame frame = {4 * tile_rows + 2, 4 * tile_columns + 2};

  Buffers buffers;
  RangeFunction transform_tiles = nullptr;
  RangeFunction multiply_panels = nullptr;
  PanelFunction multiply = nullptr;
  int64_t columns = 0;
  float* inputs = nullptr;
  int64_t first = 0;
  int64_t count = 0;

  int64_t inputs_size() const {
    return DivideUp(params.group_inputs, kChunk) * kPoints * inputs_step;
  }
  int64_t sums_step() const { return capacity * columns + kSkew; }
  // The scratch is the same for every CPU.
  int64_t thread_size() const {
    return kPoints * (capacity * kMostColumns + kSkew) +
           kMostColumns / kPanelWidth * 6 * kWeightsStep;
  }

  // The part of a tile that is inside the output.
  struct Place {
    int64_t corner;  // In pixels.
    int64_t rows;
    int64_t columns;
  };
  Place PlaceOf(int64_t tile) const {
    const int64_t line = (first + tile) / tile_columns;
    const int64_t top = line % tile_rows * 4;
    const int64_t left = (first + tile) % tile_columns * 4;
    return {
        (line / tile_rows * params.height.output + top) * params.width.output +
            left,
        Least(4, params.height.output - top),
        Least(4, params.width.output - left)};
  }
};

}  // namespace
}  // namespace whittle::kernels
#endif

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// a * x + y
HWY_INLINE Vector Scaled(float a, Vector x, Vector y) {
  return hn::MulAdd(Splat(a), x, y);
}

HWY_INLINE Vector Times(float a, Vector x) { return hn::Mul(Splat(a), x); }

// Transforms six lines of six vectors.
HWY_NOINLINE void SpreadInputs(const float* from, int64_t from_line,
                               int64_t step, float* to, int64_t to_line,
                               int64_t to_step) {
  WHITTLE_SCALAR_LOOP
  for (int line = 0; line < 6; ++line, from += from_line, to += to_line) {
    Vector d[6];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < 6; ++i) d[i] = VectorAt(from + i * step);
    constexpr float kSum = kNear2 + kFar2;
    constexpr float kProduct = kNear2 * kFar2;
    constexpr float kNearShare = 1 / (2 * kNear2 * (kNear2 - kFar2));
    constexpr float kFarShare = 1 / (2 * kFar2 * (kFar2 - kNear2));
    const Vector near_even = Times(kNearShare, Scaled(-kFar2, d[2], d[4]));
    const Vector near_odd = Scaled(-kFar2, d[1], d[3]);
    const Vector far_even = Times(kFarShare, Scaled(-kNear2, d[2], d[4]));
    const Vector far_odd = Scaled(-kNear2, d[1], d[3]);
    Put(Scaled(1 / kProduct, Scaled(-kSum, d[2], d[4]), d[0]), to);
    Put(Scaled(kNear * kNearShare, near_odd, near_even), to + to_step);
    Put(Scaled(-kNear * kNearShare, near_odd, near_even), to + 2 * to_step);
    Put(Scaled(kFar * kFarShare, far_odd, far_even), to + 3 * to_step);
    Put(Scaled(-kFar * kFarShare, far_odd, far_even), to + 4 * to_step);
    Put(Scaled(kProduct, d[1], Scaled(-kSum, d[3], d[5])), to + 5 * to_step);
  }
}

void TransformTiles(const void* context, int64_t begin, int64_t end, int) {
  const Block& block = *static_cast<const Block*>(context);
  const int64_t channels = block.params.group_inputs;
  const int64_t row_step = block.frame.pixels * channels;
  HWY_ALIGN float half_done[kPoints * kLanes];
  for (int64_t tile = begin; tile < end; ++tile) {
    const int64_t line = (block.first + tile) / block.tile_columns;
    const int64_t y =
        line / block.tile_rows * block.frame.rows + line % block.tile_rows * 4;
    const float* const corner =
        block.buffers.at<float>(1) + y * row_step +
        (block.first + tile) % block.tile_columns * 4 * channels;
    for (int64_t channel = 0; channel < channels; channel += kLanes) {
      SpreadInputs(corner + channel, row_step, channels, half_done, kLanes,
                   6 * kLanes);
      SpreadInputs(half_done, 6 * kLanes, kLanes,
                   block.inputs +
                       channel / kChunk * kPoints * block.inputs_step +
                       tile * kChunk + channel % kChunk,
                   block.inputs_step, 6 * block.inputs_step);
    }
  }
}

// Makes one row of six points from `count` weights of each tap.
HWY_NOINLINE void SpreadWeights(const float* taps, int64_t tap_step, int row,
                                int64_t count, float* to) {
  static constexpr float kFactors[6][3] = {
      {1, 0, 0},        {1, kNear, kNear2}, {1, -kNear, kNear2},
      {1, kFar, kFar2}, {1, -kFar, kFar2},  {0, 0, 1}};
  const Vector top = Splat(kFactors[row][0]);
  const Vector middle = Splat(kFactors[row][1]);
  const Vector bottom = Splat(kFactors[row][2]);
  WHITTLE_SCALAR_LOOP
  for (int64_t at = 0; at < count; at += kLanes) {
    Vector g[3];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < 3; ++i) {
      const float* const column = taps + i * tap_step + at;
      g[i] = hn::MulAdd(bottom, VectorAt(column + 6 * tap_step),
                        hn::MulAdd(middle, VectorAt(column + 3 * tap_step),
                                   hn::Mul(top, VectorAt(column))));
    }
    const Vector near = Scaled(kNear2, g[2], g[0]);
    const Vector far = Scaled(kFar2, g[2], g[0]);
    const Vector points[] = {g[0],
                             Scaled(kNear, g[1], near),
                             Scaled(-kNear, g[1], near),
                             Scaled(kFar, g[1], far),
                             Scaled(-kFar, g[1], far),
                             g[2]};
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < 6; ++i) Put(points[i], to + i * kWeightsStep + at);
  }
}

// Turns `lines` lines of six vectors into four each, which it transposes.
HWY_NOINLINE void GatherSums(const float* from, int64_t from_line, int64_t step,
                             int lines, float* to) {
  WHITTLE_SCALAR_LOOP
  for (int line = 0; line < lines; ++line, from += from_line, to += kLanes) {
    Vector m[6];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < 6; ++i) m[i] = VectorAt(from + i * step);
    const Vector near_sum = hn::Add(m[1], m[2]);
    const Vector near_gap = hn::Sub(m[1], m[2]);
    const Vector far_sum = hn::Add(m[3], m[4]);
    const Vector far_gap = hn::Sub(m[3], m[4]);
    Put(hn::Add(hn::Add(m[0], near_sum), far_sum), to);
    Put(Scaled(kFar, far_gap, Times(kNear, near_gap)), to + 6 * kLanes);
    Put(Scaled(kFar2, far_sum, Times(kNear2, near_sum)), to + 12 * kLanes);
    Put(Scaled(kFar * kFar2, far_gap, Scaled(kNear * kNear2, near_gap, m[5])),
        to + 18 * kLanes);
  }
}

WHITTLE_INLINE_WITH_ARRAYS void WriteOutputs(const Block& block,
                                             const float* sums,
                                             int64_t first_channel,
                                             int64_t count) {
  const PackedParams& params = block.params;
  const int64_t channels = params.group_outputs + params.gap;
  const Vector min = Splat(params.range.min);
  const Vector max = Splat(params.range.max);
  float* const out = block.buffers.at<float>(0);
  const float* const addend = block.buffers.at<float>(5);
#if WHITTLE_BARE_METAL
  // The room for the weights, which follows the sums, is free by now.
  float* const half_done =
      const_cast<float*>(sums) + kPoints * block.sums_step();
#else
  HWY_ALIGN float half_done[24 * kLanes];
#endif
  HWY_ALIGN float pixels[24 * kLanes];
  for (int64_t tile = 0; tile < block.count; ++tile) {
    const auto [corner, rows, columns] = block.PlaceOf(tile);
    WHITTLE_SCALAR_LOOP
    for (int64_t lane = 0; lane < count; lane += kLanes) {
      GatherSums(sums + tile * block.columns + lane, 6 * block.sums_step(),
                 block.sums_step(), 6, half_done);
      GatherSums(half_done, 6 * kLanes, kLanes, 4, pixels);
      const int64_t channel = first_channel + lane;
      const Vector bias = VectorAt(block.buffers.at<float>(4) + channel);
      WHITTLE_SCALAR_LOOP
      for (int64_t y = 0; y < rows; ++y) {
        int64_t at = (corner + y * params.width.output) * channels + channel;
        WHITTLE_SCALAR_LOOP
        for (int64_t x = 0; x < columns; ++x, at += channels) {
          Vector sum = hn::Add(VectorAt(pixels + (6 * y + x) * kLanes), bias);
          if (addend != nullptr) sum = hn::Add(sum, VectorAt(addend + at));
          Put(Clamped(sum, min, max), out + at);
        }
      }
    }
  }
}

void MultiplyPanels(const void* context, int64_t begin, int64_t end,
                    int thread) {
  const Block& block = *static_cast<const Block*>(context);
  const int64_t channels = block.params.group_inputs;
  const int64_t tap_step = channels * kPanelWidth;
  float* const sums =
      block.inputs + block.inputs_size() + thread * block.thread_size();
  float* const weights = sums + kPoints * block.sums_step();
  const float zeros[kMostColumns] = {};
  const float* rows[kMostTiles];
  PanelProduct product = {.rows = rows,
                          .row_count = block.count,
                          .panel_step = 6 * kWeightsStep,
                          .bias = zeros,
                          .out_stride = block.columns};
  for (int64_t item = begin; item < end; ++item) {
    const int64_t panel = item * block.columns / kPanelWidth;
    product.columns =
        Least(block.columns, block.params.group_outputs - item * block.columns);
    const int64_t panels =
        kLanes == kPanelWidth ? product.columns / kPanelWidth : 1;
    const float* const taps = block.buffers.at<float>(3) + panel * 9 * tap_step;
    const float* inputs = block.inputs;
    for (int64_t first = 0; first < channels; first += kChunk) {
      product.run = Least(kChunk, channels - first);
      const float* const next_taps = first + kChunk < channels
                                         ? taps + (first + kChunk) * kPanelWidth
                                         : taps + panels * 9 * tap_step;
      for (int point = 0; point < kPoints; ++point) {
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; point % 6 == 0 && i < panels; ++i) {
          SpreadWeights(taps + i * 9 * tap_step + first * kPanelWidth, tap_step,
                        point / 6, product.run * kPanelWidth,
                        weights + i * product.panel_step);
        }
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; i < block.count; ++i) rows[i] = inputs + i * kChunk;
        inputs += block.inputs_step;
        product.panel = weights + point % 6 * kWeightsStep;
        // The 36 products fetch a 36th each of the next chunk's taps.
        const int64_t quarter = point * panels;
        product.later = next_taps + quarter / 4 * tap_step +
                        quarter % 4 * kChunk * kPanelWidth / 4;
        product.out = sums + point * block.sums_step();
        product.addend = first > 0 ? product.out : nullptr;
        block.multiply(product);
      }
    }
    WriteOutputs(block, sums, panel * kPanelWidth, product.columns);
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {
namespace {

template <Cpu kCpu>
void MultiplyAndActivatePanels(const void* context, int64_t begin, int64_t end,
                               int thread) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyPanels)(context, begin, end, thread);
  const Block& block = *static_cast<const Block*>(context);
  const PackedParams& params = block.params;
  const int64_t channels = params.group_outputs;
  const int64_t first = begin * block.columns;
  for (int64_t tile = 0; tile < block.count; ++tile) {
    const auto [corner, rows, columns] = block.PlaceOf(tile);
    WHITTLE_SCALAR_LOOP
    for (int64_t y = 0; y < rows; ++y) {
      Activate<kCpu>(ActivationOf(params),
                     block.buffers.at<float>(0) +
                         (corner + y * params.width.output) * channels + first,
                     columns, Least(end * block.columns, channels) - first,
                     channels);
    }
  }
}

void ConvolveBlocks(const void* context, int64_t begin, int64_t end,
                    int owner) {
  Block block = *static_cast<const Block*>(context);
  const PackedParams& params = block.params;
  ThreadPool* const threads =
      block.owners > 1 ? nullptr : block.buffers.threads();
  block.inputs += owner * (block.inputs_size() + block.thread_size());
  for (int64_t index = begin; index < end; ++index) {
    block.first = index * block.capacity;
    block.count = Least(block.capacity, block.all_tiles - block.first);
    if (block.count <= 0) return;
    const int64_t points = block.count * kPoints * params.group_inputs;
    ParallelFor(threads, block.count, 16 * points, block.transform_tiles,
                &block);
    ParallelFor(threads, DivideUp(params.group_outputs, block.columns),
                points * params.group_outputs, block.multiply_panels, &block);
  }
}

}  // namespace

int64_t WinogradScratchSize(const PackedParams& params, int threads) {
  const Block block = {params, threads};
  const int64_t frame_size = FrameSize(params, block.frame);
  return frame_size < 0 ? -1
                        : frame_size + block.owners * block.inputs_size() +
                              threads * block.thread_size();
}

WHITTLE_SMALL_FUNCTION static void Convolve(const PackedParams& params,
                                            Buffers buffers,
                                            RangeFunction transform_tiles,
                                            RangeFunction multiply_panels,
                                            PanelFunction multiply,
                                            int64_t panels_at_once) {
  ThreadPool* const threads = buffers.threads();
  Block block = {.params = params,
                 .threads = threads != nullptr ? threads->size : 1,
                 .buffers = buffers,
                 .transform_tiles = transform_tiles,
                 .multiply_panels = multiply_panels,
                 .multiply = multiply,
                 .columns = Least(kMostColumns, panels_at_once * kPanelWidth)};
  FillFrame(params, block.frame, buffers.at<float>(2), buffers.at<float>(1),
            threads);
  block.inputs = buffers.at<float>(1) + FrameSize(params, block.frame);
  ParallelFor(block.owners > 1 ? threads : nullptr, block.block_count,
              INT64_MAX, ConvolveBlocks, &block);
}

WHITTLE_KERNEL_WITH_VARIANTS(winograd, WHITTLE_FLOAT32, WHITTLE_PANEL_CPUS,
                             Convolve,
                             WHITTLE_SIMD_FUNCTION(kCpu, TransformTiles),
                             WHITTLE_SIMD_FUNCTION(kCpu, MultiplyPanels),
                             MultiplyPanel<kCpu>, kPanelsAtOnce<kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(activated_winograd, WHITTLE_FLOAT32,
                             WHITTLE_PANEL_CPUS, Convolve,
                             WHITTLE_SIMD_FUNCTION(kCpu, TransformTiles),
                             MultiplyAndActivatePanels<kCpu>,
                             MultiplyPanel<kCpu>, kPanelsAtOnce<kCpu>)

}  // namespace whittle::kernels
#endif
