#include <new>

#include "runtime/platform/memory.h"
#include "runtime/threads.h"
#include "runtime/whittle_c.h"

// The handle is the address of the ThreadPool.
WhittleThreads* whittle_threads_new(int count) {
  void* const memory = whittle::platform::Allocate(sizeof(whittle::Threads));
  whittle::ThreadPool* const pool =
      memory != nullptr ? new (memory) whittle::Threads(count) : nullptr;
  return reinterpret_cast<WhittleThreads*>(pool);
}

void whittle_threads_free(WhittleThreads* threads) {
  auto* const inner = static_cast<whittle::Threads*>(
      reinterpret_cast<whittle::ThreadPool*>(threads));
  if (inner != nullptr) inner->~Threads();
  whittle::platform::Deallocate(inner);
}
