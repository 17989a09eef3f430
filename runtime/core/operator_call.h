#ifndef WHITTLE_RUNTIME_CORE_OPERATOR_CALL_H_
#define WHITTLE_RUNTIME_CORE_OPERATOR_CALL_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "runtime/core/observer.h"
#include "runtime/core/operator_table.h"
#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/core/status.h"
#include "runtime/core/tensor.h"
#include "runtime/core/value.h"

namespace whittle::core {

// Which of an operator's arguments is meant. A number does not convert to it,
// but a name from runtime/ops/support/arguments.h does.
class ArgumentIndex {
 public:
  template <typename Name>
    requires std::is_same_v<std::underlying_type_t<Name>, int>
  // NOLINTNEXTLINE(google-explicit-constructor)
  [[gnu::always_inline]] constexpr ArgumentIndex(Name name) : position_(name) {}
  // For a loop over the arguments.
  [[gnu::always_inline]] constexpr explicit ArgumentIndex(int position)
      : position_(position) {}

  [[gnu::always_inline]] constexpr int position() const { return position_; }

 private:
  int position_;
};

// All that an operator may touch: its arguments, new tensors and kernels.
//
// An operator works on metadata. It asks for outputs and scratch, and launches
// kernels with plain parameters; it neither allocates nor touches elements.
// One that must look at values calls Read, and is declared `reads_data`.
//
// Arguments have been checked against the schema. Whatever New... and View
// return stays alive until the call ends, so operators hold plain pointers.
//
// The first failure sticks. After it, Launch does nothing and new tensors are
// a placeholder without data, so an operator need only return early where going
// on would be unsafe: before it divides by a size, or loops for long.
class OperatorCall {
 public:
  static constexpr int kMaxResults = 4;

  // Runs an operator on the `count` values at `args`, which must have room for
  // its defaults and its results. Leaves the results in their place.
  static bool Run(const Runtime& runtime, const OperatorUse& use, Value* args,
                  int count, Observer* observer, RunContext& context);

  // Arguments. One beyond the last is None, so that overloads can share a
  // function.

  int arg_count() const { return arg_count_; }
  const Value& arg(ArgumentIndex index) const;
  bool given(ArgumentIndex index) const;      // Whether it is not None.
  Tensor* tensor(ArgumentIndex index) const;  // Null for None.
  int64_t integer(ArgumentIndex index, int64_t if_none = 0) const;
  double real(ArgumentIndex index, double if_none = 0) const;
  bool flag(ArgumentIndex index) const;
  const char* text(ArgumentIndex index) const;
  Dims dims(ArgumentIndex index);  // An int list. None gives no dimensions.
  DType dtype(ArgumentIndex index, DType if_none);  // A ScalarType.

  // Errors. The operator's name is put in front of the message.

  bool ok() const { return context_.ok(); }
  Status& status() { return context_.status; }
  template <ErrorCode kCode = Status::kCodeOfStage, typename... Args>
  bool Fail(Format format, const Args&... args) {
    return context_.Fail<kCode>(format, args...);
  }
  // Returns whether the condition holds and nothing has failed before.
  template <ErrorCode kCode = Status::kCodeOfStage, typename... Args>
  bool Check(bool condition, Format format, const Args&... args) {
    return condition ? ok() : Fail<kCode>(format, args...);
  }
  // Counts a negative dimension from the end. A rank of 0 accepts 0 and -1, as
  // in PyTorch. Fails and returns 0 if it is out of range.
  int WrapDim(int64_t dim, int rank);

  // New values. Tensors are uninitialised, and never null.

  // For the functions of core that allocate.
  RunContext& context() { return context_; }
  Tensor* NewTensor(DType dtype, const Dims& sizes);
  Tensor* NewTensor(DType dtype, const Dims& sizes, const Dims& strides);
  Tensor* Scratch(DType dtype, int64_t count);
  // `offset` counts from the start of the storage.
  Tensor* View(Tensor* base, const Dims& sizes, const Dims& strides,
               int64_t offset);
  // These give None after a failure. Append accepts that None.
  Value NewList();
  Value NewIntList(const Dims& values);
  Value NewString(const char* data, int64_t size);
  bool Append(const Value& list, Value item);

  // Kernels and data.

  // Calls `kernel` for `dtype`, found through the table. If it finds the data
  // invalid, fails with `complaint`.
  template <typename Kernel>
  bool Launch(const Kernel& kernel, DType dtype,
              const typename Kernel::Params& params,
              std::initializer_list<Tensor*> outputs,
              std::initializer_list<Tensor*> inputs,
              const char* complaint = nullptr) {
    static_assert(std::is_trivially_copyable_v<typename Kernel::Params>);
    return Launch({kernel.id, dtype, &params, sizeof(params), outputs, inputs,
                   complaint});
  }
  // How many threads a kernel may use, each of which may need its own scratch.
  int thread_count() const;
  // The first element, or null after a failure.
  const void* Read(Tensor* tensor);
  // The same, for a new tensor that is filled from arguments that are not
  // tensors.
  void* Write(Tensor* tensor);

  // Results.

  // Call it once for each result, in order.
  void Return(Value result);

  // The tensor that an in-place or `out` form will copy the result to, or null.
  // An operator may write there itself and return it.
  Tensor* destination() const { return destination_; }
  // For those forms: runs `function` and takes back its one result.
  Value RunWithDestination(OperatorFunction function, Tensor* destination,
                           int arg_count);
  // Before any Return: gives the one result of another operator's function.
  // `args` must suit its schema, defaults included.
  Value RunOn(OperatorFunction function, const Value* args, size_t count);
  [[gnu::always_inline]] Value RunOn(OperatorFunction function,
                                     std::initializer_list<Value> args) {
    return RunOn(function, args.begin(), args.size());
  }

 private:
  OperatorCall(const Runtime& runtime, const Value* args, int count,
               Observer* observer, RunContext& context)
      : runtime_(runtime),
        args_(args),
        arg_count_(count),
        observer_(observer),
        context_(context) {}

  bool Launch(const KernelLaunch& launch);
  Tensor* Keep(const Value& tensor, DType dtype, int rank);

  const Runtime& runtime_;
  const Value* args_;
  int arg_count_;
  Observer* observer_;
  RunContext& context_;
  const char* name_ = nullptr;
  Tensor* destination_ = nullptr;
  Cell* temporaries_ = nullptr;
  Tensor* placeholder_ = nullptr;
  int result_count_ = 0;
  Value results_[kMaxResults];
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_OPERATOR_CALL_H_
