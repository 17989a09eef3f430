#ifndef WHITTLE_RUNTIME_CORE_OBSERVER_H_
#define WHITTLE_RUNTIME_CORE_OBSERVER_H_

#include <cstdint>
#include <initializer_list>

#include "runtime/core/program.h"
#include "runtime/core/tensor.h"

namespace whittle::core {

// One kernel call, complete: plain parameters and the tensors that it is given.
struct KernelLaunch {
  uint32_t id;
  DType dtype;
  const void* params;
  int params_size;
  std::initializer_list<Tensor*> outputs;
  std::initializer_list<Tensor*> inputs;  // Null for one that is absent.
  const char* complaint;  // If the kernel finds the data invalid. May be null.
};

// Watches a run. The tracer, the profiler and the ahead-of-time compiler use
// it; a runner has none.
class Observer {
 public:
  virtual void OnInstruction(const Function& /*function*/, int /*position*/) {}
  virtual void OnOperator(const OperatorEntry& /*entry*/, const Value* /*args*/,
                          int /*count*/) {}
  virtual void OnOperatorEnd() {}
  virtual void OnKernel(const KernelLaunch& /*launch*/) {}
  // The operator looks at the tensor's values, not just at its metadata.
  virtual void OnRead(const Tensor& /*tensor*/) {}
  // The operator fills the tensor itself, with no kernel.
  virtual void OnWrite(const Tensor& /*tensor*/) {}

 protected:
  ~Observer() = default;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_OBSERVER_H_
