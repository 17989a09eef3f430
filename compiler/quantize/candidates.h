// The weights that the automatic choice may narrow.

#ifndef WHITTLE_COMPILER_QUANTIZE_CANDIDATES_H_
#define WHITTLE_COMPILER_QUANTIZE_CANDIDATES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "compiler/graph/module.h"
#include "compiler/weights/packing.h"

namespace whittle::compiler {

// A float32 weight, which can stand in the module as any of its narrow forms
// would give it. It is the original again once this is gone.
class Candidate {
 public:
  struct Form {
    WeightFormat format;
    int64_t bytes;
    double squared_error;  // The sum over its elements.
  };

  // `views` show the same elements. `reader` names an operator that uses them.
  Candidate(std::vector<core::Value> views, const std::string& reader,
            bool takes_int4);
  Candidate(const Candidate&) = delete;
  Candidate& operator=(const Candidate&) = delete;
  ~Candidate() { Take(0); }

  const std::vector<core::Value>& views() const { return views_; }
  const std::string& description() const { return description_; }
  // From float32 down to the narrowest.
  const std::vector<Form>& forms() const { return forms_; }

  const Form& taken() const { return forms_[taken_]; }
  void Take(int form);

 private:
  core::Value Widened(int form) const;

  std::vector<core::Value> views_;
  std::string description_;
  core::Value original_;
  std::vector<Form> forms_;
  std::vector<NarrowWeight> narrow_;  // One fewer than the forms.
  int taken_ = 0;
};

// In the order of their first use.
std::vector<std::unique_ptr<Candidate>> FindCandidates(graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_QUANTIZE_CANDIDATES_H_
