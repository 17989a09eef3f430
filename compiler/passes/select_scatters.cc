#include "compiler/passes/select_scatters.h"

#include <algorithm>
#include <vector>

#include "compiler/passes/quantized_values.h"

namespace whittle::compiler {
namespace {

bool Recompose(PassContext& context, Node* where) {
  if (where->name != "aten::where.self") return false;
  const core::Value* const fixed = context.Fixed(where->input(0));
  Node* const expand = where->input(1)->producer();
  if (fixed == nullptr || fixed->tensor() == nullptr || expand == nullptr ||
      expand->name != "aten::expand")
    return false;
  Node* const unsqueeze = expand->input(0)->producer();
  const core::Tensor& mask = *fixed->tensor();
  const graph::Type whole = context.types().OfInput(*where, 2);
  const int64_t dim = std::ssize(whole.sizes) - mask.rank();
  if (unsqueeze == nullptr || unsqueeze->name != "aten::unsqueeze" || dim < 0 ||
      mask.rank() == 0 || mask.numel() != mask.sizes[0] ||
      whole.sizes[dim] != graph::Size::Number(mask.numel()) ||
      unsqueeze->input(1) != Builder::Before(where).Constant(dim) ||
      !std::ranges::all_of(whole.sizes, &graph::Size::is_number))
    return false;
  std::vector<graph::Size> part = whole.sizes;
  part.erase(part.begin() + dim);
  const graph::Type& source = context.types().OfInput(*unsqueeze, 0);
  const std::vector<double> chosen = graph::ElementsOf(mask);
  if (source.sizes != part || source.dtypes != whole.dtypes ||
      source.ranks != graph::OnlyRank(static_cast<int>(part.size())) ||
      !std::has_single_bit(whole.dtypes) ||
      context.types().OfInput(*where, 1).sizes != whole.sizes ||
      std::ranges::count(chosen, 1) != 1)
    return false;
  Builder b = Builder::Before(where);
  const int64_t index = std::ranges::find(chosen, 1) - chosen.begin();
  context.Replace(where, {b.Call("aten::select_scatter",
                                 {where->input(2), unsqueeze->input(0),
                                  b.Constant(dim), b.Constant(index)})});
  EraseUnused({expand, unsqueeze});
  return true;
}

}  // namespace

bool RecomposeSelectScatters(PassContext& context) {
  return context.RewriteTypedNodes(
      [&](Node* node) { return Recompose(context, node); });
}

}  // namespace whittle::compiler
