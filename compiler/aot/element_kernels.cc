#include "compiler/aot/element_kernels.h"

#include <utility>

namespace whittle::aot {
namespace {

// A link of the list that reading elements.h makes.
struct Listed {
  explicit Listed(const char* name) noexcept
      : symbol(name), next(std::exchange(first, this)) {}

  static inline const Listed* first = nullptr;
  const char* symbol;
  const Listed* next;
};

}  // namespace
}  // namespace whittle::aot

#define WHITTLE_ON_ELEMENT(symbol) const aot::Listed kListed(symbol);
#include "runtime/aot/elements.h"

namespace whittle::aot {

bool HasElementFunction(const std::string& symbol) {
  for (const Listed* link = Listed::first; link != nullptr; link = link->next) {
    if (symbol == link->symbol) return true;
  }
  return false;
}

bool IsCopy(const Launch& launch) {
  return launch.kernel->id == kernels::kCopy.id;
}

}  // namespace whittle::aot
