#include "runtime/core/operator_call.h"

#include <new>
#include <utility>

#include "runtime/base/dtype_set.h"
#include "runtime/core/replay.h"
#include "runtime/core/signature.h"

namespace whittle::core {
namespace {

constexpr char kRemedy[] =
    " is not in this runtime; add this model and inputs like these to its "
    "pruned_runtime, or build it with "
    "dtypes = \"safe\" or \"all\"";

// Null unless the run is being recorded.
Replay* RecordingOf(const RunContext& context) {
  Replay* const replay =
      context.resources != nullptr ? context.resources->replay : nullptr;
  return replay != nullptr && replay->state == Replay::State::kRecording
             ? replay
             : nullptr;
}

// What an operator does with elements itself cannot be replayed.
void StopRecording(const RunContext& context) {
  if (Replay* replay = RecordingOf(context))
    replay->state = Replay::State::kEmpty;
}

bool FailNameOnly(const OperatorUse& use, const Value* args, int count,
                  Status& status) {
  if (use.entry == nullptr || use.entry->signature_at == 0) {
    return status.Fail<ErrorCode::kUnsupported>(
        "{} is not implemented by Whittle; export the model without it",
        use.name.text());
  }
  status.Fail<ErrorCode::kNotInRuntime>("{}", use.name.text());
  if (count > 0 && args[0].is(Kind::kTensor))
    status.Append(" for {}", args[0].tensor()->dtype);
  status.Append(kRemedy);
  return false;
}

}  // namespace

bool OperatorCall::Run(const Runtime& runtime, const OperatorUse& use,
                       Value* args, int count, Observer* observer,
                       RunContext& context) {
  if (!use.runnable()) return FailNameOnly(use, args, count, context.status);
  const OperatorEntry& entry = *use.entry;

  if (const int missing = static_cast<int>(use.defaults.size()); missing > 0) {
    Value* const first_out = args + count - entry.out_count;
    for (Value* out = args + count; out-- != first_out;)
      out[missing] = std::move(*out);
    for (int i = 0; i < missing; ++i) first_out[i] = use.defaults[i];
    count += missing;
  }

  // The placeholder is only filled in after a failure.
  union Uninitialized {
    Uninitialized() {}
    Tensor tensor;
  } placeholder;
  OperatorCall call(runtime, args, count, observer, context);
  call.name_ = entry.name;
  call.placeholder_ = &placeholder.tensor;
  if (CheckArguments(entry.signature(), args, context.status)) {
    if (observer != nullptr) observer->OnOperator(entry, args, count);
    if (runtime.quantization != nullptr) {
      runtime.quantization->run(call, entry, args, call.results_);
    } else {
      entry.function(call);
    }
    if (observer != nullptr) observer->OnOperatorEnd();
  }

  if (context.resources != nullptr) context.resources->inputs = nullptr;
  for (int i = 0; i < count; ++i) args[i].Clear();
  for (int i = 0; i < kMaxResults; ++i) {
    if (context.ok() && i < entry.result_count)
      args[i] = std::move(call.results_[i]);
    call.results_[i].Clear();
  }
  while (call.temporaries_ != nullptr)
    Release(std::exchange(call.temporaries_, call.temporaries_->next));
  if (!context.ok()) context.status.AddContext(entry.name);
  return context.ok();
}

const Value& OperatorCall::arg(ArgumentIndex index) const {
  return index.position() < arg_count_ ? args_[index.position()]
                                       : Value::None();
}

bool OperatorCall::given(ArgumentIndex index) const {
  return !arg(index).is_none();
}
Tensor* OperatorCall::tensor(ArgumentIndex index) const {
  return arg(index).tensor();
}
bool OperatorCall::flag(ArgumentIndex index) const { return arg(index).flag(); }
const char* OperatorCall::text(ArgumentIndex index) const {
  return arg(index).text();
}

int64_t OperatorCall::integer(ArgumentIndex index, int64_t if_none) const {
  return given(index) ? arg(index).integer() : if_none;
}

double OperatorCall::real(ArgumentIndex index, double if_none) const {
  return given(index) ? arg(index).real() : if_none;
}

Dims OperatorCall::dims(ArgumentIndex index) {
  const Value& list = arg(index);
  Dims dims;
  for (int64_t i = 0; i < list.size(); ++i) dims.Append(list[i].integer());
  Check<ErrorCode::kUnsupported>(!dims.overflowed(),
                                 "argument {} can have at most {} items",
                                 index.position() + 1, kMaxRank);
  return dims;
}

DType OperatorCall::dtype(ArgumentIndex index, DType if_none) {
  const int64_t number = integer(index, static_cast<int64_t>(if_none));
  return Check<ErrorCode::kUnsupported>(
             IsDTypeNumber(number), "ScalarType {} is not supported", number)
             ? static_cast<DType>(number)
             : if_none;
}

int OperatorCall::WrapDim(int64_t dim, int rank) {
  const int limit = rank > 0 ? rank : 1;
  if (dim >= -limit && dim < limit)
    return static_cast<int>(dim < 0 ? dim + limit : dim);
  Fail("dimension {} is out of range for {} dimensions", dim, rank);
  return 0;
}

Tensor* OperatorCall::Keep(const Value& tensor, DType dtype, int rank) {
  if (Tensor* const kept = tensor.tensor()) {
    Retain(kept);
    kept->next = std::exchange(temporaries_, kept);
    return kept;
  }
  // Its count of references never reaches zero, so it is never freed.
  new (placeholder_) Tensor{{INT32_MAX / 2, Kind::kTensor}};
  placeholder_->sizes = placeholder_->strides = Dims::Filled(rank, 1);
  placeholder_->dtype = dtype;
  return placeholder_;
}

Tensor* OperatorCall::NewTensor(DType dtype, const Dims& sizes) {
  return NewTensor(dtype, sizes, ContiguousStrides(sizes));
}

Tensor* OperatorCall::NewTensor(DType dtype, const Dims& sizes,
                                const Dims& strides) {
  return Keep(ok()
                  ? core::NewTensor(nullptr, dtype, sizes, strides, 0, context_)
                  : Value(),
              dtype, sizes.rank());
}

Tensor* OperatorCall::Scratch(DType dtype, int64_t count) {
  return NewTensor(dtype, {count});
}

Tensor* OperatorCall::View(Tensor* base, const Dims& sizes, const Dims& strides,
                           int64_t offset) {
  return Keep(ok() ? core::NewTensor(base->storage, base->dtype, sizes, strides,
                                     offset, context_)
                   : Value(),
              base->dtype, sizes.rank());
}

Value OperatorCall::NewList() { return NewSequence(Kind::kList, context_); }

Value OperatorCall::NewIntList(const Dims& values) {
  Value list = NewList();
  for (int64_t value : values) Append(list, value);
  return list;
}

Value OperatorCall::NewString(const char* data, int64_t size) {
  return core::NewString(data, size, context_);
}

bool OperatorCall::Append(const Value& list, Value item) {
  // After a failure the item may be the placeholder, which must not outlive the
  // call.
  return ok() && core::Append(list, std::move(item), context_);
}

bool OperatorCall::Launch(const KernelLaunch& launch) {
  if (!ok()) return false;
  const KernelFunction kernel =
      FindKernel(runtime_, KernelKey(launch.id, launch.dtype));
  if (kernel == nullptr) {
    Fail<ErrorCode::kNotInRuntime>("the kernel for {}", launch.dtype);
    context_.status.Append(kRemedy);
    context_.status.Append(", if the operator supports this dtype");
    return false;
  }
  KernelArguments arguments = {{}, context_.threads()};
  void** const buffers = arguments.buffers;
  int count = 0;
  for (Tensor* output : launch.outputs) {
    if (output != nullptr && !MakeWritable(output->storage, context_))
      return false;
    buffers[count++] = output != nullptr ? output->data() : nullptr;
  }
  for (Tensor* input : launch.inputs)
    buffers[count++] = input != nullptr ? input->data() : nullptr;
  if (observer_ != nullptr) observer_->OnKernel(launch);
  if (Replay* replay = RecordingOf(context_))
    replay->Add(launch, kernel, name_);
  return kernel(launch.params, arguments) ||
         Fail("{}", launch.complaint != nullptr ? launch.complaint
                                                : "invalid values");
}

int OperatorCall::thread_count() const {
  const ThreadPool* const threads = context_.threads();
  return threads != nullptr ? threads->size : 1;
}

const void* OperatorCall::Read(Tensor* tensor) {
  if (!ok()) return nullptr;
  if (observer_ != nullptr) observer_->OnRead(*tensor);
  StopRecording(context_);
  return tensor->data();
}

void* OperatorCall::Write(Tensor* tensor) {
  if (!ok() || !MakeWritable(tensor->storage, context_)) return nullptr;
  if (observer_ != nullptr) observer_->OnWrite(*tensor);
  StopRecording(context_);
  return tensor->data();
}

void OperatorCall::Return(Value result) {
  if (result_count_ < kMaxResults)
    results_[result_count_++] = std::move(result);
}

Value OperatorCall::RunOn(OperatorFunction function, const Value* args,
                          size_t count) {
  if (!ok()) return {};
  const Value* const own_args = std::exchange(args_, args);
  const int own_count = arg_count_;
  Value result = RunWithDestination(function, nullptr, static_cast<int>(count));
  args_ = own_args;
  arg_count_ = own_count;
  return result;
}

Value OperatorCall::RunWithDestination(OperatorFunction function,
                                       Tensor* destination, int arg_count) {
  destination_ = destination;
  arg_count_ = arg_count;
  function(*this);
  destination_ = nullptr;
  result_count_ = 0;
  return std::move(results_[0]);
}

}  // namespace whittle::core
