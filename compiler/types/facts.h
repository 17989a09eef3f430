// The values that inference computes with. A fact is a type, together with what
// only matters on the way: a constant, and the containers that it may be.

#ifndef WHITTLE_COMPILER_TYPES_FACTS_H_
#define WHITTLE_COMPILER_TYPES_FACTS_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catalog/dtype_flow.h"
#include "compiler/graph/type.h"
#include "runtime/core/value.h"

namespace whittle::types {

struct Container;

// The default says that no value gets here.
struct Fact {
  graph::Type type;  // Its sizes have no symbols.
  // The one None, number, string or device that it can be.
  std::optional<core::Value> constant;
  DTypeSet named = 0;  // The dtypes that it may name, as a ScalarType.
  std::set<Container*> containers;

  static Fact Constant(const core::Value& value);
  static Fact OfKinds(graph::Kinds kinds, DTypeSet dtypes = 0);
  static Fact OfKind(core::Kind kind) { return OfKinds(graph::OnlyKind(kind)); }
  static Fact Of(Container* container, graph::Kinds kinds);

  bool possible() const { return type.kinds != 0; }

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
  mutable bool was_read = false;
};

// The facts that outlast a sweep over the code. They only ever widen, so the
// inference ends.
class Heap {
 public:
  // The one container of a place, such as a node. `part` tells several apart.
  Container* At(const void* place, int part = 0) {
    return &containers_[{place, part}];
  }

  // The fact of a value that the model was loaded with.
  Fact Exactly(const core::Value& value);
  // Any value at all whose tensors have these dtypes.
  Fact Anything(DTypeSet dtypes);

  void Store(Container& container, int position, const Fact& item);
  void StoreAnywhere(Container& container, const Fact& item);

  // For values that meet, such as a loop's at its start.
  void Accumulate(const void* place, int part, const Fact& fact);
  Fact Accumulated(const void* place, int part);

  // Whether anything has widened after it was read, since the last call. If so,
  // what followed from it must be found again.
  bool TakeStale() { return std::exchange(stale_, false); }

 private:
  using Place = std::pair<const void*, int>;

  bool stale_ = false;
  std::map<Place, Container> containers_;
  std::map<Place, Container> meetings_;
};

// An item at any position.
Fact AnyItem(const Fact& sequence);
// A negative index counts from the end.
Fact ItemAt(const Fact& sequence, int64_t index);

// Gathers the tensors and numbers at every depth, for a dtype rule.
catalog::ArgumentFacts Flatten(const Fact& fact);

// The length of a list that nothing writes to.
std::optional<int64_t> KnownLength(const Fact& list);
// The value, if it is a constant or a list of constants that nothing writes to.
std::optional<core::Value> KnownValue(const Fact& fact);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_FACTS_H_
