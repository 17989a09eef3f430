// Operators that work element by element, and reductions.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "compiler/import/caffe2/operators.h"
#include "runtime/base/dtype_set.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

// PyTorch's name is Caffe2's in lower case, apart from these.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"Negative", "neg"},    {"Not", "logical_not"}, {"Sqr", "square"},
    {"Swish", "silu"},      {"And", "logical_and"}, {"Or", "logical_or"},
    {"Xor", "logical_xor"}, {"Max", "maximum"},     {"Min", "minimum"},
    {"Sum", "add"},         {"Mean", "add"}};

std::string AtenName(const Call& call) {
  const std::string_view type =
      absl::StripSuffix(absl::StripPrefix(call.op().type(), "Int8"), "Relu");
  for (const auto& [caffe2_name, name] : kOtherNames) {
    if (caffe2_name == type) return absl::StrCat("aten::", name);
  }
  return "aten::" + absl::AsciiStrToLower(type);
}

// Calls an operator on input 0 and the further operands.
void Map(Call& call, std::string_view name, std::vector<Operand> more = {}) {
  const Blob x = call.Dequantize(call.input(0));
  more.insert(more.begin(), x.var);
  call.Return(x.With(call.Emit(name, more)));
}

void Unary(Call& call) { Map(call, AtenName(call)); }

// Alone among Caffe2's predicates, it gives bytes.
void IsNan(Call& call) {
  const Blob& x = call.input(0);
  call.Return(
      x.With(call.Emit("aten::to.dtype", {call.Emit("aten::isnan", {x.var}),
                                          DTypeValue(DType::kUInt8)})));
}

void Copy(Call& call) { call.Return(call.input(0)); }

void Dequantize(Call& call) { call.Return(call.Dequantize(call.input(0))); }

void Dropout(Call& call) {
  if (!call.Flag("is_test"))
    return call.Lacks("its training mode; export the net with is_test=1");
  Copy(call);
  if (call.HasMoreOutputs())
    Map(call, "aten::ones_like", {DTypeValue(DType::kBool)});
}

void Elu(Call& call) { Map(call, "aten::elu", {call.Real("alpha", 1)}); }

void Selu(Call& call) {
  Map(call, "aten::elu",
      {call.Real("alpha", 1.6732632423543772),
       call.Real("scale", 1.0507009873554805)});
}

void LeakyRelu(Call& call) {
  Map(call, "aten::leaky_relu", {call.Real("alpha", 0.01F)});
}

void ThresholdedRelu(Call& call) {
  Map(call, "aten::threshold", {call.Real("alpha", 1), 0});
}

void ReluN(Call& call) { Map(call, "aten::clamp", {0.0, call.Real("n", 6)}); }

void Clip(Call& call) {
  Map(call, "aten::clamp",
      {call.Real("min", -HUGE_VAL), call.Real("max", HUGE_VAL)});
}

void Gelu(Call& call) {
  Map(call, "aten::gelu",
      {graph::StringOf(call.Flag("fast_gelu") ? "tanh" : "none")});
}

void Scale(Call& call) {
  Map(call, "aten::mul.Scalar", {call.Real("scale", 1)});
}

void HardSigmoid(Call& call) {
  const Blob& x = call.input(0);
  Var* y = call.Emit("aten::mul.Scalar", {x.var, call.Real("alpha", 0.2F)});
  y = call.Emit("aten::add.Scalar", {y, call.Real("beta", 0.5)});
  call.Return(x.With(call.Emit("aten::clamp", {y, 0.0, 1.0})));
}

void Softsign(Call& call) {
  Var* const magnitude = call.Emit("aten::abs", {call.input(0).var});
  Map(call, "aten::div.Tensor",
      {call.Emit("aten::add.Scalar", {magnitude, 1})});
}

void Cast(Call& call) {
  const bool halves = call.op().type() == "FloatToHalf";
  Map(call, "aten::to.dtype",
      {DTypeValue(call.DTypeArgument(
          "to", halves ? DType::kFloat16 : DType::kFloat32))});
}

// Caffe2 divides integers as C does.
Var* Divide(Call& call, Var* a, Var* b) {
  const auto exactly = [&] { return call.Emit("aten::div.Tensor", {a, b}); };
  const Value truncate = graph::StringOf("trunc");
  for (Var* operand : {a, b}) {
    const core::Tensor* const known = Blob{operand}.tensor();
    if (known == nullptr) continue;
    return IsFloating(known->dtype)
               ? exactly()
               : call.Emit("aten::div.Tensor_mode", {a, b, truncate});
  }
  graph::Node* const choice =
      call.builder().If(call.Emit("aten::is_floating_point", {a}), 1);
  graph::Builder floats(choice->block(0));
  graph::Builder integers(choice->block(1));
  choice->block(0)->AddResult(floats.Call("aten::div.Tensor", {a, b}));
  choice->block(1)->AddResult(integers.Call(
      "aten::div.Tensor_mode", {a, b, integers.Constant(truncate)}));
  return choice->output();
}

Var* Apply(Call& call, Var* a, Var* b) {
  const std::string name = AtenName(call);
  if (name == "aten::div") return Divide(call, a, b);
  if (name == "aten::pow") return call.Emit(name + ".Tensor_Tensor", {a, b});
  const bool has_overloads =
      !name.starts_with("aten::logical_") && !name.ends_with("imum");
  return call.Emit(has_overloads ? name + ".Tensor" : name, {a, b});
}

// Broadcasts as NumPy does, and leaves the channels where they are if it can.
Blob Combine(Call& call, Blob a, Blob b) {
  if (a.channels_moved && !b.channels_moved && b.tensor() != nullptr &&
      b.rank <= a.rank) {
    for (; b.rank < a.rank; ++b.rank)
      b.var = call.Fold("aten::unsqueeze", {b.var, 0});
    b.var = call.Fold("aten::movedim.int", {b.var, -1, 1});
    b.channels_moved = true;
  }
  if (a.channels_moved != b.channels_moved || a.rank != b.rank ||
      a.rank == kUnknownRank) {
    a = call.Plain(a);
    b = call.Plain(b);
  }
  a = call.Dequantize(a);
  b = call.Dequantize(b);
  Blob result = a.With(Apply(call, a.var, b.var));
  result.rank = std::min(a.rank, b.rank) == kUnknownRank
                    ? kUnknownRank
                    : std::max(a.rank, b.rank);
  return result;
}

// The dimension of the first operand at which those of the second start, or -1
// if the two end together.
int64_t LegacyAxis(Call& call) {
  const std::string letter = call.Text("axis_str", "");
  if (letter.empty()) return call.Int("axis", -1);
  const size_t axis = call.Text("order", "NCHW").find(letter);
  if (axis == std::string::npos) call.Fail("its axis_str is not in its order");
  return static_cast<int64_t>(axis);
}

void Binary(Call& call) {
  const Blob& a = call.input(0);
  if (!call.Flag("broadcast"))
    return call.Return(Combine(call, a, call.input(1)));
  Blob b = call.Plain(1);
  int64_t axis = LegacyAxis(call);
  if (b.tensor() != nullptr && b.tensor()->numel() == 1) {
    b = b.Reshaped(call.Fold("aten::reshape", {b.var, IntListOf({})}), 0);
    axis = -1;
  }
  const bool knows_ranks = std::min(a.rank, b.rank) != kUnknownRank;
  if (axis < -1 || axis >= kMaxRank || (knows_ranks && axis + b.rank > a.rank))
    return call.Fail("its operands do not fit together at its axis");
  if (axis >= 0 && !knows_ranks) {
    // With their dimensions reversed, the operands line up at their starts.
    for (int64_t i = 0; i < axis; ++i)
      b.var = call.Fold("aten::unsqueeze", {b.var, 0});
    Var* const reversed =
        Apply(call, call.Emit("aten::numpy_T", {call.Plain(a).var}),
              call.Fold("aten::numpy_T", {b.var}));
    return call.Return({call.Emit("aten::numpy_T", {reversed}), a.rank});
  }
  for (; axis >= 0 && axis + b.rank < a.rank; ++b.rank)
    b.var = call.Fold("aten::unsqueeze", {b.var, -1});
  Blob result = Combine(call, a, b);
  result.rank = a.rank;
  call.Return(result);
}

void Pow(Call& call) {
  if (call.input_count() == 2) return Binary(call);
  if (!call.Has("exponent")) return call.Fail("it has no exponent");
  Map(call, "aten::pow.Tensor_Scalar", {call.Real("exponent", 1)});
}

// The operands of these all have one shape.
void Accumulate(Call& call) {
  int rank = kUnknownRank;
  for (int i = 0; i < call.input_count(); ++i)
    rank = std::max(rank, call.input(i).rank);
  Blob total = call.input(0);
  for (int i = 1; i < call.input_count(); ++i)
    total = Combine(call, total, call.input(i));
  total.rank = rank;
  if (call.op().type() == "Mean")
    total.var = call.Emit("aten::div.Scalar", {total.var, call.input_count()});
  call.Return(total);
}

void WeightedSum(Call& call) {
  if (call.input_count() % 2 != 0) return call.Fail("an input has no weight");
  Var* total = nullptr;
  for (int i = 0; i < call.input_count(); i += 2) {
    Var* const weight =
        call.Fold("aten::reshape", {call.input(i + 1).var, IntListOf({})});
    Var* const term =
        call.Emit("aten::mul.Tensor", {call.Plain(i).var, weight});
    total = i == 0 ? term : call.Emit("aten::add.Tensor", {total, term});
  }
  call.Return({total, call.input(0).rank});
}

void Where(Call& call) {
  if (call.Flag("broadcast_on_rows"))
    return call.Lacks("its argument broadcast_on_rows");
  call.Return(
      {call.Emit("aten::where.self",
                 {call.Plain(0).var, call.Plain(1).var, call.Plain(2).var}),
       call.input(1).rank});
}

// ReduceSum, ReduceFrontMean, ReduceBackMax and their like.
void Reduce(Call& call) {
  std::string_view kind = absl::StripPrefix(call.op().type(), "Reduce");
  const bool at_front = absl::ConsumePrefix(&kind, "Front");
  const bool at_end = at_front || absl::ConsumePrefix(&kind, "Back");
  Ints dims = call.IntList("axes");
  if (at_end) {
    const int64_t count = call.Int("num_reduce_dim", 1);
    if (count < 0 || count > kMaxRank)
      return call.Fail("its num_reduce_dim is out of range");
    if (count == 0) return Copy(call);
    dims.resize(count);
    std::iota(dims.begin(), dims.end(), at_front ? 0 : -count);
  }
  const bool keeps = !at_end && call.Int("keepdims", 1) != 0;
  const Blob x = call.Plain(0);
  std::vector<Operand> operands = {x.var, IntListOf(dims), keeps};
  if (kind == "Sum") operands.emplace_back(call.DTypeOf(x.var));
  const char* const name = kind == "Sum"    ? "aten::sum.dim_IntList"
                           : kind == "Mean" ? "aten::mean.dim"
                           : kind == "Max"  ? "aten::amax"
                                            : "aten::amin";
  call.Return(x.Reshaped(call.Emit(name, operands),
                         keeps          ? x.rank
                         : dims.empty() ? 0
                                        : x.rank - std::ssize(dims)));
}

void ArgExtreme(Call& call) {
  const Blob x = call.Plain(0);
  const bool keeps = call.Int("keepdims", 1) != 0;
  call.Return(x.Reshaped(
      call.Emit(AtenName(call), {x.var, call.Int("axis", -1), keeps}),
      keeps ? x.rank : x.rank - 1));
}

void TopK(Call& call) {
  const Blob x = call.Plain(0);
  for (int result = 0; result < 2; ++result) {
    call.Return(x.With(
        call.Emit("aten::topk",
                  {x.var, call.Int("k", -1), call.Int("axis", -1)}, result)));
  }
}

constexpr Operator kOperators[] = {
    {"Abs Acos Asin Atan Ceil Cos Cosh Erf Exp Floor Log Log1p Mish "
     "Negative Not Reciprocal Rsqrt Sigmoid Sign Sin Sinh Softplus Sqr Sqrt "
     "Swish Tan Tanh Int8Sigmoid",
     Unary},
    {"Alias Copy CopyCPUToGPU CopyFromCPUInput CopyGPUToCPU EnsureCPUOutput "
     "EnsureDense StopGradient Relu Int8Relu Int8Quantize",
     Copy},
    {"IsNaN", IsNan},
    {"Int8Dequantize", Dequantize},
    {"Dropout", Dropout},
    {"Elu", Elu},
    {"Selu", Selu},
    {"LeakyRelu Int8LeakyRelu", LeakyRelu},
    {"ThresholdedRelu", ThresholdedRelu},
    {"ReluN", ReluN},
    {"Clip", Clip},
    {"Gelu", Gelu},
    {"Scale", Scale},
    {"HardSigmoid", HardSigmoid},
    {"Softsign", Softsign},
    {"Cast FloatToHalf HalfToFloat", Cast},
    {"Add Sub Mul Div EQ NE LT LE GT GE And Or Xor", Binary, 2},
    {"Pow", Pow, 1, 2},
    {"Sum SumRelu Mean Max Min Int8Add Int8AddRelu Int8Sum Int8SumRelu",
     Accumulate, 1, kAnyCount},
    {"WeightedSum", WeightedSum, 2, kAnyCount},
    {"Where", Where, 3},
    {"ReduceSum ReduceMean ReduceMax ReduceMin ReduceFrontSum ReduceFrontMean "
     "ReduceFrontMax ReduceBackSum ReduceBackMean ReduceBackMax",
     Reduce},
    {"ArgMax ArgMin", ArgExtreme},
    {"TopK", TopK},
};

}  // namespace

std::span<const Operator> ElementwiseOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2
