// Checks that an optimised model does what the original does.

#ifndef WHITTLE_COMPILER_VERIFY_H_
#define WHITTLE_COMPILER_VERIFY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/difference.h"
#include "model/example.h"
#include "model/model.h"

namespace whittle::compiler {

struct Verification : Difference {
  int runs = 0;
  // Redrawn runs that were over the tolerance, but tell nothing: on them the
  // original differs from itself about as much after a nudge of its inputs.
  int unstable_runs = 0;
  // Runs of a quantized model that were over the tolerance, but on which the
  // original differs from itself about as much if it rounds ties otherwise.
  int tied_runs = 0;
  double tied_error = 0;  // The largest on those runs.
};

// Holds the original's answers, so that two models are never in memory at once.
//
// A model runs on each example, and on two more with the floats redrawn. The
// results are compared, and whatever is written to the inputs. The runs follow
// one another on one fresh copy, so a model's state is compared too.
class Verifier {
 public:
  // Runs the original, which must outlive the verifier. Fails if it cannot run
  // an example, unless that is made up: then the example is left out.
  static absl::StatusOr<Verifier> Start(const model::Model& original,
                                        std::vector<model::Example> examples,
                                        bool redraws = true);

  const std::vector<model::Example>& examples() const { return examples_; }

  // These fail only if a limit ends the run of just one of the two models.
  absl::StatusOr<Verification> Verify(const model::Model& optimized,
                                      double tolerance) const;
  // On the examples alone, without redrawn runs.
  absl::StatusOr<Difference> Compare(const model::Model& optimized,
                                     double tolerance) const;
  // The error on each of the first `count` examples, with no allowance.
  absl::StatusOr<std::vector<double>> Errors(const model::Model& optimized,
                                             size_t count) const;

 private:
  struct Outcome {
    absl::StatusOr<core::Value> result;
    core::Value inputs;  // As the run left them.
  };
  struct Run {
    std::string label;
    model::Example call;
    Outcome want;
  };

  explicit Verifier(const model::Model& original) : original_(&original) {}

  static Outcome Call(model::Model& model, const model::Example& call);
  // A Difference for each of the first `count` runs.
  absl::StatusOr<std::vector<Difference>> Replay(const model::Model& optimized,
                                                 size_t count) const;
  bool RoundingExplains(double error, const model::Example& call) const;
  bool TiesExplain(double error, size_t run) const;

  const model::Model* original_;
  std::vector<model::Example> examples_;
  std::vector<Run> runs_;  // The examples as they were given come first.
  // For each tie breaker that was needed so far, how it moves each run.
  mutable std::vector<std::vector<Difference>> ties_;
};

// As for one of those runs.
std::vector<core::Value> WithFloatsRedrawn(std::vector<core::Value> inputs);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_VERIFY_H_
