// weights = "auto": chooses a form for each weight by measuring the model.

#ifndef WHITTLE_COMPILER_QUANTIZE_CHOOSE_H_
#define WHITTLE_COMPILER_QUANTIZE_CHOOSE_H_

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "compiler/weights/format.h"

namespace whittle::compiler {

struct Search {
  // The error of the module as it is, on each of the first `count` samples.
  std::function<absl::StatusOr<std::vector<double>>(int64_t count)> measure;
  int64_t samples;
  double tolerance;
  // With this, the aim is the least error that fits in the file, and not the
  // smallest file within the tolerance.
  std::optional<int64_t> max_size;
  int64_t float_size = 0;  // Of the file, with all its weights in float32.
};

// Notes its choices in the plan, and says what they are in `report`.
absl::Status ChooseWeights(graph::Module& module, const Search& search,
                           WeightPlan& plan, std::ostream& report);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_QUANTIZE_CHOOSE_H_
