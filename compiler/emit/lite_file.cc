#include "compiler/emit/lite_file.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/emit/bytecode.h"
#include "compiler/emit/pickler.h"
#include "compiler/emit/zip_writer.h"
#include "compiler/graph/constants.h"
#include "model/format.h"
#include "runtime/loader/extra_files.h"
#include "util/cord.h"

namespace whittle::compiler {
namespace {

Record VersionRecord(const char* name, int version) {
  return {name, util::CordOf(absl::StrCat(version, "\n"))};
}

void AddPickle(const Pickle& pickle, const char* name, const char* folder,
               std::vector<Record>& records) {
  records.push_back({name, absl::Cord(pickle.bytes)});
  for (size_t i = 0; i < pickle.storages.size(); ++i)
    records.push_back({absl::StrCat(folder, i), pickle.storages[i]});
}

}  // namespace

absl::Cord EmitLiteFile(const core::Program& program,
                        const Attachments& attachments) {
  std::vector<Record> records = {
      VersionRecord(model::kFormatRecord, model::kFormatVersion),
      VersionRecord("version", model::kOperatorVersion),
      {"byteorder", absl::Cord("little")}};
  if (!attachments.input_record.empty()) {
    records.push_back(
        {model::kInputsRecord, absl::Cord(attachments.input_record)});
  }
  for (const auto& [name, contents] : attachments.extra_files)
    records.push_back({loader::kExtraFolder + name, absl::Cord(contents)});
  const std::span pending(program.pending.begin(), program.pending.end());
  AddPickle(PickleValue(BytecodeOf(program), pending), "bytecode.pkl",
            "constants/", records);
  AddPickle(PickleValue(program.module, pending), "data.pkl", "data/", records);
  return WriteZip(records);
}

absl::Cord EmitExamplesFile(const std::vector<model::Example>& examples) {
  using enum core::Kind;
  const core::Value calls = graph::SequenceOf(kTuple, {});
  for (const model::Example& example : examples) {
    if (example.made_up) continue;
    graph::AppendTo(
        calls,
        graph::SequenceOf(kTuple, {graph::StringOf(example.method),
                                   graph::SequenceOf(kTuple, example.inputs)}));
  }
  std::vector<Record> records = {
      {model::kExamplesRecord, absl::Cord(model::kExamplesVersion)}};
  AddPickle(PickleValue(calls), "data.pkl", "data/", records);
  return WriteZip(records);
}

}  // namespace whittle::compiler
