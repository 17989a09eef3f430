#include "compiler/aot/element_kernels.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/aot/spelling.h"
#include "runtime/aot/elements.h"

namespace whittle::aot {

std::string ElementFunction(const Launch& launch) {
  std::string name;
  for (const std::string_view word :
       absl::StrSplit(KernelOf(launch).name, '_')) {
    name += absl::ascii_toupper(word.front());
    name += word.substr(1);
  }
  return absl::StrCat("element::", name, "<", ElementType(launch.dtype), ">");
}

bool MayAddToInput(const Launch& launch) {
  namespace k = kernels;
  // A kernel that is missing here only costs an instruction under gcc.
  static constexpr uint32_t kWithoutSums[] = {
      k::kCopy.id,      k::kWiden.id,   k::kFromFloat64.id, k::kMul.id,
      k::kDiv.id,       k::kNeg.id,     k::kAbs.id,         k::kSqrt.id,
      k::kRsqrt.id,     k::kFloor.id,   k::kCeil.id,        k::kRelu.id,
      k::kLeakyRelu.id, k::kExp.id,     k::kSigmoid.id,     k::kSilu.id,
      k::kTanh.id,      k::kClamp.id,   k::kMaximum.id,     k::kMinimum.id,
      k::kWhere.id,     k::kEqual.id,   k::kNotEqual.id,    k::kLess.id,
      k::kLessEqual.id, k::kGreater.id, k::kGreaterEqual.id};
  return std::ranges::count(kWithoutSums, launch.kernel_id) == 0;
}

bool IsCopy(const Launch& launch) {
  return launch.kernel_id == kernels::kCopy.id;
}

}  // namespace whittle::aot
