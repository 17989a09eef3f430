// The driver without the catalog, which does not build for other devices.

#include "runtime/platform/system.h"
#include "tests/operators/exchange.h"

#if defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#elif WHITTLE_BARE_METAL
// All that the driver needs of the C++ library, which this toolchain lacks.
void* operator new(size_t bytes) { return std::malloc(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
namespace std {
template class allocator<char>;
void __throw_bad_alloc() { abort(); }
void __throw_bad_array_new_length() { abort(); }
void __throw_length_error(const char*) { abort(); }
void __throw_logic_error(const char*) { abort(); }
void __throw_out_of_range_fmt(const char*, ...) { abort(); }
}  // namespace std
#endif

int main() {
#if defined(_WIN32)
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  while (true) {
    whittle::CallCheck check;
    whittle::Exchange(check).Serve();
  }
}
