#include "compiler/import/pt2/affine_quantization.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/tensor.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Value;
using graph::Builder;
using graph::Var;

constexpr std::string_view kChoose = "torchao::choose_qparams_affine";
constexpr std::string_view kQuantize = "torchao::quantize_affine";
constexpr std::string_view kDequantize = "torchao::dequantize_affine";

bool IsNone(const Var* var) {
  return var->constant() != nullptr && var->constant()->is_none();
}

Var* Cast(Builder& b, Var* tensor, DType dtype) {
  return b.Call("aten::to.dtype",
                {tensor, b.Constant(static_cast<int>(dtype))});
}

// A tensor in blocks, each of which has its own scale and zero point.
class Blocks {
 public:
  static absl::StatusOr<Blocks> Of(Builder& b, Var* tensor,
                                   const std::vector<Size>& sizes,
                                   const std::vector<Typed>& block_size) {
    if (sizes.size() != block_size.size())
      return Damaged("a block_size does not suit its tensor's rank");
    Blocks blocks(b, tensor);
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      blocks.AddDimension(sizes[dim], block_size[dim].var);
    return blocks;
  }

  // Where a dimension has several blocks, this has one for their elements.
  Var* split() const { return split_; }

  Var* Reduced(const char* reduction) const {
    if (within_.empty()) return split_;
    return b_->Call(reduction,
                    {split_, b_->IntList(within_), b_->Constant(true)});
  }

  // Values for each block, in the shape that broadcasts to split().
  Var* Spread(Var* values) const { return Reshaped(values, spread_); }

  // Such values as the primitives return them.
  Var* Gathered(Var* values, bool keepdim) const {
    return Reshaped(values, keepdim ? counts_ : several_counts_);
  }

  // Elements like those of split(), in the tensor's own shape.
  Var* Joined(Var* elements) const {
    return b_->Call("aten::reshape",
                    {elements, b_->Call("aten::size", {tensor_})});
  }

 private:
  Blocks(Builder& b, Var* tensor) : b_(&b), tensor_(tensor), split_(tensor) {}

  Var* Reshaped(Var* values, const std::vector<Var*>& sizes) const {
    return b_->Call("aten::reshape", {values, b_->List("List[int]", sizes)});
  }

  void AddDimension(const Size& size, Var* block) {
    Var* const dim = b_->Constant(std::ssize(spread_));
    Var* const one = b_->Constant(1);
    const Value* const known = block->constant();
    const bool is_single = known != nullptr && known->integer() == 1;
    const bool is_whole =
        !is_single && (known == nullptr || (size.expression.empty() &&
                                            known->integer() == size.number));
    if (!is_single && !is_whole) {
      split_ = b_->Call("aten::unflatten.int",
                        {split_, dim, b_->IntList({-1, known->integer()})});
    }
    Var* const length = b_->Call("aten::size.int", {split_, dim});
    if (known == nullptr) {
      Require(*b_, b_->Call("aten::eq.int", {length, block}),
              "a dynamic block_size must span its whole dimension");
    }
    counts_.push_back(is_whole ? one : length);
    if (!is_whole) {
      several_counts_.push_back(length);
      spread_.push_back(length);
    }
    if (!is_single) {
      within_.push_back(std::ssize(spread_));
      spread_.push_back(one);
    }
  }

  Builder* b_;
  Var* tensor_;
  Var* split_;
  std::vector<int64_t> within_;  // The dimensions of split_ inside a block.
  std::vector<Var*> spread_;     // Its sizes, with 1 for those.
  std::vector<Var*> counts_;     // Of the blocks along each of the tensor's.
  std::vector<Var*> several_counts_;  // Without those that one block spans.
};

Var* Dequantize(Builder& b, const Blocks& blocks, Var* scale, Var* zero_point,
                DType dtype) {
  Var* steps = Cast(b, blocks.split(), dtype);
  if (!IsNone(zero_point)) {
    steps = b.Call("aten::sub.Tensor",
                   {steps, Cast(b, blocks.Spread(zero_point), dtype)});
  }
  Var* const reals = b.Call("aten::mul.Tensor", {steps, blocks.Spread(scale)});
  return Cast(b, blocks.Joined(reals), dtype);
}

// The least scale, where the call names none. It is the dtype's epsilon up to
// torchao 0.17, and then its smallest normal number. An archive has only
// PyTorch's version, so that stands for the torchao of its time.
double DefaultLeastScale(DType dtype, std::string_view torch_version) {
  const std::vector<std::string_view> parts =
      absl::StrSplit(torch_version, '.');
  int minor = 0;
  const bool is_early = parts.size() > 1 && parts[0] == "2" &&
                        absl::SimpleAtoi(parts[1], &minor) && minor < 12;
  if (dtype == DType::kFloat16) return is_early ? 0x1p-10 : 0x1p-14;
  if (dtype == DType::kFloat64) return is_early ? 0x1p-52 : 0x1p-1022;
  if (!is_early) return 0x1p-126;
  return dtype == DType::kBFloat16 ? 0x1p-7 : 0x1p-23;
}

class Expander {
 public:
  Expander(Builder& b, const Operands& operands) : b_(b), operands_(operands) {}

  Var* Given(const std::string& name) const {
    const auto found = operands_.find(name);
    return found != operands_.end() && found->second.value.var != nullptr
               ? found->second.value.var
               : b_.None();
  }

  const Value& Setting(const std::string& name) const {
    const Value* const constant = Given(name)->constant();
    return constant != nullptr ? *constant : Value::None();
  }

  DType DTypeOr(const std::string& name, DType if_none) const {
    const Value& number = Setting(name);
    return number.is(core::Kind::kInt) && IsDTypeNumber(number.integer())
               ? static_cast<DType>(number.integer())
               : if_none;
  }

  Var* Quantize(const Blocks& blocks) {
    const DType dtype = DTypeOr("output_dtype", DType::kInt8);
    const auto [min, max] = Range(dtype);
    Var* const inverse =
        b_.Call("aten::reciprocal", {blocks.Spread(Given("scale"))});
    Var* steps =
        b_.Call("aten::round",
                {b_.Call("aten::mul.Tensor", {blocks.split(), inverse})});
    if (!IsNone(Given("zero_point"))) {
      steps = b_.Call("aten::add.Tensor",
                      {steps, blocks.Spread(Given("zero_point"))});
    }
    return Cast(b_, blocks.Joined(Clamp(steps, min, max)), dtype);
  }

  absl::StatusOr<std::vector<Var*>> Choose(const Blocks& blocks, DType dtype,
                                           double default_least_scale) {
    const auto [min, max] = Range(DTypeOr("target_dtype", DType::kInt8));
    const std::string mapping = Setting("mapping_type").text();
    Var* const low = Clamp(blocks.Reduced("aten::amin"), {}, 0);
    Var* const high = Clamp(blocks.Reduced("aten::amax"), 0, {});
    Var* scale = nullptr;
    if (mapping == "ASYMMETRIC") {
      scale = Divide(b_.Call("aten::sub.Tensor", {high, low}), max - min);
    } else if (mapping == "SYMMETRIC") {
      scale =
          Divide(b_.Call("aten::maximum", {b_.Call("aten::neg", {low}), high}),
                 (max - min) / 2);
    } else if (mapping == "SYMMETRIC_NO_CLIPPING_ERR") {
      scale = b_.Call("aten::maximum", {Divide(low, min), Divide(high, max)});
    } else {
      return absl::UnimplementedError(
          absl::StrCat("the model quantizes with the mapping type \"", mapping,
                       "\", which Whittle lacks; save the result of "
                       "run_decompositions()"));
    }
    scale = Clamp(
        scale, Setting("eps").is_none() ? default_least_scale : Setting("eps"),
        {});
    Var* zero_point = nullptr;
    if (mapping == "ASYMMETRIC") {
      Var* const steps =
          b_.Call("aten::round", {b_.Call("aten::div.Tensor", {low, scale})});
      zero_point = Clamp(
          b_.Call("aten::rsub.Scalar", {steps, b_.Constant(min)}), min, max);
    } else {
      zero_point =
          b_.Call("aten::full_like",
                  {scale, b_.Constant(std::trunc((max + min + 1) / 2))});
    }
    const bool keepdim = Setting("keepdim").flag();
    return std::vector{
        Cast(b_, blocks.Gathered(scale, keepdim),
             DTypeOr("scale_dtype", dtype)),
        Cast(b_, blocks.Gathered(zero_point, keepdim),
             DTypeOr("zero_point_dtype",
                     mapping == "ASYMMETRIC" ? DType::kInt32 : dtype))};
  }

 private:
  // The least and the greatest integer.
  std::pair<double, double> Range(DType dtype) const {
    const double count = std::ldexp(1, 8 * ElementSize(dtype));
    const double least = dtype == DType::kUInt8 ? 0 : -count / 2;
    const auto setting = [&](const std::string& name, double if_none) {
      return Setting(name).is_none() ? if_none : Setting(name).real();
    };
    return {setting("quant_min", least),
            setting("quant_max", least + count - 1)};
  }

  Var* Clamp(Var* tensor, const Value& min, const Value& max) {
    return b_.Call("aten::clamp", {tensor, b_.Constant(min), b_.Constant(max)});
  }

  Var* Divide(Var* tensor, double divisor) {
    return b_.Call("aten::div.Scalar", {tensor, b_.Constant(divisor)});
  }

  Builder& b_;
  const Operands& operands_;
};

}  // namespace

bool IsAffineQuantization(std::string_view name) {
  return name == kChoose || name == kQuantize || name == kDequantize;
}

absl::StatusOr<std::vector<Var*>> AddAffineQuantization(
    Builder& builder, std::string_view name, const TensorMeta* input,
    const Operands& operands, std::string_view torch_version) {
  const auto block_size = operands.find("block_size");
  if (input == nullptr || block_size == operands.end())
    return Damaged(absl::StrCat(name, " lacks its input or its block_size"));
  Expander expander(builder, operands);
  WHITTLE_ASSIGN_OR_RETURN(const Blocks blocks,
                           Blocks::Of(builder, expander.Given("input"),
                                      input->sizes, block_size->second.items));
  if (name == kQuantize) return std::vector{expander.Quantize(blocks)};
  if (name == kDequantize) {
    return std::vector{Dequantize(
        builder, blocks, expander.Given("scale"), expander.Given("zero_point"),
        expander.DTypeOr("output_dtype", DType::kFloat32))};
  }
  const DType dtype = input->dtype;
  return expander.Choose(blocks, dtype,
                         DefaultLeastScale(dtype, torch_version));
}

absl::StatusOr<Var*> AddDequantization(Builder& builder, const Value& integers,
                                       const Value& block_size,
                                       const Value& scale,
                                       const Value& zero_point, DType dtype) {
  if (integers.tensor() == nullptr || scale.tensor() == nullptr)
    return Damaged("a quantized weight lacks its integers or its scale");
  std::vector<Size> sizes;
  for (const int64_t size : integers.tensor()->sizes) sizes.push_back({size});
  std::vector<Typed> lengths;
  lengths.reserve(block_size.size());
  for (int64_t i = 0; i < block_size.size(); ++i)
    lengths.push_back(TypedConstant(builder, block_size[i].integer()));
  WHITTLE_ASSIGN_OR_RETURN(
      const Blocks blocks,
      Blocks::Of(builder, builder.Constant(integers), sizes, lengths));
  return Dequantize(builder, blocks, builder.Constant(scale),
                    builder.Constant(zero_point), dtype);
}

}  // namespace whittle::compiler::pt2
