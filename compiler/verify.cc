#include "compiler/verify.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "compiler/ties.h"
#include "model/examples.h"
#include "model/values.h"
#include "runtime/base/dtype_set.h"
#include "runtime/kernels/tensor/random.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;
using Values = std::vector<Value>;

enum class Draw { kAsGiven, kWithinRange, kEitherSign, kNudged };
// A nudge is about what rounding adds up to in a deep network.
constexpr double kNudge = 1e-5;
// A cause explains an error if it moves the original by this share of that.
constexpr double kExplainedShare = 0.25;
constexpr const char* kDrawNames[] = {"", ", redrawn within its range",
                                      ", redrawn with either sign"};

// Integers are kept, as they are usually indices. So are the infinities of
// masks.
Value Redrawn(const Value& value, Draw draw, std::mt19937& random) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor != nullptr && IsFloating(tensor->dtype) && tensor->numel() > 0 &&
      !IsHugeView(*tensor)) {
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

model::Example Redrawn(model::Example call, Draw draw, std::mt19937& random) {
  if (draw == Draw::kAsGiven) return call;
  for (Value& input : call.inputs) input = Redrawn(input, draw, random);
  return call;
}

}  // namespace

Verifier::Outcome Verifier::Call(model::Model& model,
                                 const model::Example& call) {
  // Both models draw the same random numbers.
  kernels::SeekRandomSequence(0);
  const Values inputs = model::DeepCopy(call.inputs);
  Outcome outcome = {model.Call(call.method, inputs)};
  // A later run may write to them, if the model keeps them as its state.
  if (outcome.result.ok()) outcome.result = model::Snapshot(*outcome.result);
  outcome.inputs = model::Snapshot(graph::SequenceOf(Kind::kTuple, inputs));
  return outcome;
}

absl::StatusOr<Verifier> Verifier::Start(const model::Model& original,
                                         std::vector<model::Example> examples,
                                         bool redraws) {
  std::erase_if(examples, [&](const model::Example& example) {
    model::Model trial = original.Reload();
    return example.made_up && !Call(trial, example).result.ok();
  });
  Verifier verifier(original);
  model::Model model = original.Reload();
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): repeatable.
  for (const Draw draw :
       {Draw::kAsGiven, Draw::kWithinRange, Draw::kEitherSign}) {
    if (draw != Draw::kAsGiven && !redraws) break;
    for (size_t i = 0; i < examples.size(); ++i) {
      model::Example call = Redrawn(examples[i], draw, random);
      Outcome want = Call(model, call);
      if (draw == Draw::kAsGiven && !want.result.ok())
        return want.result.status();
      verifier.runs_.push_back(
          {absl::StrCat(call.method, " on example ", i,
                        kDrawNames[static_cast<int>(draw)], ": "),
           std::move(call), std::move(want)});
    }
  }
  verifier.examples_ = std::move(examples);
  return verifier;
}

absl::StatusOr<std::vector<Difference>> Verifier::Replay(
    const model::Model& optimized, size_t count) const {
  model::Model model = optimized.Reload();
  std::vector<Difference> differences;
  for (const auto& [label, call, want] : std::span(runs_).first(count)) {
    const Outcome got = Call(model, call);
    Difference& difference = differences.emplace_back();
    if (got.result.ok() && want.result.ok()) {
      difference.Compare(*got.result, *want.result, label + "result");
      difference.Compare(got.inputs, want.inputs, label + "input");
    } else if (got.result.ok() != want.result.ok()) {
      const absl::Status& failure =
          (got.result.ok() ? want : got).result.status();
      // The two take different steps, so a limit may end just one of them.
      if (absl::IsResourceExhausted(failure)) return failure;
      difference.Note(
          HUGE_VAL, absl::StrCat(label, "only one fails: ", failure.message()));
    }
  }
  return differences;
}

// On inputs unlike those that it was made for, a deep network can turn rounding
// into any difference. Then a nudge changes its own result about as much.
bool Verifier::RoundingExplains(double error,
                                const model::Example& call) const {
  if (!std::isfinite(error)) return false;
  const auto answer = [&](Draw draw) {
    std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): repeatable.
    model::Model model = original_->Reload();
    return Call(model, Redrawn(call, draw, random));
  };
  const Outcome a = answer(Draw::kAsGiven);
  const Outcome b = answer(Draw::kNudged);
  return a.result.ok() && b.result.ok() &&
         DifferenceOf(*a.result, *b.result).error >= error * kExplainedShare;
}

bool Verifier::TiesExplain(double error, size_t run) const {
  if (!std::isfinite(error) || !HasTies(*original_)) return false;
  for (int breaker = 0; breaker < kTieBreakers; ++breaker) {
    if (breaker == std::ssize(ties_)) {
      ties_.push_back(Replay(WithOtherTies(*original_, breaker), runs_.size())
                          .value_or(std::vector<Difference>(runs_.size())));
    }
    const double moved = ties_[breaker][run].error;
    if (std::isfinite(moved) && moved >= error * kExplainedShare) return true;
  }
  return false;
}

absl::StatusOr<Verification> Verifier::Verify(const model::Model& optimized,
                                              double tolerance) const {
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<Difference> differences,
                           Replay(optimized, runs_.size()));
  Verification worst;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const auto& [error, where] = differences[i];
    if (error > tolerance && TiesExplain(error, i)) {
      ++worst.tied_runs;
      worst.tied_error = std::max(worst.tied_error, error);
    } else if (i >= examples_.size() && error > tolerance &&
               RoundingExplains(error, runs_[i].call)) {
      ++worst.unstable_runs;
    } else {
      ++worst.runs;
      worst.Note(error, where);
    }
  }
  return worst;
}

absl::StatusOr<Difference> Verifier::Compare(const model::Model& optimized,
                                             double tolerance) const {
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<Difference> differences,
                           Replay(optimized, examples_.size()));
  Difference worst;
  for (size_t i = 0; i < differences.size(); ++i) {
    const auto& [error, where] = differences[i];
    if (error <= tolerance || !TiesExplain(error, i)) worst.Note(error, where);
  }
  return worst;
}

absl::StatusOr<std::vector<double>> Verifier::Errors(
    const model::Model& optimized, size_t count) const {
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<Difference> differences,
                           Replay(optimized, count));
  std::vector<double> errors(count);
  std::ranges::transform(differences, errors.begin(), &Difference::error);
  return errors;
}

Values WithFloatsRedrawn(Values inputs) {
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): repeatable.
  for (Value& input : inputs) input = Redrawn(input, Draw::kEitherSign, random);
  return inputs;
}

}  // namespace whittle::compiler
