// The casts of torch.autocast("cpu"), which are not in an export until it is
// decomposed.
//
// PyTorch converts the arguments of products and convolutions to 16 bits, and
// those of operators that need precision to float32. The export records each
// result's dtype, which tells which of the two happened, if any.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_AUTOCAST_H_
#define WHITTLE_COMPILER_IMPORT_PT2_AUTOCAST_H_

#include <optional>

#include "catalog/catalog.h"
#include "compiler/import/pt2/program.h"
#include "runtime/base/dtype_set.h"

namespace whittle::compiler::pt2 {

struct Cast {
  DTypeSet from;
  DType to;
  bool restores_result = false;  // Whether the result is then cast back.
};

// What autocast does to the tensors that `call`, a node of `graph`, passes.
std::optional<Cast> AutocastOf(const Graph& graph, const Node& call,
                               const catalog::Operator& op);

// Whether only autocast explains the call's dtypes. An export that was made
// within `with torch.autocast` has no region to say so.
bool RevealsAutocast(const Graph& graph, const Node& call,
                     const catalog::Operator& op);

// Whether a call within a region is recorded as if there were none, as in the
// strict exports of PyTorch 2.9.
bool HidesAutocast(const Graph& graph, const Node& call,
                   const catalog::Operator& op);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_AUTOCAST_H_
