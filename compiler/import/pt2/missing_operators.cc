#include "compiler/import/pt2/missing_operators.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace whittle::compiler::pt2 {
namespace {

// Those that PyTorch 2.9 decomposes into operators that Whittle has. It
// decomposes others too, such as fft_rfft, but into ones that Whittle lacks.
// tests/models/advice_test.py tries each.
constexpr std::string_view kDecomposable[] = {"_chunk_cat",
                                              "_unsafe_masked_index",
                                              "cosine_embedding_loss",
                                              "cumulative_trapezoid",
                                              "gradient",
                                              "hinge_embedding_loss",
                                              "isreal",
                                              "linalg_tensorinv",
                                              "linalg_tensorsolve",
                                              "linalg_vander",
                                              "margin_ranking_loss",
                                              "multi_margin_loss",
                                              "multilabel_margin_loss",
                                              "mvlgamma",
                                              "norm_except_dim",
                                              "poisson_nll_loss",
                                              "special_multigammaln",
                                              "trapezoid",
                                              "trapz",
                                              "triplet_margin_loss",
                                              "vander"};

bool IsDecomposable(std::string_view name) {
  return absl::ConsumePrefix(&name, "aten::") &&
         std::ranges::count(kDecomposable, name.substr(0, name.find('.'))) > 0;
}

// Control flow and Python's own functions have no schema to implement.
bool CanBeCustom(std::string_view name) {
  return absl::StrContains(name, "::") && !name.starts_with("higher_order::");
}

}  // namespace

absl::Status LacksOperators(const std::set<std::string>& names,
                            bool is_decomposed) {
  std::vector<std::string_view> replaced;
  for (const std::string& name : names) {
    if (!is_decomposed && IsDecomposable(name)) replaced.push_back(name);
  }
  std::string message =
      absl::StrCat("forward needs operators that Whittle lacks: ",
                   absl::StrJoin(names, ", "));
  if (!replaced.empty()) {
    absl::StrAppend(
        &message, "; save the result of run_decompositions(), which replaces ",
        absl::StrJoin(replaced, ", "));
  }
  if (replaced.size() < names.size()) {
    absl::StrAppend(&message, "; export the model without ",
                    replaced.empty() ? "them" : "the others");
    if (std::ranges::all_of(names, CanBeCustom))
      message += ", or write them yourself and name them in custom_ops";
  }
  return absl::UnimplementedError(message);
}

}  // namespace whittle::compiler::pt2
