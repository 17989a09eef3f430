#include "tests/failing_allocator.h"

#include <cstddef>
#include <utility>

namespace {

int successes_left = -1;
int allocations = 0;

bool MayAllocate() {
  ++allocations;
  if (successes_left < 0) return true;
  return successes_left-- > 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __wrap_malloc(size_t size) {
  return MayAllocate() ? __real_malloc(size) : nullptr;
}
void* __wrap_calloc(size_t count, size_t size) {
  return MayAllocate() ? __real_calloc(count, size) : nullptr;
}
void* __wrap_realloc(void* block, size_t size) {
  return MayAllocate() ? __real_realloc(block, size) : nullptr;
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace whittle::test {

void FailAllocationAfter(int successes) { successes_left = successes; }
bool AnAllocationFailed() { return std::exchange(successes_left, -1) < 0; }
int CountAllocations() { return allocations; }

}  // namespace whittle::test
