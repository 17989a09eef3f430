#ifndef WHITTLE_RUNTIME_PLATFORM_CLOCK_H_
#define WHITTLE_RUNTIME_PLATFORM_CLOCK_H_

#include <cstdint>
#include <ctime>

#include "runtime/platform/system.h"
#include "runtime/platform/windows_api.h"

namespace whittle::platform {

// Since some moment in the past. It never goes back.
static inline int64_t Nanoseconds() {
  constexpr int64_t kSecond = 1'000'000'000;
#if defined(_WIN32)
  LARGE_INTEGER ticks;
  LARGE_INTEGER rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * kSecond +
         ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart;
#elif WHITTLE_BARE_METAL
  return static_cast<int64_t>(std::clock()) * (kSecond / CLOCKS_PER_SEC);
#else
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * kSecond + time.tv_nsec;
#endif
}

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_CLOCK_H_
