// What is known of one method's variables at the node that is being visited.
//
// Facts narrow as the visit goes on: after `if x.dim() != 4: raise ...`, x has
// four dimensions, and so has a relu(x) from before the check. What is learnt
// inside a branch or a loop can be undone at its end.

#ifndef WHITTLE_COMPILER_TYPES_SCOPE_H_
#define WHITTLE_COMPILER_TYPES_SCOPE_H_

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "compiler/graph/alias_analysis.h"
#include "compiler/graph/graph.h"
#include "compiler/types/facts.h"

namespace whittle::types {

using graph::Node;
using graph::NodeKind;
using graph::Ranks;
using graph::Size;
using graph::Var;

class Scope {
 private:
  template <typename T>
  struct Change {
    T* cell;
    T value;
  };

 public:
  using Changes = std::vector<std::variant<Change<uint32_t>, Change<Size>>>;

  // With `reshapes_inputs`, some method reshapes an input in place. That may be
  // any tensor that the caller has been given before.
  Scope(const graph::Graph& graph, const graph::AliasAnalysis& aliases,
        bool reshapes_inputs, Heap& heap);

  void Define(Var* var, Fact fact);
  // Counts the definitions so far.
  int clock() const { return clock_; }
  bool WasDefinedBy(const Var* var, int clock) const;

  Fact FactOf(const Var* var) const;
  graph::Type TypeOf(const Var* var) const;  // With its symbols.
  Ranks RanksOf(const Var* tensor) const;
  // Dimensions count from the last, which is 0, so that a size can be known
  // while the rank is not. Unknown if the tensor may lack that dimension.
  Size SizeOf(const Var* tensor, int from_end) const;
  std::optional<std::vector<Size>> SizesOf(const Var* tensor) const;

  // An int as a size, and the items of a list of ints that nothing changes.
  Size SizeIn(const Var* integer) const;
  std::optional<std::vector<Size>> SizesIn(const Var* list) const;
  // The tensor whose sizes are in the list, or null.
  Var* MeasuredBy(const Var* list) const;

  // Nothing is known of the shape of a tensor that may be reshaped in place.
  bool HasFixedShape(const Var* tensor) const {
    return !aliases_.IsReshaped(tensor) &&
           !(reshapes_inputs_ && aliases_.Escapes(tensor));
  }
  // The earliest tensor that must have the same rank. It is in scope.
  Var* RankRoot(Var* tensor) const;

  // For an output that has just been defined.
  void ShareRank(Var* output, Var* input);
  void ShareSizes(Var* output, Var* input);
  void SetSizeIn(const Var* integer, Size size);

  // These return false, and learn nothing, if that would be a contradiction.
  bool NarrowDTypes(const Var* tensor, DTypeSet dtypes);
  bool NarrowRanks(const Var* tensor, Ranks ranks);
  bool NarrowSizes(const Var* tensor, const std::vector<Size>& sizes);
  bool Equate(Size a, Size b);

  size_t Mark() const { return undo_.size(); }
  // Forgets what was learnt since the mark, and returns it for Redo.
  Changes Undo(size_t mark);
  void Redo(const Changes& changes);

 private:
  struct Variable {
    Fact fact;  // Its dtypes narrow here, and its ranks at `rank_root`.
    int defined_at = 0;
    Var* rank_root = nullptr;
    const Var* size_root = nullptr;  // Its symbols stand for this one's sizes.
    Size size;                       // Of an int that is known to be one.
  };

  template <typename T>
  void Set(T& cell, T value);
  Size Resolve(Size size) const;
  const Variable& At(const Var* var) const { return variables_[var->id()]; }

  const graph::AliasAnalysis& aliases_;
  const bool reshapes_inputs_;
  std::vector<Variable> variables_;
  std::unordered_map<int64_t, Size> bindings_;  // What each symbol equals.
  Changes undo_;
  int clock_ = 0;
};

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_SCOPE_H_
