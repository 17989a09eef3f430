// Gives one spelling, whittle::dequantize_groups, to the weights that a model
// keeps as int8 and scales as it runs. Those that fit in 4 bits are packed, and
// an embedding takes its rows before they are dequantized.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::TransformWeights;

constexpr char kDequantizeGroups[] = "whittle::dequantize_groups";
constexpr int kInt8 = static_cast<int>(DType::kInt8);

// The functional call that makes `var`, if it has one of these names.
Node* MadeBy(const Var* var, std::initializer_list<std::string_view> names) {
  Node* const node = var->producer();
  return node != nullptr && node->op != nullptr &&
                 std::ranges::count(names, node->name) > 0
             ? node
             : nullptr;
}

// A call whose first two inputs are a tensor and a constant dtype.
Node* CastBehind(const Var* var) {
  Node* const cast = MadeBy(var, {"aten::to.dtype", "aten::_to_copy"});
  if (cast == nullptr) return nullptr;
  const Value* const dtype = cast->input(1)->constant();
  const Value* const format = cast->inputs().back()->constant();
  return dtype != nullptr && !dtype->is_none() && format != nullptr &&
                 format->is_none()
             ? cast
             : nullptr;
}

DType TargetOf(const Node& cast) {
  return static_cast<DType>(cast.input(1)->constant()->integer());
}

// `cast` may be null, for none.
Var* CastLike(Builder& b, const Node* cast, Var* tensor) {
  return cast != nullptr ? b.Call("aten::to.dtype", {tensor, cast->input(1)})
                         : tensor;
}

std::vector<int64_t> SizesOf(const Value& tensor) {
  return {tensor.tensor()->sizes.begin(), tensor.tensor()->sizes.end()};
}

Value Broadcast(const Value& tensor, const std::vector<int64_t>& sizes) {
  if (SizesOf(tensor) == sizes) return tensor;
  const Value view = TransformWeights("aten::expand",
                                      {tensor, graph::IntListOf(sizes), false});
  return TransformWeights("aten::contiguous", {view, 0});
}

// Whether it broadcasts to `sizes` without adding a dimension.
bool Fits(const Value& tensor, const std::vector<int64_t>& sizes) {
  return std::ranges::equal(
      tensor.tensor()->sizes, sizes,
      [](int64_t own, int64_t size) { return own == 1 || own == size; });
}

// Two of the integers to a byte, or None if they need more.
Value PackedInNibbles(const Value& integers) {
  const core::Tensor& tensor = *integers.tensor();
  const std::span<const int8_t> values(
      reinterpret_cast<const int8_t*>(tensor.data()), tensor.numel());
  core::Dims sizes = tensor.sizes;
  int64_t& width = sizes[sizes.rank() - 1];
  if (width % 2 != 0 ||
      !std::ranges::all_of(values, [](int v) { return v >= -8 && v < 8; }))
    return {};
  width /= 2;
  core::RunContext context;
  Value packed = core::NewContiguousTensor(DType::kInt8, sizes, context);
  if (!context.ok()) throw std::bad_alloc();
  for (size_t i = 0; i < values.size(); i += 2) {
    packed.tensor()->data()[i / 2] =
        static_cast<char>((values[i] & 15) | values[i + 1] * 16);
  }
  return packed;
}

class Finder {
 public:
  explicit Finder(PassContext& context) : context_(context) {}

  bool Rewrite(Node* node) {
    if (node->op == nullptr) return false;
    const std::string& name = node->name;
    Builder b = Builder::Before(node);
    Var* result = nullptr;
    if (name == "aten::mul.Tensor") {
      result = MadeBy(node->input(0), {"aten::mm"}) != nullptr
                   ? ScaledProduct(*node)
                   : ScaledIntegers(b, *node);
    } else if (name == "aten::view" || name == "aten::reshape") {
      result = Regrouped(b, *node);
    } else if (name == "aten::to.dtype") {
      result = WithoutNeedlessCast(*node);
    } else if (name == "aten::embedding") {
      result = Rows(b, *node);
    }
    if (result != nullptr) context_.Replace(node, {result});
    return result != nullptr;
  }

 private:
  // A constant tensor with elements and dimensions, or else null.
  const Value* Weight(const Var* var) {
    const Value* const value = context_.Fixed(var);
    const core::Tensor* const tensor =
        value != nullptr ? value->tensor() : nullptr;
    return tensor != nullptr && !tensor->is_quantized() && tensor->rank() > 0 &&
                   tensor->numel() > 0 &&
                   tensor->numel() <= tensor->storage->size
               ? value
               : nullptr;
  }

  bool IsUnchanged(const Var* var) {
    return !context_.aliases().IsWritten(var);
  }

  // The int8 weight that `var` is a cast of, or else null.
  const Value* IntegersIn(const Var* var) {
    const Node* const cast = CastBehind(var);
    const Value* const weight =
        cast != nullptr && IsUnchanged(var) ? Weight(cast->input(0)) : nullptr;
    return weight != nullptr && weight->tensor()->dtype == DType::kInt8 &&
                   IsFloating(TargetOf(*cast))
               ? weight
               : nullptr;
  }

  // As int8, or as None if all are 0. Nothing if they are not such integers.
  std::optional<Value> ZeroPoints(const Var* var, DType dtype,
                                  const std::vector<int64_t>& sizes) {
    const Node* const cast = CastBehind(var);
    const Value* const weight = Weight(cast != nullptr ? cast->input(0) : var);
    if (weight == nullptr || !IsUnchanged(var) || !Fits(*weight, sizes) ||
        (cast != nullptr ? TargetOf(*cast) : weight->tensor()->dtype) != dtype)
      return std::nullopt;
    const std::vector<double> values = graph::ElementsOf(*weight->tensor());
    if (std::ranges::count(values, 0) == std::ssize(values)) return Value();
    if (!std::ranges::all_of(values, [](double v) {
          return v >= INT8_MIN && v <= INT8_MAX && v == static_cast<int>(v);
        }))
      return std::nullopt;
    return Broadcast(
        TransformWeights("aten::to.dtype", {*weight, kInt8, false, false, {}}),
        sizes);
  }

  // For contiguous integers with one group in each row.
  static Var* Dequantized(Builder& b, const Value& integers,
                          const Value& zero_points, Var* scales) {
    const Value packed = PackedInNibbles(integers);
    return b.Call(kDequantizeGroups,
                  {b.Constant(packed.is_none() ? integers : packed),
                   b.Constant(zero_points), scales,
                   b.Constant(packed.is_none() ? 8 : 4)});
  }

  // (integers.to(dtype) - zero points) * scales. The difference is exact in
  // each dtype, so the product is rounded just as before.
  Var* ScaledIntegers(Builder& b, const Node& mul) {
    const Node* const sub = MadeBy(mul.input(0), {"aten::sub.Tensor"});
    const Var* const cast = (sub != nullptr ? *sub : mul).input(0);
    const Value* const integers = IntegersIn(cast);
    const Node* const scale_cast = CastBehind(mul.input(1));
    const Value* const scales =
        Weight(scale_cast != nullptr ? scale_cast->input(0) : mul.input(1));
    if (integers == nullptr || scales == nullptr ||
        !core::IsContiguous(integers->tensor()) || !IsUnchanged(mul.input(0)) ||
        !IsUnchanged(mul.input(1)))
      return nullptr;
    const DType dtype = TargetOf(*cast->producer());
    const DType scale_dtype =
        scale_cast != nullptr ? TargetOf(*scale_cast) : scales->tensor()->dtype;
    std::vector<int64_t> sizes = SizesOf(*integers);
    sizes.back() = 1;
    if (dtype == DType::kFloat64 || !Fits(*scales, sizes) ||
        (scale_dtype != dtype && scale_dtype != DType::kFloat32))
      return nullptr;
    std::optional<Value> zero_points = Value();
    if (sub != nullptr) {
      const Value* const alpha = sub->input(2)->constant();
      if (alpha == nullptr || alpha->real() != 1) return nullptr;
      zero_points = ZeroPoints(sub->input(1), dtype, sizes);
    }
    if (!zero_points) return nullptr;
    return Dequantized(
        b, *integers, *zero_points,
        CastLike(b, scale_cast, b.Constant(Broadcast(*scales, sizes))));
  }

  // mm(x, integers.t().float()) * scales. In a narrower dtype, scaling the
  // weight first would round too differently.
  Var* ScaledProduct(const Node& mul) {
    Node& mm = *mul.input(0)->producer();
    const Value* const integers = IntegersIn(mm.input(1));
    const Value* const scales = Weight(mul.input(1));
    if (integers == nullptr || scales == nullptr ||
        integers->tensor()->rank() != 2 || mm.output()->uses().size() > 1 ||
        mm.owner() != mul.owner() ||
        TargetOf(*mm.input(1)->producer()) != DType::kFloat32 ||
        scales->tensor()->dtype != DType::kFloat32)
      return nullptr;
    const int64_t rows = integers->tensor()->sizes[1];
    if (!Fits(*scales, {rows})) return nullptr;
    const Value weight = TransformWeights(
        "aten::contiguous", {TransformWeights("aten::t", {*integers}), 0});
    const Value column = TransformWeights("aten::unsqueeze", {*scales, 1});
    Builder b = Builder::Before(&mm);  // Its input may change after it.
    Var* const reals =
        Dequantized(b, weight, {}, b.Constant(Broadcast(column, {rows, 1})));
    return b.Call("aten::linear", {mm.input(0), reals});
  }

  // The call that makes `var` from constants, if nothing writes to it.
  Node* DequantizerOf(const Var* var) {
    Node* const node = MadeBy(var, {kDequantizeGroups});
    return node != nullptr && IsUnchanged(var) &&
                   std::ranges::all_of(
                       node->inputs(),
                       [&](const Var* input) { return context_.Fixed(input); })
               ? node
               : nullptr;
  }

  // The same call, with each of its tensors changed.
  static Var* Changed(Builder& b, const Node& dequantizer,
                      const std::function<Var*(Var*)>& change) {
    std::vector<Var*> inputs = dequantizer.inputs();
    for (Var*& input : inputs) {
      if (input->constant()->tensor() != nullptr) input = change(input);
    }
    return b.Call(kDequantizeGroups, inputs);
  }

  // A view whose rows are whole groups becomes a view of the constants.
  Var* Regrouped(Builder& b, const Node& view) {
    const Node* const source = DequantizerOf(view.input(0));
    const Value* const list = context_.Fixed(view.input(1));
    if (source == nullptr || list == nullptr || list->size() == 0)
      return nullptr;
    const Value* const integers = Weight(source->input(0));
    const Value* const scales = Weight(source->input(2));
    if (integers == nullptr || scales == nullptr) return nullptr;
    const int64_t groups = scales->tensor()->numel();
    const int64_t count =
        integers->tensor()->numel() *
        (source->input(3)->constant()->integer() == 4 ? 2 : 1);
    std::vector<int64_t> sizes;
    int64_t rest = count;
    for (int64_t i = 0; i < list->size(); ++i) {
      const int64_t size = sizes.emplace_back((*list)[i].integer());
      if (size <= 0 || rest % size != 0) return nullptr;
      rest /= size;
    }
    if (rest != 1 || count % groups != 0 ||
        sizes.back() % (count / groups) != 0)
      return nullptr;
    sizes.back() = -1;
    return Changed(b, *source, [&](Var* tensor) {
      return b.Call("aten::reshape", {tensor, b.IntList(sizes)});
    });
  }

  Var* WithoutNeedlessCast(const Node& cast) {
    const Node* const source = DequantizerOf(cast.input(0));
    const Value* const scales =
        source != nullptr ? Weight(source->input(2)) : nullptr;
    return scales != nullptr && CastBehind(cast.output()) != nullptr &&
                   TargetOf(cast) == scales->tensor()->dtype &&
                   IsUnchanged(cast.output()) &&
                   cast.input(0)->uses().size() == 1
               ? cast.input(0)
               : nullptr;
  }

  Var* Rows(Builder& b, const Node& embedding) {
    const Var* const table = embedding.input(0);
    const Node* const cast = CastBehind(table);
    const Node* const source =
        DequantizerOf(cast != nullptr ? cast->input(0) : table);
    if (source == nullptr || !IsUnchanged(table)) return nullptr;
    Var* const rows = Changed(b, *source, [&](Var* tensor) {
      return b.Call("aten::embedding", {tensor, embedding.input(1)});
    });
    return CastLike(b, cast, rows);
  }

  PassContext& context_;
};

}  // namespace

bool FindIntegerWeights(PassContext& context) {
  if (context.options().portable) return false;
  Finder finder(context);
  return context.RewriteNodes([&](Node* node) { return finder.Rewrite(node); });
}

}  // namespace whittle::compiler
