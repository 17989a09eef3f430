#include "compiler/import/pt2/row_loop.h"

namespace whittle::compiler::pt2 {

using graph::Builder;
using graph::Var;

RowLoop::RowLoop(Builder builder, Var* length, const std::vector<Var*>& carried)
    : outside_(builder), length_(length) {
  Var* trips = length;
  if (length->constant() == nullptr || length->constant()->integer() <= 0) {
    is_empty_ = builder.Call("aten::eq.int", {length, builder.Constant(0)});
    trips = builder.Call("prim::max.int", {length, builder.Constant(1)});
  }
  loop_ = builder.Loop(trips, builder.Constant(true), carried);
}

Var* RowLoop::Row(Builder builder, Var* tensor, Var* dim) const {
  if (is_empty_ == nullptr)
    return builder.Call("aten::select.int", {tensor, dim, trip()});
  const graph::Node* const choice = builder.If(is_empty_, 1);
  Builder empty(choice->block(0));
  Var* const sizes = empty.Call("aten::size", {tensor});
  empty.Call("aten::Delete.t", {sizes, dim});
  choice->block(0)->AddResult(empty.Call("aten::new_zeros", {tensor, sizes}));
  choice->block(1)->AddResult(
      Builder(choice->block(1))
          .Call("aten::select.int", {tensor, dim, trip()}));
  return choice->output();
}

void RowLoop::Collect(Var* row, Var* dim) {
  Var* const list = Builder::Before(loop_).List("List[Tensor]", {});
  body().Call("aten::append.t", {list, row});
  lists_and_dims_.emplace_back(list, dim);
}

std::vector<Var*> RowLoop::Finish(const std::vector<Var*>& next) {
  loop_->block()->AddResult(outside_.Constant(true));
  for (Var* var : next) loop_->block()->AddResult(var);
  std::vector<Var*> results = loop_->outputs();
  if (is_empty_ != nullptr && !results.empty()) {
    const int count = static_cast<int>(results.size());
    const graph::Node* const choice = outside_.If(is_empty_, count);
    for (int i = 0; i < count; ++i) {
      choice->block(0)->AddResult(loop_->input(2 + i));
      choice->block(1)->AddResult(results[i]);
    }
    results = choice->outputs();
  }
  for (const auto& [list, dim] : lists_and_dims_) {
    Var* stacked = outside_.Call("aten::stack", {list, dim});
    if (is_empty_ != nullptr) {
      stacked = outside_.Call("aten::narrow",
                              {stacked, dim, outside_.Constant(0), length_});
    }
    results.push_back(stacked);
  }
  return results;
}

}  // namespace whittle::compiler::pt2
