#ifndef WHITTLE_RUNTIME_OPS_FAMILIES_H_
#define WHITTLE_RUNTIME_OPS_FAMILIES_H_

#include <span>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// The declarations of every family in this folder's subfolders.
std::span<const Family* const> AllFamilies();

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_FAMILIES_H_
