#include "compiler/import/torchscript/importer.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "compiler/import/lite/importer.h"
#include "compiler/import/torchscript/archive.h"
#include "compiler/import/torchscript/legacy.h"
#include "compiler/import/torchscript/methods.h"
#include "compiler/import/torchscript/objects.h"
#include "compiler/import/torchscript/pickles.h"
#include "compiler/lower/lower.h"
#include "model/examples.h"
#include "model/model.h"
#include "runtime/loader/extra_files.h"
#include "util/status_macros.h"

namespace whittle::compiler::torchscript {
namespace {

constexpr int64_t kMaxSourceBytes = 64 << 20;

bool IsTorchScript(const model::ModelFile& file) {
  // A lite file has all that a full one does, and its bytecode too.
  return !file.Record("bytecode.pkl") &&
         (file.Record(kConstantsRecord) || file.Record(kLegacyRecord));
}

bool IsExported(const Class& owner, const std::string& method) {
  return method != "__getstate__" && method != "__setstate__" &&
         std::ranges::count(owner.pre_hooks, method) == 0 &&
         std::ranges::count(owner.hooks, method) == 0;
}

class ModuleReader {
 public:
  explicit ModuleReader(const model::ModelFile& file) : file_(file) {}

  absl::StatusOr<graph::Module> Run() {
    try {
      const Archive archive(file_);
      graph::Module module(ReadObject(archive));
      AddMethods(module);
      // ModelFile has unpacked these already.
      module.extra_files = archive.ReadAll(loader::kExtraFolder, "", INT64_MAX);
      return module;
    } catch (const ImportError& error) {
      return error.status();
    }
  }

  // What Run came across.
  Survey Findings() const {
    Survey survey = {signatures_, translation_.operator_uses};
    for (const auto& [name, methods] : translation_.lacking)
      survey.missing_operators.insert(name);
    return survey;
  }

 private:
  core::Value Restore(const Unpickled& saved) {
    is_restored_ = RestoreObjects(saved.objects, translation_) && is_restored_;
    return saved.value;
  }

  core::Value ReadObject(const Archive& archive) {
    translation_.operator_version = archive.OperatorVersion();
    const bool is_legacy = !archive.Has(kConstantsRecord);
    const std::string folder = is_legacy ? "libs/" : "code/";
    for (const auto& [path, source] :
         archive.ReadAll(folder, ".py", kMaxSourceBytes)) {
      translation_.definitions.AddSource(
          absl::StrCat(folder, path, ".py"),
          absl::StrReplaceAll(path, {{"/", "."}}), source);
    }
    if (!is_legacy)
      translation_.constants = Restore(ReadPickle(file_, "constants"));
    core::Value object =
        Restore(is_legacy ? ReadLegacyModule(archive, translation_)
                          : ReadPickle(file_, "data"));
    if (!object.is(core::Kind::kObject) || graph::IsCustomObject(object))
      Damaged("it has no module");
    return object;
  }

  void NoteSignature(const Statement& method) {
    std::vector<std::string> names;
    for (size_t i = 1; i < method.parameters.size(); ++i)
      names.push_back(method.parameters[i].name);
    signatures_.push_back(
        absl::StrCat(method.name, "(", absl::StrJoin(names, ", "), ")"));
  }

  // The import fails with forward; or, if there is none, with all the others.
  void AddMethods(graph::Module& module) {
    Class& owner = translation_.definitions.ClassNamed(module.class_name());
    const core::Value self =
        is_restored_ && translation_.instances[owner.name] == 1
            ? module.object()
            : core::Value();
    const bool has_forward = owner.FindMethod("forward") != nullptr;
    absl::Status failure;
    bool has_working_method = false;
    for (const std::string& name : owner.method_names) {
      translation_.Step(
          static_cast<int>(owner.pre_hooks.size() + owner.hooks.size()));
      if (!IsExported(owner, name)) continue;
      NoteSignature(*owner.FindMethod(name)->definition);
      const absl::Status status =
          AddMethod(translation_, owner, name, self, module);
      if (has_forward && name != "forward") continue;
      failure.Update(status);
      has_working_method = has_working_method || status.ok();
    }
    AddInterfaceMethods(translation_, module);
    if (has_working_method) failure = absl::OkStatus();
    if (!is_restored_ || absl::IsUnimplemented(failure))
      failure = LackingOperators(translation_);
    ThrowIfError(failure);
  }

  const model::ModelFile& file_;
  Translation translation_;
  bool is_restored_ = true;
  std::vector<std::string> signatures_;
};

// Runs the methods that give the bundled inputs, and takes them out. If they
// fail, the model has no examples.
absl::Status TakeBundledInputs(const model::ModelFile& file,
                               Imported& imported) {
  graph::Module& module = imported.module;
  if (module.FindMethod("get_all_bundled_inputs") == nullptr &&
      module.FindMethod("get_bundled_inputs_functions_and_info") == nullptr)
    return absl::OkStatus();
  WHITTLE_ASSIGN_OR_RETURN(std::unique_ptr<core::Program> program,
                           Lower(module));
  const model::Model model(std::move(program), file, {});
  imported.examples =
      model::StoredExamples(model).value_or(std::vector<model::Example>());
  for (size_t i = 0; i < module.methods.size(); ++i) {
    if (model::ProducesBundledInputs(model.program().functions[i]))
      module.methods[i] = nullptr;
  }
  std::erase(module.methods, nullptr);
  RemoveBundledInputs(module.object());
  return absl::OkStatus();
}

absl::StatusOr<Imported> Import(const model::ModelFile& file) {
  WHITTLE_ASSIGN_OR_RETURN(graph::Module module, ImportWithBundledInputs(file));
  Imported imported = {std::move(module)};
  WHITTLE_RETURN_IF_ERROR(TakeBundledInputs(file, imported));
  return {std::move(imported)};
}

Survey SurveyFile(const model::ModelFile& file) {
  ModuleReader reader(file);
  reader.Run().IgnoreError();
  return reader.Findings();
}

}  // namespace

absl::StatusOr<graph::Module> ImportWithBundledInputs(
    const model::ModelFile& file) {
  return ModuleReader(file).Run();
}

const Importer kImporter = {"full TorchScript", IsTorchScript, Import,
                            SurveyFile};

}  // namespace whittle::compiler::torchscript
