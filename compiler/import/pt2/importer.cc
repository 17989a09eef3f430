#include "compiler/import/pt2/importer.h"

#include <map>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/builder.h"
#include "compiler/import/pt2/archive.h"
#include "compiler/import/pt2/inputs.h"
#include "compiler/import/pt2/nodes.h"
#include "compiler/import/pt2/wrapped_weights.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Var;

class ModuleBuilder {
 public:
  ModuleBuilder(const Archive& archive, graph::Module& module)
      : archive_(archive),
        program_(archive.program),
        module_(module),
        forward_(module.AddMethod("forward")),
        builder_(forward_.graph.body()) {}

  absl::Status Run() {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> inputs, AddInputs());
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> outputs,
                             AddNodes(program_, inputs, forward_.graph.body()));
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> returned,
                             WriteBack(outputs));
    std::span<const Typed> leaves = returned;
    WHITTLE_ASSIGN_OR_RETURN(const Typed result, Nest(program_.result, leaves));
    if (!leaves.empty()) return Damaged("the graph has too many outputs");
    forward_.return_type = result.type;
    forward_.graph.body()->AddResult(result.var);
    return absl::OkStatus();
  }

 private:
  // The graph takes the weights as inputs too. Here they become attributes.
  absl::StatusOr<std::vector<Typed>> AddInputs() {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> leaves,
                             AddCheckedParameters(program_, forward_));
    auto leaf = leaves.begin();
    std::vector<Typed> inputs;
    for (size_t i = 0; i < program_.inputs.size(); ++i) {
      const std::string& path = program_.inputs[i].weight;
      if (path.empty()) {
        user_inputs_[program_.graph.inputs[i].name] = leaf->var;
        inputs.push_back(*leaf++);
        continue;
      }
      const auto weight = archive_.weights.find(path);
      if (weight == archive_.weights.end())
        return Damaged(absl::StrCat("the weight ", path, " is missing"));
      Var*& attribute = weights_[path];
      if (attribute == nullptr) {
        attribute = builder_.GetAttribute(
            forward_.self(), module_.AddAttribute(path, weight->second));
      }
      inputs.push_back({attribute, "Tensor"});
    }
    return inputs;
  }

  // After run_decompositions(), a graph returns the new values of buffers and
  // inputs in place of writing to them. Returns the other outputs.
  absl::StatusOr<std::vector<Typed>> WriteBack(
      const std::vector<Typed>& outputs) {
    if (outputs.size() != program_.outputs.size())
      return Damaged("the signature does not match the graph");
    std::vector<Typed> returned;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const OutputSpec& spec = program_.outputs[i];
      if (spec.written_weight.empty() && spec.written_input.empty()) {
        returned.push_back(outputs[i]);
        continue;
      }
      Var* const target = spec.written_input.empty()
                              ? weights_[spec.written_weight]
                              : user_inputs_[spec.written_input];
      if (target == nullptr) return Damaged("an output replaces nothing");
      builder_.Call("aten::copy_", {target, outputs[i].var});
    }
    return returned;
  }

  // Takes the tree's leaves from the front of `leaves`.
  absl::StatusOr<Typed> Nest(const Tree& tree, std::span<const Typed>& leaves) {
    if (tree.form == Tree::Form::kLeaf) {
      if (leaves.empty()) return Damaged("the graph has too few outputs");
      return std::exchange(leaves, leaves.subspan(1)).front();
    }
    std::vector<Var*> items;
    std::vector<std::string> types;
    for (size_t i = 0; i < tree.children.size(); ++i) {
      WHITTLE_ASSIGN_OR_RETURN(Typed child, Nest(tree.children[i], leaves));
      if (tree.form == Tree::Form::kDict)
        items.push_back(builder_.Constant(tree.keys[i]));
      items.push_back(child.var);
      types.push_back(std::move(child.type));
    }
    const std::string type = ContainerType(tree, types);
    if (tree.form == Tree::Form::kTuple)
      return Typed{builder_.Tuple(items), type};
    if (tree.form == Tree::Form::kList)
      return Typed{builder_.List(type, items), type};
    return Typed{builder_.Dict(type, items), type};
  }

  const Archive& archive_;
  const Program& program_;
  graph::Module& module_;
  graph::Method& forward_;
  graph::Builder builder_;
  std::map<std::string, Var*> weights_;      // By path.
  std::map<std::string, Var*> user_inputs_;  // By their names in the graph.
};

absl::StatusOr<Imported> Import(const model::ModelFile& file) {
  WHITTLE_ASSIGN_OR_RETURN(Archive archive, ReadArchive(file));
  constexpr std::string_view kClassName = "__torch__.Exported";
  Imported imported = {graph::Module(kClassName)};
  WHITTLE_RETURN_IF_ERROR(ModuleBuilder(archive, imported.module).Run());
  WHITTLE_RETURN_IF_ERROR(UnwrapWeights(imported.module));
  if (archive.sample_inputs)
    imported.examples.push_back({"forward", *std::move(archive.sample_inputs)});
  return {std::move(imported)};
}

Survey SurveyArchive(const model::ModelFile& file) {
  const Inventory inventory = ReadInventory(file);
  Survey survey = {.obstacles = inventory.obstacles};
  if (inventory.parameters) {
    survey.methods = {absl::StrCat(
        "forward(", absl::StrJoin(*inventory.parameters, ", "), ")")};
  }
  for (const auto& [target, uses] : inventory.targets) {
    const std::string name = OperatorName(target);
    survey.operator_uses[name] += uses;
    if (IsLacking(name)) survey.missing_operators.insert(name);
  }
  return survey;
}

}  // namespace

const Importer kImporter = {"torch.export archive", IsArchive, Import,
                            SurveyArchive};

}  // namespace whittle::compiler::pt2
