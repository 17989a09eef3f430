#ifndef WHITTLE_COMPILER_IMPORT_PT2_NODES_H_
#define WHITTLE_COMPILER_IMPORT_PT2_NODES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "compiler/import/pt2/layouts.h"
#include "compiler/import/pt2/numbers.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

// "torch.ops.aten.relu.default" gives "aten::relu". Other targets stay.
std::string OperatorName(std::string_view target);

// Whether that is the name of an operator which cannot be imported.
bool IsLacking(const std::string& name);

// Adds the nodes of the program's graph at the end of `method`, and returns its
// outputs. It adds the tensors of its loops to `layouts`. If Whittle lacks
// operators, the error names them all.
absl::StatusOr<std::vector<Typed>> AddNodes(const Program& program,
                                            const std::vector<Typed>& inputs,
                                            graph::Method& method,
                                            std::vector<TracedLayout>& layouts);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_NODES_H_
