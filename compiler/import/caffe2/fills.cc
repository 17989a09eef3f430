// Operators that make a tensor: the weights of an init net, above all.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/graph/effects.h"
#include "compiler/import/caffe2/operators.h"
#include "runtime/ops/support/elements.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

// The number of elements, or -1 if no tensor can have the shape.
int64_t CountOf(const Ints& shape) {
  constexpr int64_t kMostElements = int64_t{1} << 40;
  if (shape.size() > kMaxRank) return -1;
  int64_t count = 1;
  int64_t bound = 1;  // Leaves zeros out, as the strides do.
  for (const int64_t size : shape) {
    if (size < 0 || size > kMostElements / bound) return -1;
    count *= size;
    bound *= size == 0 ? 1 : size;
  }
  return count;
}

Ints ItemsOf(const Value& list) {
  Ints items;
  items.reserve(list.size());
  for (int64_t i = 0; i < list.size(); ++i) items.push_back(list[i].integer());
  return items;
}

// The output's shape, as a List[int].
Var* FillShape(Call& call) {
  if (call.input_count() == 0)
    return call.builder().IntList(call.IntList("shape"));
  Var* const input = call.Plain(0).var;
  Var* const shape = call.Flag("input_as_shape")
                         ? call.AsIntList(input)
                         : call.Fold("aten::size", {input});
  const Ints extra = call.IntList("extra_shape");
  return extra.empty() ? shape
                       : call.Fold("aten::add.t", {shape, IntListOf(extra)});
}

// For the fills that need the shape at import. It has passed CountOf.
Ints KnownShape(Call& call, Var* list) {
  if (list->constant() == nullptr) {
    call.Lacks("its form whose shape depends on the net's inputs");
    return {};
  }
  Ints shape = ItemsOf(*list->constant());
  if (CountOf(shape) >= 0) return shape;
  call.Fail("no tensor can have its shape");
  return {};
}

// A tensor of the sizes in the List[int] `shape`.
Var* Filled(Call& call, Var* shape, const Value& value, DType dtype) {
  if (!call.is_init_net())
    return call.Emit("aten::full", {shape, value, DTypeValue(dtype)});
  // Folding refuses results that are far larger than their arguments, so this
  // one has only the budget for a limit.
  Var* const element =
      call.Fold("aten::full", {IntListOf({}), value, DTypeValue(dtype)});
  const Ints sizes = KnownShape(call, shape);
  if (!call.status().ok() || !call.Reserve(CountOf(sizes), dtype))
    return call.builder().None();
  return call.builder().Constant(graph::TransformWeights(
      "aten::repeat", {*element->constant(), IntListOf(sizes)}));
}

void ReturnFilled(Call& call, Var* tensor, const Var* shape) {
  call.Return(Blob().Reshaped(tensor, shape->constant() != nullptr
                                          ? shape->constant()->size()
                                          : kUnknownRank));
}

// A tensor for `count` given values, or None after failing the call.
Value NewGiven(Call& call, const Ints& shape, int64_t count, DType dtype) {
  if (call.status().ok() && CountOf(shape) != count) {
    call.Fail(absl::StrCat("it has ", count, " values, but its shape takes ",
                           CountOf(shape)));
  }
  if (!call.status().ok()) return {};
  core::Dims sizes;
  for (const int64_t size : shape) sizes.Append(size);
  return graph::TensorOf(dtype, sizes, {});
}

Var* FromBytes(Call& call, const Ints& shape, std::string_view bytes,
               DType dtype) {
  const Value tensor =
      NewGiven(call, shape, std::ssize(bytes) / ElementSize(dtype), dtype);
  if (!tensor.is_none()) bytes.copy(tensor.tensor()->data(), bytes.size());
  return call.builder().Constant(tensor);
}

template <typename Numbers>
Var* FromNumbers(Call& call, const Ints& shape, const Numbers& numbers,
                 DType dtype) {
  const Value tensor = NewGiven(call, shape, numbers.size(), dtype);
  for (int i = 0; !tensor.is_none() && i < numbers.size(); ++i) {
    ops::StoreElement(
        numbers[i], dtype,
        tensor.tensor()->data() + int64_t{i} * ElementSize(dtype));
  }
  return call.builder().Constant(tensor);
}

const Argument& Values(const Call& call) {
  const Argument* const values = call.Find("values");
  return values != nullptr ? *values : Argument::default_instance();
}

std::string_view FirstString(const Argument& values) {
  return values.strings().empty() ? values.s() : values.strings(0);
}

constexpr std::pair<std::string_view, DType> kGivenDTypes[] = {
    {"GivenTensorDoubleFill", DType::kFloat64},
    {"GivenTensorBoolFill", DType::kBool},
    {"GivenTensorInt16Fill", DType::kInt16},
    {"GivenTensorIntFill", DType::kInt32},
    {"GivenTensorInt64Fill", DType::kInt64},
    {"GivenTensorByteStringToUInt8Fill", DType::kUInt8},
    {"Int8GivenTensorFill", DType::kUInt8},
    {"Int8GivenIntTensorFill", DType::kInt32}};

void GivenFill(Call& call) {
  const std::string& type = call.op().type();
  DType dtype = type == "GivenTensorFill"
                    ? call.DTypeArgument("dtype", DType::kFloat32)
                    : DType::kFloat32;
  for (const auto& [name, own] : kGivenDTypes) {
    if (name == type) dtype = own;
  }
  const Argument& values = Values(call);
  const Ints shape = KnownShape(call, FillShape(call));
  const auto& floats = values.floats();
  Blob blob;
  if (dtype == DType::kUInt8) {
    blob.var = FromBytes(call, shape, FirstString(values), dtype);
  } else if (dtype == DType::kFloat32 && !floats.empty()) {
    blob.var = FromBytes(call, shape,
                         {reinterpret_cast<const char*>(floats.data()),
                          floats.size() * sizeof(float)},
                         dtype);
  } else {
    blob.var = dtype == DType::kFloat64
                   ? FromNumbers(call, shape, floats, dtype)
                   : FromNumbers(call, shape, values.ints(), dtype);
  }
  if (call.is_int8()) {
    // Only layers read the 32-bit form, as their bias, and ignore its scale.
    blob.quantization =
        dtype == DType::kUInt8 ? call.OutputQuantization() : Quantization();
  }
  call.Return(blob);
}

void StringFill(Call& call) {
  const std::string_view bytes = FirstString(Values(call));
  call.Return(
      {.var = FromBytes(call, {std::ssize(bytes)}, bytes, DType::kUInt8),
       .is_text = true});
}

// Mobile nets store a weight as bytes that span the range from min to max.
void ByteWeightDequant(Call& call) {
  const double least = call.Real("min", -3);
  const double step = (call.Real("max", 3) - least) / UINT8_MAX;
  const Ints shape = call.IntList("shape");
  Var* weight =
      call.Emit("aten::reshape", {call.input(0).var, IntListOf(shape)});
  weight = call.Emit("aten::mul.Scalar", {weight, step});
  call.Return(Blob().Reshaped(call.Emit("aten::add.Scalar", {weight, least}),
                              std::ssize(shape)));
}

// The argument `value`, and the dtype that it or the argument `dtype` gives.
std::pair<Value, DType> ValueArgument(Call& call) {
  const Argument* const value = call.Find("value");
  const bool is_integer = value != nullptr && value->has_i();
  const DType dtype =
      call.op().type().starts_with("Float16")
          ? DType::kFloat16
          : call.DTypeArgument("dtype",
                               is_integer ? DType::kInt64 : DType::kFloat32);
  return {is_integer ? Value(value->i()) : Value(call.Real("value", 0)), dtype};
}

void ConstantFill(Call& call) {
  const auto [value, dtype] = ValueArgument(call);
  Var* const shape = FillShape(call);
  Var* tensor = Filled(call, shape, value, dtype);
  if (call.input_count() == 2) {
    Var* const scalar =
        call.Emit("aten::reshape", {call.input(1).var, IntListOf({})});
    tensor = call.Emit("aten::fill.Tensor", {tensor, scalar});
  }
  ReturnFilled(call, tensor, shape);
}

void DiagonalFill(Call& call) {
  const auto [value, dtype] = ValueArgument(call);
  Var* const shape = FillShape(call);
  ReturnFilled(
      call,
      call.Emit("aten::fill_diagonal_", {Filled(call, shape, 0, dtype), value}),
      shape);
}

void RangeFill(Call& call) {
  Var* const shape = FillShape(call);
  Var* range = call.Emit("aten::flatten.using_ints",
                         {Filled(call, shape, 1, DType::kFloat32)});
  range =
      call.Emit("aten::sub.Scalar", {call.Emit("aten::cumsum", {range, 0}), 1});
  ReturnFilled(call, call.Emit("aten::reshape", {range, shape}), shape);
}

// From 0 up to each of the lengths, one after another.
void LengthsRangeFill(Call& call) {
  Var* const lengths = call.input(0).var;
  Var* starts = call.Emit("aten::sub.Tensor",
                          {call.Emit("aten::cumsum", {lengths, 0}), lengths});
  starts = call.Emit("aten::repeat_interleave.self_Tensor", {starts, lengths});
  Var* const places =
      call.Emit("aten::sub.Tensor",
                {call.Emit("aten::arange", {call.Size(starts, 0)}), starts});
  call.Return(
      {call.Emit("aten::to.dtype", {places, DTypeValue(DType::kInt32)}), 1});
}

Var* Draw(Call& call, const char* name, Var* shape, double a, double b,
          DType dtype = DType::kFloat32) {
  return call.Emit(name, {Filled(call, shape, 0, dtype), a, b});
}

void UniformFill(Call& call) {
  std::vector<double> range = {call.Real("min", 0), call.Real("max", 1)};
  for (int i = 1; i < call.input_count(); ++i) {
    const std::vector<double> bound = call.Numbers(i);
    if (bound.size() != 1) return call.Fail("a bound is not one number");
    range[i - 1] = bound[0];
  }
  Var* const shape = FillShape(call);
  const std::string& type = call.op().type();
  if (type != "UniformIntFill") {
    const DType dtype =
        type == "UniformFill" ? DType::kFloat32 : DType::kFloat16;
    return ReturnFilled(
        call, Draw(call, "aten::uniform", shape, range[0], range[1], dtype),
        shape);
  }
  Var* const drawn =
      call.Emit("aten::floor", {Draw(call, "aten::uniform", shape, range[0],
                                     range[1] + 1, DType::kFloat64)});
  ReturnFilled(call,
               call.Emit("aten::to.dtype", {drawn, DTypeValue(DType::kInt32)}),
               shape);
}

// The start of a shuffle of the whole range.
void UniqueUniformFill(Call& call) {
  const int64_t least = call.Int("min", 0);
  Var* const range = call.builder().IntList({call.Int("max", 0) - least + 1});
  Var* const shape = FillShape(call);
  Var* drawn =
      call.Emit("aten::argsort", {Draw(call, "aten::uniform", range, 0, 1)});
  drawn = call.Emit("aten::slice.Tensor",
                    {drawn, 0, 0, CountOf(KnownShape(call, shape))});
  drawn = call.Emit("aten::add.Scalar", {drawn, least});
  drawn = call.Emit(
      "aten::to.dtype",
      {drawn, DTypeValue(call.DTypeArgument("dtype", DType::kInt32))});
  ReturnFilled(call, call.Emit("aten::reshape", {drawn, shape}), shape);
}

void GaussianFill(Call& call) {
  Var* const shape = FillShape(call);
  ReturnFilled(call,
               Draw(call, "aten::normal_functional", shape,
                    call.Real("mean", 0), call.Real("std", 1)),
               shape);
}

// XavierFill scales by a weight's fan in, and MSRAFill by its fan out.
void ScaledFill(Call& call) {
  Var* const shape = FillShape(call);
  const Ints sizes = KnownShape(call, shape);
  const bool is_xavier = call.op().type() == "XavierFill";
  const size_t other = is_xavier ? 0 : 1;
  if (sizes.size() <= other || CountOf(sizes) == 0)
    return call.Fail("its shape is not that of a weight");
  const int64_t fan = CountOf(sizes) / sizes[other];
  const double scale =
      std::sqrt((is_xavier ? 3 : 2) / static_cast<double>(fan));
  ReturnFilled(call,
               is_xavier
                   ? Draw(call, "aten::uniform", shape, -scale, scale)
                   : Draw(call, "aten::normal_functional", shape, 0, scale),
               shape);
}

constexpr Operator kOperators[] = {
    {"GivenTensorFill GivenTensorDoubleFill GivenTensorBoolFill "
     "GivenTensorInt16Fill GivenTensorIntFill GivenTensorInt64Fill "
     "GivenTensorByteStringToUInt8Fill",
     GivenFill, 0, 1},
    {"Int8GivenTensorFill Int8GivenIntTensorFill", GivenFill, 0},
    {"GivenTensorStringFill", StringFill, 0},
    {"ByteWeightDequant", ByteWeightDequant},
    {"ConstantFill Float16ConstantFill", ConstantFill, 0, 2},
    {"DiagonalFill", DiagonalFill, 0, 1},
    {"RangeFill", RangeFill, 0, 1},
    {"LengthsRangeFill", LengthsRangeFill},
    {"UniformFill UniformIntFill Float16UniformFill", UniformFill, 0, 3},
    {"UniqueUniformFill", UniqueUniformFill, 0, 1},
    {"GaussianFill", GaussianFill, 0, 1},
    {"XavierFill MSRAFill", ScaledFill, 0, 1},
};

}  // namespace

std::span<const Operator> FillOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2
