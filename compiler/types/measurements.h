// The numbers that a model computes from its tensors' ranks, sizes and dtypes,
// and what a branch on one of them tells about those tensors.

#ifndef WHITTLE_COMPILER_TYPES_MEASUREMENTS_H_
#define WHITTLE_COMPILER_TYPES_MEASUREMENTS_H_

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "compiler/types/scope.h"

namespace whittle::types {

class Measurements {
 public:
  explicit Measurements(Scope& scope) : scope_(scope) {}

  // Call it for each node without blocks, once its outputs are defined.
  void Visit(const Node& node);
  // The same for an `if`.
  void VisitIf(const Node& node);

  // The tensor whose rank the node gives, or null.
  Var* RankMeasuredBy(const Node& node) const;

  // The value of a measurement that is known by now.
  std::optional<core::Value> ValueOf(const Var* var) const;

  // Learns that a condition has this outcome. Returns false if it cannot.
  bool Assume(const Var* condition, bool outcome);

 private:
  // A number that is a function of one tensor's rank, such as
  // `x.dim() == 2 or x.dim() == 3`.
  struct RankTable {
    Var* root;
    std::array<core::Value, kMaxRank + 1> values;
  };

  const RankTable* TableOf(const Var* var) const;
  // None if it is not known for that rank of `root`.
  core::Value ValueAt(const Var* var, const Var* root, int rank) const;
  // Makes a table if `value_at` gives a number for each rank that is possible.
  void Tabulate(const Var* output, Var* root,
                const std::function<core::Value(int rank)>& value_at);
  void TabulateArithmetic(const Node& node);
  void VisitSizes(const Node& node);
  void NoteSize(const Var* output, Size size);

  bool AssumeEqual(const Var* a, const Var* b);
  bool AssumeDType(const Var* query, const Var* number, bool equal);

  Scope& scope_;
  std::unordered_map<const Var*, RankTable> tables_;
  std::unordered_set<const Var*> sizes_;
};

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_MEASUREMENTS_H_
