#ifndef WHITTLE_MODEL_MODEL_H_
#define WHITTLE_MODEL_MODEL_H_

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "model/limits.h"
#include "runtime/core/observer.h"
#include "runtime/core/program.h"

namespace whittle::model {

// A lite interpreter model on the full runtime. Operators that Whittle lacks do
// not stop it from loading; they fail if they run. Its load and each call are
// within ToolLimits().
class Model {
 public:
  // These check CRCs, parse and verify. Nothing of the model has run yet.
  static absl::StatusOr<Model> Load(const std::string& path);
  static absl::StatusOr<Model> FromBytes(std::string_view bytes,
                                         const std::string& name);

  // A fresh copy, as it was loaded: running a model may change its state.
  Model Reload() const;

  // Runs the pending __setstate__ calls. Call does so if it was not done.
  absl::Status RestoreState(core::Observer* observer = nullptr);
  absl::StatusOr<core::Value> Call(const std::string& method,
                                   std::span<const core::Value> inputs,
                                   core::Observer* observer = nullptr);

  // The error of a call that failed `status`. It names the inputs that may be
  // the cause.
  absl::Status CallError(const core::Status& status, const std::string& method,
                         std::span<const core::Value> inputs) const;

  const std::string& name() const { return name_; }  // Errors start with it.
  std::string_view bytes() const;
  const core::Program& program() const { return *program_; }

  // The build features without which a runtime cannot load the file.
  std::set<std::string> NeededFeatures() const;

  // The module's own methods, without __setstate__ and the like and without
  // those that only produce bundled inputs.
  std::vector<const core::Function*> Methods() const;

 private:
  static absl::StatusOr<Model> FromStorage(core::Value file,
                                           const std::string& name);
  absl::Status Parse(const core::Value& plain_file);
  absl::Status Error(const core::Status& status) const;

  std::string name_;
  core::Value file_;
  std::unique_ptr<core::Program> program_;
};

// Whether torch.utils.bundled_inputs added the method.
bool ProducesBundledInputs(const core::Function& function);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_MODEL_H_
