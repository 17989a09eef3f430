// The table that the optimizer prints.

#ifndef WHITTLE_COMPILER_OPTIMIZE_REPORT_H_
#define WHITTLE_COMPILER_OPTIMIZE_REPORT_H_

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/module.h"
#include "compiler/passes/pipeline.h"

namespace whittle::compiler {

using OperatorCounts = std::map<std::string, int>;

OperatorCounts CountOperators(const graph::Module& module);

// The heading, a row for each operator, and the totals.
void PrintCounts(std::ostream& report, const OperatorCounts& before,
                 const OperatorCounts& after);
void PrintRow(std::ostream& report, std::string_view label, int64_t before,
              int64_t after);

// Those that read alike share a line.
void PrintSkipped(std::ostream& report,
                  const std::vector<SkippedFusion>& skipped);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_OPTIMIZE_REPORT_H_
