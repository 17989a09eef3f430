// Lets a user promise the ranks of a model's inputs. A lite file does not say
// them, so the passes must otherwise provide for every rank.

#ifndef WHITTLE_COMPILER_PASSES_DECLARE_RANKS_H_
#define WHITTLE_COMPILER_PASSES_DECLARE_RANKS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/graph/module.h"
#include "model/example.h"

namespace whittle::compiler {

// `ranks` is such as "4;;2", for the inputs of forward in order. An empty or
// missing entry leaves its input free. The method then starts by refusing other
// ranks, and type inference learns from that check as from the model's own.
// It fails if an example has another rank.
absl::Status DeclareInputRanks(graph::Module& module, std::string_view ranks,
                               const std::vector<model::Example>& examples);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_DECLARE_RANKS_H_
