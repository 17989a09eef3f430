#include "compiler/import/pt2/missing_operators.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace whittle::compiler::pt2 {
namespace {

// Only PyTorch's own operators and transforms have decompositions.
bool MayDecompose(std::string_view name) {
  return name.starts_with("aten::") || name.starts_with("torch._functorch.");
}

// Control flow and Python's own functions have no schema to implement.
bool CanBeCustom(std::string_view name) {
  return absl::StrContains(name, "::") && !name.starts_with("higher_order::");
}

}  // namespace

absl::Status LacksOperators(std::string_view method,
                            const std::set<std::string>& names,
                            bool is_decomposed) {
  std::string message =
      absl::StrCat(method, " needs operators that Whittle lacks: ",
                   absl::StrJoin(names, ", "), "; ");
  if (!is_decomposed && std::ranges::any_of(names, MayDecompose)) {
    message +=
        "try saving the result of run_decompositions(), which replaces many "
        "operators with simpler ones, or else ";
  }
  message += "export the model without them";
  if (std::ranges::all_of(names, CanBeCustom))
    message += ", or write them yourself and name them in custom_ops";
  return absl::UnimplementedError(message);
}

}  // namespace whittle::compiler::pt2
