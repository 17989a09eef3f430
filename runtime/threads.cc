#include "runtime/threads.h"

#include <atomic>
#include <cstdint>
#include <new>

#include "runtime/platform/memory.h"
#include "runtime/platform/threads.h"

namespace whittle {
namespace {

constexpr int kMaxThreads = 256;
// About a millisecond, which outlasts the small operators between two layers.
constexpr int kSpins = 1 << 15;

void Pause(int spin) {
  // With more threads than cores, the one that is waited for needs this core.
  if (spin % 1024 == 1023) platform::LetOthersRun();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

}  // namespace

struct Threads::Shared {
  platform::Monitor monitor;
  void (*task)(void*, int) = nullptr;  // Null tells the threads to end.
  void* argument = nullptr;
  std::atomic<uint32_t> round = 0;
  std::atomic<int> unfinished = 0;
  std::atomic<int> started = 0;
  platform::Thread threads[kMaxThreads];

  void Announce(void (*next_task)(void*, int), void* next_argument) {
    task = next_task;
    argument = next_argument;
    monitor.Lock();
    round.fetch_add(1, std::memory_order_release);
    monitor.WakeAll();
    monitor.Unlock();
  }

  void WaitForRoundAfter(uint32_t done) {
    for (int spin = 0; spin < kSpins; ++spin) {
      if (round.load(std::memory_order_acquire) != done) return;
      Pause(spin);
    }
    monitor.Lock();
    while (round.load(std::memory_order_acquire) == done) monitor.Wait();
    monitor.Unlock();
  }

  static void* Work(void* pointer) {
    Shared& shared = *static_cast<Shared*>(pointer);
    const int index = shared.started.fetch_add(1) + 1;
    for (uint32_t done = 0;; ++done) {
      shared.WaitForRoundAfter(done);
      if (shared.task == nullptr) return nullptr;
      shared.task(shared.argument, index);
      shared.unfinished.fetch_sub(1, std::memory_order_release);
    }
  }
};

Threads::Threads(int count) : ThreadPool{1, nullptr} {
  run = [](ThreadPool* pool, void (*task)(void*, int), void* argument) {
    if (pool->size == 1) return task(argument, 0);
    Shared& shared = *static_cast<Threads*>(pool)->shared_;
    shared.unfinished.store(pool->size - 1, std::memory_order_relaxed);
    shared.Announce(task, argument);
    task(argument, 0);
    for (int spin = 0; shared.unfinished.load(std::memory_order_acquire) > 0;)
      Pause(spin++ % kSpins);
  };
  void* const memory = platform::Allocate(sizeof(Shared));
  if (memory == nullptr) return;
  shared_ = new (memory) Shared;
  while (size < count && size < kMaxThreads &&
         shared_->threads[size].Start<Shared::Work>(shared_)) {
    ++size;
  }
}

Threads::~Threads() {
  if (shared_ == nullptr) return;
  shared_->Announce(nullptr, nullptr);
  for (int i = 1; i < size; ++i) shared_->threads[i].Join();
  platform::Deallocate(shared_);
}

}  // namespace whittle
