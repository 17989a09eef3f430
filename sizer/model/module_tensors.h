// Names the tensors among the values of a PyTorch file.

#ifndef WHITTLE_SIZER_MODEL_MODULE_TENSORS_H_
#define WHITTLE_SIZER_MODEL_MODULE_TENSORS_H_

#include <set>
#include <string>
#include <tuple>

#include "runtime/core/program.h"
#include "sizer/model/attribute_uses.h"
#include "sizer/model/inventory.h"

namespace whittle::sizer {

// A tensor is either the runtime's, or the arguments that rebuild it in a
// pickle: (id, offset, sizes, strides, ...). The id is ("storage", class, key,
// device, count), followed by the storage, and by True if that is compressed.
class ModuleTensors {
 public:
  ModuleTensors(const Attributes& attributes, const AttributeUses& uses,
                Inventory& inventory)
      : attributes_(attributes), uses_(uses), inventory_(inventory) {}

  // Those of the module are used if `uses` says so.
  void AddModule(const core::Value& module);
  void AddConstants(const core::Program& program);
  // All in `value` have this use.
  void Add(const core::Value& value, const std::string& name, Use use);

 private:
  struct Place {
    std::string name;
    Use use;
    Use least;  // Of all that is below.
    int depth = 0;
  };

  void Visit(const core::Value& value, const Place& place);
  void VisitAttributes(const core::Value& object, const Place& place);
  void VisitItems(const core::Value& sequence, const Place& place);

  const Attributes& attributes_;
  const AttributeUses& uses_;
  Inventory& inventory_;
  std::set<std::tuple<const core::Cell*, Use, Use>> visited_;
};

// The tensors of a lite or a compact file.
void AddProgramTensors(const core::Program& program, Inventory& inventory);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_MODULE_TENSORS_H_
