#include "tracer/recording.h"

#include <string_view>

namespace whittle::tracer {

bool Recording::Ran(const core::Function& function, int position) const {
  const auto found = positions_.find(function.name.text());
  return found != positions_.end() && position < std::ssize(found->second) &&
         found->second[position];
}

void Recording::OnInstruction(const core::Function& function, int position) {
  auto found = positions_.find(std::string_view(function.name.text()));
  if (found == positions_.end())
    found = positions_.try_emplace(function.name.text()).first;
  if (std::ssize(found->second) <= position)
    found->second.resize(function.code.size());
  found->second[position] = true;
}

void Recording::OnOperator(const core::OperatorEntry& entry,
                           const core::Value* args, int count) {
  current_ = &operators_[entry.name];
  const catalog::Operator& op = *catalog::FindOperator(entry.name);
  if (op.declaration->dtype_rule == ops::DTypeRule::kNone &&
      op.kernels().empty() &&
      (op.schema.results.empty() ||
       op.schema.results[0].element_type() != "Tensor")) {
    return;  // Looking through its lists would make a loop over one quadratic.
  }
  std::vector<catalog::ArgumentFacts> facts;
  facts.reserve(count);
  for (int i = 0; i < count; ++i) facts.push_back(catalog::FactsOf(args[i]));
  for (const auto& [name, dtypes] : catalog::PredictDTypes(op, facts).kernels) {
    if (catalog::FindKernel(name)->chosen == kernels::Chosen::kByShape)
      (*current_)[name] |= dtypes;
  }
}

void Recording::OnKernel(const core::KernelLaunch& launch) {
  (*current_)[catalog::FindKernel(launch.id)->name] |= SetOf(launch.dtype);
}

}  // namespace whittle::tracer
