// Really runs a model, and records what it used.

#ifndef WHITTLE_TRACER_RECORDING_H_
#define WHITTLE_TRACER_RECORDING_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "catalog/dtype_flow.h"
#include "model/examples.h"
#include "runtime/core/observer.h"

namespace whittle::tracer {

class Recording final : public core::Observer {
 public:
  // The operators and custom classes that ran, with the kernels that they
  // launched or would have launched for other shapes.
  const std::map<std::string, catalog::KernelNeeds>& operators() const {
    return operators_;
  }

  bool Ran(const core::Function& function) const {
    return positions_.contains(function.name.text());
  }
  bool Ran(const core::Function& function, int position) const;

  void OnInstruction(const core::Function& function, int position) override;
  void OnOperator(const core::OperatorEntry& entry, const core::Value* args,
                  int count) override;
  void OnKernel(const core::KernelLaunch& launch) override;

 private:
  std::map<std::string, catalog::KernelNeeds> operators_;
  catalog::KernelNeeds* current_ = nullptr;
  // By name, since each example runs on a fresh copy of the model.
  std::map<std::string, std::vector<bool>, std::less<>> positions_;
};

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_RECORDING_H_
