#include "compiler/verify.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/print.h"
#include "runtime/core/dtype_set.h"
#include "runtime/kernels/random.h"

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

double LargestFinite(const std::vector<double>& numbers) {
  double largest = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

// Integers are kept, as they are usually indices. So are the infinities of
// masks.
Value Redrawn(const Value& value, Draw draw, std::mt19937& random) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor != nullptr && core::IsFloating(tensor->dtype) &&
      tensor->numel() > 0) {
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

double FloatError(const std::vector<double>& got,
                  const std::vector<double>& want) {
  double largest = 0;
  for (size_t i = 0; i < want.size(); ++i) {
    if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i])))
      continue;
    const double difference = std::abs(got[i] - want[i]);
    if (!std::isfinite(difference)) return HUGE_VAL;
    largest = std::max(largest, difference);
  }
  return largest == 0
             ? 0
             : largest / std::max(LargestFinite(want), LargestFinite(got));
}

double TensorError(const core::Tensor& got, const core::Tensor& want) {
  if (got.dtype != want.dtype || !(got.sizes == want.sizes)) return HUGE_VAL;
  if (core::IsFloating(want.dtype))
    return FloatError(graph::ElementsOf(got), graph::ElementsOf(want));
  const int width = ElementSize(want.dtype);
  const int64_t count = want.numel();
  int64_t different = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::memcmp(got.data() + width * core::OffsetOfElement(&got, i),
                    want.data() + width * core::OffsetOfElement(&want, i),
                    width) != 0)
      ++different;
  }
  return different == 0
             ? 0
             : static_cast<double>(different) / static_cast<double>(count);
}

void Note(double error, std::string where, Verification& worst) {
  if (error <= worst.error) return;
  worst.error = error;
  worst.where = std::move(where);
}

void Compare(const Value& got, const Value& want, const std::string& where,
             Verification& worst) {
  double error = 0;
  if (got.kind() != want.kind() || got.size() != want.size()) {
    error = HUGE_VAL;
  } else if (want.is(Kind::kTensor)) {
    error = TensorError(*got.tensor(), *want.tensor());
  } else if (want.is(Kind::kDouble)) {
    error = FloatError({got.real()}, {want.real()});
  } else if (want.is(Kind::kString)) {
    error = std::strcmp(got.text(), want.text()) == 0 ? 0 : HUGE_VAL;
  } else if (want.is_number()) {
    error = got.integer() == want.integer() ? 0 : HUGE_VAL;
  } else if (!want.is(Kind::kObject)) {
    for (int64_t i = 0; i < want.size(); ++i)
      Compare(got[i], want[i], absl::StrCat(where, "[", i, "]"), worst);
  }
  Note(error,
       std::isfinite(error)
           ? where
           : absl::StrCat(where, " is ", graph::ToString(got), " in place of ",
                          graph::ToString(want)),
       worst);
}

struct Outcome {
  absl::StatusOr<Value> result;
  Value inputs;  // As the run left them.
};

Outcome Run(host::Model& model, const std::string& method,
            const Values& inputs) {
  // Both models draw the same random numbers.
  kernels::SeekRandomSequence(0);
  const Values copies = host::DeepCopy(inputs);
  return {model.Call(method, copies), graph::SequenceOf(Kind::kTuple, copies)};
}

// On inputs unlike those that it was made for, a deep network can turn rounding
// into any difference. Then a nudge changes its own result about as much.
bool RoundingExplains(double error, const host::Model& original,
                      const std::string& method, const Values& inputs,
                      std::mt19937& random) {
  Values nudged = inputs;
  for (Value& input : nudged) input = Redrawn(input, Draw::kNudged, random);
  host::Model first = original.Reload();
  host::Model second = original.Reload();
  const Outcome a = Run(first, method, inputs);
  const Outcome b = Run(second, method, nudged);
  return std::isfinite(error) && a.result.ok() && b.result.ok() &&
         Difference(*a.result, *b.result).error >= error / 4;
}

}  // namespace

absl::StatusOr<Verification> Verify(const host::Model& original,
                                    const host::Model& optimized,
                                    const std::vector<host::Example>& examples,
                                    double tolerance) {
  host::Model before = original.Reload();
  host::Model after = optimized.Reload();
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
      const std::string run = absl::StrCat(
          method, " on example ", i, kDrawNames[static_cast<int>(draw)], ": ");
      ++worst.runs;
      if (got.result.ok() && want.result.ok()) {
        const double error = Difference(*got.result, *want.result).error;
        if (draw != Draw::kAsGiven && error > tolerance &&
            RoundingExplains(error, original, method, inputs, random)) {
          --worst.runs;
          ++worst.unstable_runs;
          continue;
        }
        Compare(*got.result, *want.result, run + "result", worst);
        Compare(got.inputs, want.inputs, run + "input", worst);
      } else if (got.result.ok() != want.result.ok()) {
        const absl::Status& failure =
            (got.result.ok() ? want : got).result.status();
        Note(HUGE_VAL, absl::StrCat(run, "only one fails: ", failure.message()),
             worst);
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

Verification Difference(const Value& got, const Value& want) {
  Verification worst = {.runs = 1};
  Compare(got, want, "result", worst);
  return worst;
}

}  // namespace whittle::compiler
