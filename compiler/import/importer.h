// What an importer of a file format provides. Each has a folder here, and a row
// in the table of compiler/source_model.cc.

#ifndef WHITTLE_COMPILER_IMPORT_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_IMPORTER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "model/example.h"
#include "model/file.h"

namespace whittle::compiler {

struct Imported {
  // Its weights borrow the file's bytes, through ModelFile::Share.
  graph::Module module;
  std::vector<model::Example> examples;  // The file's own, if it has any.
  // What the user should know, such as a part of the file that is left out.
  std::vector<std::string> warnings;
};

// What can be told of a file that could not be imported.
struct Survey {
  std::vector<std::string> methods;  // Such as "forward(x, mask)".
  std::map<std::string, int> operator_uses;
  std::set<std::string> missing_operators;
  // All else that Whittle lacks, each with its remedy.
  std::set<std::string> obstacles;
};

struct Importer {
  const char* format;  // For messages, such as "torch.export archive".
  // By the content. It also claims the versions that `import` refuses.
  bool (*recognizes)(const model::ModelFile& file);
  // An error is Unimplemented if Whittle lacks something, and InvalidArgument
  // if the file is damaged. The caller puts the file's name in front of it.
  absl::StatusOr<Imported> (*import)(const model::ModelFile& file);
  // Passes over whatever it cannot read.
  Survey (*survey)(const model::ModelFile& file);
  // Lines for `whittle inspect`, on what the file says and the graph does not.
  std::string (*describe)(const model::ModelFile& file) = nullptr;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_IMPORT_IMPORTER_H_
