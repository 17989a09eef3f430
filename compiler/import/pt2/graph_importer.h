// What the importers of single nodes have to work with. nodes.cc defines it.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_GRAPH_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_PT2_GRAPH_IMPORTER_H_

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/builder.h"
#include "compiler/import/pt2/autocast.h"
#include "compiler/import/pt2/calls.h"
#include "compiler/import/pt2/declared_types.h"
#include "compiler/import/pt2/layouts.h"
#include "compiler/import/pt2/numbers.h"
#include "compiler/import/pt2/program.h"
#include "compiler/import/pt2/vmap.h"

namespace whittle::compiler::pt2 {

using Values = std::vector<Typed>;

std::vector<graph::Var*> VarsOf(std::span<const Typed> values);

// What a graph and its subgraphs share.
struct Findings {
  const Program& program;
  TypeDeclarer types;
  std::vector<TracedLayout>& layouts;
  std::set<std::string> missing;
  bool was_traced_under_autocast = false;
};

// Imports one graph. Its names are its own: subgraphs get all that they use as
// inputs.
class GraphImporter {
 public:
  GraphImporter(const Graph& exported, graph::Builder builder,
                Findings& findings)
      : exported_(exported),
        builder_(builder),
        findings_(findings),
        vmaps_(builder) {}

  absl::StatusOr<Values> Run(const Values& inputs);
  absl::Status Import(const Node& node);

  const Program& program() const { return findings_.program; }
  const Graph& exported() const { return exported_; }
  graph::Builder& builder() { return builder_; }
  VmapNest& vmaps() { return vmaps_; }

  absl::StatusOr<Typed> Resolve(const Argument& argument);
  // The values of the arguments, with lists spliced in.
  absl::StatusOr<Values> Flatten(std::span<const Argument> arguments);
  absl::StatusOr<Operands> OperandsOf(const Node& call);
  absl::Status Define(const std::vector<Argument>& outputs,
                      const std::vector<graph::Var*>& vars);
  // For a loop's results, whose types and layouts only the export knows.
  absl::Status DefineAsTraced(const std::vector<Argument>& outputs,
                              const std::vector<graph::Var*>& vars);
  void Forget(const std::string& name) { values_.erase(name); }

  // Imports the graph that is the node's input at `position`. Without
  // `autocast`, it runs under autocast if this one does.
  absl::StatusOr<Values> ImportSubgraph(
      const Node& node, size_t position, const Values& inputs,
      graph::Builder builder, std::optional<bool> autocast = std::nullopt);
  // Says that those inputs of that graph, which are defined in `block`, may
  // have other strides than when it was traced.
  void NoteLayouts(const Graph& subgraph, std::span<const Typed> first_inputs,
                   graph::Block* block);

  // Goes on with stand-ins for the outputs, to find the other missing ones.
  absl::Status NoteMissing(const Node& node, const std::string& name);

 private:
  absl::Status ImportCall(const Node& node, const std::string& name);
  void CastOperands(const Node& call, const Cast& cast, Operands& operands);
  absl::Status ImportArithmetic(const Node& node);

  const Graph& exported_;
  graph::Builder builder_;
  Findings& findings_;
  VmapNest vmaps_;
  bool autocast_ = false;
  std::map<std::string, Typed> values_;
};

// Imports a node that does not become one call.
using Step = absl::Status (*)(GraphImporter& importer, const Node& node);

// Null if it is not the name of a higher-order operator or a part of vmap.
// higher_order.cc defines it.
Step HigherOrderStep(std::string_view name);

// As Python's bool().
graph::Var* Truth(graph::Builder builder, const Typed& value);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_GRAPH_IMPORTER_H_
