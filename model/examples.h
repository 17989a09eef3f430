// The inputs that tools run a model on.

#ifndef WHITTLE_MODEL_EXAMPLES_H_
#define WHITTLE_MODEL_EXAMPLES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/example.h"
#include "model/model.h"

namespace whittle::model {

// The ways in which a user gives inputs. At most one may be used.
struct InputFlags {
  std::string
      dims;  // "1,3,224,224;4": seeded noise for floats, zeros otherwise.
  std::string types;  // "float32;int64". Without it, all are float32.
  std::vector<std::string>
      files;           // .npy and .npz files with the inputs of forward.
  std::string bundle;  // A file of examples, as one rule hands to the next.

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

// Those that the model's file holds, for every method: what
// torch.utils.bundled_inputs put there, or what its importer found.
absl::StatusOr<std::vector<Example>> StoredExamples(const Model& model);

// The examples that the flags give, or else the stored ones, or else ones that
// are made up from the file's record of its inputs. There may be none.
absl::StatusOr<std::vector<Example>> ExamplesFor(const Model& model,
                                                 const InputFlags& flags);

// Adds the remedy to the error of a run, if its example was made up.
absl::Status BlameMadeUpInputs(const Example& example,
                               const absl::Status& error);

// A copy that shares nothing, for a run that may write to its inputs.
core::Value DeepCopy(const core::Value& value);
std::vector<core::Value> DeepCopy(const std::vector<core::Value>& values);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_EXAMPLES_H_
