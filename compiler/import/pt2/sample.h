// The inputs that a program was exported with.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_SAMPLE_H_
#define WHITTLE_COMPILER_IMPORT_PT2_SAMPLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/import/pt2/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

struct Sample {
  std::vector<core::Value> inputs;  // With only tuples, lists and dicts.
  // Set if only Python can rebuild the saved inputs. These then have their
  // shapes and dtypes, and other elements.
  std::string why_made_up;
};

// `storage` holds what torch.save wrote for (args, kwargs).
absl::StatusOr<Sample> ReadSample(const core::Value& storage,
                                  const Program& program);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_SAMPLE_H_
