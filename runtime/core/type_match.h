#ifndef WHITTLE_RUNTIME_CORE_TYPE_MATCH_H_
#define WHITTLE_RUNTIME_CORE_TYPE_MATCH_H_

#include "runtime/core/value.h"

namespace whittle::core {

// Whether the value has a TorchScript type, such as "List[Optional[Tensor]]".
bool HasType(const Value& value, const char* type);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_TYPE_MATCH_H_
