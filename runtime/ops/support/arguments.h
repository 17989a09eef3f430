// Names for an operator's arguments, which cost no bytes.
//
//   // aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None)
//   void Cumsum(OperatorCall& call) {
//     WHITTLE_ARGUMENTS(kSelf, kDim, kDtype);
//     const int64_t dim = call.integer(kDim);
//
// A list has the schema's names in the schema's order, and may stop after the
// last one that is read. One at the top of a file serves the functions that
// have no list of their own. A helper lists the arguments of the operators that
// call it, or takes an ArgumentIndex where their positions differ.
//
// Where those schemas spell an argument differently, any one spelling will do.
// Where one of them has the name at another position, join the names that this
// position has with Or, as in kDimOrUnbiased.
//
// //tests/operators:arguments_test checks every list against the schemas.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_ARGUMENTS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_ARGUMENTS_H_

#include <array>
#include <utility>

#include "runtime/core/operator_call.h"

namespace whittle::ops {

using core::ArgumentIndex;

namespace internal {

consteval int CountNames(const char* list) {
  int count = 1;
  for (; *list != '\0'; ++list) count += *list == ',' ? 1 : 0;
  return count;
}

template <int... kOffset>
[[gnu::always_inline]] inline auto IndicesFrom(
    ArgumentIndex first, std::integer_sequence<int, kOffset...>) {
  return std::array{ArgumentIndex(first.position() + kOffset)...};
}

}  // namespace internal
}  // namespace whittle::ops

// Names the arguments from the first on.
#define WHITTLE_ARGUMENTS(...) enum : int { __VA_ARGS__ }

// Names the argument at the ArgumentIndex `first`, and those that follow it.
#define WHITTLE_ARGUMENTS_FROM(first, ...)                           \
  [[maybe_unused]] const auto [__VA_ARGS__] = internal::IndicesFrom( \
      first,                                                         \
      std::make_integer_sequence<int, internal::CountNames(#__VA_ARGS__)>())

// Names the last arguments of `call`.
#define WHITTLE_LAST_ARGUMENTS(call, ...)                                     \
  WHITTLE_ARGUMENTS_FROM(                                                     \
      ArgumentIndex((call).arg_count() - internal::CountNames(#__VA_ARGS__)), \
      __VA_ARGS__)

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_ARGUMENTS_H_
