// What is known of a value without running the model: the domain of the flow
// analysis. Facts only ever widen, so the analysis ends.

#ifndef WHITTLE_TRACER_FACTS_H_
#define WHITTLE_TRACER_FACTS_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/dtype_flow.h"
#include "runtime/core/value.h"

namespace whittle::tracer {

struct Container;

// The default says that no value gets here.
struct Fact {
  bool possible = false;
  // The one None, number, string or device that it can be.
  std::optional<core::Value> constant;
  bool may_be_none = false;
  bool may_be_other = false;
  core::DTypeSet tensors = 0;
  core::DTypeSet numbers =
      0;  // bool, int64 and float32 stand for the three kinds.
  core::DTypeSet named = 0;  // The dtypes that it may name, as a ScalarType.
  std::set<Container*> containers;

  static Fact Constant(const core::Value& value);
  static Fact Other();  // Such as a string.
  static Fact Tensor(core::DTypeSet dtypes);
  static Fact Number(core::DTypeSet kinds);
  static Fact Of(Container* container);

  // Widens this to cover `other`. Returns whether it changed.
  bool Join(const Fact& other);
};

// Stands for all the lists, tuples, dicts or objects that one place makes. It
// holds whatever any of them holds at any time, so aliases need no care.
struct Container {
  core::Kind kind = core::Kind::kNone;  // kNone if it is not known.
  std::string class_name;
  std::vector<Fact> items;  // By position.
  // Its length or order is unknown, and `rest` may be at any position.
  bool irregular = false;
  Fact rest;
};

// Owns the containers.
class Heap {
 public:
  // The one container of a place, such as an instruction. `part` tells several
  // apart.
  Container* At(const void* place, int part = 0) {
    return &containers_[{place, part}];
  }

  // The fact of a value that the model was loaded with.
  Fact Exactly(const core::Value& value);
  // Any value at all whose tensors have these dtypes.
  Fact Anything(core::DTypeSet tensors);

 private:
  std::map<std::pair<const void*, int>, Container> containers_;
};

// An item at any position.
Fact AnyItem(const Fact& sequence);
// A negative index counts from the end.
Fact ItemAt(const Fact& sequence, int64_t index);

// Gathers the tensors and numbers at every depth, for a dtype rule.
catalog::ArgumentFacts Flatten(const Fact& fact);

// The value, if it is a constant or a list of constants that nothing writes to.
std::optional<core::Value> KnownValue(const Fact& fact);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FACTS_H_
