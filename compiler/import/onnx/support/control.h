// Branches and loops over operands.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_CONTROL_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_CONTROL_H_

#include <functional>

#include "compiler/import/onnx/support/node_call.h"

namespace whittle::compiler::onnx {

using Branch = std::function<Operands()>;

// A known condition emits just one branch. Otherwise, a branch whose operands
// do not fit its operators becomes an error at run time.
Operands Choose(Emitter& emitter, const Int& condition, const Branch& if_true,
                const Branch& if_false);

struct Trip {
  Operands carried;
  Operands collected;
  Int goes_on = 1;
};
using Body = std::function<Trip(const Int& trip, const Operands& carried)>;

// Gives the last carried values, and then each of the collected ones, stacked
// along a new first axis. The body is emitted again if the shapes that it
// carries turn out to change.
Operands Repeat(Emitter& emitter, const Int& limit, const Int& starts,
                const Operands& carried, const Body& body);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_CONTROL_H_
