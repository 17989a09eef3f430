// A run as the kernel launches that it made. Replay repeats them on the device,
// and the ahead-of-time compiler prints them. The two differ in the Operand,
// which is what they keep of a tensor: a device has no use for its shape.

#ifndef WHITTLE_RUNTIME_CORE_LAUNCH_LIST_H_
#define WHITTLE_RUNTIME_CORE_LAUNCH_LIST_H_

#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/base/kernel_function.h"
#include "runtime/core/observer.h"
#include "runtime/core/vector.h"

namespace whittle::core {

template <typename Operand>
struct RecordedLaunch {
  std::span<const Operand> outputs() const {
    return operands.first(output_count);
  }
  std::span<const Operand> inputs() const {
    return operands.subspan(output_count);
  }

  const char* operator_name;
  const char* complaint;  // If the kernel finds the data invalid. May be null.
  KernelFunction function;
  uint32_t kernel_id;
  DType dtype;
  uint8_t output_count;
  std::span<const char> params;  // Aligned for any kernel's.
  // The outputs, then the inputs. The kernel may leave part of an output as it
  // was, or read it.
  std::span<const Operand> operands;
};

template <typename Operand>
class LaunchList {
 public:
  // Keeps the memory, so that recording a like run again allocates nothing.
  void Clear() {
    launches_.Truncate(0);
    words_.Truncate(0);
    operands_.Truncate(0);
  }

  // Copies a launch. operand_of(tensor) gives what to keep of each
  // tensor, which may be null. Returns false for lack of memory, after which
  // the list can only be cleared.
  template <typename OperandOf>
  [[nodiscard]] bool Add(const KernelLaunch& launch, KernelFunction function,
                         const char* operator_name, OperandOf operand_of) {
    const size_t count = launch.outputs.size() + launch.inputs.size();
    const auto bytes = static_cast<size_t>(launch.params_size);
    int64_t* const params = words_.Extend(WordsFor(bytes));
    Operand* next = operands_.Extend(static_cast<int64_t>(count));
    RecordedLaunch<Operand>* const added = launches_.Extend();
    if (params == nullptr || next == nullptr || added == nullptr) return false;
    added->operator_name = operator_name;
    added->complaint = launch.complaint;
    added->function = function;
    added->kernel_id = launch.id;
    added->dtype = launch.dtype;
    added->output_count = static_cast<uint8_t>(launch.outputs.size());
    added->params = {reinterpret_cast<char*>(params), bytes};
    added->operands = {next, count};
    std::memcpy(params, launch.params, bytes);
    for (const Tensor* output : launch.outputs) *next++ = operand_of(output);
    for (const Tensor* input : launch.inputs) *next++ = operand_of(input);
    return true;
  }

  // Call it once, after the last Add and before any launch is read: the arrays
  // that launches point into move as they grow.
  void Finish() {
    const int64_t* words = words_.begin();
    const Operand* operands = operands_.begin();
    for (RecordedLaunch<Operand>& launch : launches_) {
      launch.params = {reinterpret_cast<const char*>(words),
                       launch.params.size()};
      launch.operands = {operands, launch.operands.size()};
      words += WordsFor(launch.params.size());
      operands += launch.operands.size();
    }
  }

  // Drops each launch for whose index keep(index) is false.
  template <typename Keep>
  void Filter(Keep keep) {
    int64_t kept = 0;
    for (int64_t i = 0; i < size(); ++i) {
      if (keep(i)) launches_[kept++] = launches_[i];
    }
    launches_.Truncate(kept);
  }

  int64_t size() const { return launches_.size(); }
  RecordedLaunch<Operand>* begin() { return launches_.begin(); }
  RecordedLaunch<Operand>* end() { return launches_.end(); }
  const RecordedLaunch<Operand>* begin() const { return launches_.begin(); }
  const RecordedLaunch<Operand>* end() const { return launches_.end(); }
  const RecordedLaunch<Operand>& operator[](int64_t index) const {
    return launches_[index];
  }

 private:
  static int64_t WordsFor(size_t bytes) {
    return static_cast<int64_t>((bytes + 7) / 8);
  }

  Vector<RecordedLaunch<Operand>> launches_;
  Vector<int64_t> words_;  // The parameters.
  Vector<Operand> operands_;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_LAUNCH_LIST_H_
