#ifndef WHITTLE_COMPILER_IMPORT_PT2_ROW_LOOP_H_
#define WHITTLE_COMPILER_IMPORT_PT2_ROW_LOOP_H_

#include <utility>
#include <vector>

#include "compiler/graph/builder.h"

namespace whittle::compiler::pt2 {

// A loop that takes tensors apart along a dimension, and stacks its results.
//
// If there are no rows, the body runs once on zeros, as in PyTorch, to find the
// shapes of the results.
class RowLoop {
 public:
  // `length` is the number of rows. Unless it is a positive constant, there is
  // code for none.
  RowLoop(graph::Builder builder, graph::Var* length,
          const std::vector<graph::Var*>& carried);

  graph::Node* node() const { return loop_; }
  graph::Builder body() const { return graph::Builder(loop_->block()); }
  graph::Var* trip() const { return loop_->block()->parameters()[0]; }
  graph::Var* carried(size_t i) const {
    return loop_->block()->parameters()[1 + i];
  }

  // This trip's row. `builder` must be in the body.
  graph::Var* Row(graph::Builder builder, graph::Var* tensor,
                  graph::Var* dim) const;
  // Adds a result, in which this trip's `row` is stacked along `dim`.
  void Collect(graph::Var* row, graph::Var* dim);
  // Ends the body with the next carried values. Returns the last ones, and then
  // the stacked results.
  std::vector<graph::Var*> Finish(const std::vector<graph::Var*>& next);

 private:
  graph::Builder outside_;
  graph::Var* length_;
  graph::Var* is_empty_ = nullptr;  // Null if it cannot be.
  graph::Node* loop_;
  std::vector<std::pair<graph::Var*, graph::Var*>> lists_and_dims_;
};

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_ROW_LOOP_H_
