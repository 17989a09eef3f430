// One request of the Python harness and its answer; wire.py describes the
// format.

#ifndef WHITTLE_TESTS_OPERATORS_EXCHANGE_H_
#define WHITTLE_TESTS_OPERATORS_EXCHANGE_H_

#include <span>
#include <string>
#include <vector>

#include "catalog/full_runtime.h"
#include "runtime/core/operator_call.h"
#include "runtime/core/signature.h"
#include "tests/operators/wire.h"

namespace whittle {

// Watches a call. This one finds no fault with any.
class CallCheck : public core::Observer {
 public:
  virtual void OnReturn(std::span<const core::Value> /*results*/) {}
  const std::string& breaches() const { return breaches_; }

 protected:
  std::string breaches_;
};

class Exchange final : Wire {
 public:
  explicit Exchange(CallCheck& check) : check_(check) {}

  void Serve() {
    const std::string name = ReadText();
    const core::Value args = ReadValue();
    const core::Value results = Call(name, args);
    WriteText(context().status.message());
    WriteText(check_.breaches());
    if (context().ok()) {
      WriteValue(results);
      WriteValue(args);
    }
    std::fflush(stdout);
  }

 private:
  core::Value Call(const std::string& name, const core::Value& args) {
    core::OperatorUse use{NewString(name),
                          core::FindOperator(runtimes::Full(), name.c_str())};
    const int count = static_cast<int>(args.size());
    if (!context().ok() ||
        (use.runnable() && !core::BindDefaults(use, count, context())))
      return {};
    std::vector<core::Value> stack(count + use.defaults.size() +
                                   core::OperatorCall::kMaxResults);
    for (int i = 0; i < count; ++i) stack[i] = args[i];
    if (!core::OperatorCall::Run(runtimes::Full(), use, stack.data(), count,
                                 &check_, context()))
      return {};
    check_.OnReturn(std::span(stack).first(use.entry->result_count));
    return core::NewSequence(core::Kind::kTuple, stack.data(),
                             use.entry->result_count, context());
  }

  void Restore(const core::Value& object, const core::Value& state) override {
    core::Value args[] = {object, state};
    Call(object.sequence()->type.text(),
         core::NewSequence(core::Kind::kTuple, args, 2, context()));
  }

  CallCheck& check_;
};

}  // namespace whittle

#endif  // WHITTLE_TESTS_OPERATORS_EXCHANGE_H_
