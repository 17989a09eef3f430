// Applies an operator's declared dtype rule to sets of dtypes. The operator
// tests check on every case that a real call stays within the answer.

#ifndef WHITTLE_CATALOG_DTYPE_FLOW_H_
#define WHITTLE_CATALOG_DTYPE_FLOW_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace whittle::catalog {

// Kernels by name, with the dtypes at which each is needed.
using KernelNeeds = std::map<std::string, DTypeSet, std::less<>>;

void Merge(const KernelNeeds& from, KernelNeeds& into);

// What an argument may be, whatever its shape and values.
struct ArgumentFacts {
  DTypeSet tensors = 0;  // Those inside lists and objects too.
  DTypeSet numbers = 0;  // bool, int64 and float32 stand for the three kinds.
  DTypeSet named = 0;    // The dtypes that it may name, if it is a ScalarType.
  bool may_be_none = false;
  bool may_be_true = true;
};

ArgumentFacts FactsOf(const core::Value& value);

struct DTypeOutcome {
  KernelNeeds kernels;
  std::vector<DTypeSet> results;  // Of the tensors in each result.
};

// `arguments` includes the defaults.
DTypeOutcome PredictDTypes(const Operator& op,
                           const std::vector<ArgumentFacts>& arguments);

// All that the operator can need if its tensors have any of `dtypes`.
KernelNeeds KernelsAt(const Operator& op, DTypeSet dtypes);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_DTYPE_FLOW_H_
