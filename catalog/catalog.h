// What host tools know about the operator library: its declarations, parsed.

#ifndef WHITTLE_CATALOG_CATALOG_H_
#define WHITTLE_CATALOG_CATALOG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/schema.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::catalog {

using kernels::KernelInfo;

inline constexpr std::string_view kCustomClassPrefix =
    "__torch__.torch.classes.";

enum class Form { kFunctional, kInPlace, kOut };

// One overload of an operator, or a custom class.
struct Operator {
  Schema schema;
  std::string signature;
  Form form = Form::kFunctional;
  const ops::Declaration* declaration = nullptr;
  // Only for a user's operator, which casts nothing: the dtype of each result,
  // or 0 for that of its first tensor.
  std::vector<DTypeSet> custom_results;

  bool is_custom_class() const {
    return schema.name.starts_with(kCustomClassPrefix);
  }
  int out_count() const;
  // The kernels that it declares. Copies and casts are not among them.
  std::vector<const KernelInfo*> kernels() const;
};

using OperatorsByName = std::map<std::string, Operator, std::less<>>;
using KernelsByName = std::map<std::string, const KernelInfo*, std::less<>>;

// A faulty declaration ends the program here, with a message, and so fails the
// build of the full runtime.
const OperatorsByName& AllOperators();
const KernelsByName& AllKernels();

// Adds a user's operator, whose function has the name of its one kernel.
absl::StatusOr<const Operator*> AddCustomOperator(
    Schema schema, core::OperatorFunction function, const KernelInfo& kernel,
    std::vector<DTypeSet> results);

// These return null if there is none.
const Operator* FindOperator(std::string_view name);
const KernelInfo* FindKernel(std::string_view name);
const KernelInfo* FindKernel(uint32_t id);

std::vector<DType> DTypesIn(DTypeSet set);
// Accepts the names of Python's torch, such as "float32", "float" and "long".
std::optional<DType> ParseDType(std::string_view name);
// Such as "float32, int64".
std::string DTypeNames(DTypeSet set);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_CATALOG_H_
