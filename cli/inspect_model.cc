#include "cli/inspect_model.h"

#include <map>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/value_text.h"
#include "compiler/source_model.h"
#include "model/examples.h"
#include "model/values.h"
#include "runtime/loader/compact_format.h"
#include "util/status_macros.h"

namespace whittle::cli {
namespace {

std::string DescribeTensors(const core::Program& program) {
  const std::map<DType, int64_t> bytes = model::TensorBytes(program);
  if (bytes.empty()) return "none";
  return absl::StrJoin(bytes, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " bytes of ", DTypeName(entry.first));
  });
}

std::string Signature(const core::Function& method) {
  std::vector<std::string> parameters;
  for (int64_t i = 1; i < method.parameters.size(); ++i) {
    const core::Parameter& parameter = method.parameters[i];
    std::string& text = parameters.emplace_back(
        parameter.name.is_none()
            ? absl::StrCat("input", i - 1)
            : absl::StrCat(parameter.name.text(), ": ", parameter.type.text()));
    if (!parameter.default_value.is_none())
      absl::StrAppend(&text, " = ", ValueText(parameter.default_value));
  }
  return absl::StrCat(
      core::MethodName(method), "(", absl::StrJoin(parameters, ", "), ")",
      method.return_type.is_none() ? "" : " -> ", method.return_type.text());
}

std::string DescribeInputs(const model::Model& model) {
  const absl::StatusOr<std::vector<model::Example>> examples =
      model::ExamplesFor(model, {});
  std::string text =
      !model.is_loaded() ? "Sample inputs:\n" : "Bundled inputs:\n";
  if (!examples.ok())
    return absl::StrCat(text, "  cannot be read: ", examples.status().message(),
                        "\n");
  if (examples->empty()) return text + "  none\n";
  if (examples->front().made_up) text = "Inputs made up from its record:\n";
  for (const model::Example& example : *examples) {
    const auto append = [](std::string* out, const core::Value& input) {
      *out += ValueText(input, 0);
    };
    absl::StrAppend(&text, "  ", example.method, "(",
                    absl::StrJoin(example.inputs, ", ", append), ")\n");
  }
  return text;
}

std::string DescribeOperators(const compiler::Survey& survey) {
  std::string text = "Operators and classes, with their uses:\n";
  for (const auto& [name, number] : survey.operator_uses) {
    absl::StrAppendFormat(
        &text, "%6d  %s%s\n", number, name,
        survey.missing_operators.contains(name) ? "  (Whittle lacks it)" : "");
  }
  return text;
}

compiler::Survey SurveyOperators(const core::Program& program) {
  compiler::Survey survey;
  const auto count = [&](const core::OperatorUse& use) {
    ++survey.operator_uses[use.name.text()];
    if (!use.runnable()) survey.missing_operators.insert(use.name.text());
  };
  for (const core::PendingState& pending : program.pending) {
    if (pending.method == nullptr) count(pending.custom_class);
  }
  for (const core::Function& function : program.functions) {
    for (const core::Instruction& instruction : function.code) {
      if (instruction.opcode == core::Opcode::kOperator)
        count(function.operators[instruction.x]);
    }
  }
  return survey;
}

std::string Heading(const model::ModelFile& file, std::string_view format) {
  return absl::StrCat(file.name(), ": ", file.size(), " bytes, ", format, "\n");
}

std::string DescribeModel(const model::Model& model, std::string_view format,
                          std::string_view details = "") {
  std::string text = absl::StrCat(Heading(model.file(), format), details,
                                  "Tensors: ", DescribeTensors(model.program()),
                                  "\nMethods:\n");
  for (const core::Function* method : model.Methods())
    absl::StrAppend(&text, "  ", Signature(*method), "\n");
  return absl::StrCat(text, DescribeInputs(model),
                      DescribeOperators(SurveyOperators(model.program())));
}

absl::StatusOr<std::string> DescribeRefused(const model::ModelFile& file,
                                            const compiler::Importer& importer,
                                            const absl::Status& refusal) {
  compiler::Survey survey = importer.survey(file);
  if (survey.obstacles.empty() && survey.missing_operators.empty() &&
      !absl::IsUnimplemented(refusal))
    return refusal;
  survey.obstacles.emplace(
      absl::StripPrefix(refusal.message(), file.name() + ": "));
  std::string text = Heading(file, importer.format) + "Methods:\n";
  for (const std::string& method : survey.methods)
    absl::StrAppend(&text, "  ", method, "\n");
  return absl::StrCat(text, DescribeOperators(survey),
                      "It cannot be imported:\n  ",
                      absl::StrJoin(survey.obstacles, "\n  "), "\n");
}

}  // namespace

absl::StatusOr<std::string> DescribeFile(const std::string& path,
                                         const std::string& init_net) {
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                           model::ModelFile::Map(path));
  const compiler::Importer* const importer = compiler::FindImporter(file);
  const absl::StatusOr<compiler::SourceModel> source =
      compiler::SourceModel::Open(file, init_net);
  if (!source.ok()) {
    if (importer == nullptr) return source.status();
    return DescribeRefused(file, *importer, source.status());
  }
  const model::Model& model = source->original();
  if (importer != nullptr && importer->describe != nullptr)
    return DescribeModel(model, importer->format, importer->describe(file));
  if (loader::compact::IsCompact(
          // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
          {file.bytes().data(), std::ssize(file.bytes())}))
    return DescribeModel(model, "compact file");
  return DescribeModel(model,
                       importer != nullptr
                           ? importer->format
                           : absl::StrCat("bytecode version ",
                                          model.program().bytecode_version));
}

}  // namespace whittle::cli
