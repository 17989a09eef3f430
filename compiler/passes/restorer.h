#ifndef WHITTLE_COMPILER_PASSES_RESTORER_H_
#define WHITTLE_COMPILER_PASSES_RESTORER_H_

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/graph/builder.h"
#include "compiler/graph/module.h"

namespace whittle::compiler {

// Writes __setstate__, which makes the module's attributes at load from a tuple
// in the file. It is the last change to a module.
class Restorer {
 public:
  explicit Restorer(graph::Module& module);

  graph::Builder& builder() { return b_; }
  // The value as it comes out of the file.
  graph::Var* Saved(const core::Value& value);
  void SetAttribute(int slot, graph::Var* value);

  // Saves the other attributes as they are. If none was set, the module stays
  // without the method.
  void Finish();

 private:
  graph::Module& module_;
  graph::Method& method_;
  graph::Var* const state_;
  graph::Builder b_;
  std::vector<core::Value> saved_;
  std::map<int, graph::Var*> attributes_;
};

// Leaves out of the file the attributes that are large and all zeros, as a
// cache is at first.
void MakeZerosAtLoad(const graph::Module& module, Restorer& restorer);
// What that takes from the file.
int64_t BytesOfZeros(const graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_RESTORER_H_
