// Finds the fields of a kernel's parameters, so that the compiler can print
// them as an initialiser, which the target then lays out in its own way. C++
// has no reflection, but a flat list of values initialises an aggregate's
// numbers in order, however they are nested.

#ifndef WHITTLE_COMPILER_AOT_PARAMS_TYPE_H_
#define WHITTLE_COMPILER_AOT_PARAMS_TYPE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/kernels/kernel.h"

namespace whittle::aot {

struct ParamsField {
  enum Kind { kSigned, kUnsigned, kFloat, kEnum };

  Kind kind;
  size_t size;
  size_t offset;
};

struct ParamsType {
  const char* header;  // It declares the kernel.
  const char* kernel;  // The name of its constant.
  bool is_in_array;
  std::vector<ParamsField> fields;
};

// By kernel id. write_params_types.sh lists them.
using ParamsTypes = std::map<uint32_t, ParamsType>;
ParamsTypes AllParamsTypes();

namespace internal {

inline constexpr size_t kMostFields = 256;

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// Initialises any number to 1.
struct One {
  template <Number T>
  constexpr operator T() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T>(1);
  }
};

// Notes each number that it initialises. Its place is the next that holds a 1
// in `ones`, whose padding is zeros.
struct FieldFinder {
  template <Number T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    const T one = One();
    size_t offset =
        fields.empty() ? 0 : fields.back().offset + fields.back().size;
    offset = (offset + alignof(T) - 1) / alignof(T) * alignof(T);
    while (std::memcmp(ones + offset, &one, sizeof(T)) != 0)
      offset += alignof(T);
    fields.push_back({std::is_enum_v<T>             ? ParamsField::kEnum
                      : std::is_floating_point_v<T> ? ParamsField::kFloat
                      : std::is_signed_v<T>         ? ParamsField::kSigned
                                                    : ParamsField::kUnsigned,
                      sizeof(T), offset});
    return one;
  }

  const char* ones;
  std::vector<ParamsField>& fields;
};

template <typename T, size_t>
using Repeat = T;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
template <typename Params, size_t... kIndex>
constexpr bool Takes(std::index_sequence<kIndex...> /*values*/) {
  return requires { Params{Repeat<One, kIndex>()...}; };
}

// The count is at least kLeast and below kBound.
template <typename Params, size_t kLeast, size_t kBound>
constexpr size_t CountFields() {
  constexpr size_t kMiddle = (kLeast + kBound) / 2;
  if constexpr (kMiddle == kLeast) {
    return kLeast;
  } else if constexpr (Takes<Params>(std::make_index_sequence<kMiddle>())) {
    return CountFields<Params, kMiddle, kBound>();
  } else {
    return CountFields<Params, kLeast, kMiddle>();
  }
}

template <typename Params, size_t... kIndex>
std::vector<ParamsField> FindFields(std::index_sequence<kIndex...> /*values*/) {
  static_assert(sizeof...(kIndex) > 0 || std::is_empty_v<Params>,
                "a kernel's parameters must be numbers, or aggregates of them");
  static_assert(sizeof...(kIndex) < kMostFields, "raise kMostFields");
  static constexpr Params kOnes{Repeat<One, kIndex>()...};
  std::vector<ParamsField> fields;
  [[maybe_unused]] const FieldFinder finder = {
      reinterpret_cast<const char*>(&kOnes), fields};
  [[maybe_unused]] const Params unused{
      static_cast<Repeat<const FieldFinder&, kIndex>>(finder)...};
  return fields;
}
#pragma GCC diagnostic pop

template <typename Params>
std::vector<ParamsField> FieldsOf() {
  constexpr size_t kBound = std::min(sizeof(Params), kMostFields) + 1;
  return FindFields<Params>(
      std::make_index_sequence<CountFields<Params, 0, kBound>()>());
}

}  // namespace internal

template <typename Params>
void AddParamsType(const char* header, const char* name,
                   const kernels::Kernel<Params>& kernel, ParamsTypes& types) {
  types[kernel.id] = {header, name, false, internal::FieldsOf<Params>()};
}

template <typename Kernel, size_t kCount>
void AddParamsType(const char* header, const char* name,
                   const Kernel (&kernels)[kCount], ParamsTypes& types) {
  for (const Kernel& kernel : kernels) {
    AddParamsType(header, name, kernel, types);
    types[kernel.id].is_in_array = true;
  }
}

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_PARAMS_TYPE_H_
