#include "runtime/kernels/quantized/layer_driver.h"

#include <cstring>

#include "runtime/kernels/quantized/layer_taps.h"
#include "runtime/kernels/support/parallel.h"

namespace whittle::kernels {
namespace {

constexpr int64_t kWidth = kQuantizedPanelWidth;
constexpr int64_t kCacheLine = 64;

constexpr int64_t RoundUp(int64_t a, int64_t b) { return DivideUp(a, b) * b; }

int64_t InputSize(const LayerShape& shape) {
  return shape.batch * shape.window.inputs() * shape.groups *
         shape.group_inputs;
}

// How the work is cut up, and where the parts of the scratch start, in bytes.
struct Plan {
  [[gnu::noinline]] explicit Plan(const LayerShape& shape) {
    // The rows of a block stay in the second cache while the weights pass.
    constexpr int64_t kBlockBytes = 1 << 18;
    constexpr int64_t kMostTiles = 8;
    const bool channelwise = shape.channelwise();
    groups = channelwise ? 1 : shape.groups;
    channels = channelwise ? shape.groups : shape.group_outputs;
    panels = DivideUp(channels, kWidth);
    depth = PackedDepth(shape.depth());
    pairs = DivideUp(shape.window.taps(), 2);
    rows = shape.rows();
    const int64_t tiles = kBlockBytes / kTileRows / Greatest(depth, 1) + 1;
    block = Least(rows, kTileRows * Least(tiles, channelwise ? 2 : kMostTiles));

    int64_t size = 0;
    const auto take = [&size](int64_t bytes) {
      size += RoundUp(bytes, kCacheLine);
      return size - RoundUp(bytes, kCacheLine);
    };
    take(sizeof(int64_t));  // Which rows the thread has gathered.
    const int64_t slots = RoundUp(block, kPixelsAtOnce);
    sums = take(Least(slots, kTileRows) * kTileChannels * 4);
    row_terms = take(3 * block * 4);
    operands = take(channelwise ? slots * 2 * pairs * 8 : 2 * block * depth);
    thread_size = size;
    size = 0;
    take(groups * panels * int64_t{sizeof(PanelTerms)});
    padding = take(channelwise ? panels * kWidth : 1);
    tap_pairs = take(channelwise ? panels * pairs * sizeof(TapPair) : 0);
    // A depthwise layer's last panel would reach beyond the input.
    const bool copies =
        shape.planar != 0 || (channelwise && channels % kWidth != 0);
    copy = take(copies ? InputSize(shape) + kWidth : 0);
    shared_size = size;
  }

  int64_t groups;  // Of the packed weights.
  int64_t channels;
  int64_t panels;
  int64_t depth;
  int64_t pairs;
  int64_t rows;
  int64_t block;
  // Each thread's parts.
  int64_t sums;
  int64_t row_terms;
  int64_t operands;
  int64_t thread_size;
  // The parts that they share, which come first and start with the terms.
  int64_t padding;
  int64_t tap_pairs;
  int64_t copy;
  int64_t shared_size;
};

// With operands a and weights w, whose zero points are p and q, the sum of
// (a - p)(w - q) is that of aw, less p times that of (w - q), less q times that
// of a. The routines give the first. One p for all rows goes into the terms,
// and q is seldom anything but 0.
class Job {
 public:
  using Gather = void (*)(const LayerShape& shape, const RowBlock& block,
                          int64_t stride, uint8_t* to);

  Job(const IntegerLayer& layer, const LayerRoutines& routines)
      : layer_(layer),
        routines_(routines),
        plan_(layer.shape),
        input_(layer.input),
        scratch_(reinterpret_cast<uint8_t*>(layer.scratch) +
                 -reinterpret_cast<uintptr_t>(layer.scratch) % kCacheLine),
        least_(routines.form == OperandForm::kSigned &&
                       !layer.shape.channelwise()
                   ? INT8_MIN
                   : 0),
        shift_(least_ - LeastOf(layer.shape.type)) {}

  // Without a `gather`, the input's rows are the layer's.
  [[gnu::noinline]] void Multiply(Gather gather, ThreadPool* threads) {
    if (plan_.rows == 0) return;
    gather_ = gather;
    FindTerms();
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < (threads != nullptr ? threads->size : 1); ++i)
      *Own<int64_t>(i, 0) = -1;
    ParallelFor(
        threads,
        DivideUp(plan_.rows, plan_.block) * plan_.groups *
            DivideUp(plan_.channels, kTileChannels),
        // An output costs about as much as 32 of these multiplications.
        plan_.rows * plan_.groups * plan_.channels * (plan_.depth + 32) / 4,
        [](const void* job, int64_t begin, int64_t end, int thread) {
          static_cast<const Job*>(job)->MultiplyBlocks(begin, end, thread);
        },
        this);
  }

  // Makes the copy of the input, if the plan has one.
  void CopyInput() {
    if (plan_.copy == plan_.shared_size || plan_.rows == 0) return;
    const LayerShape& shape = layer_.shape;
    const uint8_t* from = input_;
    uint8_t* const to = scratch_ + plan_.copy;
    input_ = to;
    std::memset(to + InputSize(shape), 0, kWidth);
    if (shape.planar == 0) {
      std::memcpy(to, from, InputSize(shape));
      return;
    }
    constexpr int64_t kPixels = 256;  // Their lines stay in the cache.
    const int64_t channels = shape.groups * shape.group_inputs;
    const int64_t pixels = shape.window.inputs();
    WHITTLE_SCALAR_LOOP
    for (int64_t image = 0; image < shape.batch;
         ++image, from += pixels * channels) {
      WHITTLE_SCALAR_LOOP
      for (int64_t first = 0; first < pixels; first += kPixels) {
        const int64_t end = Least(pixels, first + kPixels);
        WHITTLE_SCALAR_LOOP
        for (int64_t channel = 0; channel < channels; ++channel) {
          WHITTLE_SCALAR_LOOP
          for (int64_t i = first; i < end; ++i)
            to[(image * pixels + i) * channels + channel] =
                from[channel * pixels + i];
        }
      }
    }
  }

  void SumByChannel(ThreadPool* threads) {
    if (plan_.rows == 0) return;
    FindTerms();
    PairTaps();
    ParallelFor(
        threads, DivideUp(plan_.rows, plan_.block),
        plan_.rows * plan_.channels * plan_.depth,
        [](const void* job, int64_t begin, int64_t end, int thread) {
          static_cast<const Job*>(job)->SumBlocks(begin, end, thread);
        },
        this);
  }

 private:
  template <typename T>
  T* Own(int thread, int64_t start) const {
    return reinterpret_cast<T*>(scratch_ + plan_.shared_size +
                                thread * plan_.thread_size + start);
  }
  PanelTerms* terms() const { return reinterpret_cast<PanelTerms*>(scratch_); }
  TapPair* tap_pairs() const {
    return reinterpret_cast<TapPair*>(scratch_ + plan_.tap_pairs);
  }
  const QuantizedPanel* panel(int64_t index) const {
    return PanelAt(layer_.weights, plan_.depth, index);
  }
  uint8_t flip() const { return static_cast<uint8_t>(shift_); }

  [[gnu::noinline]] void FindTerms() {
    const int32_t zero =
        layer_.zero_points == nullptr ? layer_.zero_point + shift_ : 0;
    int32_t zeros = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t group = 0, index = 0; group < plan_.groups; ++group) {
      WHITTLE_SCALAR_LOOP
      for (int64_t first = 0; first < plan_.channels; first += kWidth) {
        const QuantizedPanel& own = *panel(index);
        PanelTerms& found = terms()[index++];
        layer_.terms(layer_, own, group * plan_.channels + first,
                     Least(kWidth, plan_.channels - first), found);
        WHITTLE_VECTOR_LOOP
        for (int64_t i = 0; i < kWidth; ++i) {
          found.offsets[i] -= zero * own.sums[i];
          zeros |= own.zero_points[i];
        }
      }
    }
    has_weight_zeros_ = zeros != 0;
    std::memset(scratch_ + plan_.padding, layer_.zero_point,
                plan_.tap_pairs - plan_.padding);
  }

  void PairTaps() const {
    TapPair* to = tap_pairs();
    WHITTLE_SCALAR_LOOP
    for (int64_t index = 0; index < plan_.panels; ++index) {
      const QuantizedPanel& own = *panel(index);
      WHITTLE_SCALAR_LOOP
      for (int64_t pair = 0; pair < plan_.pairs; ++pair, ++to) {
        int32_t quads[kWidth];
        std::memcpy(quads, own.weights() + pair / 2 * sizeof(quads),
                    sizeof(quads));
        const int skip = pair % 2 == 0 ? 16 : 0;
        WHITTLE_VECTOR_LOOP
        for (int64_t i = 0; i < kWidth; ++i) {
          const int32_t low =
              (quads[i] << (skip + 8) >> 24) - own.zero_points[i];
          const int32_t high = (quads[i] << skip >> 24) - own.zero_points[i];
          quads[i] = (low & UINT16_MAX) | high << 16;
        }
        std::memcpy(to, quads, sizeof(quads));
      }
    }
  }

  // `panel` counts through all groups, and `channel` through the output's.
  [[gnu::noinline]] void Finish(Tile tile, int64_t row, int64_t panel,
                                int64_t channel, const float* scales) const {
    const int64_t size = layer_.output.is_real != 0 ? sizeof(float) : 1;
    const int64_t stride = plan_.groups * plan_.channels * size;
    const bool own = layer_.scales != nullptr;
    routines_.finish(
        tile, terms() + panel, own ? scales : &layer_.scale, own ? 1 : 0,
        layer_.output,
        static_cast<uint8_t*>(layer_.out) + row * stride + channel * size,
        stride);
  }

  struct RowTerms {
    float* scales;
    int32_t* zero_points;
    int32_t* sums;
  };
  RowTerms RowTermsOf(int thread) const {
    int32_t* const all = Own<int32_t>(thread, plan_.row_terms);
    return {reinterpret_cast<float*>(all), all + plan_.block,
            all + 2 * plan_.block};
  }

  // Whether the routines can read the input where it is.
  bool IsInPlace() const {
    return gather_ == nullptr && plan_.depth == layer_.shape.group_inputs &&
           routines_.form != OperandForm::kWide && shift_ == 0;
  }

  // Makes the operands and the terms of a block of rows.
  void Prepare(int64_t first, int64_t rows, int64_t group, int thread) const {
    const int64_t depth = plan_.depth;
    const int64_t inputs = layer_.shape.group_inputs;
    const bool wide = routines_.form == OperandForm::kWide;
    uint8_t* const operands = Own<uint8_t>(thread, plan_.operands);
    uint8_t* const gathered = operands + (wide ? rows * depth : 0);
    const uint8_t* bytes = gathered;
    if (gather_ == nullptr && depth == inputs) {
      bytes = input_ + first * depth;
    } else {
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < rows; ++row) {
        std::memset(gathered + (row + 1) * depth - 4, 0, 4);
        if (gather_ != nullptr) continue;
        std::memcpy(gathered + row * depth, input_ + (first + row) * inputs,
                    inputs);
      }
      if (gather_ != nullptr) {
        gather_(
            layer_.shape,
            {input_ + group * inputs, scratch_ + plan_.padding, first, rows},
            depth, gathered);
      }
    }
    const RowTerms own = RowTermsOf(thread);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; layer_.scales != nullptr && row < rows; ++row) {
      own.scales[row] = static_cast<float>(layer_.scales[first + row]);
      own.zero_points[row] =
          static_cast<int32_t>(layer_.zero_points[first + row]) + shift_;
    }
    const uint8_t to_unsigned = -LeastOf(layer_.shape.type);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; has_weight_zeros_ && row < rows; ++row) {
      int32_t sum = static_cast<int32_t>(depth) * least_;
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < depth; ++i)
        sum += static_cast<uint8_t>(bytes[row * depth + i] ^ to_unsigned);
      own.sums[row] = sum;
    }
    if (wide || shift_ != 0)
      routines_.prepare(bytes, rows * depth, flip(), operands);
  }

  // An item is a block of rows, a group, and a tile's worth of its channels, so
  // that a single row is shared out too.
  void MultiplyBlocks(int64_t begin, int64_t end, int thread) const {
    const int64_t across = DivideUp(plan_.channels, kTileChannels);
    const int64_t row_size =
        plan_.depth * (routines_.form == OperandForm::kWide ? 2 : 1);
    const RowTerms own = RowTermsOf(thread);
    const bool corrects = layer_.zero_points != nullptr || has_weight_zeros_;
    int64_t& held = *Own<int64_t>(thread, 0);
    WHITTLE_SCALAR_LOOP
    for (int64_t item = begin; item < end; ++item) {
      const int64_t group = item / across % plan_.groups;
      const int64_t first = item / across / plan_.groups * plan_.block;
      const int64_t rows = Least(plan_.block, plan_.rows - first);
      if (held != item / across) Prepare(first, rows, group, thread);
      held = item / across;
      const uint8_t* const operands =
          IsInPlace() ? input_ + first * row_size
                      : Own<uint8_t>(thread, plan_.operands);
      const int64_t channel = item % across * kTileChannels;
      const int64_t index = group * plan_.panels + channel / kWidth;
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < rows; row += kTileRows) {
        const Tile tile = {Own<int32_t>(thread, plan_.sums),
                           Least(kTileRows, rows - row),
                           Least(kTileChannels, plan_.channels - channel)};
        routines_.sum_rows(operands + row * row_size, plan_.depth, panel(index),
                           tile);
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; corrects && i * kWidth < tile.channels; ++i) {
          if (layer_.zero_points != nullptr) {
            routines_.subtract_products(own.zero_points + row,
                                        panel(index + i)->sums, tile.rows,
                                        tile.sums + i * kWidth);
          }
          if (has_weight_zeros_) {
            routines_.subtract_products(own.sums + row,
                                        panel(index + i)->zero_points,
                                        tile.rows, tile.sums + i * kWidth);
          }
        }
        Finish(tile, first + row, index, group * plan_.channels + channel,
               own.scales + row);
      }
    }
  }

  // An item is a block of pixels.
  void SumBlocks(int64_t begin, int64_t end, int thread) const {
    const int64_t stride = 2 * plan_.pairs;
    const uint8_t* const padding = scratch_ + plan_.padding;
    const uint8_t** const taps = Own<const uint8_t*>(thread, plan_.operands);
    // The spare tap of an odd count, and the spare rows, must be readable too.
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < RoundUp(plan_.block, kPixelsAtOnce) * stride; ++i)
      taps[i] = padding;
    WHITTLE_SCALAR_LOOP
    for (int64_t first = begin * plan_.block; begin < end;
         ++begin, first += plan_.block) {
      const int64_t rows = Least(plan_.block, plan_.rows - first);
      ListTaps(layer_.shape, {input_, padding, first, rows}, stride, taps);
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < rows; row += kTileRows) {
        WHITTLE_SCALAR_LOOP
        for (int64_t index = 0; index < plan_.panels; index += kTilePanels) {
          const int64_t channel = index * kWidth;
          const Tile tile = {Own<int32_t>(thread, plan_.sums),
                             Least(kTileRows, rows - row),
                             Least(kTileChannels, plan_.channels - channel)};
          routines_.sum_taps(taps + row * stride, plan_.pairs, channel, flip(),
                             tap_pairs() + index * plan_.pairs, tile);
          Finish(tile, first + row, index, channel, nullptr);
        }
      }
    }
  }

  const IntegerLayer& layer_;
  const LayerRoutines& routines_;
  const Plan plan_;
  const uint8_t* input_;
  uint8_t* const scratch_;
  const int32_t least_;  // Of the operands.
  const int32_t shift_;  // From an input to its operand: 0, 128 or -128.
  Gather gather_ = nullptr;
  bool has_weight_zeros_ = false;
};

bool ReadsOwnPixels(const LayerShape& shape) {
  bool own = shape.groups == 1;
  WHITTLE_SCALAR_LOOP
  for (const WindowAxis& axis : shape.window.axes) {
    own = own && axis.kernel == 1 && axis.stride == 1 && axis.padding == 0 &&
          axis.input == axis.output;
  }
  return own;
}

}  // namespace

LayerShape LayerShape::Linear(int64_t rows, int64_t inputs, int64_t outputs,
                              IntegerType type) {
  return {{}, rows, 1, inputs, outputs, 0, 0, type};
}

int64_t LayerShape::ScratchSize(int threads) const {
  const Plan plan(*this);
  return (kCacheLine + plan.shared_size + threads * plan.thread_size) / 8;
}

void RunLinear(const IntegerLayer& layer, const LayerRoutines& routines,
               ThreadPool* threads) {
  Job(layer, routines).Multiply(nullptr, threads);
}

void RunConvolution(const IntegerLayer& layer, const LayerRoutines& routines,
                    ThreadPool* threads) {
  Job job(layer, routines);
  job.CopyInput();
  if (layer.shape.channelwise()) return job.SumByChannel(threads);
  job.Multiply(ReadsOwnPixels(layer.shape) ? nullptr : GatherRows, threads);
}

}  // namespace whittle::kernels
