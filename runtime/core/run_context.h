#ifndef WHITTLE_RUNTIME_CORE_RUN_CONTEXT_H_
#define WHITTLE_RUNTIME_CORE_RUN_CONTEXT_H_

#include <cstdint>

#include "runtime/base/thread_pool.h"
#include "runtime/core/limits.h"
#include "runtime/core/pool.h"
#include "runtime/core/status.h"

namespace whittle::core {

class Replay;
class Value;
struct Storage;

// What a session lends to each of its runs.
struct Resources {
  Pool* pool = nullptr;
  ThreadPool* threads = nullptr;  // Null unless there are several.
  void UseThreads(ThreadPool* given) {
    threads = given != nullptr && given->size > 1 ? given : nullptr;
  }

  Replay* replay = nullptr;
  // The method's, until the run's first operator has been called.
  const Value* inputs = nullptr;

  // Gives a new storage its data. Returns false for lack of memory.
  // If it is null, the data comes from the pool.
  bool (*place)(Resources& resources, Storage& storage) = nullptr;
};

// One load or one call of a method: how it is going, and what it may use.
// Whatever allocates takes one; what can only fail takes its status.
struct RunContext {
  RunContext();  // Out of line, which is smaller.
  explicit RunContext(Limits limits) : left(limits) {}

  [[gnu::always_inline]] bool ok() const { return status.ok(); }
  template <ErrorCode kCode = Status::kCodeOfStage, typename... Args>
  [[gnu::always_inline]] bool Fail(Format format, const Args&... args) {
    return status.Fail<kCode>(format, args...);
  }

  // Counts bytes against the limit before they are allocated, or fails.
  bool Spend(int64_t bytes);
  // Fails, naming a member of Limits.
  bool OverLimit(const char* limit);

  Pool* pool() const {
    return resources != nullptr ? resources->pool : nullptr;
  }
  ThreadPool* threads() const {
    return resources != nullptr ? resources->threads : nullptr;
  }

  Status status;
  Limits left;
  // Without them, memory is the heap's and there is one thread.
  Resources* resources = nullptr;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_RUN_CONTEXT_H_
