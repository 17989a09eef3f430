// Turns a user's struct into an operator function and a kernel for each dtype,
// each a symbol that only a generated table refers to. Nothing here is public;
// include runtime/custom_op.h.

#ifndef WHITTLE_RUNTIME_CUSTOM_BINDING_H_
#define WHITTLE_RUNTIME_CUSTOM_BINDING_H_

#include <cstring>
#include <iterator>
#include <type_traits>

#include "runtime/custom/call.h"
#include "runtime/custom/definition.h"

namespace whittle::custom {

template <typename Op>
constexpr int ListedResults() {
  if constexpr (requires { Op::kResults; }) return std::size(Op::kResults);
  return 0;
}

// A tuple of results is the only place after the arrow that has commas.
constexpr int CountResults(const char* schema) {
  int count = 1;
  for (; *schema != '\0'; ++schema) {
    if (schema[0] == '-' && schema[1] == '>') count = 1;
    if (*schema == ',') ++count;
  }
  return count;
}

template <typename Op>
void Prepare(CustomCall& call, Parameters& parameters) {
  static_assert(
      std::is_trivially_copyable_v<Op> && sizeof(Op) <= sizeof(Parameters),
      "a custom operator holds at most 256 bytes of plain data");
  Op op{};
  op.Prepare(call);
  std::memcpy(parameters.bytes, &op, sizeof(op));
}

template <typename Op>
consteval Definition Define(const char* name) {
  Definition definition = {
      Prepare<Op>, 0, 0, {kSameDType, kSameDType, kSameDType, kSameDType}};
  // Any hash will do, as long as it leaves the low bits to the dtype.
  for (; *name != '\0'; ++name)
    definition.kernel_id = (definition.kernel_id + *name) * 2654435761U;
  definition.kernel_id &= ~(kKernelUntyped | kKernelDTypeMask);
  for (const DType dtype : Op::kDTypes) definition.dtypes |= SetOf(dtype);
  if constexpr (ListedResults<Op>() > 0) {
    for (int i = 0; i < ListedResults<Op>(); ++i)
      definition.results[i] = Op::kResults[i];
  }
  return definition;
}

template <typename Op, DType kDType, typename T>
bool RunKernel(const void* parameters, const KernelArguments& arguments) {
  if constexpr (Contains(Define<Op>("").dtypes, kDType)) {
    Op op;
    std::memcpy(&op, parameters, sizeof(op));
    const CustomBuffers buffers(arguments.buffers);
    if constexpr (std::is_void_v<decltype(op.template Run<T>(buffers))>) {
      op.template Run<T>(buffers);
      return true;
    } else {
      return op.template Run<T>(buffers);
    }
  }
  return false;
}

}  // namespace whittle::custom

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, name, dtype, T)                  \
  bool Custom##Op##_##name(const void* parameters,                          \
                           const KernelArguments& arguments) {              \
    return custom::RunKernel<::Op, DType::dtype, T>(parameters, arguments); \
  }

#ifdef WHITTLE_CUSTOM_OP_PLUGIN
#define WHITTLE_INTERNAL_REGISTER(Op)                                         \
  namespace whittle::kernels {                                                \
  static custom::Registration registration_of_##Op = {                        \
      "Custom" #Op,                                                           \
      ::Op::kSchema,                                                          \
      &ops::kCustom##Op,                                                      \
      custom::ListedResults<::Op>(),                                          \
      ops::Custom##Op,                                                        \
      {Custom##Op##_uint8, Custom##Op##_int8, Custom##Op##_int16,             \
       Custom##Op##_int32, Custom##Op##_int64, nullptr, Custom##Op##_float32, \
       Custom##Op##_float64, nullptr, nullptr, nullptr, Custom##Op##_bool}};  \
  [[maybe_unused]] static const bool registered_##Op =                        \
      custom::Register(registration_of_##Op);                                 \
  }
#else
#define WHITTLE_INTERNAL_REGISTER(Op)
#endif

#define WHITTLE_INTERNAL_CUSTOM_OP(Op)                                  \
  namespace whittle::ops {                                              \
  constexpr custom::Definition kCustom##Op = custom::Define<::Op>(#Op); \
  static_assert((kCustom##Op.dtypes & kHalfDTypes) == 0,                \
                "kDTypes cannot have float16 or bfloat16");             \
  void Custom##Op(core::OperatorCall& call) {                           \
    constexpr int kResultCount = custom::CountResults(::Op::kSchema);   \
    custom::Run(call, kCustom##Op, kResultCount);                       \
  }                                                                     \
  }                                                                     \
  namespace whittle::kernels {                                          \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, uint8, kUInt8, uint8_t)            \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, int8, kInt8, int8_t)               \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, int16, kInt16, int16_t)            \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, int32, kInt32, int32_t)            \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, int64, kInt64, int64_t)            \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, float32, kFloat32, float)          \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, float64, kFloat64, double)         \
  WHITTLE_INTERNAL_CUSTOM_KERNEL(Op, bool, kBool, bool)                 \
  }                                                                     \
  WHITTLE_INTERNAL_REGISTER(Op)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_CUSTOM_BINDING_H_
