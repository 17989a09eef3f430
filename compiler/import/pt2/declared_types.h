// Hands the dtypes and shapes that torch.export recorded to the graph.
//
// They hold for every input that passes the export's checks, but for one gap.
// Tracing assumes that a dynamic size is at least 2, and PyTorch then accepts 0
// and 1. So what may depend on that assumption is left to inference.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_DECLARED_TYPES_H_
#define WHITTLE_COMPILER_IMPORT_PT2_DECLARED_TYPES_H_

#include "compiler/graph/graph.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

class TypeDeclarer {
 public:
  explicit TypeDeclarer(const Program& program)
      : sizes_hold_(program.ranges.empty()) {}

  // Call it for each operator, in order. `first_result` may be null.
  void Declare(const TensorMeta* first_result, const graph::Node& imported);
  void Declare(const TensorMeta& meta, graph::Var& tensor);

 private:
  bool sizes_hold_;
  bool ranks_hold_ = true;
};

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_DECLARED_TYPES_H_
