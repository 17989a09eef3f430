// What a set of models needs from the operator library.

#ifndef WHITTLE_TRACER_SELECTION_H_
#define WHITTLE_TRACER_SELECTION_H_

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "catalog/dtype_flow.h"
#include "catalog/table_source.h"

namespace whittle::tracer {

struct SelectedOperator {
  // Models name it, but it cannot run or is not to: it gets no code.
  bool name_only = true;
  catalog::KernelNeeds kernels;
  std::set<std::string> models;  // Those that asked for it.
};

struct Selection {
  // Operators, and custom classes by their qualified names.
  std::map<std::string, SelectedOperator, std::less<>> operators;
  std::set<std::string> features;  // Among catalog/features.h.

  // Links an operator with these kernels, their variants for other shapes, the
  // custom classes of its arguments, and what quantized tensors need.
  SelectedOperator& Link(const catalog::Operator& op,
                         const catalog::KernelNeeds& kernels);
  // The union, which is the same in either order.
  void Merge(const Selection& other);
  catalog::TableContents ToTable() const;
};

// Links the operator of that name at those dtypes. With `all_overloads`, all
// that differ from it only in their overload too. Returns whether there was
// any.
bool LinkByName(std::string_view name, bool all_overloads, DTypeSet dtypes,
                Selection& selection);

// The complex dtypes if an operator of this name, with any overload, makes
// complex tensors, which the others of a list must then take. Otherwise none.
DTypeSet DTypesMadeBy(std::string_view name);

// " (did you mean NAME?)" for the operator that is close to this unknown one,
// or "".
std::string SuggestOperator(std::string_view name);

// Links operators that a user lists, in any spelling, at every dtype. A name
// without an overload stands for all of them.
absl::Status LinkExtraOperators(const std::vector<std::string>& names,
                                Selection& selection);

std::vector<std::string> FeatureNames();
// Fails, with the nearest name, unless there is such a build feature.
absl::Status CheckFeature(const std::string& name);

// Adds build features that a user lists. With "upgraders" come the old meanings
// of the operators that are linked so far.
absl::Status AddFeatures(const std::vector<std::string>& names,
                         Selection& selection);

// One line for each thing in `needed` that a runtime built from `shipped`
// lacks.
std::vector<std::string> FindMissing(const Selection& needed,
                                     const Selection& shipped);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_SELECTION_H_
