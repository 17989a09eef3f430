// The sets of dtypes, under the names of core.

#ifndef WHITTLE_RUNTIME_CORE_DTYPE_SET_H_
#define WHITTLE_RUNTIME_CORE_DTYPE_SET_H_

#include "runtime/base/dtype_set.h"  // IWYU pragma: export

namespace whittle::core {

using whittle::Contains;
using whittle::DTypeSet;
using whittle::IsDTypeNumber;
using whittle::IsFloating;
using whittle::IsInteger;
using whittle::kAllDTypes;
using whittle::kEveryDType;
using whittle::kFloatingDTypes;
using whittle::kHalfDTypes;
using whittle::kIntegerDTypes;
using whittle::SetOf;

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_DTYPE_SET_H_
