#include "compiler/passes/declare_ranks.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/graph/builder.h"
#include "runtime/core/tensor.h"

namespace whittle::compiler {
namespace {

using graph::Builder;

void RequireRank(Builder& b, graph::Var* input, int rank,
                 const std::string& name) {
  const graph::Node* const check =
      b.If(b.Call("aten::eq.int", {b.Dim(input), b.Constant(rank)}), 0);
  Builder(check->block(1))
      .Raise(b.String(absl::StrCat(
                 name, " must have the rank ", rank,
                 ", as input_ranks declared when the model was optimised")),
             "builtins.ValueError");
}

}  // namespace

absl::Status DeclareInputRanks(graph::Module& module, std::string_view ranks,
                               const std::vector<model::Example>& examples) {
  if (ranks.empty()) return absl::OkStatus();
  const auto refuse = [&](const auto&... cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("input_ranks is \"", ranks, "\", but ", cause...));
  };
  const graph::Method* const forward = module.FindMethod("forward");
  if (forward == nullptr)
    return refuse("the model has no method forward; leave it out");
  graph::Block* const body = forward->graph.body();
  Builder b =
      body->first() != nullptr ? Builder::Before(body->first()) : Builder(body);

  const std::vector<std::string_view> entries = absl::StrSplit(ranks, ';');
  for (size_t i = 0; i < entries.size(); ++i) {
    if (absl::StripAsciiWhitespace(entries[i]).empty()) continue;
    int rank = 0;
    if (!absl::SimpleAtoi(entries[i], &rank) || graph::OnlyRank(rank) == 0) {
      return refuse("a rank is a number from 0 to ", kMaxRank,
                    "; give one for each input, as in \"4;2\"");
    }
    if (i + 1 >= forward->parameters.size()) {
      return refuse("forward has no input ", i, "; give at most ",
                    forward->parameters.size() - 1, " ranks");
    }
    const std::string& type = forward->parameters[i + 1].type;
    if (!type.empty() && type != "Tensor") {
      return refuse("input ", i, " of forward is ", type,
                    " and not Tensor; leave its entry empty");
    }
    for (const model::Example& example : examples) {
      if (example.method != "forward" || i >= example.inputs.size()) continue;
      const core::Tensor* const given = example.inputs[i].tensor();
      if (given != nullptr && given->rank() != rank) {
        return refuse("input ", i, " of an example has the rank ",
                      given->rank(), "; correct the one or the other");
      }
    }
    RequireRank(b, body->parameters()[i + 1], rank,
                absl::StrCat("input ", i, " of forward"));
  }
  return absl::OkStatus();
}

}  // namespace whittle::compiler
