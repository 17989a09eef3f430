#ifndef WHITTLE_RUNTIME_LOADER_COMPACT_STREAM_H_
#define WHITTLE_RUNTIME_LOADER_COMPACT_STREAM_H_

#include <cstdint>

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/loader/bytes.h"

namespace whittle::loader {

// Reads the numbers of a compact file's program. After a failure they are all
// 0.
struct CompactStream {
  // Returns whether the condition holds and nothing has failed before.
  bool Require(bool condition);

  int64_t Number();
  int32_t SmallNumber();
  // Of items that take at least a byte each.
  int64_t Count();
  // Values refer to earlier ones, so there is neither recursion nor a cycle.
  const core::Value& Earlier();
  void Read(core::Value& into);

  // Reads a count, and gives the vector that many elements.
  template <typename T>
  core::Vector<T>& Resize(core::Vector<T>& empty) {
    Resize(empty, sizeof(T));
    return empty;
  }
  void Resize(core::RawVector& empty, size_t element_size);

  core::Program& program;
  core::RunContext& context;
  const Bytes file;
  int64_t position = 0;
  core::Vector<core::Value> values;
  int64_t value_count = 0;  // Those that have been read.
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_COMPACT_STREAM_H_
