// What a runtime with quantized operators adds to its loader and interpreter.

#include <cstring>
#include <utility>

#include "runtime/ops/support/byte_pooling.h"
#include "runtime/ops/support/quantized.h"
#include "runtime/ops/support/quantized_form.h"

namespace whittle::ops {
namespace {

// From the name of its class, or in a flatbuffer from its ScalarType.
QuantizedType TypeOfStorage(const Value& kind) {
  static constexpr struct {
    char name[22];
    QuantizedType type;
  } kStorages[] = {{"torch.QInt8Storage", QuantizedType::kInt8},
                   {"torch.QUInt8Storage", QuantizedType::kUInt8},
                   {"torch.QInt32Storage", QuantizedType::kInt32},
                   {"torch.QUInt4x2Storage", QuantizedType::kUInt4x2}};
  for (const auto& storage : kStorages) {
    if (std::strcmp(kind.text(), storage.name) == 0 ||
        kind.integer() == static_cast<int>(storage.type))
      return storage.type;
  }
  return QuantizedType::kNone;
}

// The arguments are what loader::LoadStorage gave, an offset, sizes, strides
// and a tuple that is either (scheme, scale, zero point) or (scheme, scales,
// zero points, axis).
Value RebuildTensor(const char* maker, const Value& args,
                    core::RunContext& context) {
  if (maker != nullptr) return {};
  core::Storage* const storage = args[0][5].storage();
  const QuantizedType type = TypeOfStorage(args[0][1]);
  if (storage == nullptr || type == QuantizedType::kNone) {
    context.Fail<ErrorCode::kUnsupported>(
        "a quantized tensor ({}) is not qint8, quint8, qint32 or quint4x2; use "
        "one of those",
        args[0][1].text());
    return {};
  }
  const DType dtype = core::IntegerDType(type);
  if (reinterpret_cast<uintptr_t>(storage->data) % ElementSize(dtype) != 0)
    core::MakeWritable(storage, context);
  Dims sizes;
  Dims strides;
  for (int64_t i = 0; i < args[2].size(); ++i) {
    sizes.Append(args[2][i].integer());
    strides.Append(args[3][i].integer());
  }
  if (type == QuantizedType::kUInt4x2) {
    if (sizes.rank() != 2 || sizes[1] % 2 != 0 ||
        !(strides == ContiguousStrides(sizes))) {
      context.Fail("a quint4x2 table cannot have shape {}", sizes);
    }
    strides[0] = sizes[1] /= 2;
  }
  Value tensor = core::NewTensor(storage, dtype, sizes, strides,
                                 args[1].integer(), context);
  if (!context.ok()) return {};
  const Value& scheme = args[4];
  const char* const name = scheme[0].text();
  if (std::strcmp(name, "torch.per_tensor_affine") == 0) {
    Mark(tensor.tensor(), PerTensor(context.status, type, scheme[1].real(),
                                    scheme[2].integer()));
  } else if (std::strcmp(name, "torch.per_channel_affine") == 0 ||
             std::strcmp(name, "torch.per_channel_affine_float_qparams") == 0) {
    MarkChannels(tensor.tensor(), type, scheme, context.status);
  } else {
    context.Fail<ErrorCode::kUnsupported>(
        "the quantization scheme \"{}\" is not supported", name);
  }
  return tensor;
}

// The argument if it is a quantized tensor, or else the first among its items.
Tensor* FindQuantized(const Value& argument) {
  for (int64_t i = -1; i < argument.size(); ++i) {
    Tensor* const tensor = (i < 0 ? argument : argument[i]).tensor();
    if (tensor != nullptr && tensor->is_quantized()) return tensor;
  }
  return nullptr;
}

// Also true if it is nested too deeply, which dequantizing it then reports.
// Lists that share their items can hold very many, so each item is a step.
bool HoldsQuantized(const Value& value, int nesting,
                    core::RunContext& context) {
  if (const Tensor* tensor = value.tensor()) return tensor->is_quantized();
  for (int64_t i = 0; i < value.size() && !value.is(Kind::kObject); ++i) {
    if (--context.left.steps < 0) return context.OverLimit("steps");
    if (nesting == kMaxNesting ||
        HoldsQuantized(value[i], nesting + 1, context))
      return true;
  }
  return false;
}

Quantization ResultQuantization(QuantizedForm form, Quantization input) {
  if (form < QuantizedForm::kToUnitRange) return input;
  const kernels::IntegerType type = IntegerTypeOf(input.type);
  const double step = type == kernels::IntegerType::kInt32 ? 0x1p-32 : 0x1p-8;
  if (form == QuantizedForm::kToUnitRange)
    return {step, LeastOf(type), input.type};
  return {2 * step, type == kernels::IntegerType::kUInt8 ? 128 : 0, input.type};
}

// Replaces the first argument, or the tensors in it, with float32.
void Widen(OperatorCall& call, QuantizedForm form, Value& first) {
  if (first.is(Kind::kTensor)) {
    Tensor* const dense = Densified(call, first.tensor());
    first = form < QuantizedForm::kOnReals ? StepsOf(call, dense)
                                           : Dequantized(call, dense);
    return;
  }
  const Value list = call.NewList();
  for (int64_t i = 0; i < first.size(); ++i)
    call.Append(list, Dequantized(call, first[i].tensor()));
  first = list;
}

// Marks the tensors that an operator made from the integers of `input`.
void MarkResult(OperatorCall& call, const Value& result, const Tensor* input) {
  Tensor* const tensor = result.tensor();
  if (tensor != nullptr && tensor->dtype == input->dtype)
    Mark(tensor, input->quantization);
  for (int64_t i = 0; i < result.size() && call.ok(); ++i)
    MarkResult(call, result[i], input);
}

// QNNPACK multiplies the sums of equal blocks by a factor that is rounded, and
// so decides their ties. This recovers the sums, to do the same.
Tensor* RoundAverages(OperatorCall& call, const Tensor* input,
                      Tensor* averages) {
  // The sum of a larger block could not be recovered exactly.
  constexpr int64_t kLargestBlock = 1 << 14;
  const Quantization& own = input->quantization;
  bool equal = averages->numel() > 0 && own.type == QuantizedType::kUInt8;
  for (int dim = 0;
       equal && averages->rank() == input->rank() && dim < input->rank(); ++dim)
    equal = input->sizes[dim] % averages->sizes[dim] == 0;
  const int64_t block = equal ? input->numel() / averages->numel() : 1;
  if (block <= 1 || block > kLargestBlock)
    return FromSteps(call, averages, 1, own);
  const auto size = static_cast<float>(block);
  const auto scale = static_cast<float>(own.scale);
  Tensor* const sums =
      FromSteps(call, averages, size, {1, 0, QuantizedType::kInt32});
  return FromSteps(call, StepsOf(call, sums), scale / (scale * size), own);
}

void RunAdapted(OperatorCall& call, const core::OperatorEntry& entry,
                Value* args, Value* results) {
  const auto form = static_cast<QuantizedForm>(entry.quantized_form);
  const Value self = FindQuantized(args[0]);
  Tensor* const input = self.tensor();
  if (!CheckPerTensor(call, input)) return;
  if (form == QuantizedForm::kOnDenseIntegers) args[0] = Densified(call, input);
  if (form < QuantizedForm::kOnSteps) {
    if (std::strcmp(entry.name, "aten::max_pool2d") == 0) {
      PoolBytes(call, entry.function);
    } else if (call.ok()) {
      entry.function(call);
    }
    if (call.ok()) MarkResult(call, results[0], input);
    return;
  }
  // Only comparisons have a second tensor, which is widened alike.
  for (int i = 0; i < 2 && i < call.arg_count(); ++i) {
    if (FindQuantized(args[i]) != nullptr) Widen(call, form, args[i]);
  }
  if (call.ok()) entry.function(call);
  Tensor* const reals = results[0].tensor();
  if (!call.ok() || reals == nullptr || reals->dtype != DType::kFloat32) return;
  Tensor* const out =
      form == QuantizedForm::kOnSteps
          ? FromSteps(call, reals, 1, input->quantization)
      : form == QuantizedForm::kOnBlocks
          ? RoundAverages(call, input, reals)
          : Quantized(call, reals,
                      ResultQuantization(form, input->quantization));
  const bool in_place = entry.name[std::strcspn(entry.name, ".") - 1] == '_';
  results[0] = in_place ? Overwrite(call, input, out) : out;
}

void Run(OperatorCall& call, const core::OperatorEntry& entry, Value* args,
         Value* results) {
  const auto form = static_cast<QuantizedForm>(entry.quantized_form);
  if (form == QuantizedForm::kAsIs) return entry.function(call);
  const bool adapted =
      form != QuantizedForm::kRefused && FindQuantized(args[0]) != nullptr;
  const int accepted = !adapted ? 0 : form == QuantizedForm::kOnReals ? 2 : 1;
  for (int i = accepted; i < call.arg_count(); ++i) {
    if (FindQuantized(args[i]) != nullptr) {
      call.Fail("argument {} cannot be quantized; dequantize it first", i + 1);
      return;
    }
  }
  if (adapted) return RunAdapted(call, entry, args, results);
  entry.function(call);
}

void Finish(const Runtime& runtime, Value& result, core::Observer* observer,
            core::RunContext& context) {
  if (!context.ok() || !HoldsQuantized(result, 0, context)) return;
  const core::OperatorUse use = {
      .entry = core::FindOperator(runtime, "aten::dequantize.any")};
  Value stack[OperatorCall::kMaxResults] = {std::move(result)};
  // The second argument keeps it from casting tensors that are not quantized.
  OperatorCall::Run(runtime, use, stack, 2, observer, context);
  result = std::move(stack[0]);
}

}  // namespace

extern const core::QuantizationHooks kQuantizationHooks = {RebuildTensor, Run,
                                                           Finish};

}  // namespace whittle::ops
