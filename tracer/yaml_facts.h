// Whittle's own facts in the YAML. They are lines of `debug_info`, because
// torchgen rejects keys that it does not know.

#ifndef WHITTLE_TRACER_YAML_FACTS_H_
#define WHITTLE_TRACER_YAML_FACTS_H_

#include <string_view>

#include "runtime/base/dtype.h"

namespace whittle::tracer {

inline constexpr int kFormatVersion = 1;

// At the top level. A custom class's facts are there too, after its name and a
// space.
inline constexpr std::string_view kFormatFact = "whittle format ";

// Of an operator. It has one of the first two.
inline constexpr std::string_view kLinkedFact = "linked";
inline constexpr std::string_view kNameOnlyFact = "name only";
inline constexpr std::string_view kKernelFact =
    "kernel ";  // "kernel add Float Long"
inline constexpr std::string_view kModelFact = "model ";

// The name in `kernel_metadata`, such as "Float".
constexpr const char* ScalarTypeName(DType dtype) {
  constexpr const char* kNames[] = {"Byte", "Char", "Short", "Int",
                                    "Long", "Half", "Float", "Double"};
  if (dtype == DType::kBool) return "Bool";
  if (dtype == DType::kComplex64) return "ComplexFloat";
  if (dtype == DType::kComplex128) return "ComplexDouble";
  return dtype == DType::kBFloat16 ? "BFloat16"
                                   : kNames[static_cast<int>(dtype)];
}

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_YAML_FACTS_H_
