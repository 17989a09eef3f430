// Losses, which models also use as scores. Each takes the input and the target
// first.

#include "runtime/kernels/elementwise/losses.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/nn/softmax.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kTarget, kWeight, kReduction);

// PyTorch's numbers for the `reduction` argument.
enum LossReduction { kUnreduced, kMeanLoss, kTotalLoss };

DType LossType(const OperatorCall& call) {
  return ResultType({call.arg(kSelf), call.arg(kTarget)});
}

DType WorkingType(OperatorCall& call, DType dtype) {
  call.Check(IsFloating(dtype), "needs a floating dtype, not {}", dtype);
  return ComputeType(dtype);
}

Tensor* SumAlong(OperatorCall& call, Tensor* terms, DimSet dims) {
  return Reduce(call, kernels::kSum,
                PlanReduction(call, terms, terms->dtype, dims, false));
}

// Argument `index` is the reduction. A mean divides by `count`.
void ReturnLoss(OperatorCall& call, Tensor* losses, ArgumentIndex index,
                DType dtype, const Value& count) {
  const int64_t reduction = call.integer(index);
  call.Check(reduction >= kUnreduced && reduction <= kTotalLoss,
             "there is no reduction {}", reduction);
  if (reduction != kUnreduced) losses = SumAlong(call, losses, kEveryDim);
  if (reduction == kMeanLoss)
    losses = Map(call, kernels::kDiv, losses->dtype, {losses, count});
  call.Return(Convert(call, losses, dtype));
}

void ReturnLoss(OperatorCall& call, Tensor* losses, ArgumentIndex index) {
  ReturnLoss(call, losses, index, LossType(call), losses->numel());
}

Tensor* Compared(OperatorCall& call, MapId kernel, const Value& third) {
  return Map(call, kernel, WorkingType(call, LossType(call)),
             {call.arg(kSelf), call.arg(kTarget), third});
}

Tensor* Scaled(OperatorCall& call, Tensor* losses, const Value& factor) {
  if (factor.is_none()) return losses;
  return Map(call, kernels::kMul, losses->dtype, {losses, factor});
}

int ClassDim(const Tensor* input) { return input->rank() > 1 ? 1 : 0; }

// Null if there are none.
Tensor* ClassWeights(OperatorCall& call, const Tensor* input) {
  Tensor* const weights = call.tensor(kWeight);
  const int64_t classes = input->sizes[ClassDim(input)];
  call.Check(weights == nullptr || weights->sizes == Dims{classes},
             "needs a weight for each of {} classes", classes);
  return Dense(call, weights, input->dtype);
}

// Returns the total weight.
Tensor* ReturnClassLoss(OperatorCall& call, Tensor* logs, double smoothing) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kWeight, kReduction, kIgnoreIndex);
  Tensor* const target = call.tensor(kTarget);
  const int dim = ExistingDim(call, logs, ClassDim(logs));
  Dims sizes = logs->sizes;
  sizes.Erase(dim);
  call.Check(IsInteger(target->dtype) &&
                 (target->sizes == sizes ||
                  (sizes.rank() == 0 && target->sizes == Dims{1})),
             "needs integer classes of shape {}, not {} {}", sizes,
             target->dtype, target->sizes);
  Tensor* const losses = call.NewTensor(logs->dtype, sizes);
  Tensor* const weights = call.NewTensor(logs->dtype, sizes);
  const kernels::Lanes lanes = {losses->numel() > 0 ? sizes.Product(0, dim) : 0,
                                logs->sizes[dim], sizes.Product(dim)};
  call.Launch(kernels::kClassLoss, logs->dtype,
              {lanes, call.integer(kIgnoreIndex), smoothing}, {losses, weights},
              {Contiguous(call, logs), Dense(call, target, DType::kInt64),
               ClassWeights(call, logs)},
              "a target is not one of the classes");
  Tensor* const total = SumAlong(call, weights, kEveryDim);
  ReturnLoss(call, losses, kReduction, call.tensor(kSelf)->dtype, total);
  return total;
}

Tensor* WorkingInput(OperatorCall& call) {
  return Convert(call, call.tensor(kSelf),
                 WorkingType(call, call.tensor(kSelf)->dtype));
}

Tensor* LogSoftmaxOfClasses(OperatorCall& call, Tensor* scores) {
  const int last = ExistingDim(call, scores, -1);
  Tensor* const rows =
      Contiguous(call, Transposed(call, scores, ClassDim(scores), last));
  Tensor* const logs = call.NewTensor(rows->dtype, rows->sizes);
  call.Launch(kernels::kSoftmax, rows->dtype,
              {rows->numel() > 0 ? rows->sizes.Product(0, last) : 0,
               rows->sizes[last], kernels::SoftmaxKind::kLog},
              {logs}, {rows});
  return Transposed(call, logs, ClassDim(scores), last);
}

// An argument that is a tensor or a list, as `count` dense int64.
Tensor* Lengths(OperatorCall& call, ArgumentIndex index, int64_t count) {
  Tensor* lengths = call.tensor(index);
  if (lengths == nullptr) {
    const Value& list = call.arg(index);
    lengths = call.Scratch(DType::kInt64, list.size());
    auto* const items = static_cast<int64_t*>(call.Write(lengths));
    for (int64_t i = 0; items != nullptr && i < list.size(); ++i)
      items[i] = list[i].integer();
  }
  call.Check(IsInteger(lengths->dtype) && lengths->numel() == count,
             "needs an integer length for each of {} sequences", count);
  return Dense(call, lengths, DType::kInt64);
}

}  // namespace

void SquaredLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kReduction);
  Tensor* const errors = Compared(call, kernels::kAdd, -1);
  ReturnLoss(call, Scaled(call, errors, errors), kReduction);
}

// Without beta, this is the L1 loss.
void SmoothLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kReduction, kBeta);
  call.Check(call.real(kBeta) >= 0, "beta cannot be negative");
  ReturnLoss(call, Compared(call, kernels::kSmoothError, call.real(kBeta)),
             kReduction);
}

void HuberLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kReduction, kDelta);
  const Value& delta = call.arg(kDelta);
  call.Check(delta.real() > 0, "delta must be positive");
  ReturnLoss(call,
             Scaled(call, Compared(call, kernels::kSmoothError, delta), delta),
             kReduction);
}

void BinaryCrossEntropy(OperatorCall& call) {
  Tensor* const losses =
      Map(call, kernels::kBinaryEntropy, WorkingType(call, LossType(call)),
          {call.arg(kSelf), call.arg(kTarget)},
          {.complaint = "a probability is not between 0 and 1"});
  ReturnLoss(call, Scaled(call, losses, call.arg(kWeight)), kReduction);
}

void BinaryCrossEntropyOfLogits(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kWeight, kPosWeight, kReduction);
  Tensor* const losses =
      Compared(call, kernels::kLogitEntropy,
               call.given(kPosWeight) ? call.arg(kPosWeight) : Value(1));
  ReturnLoss(call, Scaled(call, losses, call.arg(kWeight)), kReduction);
}

void KullbackLeiblerLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kReduction, kLogTarget);
  ReturnLoss(call, Compared(call, kernels::kDivergence, call.arg(kLogTarget)),
             kReduction);
}

void NegativeLogLikelihood(OperatorCall& call) {
  ReturnClassLoss(call, WorkingInput(call), 0);
}

void NegativeLogLikelihoodAndWeight(OperatorCall& call) {
  Tensor* const total = ReturnClassLoss(call, WorkingInput(call), 0);
  if (call.integer(kReduction) == kUnreduced && call.tensor(kSelf)->rank() > 1)
    Fill(call, total, 0);
  call.Return(Convert(call, total, call.tensor(kSelf)->dtype));
}

void CrossEntropy(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kWeight, kReduction, kIgnoreIndex,
                    kLabelSmoothing);
  Tensor* const logs = LogSoftmaxOfClasses(call, WorkingInput(call));
  const double smoothing = call.real(kLabelSmoothing);
  call.Check(smoothing <= 1, "label_smoothing cannot exceed 1");
  Tensor* const target = call.tensor(kTarget);
  if (!(target->sizes == logs->sizes && IsFloating(target->dtype))) {
    ReturnClassLoss(call, logs, smoothing);
    return;
  }
  // The target holds probabilities.
  const int dim = ClassDim(logs);
  const double floor = smoothing / static_cast<double>(logs->sizes[dim]);
  Tensor* terms = Scaled(
      call, logs,
      Map(call, kernels::kAdd, logs->dtype, {-floor, target, smoothing - 1}));
  if (Tensor* const weights = ClassWeights(call, logs)) {
    terms = Scaled(call, terms,
                   WithTrailingOnes(call, weights, logs->rank() - dim - 1));
  }
  Tensor* const losses = SumAlong(call, terms, 1U << dim);
  ReturnLoss(call, losses, kReduction, call.tensor(kSelf)->dtype,
             losses->numel());
}

void CtcLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLogProbs, kTargets, kInputLengths, kTargetLengths, kBlank,
                    kReduction, kZeroInfinity);
  Tensor* const logs = Contiguous(call, WorkingInput(call));
  Tensor* const labels = call.tensor(kTargets);
  const bool batched = logs->rank() == 3;
  const kernels::CtcParams params = {
      .steps = logs->sizes[0],
      .batch = batched ? logs->sizes[1] : 1,
      .classes = logs->sizes[logs->rank() - 1],
      .max_labels = labels->sizes[labels->rank() - 1],
      .padded = labels->rank() == 2,
      .blank = call.integer(kBlank),
      .zeroes_infinity = call.flag(kZeroInfinity),
      .per_label = call.integer(kReduction) == kMeanLoss};
  call.Check((batched || logs->rank() == 2) && IsInteger(labels->dtype) &&
                 (labels->rank() == 1 ||
                  labels->sizes == Dims{params.batch, params.max_labels}),
             "{} labels of shape {} do not suit an input of shape {}",
             labels->dtype, labels->sizes, logs->sizes);
  call.Check(params.blank >= 0 && params.blank < params.classes,
             "blank is not one of the {} classes", params.classes);
  Tensor* const losses =
      call.NewTensor(logs->dtype, batched ? Dims{params.batch} : Dims());
  call.Launch(kernels::kCtcLoss, logs->dtype, params,
              {losses, call.Scratch(logs->dtype, 2 * params.max_labels + 1)},
              {logs, Dense(call, labels, DType::kInt64),
               Lengths(call, kInputLengths, params.batch),
               Lengths(call, kTargetLengths, params.batch)},
              "a length or a label is out of range");
  ReturnLoss(call, losses, kReduction, call.tensor(kLogProbs)->dtype,
             params.batch);
}

void SoftMarginLoss(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTarget, kReduction);
  const DType dtype = WorkingType(call, LossType(call));
  Tensor* const margins =
      Map(call, kernels::kMul, dtype, {call.arg(kSelf), call.arg(kTarget)});
  ReturnLoss(call, Map(call, kernels::kLogitEntropy, dtype, {margins, 1, 1}),
             kReduction);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(SquaredLoss),
     DTypeRule::kPromote,
     {&kernels::kAdd, &kernels::kMul, &kernels::kSum, &kernels::kDiv},
     "aten::mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(SmoothLoss),
     DTypeRule::kPromote,
     {&kernels::kSmoothError, &kernels::kSum, &kernels::kDiv},
     "aten::l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor;"
     "aten::smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float "
     "beta=1.0) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(HuberLoss),
     DTypeRule::kPromote,
     {&kernels::kSmoothError, &kernels::kMul, &kernels::kSum, &kernels::kDiv},
     "aten::huber_loss(Tensor self, Tensor target, int reduction=1, float "
     "delta=1.0) -> Tensor",
     kContinuous},
    // Its logarithm stops at -100, which is as good as a step at 0 and at 1.
    {WHITTLE_FUNCTION(BinaryCrossEntropy),
     DTypeRule::kPromote,
     {&kernels::kBinaryEntropy, &kernels::kMul, &kernels::kSum, &kernels::kDiv},
     "aten::binary_cross_entropy(Tensor self, Tensor target, Tensor? "
     "weight=None, int reduction=1) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(BinaryCrossEntropyOfLogits),
     DTypeRule::kPromote,
     {&kernels::kLogitEntropy, &kernels::kMul, &kernels::kSum, &kernels::kDiv},
     "aten::binary_cross_entropy_with_logits(Tensor self, Tensor target, "
     "Tensor? weight=None, Tensor? pos_weight=None, int reduction=1) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(KullbackLeiblerLoss),
     DTypeRule::kPromote,
     {&kernels::kDivergence, &kernels::kSum, &kernels::kDiv},
     "aten::kl_div(Tensor self, Tensor target, int reduction=1, *, bool "
     "log_target=False) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(NegativeLogLikelihood),
     DTypeRule::kFirst,
     {&kernels::kClassLoss, &kernels::kSum, &kernels::kDiv},
     "aten::nll_loss(Tensor self, Tensor target, Tensor? weight=None, int "
     "reduction=1, int ignore_index=-100) -> Tensor;"
     "aten::nll_loss2d(Tensor self, Tensor target, Tensor? weight=None, int "
     "reduction=1, int ignore_index=-100) -> Tensor;"
     "aten::nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int "
     "reduction=1, int ignore_index=-100) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(NegativeLogLikelihoodAndWeight),
     DTypeRule::kFirst,
     {&kernels::kClassLoss, &kernels::kSum, &kernels::kDiv},
     "aten::nll_loss_forward(Tensor self, Tensor target, Tensor? weight, int "
     "reduction, int ignore_index) -> (Tensor output, Tensor total_weight);"
     "aten::nll_loss2d_forward(Tensor self, Tensor target, Tensor? weight, int "
     "reduction, int ignore_index) -> (Tensor output, Tensor total_weight)",
     kContinuous},
    {WHITTLE_FUNCTION(CrossEntropy),
     DTypeRule::kFirst,
     {&kernels::kSoftmax, &kernels::kClassLoss, &kernels::kAdd, &kernels::kMul,
      &kernels::kSum, &kernels::kDiv},
     "aten::cross_entropy_loss(Tensor self, Tensor target, Tensor? "
     "weight=None, int reduction=1, int ignore_index=-100, float "
     "label_smoothing=0.0) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(CtcLoss),
     DTypeRule::kFirst,
     {&kernels::kCtcLoss, &kernels::kSum, &kernels::kDiv},
     "aten::ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor "
     "input_lengths, Tensor target_lengths, int blank=0, int reduction=1, bool "
     "zero_infinity=False) -> Tensor;"
     "aten::ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] "
     "input_lengths, int[] target_lengths, int blank=0, int reduction=1, bool "
     "zero_infinity=False) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(SoftMarginLoss),
     DTypeRule::kPromote,
     {&kernels::kLogitEntropy, &kernels::kMul, &kernels::kSum, &kernels::kDiv},
     "aten::soft_margin_loss(Tensor self, Tensor target, int reduction=1) -> "
     "Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(losses, kOperators);

}  // namespace whittle::ops
