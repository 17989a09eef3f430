// Which values of a module may share memory, and what happens to that memory.
//
// This is Steensgaard's analysis: values that may be the same, or views of one
// another, fall into one class, and a class has one class for its items and one
// for each attribute. It ignores the order of nodes, so it takes almost linear
// time and its answers hold for every call of every method, in any sequence.
// Inputs are taken to alias one another.

#ifndef WHITTLE_COMPILER_GRAPH_ALIAS_ANALYSIS_H_
#define WHITTLE_COMPILER_GRAPH_ALIAS_ANALYSIS_H_

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "catalog/schema.h"
#include "compiler/graph/module.h"

namespace whittle::graph {

class AliasAnalysis {
 public:
  explicit AliasAnalysis(const Module& module);

  // The same number for variables that may alias. They must be no newer than
  // the analysis.
  int Representative(const Var* var) const;
  // Whether the two, or what they hold, may share memory. They may be newer.
  bool MayAlias(const Var* a, const Var* b) const;
  // Its own, and those of all that it may hold.
  std::set<int> RepresentativesWithin(const Var* var) const;

  // Whether it, or anything that it holds, may be written to. Comparing it by
  // identity counts too, since then no equal value can stand in for it.
  bool IsWritten(const Var* var) const;
  bool IsWritten(const core::Value& value) const;
  // Whether a tensor's sizes or strides may change.
  bool IsReshaped(const Var* var) const;
  // Whether the caller may get hold of it.
  bool Escapes(const Var* var) const;

  // For the module's object and those that it holds.
  bool IsSlotRead(const core::Value& object, int slot) const;
  bool IsSlotAssigned(const core::Value& object, int slot) const;

  // Call it when `replacement` takes over the uses of `var`. Other variables
  // that are newer than the analysis get the cautious answer, and newer
  // constants count as never written.
  void NoteReplacement(const Var* var, const Var* replacement);

 private:
  enum Flag : uint8_t {
    kWritten = 1,
    kHoldsWritten = 2,
    kReshaped = 4,
    kEscapes = 8,
    kRead = 16,      // Of a field.
    kAssigned = 32,  // Of a field.
  };
  struct Field {
    int target;
    uint8_t flags = 0;
  };
  struct Class {
    int parent;
    uint8_t flags = 0;
    std::map<int, Field> fields;  // By slot, or kItems.
  };
  static constexpr int kItems = -1;
  static constexpr int kNoClass = -1;  // Of numbers, strings and None.

  int NewClass();
  int Find(int id) const;
  void Unite(int a, int b);
  void Mark(int id, uint8_t flags);
  int FieldOf(int id, int slot, uint8_t flags = 0);
  int ClassOf(const Var* var);
  int ClassOf(const core::Value& value);
  int ClassOfCell(const core::Value& value);
  uint8_t FlagsOf(const Var* var) const;
  uint8_t SlotFlags(const core::Value& object, int slot) const;

  void AddMethod(const Module& module, const Method& method, int inputs);
  void AddNode(const Module& module, const Node& node);
  void AddControlFlow(const Node& node);
  void AddOperator(const Node& node);
  void AddToPool(int pool, const Var* var, const catalog::Argument& declared);
  void AddAnnotations(const Var* input, const catalog::Argument& argument,
                      const Var* output, const catalog::Argument& result);
  void CollapseOpaqueObjects();
  void Spread(uint8_t from, uint8_t to, bool to_holders);

  mutable std::vector<Class> classes_;
  std::unordered_map<const Var*, int> vars_;
  std::unordered_map<const core::Cell*, int> cells_;
  std::vector<core::Value> kept_;  // So that no new cell gets a known address.
  std::vector<int> opaque_;  // Objects whose slots are chosen at run time.
};

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_ALIAS_ANALYSIS_H_
