#ifndef WHITTLE_RUNTIME_CORE_OPERATOR_TABLE_H_
#define WHITTLE_RUNTIME_CORE_OPERATOR_TABLE_H_

#include <cstdint>

#include "runtime/base/kernel_function.h"
#include "runtime/core/features.h"

namespace whittle {
namespace core {

class OperatorCall;
struct QuantizationHooks;

using OperatorFunction = void (*)(OperatorCall& call);

// An operator, or a custom class: then `name` is the class's qualified name,
// and `function` takes the new object and its saved state.
struct OperatorEntry {
  // The argument types and defaults; see runtime/core/signature.h.
  const char* signature() const { return name + signature_at; }

  // After its NUL comes the signature, since a pointer would cost a relocation.
  const char* name;
  // Null for a name-only entry, which lets a model load and fails if it runs.
  OperatorFunction function;
  uint16_t signature_at;  // 0 for an operator that Whittle does not have.
  uint8_t result_count;
  // How many of the last arguments are `out` tensors.
  uint8_t out_count;
  // Files of an operator version below this mean something else by the name.
  uint8_t since;
  // An ops::QuantizedForm: how it treats quantized arguments. In a runtime with
  // complex tensors, kTakesComplex may be added.
  uint8_t quantized_form;
};

inline constexpr uint8_t kTakesComplex = 0x80;

struct KernelEntry {
  uint32_t key;
  KernelFunction function;
};

}  // namespace core

// The generated constant table: the only thing that refers to operators and
// kernels, so the linker drops all that it leaves out.
struct Runtime {
  const core::OperatorEntry* operators;
  int operator_count;
  const core::KernelEntry* kernels;  // Sorted by key.
  int kernel_count;
  core::Features features;
  // Null unless the runtime has quantized or complex tensors.
  const core::QuantizationHooks* quantization;
};

namespace core {

// These return null if the runtime has no such entry.
const OperatorEntry* FindOperator(const Runtime& runtime, const char* name);
KernelFunction FindKernel(const Runtime& runtime, uint32_t key);

}  // namespace core
}  // namespace whittle

#endif  // WHITTLE_RUNTIME_CORE_OPERATOR_TABLE_H_
