#include "compiler/verify.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "runtime/core/dtype_set.h"
#include "runtime/kernels/tensor/random.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;
using Values = std::vector<Value>;

enum class Draw { kAsGiven, kWithinRange, kEitherSign, kNudged };
// A nudge is about what rounding adds up to in a deep network.
constexpr double kNudge = 1e-5;
constexpr const char* kDrawNames[] = {"", ", redrawn within its range",
                                      ", redrawn with either sign"};

// Integers are kept, as they are usually indices. So are the infinities of
// masks.
Value Redrawn(const Value& value, Draw draw, std::mt19937& random) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor != nullptr && core::IsFloating(tensor->dtype) &&
      tensor->numel() > 0 && !IsHugeView(*tensor)) {
    std::vector<double> elements = graph::ElementsOf(*tensor);
    const double largest = LargestFinite(elements);
    double high = largest > 0 ? largest : 1;
    double low = -high;
    if (draw == Draw::kWithinRange) {
      const auto [min, max] = std::ranges::minmax(elements);
      const bool spreads = std::isfinite(max - min) && min < max;
      low = spreads ? min : 0;
      high = spreads ? max : high;
    }
    for (double& element : elements) {
      if (!std::isfinite(element)) continue;
      const double share = static_cast<double>(random()) * 0x1p-32;
      element = draw == Draw::kNudged ? element * (1 + kNudge * (2 * share - 1))
                                      : low + (high - low) * share;
    }
    return graph::TensorOf(tensor->dtype, tensor->sizes, elements);
  }
  if (value.sequence() == nullptr || value.is(Kind::kObject)) return value;
  Values items;
  for (const Value& item : value.sequence()->items)
    items.push_back(Redrawn(item, draw, random));
  return graph::SequenceOf(value.kind(), items);
}

struct Outcome {
  absl::StatusOr<Value> result;
  Value inputs;  // As the run left them.
};

Outcome Run(model::Model& model, const std::string& method,
            const Values& inputs) {
  // Both models draw the same random numbers.
  kernels::SeekRandomSequence(0);
  const Values copies = model::DeepCopy(inputs);
  return {model.Call(method, copies), graph::SequenceOf(Kind::kTuple, copies)};
}

// On inputs unlike those that it was made for, a deep network can turn rounding
// into any difference. Then a nudge changes its own result about as much.
bool RoundingExplains(double error, const model::Model& original,
                      const std::string& method, const Values& inputs,
                      std::mt19937& random) {
  Values nudged = inputs;
  for (Value& input : nudged) input = Redrawn(input, Draw::kNudged, random);
  model::Model first = original.Reload();
  model::Model second = original.Reload();
  const Outcome a = Run(first, method, inputs);
  const Outcome b = Run(second, method, nudged);
  return std::isfinite(error) && a.result.ok() && b.result.ok() &&
         DifferenceOf(*a.result, *b.result).error >= error / 4;
}

}  // namespace

absl::StatusOr<Verification> Verify(const model::Model& original,
                                    const model::Model& optimized,
                                    const std::vector<model::Example>& examples,
                                    double tolerance) {
  model::Model before = original.Reload();
  model::Model after = optimized.Reload();
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): repeatable.
  Verification worst;
  for (const Draw draw :
       {Draw::kAsGiven, Draw::kWithinRange, Draw::kEitherSign}) {
    for (size_t i = 0; i < examples.size(); ++i) {
      const std::string& method = examples[i].method;
      Values inputs = examples[i].inputs;
      for (Value& input : inputs)
        input = draw == Draw::kAsGiven ? input : Redrawn(input, draw, random);
      const Outcome want = Run(before, method, inputs);
      if (draw == Draw::kAsGiven && !want.result.ok())
        return want.result.status();
      const Outcome got = Run(after, method, inputs);
      // The two take different steps, so a limit may end just one of them.
      const absl::Status& failure =
          (got.result.ok() ? want : got).result.status();
      if (got.result.ok() != want.result.ok() &&
          absl::IsResourceExhausted(failure))
        return failure;
      const std::string run = absl::StrCat(
          method, " on example ", i, kDrawNames[static_cast<int>(draw)], ": ");
      ++worst.runs;
      if (got.result.ok() && want.result.ok()) {
        const double error = DifferenceOf(*got.result, *want.result).error;
        if (draw != Draw::kAsGiven && error > tolerance &&
            RoundingExplains(error, original, method, inputs, random)) {
          --worst.runs;
          ++worst.unstable_runs;
          continue;
        }
        worst.Compare(*got.result, *want.result, run + "result");
        worst.Compare(got.inputs, want.inputs, run + "input");
      } else if (got.result.ok() != want.result.ok()) {
        worst.Note(HUGE_VAL,
                   absl::StrCat(run, "only one fails: ", failure.message()));
      }
    }
  }
  return worst;
}

Values WithFloatsRedrawn(Values inputs) {
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): repeatable.
  for (Value& input : inputs) input = Redrawn(input, Draw::kEitherSign, random);
  return inputs;
}

}  // namespace whittle::compiler
