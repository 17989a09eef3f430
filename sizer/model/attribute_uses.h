// Finds the attributes of a TorchScript module that its methods can read. When
// in doubt, an attribute is used.

#ifndef WHITTLE_SIZER_MODEL_ATTRIBUTE_USES_H_
#define WHITTLE_SIZER_MODEL_ATTRIBUTE_USES_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/core/program.h"
#include "sizer/model/inventory.h"

namespace whittle::sizer {

// Gives the dict of each object's attributes, by slot.
class Attributes {
 public:
  explicit Attributes(const core::Program& program);

  // None for an object that code restores from a state of its own making.
  const core::Value& Of(const core::Value& object) const;
  const core::Value& StateOf(const core::Value& object) const;

 private:
  std::map<const core::Cell*, const core::Value*> states_;
  std::set<std::string_view> restored_classes_;
};

struct AttributeUses {
  // From bytecode: what reads an object's slot, and what lets the whole object
  // go where it cannot be followed.
  std::map<std::pair<const core::Cell*, int64_t>, Use> slots;
  std::map<const core::Cell*, Use> objects;
  // A constant has no name, so it is called after the first operator that takes
  // it: "conv2d#3[1]" is argument 1 of the third such call.
  std::map<const core::Cell*, std::string> constant_names;

  // From source: every name that may be that of an attribute.
  std::set<std::string, std::less<>> names;
};

// kBundledInputs for the methods that torch.utils.bundled_inputs adds.
Use UseOf(const core::Function& function);

AttributeUses UsesInBytecode(const core::Program& program,
                             const Attributes& attributes);

void AddUsesInSource(std::string_view source, AttributeUses& uses);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_ATTRIBUTE_USES_H_
