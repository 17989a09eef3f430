// What an operator's declaration says of one call: which promises hold, what
// the call writes to, and what its results may share with its arguments. The
// optimizer relies on these answers, and the operator test checks them.

#ifndef WHITTLE_CATALOG_PROMISES_H_
#define WHITTLE_CATALOG_PROMISES_H_

#include <functional>

#include "catalog/catalog.h"

namespace whittle::catalog {

// Gives the value of the argument with that index, or null if it is not known.
using KnownArguments = std::function<const core::Value*(int)>;

// Those of the declaration, less any that these arguments may withdraw.
ops::Promises PromisesOf(const Operator& op, const KnownArguments& known);

// Whether the call may change that argument, or anything that it holds.
bool MayWrite(const Operator& op, int argument, const KnownArguments& known);

// Whether anything that the arguments are or hold may end up in any result or
// written container, apart from the arguments that hold no tensors. This is how
// operators on lists and dicts are described.
bool MovesItems(const Schema& schema);

// Whether the result may be the argument itself, or a view of it.
bool MayReturn(const Argument& argument, const Argument& result);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_PROMISES_H_
