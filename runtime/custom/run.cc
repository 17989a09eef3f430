// Runs a custom operator within the contract of Whittle's own.

#include "runtime/core/operator_call.h"
#include "runtime/custom/call.h"
#include "runtime/custom/definition.h"
#include "runtime/ops/support/copy.h"

namespace whittle::custom {
namespace {

using core::Tensor;

struct Kernel {
  using Params = Parameters;
  uint32_t id;
};

CustomArgument Describe(const core::Value& value) {
  CustomArgument argument = {value.is_none(), value.integer(), value.real(),
                             value.text(), value.size()};
  if (const Tensor* const tensor = value.tensor()) {
    argument.dtype = tensor->dtype;
    argument.rank = tensor->rank();
    argument.shape = tensor->sizes.begin();
    argument.element_count = tensor->numel();
  }
  return argument;
}

class Call final : public CustomCall {
 public:
  Call(core::OperatorCall& call, const Definition& definition, DType dtype)
      : call_(call), definition_(definition), dtype_(dtype) {}

  CustomArgument argument(int index) const override {
    return Describe(Value(index));
  }
  CustomArgument item(int index, int64_t item) const override {
    return Describe(Value(index)[item]);
  }

  void AddOutput(const int64_t* shape, int rank) override {
    const int index = output_count_++;
    if (index >= CustomBuffers::kMaxOutputs) return;
    core::Dims sizes;
    for (int dim = 0; dim < rank; ++dim) sizes.Append(shape[dim]);
    const DType dtype = definition_.results[index];
    outputs_[index] =
        call_.NewTensor(dtype == kSameDType ? dtype_ : dtype, sizes);
  }

  void SetScratch(int64_t bytes) override {
    scratch_ = call_.Scratch(DType::kUInt8, bytes);
  }

  bool Check(bool condition, const char* message) override {
    return call_.Check(condition, "{}", message);
  }

  void Launch(const Parameters& parameters, int results) {
    if (!call_.Check(output_count_ == results,
                     "Prepare added {} outputs, but the schema has {}",
                     output_count_, results)) {
      return;
    }
    Tensor* in[CustomBuffers::kMaxInputs];
    for (int i = 0; i < CustomBuffers::kMaxInputs; ++i)
      in[i] = ops::Contiguous(call_, call_.tensor(core::ArgumentIndex(i)));
    call_.Launch(Kernel{definition_.kernel_id}, dtype_, parameters,
                 {outputs_[0], outputs_[1], outputs_[2], outputs_[3], scratch_},
                 {in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7]});
    for (int i = 0; i < results; ++i) call_.Return(outputs_[i]);
  }

 private:
  const core::Value& Value(int index) const {
    return index >= 0 ? call_.arg(core::ArgumentIndex(index))
                      : core::Value::None();
  }

  core::OperatorCall& call_;
  const Definition& definition_;
  const DType dtype_;
  int output_count_ = 0;
  Tensor* outputs_[CustomBuffers::kMaxOutputs] = {};
  Tensor* scratch_ = nullptr;
};

}  // namespace

void Run(core::OperatorCall& call, const Definition& definition, int results) {
  // The catalog has made sure that the first tensor is not optional.
  int first = 0;
  while (call.tensor(core::ArgumentIndex(first)) == nullptr) ++first;
  const DType dtype = call.tensor(core::ArgumentIndex(first))->dtype;
  if (!call.Check(Contains(definition.dtypes, dtype),
                  "{} is not among its kDTypes", dtype)) {
    return;
  }
  Call custom(call, definition, dtype);
  Parameters parameters = {};
  definition.prepare(custom, parameters);
  custom.Launch(parameters, results);
}

}  // namespace whittle::custom
