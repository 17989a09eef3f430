// The forms in which the optimizer can store a weight, and which each gets.

#ifndef WHITTLE_COMPILER_WEIGHTS_FORMAT_H_
#define WHITTLE_COMPILER_WEIGHTS_FORMAT_H_

#include <cstdint>
#include <map>
#include <utility>

#include "runtime/core/value.h"

namespace whittle::compiler {

enum class WeightFormat { kUnchanged, kFloat16, kBFloat16, kInt8, kInt4 };

constexpr const char* NameOf(WeightFormat format) {
  constexpr const char* kNames[] = {"float32", "float16", "bfloat16", "int8",
                                    "int4"};
  return kNames[static_cast<int>(format)];
}

// Below this, the code and records for a weight cost more than it saves.
inline constexpr int64_t kLeastNarrowElements = 256;

// What is to become of the float32 weights, and what has so far.
class WeightPlan {
 public:
  explicit WeightPlan(WeightFormat usual = WeightFormat::kUnchanged)
      : usual_(usual) {}

  WeightFormat usual() const { return usual_; }
  bool IsChosen(const core::Value& weight) const {
    return chosen_.contains(weight.cell());
  }
  WeightFormat FormatOf(const core::Value& weight) const {
    const auto found = chosen_.find(weight.cell());
    return found != chosen_.end() ? found->second.second : usual_;
  }
  void Choose(const core::Value& weight, WeightFormat format) {
    chosen_[weight.cell()] = {weight, format};
  }
  // For a weight that a pass has rearranged.
  void PassOn(const core::Value& original, const core::Value& rearranged) {
    if (IsChosen(original)) Choose(rearranged, FormatOf(original));
  }
  // Lets go of the float32 weights.
  void ForgetChoices() { chosen_.clear(); }

  void NoteNarrowed(int64_t wide_bytes, int64_t narrow_bytes) {
    ++narrowed_;
    bytes_saved_ += wide_bytes - narrow_bytes;
  }
  int narrowed() const { return narrowed_; }
  int64_t bytes_saved() const { return bytes_saved_; }

  // Whether linear layers on integers round their inputs to int8 as they run.
  bool rounds_inputs = false;

 private:
  WeightFormat usual_;
  // Each weight is held, so that its address stays its own.
  std::map<const core::Cell*, std::pair<core::Value, WeightFormat>> chosen_;
  int narrowed_ = 0;
  int64_t bytes_saved_ = 0;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_WEIGHTS_FORMAT_H_
