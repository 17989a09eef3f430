// Builds SSA form: it follows named variables through branches and loops, and
// cuts off whatever comes after the end of a run.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_FLOW_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_FLOW_H_

#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "compiler/graph/builder.h"
#include "compiler/import/torchscript/types.h"
#include "runtime/core/value.h"

namespace whittle::compiler::torchscript {

// The result of an expression.
struct Typed {
  graph::Var* var;
  Type type;
  // The object that it is in every run, if that is known; or else None.
  core::Value object;
  // Whether it is a list that was just written out, and has no other use.
  bool is_temporary = false;

  // Null unless it is a constant.
  const core::Value* constant() const { return var->constant(); }
};

// Names are views, which must outlive it. After an exception it is of no use.
class Flow {
 public:
  using Code = absl::FunctionRef<void()>;

  explicit Flow(graph::Block* body) : top_{body} {}

  graph::Builder builder() const { return graph::Builder(region_->block); }

  std::optional<Typed> Find(std::string_view name) const;
  void Assign(std::string_view name, Typed value);

  // Runs a function's body, with variables of its own. A closure can also read
  // those that there are now.
  void Call(bool is_closure, Code body);
  // With a constant condition, only one side is emitted.
  void Branch(graph::Var* condition, Code if_true, Code if_false);
  // The same for an expression.
  Typed Choose(graph::Var* condition, absl::FunctionRef<Typed()> if_true,
               absl::FunctionRef<Typed()> if_false);
  // `assigned` has the names that the body may assign to. The body gets the
  // trip's number, and returns whether to go on. It is emitted again if it
  // widens the type of a variable.
  void Loop(graph::Var* limit, graph::Var* condition,
            const std::set<std::string_view>& assigned,
            absl::FunctionRef<graph::Var*(graph::Var*)> body);

  // Says that this path skips the statements that follow, so it need not have
  // the variables that they read.
  void Leave() { scope_->has_left = true; }
  // Says that the last node raises, or is an operator that Whittle lacks.
  void EndRun(bool is_lacking);
  // Code after a lacking operator is still emitted, to find all the others.
  bool SkipsStatements() const;

  bool is_reachable() const { return region_->is_reachable; }
  // A value for code that is not reachable.
  Typed Unreachable() const;

  // Whether every run needs an operator that Whittle lacks, unless it raises or
  // makes no trip through a loop.
  bool is_blocked() const { return top_.is_blocked; }
  void Finish(graph::Var* result);

 private:
  // A block, while it is being filled.
  struct Region {
    graph::Block* block;
    bool is_reachable = true;
    graph::Node* end = nullptr;  // The node that ends the run.
    bool is_blocked = false;
  };
  struct Scope {
    const Scope* outer = nullptr;
    std::map<std::string_view, Typed> assigned;
    bool has_left = false;
  };
  // One side of a branch, or the body of a loop.
  struct Path {
    Region region;
    Scope scope;

    std::optional<Typed> Find(std::string_view name) const;
    void AddResult(const std::optional<Typed>& value) const;
  };

  static std::optional<Typed> FindIn(const Scope* scope, std::string_view name);
  static void CutAfterEnd(const Region& region);
  Path Follow(graph::Block* block, Code code);
  void Merge(std::string_view name, const Path (&paths)[2], graph::Node* node);
  bool TryLoop(graph::Var* limit, graph::Var* condition,
               std::map<std::string_view, Typed>& carried,
               absl::FunctionRef<graph::Var*(graph::Var*)> body);

  Region top_;
  Scope globals_;
  Region* region_ = &top_;
  Scope* scope_ = &globals_;
  int depth_ = 0;
};

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_FLOW_H_
