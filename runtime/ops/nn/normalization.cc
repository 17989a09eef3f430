// Batch, instance, group, layer and RMS normalisation.

#include "runtime/kernels/nn/normalization.h"

#include <cfloat>
#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kInput, kNormalizedShape, kWeight, kBias, kEps);

// The statistics are in the dtype that the kernels compute in. They are null
// unless they were asked for.
struct Normalized {
  Tensor* out = nullptr;
  Tensor* mean = nullptr;
  Tensor* inverse_deviation = nullptr;
};

// Every operator here has its input first.
bool CheckInput(OperatorCall& call, int min_rank) {
  const Tensor* const input = call.tensor(kInput);
  return call.Check(IsFloating(input->dtype) && input->rank() >= min_rank,
                    "cannot normalize a {} tensor of shape {}", input->dtype,
                    input->sizes);
}

DType WorkingType(const OperatorCall& call) {
  return ComputeType(call.tensor(kInput)->dtype);
}

// A weight, bias or statistic as the kernels read it.
Tensor* Parameter(OperatorCall& call, Tensor* given, int64_t count,
                  int if_absent) {
  if (given == nullptr)
    return Fill(call, call.Scratch(WorkingType(call), count), if_absent);
  call.Check(given->numel() == count,
             "needs parameters of {} elements for input {}, not of shape {}",
             count, call.tensor(kInput)->sizes, given->sizes);
  return Dense(call, given, WorkingType(call));
}

Tensor* InFormat(OperatorCall& call, Tensor* tensor, DType dtype,
                 MemoryFormat format) {
  if (tensor->dtype == dtype && IsContiguousIn(format, tensor)) return tensor;
  return CopyAs(call, tensor, dtype, StridesIn(format, tensor->sizes));
}

// Statistics have the parameters' dtype, which may be float32 beside a 16-bit
// input.
void ReturnWithStatistics(OperatorCall& call, const Normalized& result,
                          const Tensor* parameter, const Dims& sizes) {
  if (!call.ok()) return;
  const DType dtype =
      parameter != nullptr && parameter->dtype == WorkingType(call)
          ? parameter->dtype
          : result.out->dtype;
  call.Return(result.out);
  for (Tensor* statistic : {result.mean, result.inverse_deviation}) {
    call.Return(Convert(
        call, call.View(statistic, sizes, ContiguousStrides(sizes), 0), dtype));
  }
}

struct ChannelNorm {
  Tensor* weight;
  Tensor* bias;
  Tensor* running[2];  // The mean and the variance, or null.
  bool measures;       // Takes its statistics from the input.
  double momentum;
  double epsilon;
  // How many channels of one sample share their statistics. With 0, each
  // channel has its own, across the batch.
  int64_t group_size;
  bool wants_statistics;
};

// Gives `statistics` the input's mean and variance, and updates running ones.
void Measure(OperatorCall& call, const ChannelNorm& norm,
             const kernels::ChannelNormParams& params, Tensor* data,
             Tensor** statistics) {
  Tensor* before[2] = {};
  Tensor* after[2] = {};
  for (int i = 0; i < 2; ++i) {
    if (norm.running[i] != nullptr && data->numel() > 0) {
      const DType dtype = norm.running[i]->dtype;
      call.Check(dtype == data->dtype || dtype == call.tensor(kInput)->dtype,
                 "cannot update {} statistics", dtype);
      before[i] = statistics[i];
      after[i] = call.NewTensor(data->dtype, norm.running[i]->sizes);
    }
    statistics[i] =
        call.Scratch(data->dtype, params.channels / params.group_size);
  }
  call.Launch(kernels::kChannelMoments, data->dtype, params,
              {statistics[0], statistics[1], after[0], after[1]},
              {data, before[0], before[1]});
  for (int i = 0; i < 2; ++i) {
    if (after[i] != nullptr) CopyInto(call, norm.running[i], after[i]);
  }
}

Normalized NormalizeChannels(OperatorCall& call, const ChannelNorm& norm,
                             MemoryFormat format) {
  if (!CheckInput(call, 2)) return {};
  Tensor* const input = call.tensor(kInput);
  const Dims& sizes = input->sizes;
  kernels::ChannelNormParams params = {
      sizes[0], sizes[1],     sizes.Product(2), 1,
      sizes[1], norm.epsilon, norm.momentum};
  if (norm.group_size > 0) {
    params.channels *= params.outer;
    params.outer = 1;
    params.group_size = norm.group_size;
  } else if (format != MemoryFormat::kContiguous) {
    params.outer *= params.inner;
    params.inner = 1;
  }
  if (input->numel() == 0) params.outer = 0;

  const DType dtype = WorkingType(call);
  Tensor* const data = InFormat(call, input, dtype, format);
  Tensor* statistics[2];
  for (int i = 0; i < 2; ++i)
    statistics[i] = Parameter(call, norm.running[i], sizes[1], i);
  if (norm.measures) Measure(call, norm, params, data, statistics);

  Tensor* const out = call.NewTensor(dtype, sizes, StridesIn(format, sizes));
  Tensor* const inverse_deviation =
      norm.wants_statistics ? call.Scratch(dtype, statistics[0]->numel())
                            : nullptr;
  call.Launch(
      kernels::kNormalizeChannels, dtype, params,
      {out, call.Scratch(dtype, 2 * params.channels), inverse_deviation},
      {data, statistics[0], statistics[1],
       Parameter(call, norm.weight, sizes[1], 1),
       Parameter(call, norm.bias, sizes[1], 0)});
  return {Convert(call, out, input->dtype), statistics[0], inverse_deviation};
}

// From the arguments that batch and instance norm share.
ChannelNorm ReadChannelNorm(const OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kRunningMean, kRunningVar,
                    kTraining, kMomentum, kEps);
  return {call.tensor(kWeight),
          call.tensor(kBias),
          {call.tensor(kRunningMean), call.tensor(kRunningVar)},
          // Outside training, it must not update a statistic that is given.
          call.flag(kTraining) ||
              (!call.given(kRunningMean) && !call.given(kRunningVar)),
          call.real(kMomentum),
          call.real(kEps)};
}

MemoryFormat BatchNormFormat(const OperatorCall& call) {
  const Tensor* const input = call.tensor(kInput);
  return IsContiguous(input) ? MemoryFormat::kContiguous
                             : SuggestedFormat(input);
}

void ReturnNativeBatchNorm(OperatorCall& call, ChannelNorm norm) {
  norm.wants_statistics = true;
  ReturnWithStatistics(call,
                       NormalizeChannels(call, norm, BatchNormFormat(call)),
                       norm.weight != nullptr ? norm.weight : norm.running[0],
                       {norm.measures ? call.tensor(kInput)->sizes[1] : 0});
}

Normalized NormalizeGroups(OperatorCall& call, ChannelNorm norm,
                           int64_t groups) {
  Tensor* const input = call.tensor(kInput);
  const int64_t channels = input->sizes[1];
  if (!call.Check(groups > 0 && channels > 0 && channels % groups == 0,
                  "cannot divide the channels of {} into {} groups",
                  input->sizes, groups)) {
    return {};
  }
  norm.measures = true;
  norm.group_size = channels / groups;
  Normalized result = NormalizeChannels(call, norm, MemoryFormat::kContiguous);
  if (call.ok())
    result.out =
        InFormat(call, result.out, input->dtype, SuggestedFormat(input));
  return result;
}

// Normalises over the last dimensions, which normalized_shape lists.
Normalized NormalizeRows(OperatorCall& call, Tensor* bias, double epsilon,
                         bool centered, bool wants_statistics) {
  Tensor* const input = call.tensor(kInput);
  const Dims row = call.dims(kNormalizedShape);
  const int first = input->rank() - row.rank();
  bool matches = row.rank() > 0 && first >= 0;
  for (int i = 0; i < row.rank(); ++i)
    matches = matches && row[i] == input->sizes[first + i];
  if (!CheckInput(call, 0) ||
      !call.Check(matches, "the input's shape {} does not end in {}",
                  input->sizes, row)) {
    return {};
  }
  kernels::RowNormParams params = {input->sizes.Product(0, first),
                                   row.Product(), epsilon, centered};
  const DType dtype = WorkingType(call);
  Normalized result = {call.NewTensor(dtype, input->sizes)};
  if (wants_statistics) {
    result.mean = call.Scratch(dtype, params.rows);
    result.inverse_deviation = call.Scratch(dtype, params.rows);
  } else if (params.row_size == 0) {
    params.rows = 0;
  }
  call.Launch(kernels::kNormalizeRows, dtype, params,
              {result.out, result.mean, result.inverse_deviation},
              {Dense(call, input, dtype),
               Parameter(call, call.tensor(kWeight), params.row_size, 1),
               Parameter(call, bias, params.row_size, 0)});
  result.out = Convert(call, result.out, input->dtype);
  return result;
}

}  // namespace

void BatchNorm(OperatorCall& call) {
  call.Return(
      NormalizeChannels(call, ReadChannelNorm(call), BatchNormFormat(call))
          .out);
}

void NativeBatchNorm(OperatorCall& call) {
  ReturnNativeBatchNorm(call, ReadChannelNorm(call));
}

void NativeBatchNormNoTraining(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kRunningMean, kRunningVar,
                    kMomentum, kEps);
  ReturnNativeBatchNorm(
      call, {.weight = call.tensor(kWeight),
             .bias = call.tensor(kBias),
             .running = {call.tensor(kRunningMean), call.tensor(kRunningVar)},
             .epsilon = call.real(kEps)});
}

void NativeBatchNormNoStats(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kTraining, kMomentum, kEps);
  ReturnNativeBatchNorm(call, {.weight = call.tensor(kWeight),
                               .bias = call.tensor(kBias),
                               .measures = true,
                               .epsilon = call.real(kEps)});
}

void InstanceNorm(OperatorCall& call) {
  ChannelNorm norm = ReadChannelNorm(call);
  if (norm.measures) norm.group_size = 1;
  call.Return(NormalizeChannels(call, norm, MemoryFormat::kContiguous).out);
}

void GroupNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kNumGroups, kWeight, kBias, kEps);
  const ChannelNorm norm = {.weight = call.tensor(kWeight),
                            .bias = call.tensor(kBias),
                            .epsilon = call.real(kEps)};
  call.Return(NormalizeGroups(call, norm, call.integer(kNumGroups)).out);
}

void NativeGroupNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kN, kC, kHxW, kGroup, kEps);
  const Dims& sizes = call.tensor(kInput)->sizes;
  const Dims stated = {call.integer(kN), call.integer(kC), call.integer(kHxW)};
  call.Check(stated == Dims{sizes[0], sizes[1], sizes.Product(2)},
             "N, C and HxW are {}, but the input has shape {}", stated, sizes);
  const ChannelNorm norm = {.weight = call.tensor(kWeight),
                            .bias = call.tensor(kBias),
                            .epsilon = call.real(kEps),
                            .wants_statistics = true};
  const int64_t groups = call.integer(kGroup);
  ReturnWithStatistics(call, NormalizeGroups(call, norm, groups), norm.weight,
                       {sizes[0], groups});
}

void LayerNorm(OperatorCall& call) {
  call.Return(NormalizeRows(call, call.tensor(kBias), call.real(kEps),
                            /*centered=*/true, /*wants_statistics=*/false)
                  .out);
}

void NativeLayerNorm(OperatorCall& call) {
  const Normalized result = NormalizeRows(call, call.tensor(kBias),
                                          call.real(kEps), /*centered=*/true,
                                          /*wants_statistics=*/true);
  if (!call.ok()) return;
  Dims sizes = result.out->sizes;
  for (int64_t i = 1; i <= call.arg(kNormalizedShape).size(); ++i)
    sizes[sizes.rank() - i] = 1;
  ReturnWithStatistics(call, result, call.tensor(kWeight), sizes);
}

void RmsNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kNormalizedShape, kWeight, kEps);
  const Tensor* const input = call.tensor(kInput);
  const double epsilon = call.real(
      kEps, input->dtype == DType::kFloat64 ? DBL_EPSILON : FLT_EPSILON);
  Tensor* const out = NormalizeRows(call, nullptr, epsilon, /*centered=*/false,
                                    /*wants_statistics=*/false)
                          .out;
  if (call.ok())
    call.Return(InFormat(call, out, input->dtype, SuggestedFormat(input)));
}

constexpr Traits kNormalizes = {.shape = ShapeRule::kSameSizes,
                                .input = InputDType::kFloating};
constexpr Traits kWithStatistics = {
    .results = {Gives::kWorking, Gives::kWorkingOrAlso, Gives::kWorkingOrAlso},
    .also = SetOf(DType::kFloat32),
    .shape = kNormalizes.shape,
    .input = kNormalizes.input};

// It updates the running statistics if the argument `when` is true.
static constexpr Traits Updating(Traits traits, const char* when) {
  traits.writes = {{"running_mean", "running_var"}, when};
  return traits;
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(BatchNorm),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? "
     "running_mean, Tensor? running_var, bool training, float momentum, float "
     "eps, bool cudnn_enabled) -> Tensor",
     kContinuous,
     Updating(kNormalizes, "training")},
    {WHITTLE_FUNCTION(NativeBatchNorm),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::native_batch_norm(Tensor input, Tensor? weight, Tensor? bias, "
     "Tensor? running_mean, Tensor? running_var, bool training, float "
     "momentum, float eps) -> (Tensor, Tensor, Tensor);"
     "aten::_native_batch_norm_legit(Tensor input, Tensor? weight, Tensor? "
     "bias, Tensor(a!) running_mean, Tensor(b!) running_var, bool training, "
     "float momentum, float eps) -> (Tensor, Tensor, Tensor)",
     kContinuous,
     Updating(kWithStatistics, "training")},
    {WHITTLE_FUNCTION(NativeBatchNormNoTraining),
     DTypeRule::kFirst,
     {&kernels::kNormalizeChannels},
     "aten::_native_batch_norm_legit_no_training(Tensor input, Tensor? weight, "
     "Tensor? bias, Tensor running_mean, Tensor running_var, float momentum, "
     "float eps) -> (Tensor, Tensor, Tensor)",
     kContinuous,
     kWithStatistics},
    {WHITTLE_FUNCTION(NativeBatchNormNoStats),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::_native_batch_norm_legit.no_stats(Tensor input, Tensor? weight, "
     "Tensor? bias, bool training, float momentum, float eps) -> (Tensor, "
     "Tensor, Tensor)",
     kContinuous,
     kWithStatistics},
    {WHITTLE_FUNCTION(InstanceNorm),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? "
     "running_mean, Tensor? running_var, bool use_input_stats, float momentum, "
     "float eps, bool cudnn_enabled) -> Tensor",
     kContinuous,
     Updating(kNormalizes, "use_input_stats")},
    {WHITTLE_FUNCTION(GroupNorm),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::group_norm(Tensor input, int num_groups, Tensor? weight=None, "
     "Tensor? bias=None, float eps=1e-05, bool cudnn_enabled=True) -> Tensor",
     kContinuous,
     kNormalizes},
    {WHITTLE_FUNCTION(NativeGroupNorm),
     DTypeRule::kFirst,
     {&kernels::kChannelMoments, &kernels::kNormalizeChannels},
     "aten::native_group_norm(Tensor input, Tensor? weight, Tensor? bias, int "
     "N, int C, int HxW, int group, float eps) -> (Tensor, Tensor, Tensor)",
     kContinuous,
     kWithStatistics},
    {WHITTLE_FUNCTION(LayerNorm),
     DTypeRule::kFirst,
     {&kernels::kNormalizeRows},
     "aten::layer_norm(Tensor input, int[] normalized_shape, Tensor? "
     "weight=None, Tensor? bias=None, float eps=1e-05, bool cudnn_enable=True) "
     "-> Tensor",
     kContinuous,
     kNormalizes},
    {WHITTLE_FUNCTION(NativeLayerNorm),
     DTypeRule::kFirst,
     {&kernels::kNormalizeRows},
     "aten::native_layer_norm(Tensor input, int[] normalized_shape, Tensor? "
     "weight, Tensor? bias, float eps) -> (Tensor, Tensor, Tensor)",
     kContinuous,
     kWithStatistics},
    {WHITTLE_FUNCTION(RmsNorm),
     DTypeRule::kFirst,
     {&kernels::kNormalizeRows},
     "aten::rms_norm(Tensor input, int[] normalized_shape, Tensor? "
     "weight=None, float? eps=None) -> Tensor",
     kContinuous,
     kNormalizes},
};
WHITTLE_OPERATOR_FAMILY(normalization, kOperators);

}  // namespace whittle::ops
