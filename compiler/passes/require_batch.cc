// Makes a network's need for a batch dimension explicit, so that fuse_bn need
// not keep a second path for inputs without one.
//
// A convolution also takes an image without a batch. A batch norm after it then
// works on the image's height, which must equal its number of features. When
// the norms of a run of layers ask for heights that cannot all hold, every such
// input fails, and it may as well fail at the first layer.

#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/passes/layer.h"

namespace whittle::compiler {
namespace {

// Real networks contradict themselves within a few layers.
constexpr int kMostNodes = 32;

// The rank of its batched input, or 0 if it is no convolution with known sizes.
int RankOfConvolution(const Node& node) {
  if (!graph::IsCallOf(node, {"aten::conv1d", "aten::conv2d", "aten::conv3d"}))
    return 0;
  const core::Value* const weight = node.input(1)->constant();
  return weight != nullptr && weight->tensor() != nullptr &&
                 weight->tensor()->rank() > 2
             ? weight->tensor()->rank()
             : 0;
}

// The first number of a constant list.
std::optional<int64_t> FirstOf(PassContext& context, const Node& node,
                               std::string_view argument) {
  const core::Value* const list = context.Fixed(InputNamed(node, argument));
  if (list == nullptr || !list->is(core::Kind::kList) || list->size() == 0 ||
      (*list)[0].integer() < 0 || (*list)[0].integer() > INT16_MAX)
    return std::nullopt;
  return (*list)[0].integer();
}

std::optional<int64_t> HeightAfterWindow(PassContext& context, const Node& node,
                                         std::optional<int64_t> kernel,
                                         std::optional<int64_t> height) {
  const std::optional<int64_t> stride = FirstOf(context, node, "stride");
  const std::optional<int64_t> padding = FirstOf(context, node, "padding");
  const std::optional<int64_t> dilation = FirstOf(context, node, "dilation");
  if (!height || !kernel || !stride || !padding || !dilation || *stride == 0)
    return std::nullopt;
  return (*height + 2 * *padding - *dilation * (*kernel - 1) - 1) / *stride + 1;
}

bool IsFloorPool(const Node& node) {
  if (node.name != "aten::max_pool2d") return false;
  const core::Value* const ceiling = InputNamed(node, "ceil_mode")->constant();
  return ceiling != nullptr && !ceiling->flag();
}

bool KeepsSizes(const Node& node) {
  return node.op != nullptr && node.op->out_count() == 0 &&
         (node.op->form == catalog::Form::kInPlace ||
          node.op->declaration->traits.shape == ops::ShapeRule::kSameSizes);
}

// Follows the nodes that come straight after each other, so nothing can happen
// between them.
bool FailsWithoutBatch(PassContext& context, const Node& first, int rank) {
  std::optional<int64_t> height;
  const Node* before = &first;
  for (int count = 0; count < kMostNodes; ++count) {
    const Node* const node = before->next();
    if (node == nullptr || node->inputs().empty() || node->outputs().empty() ||
        node->input(0) != before->outputs()[0])
      return false;
    if (IsBatchNorm(*node)) {
      const Var* const mean = InputNamed(*node, "running_mean");
      const core::Value* const means = mean ? mean->constant() : nullptr;
      if (means == nullptr || means->tensor() == nullptr) return false;
      if (height && height != means->tensor()->numel()) return true;
      height = means->tensor()->numel();
    } else if (RankOfConvolution(*node) == rank) {
      height = HeightAfterWindow(context, *node,
                                 node->input(1)->constant()->tensor()->sizes[2],
                                 height);
    } else if (rank == 4 && IsFloorPool(*node)) {
      height = HeightAfterWindow(
          context, *node, FirstOf(context, *node, "kernel_size"), height);
    } else if (!KeepsSizes(*node)) {
      return false;
    }
    before = node;
  }
  return false;
}

}  // namespace

bool RequireBatch(PassContext& context) {
  // One check at a time, since it usually settles the rank for all that follow.
  std::set<const Block*> checked;
  return context.RewriteTypedNodes([&](Node* node) {
    const int rank = RankOfConvolution(*node);
    if (rank == 0 || checked.contains(node->owner()) ||
        (context.types().OfInput(*node, 0).ranks & graph::OnlyRank(rank - 1)) ==
            0 ||
        !FailsWithoutBatch(context, *node, rank))
      return false;
    Builder b = Builder::Before(node);
    const Node* const check = b.If(
        b.Call("aten::eq.int", {b.Dim(node->input(0)), b.Constant(rank)}), 0);
    Builder(check->block(1))
        .Raise(b.String(absl::StrCat(
                   "the input of a convolution must have ", rank,
                   " dimensions, of which the first is the batch")),
               "builtins.ValueError");
    return checked.insert(node->owner()).second;
  });
}

}  // namespace whittle::compiler
