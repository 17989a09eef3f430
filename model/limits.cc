#include "model/limits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "runtime/core/tensor.h"

namespace whittle::model {
namespace {

// Of a tensor or a string, or of those in a list.
int64_t BytesHeld(const core::Value& argument) {
  int64_t bytes = argument.size() * int64_t{sizeof(core::Value)};
  for (int64_t i = -1; i < argument.size(); ++i) {
    const core::Value& part = i < 0 ? argument : argument[i];
    if (part.tensor() != nullptr) bytes += part.tensor()->storage->size;
    if (part.string() != nullptr) bytes += part.string()->size;
  }
  return bytes;
}

absl::StatusCode ToStatusCode(ErrorCode code) {
  switch (code) {
    case ErrorCode::kOk:
      return absl::StatusCode::kOk;
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kOperatorFailed:
      return absl::StatusCode::kInvalidArgument;
    case ErrorCode::kInvalidFile:
      return absl::StatusCode::kDataLoss;
    case ErrorCode::kUnsupported:
      return absl::StatusCode::kUnimplemented;
    case ErrorCode::kNotInRuntime:
      return absl::StatusCode::kFailedPrecondition;
    case ErrorCode::kOutOfMemory:
    case ErrorCode::kLimitReached:
      return absl::StatusCode::kResourceExhausted;
    case ErrorCode::kModelRaised:
      return absl::StatusCode::kAborted;
    case ErrorCode::kIo:
      return absl::StatusCode::kUnavailable;
  }
  return absl::StatusCode::kUnknown;
}

std::string LimitAndRemedy(std::string_view limit) {
  const Limits& limits = ToolLimits();
  if (limit == "nesting") {
    return absl::StrCat(limits.nesting,
                        " levels; make its calls and its result shallower");
  }
  return absl::StrCat(limit == "steps"
                          ? absl::StrCat(limits.steps, " instructions")
                          : absl::StrCat(limits.memory, " bytes"),
                      "; if it is sound, raise --max_", limit);
}

}  // namespace

Limits& ToolLimits() {
  static Limits limits;
  return limits;
}

Limits FoldingLimits(std::span<const core::Value> arguments) {
  // Room for casts to a wider dtype, and for scratch.
  constexpr int64_t kGrowth = 32;
  int64_t memory = int64_t{64} << 20;
  for (const core::Value& argument : arguments)
    memory += kGrowth * BytesHeld(argument);
  // Reading all of a huge expanded tensor would take hours.
  for (const core::Value& argument : arguments) {
    if (argument.tensor() != nullptr && argument.tensor()->numel() > memory)
      memory = 0;
  }
  Limits limits = ToolLimits();
  limits.memory = std::min(limits.memory, memory);
  return limits;
}

util::Activity LimitedActivity(std::string what) {
  return util::Activity(
      std::move(what),
      absl::StrCat("a run ends at --max_steps=", ToolLimits().steps,
                   " or --max_memory=", ToolLimits().memory));
}

std::optional<int64_t> ParseByteCount(std::string_view text) {
  double number = 0;
  std::string prefix;
  std::string unit;
  if (!RE2::FullMatch(absl::AsciiStrToLower(text),
                      R"((\d+(?:\.\d+)?(?:e\d+)?) *([kmgt]?)(ib?|b?))", &number,
                      &prefix, &unit))
    return std::nullopt;
  const size_t power =
      prefix.empty() ? 0 : 1 + std::string_view("kmgt").find(prefix);
  const double bytes = number * std::pow(unit == "b" ? 1000 : 1024, power);
  if (bytes < 1) return std::nullopt;
  return bytes < 0x1p63 ? static_cast<int64_t>(bytes) : INT64_MAX;
}

absl::Status ToStatus(const core::Status& status) {
  std::string message = status.message();
  std::string cause;
  std::string limit;
  if (status.code() == ErrorCode::kLimitReached &&
      RE2::PartialMatch(message, R"((?s)(.*over the limit on (\w+)))", &cause,
                        &limit))
    message = absl::StrCat(cause, ", ", LimitAndRemedy(limit));
  // The tools have every kernel, so no selection would help.
  if (RE2::Replace(&message, R"(the kernel for (\w+) is not in this runtime.*)",
                   R"(Whittle does not implement it for \1)"))
    return absl::UnimplementedError(message);
  return {ToStatusCode(status.code()), message};
}

}  // namespace whittle::model
