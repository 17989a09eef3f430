#include "compiler/import/caffe2/call.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/effects.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

constexpr int64_t kMostNumbers = 4096;
constexpr int64_t kLargestInt = INT32_MAX;

// Caffe2's TensorProto.DataType.
constexpr struct {
  int64_t number;
  std::string_view name;
  DType dtype;
} kDTypes[] = {{1, "float", DType::kFloat32},  {2, "int32", DType::kInt32},
               {5, "bool", DType::kBool},      {6, "uint8", DType::kUInt8},
               {7, "int8", DType::kInt8},      {9, "int16", DType::kInt16},
               {10, "int64", DType::kInt64},   {12, "float16", DType::kFloat16},
               {13, "double", DType::kFloat64}};

std::optional<std::vector<Value>> ValuesOf(const std::vector<Var*>& vars) {
  std::vector<Value> values;
  for (const Var* var : vars) {
    if (var->constant() == nullptr) return std::nullopt;
    values.push_back(*var->constant());
  }
  return values;
}

}  // namespace

Blob Blob::Reshaped(Var* other, int64_t other_rank) const {
  const bool is_known = other_rank >= 0 && other_rank <= kMaxRank;
  return {other, is_known ? static_cast<int>(other_rank) : kUnknownRank, false,
          quantization};
}

const core::Tensor* Blob::tensor() const {
  return var->constant() != nullptr ? var->constant()->tensor() : nullptr;
}

Call::Call(const Op& op, std::vector<Blob> inputs, Target& target)
    : op_(op), inputs_(std::move(inputs)), target_(target) {}

void Call::Fail(std::string_view what) {
  status_.Update(absl::InvalidArgumentError(what));
}

void Call::Lacks(std::string_view what) {
  status_.Update(
      absl::UnimplementedError(absl::StrCat("Whittle lacks ", what)));
}

const Argument* Call::Find(std::string_view name) const {
  const auto found = std::ranges::find(op_.arg(), name, &Argument::name);
  return found == op_.arg().end() ? nullptr : &*found;
}

int64_t Call::Narrow(std::string_view name, int64_t value) {
  if (value >= -kLargestInt - 1 && value <= kLargestInt) return value;
  Fail(absl::StrCat("its argument ", name, " is out of range"));
  return 1;
}

int64_t Call::Int(std::string_view name, int64_t otherwise) {
  const Argument* const argument = Find(name);
  if (argument == nullptr) return otherwise;
  if (argument->has_i()) return Narrow(name, argument->i());
  Fail(absl::StrCat("its argument ", name, " is not an integer"));
  return otherwise;
}

double Call::Real(std::string_view name, double otherwise) {
  const Argument* const argument = Find(name);
  if (argument == nullptr) return otherwise;
  if (argument->has_f()) return argument->f();
  if (argument->has_i()) return static_cast<double>(argument->i());
  Fail(absl::StrCat("its argument ", name, " is not a number"));
  return otherwise;
}

std::string Call::Text(std::string_view name,
                       std::string_view otherwise) const {
  const Argument* const argument = Find(name);
  return argument != nullptr ? argument->s() : std::string(otherwise);
}

Ints Call::IntList(std::string_view name) {
  const Argument* const argument = Find(name);
  Ints values;
  if (argument == nullptr) return values;
  if (argument->has_i() || argument->ints_size() > kMostNumbers) {
    Fail(absl::StrCat("its argument ", name, " is not a list of at most ",
                      kMostNumbers, " integers"));
    return values;
  }
  for (const int64_t value : argument->ints())
    values.push_back(Narrow(name, value));
  return values;
}

DType Call::DTypeArgument(std::string_view name, DType otherwise) {
  const Argument* const argument = Find(name);
  if (argument == nullptr) return otherwise;
  for (const auto& known : kDTypes) {
    if (argument->i() == known.number ||
        absl::EqualsIgnoreCase(argument->s(), known.name))
      return known.dtype;
  }
  Lacks(absl::StrCat("the data type ", argument->has_s()
                                           ? argument->s()
                                           : absl::StrCat(argument->i())));
  return otherwise;
}

bool Call::IsNhwc() {
  const std::string order = Text("order", "NCHW");
  if (order == "NHWC" || order == "nhwc") return true;
  if (order != "NCHW" && order != "nchw")
    Fail("its order is neither NCHW nor NHWC");
  return false;
}

Blob Call::Plain(const Blob& blob) {
  if (!blob.channels_moved) return blob;
  return blob.Reshaped(Fold("aten::movedim.int", {blob.var, 1, -1}), blob.rank);
}

Blob Call::Image(int i, int rank) {
  Blob image = input(i);
  if (rank != kUnknownRank && image.rank != rank) {
    const std::string problem =
        absl::StrCat(op_.input(i), " must have ", rank, " dimensions");
    if (image.rank != kUnknownRank) Fail(problem);
    Var* const holds = Emit("aten::eq.int", {builder().Dim(image.var), rank});
    graph::Builder otherwise(builder().If(holds, 0)->block(1));
    otherwise.Raise(otherwise.String(problem), "builtins.ValueError");
    image.rank = rank;
  }
  if (!IsNhwc()) return Plain(image);
  if (!image.channels_moved)
    image.var = Fold("aten::movedim.int", {image.var, -1, 1});
  image.channels_moved = true;
  return image;
}

std::vector<double> Call::Numbers(int i) {
  const core::Tensor* const tensor = Plain(i).tensor();
  if (tensor != nullptr && tensor->numel() <= kMostNumbers)
    return graph::ElementsOf(*tensor);
  Lacks(absl::StrCat("the form in which ", op_.input(i),
                     " is not a small constant"));
  return {};
}

Ints Call::Integers(int i) {
  Ints integers;
  for (const double number : Numbers(i)) {
    if (std::isnan(number)) Fail(op_.input(i) + " does not hold integers");
    // A slice's end may be any large number.
    integers.push_back(std::isnan(number)
                           ? 0
                           : static_cast<int64_t>(std::clamp<double>(
                                 number, -kLargestInt, kLargestInt)));
  }
  return integers;
}

Var* Call::AsIntList(Var* tensor) {
  constexpr int kOfInts = 0;
  return Fold("prim::tolist", {tensor, 1, kOfInts});
}

Blob Call::Dequantize(const Blob& blob) {
  if (!blob.quantization) return blob;
  return {
      Emit("quantized_decomposed::dequantize_per_tensor",
           {blob.var, blob.quantization->scale, blob.quantization->zero_point,
            0, UINT8_MAX, DTypeValue(DType::kUInt8)}),
      blob.rank, blob.channels_moved};
}

Blob Call::Quantize(const Blob& blob, const Quantization& quantization) {
  return {Emit("quantized_decomposed::quantize_per_tensor",
               {blob.var, quantization.scale, quantization.zero_point, 0,
                UINT8_MAX, DTypeValue(DType::kUInt8)}),
          blob.rank, blob.channels_moved, quantization};
}

Quantization Call::OutputQuantization() {
  const Quantization quantization = {Real("Y_scale", 1),
                                     Int("Y_zero_point", 0)};
  if (!std::isfinite(quantization.scale) || quantization.scale <= 0 ||
      quantization.zero_point < 0 || quantization.zero_point > UINT8_MAX)
    Fail("Y_scale must be above 0, and Y_zero_point from 0 to 255");
  return quantization;
}

std::vector<Var*> Call::VarsOf(const std::vector<Operand>& operands) {
  std::vector<Var*> vars;
  for (const Operand& operand : operands) {
    const Value* const value = std::get_if<Value>(&operand);
    vars.push_back(value != nullptr ? builder().Constant(*value)
                                    : std::get<Var*>(operand));
  }
  return vars;
}

graph::Node* Call::AddNode(std::string_view name,
                           const std::vector<Operand>& operands) {
  if (!status_.ok()) return nullptr;
  graph::Node* const node = builder().TryOperator(name, VarsOf(operands));
  if (node == nullptr) Lacks(name);
  return node;
}

Var* Call::Emit(std::string_view name, const std::vector<Operand>& operands,
                int result) {
  if (is_init_net()) return Fold(name, operands, result);
  const graph::Node* const node = AddNode(name, operands);
  return node != nullptr ? node->output(result) : builder().None();
}

Var* Call::Fold(std::string_view name, const std::vector<Operand>& operands,
                int result) {
  graph::Node* const node = AddNode(name, operands);
  if (node == nullptr) return builder().None();
  const std::optional<std::vector<Value>> arguments = ValuesOf(node->inputs());
  if (!arguments) return node->output(result);
  node->Erase();
  const std::optional<std::vector<Value>> results =
      graph::Evaluate(name, *arguments);
  if (!results) {
    Fail(absl::StrCat("its constants do not suit it (in ", name, ")"));
    return builder().None();
  }
  const core::Tensor* const made = (*results)[result].tensor();
  const core::Tensor* const from = arguments->front().tensor();
  if (made != nullptr && (from == nullptr || made->storage != from->storage))
    Reserve(made->numel(), made->dtype);
  return builder().Constant((*results)[result]);
}

Var* Call::List(const std::string& type, const std::vector<Operand>& items) {
  const std::vector<Var*> vars = VarsOf(items);
  std::optional<std::vector<Value>> values = ValuesOf(vars);
  if (!values) return builder().List(type, vars);
  return builder().Constant(
      graph::SequenceOf(core::Kind::kList, *std::move(values), type));
}

Var* Call::Size(Var* tensor, int64_t dim) {
  return Fold("aten::size.int", {tensor, dim});
}

Var* Call::DTypeOf(Var* tensor) {
  if (const core::Tensor* const known = Blob{tensor}.tensor())
    return builder().Constant(DTypeValue(known->dtype));
  return builder().Add(graph::NodeKind::kDType, {tensor})->output();
}

bool Call::Reserve(int64_t elements, DType dtype) {
  if (elements > target_.bytes_left / ElementSize(dtype)) {
    Fail(
        "the net computes too many constants: the limit is 2 GiB, or "
        "--max_memory if that is less");
    return false;
  }
  target_.bytes_left -= elements * ElementSize(dtype);
  return true;
}

void Call::Return(Blob blob) {
  if (blob.tensor() != nullptr) blob.rank = blob.tensor()->rank();
  outputs_.push_back(blob);
}

}  // namespace whittle::compiler::caffe2
