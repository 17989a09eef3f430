// Holds a call to the type rules of its operator's declaration.

#ifndef WHITTLE_TESTS_OPERATORS_TYPE_CHECK_H_
#define WHITTLE_TESTS_OPERATORS_TYPE_CHECK_H_

#include <span>
#include <string>

#include "catalog/catalog.h"
#include "runtime/core/value.h"

namespace whittle {

// Runs the compiler's inference on a graph of this one call, which succeeded.
// Returns what it concluded that was not so, or "". The arguments are as they
// were before the call.
std::string FalseTypes(const catalog::Operator& op,
                       std::span<const core::Value> arguments,
                       std::span<const core::Value> results);

}  // namespace whittle

#endif  // WHITTLE_TESTS_OPERATORS_TYPE_CHECK_H_
