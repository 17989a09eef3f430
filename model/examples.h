// The inputs that tools run a model on.

#ifndef WHITTLE_MODEL_EXAMPLES_H_
#define WHITTLE_MODEL_EXAMPLES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/model.h"

namespace whittle::model {

struct Example {
  std::string method;
  std::vector<core::Value> inputs;
};

// The ways in which a user gives inputs. At most one may be used.
struct InputFlags {
  std::string
      dims;  // "1,3,224,224;4": seeded noise for floats, zeros otherwise.
  std::string types;  // "float32;int64". Without it, all are float32.
  std::vector<std::string>
      files;           // .npy and .npz files with the inputs of forward.
  std::string bundle;  // Another model file, whose bundled inputs are used.

  // For tools without a flag parser. It ignores other flags.
  void Take(std::string_view flag, const std::string& value) {
    if (flag == "--input_dims") dims = value;
    if (flag == "--input_types") types = value;
    if (flag == "--input_files") files.push_back(value);
  }

  bool empty() const {
    return dims.empty() && types.empty() && files.empty() && bundle.empty();
  }
};

// What torch.utils.bundled_inputs put in the model, for every method.
absl::StatusOr<std::vector<Example>> BundledExamples(const Model& model);

// The examples that the flags give, or else the bundled ones. There may be
// none.
absl::StatusOr<std::vector<Example>> ExamplesFor(const Model& model,
                                                 const InputFlags& flags);

// A copy that shares nothing, for a run that may write to its inputs.
core::Value DeepCopy(const core::Value& value);
std::vector<core::Value> DeepCopy(const std::vector<core::Value>& values);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_EXAMPLES_H_
