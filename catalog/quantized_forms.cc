#include "catalog/quantized_forms.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace whittle::catalog {
namespace {

using ops::QuantizedForm;

// A name stands for its overloads and their in-place forms.
constexpr std::pair<QuantizedForm, std::string_view> kForms[] = {
    {QuantizedForm::kAsIs,
     "size sym_size numel sym_numel stride len storage_offset element_size "
     "is_contiguous is_floating_point is_complex prim::is_quantized "
     "prim::is_nested prim::is_cpu prim::is_sparse prim::is_mkldnn "
     "prim::layout prim::requires_grad"},
    {QuantizedForm::kOnIntegers,
     "alias as_strided channel_shuffle chunk contiguous cpu detach "
     "dropout expand expand_as feature_dropout flatten flip gather index "
     "index_select max_pool1d max_pool2d max_pool3d movedim narrow permute "
     "pixel_shuffle pixel_unshuffle repeat reshape reshape_as select slice "
     "split split_with_sizes squeeze t transpose unbind unflatten unsqueeze "
     "upsample_nearest1d upsample_nearest2d upsample_nearest3d "
     "_upsample_nearest_exact1d _upsample_nearest_exact2d "
     "_upsample_nearest_exact3d view view_as"},
    {QuantizedForm::kOnDenseIntegers, "clone"},
    {QuantizedForm::kOnSteps,
     "avg_pool1d avg_pool2d avg_pool3d upsample_bilinear2d"},
    {QuantizedForm::kOnBlocks,
     "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d "
     "_adaptive_avg_pool2d _adaptive_avg_pool3d mean"},
    {QuantizedForm::kOnReals,
     "argmax cat clamp constant_pad_nd eq ge gelu gt hardtanh item le "
     "leaky_relu lt masked_fill max min ne pad reflection_pad1d "
     "reflection_pad2d relu relu6 sort stack threshold topk"},
    {QuantizedForm::kToUnitRange, "hardsigmoid sigmoid"},
    {QuantizedForm::kToSignedUnitRange, "tanh"},
};

}  // namespace

QuantizedForm QuantizedFormOf(const Operator& op) {
  const auto is_tensor = [](const Argument& argument) {
    return argument.element_type() == "Tensor";
  };
  // Lists and dicts hold tensors without looking at them.
  if (op.declaration->dtype_rule == ops::DTypeRule::kQuantized ||
      std::ranges::none_of(op.schema.arguments, is_tensor) ||
      op.schema.arguments[0].type.starts_with("Dict(")) {
    return QuantizedForm::kAsIs;
  }
  if (op.out_count() > 0 || !is_tensor(op.schema.arguments[0]))
    return QuantizedForm::kRefused;
  // It shares only its name with the other views.
  if (op.schema.name == "aten::view.dtype") return QuantizedForm::kRefused;
  const std::string_view name = absl::StripSuffix(
      absl::StripPrefix(op.schema.name_without_overload(), "aten::"), "_");
  for (const auto& [form, names] : kForms) {
    for (const std::string_view listed : absl::StrSplit(names, ' ')) {
      if (listed == name) return form;
    }
  }
  return QuantizedForm::kRefused;
}

}  // namespace whittle::catalog
