// The system's threads. C++'s would need its library, and exceptions.

#ifndef WHITTLE_RUNTIME_PLATFORM_THREADS_H_
#define WHITTLE_RUNTIME_PLATFORM_THREADS_H_

#include "runtime/platform/windows_api.h"

#if defined(_WIN32)
#include <process.h>
#else
#include <pthread.h>
#include <sched.h>
#endif

namespace whittle::platform {

#if defined(_WIN32)
// A lock, and a condition to wait for while holding it.
class Monitor {
 public:
  void Lock() { AcquireSRWLockExclusive(&lock_); }
  void Unlock() { ReleaseSRWLockExclusive(&lock_); }
  void Wait() { SleepConditionVariableSRW(&wake_, &lock_, INFINITE, 0); }
  void WakeAll() { WakeAllConditionVariable(&wake_); }

 private:
  SRWLOCK lock_ = SRWLOCK_INIT;
  CONDITION_VARIABLE wake_ = CONDITION_VARIABLE_INIT;
};

class Thread {
 public:
  template <void* (*kWork)(void*)>
  bool Start(void* argument) {
    handle_ = reinterpret_cast<HANDLE>(
        _beginthreadex(nullptr, 0, Enter<kWork>, argument, 0, nullptr));
    return handle_ != nullptr;
  }
  void Join() {
    WaitForSingleObject(handle_, INFINITE);
    CloseHandle(handle_);
  }

 private:
  template <void* (*kWork)(void*)>
  static unsigned __stdcall Enter(void* argument) {
    kWork(argument);
    return 0;
  }

  HANDLE handle_ = nullptr;
};

inline void LetOthersRun() { SwitchToThread(); }
#else
class Monitor {
 public:
  [[gnu::always_inline]] void Lock() { pthread_mutex_lock(&lock_); }
  [[gnu::always_inline]] void Unlock() { pthread_mutex_unlock(&lock_); }
  [[gnu::always_inline]] void Wait() { pthread_cond_wait(&wake_, &lock_); }
  [[gnu::always_inline]] void WakeAll() { pthread_cond_broadcast(&wake_); }

 private:
  pthread_mutex_t lock_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t wake_ = PTHREAD_COND_INITIALIZER;
};

class Thread {
 public:
  template <void* (*kWork)(void*)>
  [[gnu::always_inline]] bool Start(void* argument) {
    return pthread_create(&handle_, nullptr, kWork, argument) == 0;
  }
  [[gnu::always_inline]] void Join() const { pthread_join(handle_, nullptr); }

 private:
  pthread_t handle_ = {};
};

[[gnu::always_inline]] inline void LetOthersRun() { sched_yield(); }
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_THREADS_H_
