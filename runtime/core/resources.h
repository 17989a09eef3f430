#ifndef WHITTLE_RUNTIME_CORE_RESOURCES_H_
#define WHITTLE_RUNTIME_CORE_RESOURCES_H_

#include "runtime/core/pool.h"

namespace whittle {

struct ThreadPool;

namespace core {

class Replay;
class Value;
struct Storage;

// What a run draws on. Without it, memory is the heap's and there is one
// thread.
struct Resources {
  Pool* pool = nullptr;
  ThreadPool* threads = nullptr;
  int thread_count = 1;
  template <typename Threads>  // A ThreadPool, which core cannot see.
  void Use(Threads* given) {
    if (given == nullptr || given->size < 2) return;
    threads = given;
    thread_count = given->size;
  }

  Replay* replay = nullptr;
  // The method's, until the run's first operator has been called.
  const Value* inputs = nullptr;

  // Gives a new storage its data. Returns false for lack of memory.
  bool (*place)(Resources& resources, Storage& storage) = nullptr;
};

}  // namespace core
}  // namespace whittle

#endif  // WHITTLE_RUNTIME_CORE_RESOURCES_H_
