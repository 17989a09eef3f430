#include "compiler/import/pt2/declared_types.h"

#include <utility>
#include <vector>

#include "catalog/catalog.h"

namespace whittle::compiler::pt2 {

void TypeDeclarer::Declare(const TensorMeta* first_result,
                           const graph::Node& imported) {
  if (imported.op->declaration->traits.shape == ops::ShapeRule::kSqueeze)
    ranks_hold_ &= sizes_hold_;
  if (first_result != nullptr && !imported.outputs().empty() &&
      imported.op->schema.results[0].type == "Tensor")
    Declare(*first_result, *imported.output());
}

void TypeDeclarer::Declare(const TensorMeta& meta, graph::Var& tensor) {
  for (const Size& size : meta.sizes) sizes_hold_ &= size.expression.empty();
  std::vector<graph::Size> sizes(meta.sizes.size());
  for (size_t dim = 0; sizes_hold_ && dim < sizes.size(); ++dim)
    sizes[dim] = graph::Size::Number(meta.sizes[dim].number);
  const DTypeSet dtypes = SetOf(meta.dtype);
  tensor.declared_type =
      ranks_hold_ && sizes.size() <= kMaxRank
          ? graph::Type::Tensor(dtypes, std::move(sizes))
          : graph::Type::OfKinds(graph::OnlyKind(core::Kind::kTensor), dtypes);
}

}  // namespace whittle::compiler::pt2
