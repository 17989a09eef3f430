// What an optimised file remembers of its example inputs: their structure,
// shapes and dtypes, and none of their data. docs/optimizer.md has the format.

#ifndef WHITTLE_MODEL_INPUT_RECORD_H_
#define WHITTLE_MODEL_INPUT_RECORD_H_

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "model/example.h"
#include "runtime/base/dtype.h"
#include "runtime/core/dims.h"
#include "runtime/core/program.h"

namespace whittle::model {

// The record for a program's file, or "" if there is nothing to record. A
// number or string is kept only if the program holds it anyway.
std::string RecordInputs(const std::vector<Example>& examples,
                         const core::Program& program);

// Examples that fit the record. There are none if a newer Whittle wrote it.
absl::StatusOr<std::vector<Example>> MakeUpExamples(std::string_view record);

// Floats are noise from -1 to 1 and other elements are 0. With `positive`,
// floats are above 0 and the others are 1.
absl::StatusOr<core::Value> MakeUpTensor(DType dtype, const core::Dims& shape,
                                         bool positive, std::mt19937& random);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_INPUT_RECORD_H_
