#include "compiler/emit/lite_file.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/emit/bytecode.h"
#include "compiler/emit/pickler.h"
#include "compiler/emit/zip_writer.h"
#include "compiler/format.h"
#include "compiler/graph/constants.h"
#include "runtime/loader/extra_files.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

// That of PyTorch 2.9, whose operators the catalog declares. With a lower one,
// loaders would apply older meanings.
constexpr char kOperatorVersion[] = "10\n";

void AddPickle(const Pickle& pickle, const char* name, const char* folder,
               std::vector<Record>& records) {
  records.push_back({name, pickle.bytes});
  for (size_t i = 0; i < pickle.storages.size(); ++i)
    records.push_back({absl::StrCat(folder, i), pickle.storages[i]});
}

}  // namespace

absl::StatusOr<std::string> EmitLiteFile(const graph::Module& module) {
  const core::Value methods =
      graph::SequenceOf(core::Kind::kTuple, {kBytecodeVersion});
  for (const std::unique_ptr<graph::Method>& method : module.methods)
    graph::AppendTo(methods, EmitMethod(*method));
  WHITTLE_ASSIGN_OR_RETURN(const Pickle code, PickleValue(methods));
  WHITTLE_ASSIGN_OR_RETURN(
      const Pickle data,
      PickleValue(module.object(),
                  module.saved_state ? &*module.saved_state : nullptr));

  const std::string format = absl::StrCat(kFormatVersion, "\n");
  std::vector<Record> records = {{kFormatRecord, format},
                                 {"version", kOperatorVersion},
                                 {"byteorder", "little"}};
  for (const auto& [name, contents] : module.extra_files)
    records.push_back({loader::kExtraFolder + name, contents});
  AddPickle(code, "bytecode.pkl", "constants/", records);
  AddPickle(data, "data.pkl", "data/", records);
  return WriteZip(records);
}

}  // namespace whittle::compiler
