#include "runtime/core/pool.h"
#include "runtime/platform/memory.h"

#include <cstdint>
#include <cstring>

namespace whittle::core {
namespace {

constexpr int kSizeClasses = 8 * sizeof(size_t);

struct alignas(platform::kHeapAlignment) Header {
  Pool* pool;
  union {
    size_t capacity;  // While the block is in use.
    Header* next;     // While it is idle.
  };
};

// Capacities in a pool are powers of two.
int SizeClass(size_t bytes) { return 64 - __builtin_clzll((bytes - 1) | 63); }

}  // namespace

struct Pool {
  Header* idle[kSizeClasses];  // Stacks, which only the owner pops.
  intptr_t references;         // The owner's, and one for each block.

  // Stands at the top of each stack once the pool is closed.
  Header* closed() { return reinterpret_cast<Header*>(this); }

  void Drop() {
    if (__atomic_sub_fetch(&references, 1, __ATOMIC_ACQ_REL) == 0) Free(this);
  }
};

Pool* NewPool() {
  auto* const pool =
      static_cast<Pool*>(Reallocate(nullptr, sizeof(Pool), nullptr));
  if (pool != nullptr) *pool = {.references = 1};
  return pool;
}

void ClosePool(Pool* pool) {
  if (pool == nullptr) return;
  for (Header*& top : pool->idle) {
    Header* idle = __atomic_exchange_n(&top, pool->closed(), __ATOMIC_ACQUIRE);
    while (idle != nullptr) {
      Header* const next = idle->next;
      platform::Deallocate(idle);
      __atomic_sub_fetch(&pool->references, 1, __ATOMIC_RELAXED);
      idle = next;
    }
  }
  pool->Drop();
}

void* Reallocate(void* block, size_t bytes, Pool* pool) {
  Header* const old =
      block != nullptr ? static_cast<Header*>(block) - 1 : nullptr;
  if (old != nullptr) {
    if (bytes <= old->capacity) return block;
    pool = old->pool;
  }
  if (bytes > SIZE_MAX / 4) return nullptr;
  Header* header = nullptr;
  if (pool != nullptr) {
    const int size_class = SizeClass(bytes + (bytes == 0 ? 1 : 0));
    bytes = size_t{1} << size_class;
    Header*& top = pool->idle[size_class];
    header = __atomic_load_n(&top, __ATOMIC_ACQUIRE);
    while (header != nullptr &&
           !__atomic_compare_exchange_n(&top, &header, header->next, true,
                                        __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    }
  }
  if (header == nullptr) {
    header = static_cast<Header*>(platform::Allocate(sizeof(Header) + bytes));
    if (header == nullptr) return nullptr;
    header->pool = pool;
    if (pool != nullptr)
      __atomic_add_fetch(&pool->references, 1, __ATOMIC_RELAXED);
  }
  header->capacity = bytes;
  if (old != nullptr) {
    std::memcpy(header + 1, block, old->capacity);
    Free(block);
  }
  return header + 1;
}

void Free(void* block) {
  if (block == nullptr) return;
  Header* const header = static_cast<Header*>(block) - 1;
  Pool* const pool = header->pool;
  if (pool != nullptr) {
    Header*& top = pool->idle[SizeClass(header->capacity)];
    Header* next = __atomic_load_n(&top, __ATOMIC_RELAXED);
    while (next != pool->closed()) {
      header->next = next;
      if (__atomic_compare_exchange_n(&top, &next, header, true,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        return;
    }
    pool->Drop();
  }
  platform::Deallocate(header);
}

}  // namespace whittle::core
