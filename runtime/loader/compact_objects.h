// The build feature "objects": the values of a compact file that need more than
// their bytes. Those are quantized and complex tensors, and objects that a
// custom class or __setstate__ restores.

#ifndef WHITTLE_RUNTIME_LOADER_COMPACT_OBJECTS_H_
#define WHITTLE_RUNTIME_LOADER_COMPACT_OBJECTS_H_

#include "runtime/core/value.h"
#include "runtime/loader/compact_stream.h"

namespace whittle::loader {

// Reads what follows the record's number. With kEndOfProgram, it instead finds
// what restores each object.
void ReadCompactObject(CompactStream& stream, int64_t record,
                       core::Value& value);

inline constexpr int64_t kEndOfProgram = -1;

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_COMPACT_OBJECTS_H_
