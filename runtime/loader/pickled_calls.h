// What PyTorch's pickles mean by the functions and persistent ids they name.

#ifndef WHITTLE_RUNTIME_LOADER_PICKLED_CALLS_H_
#define WHITTLE_RUNTIME_LOADER_PICKLED_CALLS_H_

#include "runtime/core/value.h"
#include "runtime/loader/pickle.h"

namespace whittle::loader {

// Fails unless the name is that of the CPU.
void RequireCpu(const core::Value& name, core::Status& status);

// For the id ("storage", "torch.FloatStorage", key, device, count), returns a
// one-dimensional tensor over the record's bytes. For a class that is not
// a DType, such as a quantized one, returns the id with its storage appended.
core::Value LoadStorage(const core::Value& id, const PickleSource& source,
                        core::RunContext& context);

// The value that one of a fixed set of functions would return for `args`. Any
// other function is refused by name.
core::Value Reduce(const char* function, const core::Value& args,
                   const PickleSource& source, core::RunContext& context);

// What the table's hooks, which may be null, make of a call. See
// core::QuantizationHooks::rebuild.
core::Value RebuildByHooks(const core::QuantizationHooks* hooks,
                           const char* maker, const core::Value& args,
                           core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_PICKLED_CALLS_H_
