// Which methods a module gets, and what becomes of those that cannot be
// imported.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_METHODS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_METHODS_H_

#include <string>

#include "absl/status/status.h"
#include "compiler/graph/module.h"
#include "compiler/import/torchscript/emitter.h"

namespace whittle::compiler::torchscript {

// Adds a method of the class; `self` is as Emitter::Run takes it. If no run
// could get through it, the method fails when it is called, and the result is
// an error: Unimplemented for what LackingOperators lists. Only a limit throws.
absl::Status AddMethod(Translation& translation, Class& owner,
                       const std::string& name, const core::Value& self,
                       graph::Module& module);

// Adds every method that the calls through interfaces so far may reach.
void AddInterfaceMethods(Translation& translation, graph::Module& module);

// Lists all that Whittle lacks for the methods so far.
absl::Status LackingOperators(const Translation& translation);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_METHODS_H_
