#include "compiler/import/pt2/vmap.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Builder;
using graph::Var;

absl::Status BadNesting() { return Damaged("the levels of vmap do not nest"); }

}  // namespace

absl::Status CannotBatch(std::string_view what) {
  return absl::UnimplementedError(
      absl::StrCat("the model calls torch.vmap with ", what,
                   "; save the result of run_decompositions()"));
}

size_t VmapNest::DepthOf(const std::vector<Argument>& arguments) const {
  size_t deepest = 0;
  for (const Argument& argument : arguments) {
    const auto found = depths_.find(argument.name);
    deepest = std::max({deepest, DepthOf(argument.items),
                        found == depths_.end() ? 0 : found->second});
  }
  return deepest;
}

size_t VmapNest::DepthOf(const Node& node) const {
  return DepthOf(node.inputs);
}

Builder VmapNest::Place(const std::vector<Argument>& outputs, size_t depth) {
  for (const Argument& output : outputs) {
    Place(output.items, depth);
    if (depth == 0 || output.form != Argument::Form::kNamed) continue;
    depths_[output.name] = depth;
    levels_[depth - 1].closed.lost.push_back(output.name);
  }
  if (depth < levels_.size())
    return Builder::Before(levels_[depth].loop.node());
  return depth == 0 ? outside_ : levels_.back().loop.body();
}

void VmapNest::Open(Var* batch_size) {
  levels_.push_back({RowLoop(Place({}, depth()), batch_size, {})});
}

absl::StatusOr<Var*> VmapNest::AddBatchDim(const Node& node, Var* tensor,
                                           Var* dim, int64_t level) {
  if (level < 1 || std::cmp_greater(level, depth()) ||
      std::cmp_greater(DepthOf(node), level))
    return BadNesting();
  return levels_[level - 1].loop.Row(Place(node.outputs, level), tensor, dim);
}

absl::Status VmapNest::RemoveBatchDim(const Node& node, Var* row, Var* dim,
                                      int64_t level) {
  if (levels_.empty() || std::cmp_not_equal(level, depth()) ||
      node.outputs.size() != 1 || dim->constant() == nullptr)
    return BadNesting();
  levels_.back().loop.Collect(row, dim);
  levels_.back().closed.outputs.push_back(node.outputs[0]);
  return absl::OkStatus();
}

absl::StatusOr<VmapNest::Closed> VmapNest::Close() {
  if (levels_.empty()) return BadNesting();
  Closed closed = std::move(levels_.back().closed);
  closed.results = levels_.back().loop.Finish({});
  levels_.pop_back();
  for (const std::string& name : closed.lost) depths_.erase(name);
  Place(closed.outputs, depth());
  return closed;
}

}  // namespace whittle::compiler::pt2
