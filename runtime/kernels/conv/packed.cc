#include "runtime/kernels/conv/packed.h"

#include <cstring>

#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

// A block's inputs stay in the second-level cache while each panel passes over
// them.
constexpr int64_t kBlockElements = 40 << 10;
// So do the panels of one product, and those of the next.
constexpr int64_t kMostPanelElements = 64 << 10;
constexpr int64_t kLeastBlockRows = 54;
constexpr int64_t kMostBlockRows = platform::ForStack(216, 24);

bool NeedsFrame(const PackedParams& params) {
  return params.height.padding + params.width.padding > 0 ||
         (params.strides[3] != 1 && params.inputs() > 1);
}

Frame PaddedFrame(const PackedParams& params) {
  return {params.height.input + 2 * params.height.padding,
          params.width.input + 2 * params.width.padding};
}

// Takes three planes' pixels four at a time, and returns how many it did.
int64_t InterleaveColours(const float* from, int64_t plane_step, int64_t pixels,
                          float* to) {
  using Four [[gnu::vector_size(4 * sizeof(float))]] = float;
  int64_t x = 0;
  WHITTLE_SCALAR_LOOP
  for (; x + 4 <= pixels; x += 4) {
    Four r;
    Four g;
    Four b;
    std::memcpy(&r, from + x, sizeof(r));
    std::memcpy(&g, from + x + plane_step, sizeof(g));
    std::memcpy(&b, from + x + 2 * plane_step, sizeof(b));
    const Four mixed[] = {{r[0], g[0], b[0], r[1]},
                          {g[1], b[1], r[2], g[2]},
                          {b[2], r[3], g[3], b[3]}};
    std::memcpy(to + 3 * x, mixed, sizeof(mixed));
  }
  return x;
}

struct FrameJob {
  const PackedParams& params;
  Frame frame;
  const float* input;
  float* out;
};

void FillFrameRows(const void* context, int64_t begin, int64_t end, int) {
  const auto& [params, frame, input, out] =
      *static_cast<const FrameJob*>(context);
  const int64_t channels = params.inputs();
  const int64_t pixels = params.width.input;
  const auto [image_step, row_step, pixel_step, channel_step] = params.strides;
  const int64_t before = params.width.padding * channels;
  const int64_t size = frame.pixels * channels;
  for (int64_t row = begin; row < end; ++row) {
    float* const line = out + row * size;
    const int64_t y = row % frame.rows - params.height.padding;
    const int64_t filled =
        y >= 0 && y < params.height.input ? pixels * channels : 0;
    std::memset(line, 0, before * sizeof(float));
    std::memset(line + before + filled, 0,
                (size - before - filled) * sizeof(float));
    if (filled == 0) continue;
    const float* const from =
        input + row / frame.rows * image_step + y * row_step;
    if (channel_step == 1 && pixel_step == channels) {
      std::memcpy(line + before, from, filled * sizeof(float));
      continue;
    }
    const int64_t done =
        channels == 3 && pixel_step == 1
            ? InterleaveColours(from, channel_step, pixels, line + before)
            : 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t channel = 0; channel < channels; ++channel) {
      WHITTLE_SCALAR_LOOP
      for (int64_t x = done; x < pixels; ++x) {
        line[before + x * channels + channel] =
            from[channel * channel_step + x * pixel_step];
      }
    }
  }
}

struct Job {
  const PackedParams& params;
  Buffers buffers;
  PanelFunction multiply;
  const float* input;
  int64_t strides[3];  // Of `input`, whose channels are dense.
  int64_t rows;
  int64_t block_rows;
  int64_t panels;  // In each group.
  int64_t panel_size;
  int64_t shares;  // The products that a group's panels are shared between.

  // An item is one share of one group, for one block of output pixels.
  int64_t items_in_block() const { return params.groups * shares; }
  int64_t FirstPanel(int64_t share) const { return share * panels / shares; }
};

void FindRows(const Job& job, int64_t first, int64_t count, const float* input,
              const float** rows) {
  const WindowAxis& height = job.params.height;
  const WindowAxis& width = job.params.width;
  int64_t x = first % width.output;
  int64_t y = first / width.output % height.output;
  input += first / width.output / height.output * job.strides[0];
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    rows[i] = input + y * height.stride * job.strides[1] +
              x * width.stride * job.strides[2];
    if (++x < width.output) continue;
    x = 0;
    if (++y < height.output) continue;
    y = 0;
    input += job.strides[0];
  }
}

void MultiplyItems(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  const PackedParams& params = job.params;
  const float* rows[kMostBlockRows];
  float bias[kMostPanels * kPanelWidth] = {};
  PanelProduct product = {
      .rows = rows,
      .height = params.height.kernel,
      .height_step = params.height.dilation * job.strides[1],
      .width = params.width.kernel,
      .width_step = params.width.dilation * job.strides[2],
      .run = params.group_inputs,
      .panel_step = job.panel_size,
      .bias = bias,
      .out_stride = params.outputs() + params.gap,
      .range = params.range};
  if (product.width_step == product.run) {
    product.run *= product.width;
    product.width = 1;
  }
  const float* const addend = job.buffers.at<float>(5);
  for (int64_t item = begin; item < end; ++item) {
    const int64_t share = item % job.shares;
    const int64_t group = item / job.shares % params.groups;
    const int64_t first = item / job.shares / params.groups * job.block_rows;
    const int64_t panel = job.FirstPanel(share);
    const int64_t panels = job.FirstPanel(share + 1) - panel;
    product.row_count = Least(job.block_rows, job.rows - first);
    if (share == 0 || item == begin) {
      FindRows(job, first, product.row_count,
               job.input + group * params.group_inputs, rows);
    }
    const int64_t channel = group * params.group_outputs + panel * kPanelWidth;
    product.columns =
        Least(panels * kPanelWidth, params.group_outputs - panel * kPanelWidth);
    std::memcpy(bias, job.buffers.at<float>(4) + channel,
                product.columns * sizeof(float));
    product.panel = job.buffers.at<float>(3) +
                    (group * job.panels + panel) * job.panel_size;
    product.later = product.panel + panels * job.panel_size;
    const int64_t offset = first * product.out_stride + channel;
    product.addend = addend != nullptr ? addend + offset : nullptr;
    product.out = job.buffers.at<float>(0) + offset;
    job.multiply(product);
  }
}

// The output channel that an item starts with, counting items within a block.
int64_t FirstChannel(const Job& job, int64_t item) {
  return item / job.shares * job.params.group_outputs +
         job.FirstPanel(item % job.shares) * kPanelWidth;
}

template <Cpu kCpu>
void MultiplyAndActivateItems(const void* context, int64_t begin, int64_t end,
                              int thread) {
  const Job& job = *static_cast<const Job*>(context);
  const int64_t stride = job.params.outputs();
  while (begin < end) {
    const int64_t first = begin / job.items_in_block() * job.block_rows;
    const int64_t item = begin % job.items_in_block();
    const int64_t count = Least(end - begin, job.items_in_block() - item);
    MultiplyItems(context, begin, begin + count, thread);
    const int64_t channel = FirstChannel(job, item);
    Activate<kCpu>(ActivationOf(job.params),
                   job.buffers.at<float>(0) + first * stride + channel,
                   Least(job.block_rows, job.rows - first),
                   FirstChannel(job, item + count) - channel, stride);
    begin += count;
  }
}

// How many products a group's panels are shared between, as evenly as can be.
int64_t CountShares(const Job& job, int64_t panels_at_once, int64_t blocks) {
  const int64_t most =
      Least(panels_at_once, Greatest(2, kMostPanelElements / job.panel_size));
  const int64_t shares = DivideUp(job.panels, most);
  const ThreadPool* const threads = job.buffers.threads();
  // With few blocks, the shares must keep the threads equally busy.
  if (threads == nullptr || blocks * job.params.groups >= 2 * threads->size)
    return shares;
  return Least(job.panels, DivideUp(shares, threads->size) * threads->size);
}

}  // namespace

int64_t FrameSize(const PackedParams& params, Frame frame) {
  int64_t size = 0;
  const bool overflows =
      __builtin_mul_overflow(frame.rows, frame.pixels, &size) ||
      __builtin_mul_overflow(size, params.batch * params.inputs(), &size);
  return overflows || size > INT64_MAX / 8 ? -1 : size;
}

void FillFrame(const PackedParams& params, Frame frame, const float* input,
               float* out, ThreadPool* threads) {
  const FrameJob job = {params, frame, input, out};
  ParallelFor(threads, params.batch * frame.rows, 8 * FrameSize(params, frame),
              FillFrameRows, &job);
}

int64_t PackedConvolutionScratchSize(const PackedParams& params) {
  return NeedsFrame(params) ? FrameSize(params, PaddedFrame(params)) : 0;
}

WHITTLE_SMALL_FUNCTION static void Convolve(const PackedParams& params,
                                            Buffers buffers,
                                            PanelFunction multiply,
                                            int64_t panels_at_once,
                                            RangeFunction multiply_items) {
  Job job = {params,
             buffers,
             multiply,
             buffers.at<float>(2),
             {params.strides[0], params.strides[1], params.strides[2]},
             params.batch * params.height.output * params.width.output};
  if (job.rows == 0) return;
  if (NeedsFrame(params)) {
    const Frame frame = PaddedFrame(params);
    FillFrame(params, frame, job.input, buffers.at<float>(1),
              buffers.threads());
    job.input = buffers.at<float>(1);
    job.strides[2] = params.inputs();
    job.strides[1] = job.strides[2] * frame.pixels;
    job.strides[0] = job.strides[1] * frame.rows;
  }
  const int64_t most_rows = Least(
      kMostBlockRows,
      Greatest(kLeastBlockRows,
               kBlockElements / (params.inputs() + params.outputs() / 4)));
  // Blocks are of about one size, in whole tiles of six rows.
  job.block_rows = 6 * DivideUp(job.rows, 6 * DivideUp(job.rows, most_rows));
  job.panels = DivideUp(params.group_outputs, kPanelWidth);
  job.panel_size = params.height.kernel * params.width.kernel *
                   params.group_inputs * kPanelWidth;
  const int64_t blocks = DivideUp(job.rows, job.block_rows);
  job.shares = CountShares(job, panels_at_once, blocks);
  ParallelFor(buffers.threads(), blocks * job.items_in_block(),
              job.rows * params.outputs() * (job.panel_size / kPanelWidth),
              multiply_items, &job);
}

WHITTLE_KERNEL_WITH_VARIANTS(packed_convolution, WHITTLE_FLOAT32,
                             WHITTLE_PANEL_CPUS, Convolve, MultiplyPanel<kCpu>,
                             kPanelsAtOnce<kCpu>, MultiplyItems)
WHITTLE_KERNEL_WITH_VARIANTS(activated_convolution, WHITTLE_FLOAT32,
                             WHITTLE_PANEL_CPUS, Convolve, MultiplyPanel<kCpu>,
                             kPanelsAtOnce<kCpu>,
                             MultiplyAndActivateItems<kCpu>)

}  // namespace whittle::kernels
