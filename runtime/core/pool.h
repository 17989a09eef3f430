// The small allocations of a run, such as tensors' headers and lists, come from
// a pool that keeps them for the next run.

#ifndef WHITTLE_RUNTIME_CORE_POOL_H_
#define WHITTLE_RUNTIME_CORE_POOL_H_

#include <cstddef>

namespace whittle::core {

// One thread at a time allocates from a pool. Any thread may free its blocks,
// also after the pool is closed.
struct Pool;

Pool* NewPool();  // Null for lack of memory.
// Returns the idle blocks to the heap, and the others when they are freed.
void ClosePool(Pool* pool);

// Gives a block at least `bytes`, in the pool that it came from, and keeps its
// contents. For a null block, allocates one from `pool`, or from the heap if
// that is null too. Returns null for lack of memory, leaving the block as it
// was.
void* Reallocate(void* block, size_t bytes, Pool* pool);
void Free(void* block);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_POOL_H_
