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
constexpr int64_t kLeastBlockRows = 54;
constexpr int64_t kMostBlockRows = 216;

bool NeedsFrame(const PackedParams& params) {
  return params.height.padding + params.width.padding > 0 ||
         (params.strides[3] != 1 && params.inputs() > 1);
}

Frame PaddedFrame(const PackedParams& params) {
  return {params.height.input + 2 * params.height.padding,
          params.width.input + 2 * params.width.padding};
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
    WHITTLE_SCALAR_LOOP
    for (int64_t channel = 0; channel < channels; ++channel) {
      WHITTLE_SCALAR_LOOP
      for (int64_t x = 0; x < pixels; ++x) {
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

// An item is one panel of one group, for one block of output pixels.
void MultiplyItems(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  const PackedParams& params = job.params;
  const float* rows[kMostBlockRows];
  float bias[kPanelWidth] = {};
  PanelProduct product = {
      .rows = rows,
      .height = params.height.kernel,
      .height_step = params.height.dilation * job.strides[1],
      .width = params.width.kernel,
      .width_step = params.width.dilation * job.strides[2],
      .run = params.group_inputs,
      .bias = bias,
      .out_stride = params.outputs(),
      .range = params.range};
  const int64_t panel_size =
      product.height * product.width * product.run * kPanelWidth;
  if (product.width_step == product.run) {
    product.run *= product.width;
    product.width = 1;
  }
  const float* const addend = job.buffers.at<float>(5);
  for (int64_t item = begin; item < end; ++item) {
    const int64_t panel = item % job.panels;
    const int64_t group = item / job.panels % params.groups;
    const int64_t first = item / job.panels / params.groups * job.block_rows;
    product.row_count = Least(job.block_rows, job.rows - first);
    if (panel == 0 || item == begin) {
      FindRows(job, first, product.row_count,
               job.input + group * params.group_inputs, rows);
    }
    const int64_t channel = group * params.group_outputs + panel * kPanelWidth;
    product.columns =
        Least(kPanelWidth, params.group_outputs - panel * kPanelWidth);
    std::memcpy(bias, job.buffers.at<float>(4) + channel,
                product.columns * sizeof(float));
    product.panel =
        job.buffers.at<float>(3) + (group * job.panels + panel) * panel_size;
    product.later = product.panel + panel_size;
    const int64_t offset = first * product.out_stride + channel;
    product.addend = addend != nullptr ? addend + offset : nullptr;
    product.out = job.buffers.at<float>(0) + offset;
    job.multiply(product);
  }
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

static void Convolve(const PackedParams& params, Buffers buffers,
                     PanelFunction multiply) {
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
  ParallelFor(buffers.threads(),
              DivideUp(job.rows, job.block_rows) * params.groups * job.panels,
              job.rows * params.outputs() * params.group_inputs *
                  params.height.kernel * params.width.kernel,
              MultiplyItems, &job);
}

WHITTLE_KERNEL_WITH_VARIANTS(packed_convolution, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, Convolve, MultiplyPanel<kCpu>)

}  // namespace whittle::kernels
