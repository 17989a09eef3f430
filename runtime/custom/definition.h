// What a custom operator's object code and Whittle know about each other.

#ifndef WHITTLE_RUNTIME_CUSTOM_DEFINITION_H_
#define WHITTLE_RUNTIME_CUSTOM_DEFINITION_H_

#include <cstdint>

#include "runtime/base/dtype_set.h"
#include "runtime/core/operator_table.h"

namespace whittle {

class CustomCall;

namespace custom {

// The user's struct, as a kernel's parameters.
struct Parameters {
  alignas(8) unsigned char bytes[256];
};

// All that a device needs. It reaches kernels through the table, as ever.
struct Definition {
  void (*prepare)(CustomCall& call, Parameters& parameters);
  uint32_t kernel_id;
  DTypeSet dtypes;
  DType results[4];
};

// The body of every custom operator.
void Run(core::OperatorCall& call, const Definition& definition, int results);

// Host tools load the same sources as a shared library, a plugin, which holds
// nothing of Whittle's but this list.
struct Registration {
  const char* name;
  const char* schema;
  const Definition* definition;
  int listed_results;  // The length of kResults, or 0.
  core::OperatorFunction function;
  KernelFunction kernels[16];  // By dtype.
  const Registration* next;
};

// A plugin's one export. It is given Run, and returns its operators. Change the
// name with anything that a plugin shares with a tool.
using PluginEntry = const Registration* (*)(decltype(&Run) run);
inline constexpr char kPluginEntryName[] = "whittle_custom_ops_1";

// Within a plugin, adds to its list.
bool Register(Registration& registration);

}  // namespace custom
}  // namespace whittle

#endif  // WHITTLE_RUNTIME_CUSTOM_DEFINITION_H_
