#include "compiler/import/pt2/importer.h"

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/builder.h"
#include "compiler/import/pt2/archive.h"
#include "compiler/import/pt2/inputs.h"
#include "compiler/import/pt2/layouts.h"
#include "compiler/import/pt2/nodes.h"
#include "compiler/import/pt2/shared_weights.h"
#include "compiler/import/pt2/wrapped_weights.h"
#include "re2/re2.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Var;

class MethodBuilder {
 public:
  MethodBuilder(const Export& exported, SharedWeights& shared,
                graph::Module& module)
      : exported_(exported),
        program_(exported.program),
        shared_(shared),
        method_(module.AddMethod(exported.method)),
        builder_(method_.graph.body()) {}

  absl::Status Run() {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> inputs, AddInputs());
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> outputs,
                             AddNodes(program_, inputs, method_, layouts_));
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> returned,
                             WriteBack(outputs));
    std::span<const Typed> leaves = returned;
    WHITTLE_ASSIGN_OR_RETURN(const Typed result, Nest(program_.result, leaves));
    if (!leaves.empty()) return Damaged("the graph has too many outputs");
    method_.return_type = result.type;
    method_.graph.body()->AddResult(result.var);
    RestoreLayouts(method_.graph, layouts_);
    return absl::OkStatus();
  }

 private:
  // The graph takes the weights as inputs too. Here they become attributes.
  absl::StatusOr<std::vector<Typed>> AddInputs() {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Typed> leaves,
                             AddCheckedParameters(program_, method_));
    auto leaf = leaves.begin();
    std::vector<Typed> inputs;
    for (size_t i = 0; i < program_.inputs.size(); ++i) {
      const InputSpec& spec = program_.inputs[i];
      const std::string& path = spec.weight;
      if (spec.is_token) {
        inputs.push_back(TypedConstant(builder_, {}));
        continue;
      }
      if (spec.is_users()) {
        if (spec.tensor)
          layouts_.push_back({leaf->var, method_.graph.body(), &*spec.tensor});
        user_inputs_[program_.graph.inputs[i].name] = leaf->var;
        inputs.push_back(*leaf++);
        continue;
      }
      const auto weight = exported_.weights.find(path);
      if (weight == exported_.weights.end())
        return Damaged(absl::StrCat("the weight ", path, " is missing"));
      Var*& attribute = weights_[path];
      if (attribute == nullptr) {
        attribute = builder_.GetAttribute(method_.self(),
                                          shared_.SlotOf(path, weight->second));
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
      if (spec.is_token) continue;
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

  const Export& exported_;
  const Program& program_;
  SharedWeights& shared_;
  graph::Method& method_;
  graph::Builder builder_;
  std::map<std::string, Var*> weights_;      // By path.
  std::map<std::string, Var*> user_inputs_;  // By their names in the graph.
  std::vector<TracedLayout> layouts_;
};

absl::Status CheckMethodName(const std::string& name,
                             const graph::Module& module) {
  static const RE2& identifier = *new RE2(R"([A-Za-z_]\w*)");
  const char* fault = nullptr;
  if (!RE2::FullMatch(name, identifier)) fault = "is not an identifier";
  if (name.starts_with("__") || name.starts_with("_inflate_helper") ||
      absl::StrContains(name, "bundled_input"))
    fault = "is reserved by PyTorch";
  if (module.FindMethod(name) != nullptr) fault = "is used twice";
  if (fault == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the method name \"", name, "\" ", fault, "; choose another"));
}

// Makes one module of the programs of any number of archives.
class ModuleBuilder {
 public:
  // A `method` that is not empty names the archive's only program.
  absl::Status Add(const model::ModelFile& file, const std::string& method) {
    WHITTLE_ASSIGN_OR_RETURN(Archive archive, ReadArchive(file));
    if (!method.empty()) {
      if (archive.exports.size() > 1) {
        return absl::InvalidArgumentError(
            absl::StrCat("it has ", archive.exports.size(),
                         " programs, and so cannot be the one method ", method,
                         "; give it as the model"));
      }
      archive.exports[0].method = method;
    }
    for (Export& exported : archive.exports)
      WHITTLE_RETURN_IF_ERROR(AddMethod(exported));
    for (const auto& [name, contents] : archive.extra_files)
      WHITTLE_RETURN_IF_ERROR(
          AddExtraFile(name, contents, archive.exports[0].method));
    imported_.warnings.insert(imported_.warnings.end(),
                              archive.warnings.begin(), archive.warnings.end());
    return absl::OkStatus();
  }

  absl::StatusOr<Imported> Finish() && {
    WHITTLE_RETURN_IF_ERROR(UnwrapWeights(imported_.module));
    for (const std::string& path : weights_.UnsharedState()) {
      imported_.warnings.push_back(absl::StrCat(
          "the methods do not share the buffer ", path,
          ", since they were exported with different values in it"));
    }
    return std::move(imported_);
  }

 private:
  absl::Status AddMethod(Export& exported) {
    WHITTLE_RETURN_IF_ERROR(CheckMethodName(exported.method, imported_.module));
    weights_.Unite(exported.weights);
    WHITTLE_RETURN_IF_ERROR(
        MethodBuilder(exported, weights_, imported_.module).Run());
    if (!exported.sample) return absl::OkStatus();
    const Sample& sample = *exported.sample;
    const bool made_up = !sample.why_made_up.empty();
    imported_.examples.push_back({exported.method, sample.inputs, made_up});
    if (made_up) {
      imported_.warnings.push_back(absl::StrCat(
          "the sample inputs of ", exported.method, " cannot be read (",
          sample.why_made_up, "), so others of the same shapes are made up"));
    }
    return absl::OkStatus();
  }

  absl::Status AddExtraFile(const std::string& name,
                            const std::string& contents,
                            const std::string& method) {
    const auto add_as = [&](const std::string& path) {
      return imported_.module.extra_files.try_emplace(path, contents)
                 .first->second == contents;
    };
    if (add_as(name)) return absl::OkStatus();
    const std::string moved = absl::StrCat(method, "/", name);
    if (!add_as(moved)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "another archive has a different extra file ", name, "; rename one"));
    }
    imported_.warnings.push_back(
        absl::StrCat("the archives differ in the extra file ", name,
                     ", so that of ", method, " is kept as ", moved));
    return absl::OkStatus();
  }

  Imported imported_ = {graph::Module(std::string_view("__torch__.Exported"))};
  SharedWeights weights_{imported_.module};
};

absl::StatusOr<Imported> Import(const model::ModelFile& file) {
  ModuleBuilder builder;
  WHITTLE_RETURN_IF_ERROR(builder.Add(file, ""));
  return std::move(builder).Finish();
}

Survey SurveyArchive(const model::ModelFile& file) {
  Survey survey;
  for (const auto& [method, inventory] : ReadInventories(file)) {
    survey.obstacles.insert(inventory.obstacles.begin(),
                            inventory.obstacles.end());
    if (inventory.parameters) {
      survey.methods.push_back(absl::StrCat(
          method, "(", absl::StrJoin(*inventory.parameters, ", "), ")"));
    }
    for (const auto& [target, uses] : inventory.targets) {
      const std::string name = OperatorName(target);
      survey.operator_uses[name] += uses;
      if (IsLacking(name)) survey.missing_operators.insert(name);
    }
  }
  return survey;
}

}  // namespace

const Importer kImporter = {"torch.export archive", IsArchive, Import,
                            SurveyArchive};

absl::StatusOr<Imported> ImportJoined(const std::vector<Part>& parts) {
  ModuleBuilder builder;
  for (const auto& [file, method] : parts) {
    const absl::Status status =
        IsArchive(file) ? builder.Add(file, method)
                        : absl::InvalidArgumentError(
                              "only archives from torch.export.save can be "
                              "joined as methods");
    if (!status.ok()) return file.Named(status);
  }
  return std::move(builder).Finish();
}

}  // namespace whittle::compiler::pt2
