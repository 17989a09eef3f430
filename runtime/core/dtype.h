// Another public path to whittle::DType, for apps that include it.

#ifndef WHITTLE_RUNTIME_CORE_DTYPE_H_
#define WHITTLE_RUNTIME_CORE_DTYPE_H_

#include "runtime/base/dtype.h"  // IWYU pragma: export

#endif  // WHITTLE_RUNTIME_CORE_DTYPE_H_
