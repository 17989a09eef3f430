// PyTorch has changed the meaning of a few operators. A file records an
// operator version, and one from before a change must keep the old meaning.

#ifndef WHITTLE_RUNTIME_LOADER_UPGRADERS_H_
#define WHITTLE_RUNTIME_LOADER_UPGRADERS_H_

#include <cstdint>

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

struct ChangedOperator {
  char name[18];
  uint8_t since;  // The first operator version with today's meaning.
  // The operator with the old meaning.
  char old_name[24];
  // Or, if arguments were only added, how many there were.
  uint8_t old_argument_count;
};

inline constexpr ChangedOperator kChangedOperators[] = {
    {"aten::div.Tensor", 4, "whittle::div_v3.Tensor"},
    {"aten::div.Scalar", 4, "whittle::div_v3.Scalar"},
    {"aten::div.out", 4, "whittle::div_v3.out"},
    {"aten::div_.Tensor", 4, "whittle::div_v3_.Tensor"},
    {"aten::div_.Scalar", 4, "whittle::div_v3_.Scalar"},
    {"aten::full", 5, "whittle::full_v4"},
    {"aten::linspace", 8, "whittle::linspace_v7"},
    {"aten::logspace", 9, "whittle::logspace_v8"},
    {"aten::gelu", 10, "", 1},
    {"aten::gelu.out", 10, "", 2},
};

// The build feature "upgraders". Run it before operators are resolved.
bool UpgradeOperators(core::Program& program, core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_UPGRADERS_H_
