// Outputs that the user got from the model's own framework. The verifier cannot
// see an importer's fault, since its original is what the importer made.

#ifndef WHITTLE_COMPILER_EXPECTED_OUTPUTS_H_
#define WHITTLE_COMPILER_EXPECTED_OUTPUTS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/difference.h"
#include "model/examples.h"

namespace whittle::compiler {

class ExpectedOutputs {
 public:
  // The files hold the results of the method's first example, in the order in
  // which `whittle run` writes them. Returns null if there are no files.
  static absl::StatusOr<std::unique_ptr<ExpectedOutputs>> Read(
      const std::vector<std::string>& paths, const model::InputFlags& inputs,
      const std::vector<model::Example>& examples, const std::string& method);

  // Runs a fresh copy of the model.
  absl::StatusOr<Difference> Compare(const model::Model& model) const;

 private:
  model::Example example_;
  core::Value outputs_;  // A tuple of tensors.
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EXPECTED_OUTPUTS_H_
