// Prints the table of the full runtime.

#include <cstdio>

#include "catalog/table_source.h"
#include "util/rule_tools.h"

int whittle::rule_tools::PrintFullTable(int /*argc*/, char** /*argv*/) {
  const std::string source =
      whittle::catalog::TableSource(whittle::catalog::FullTable(), "Full",
                                    whittle::catalog::AllCpuFeatures());
  return std::fputs(source.c_str(), stdout) < 0 ? 1 : 0;
}
