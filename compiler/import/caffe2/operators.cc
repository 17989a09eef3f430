#include "compiler/import/caffe2/operators.h"

#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace whittle::compiler::caffe2 {
namespace {

// These have the words in their names for other reasons.
bool EndsInRelu(std::string_view type) {
  return type.ends_with("Relu") && type != "PRelu" &&
         !type.ends_with("LeakyRelu") && type != "ThresholdedRelu";
}

void CheckInputs(const Operator& op, Call& call) {
  const std::string& type = call.op().type();
  if (call.input_count() < op.least_inputs)
    return call.Fail("it has too few inputs");
  if (call.input_count() > op.most_inputs)
    return call.Lacks(
        absl::StrCat("its form with ", call.input_count(), " inputs"));
  // A reshape's and a slice's further inputs are sizes.
  const bool has_sizes = type == "Int8Reshape" || type == "Int8Slice";
  for (int i = 0; i < call.input_count(); ++i) {
    const Blob& input = call.input(i);
    const std::string& name = call.op().input(i);
    const bool takes_int8 =
        call.is_int8() && type != "Int8Quantize" && (i == 0 || !has_sizes);
    if (input.is_text && type != "ByteWeightDequant")
      call.Lacks("tensors of strings, such as " + name);
    if (input.quantization && !takes_int8) call.Fail(name + " is quantized");
    if (!input.quantization && takes_int8)
      call.Lacks(absl::StrCat("its form in which ", name, " is not quantized"));
  }
}

}  // namespace

const Operator* FindOperator(std::string_view type) {
  static const auto* const kByType = [] {
    auto* const table = new std::map<std::string_view, const Operator*>;
    for (const std::span<const Operator> family :
         {ElementwiseOperators(), FillOperators(), ImageOperators(),
          LayerOperators(), NormalizationOperators(), TensorOperators()}) {
      for (const Operator& op : family) {
        for (const std::string_view name : absl::StrSplit(op.types, ' '))
          table->emplace(name, &op);
      }
    }
    return table;
  }();
  const auto found = kByType->find(type);
  return found == kByType->end() ? nullptr : found->second;
}

void Translate(const Operator& op, Call& call) {
  CheckInputs(op, call);
  if (call.status().ok()) op.translate(call);
  if (!call.status().ok() || call.outputs().empty()) return;
  const std::string& type = call.op().type();
  Blob& output = call.outputs().front();
  if (EndsInRelu(type)) {
    output.var = output.quantization
                     ? call.Emit("aten::clamp_min",
                                 {output.var, output.quantization->zero_point})
                     : call.Emit("aten::relu", {output.var});
  }
  if (call.is_int8() && type != "Int8Dequantize" && !output.quantization)
    output = call.Quantize(output, call.OutputQuantization());
}

Blob FlattenFrom(Call& call, const Blob& blob, int64_t axis) {
  const Blob plain = call.Plain(blob);
  if (axis == -1 || (axis >= 0 && plain.rank == axis + 1)) return plain;
  Var* var = plain.var;
  // Caffe2 lets the axis be one past the last.
  if (axis >= 0 && plain.rank <= axis)
    var = call.Fold("aten::unsqueeze", {var, -1});
  return plain.Reshaped(call.Fold("aten::flatten.using_ints", {var, axis}),
                        axis >= 0 ? axis + 1 : plain.rank + axis + 1);
}

Blob AsMatrix(Call& call, const Blob& blob, int64_t axis) {
  const Blob rows = FlattenFrom(call, blob, axis);
  if (rows.rank == 2) return rows;
  return rows.Reshaped(
      call.Fold("aten::flatten.using_ints",
                {call.Fold("aten::unsqueeze", {rows.var, 0}), 0, -2}),
      2);
}

}  // namespace whittle::compiler::caffe2
