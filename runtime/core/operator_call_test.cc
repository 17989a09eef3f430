#include "runtime/core/operator_call.h"

#include <type_traits>

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

// An argument is taken by its name, never by a bare number.
static_assert(!std::is_convertible_v<int, ArgumentIndex>);

struct Probe {
  using Params = int64_t;
  uint32_t id = 1U << 8;
};

// Writes its parameter times the number of threads.
bool ProbeInt64(const void* params, const KernelArguments& arguments) {
  const int64_t number = *static_cast<const int64_t*>(params);
  *static_cast<int64_t*>(arguments.buffers[0]) =
      number * (arguments.threads != nullptr ? arguments.threads->size : 1);
  return number >= 0;
}

void ProbeOperator(OperatorCall& call) {
  enum : int { kNumber, kAsFloat };
  Tensor* const out = call.NewTensor(
      call.arg(kAsFloat).flag() ? DType::kFloat64 : DType::kInt64, {});
  call.Launch(Probe(), out->dtype, call.arg(kNumber).integer(), {out}, {},
              "negative");
  call.Return(out);
}

constexpr OperatorEntry kProbe = {"probe\0ib", ProbeOperator, 6, 1};
constexpr KernelEntry kKernel = {KernelKey(Probe().id, DType::kInt64),
                                 ProbeInt64};
constexpr Runtime kRuntime = {&kProbe, 1, &kKernel, 1};

Value Call(const OperatorEntry* entry, const Value& number, bool as_float,
           RunContext& context) {
  context.status.BeginStage(ErrorCode::kOperatorFailed);
  Value args[] = {number, as_float};
  OperatorCall::Run(kRuntime, {NewString("probe", 5, context), entry}, args, 2,
                    nullptr, context);
  return args[0];
}

ErrorCode CodeOf(const OperatorEntry* entry, const Value& number,
                 bool as_float) {
  RunContext context;
  Call(entry, number, as_float, context);
  return context.status.code();
}

TEST(OperatorCall, AKernelIsGivenTheThreadsOfTheRun) {
  ThreadPool threads = {3, nullptr};
  Resources resources;
  resources.place = [](Resources&, Storage& storage) {
    return AllocateData(storage, nullptr);
  };
  resources.UseThreads(&threads);
  RunContext context;
  context.resources = &resources;
  const Value result = Call(&kProbe, 7, false, context);
  ASSERT_TRUE(context.ok()) << context.status.message();
  EXPECT_EQ(*reinterpret_cast<int64_t*>(result.tensor()->data()), 21);
}

TEST(OperatorCall, AKernelsComplaintNamesTheOperator) {
  RunContext context;
  EXPECT_TRUE(Call(&kProbe, -1, false, context).is_none());
  EXPECT_STREQ(context.status.message(), "probe: negative");
  EXPECT_EQ(context.status.code(), ErrorCode::kOperatorFailed);
}

TEST(OperatorCall, WhatWasPrunedIsToldFromWhatWhittleLacks) {
  constexpr OperatorEntry kNameOnly = {"probe", nullptr, 5};
  EXPECT_EQ(CodeOf(&kProbe, 1, true), ErrorCode::kNotInRuntime);
  EXPECT_EQ(CodeOf(&kNameOnly, 1, false), ErrorCode::kNotInRuntime);
  EXPECT_EQ(CodeOf(nullptr, 1, false), ErrorCode::kUnsupported);
}

TEST(OperatorCall, ArgumentsAreCheckedAgainstTheSignature) {
  EXPECT_EQ(CodeOf(&kProbe, 1, false), ErrorCode::kOk);
  EXPECT_EQ(CodeOf(&kProbe, 0.5, false), ErrorCode::kOperatorFailed);
}

}  // namespace
}  // namespace whittle::core
