// Threads for a whittle::Context. Depend on @whittle//runtime:threads; a
// program that does not pays nothing for them. This header is C++11.
//
//   whittle::Threads threads(2);
//   whittle::ContextOptions options;
//   options.threads = &threads;

#ifndef WHITTLE_RUNTIME_THREADS_H_
#define WHITTLE_RUNTIME_THREADS_H_

#include "runtime/base/thread_pool.h"

#pragma GCC visibility push(default)

namespace whittle {

// Serves one context at a time. Its threads spin for a moment between layers,
// and sleep between runs.
class Threads : public ThreadPool {
 public:
  // `count` includes the calling thread. If the system gives fewer, `size`
  // says so.
  explicit Threads(int count);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

 private:
  struct Shared;
  Shared* shared_ = nullptr;
};

}  // namespace whittle

#pragma GCC visibility pop

#endif  // WHITTLE_RUNTIME_THREADS_H_
