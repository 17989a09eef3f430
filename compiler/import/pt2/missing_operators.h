#ifndef WHITTLE_COMPILER_IMPORT_PT2_MISSING_OPERATORS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_MISSING_OPERATORS_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace whittle::compiler::pt2 {

// The error for a program that calls operators which Whittle lacks, with the
// remedies that may fit. `is_decomposed` is whether run_decompositions() made
// the program.
absl::Status LacksOperators(std::string_view method,
                            const std::set<std::string>& names,
                            bool is_decomposed);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_MISSING_OPERATORS_H_
