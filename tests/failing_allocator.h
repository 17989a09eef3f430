// Makes one allocation fail. The linker's --wrap sends the program's own calls
// of malloc, calloc and realloc through it.

#ifndef WHITTLE_TESTS_FAILING_ALLOCATOR_H_
#define WHITTLE_TESTS_FAILING_ALLOCATOR_H_

namespace whittle::test {

// None fails if `successes` is negative.
void FailAllocationAfter(int successes);

// Whether it has come to that. Either way, none fails from now on.
bool AnAllocationFailed();

// Those that were asked for so far.
int CountAllocations();

}  // namespace whittle::test

#endif  // WHITTLE_TESTS_FAILING_ALLOCATOR_H_
