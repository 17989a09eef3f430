// This header is public, and is C++11.

#ifndef WHITTLE_RUNTIME_BASE_THREAD_POOL_H_
#define WHITTLE_RUNTIME_BASE_THREAD_POOL_H_

namespace whittle {

// Threads that large layers are shared between. whittle::Threads is one; to use
// threads that you already have, derive from this and fill it in.
struct ThreadPool {
  int size;  // At least 1, and constant.
  // Calls task(argument, i) once for each i in [0, size), on any threads and in
  // any order, and returns when all those calls have.
  void (*run)(ThreadPool* pool, void (*task)(void* argument, int index),
              void* argument);
};

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_THREAD_POOL_H_
