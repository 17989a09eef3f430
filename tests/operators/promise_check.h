// Holds a call to the promises of its operator's declaration.

#ifndef WHITTLE_TESTS_OPERATORS_PROMISE_CHECK_H_
#define WHITTLE_TESTS_OPERATORS_PROMISE_CHECK_H_

#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "tests/operators/variations.h"

namespace whittle {

// A call that succeeded.
struct FinishedCall {
  Values before;  // A copy of the arguments, defaults included.
  Values arguments;
  Values results;
};

// Returns nothing if the call fails.
std::optional<FinishedCall> Finish(const catalog::Operator& op,
                                   const Values& arguments);

// Looks at what the call wrote and shared, and repeats it with the variations
// of its arguments that should change nothing. Returns "" or what is broken.
std::string BrokenPromises(const catalog::Operator& op,
                           const FinishedCall& call);

}  // namespace whittle

#endif  // WHITTLE_TESTS_OPERATORS_PROMISE_CHECK_H_
