// The operator tests reach only the best variant of each integer kernel. This
// compares every one that the CPU runs with the obvious loops, bit for bit.

#include "runtime/kernels/quantized/integer_layers.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/quantized/dynamic_quantized.h"
#include "runtime/kernels/quantized/integer_weights.h"
#include "runtime/kernels/quantized/quantized_convolution.h"
#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {

bool pack_quantized_weights_any(const void* params,
                                const KernelArguments& arguments);

namespace {

using Bytes = std::vector<uint8_t>;

// No compiler can fuse this with an addition.
float Times(float a, float b) {
  const volatile float product = a * b;
  return product;
}

int32_t ValueOf(uint8_t byte, IntegerType type) {
  return type == IntegerType::kInt8 ? static_cast<int8_t>(byte) : byte;
}

uint8_t ByteOf(float real, const IntegerOutput& how) {
  const float steps = std::clamp(Times(real, how.factor), how.min, how.max);
  return static_cast<int32_t>(std::nearbyint(steps)) + how.zero_point;
}

Bytes BytesOf(const Floats& reals) {
  const auto* const first = reinterpret_cast<const uint8_t*>(reals.data());
  return {first, first + reals.size() * sizeof(float)};
}

// Three threads that run one after another, and so must not share scratch.
struct Threads : ThreadPool {
  Threads() : ThreadPool() {
    size = 3;
    run = [](ThreadPool* pool, void (*task)(void*, int), void* argument) {
      for (int thread = pool->size - 1; thread >= 0; --thread)
        task(argument, thread);
    };
  }
};

class IntegerTest : public VariantTest<KernelFunction> {
 protected:
  static constexpr int kTrials = 150;

  IntegerType AnyType() {
    return Between(0, 1) == 0 ? IntegerType::kUInt8 : IntegerType::kInt8;
  }
  int32_t AnyZeroPoint(IntegerType type) {
    return static_cast<int32_t>(Between(LeastOf(type), GreatestOf(type)));
  }
  // Powers of two give many ties.
  float AnyScale() {
    return Between(0, 2) == 0 ? 0x1p-6F
                              : static_cast<float>(Between(50, 200)) * 1e-4F;
  }
  // Some have only the extremes, whose products would saturate in 16 bits.
  Bytes AnyBytes(int64_t count) {
    constexpr uint8_t kExtremes[] = {0, 127, 128, 255};
    const bool extreme = Between(0, 3) == 0;
    Bytes bytes(count);
    for (uint8_t& byte : bytes)
      byte = extreme ? kExtremes[Between(0, 3)] : Between(0, UINT8_MAX);
    return bytes;
  }
  Floats AnyReals(int64_t count) {
    Floats reals(count);
    for (float& real : reals)
      real = static_cast<float>(Between(-3000, 3000)) / 1024;
    return reals;
  }
  IntegerOutput AnyByteOutput(float scale) {
    const IntegerType type = AnyType();
    const int32_t zero = AnyZeroPoint(type);
    return {Between(0, 1) == 0 ? 0 : static_cast<float>(LeastOf(type) - zero),
            static_cast<float>(GreatestOf(type) - zero), 1 / scale, zero};
  }

  LayerShape AnyLinear() {
    const bool deep = Between(0, 9) == 0;  // Then there are several blocks.
    return LayerShape::Linear(Between(1, Between(0, 3) == 0 ? 220 : 30),
                              deep                 ? Between(2000, 2032)
                              : Between(0, 1) == 0 ? 16 * Between(1, 5)
                                                   : Between(1, 70),
                              Between(1, deep ? 20 : 140), AnyType());
  }

  LayerShape AnyConvolution() {
    LayerShape shape = {.batch = Between(1, 2),
                        .groups = Between(0, 2) == 0 ? Between(2, 3) : 1,
                        .group_inputs = Between(1, Between(0, 1) == 0 ? 4 : 32),
                        .group_outputs = Between(1, 70),
                        .transposed = Between(0, 4) == 0,
                        .planar = Between(0, 3) == 0,
                        .type = AnyType()};
    if (Between(0, 2) == 0) {
      shape.groups = Between(0, 1) == 0 ? 16 * Between(1, 5) : Between(2, 90);
      shape.group_inputs = shape.group_outputs = 1;
    }
    const int64_t rank = Between(1, 3);
    for (int64_t i = 3 - rank; i < 3; ++i) {
      WindowAxis& axis = shape.window.axes[i];
      axis = {.input = Between(1, rank == 1   ? 70
                                  : rank == 2 ? 10
                                              : 4),
              .kernel = Between(1, rank == 3 ? 2 : 4),
              .stride = Between(1, 2),
              .padding = Between(0, 2),
              .dilation = Between(0, 3) == 0 ? 2 : 1};
      const int64_t reach =
          (axis.kernel - 1) * axis.dilation - 2 * axis.padding;
      axis.output =
          Greatest(1, shape.transposed != 0
                          ? (axis.input - 1) * axis.stride + reach + 1
                          : (axis.input - reach - 1) / axis.stride + 1);
    }
    return shape;
  }

  // Makes an input and weights for the shape.
  void Draw(const LayerShape& shape, bool packs_biases) {
    shape_ = shape;
    const int64_t outputs = shape.groups * shape.group_outputs;
    input_ = AnyBytes(shape.batch * shape.window.inputs() * shape.groups *
                      shape.group_inputs);
    weights_ = AnyBytes(outputs * shape.depth());
    weight_type_ = AnyType();
    biases_ = AnyReals(outputs);
    const bool symmetric = Between(0, 1) == 0;
    scales_.resize(outputs);
    zero_points_.resize(outputs);
    for (int64_t i = 0; i < outputs; ++i) {
      scales_[i] = AnyScale();
      zero_points_[i] = static_cast<float>(
          symmetric ? LeastOf(weight_type_) + 128 : AnyZeroPoint(weight_type_));
    }
    const int64_t groups = shape.channelwise() ? 1 : shape.groups;
    const PackWeightsParams params = {groups,
                                      outputs / groups,
                                      shape.depth(),
                                      {ChannelScheme::kFloats},
                                      weight_type_};
    packed_.resize(groups * PackedWeightsSize(params.channels, params.depth) /
                   4);
    pack_quantized_weights_any(
        &params,
        {{packed_.data(), weights_.data(), scales_.data(), zero_points_.data(),
          packs_biases ? biases_.data() : nullptr}});
  }

  // The input pixel of a tap, or -1.
  int64_t PixelOf(int64_t row, int64_t tap) const {
    int64_t pixel = 0;
    int64_t step = 1;
    for (int i = 2; i >= 0; --i) {
      const WindowAxis& axis = shape_.window.axes[i];
      const int64_t offset = tap % axis.kernel * axis.dilation - axis.padding;
      int64_t at = row % axis.output * axis.stride + offset;
      if (shape_.transposed != 0) {
        if ((row % axis.output - offset) % axis.stride != 0) return -1;
        at = (row % axis.output - offset) / axis.stride;
      }
      if (at < 0 || at >= axis.input) return -1;
      pixel += at * step;
      step *= axis.input;
      row /= axis.output;
      tap /= axis.kernel;
    }
    return row * step + pixel;
  }

  uint8_t InputAt(int64_t pixel, int64_t channel) const {
    const int64_t channels = shape_.groups * shape_.group_inputs;
    const int64_t plane = shape_.planar != 0 ? shape_.window.inputs() : 1;
    return input_[(pixel / plane * channels + channel) * plane + pixel % plane];
  }

  // Calls visit(sum, row, channel) for each output. There is one zero point, or
  // one for each row.
  template <typename Visit>
  void ForEachSum(const std::vector<double>& zeros, Visit visit) const {
    const int64_t inputs = shape_.group_inputs;
    std::vector<int64_t> pixels(shape_.window.taps());
    for (int64_t row = 0; row < shape_.rows(); ++row) {
      const auto zero = static_cast<int32_t>(zeros[row % zeros.size()]);
      for (int64_t tap = 0; tap < std::ssize(pixels); ++tap)
        pixels[tap] = PixelOf(row, tap);
      const uint8_t* weight = weights_.data();
      for (int64_t channel = 0; channel < std::ssize(scales_); ++channel) {
        const auto own = static_cast<int32_t>(zero_points_[channel]);
        int32_t sum = 0;
        for (const int64_t pixel : pixels) {
          const int64_t first = channel / shape_.group_outputs * inputs;
          for (int64_t i = 0; pixel >= 0 && i < inputs; ++i) {
            sum += (ValueOf(InputAt(pixel, first + i), shape_.type) - zero) *
                   (ValueOf(weight[i], weight_type_) - own);
          }
          weight += inputs;
        }
        visit(sum, row, channel);
      }
    }
  }

  // Launches the variant on scratch that is full of noise. The output has the
  // size of `expected`.
  template <typename Params, typename... Inputs>
  void ExpectLayer(const Bytes& expected, const Params& params,
                   int64_t scratch_size, Inputs*... inputs) {
    Bytes out(expected.size());
    std::vector<int64_t> scratch(scratch_size,
                                 Between(0, 1) * -12345678987654321);
    ASSERT_TRUE(GetParam().function(
        &params, {{out.data(), scratch.data(), inputs...}, &threads_}));
    ASSERT_EQ(out, expected);
  }

  void ExpectIntegerLayer(const LayerShape& shape, bool by_row) {
    Draw(shape, false);
    std::vector<double> scales(by_row ? shape.rows() : 1);
    std::vector<double> zeros(scales.size());
    for (double& scale : scales) scale = AnyScale();
    for (double& zero : zeros) zero = AnyZeroPoint(shape.type);
    const IntegerOutput how = Between(0, 2) == 0
                                  ? IntegerOutput{-6, 50, 0, 0, 1}
                                  : AnyByteOutput(AnyScale() * 16);
    Floats reals;
    Bytes bytes;
    ForEachSum(zeros, [&](int32_t sum, int64_t row, int64_t channel) {
      const float real =
          Times(Times(static_cast<float>(sum), scales_[channel]),
                static_cast<float>(scales[row % scales.size()])) +
          biases_[channel];
      reals.push_back(std::clamp(real, how.min, how.max));
      bytes.push_back(ByteOf(real, how));
    });
    const bool dynamic = by_row || Between(0, 1) == 0;
    ExpectLayer(how.is_real != 0 ? BytesOf(reals) : bytes,
                IntegerLayerParams{
                    shape, how, dynamic ? 0 : static_cast<float>(scales[0]),
                    dynamic ? 0 : static_cast<int32_t>(zeros[0]), by_row},
                shape.ScratchSize(threads_.size), input_.data(), packed_.data(),
                biases_.data(), dynamic ? scales.data() : nullptr,
                dynamic ? zeros.data() : nullptr);
  }

  Threads threads_;
  LayerShape shape_ = {};
  Bytes input_;
  Bytes weights_;
  IntegerType weight_type_ = {};
  Floats scales_;
  Floats zero_points_;
  Floats biases_;
  std::vector<int32_t> packed_;
};

class IntegerLinearTest : public IntegerTest {};
class IntegerConvolutionTest : public IntegerTest {};
class QuantizedConvolutionTest : public IntegerTest {};
class DynamicLinearTest : public IntegerTest {};
class IntegerAddTest : public IntegerTest {};
class QuantizedAddTest : public IntegerTest {};
class ByteProductTest : public IntegerTest {};
class QuantizeTest : public IntegerTest {};
class ChooseScalesTest : public IntegerTest {};

TEST_P(IntegerLinearTest, MatchesLoops) {
  for (int trial = 0; trial < kTrials && !HasFailure(); ++trial)
    ExpectIntegerLayer(AnyLinear(), trial % 2 == 0);
}

TEST_P(IntegerConvolutionTest, MatchesLoops) {
  for (int trial = 0; trial < kTrials && !HasFailure(); ++trial)
    ExpectIntegerLayer(AnyConvolution(), false);
}

TEST_P(QuantizedConvolutionTest, RoundsAsQnnpack) {
  for (int trial = 0; trial < kTrials / 3 && !HasFailure(); ++trial) {
    Draw(trial % 4 == 0 ? AnyLinear() : AnyConvolution(), true);
    const int32_t zero = AnyZeroPoint(shape_.type);
    const Requantization how = {AnyScale(), AnyScale() * 16,
                                AnyZeroPoint(shape_.type), LeastOf(shape_.type),
                                GreatestOf(shape_.type)};
    Bytes bytes;
    ForEachSum({static_cast<double>(zero)}, [&](int32_t sum, int64_t,
                                                int64_t channel) {
      const float scale = scales_[channel] * how.input_scale;
      sum +=
          static_cast<int32_t>(std::nearbyint(biases_[channel] * (1 / scale)));
      bytes.push_back(ByteOf(static_cast<float>(sum),
                             {static_cast<float>(how.least - how.zero_point),
                              static_cast<float>(how.greatest - how.zero_point),
                              scale * (1 / how.output_scale), how.zero_point}));
    });
    ExpectLayer(bytes, QuantizedConvolutionParams{shape_, zero, how},
                shape_.ScratchSize(threads_.size), input_.data(),
                packed_.data());
  }
}

TEST_P(DynamicLinearTest, MatchesLoops) {
  constexpr float kScale = 0x1p-5F;
  for (int trial = 0; trial < kTrials / 3 && !HasFailure(); ++trial) {
    LayerShape shape = AnyLinear();
    shape.type = IntegerType::kUInt8;
    ++shape.batch;
    Draw(shape, true);
    // The reals span the bytes' range, and so are quantized to just these.
    const int64_t at = Between(0, std::ssize(input_) - 2);
    input_[at] = 0;
    input_[at + 1] = UINT8_MAX;
    const int32_t zero = AnyZeroPoint(shape.type);
    Floats input;
    for (const uint8_t byte : input_)
      input.push_back(static_cast<float>(byte - zero) * kScale);
    Floats reals;
    ForEachSum({static_cast<double>(zero)},
               [&](int32_t sum, int64_t, int64_t channel) {
                 reals.push_back(
                     Times(static_cast<float>(sum), scales_[channel] * kScale) +
                     biases_[channel]);
               });
    const DynamicLinearParams params = {shape.batch, shape.group_inputs,
                                        shape.group_outputs};
    ExpectLayer(BytesOf(reals), params, params.ScratchSize(threads_.size),
                input.data(), packed_.data());
  }
}

TEST_P(IntegerAddTest, MatchesLoops) {
  for (const int64_t count : {0, 1, 15, 16, 77, 70001}) {
    const auto any_operand = [&] {
      const IntegerType type = AnyType();
      return IntegerAddParams::Operand{type, AnyZeroPoint(type), AnyScale()};
    };
    const auto real_of = [](uint8_t byte, IntegerAddParams::Operand own) {
      return Times(static_cast<float>(ValueOf(byte, own.type) - own.zero_point),
                   own.scale);
    };
    const IntegerAddParams params = {count, any_operand(), any_operand(),
                                     AnyByteOutput(2 * AnyScale())};
    Bytes a = AnyBytes(count);
    Bytes b = AnyBytes(count);
    Bytes expected;
    for (int64_t i = 0; i < count; ++i) {
      expected.push_back(ByteOf(
          real_of(a[i], params.a) + real_of(b[i], params.b), params.output));
    }
    Bytes out(count);
    GetParam().function(&params, {{out.data(), a.data(), b.data()}, &threads_});
    ASSERT_EQ(out, expected);
  }
}

TEST_P(QuantizeTest, RoundsTiesToEvenAndMakesNanTheLeast) {
  for (const int64_t count : {3, 16, 77, 70001}) {
    Floats reals = AnyReals(count);
    Bytes expected;
    for (const float real : reals)
      expected.push_back(ByteOf(real, {-125, 130, 64, -3}));
    reals[0] = NAN;
    reals[1] = INFINITY;
    expected[0] = 128;
    expected[1] = 127;
    const DecomposedParams params = {{1, 1, count}, 0x1p-6, -3,
                                     -128,          127,    DType::kInt8};
    Bytes out(count);
    GetParam().function(&params,
                        {{out.data(), nullptr, reals.data()}, &threads_});
    ASSERT_EQ(out, expected);
  }
}

TEST_P(ChooseScalesTest, FindsTheExtremesAnywhere) {
  constexpr int64_t kLength = 150;
  for (int64_t at = 0; at < kLength; ++at) {
    Floats reals = AnyReals(kLength);
    reals[at] = -10;
    reals[(at + 7) % kLength] = 245;
    reals[(at + 64) % kLength] = NAN;
    const ChooseScalesParams params = {1, kLength, RangeFit::kAffine, 0, 255};
    double scale = 0;
    int64_t zero = 0;
    GetParam().function(&params, {{&scale, &zero, reals.data()}});
    ASSERT_EQ(scale, 1);
    ASSERT_EQ(zero, 10);
  }
}

TEST_P(QuantizedAddTest, RoundsTiesAwayFromZero) {
  constexpr int64_t kCount = 70001;
  const QuantizedAddParams params = {kCount, 3 << 18, 5 << 17, -(181 << 20),
                                     20,     100,     7};
  Bytes a = AnyBytes(kCount);
  Bytes b = AnyBytes(kCount);
  Bytes expected;
  for (int64_t i = 0; i < kCount; ++i) {
    expected.push_back(static_cast<uint8_t>(std::clamp(
        std::round(0.75 * a[i] + 0.625 * b[i] - 181) + 100, 7.0, 255.0)));
  }
  Bytes out(kCount);
  GetParam().function(&params, {{out.data(), a.data(), b.data()}, &threads_});
  ASSERT_EQ(out, expected);
}

TEST_P(ByteProductTest, MatchesLoops) {
  for (const IntegerType type : {IntegerType::kUInt8, IntegerType::kInt8}) {
    const ByteProductParams params = {20, 70, 203, type == IntegerType::kInt8};
    Bytes left = AnyBytes(params.rows * params.depth);
    Bytes right = AnyBytes(params.columns * params.depth);
    std::vector<int32_t> expected(params.rows * params.columns);
    for (int64_t at = 0; at < std::ssize(expected); ++at) {
      for (int64_t i = 0; i < params.depth; ++i) {
        expected[at] +=
            ValueOf(left[at / params.columns * params.depth + i], type) *
            static_cast<int8_t>(right[at % params.columns * params.depth + i]);
      }
    }
    std::vector<int32_t> out(expected.size());
    GetParam().function(&params,
                        {{out.data(), left.data(), right.data()}, &threads_});
    ASSERT_EQ(out, expected);
  }
}

}  // namespace

WHITTLE_TEST_EACH_VARIANT(QuantizedAddTest, WHITTLE_VECTOR_CPUS,
                          quantized_add_any);
WHITTLE_TEST_EACH_VARIANT(ByteProductTest, WHITTLE_VECTOR_CPUS,
                          byte_product_any);
WHITTLE_TEST_EACH_VARIANT(IntegerLinearTest, WHITTLE_INTEGER_CPUS,
                          integer_linear_any);
WHITTLE_TEST_EACH_VARIANT(IntegerConvolutionTest, WHITTLE_INTEGER_CPUS,
                          integer_convolution_any);
WHITTLE_TEST_EACH_VARIANT(QuantizedConvolutionTest, WHITTLE_INTEGER_CPUS,
                          quantized_convolution_any);
WHITTLE_TEST_EACH_VARIANT(DynamicLinearTest, WHITTLE_INTEGER_CPUS,
                          dynamic_linear_any);
WHITTLE_TEST_EACH_VARIANT(IntegerAddTest, WHITTLE_VECTOR_CPUS, integer_add_any);
WHITTLE_TEST_EACH_VARIANT(QuantizeTest, WHITTLE_VECTOR_CPUS,
                          decomposed_quantize_any);
WHITTLE_TEST_EACH_VARIANT(ChooseScalesTest, WHITTLE_VECTOR_CPUS,
                          choose_scales_any);

}  // namespace whittle::kernels
