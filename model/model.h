#ifndef WHITTLE_MODEL_MODEL_H_
#define WHITTLE_MODEL_MODEL_H_

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "model/example.h"
#include "model/file.h"
#include "model/limits.h"
#include "runtime/core/observer.h"
#include "runtime/core/program.h"

namespace whittle::model {

// A program on the full runtime. Operators that Whittle lacks do not stop it
// from loading; they fail if they run. Its load and each call are within
// ToolLimits().
class Model {
 public:
  // These parse and verify a lite interpreter file. Nothing of the model has
  // run yet. compiler::SourceModel opens every format.
  static absl::StatusOr<Model> Load(const ModelFile& file);
  static absl::StatusOr<Model> Load(const std::string& path);
  static absl::StatusOr<Model> FromBytes(std::string_view bytes,
                                         const std::string& name);
  // For a verified program that was made in memory, from `source`.
  Model(std::unique_ptr<core::Program> program, ModelFile source,
        std::vector<Example> imported_examples);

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

  // The file that it was loaded or made from.
  const ModelFile& file() const { return origin_->file; }
  const std::string& name() const {
    return file().name();
  }  // Errors start with it.
  // Whether file() holds this program as it is.
  bool is_loaded() const { return !program_->file.is_none(); }
  const std::vector<Example>& imported_examples() const {
    return origin_->examples;
  }
  const core::Program& program() const { return *program_; }

  // The build features without which a runtime cannot load the program's file.
  std::set<std::string> NeededFeatures() const;

  // The module's own methods, without __setstate__ and the like and without
  // those that only produce bundled inputs.
  std::vector<const core::Function*> Methods() const;

 private:
  // What all copies of a model share. Its program never runs.
  struct Origin {
    std::unique_ptr<const core::Program> program;
    ModelFile file;
    std::vector<Example> examples;
  };

  explicit Model(std::shared_ptr<const Origin> origin);
  absl::Status Error(const core::Status& status) const;

  std::shared_ptr<const Origin> origin_;
  std::unique_ptr<core::Program> program_;
};

// Whether torch.utils.bundled_inputs added the method.
bool ProducesBundledInputs(const core::Function& function);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_MODEL_H_
