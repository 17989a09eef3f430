#ifndef WHITTLE_COMPILER_IMPORT_LITE_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_LITE_IMPORTER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "model/model.h"

namespace whittle::compiler {

// The model as it is just after loading, with its own copy of the attributes.
// Bundled inputs, their methods and __setstate__ are left out.
absl::StatusOr<graph::Module> ImportBytecode(const model::Model& model);

// Empties the attributes in which torch.utils.bundled_inputs keeps its data.
void RemoveBundledInputs(const core::Value& object);

// Adds only the code of a model whose state has been restored. Returns the
// function behind each method. An operator's node knows its position there.
absl::StatusOr<std::vector<const core::Function*>> ImportMethods(
    const model::Model& model, graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_IMPORT_LITE_IMPORTER_H_
