// The attributes of a module that is made of several programs.
//
// Each program is saved with its own copy of the weights. Two copies are one
// attribute if they have the same path, layout and contents, so that one method
// sees what another writes to a buffer.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_SHARED_WEIGHTS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_SHARED_WEIGHTS_H_

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compiler/graph/module.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

class SharedWeights {
 public:
  explicit SharedWeights(graph::Module& module) : module_(module) {}

  // Takes a program's weights, by path, and puts those of earlier programs in
  // place of their copies. Tensors that share a storage still do.
  void Unite(std::map<std::string, core::Value>& weights);

  // The slot of a weight that Unite gave. It is added at its first use.
  int SlotOf(const std::string& path, const core::Value& weight);

  // The paths of written tensors that would be shared but for their contents.
  // Call it when the module is complete.
  std::set<std::string> UnsharedState() const;

 private:
  graph::Module& module_;
  std::map<std::string, std::vector<core::Value>> versions_;  // By path.
  std::map<const void*, int> slots_;  // By the weight's cell.
  std::set<std::string> names_;       // Of the slots.
};

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_SHARED_WEIGHTS_H_
