#include "compiler/aot/element_kernels.h"

#include <set>

namespace whittle::aot {
namespace {

std::set<std::string>& Symbols() {
  static auto* const kSymbols = new std::set<std::string>;
  return *kSymbols;
}

}  // namespace
}  // namespace whittle::aot

#define WHITTLE_ON_ELEMENT(symbol) \
  [[maybe_unused]] const bool kListed = aot::Symbols().insert(symbol).second;
#include "runtime/aot/elements.h"

namespace whittle::aot {

bool HasElementFunction(const std::string& symbol) {
  return Symbols().contains(symbol);
}

bool IsCopy(const Launch& launch) {
  return launch.kernel->id == kernels::kCopy.id;
}

}  // namespace whittle::aot
