#ifndef WHITTLE_CATALOG_FULL_RUNTIME_H_
#define WHITTLE_CATALOG_FULL_RUNTIME_H_

#include "runtime/core/operator_table.h"

namespace whittle::runtimes {

// Every operator at every dtype. The tools run models on it, and sizes are
// compared with it.
const Runtime& Full();

}  // namespace whittle::runtimes

#endif  // WHITTLE_CATALOG_FULL_RUNTIME_H_
